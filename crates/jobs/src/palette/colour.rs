//! Colours as they are seen.

/// Red, green, blue and alpha.
pub type Colour = [u8; 4];

/// The number of channels that [`seen`] returns.
pub(super) const CHANNELS: usize = 4;
/// The factor on the channel of transparency, √3/2. It makes the squared distance between two colours the mean of their
/// squared distances on black and on white.
const TRANSPARENCY: f32 = 0.866_025_4;

/// How transparent a colour is. Clear pixels must stay clear and opaque ones opaque, so each kind has entries of its
/// own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Clear,
    Translucent,
    Opaque,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Clear, Self::Translucent, Self::Opaque];

    pub fn of(colour: Colour) -> Self {
        match colour[3] {
            0 => Self::Clear,
            u8::MAX => Self::Opaque,
            _ => Self::Translucent,
        }
    }
}

/// A colour as it shows on mid-grey, and its transparency. In these channels, error counts only as far as it shows.
#[inline(always)]
pub(super) fn seen(colour: Colour) -> [f32; CHANNELS] {
    let [red, green, blue, alpha] = colour.map(f32::from);
    let clear = 255.0 - alpha;
    let on_grey = |value: f32| value * (alpha / 255.0) + clear / 2.0;
    [on_grey(red), on_grey(green), on_grey(blue), clear * TRANSPARENCY]
}

/// The inverse of [`seen`]. Values without a fourth channel give an opaque colour.
pub(super) fn unseen(values: &[f64]) -> Colour {
    let clear = values.get(3).map_or(0.0, |clear| (clear / f64::from(TRANSPARENCY)).round().min(255.0));
    let alpha = 255.0 - clear;
    let channel = |value: f64| if alpha > 0.0 { ((value - clear / 2.0) * 255.0 / alpha).round() as u8 } else { 0 };
    [channel(values[0]), channel(values[1]), channel(values[2]), alpha as u8]
}

#[inline(always)]
pub(super) fn squared_distance(a: [f32; CHANNELS], b: [f32; CHANNELS]) -> f32 {
    (0..CHANNELS).map(|channel| (a[channel] - b[channel]).powi(2)).sum()
}
