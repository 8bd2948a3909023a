//! A band's values as logarithms, whatever their unit and offset.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

use crate::Picture;

/// Black lies this many mean deviations below a band's mean. Nearer, the noise of dark ground looks like edges. Further,
/// lines in dark ground fade.
const BLACK: f64 = 5.0;
/// Below this share of the way from black to the mean, the logarithm goes on as a straight line. So ground that is darker
/// than any in the samples still has its edges.
const DARKEST: f32 = 0.1;
/// Where that line ends, so that a fill value cannot overflow.
const DEEPEST: f32 = -1e6;

/// The scale of one band, on which its mean is 1 and black is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::space) struct Tone {
    mean: f32,
    gain: f32,
}

impl Tone {
    /// The contrast of a usual scene on this scale. It stands in where a picture is too small to show its own.
    pub const USUAL_CONTRAST: f32 = 0.2;

    /// The scale that some samples give a band. They must have a valid pixel.
    pub fn of(samples: &[Picture], band: usize) -> Self {
        let mut values = Vec::new();
        for sample in samples {
            let valid = sample.band(band).into_iter().enumerate().filter(|&(pixel, _)| sample.is_valid(pixel));
            values.extend(valid.map(|(_, value)| f64::from(value)));
        }
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let deviation = values.iter().map(|value| (value - mean).abs()).sum::<f64>() / count;
        let gain = (BLACK * deviation).recip() as f32;
        // Flat samples say nothing of the unit.
        Self { mean: mean as f32, gain: if gain.is_normal() { gain } else { 1.0 } }
    }

    /// The logarithm of a value on this scale. It is finite even for NaN.
    #[inline(always)]
    pub fn log(self, value: f32) -> f32 {
        let scaled = 1.0 + (value - self.mean) * self.gain;
        let below = if scaled < DARKEST { (scaled - DARKEST).max(DEEPEST) } else { 0.0 };
        ln(if scaled > DARKEST { scaled } else { DARKEST }) + below
    }
}

/// The natural logarithm of a positive number, to five digits. Unlike `f32::ln`, it is vectorised, and gives the same
/// result on every system.
#[inline(always)]
fn ln(value: f32) -> f32 {
    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    // The value is a power of 2 times a rest from 1/√2 to √2.
    let exponent = (value.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> FRACTION_BITS;
    let rest = f32::from_bits((value.to_bits() as i32 - (exponent << FRACTION_BITS)) as u32);
    // The logarithm of the rest is 2·artanh(ratio), of whose series three terms are enough.
    let ratio = (rest - 1.0) / (rest + 1.0);
    let square = ratio * ratio;
    exponent as f32 * LN_2 + ratio * (2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_has_five_digits() {
        for value in (1..9000).map(|tenths| tenths as f32 / 10.0) {
            assert!((super::ln(value) - value.ln()).abs() < 1e-5);
        }
    }
}
