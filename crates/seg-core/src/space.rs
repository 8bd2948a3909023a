//! The space in which error is measured: the picture's own bands or CIELAB, and a weight for each.

use std::borrow::Cow;

use palette::{FromColor, Lab, LinSrgb, Srgb};
use rayon::prelude::*;

use crate::error::{check_length, check_range};
use crate::picture::Values;
use crate::{BandWeights, Error, Picture, Settings, Statistics};

pub(crate) struct Space<'p, 'a> {
    pub picture: Cow<'p, Picture<'a>>,
    pub weights: Vec<f64>,
}

impl<'p, 'a> Space<'p, 'a> {
    pub fn new(picture: &'p Picture<'a>, settings: &Settings) -> Result<Self, Error> {
        settings.check(picture.shape)?;
        let picture = if settings.lab { Cow::Owned(to_lab(picture)?) } else { Cow::Borrowed(picture) };
        let weights = match &settings.band_weights {
            BandWeights::Equal => vec![1.0; picture.bands],
            BandWeights::Standardize => standardizing_weights(&Statistics::of_whole(&picture)?),
            BandWeights::Given(weights) => weights.clone(),
        };
        check_length("the list of band weights", weights.len(), picture.bands)?;
        for &weight in &weights {
            check_range("a band weight", "from 0 to 1e80", weight, (0.0..=1e80).contains(&weight))?;
        }
        Ok(Self { picture, weights })
    }
}

/// From the statistics of a picture as one region. A constant band has no say, whatever its weight.
pub(crate) fn standardizing_weights(whole: &Statistics) -> Vec<f64> {
    whole.bands(1).map(|band| if band.deviation > 0.0 { band.deviation.powi(-2).min(1e80) } else { 1.0 }).collect()
}

fn to_lab<'a>(picture: &Picture<'a>) -> Result<Picture<'a>, Error> {
    if picture.bands != 3 {
        return Err(Error::LabBands(picture.bands));
    }
    let mut lab = vec![0.0; 3 * picture.shape.pixels()];
    let mut convert = |linear: &(dyn Fn(usize) -> LinSrgb + Sync)| {
        lab.par_chunks_exact_mut(3).enumerate().with_min_len(4096).for_each(|(pixel, out)| {
            out.copy_from_slice(&<[f32; 3]>::from(Lab::from_color(linear(pixel))));
        })
    };
    match &picture.values {
        Values::U8(values) => convert(&|pixel| Srgb::from(values.as_chunks::<3>().0[pixel]).into_linear()),
        Values::U16(values) => {
            convert(&|pixel| Srgb::from(values.as_chunks::<3>().0[pixel]).into_format::<f32>().into_linear())
        }
        _ => {
            let (least, greatest) = picture.range()?;
            if least < -0.01 || greatest > 1.01 {
                return Err(Error::LabRange(if least < -0.01 { least } else { greatest }));
            }
            convert(&|pixel| {
                let mut rgb = [0.0; 3];
                picture.read(pixel, &[0.0; 3], &mut rgb);
                Srgb::from(rgb.map(|value| value as f32)).into_linear()
            })
        }
    }
    Ok(Picture { shape: picture.shape, bands: 3, values: Values::F32(lab.into()), valid: picture.valid.clone() })
}
