//! Numbers in the caller's own type.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch};

use crate::{Shape, Window};

/// From this many bands on, the processor's wide instructions are used. With fewer bands, choosing them costs more than
/// it saves.
pub(crate) const MANY_BANDS: usize = 16;

/// A row of values for each pixel or node, with its bands side by side.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Values<'a> {
    U8(Cow<'a, [u8]>),
    U16(Cow<'a, [u16]>),
    I16(Cow<'a, [i16]>),
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
}

/// Runs `$body` on the values as a slice of their own type.
macro_rules! typed {
    ($values:expr, |$slice:ident| $body:expr) => {
        match $values {
            $crate::picture::values::Values::U8($slice) => $body,
            $crate::picture::values::Values::U16($slice) => $body,
            $crate::picture::values::Values::I16($slice) => $body,
            $crate::picture::values::Values::F32($slice) => $body,
            $crate::picture::values::Values::F64($slice) => $body,
        }
    };
}
pub(crate) use typed;

impl Values<'_> {
    pub(crate) fn borrowed(&self) -> Values<'_> {
        typed!(self, |values| Element::wrap(Cow::Borrowed(&**values)))
    }

    /// The value of full brightness, or of certainty.
    pub(crate) fn white(&self) -> f64 {
        match self {
            Self::U8(_) => u8::MAX.into(),
            Self::U16(_) => u16::MAX.into(),
            _ => 1.0,
        }
    }

    /// A copy of a window, for values that are the pixels of a picture with this shape.
    pub(crate) fn crop<'b>(&self, shape: Shape, bands: usize, window: &Window) -> Values<'b> {
        typed!(self, |values| Element::wrap(shape.crop(values, bands, window).into()))
    }

    /// Reads one pixel's or node's values into `out`, less `origin`.
    #[inline(always)]
    pub(crate) fn read(&self, row: usize, origin: &[f64], out: &mut [f64]) {
        if out.len() < MANY_BANDS { self.convert(row, origin, out) } else { self.convert_widely(row, origin, out) }
    }

    #[inline(never)]
    fn convert_widely(&self, row: usize, origin: &[f64], out: &mut [f64]) {
        dispatch!(Level::new(), _ => self.convert(row, origin, out))
    }

    #[inline(always)]
    fn convert(&self, row: usize, origin: &[f64], out: &mut [f64]) {
        let bands = out.len();
        typed!(self, |values| {
            let values = &values[row * bands..row * bands + bands];
            for ((out, value), origin) in out.iter_mut().zip(values).zip(&origin[..bands]) {
                *out = value.wide() - origin;
            }
        })
    }
}

/// A number type that pixels can have: `u8`, `u16`, `i16`, `f32` or `f64`.
pub trait Element: Copy + Send + Sync + PartialOrd + 'static {
    #[doc(hidden)]
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_>;
    /// The value as f64.
    fn wide(self) -> f64;
}

macro_rules! elements {
    ($($type:ty => $variant:ident),*) => {$(
        impl Element for $type {
            fn wrap(values: Cow<'_, [Self]>) -> Values<'_> {
                Values::$variant(values)
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
        }
    )*};
}
elements!(u8 => U8, u16 => U16, i16 => I16, f32 => F32, f64 => F64);
