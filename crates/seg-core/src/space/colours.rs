//! Other scales for a picture's own bands: CIELAB for photos, and decibels for radar.

use fearless_simd::{Level, dispatch};

use super::median::median;
use crate::machine::tasks::fill_runs;
use crate::picture::values::{Values, typed};
use crate::{Element, Error, Picture};

/// The pixels in one task. Smaller tasks cost more to hand out, and larger ones share the work less evenly.
const TASK: usize = 1 << 12;
/// How far floats may lie outside 0 to 1, as they do after resampling. More would let data on another scale pass for
/// sRGB.
const OVERSHOOT: f64 = 0.01;
/// This share of a band's typical value is added before the logarithm is taken. With less, a sensor's noise fills radar
/// shadow with the strongest contrasts of the scene. With more, true contrasts in dark areas fade.
const NOISE_SHARE: f64 = 0.25;

/// From linear sRGB to X, Y and Z, each as a share of the white point D65's.
const TO_XYZ: [[f32; 3]; 3] = [
    [0.433_949_9, 0.376_209_8, 0.189_840_3],
    [0.212_672_9, 0.715_152_2, 0.072_175],
    [0.017_756_6, 0.109_468, 0.872_775_4],
];

/// An sRGB picture's values in CIELAB.
pub(super) fn to_lab(picture: &Picture) -> Result<Vec<f32>, Error> {
    if picture.bands != 3 {
        return Err(Error::LabBands(picture.bands));
    }
    let white = picture.values.white();
    if white == 1.0 {
        let ranges = picture.ranges()?;
        let allowed = -OVERSHOOT..=1.0 + OVERSHOOT;
        if let Some(value) = [ranges.least(), ranges.greatest()].into_iter().find(|value| !allowed.contains(value)) {
            return Err(Error::LabRange(value));
        }
    }
    let mut lab = match &picture.values {
        Values::U8(values) => {
            let table: [f32; 256] = std::array::from_fn(|value| linear(value as f64 / white) as f32);
            values.iter().map(|&value| table[usize::from(value)]).collect()
        }
        _ => converted(picture, |value, _| linear(value / white)),
    };
    fill_runs(&mut lab, 3 * TASK, &|_, values| {
        let (pixels, _) = values.as_chunks_mut();
        dispatch!(Level::new(), _ => pixels.iter_mut().for_each(|pixel| *pixel = lab_of(*pixel)))
    });
    Ok(lab)
}

/// Undoes sRGB's curve.
fn linear(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// One pixel of linear sRGB in CIELAB, by the CIE's formulas.
#[inline(always)]
fn lab_of([red, green, blue]: [f32; 3]) -> [f32; 3] {
    /// The cube root of the share of white below which CIELAB's curve is a straight line.
    const KNEE: f32 = 6.0 / 29.0;
    let compressed = |row: [f32; 3]| {
        let share = row[0] * red + row[1] * green + row[2] * blue;
        if share > KNEE.powi(3) { cube_root(share) } else { share / (3.0 * KNEE * KNEE) + 4.0 / 29.0 }
    };
    let [x, y, z] = [compressed(TO_XYZ[0]), compressed(TO_XYZ[1]), compressed(TO_XYZ[2])];
    [116.0 * y - 16.0, 500.0 * (x - y), 200.0 * (y - z)]
}

/// The cube root. Unlike `f32::cbrt`, it is vectorised, and gives the same result on every system.
#[inline(always)]
fn cube_root(value: f32) -> f32 {
    /// A float's bits are nearly its logarithm, so a third of them is nearly its cube root. Dividing also takes away
    /// two thirds of the exponent's bias, which this number puts back.
    const TWO_THIRDS_OF_ONE: i32 = 1.0_f32.to_bits() as i32 / 3 * 2;
    let guess = f32::from_bits(((value.to_bits() as i32 as f32 / 3.0) as i32 + TWO_THIRDS_OF_ONE) as u32);
    // Each of Halley's steps triples the digits that are right.
    let improved = |root: f32| root * (root.powi(3) + 2.0 * value) / (2.0 * root.powi(3) + value);
    improved(improved(guess))
}

/// How radar values are stored.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Radar {
    Decibels,
    /// Intensities or amplitudes, with each band's level of noise.
    Linear(Vec<f64>),
}

impl Radar {
    /// Measures each band's noise against the median of its values above 0, which neither shadow nor bright targets sway.
    pub fn linear(samples: &[&Picture]) -> Result<Self, Error> {
        /// The pixels of each sample that are looked at. More would steady the median, and take longer to sort.
        const PROBES: usize = 1 << 12;
        /// The most negative values for each positive one. Removing noise leaves some intensities below 0, so a lower
        /// limit would refuse such scenes, and a higher one would take more decibels for intensities.
        const MOST_NEGATIVE: usize = 3;
        let bands = samples[0].bands;
        let mut positive = vec![Vec::new(); bands];
        let mut negative = 0;
        for sample in samples {
            let pixels = (0..sample.shape.pixels()).filter(|&pixel| sample.is_valid(pixel));
            typed!(&sample.values, |values| for pixel in pixels.step_by((sample.valid_pixels() / PROBES) | 1) {
                for (list, value) in positive.iter_mut().zip(&values[pixel * bands..]) {
                    if value.wide() > 0.0 {
                        list.push(value.wide());
                    }
                    negative += usize::from(value.wide() < 0.0);
                }
            });
        }
        if negative > MOST_NEGATIVE * positive.iter().map(Vec::len).sum::<usize>() {
            return Err(Error::MostlyNegative);
        }
        let noise = positive.into_iter().map(|values| NOISE_SHARE * median(values).unwrap_or(1.0));
        Ok(Self::Linear(noise.collect()))
    }

    /// A stored value in decibels.
    #[inline(always)]
    pub fn decibels(&self, value: f64, band: usize) -> f64 {
        match self {
            Self::Decibels => value,
            Self::Linear(noise) => 10.0 * (value.max(0.0) + noise[band]).log10(),
        }
    }
}

/// Every value, converted by a function of it and its band.
pub(super) fn converted(picture: &Picture, convert: impl Fn(f64, usize) -> f64 + Sync) -> Vec<f32> {
    let mut all = vec![0.0; picture.shape.pixels() * picture.bands];
    fill_runs(&mut all, TASK * picture.bands, &|first, run| {
        typed!(&picture.values, |values| {
            for (out, pixel) in run.chunks_exact_mut(picture.bands).zip(values[first..].chunks_exact(picture.bands)) {
                (0..pixel.len()).for_each(|band| out[band] = convert(pixel[band].wide(), band) as f32)
            }
        })
    });
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lab_has_its_published_values() {
        let rgb = ndarray::array![[[255_u8, 255, 255], [255, 0, 0], [0, 0, 255], [1, 1, 1], [128, 128, 0]]];
        let expected =
            [100.0, 0.0, 0.0, 53.24, 80.09, 67.20, 32.30, 79.19, -107.86, 0.27, 0.0, 0.0, 51.87, -12.93, 56.67];
        let lab = to_lab(&Picture::new(rgb.view()).unwrap()).unwrap();
        assert!(lab.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 0.01), "{lab:?}");
        for value in (9..=1100).map(|thousandths| thousandths as f32 / 1000.0) {
            assert!((cube_root(value) / value.cbrt() - 1.0).abs() < 5e-7);
        }
    }
}
