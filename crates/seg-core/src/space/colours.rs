//! Other scales for a picture's own bands: CIELAB for photos, and decibels for radar.

use palette::{FromColor, Lab, LinSrgb, Srgb};
use rayon::prelude::*;

use crate::values::{Values, typed};
use crate::{Element, Error, Picture};

/// So many pixels are worth a task of their own.
const TASK: usize = 1 << 12;
/// Resampling leaves floats a little outside 0 to 1.
const OVERSHOOT: f64 = 0.01;
/// This share of a band's typical value is added before the logarithm is taken. What is far darker is a sensor's noise,
/// which would otherwise fill radar shadow with the strongest contrasts of the scene.
const NOISE_SHARE: f64 = 0.25;

pub(super) fn to_lab(picture: &Picture) -> Result<Vec<f32>, Error> {
    if picture.bands != 3 {
        return Err(Error::LabBands(picture.bands));
    }
    let mut lab = vec![0.0; 3 * picture.shape.pixels()];
    let mut convert = |linear: &(dyn Fn(usize) -> LinSrgb + Sync)| {
        lab.par_chunks_exact_mut(3).enumerate().with_min_len(TASK).for_each(|(pixel, out)| {
            out.copy_from_slice(&<[f32; 3]>::from(Lab::from_color(linear(pixel))));
        })
    };
    match &picture.values {
        Values::U8(values) => convert(&|pixel| Srgb::from(values.as_chunks::<3>().0[pixel]).into_linear()),
        Values::U16(values) => {
            convert(&|pixel| Srgb::from(values.as_chunks::<3>().0[pixel]).into_format::<f32>().into_linear())
        }
        _ => {
            let ranges = picture.ranges()?;
            let allowed = -OVERSHOOT..=1.0 + OVERSHOOT;
            if let Some(value) = [ranges.least(), ranges.greatest()].into_iter().find(|value| !allowed.contains(value))
            {
                return Err(Error::LabRange(value));
            }
            convert(&|pixel| {
                let mut rgb = [0.0; 3];
                picture.values.read(pixel, &[0.0; 3], &mut rgb);
                Srgb::from(rgb.map(|value| value as f32)).into_linear()
            })
        }
    }
    Ok(lab)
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
    /// A band's typical value is the median of those above 0, which neither shadow nor bright targets sway.
    pub fn of(samples: &[&Picture]) -> Self {
        /// About so many pixels of each sample are looked at.
        const PROBES: usize = 1 << 12;
        let bands = samples[0].bands;
        let mut positive = vec![Vec::new(); bands];
        let mut negative = 0;
        for sample in samples {
            let pixels = (0..sample.shape.pixels()).filter(|&pixel| sample.is_valid(pixel));
            typed!(&sample.values, |values| for pixel in pixels.step_by((sample.valid_pixels() / PROBES) | 1) {
                for (list, value) in positive.iter_mut().zip(&values[pixel * bands..]) {
                    list.extend(Some(value.wide()).filter(|&value| value > 0.0));
                    negative += usize::from(value.wide() < 0.0);
                }
            });
        }
        if negative > positive.iter().map(Vec::len).sum() {
            return Self::Decibels;
        }
        Self::Linear(positive.into_iter().map(|values| NOISE_SHARE * super::median(values).unwrap_or(1.0)).collect())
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
    typed!(&picture.values, |values| {
        let pixels = all.par_chunks_exact_mut(picture.bands).zip(values.par_chunks_exact(picture.bands));
        pixels.with_min_len(TASK).for_each(|(out, pixel)| {
            (0..pixel.len()).for_each(|band| out[band] = convert(pixel[band].wide(), band) as f32)
        })
    });
    all
}
