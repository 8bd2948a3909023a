//! The space in which error is measured: the picture's own bands or CIELAB, and a weight for each.

use std::borrow::Cow;

use palette::{FromColor, Lab, LinSrgb, Srgb};
use rayon::prelude::*;

use crate::criterion::{Baatz, MumfordShah, Speckle, Variance};
use crate::error::check_length;
use crate::picture::Values;
use crate::{BandWeights, CriterionKind, Error, Picture, Settings, Statistics};

pub(crate) struct Space<'p, 'a> {
    pub picture: Cow<'p, Picture<'a>>,
    pub weights: Vec<f64>,
    /// The least mean that `speckle` tells apart.
    pub floor: f64,
}

/// The criterion that a [`CriterionKind`] names.
pub(crate) enum BuiltIn {
    Variance(Variance),
    MumfordShah(MumfordShah),
    Baatz(Baatz),
    Speckle(Speckle),
}

impl BuiltIn {
    pub fn new(kind: CriterionKind, weights: Vec<f64>, floor: f64, columns: usize) -> Self {
        match kind {
            CriterionKind::Variance => Self::Variance(Variance { weights }),
            CriterionKind::MumfordShah => Self::MumfordShah(MumfordShah(Variance { weights })),
            CriterionKind::Baatz { shape, compactness } => Self::Baatz(Baatz { weights, shape, compactness, columns }),
            CriterionKind::Speckle => Self::Speckle(Speckle { weights, floor }),
        }
    }
}

/// Evaluates an expression with a [`BuiltIn`] criterion in its own type.
macro_rules! with_criterion {
    ($built_in:expr, |$criterion:ident| $body:expr) => {
        match $built_in {
            $crate::space::BuiltIn::Variance($criterion) => $body,
            $crate::space::BuiltIn::MumfordShah($criterion) => $body,
            $crate::space::BuiltIn::Baatz($criterion) => $body,
            $crate::space::BuiltIn::Speckle($criterion) => $body,
        }
    };
}
pub(crate) use with_criterion;

impl<'p, 'a> Space<'p, 'a> {
    pub fn new(picture: &'p Picture<'a>, settings: &Settings) -> Result<Self, Error> {
        settings.check(picture.shape)?;
        let picture = if settings.lab { Cow::Owned(to_lab(picture)?) } else { Cow::Borrowed(picture) };
        let weights = match &settings.band_weights {
            BandWeights::Equal => vec![1.0; picture.bands],
            BandWeights::Standardize => BandWeights::Standardize.resolve(&Statistics::of_whole(&picture)?),
            BandWeights::Given(weights) => weights.clone(),
        };
        check_length("the list of band weights", weights.len(), picture.bands)?;
        let floor = match (settings.criterion == CriterionKind::Speckle).then(|| picture.range()).transpose()? {
            Some((least, _)) if least < 0.0 => return Err(Error::Decibels(least)),
            range => range.map_or(0.0, |(_, greatest)| 1e-12 * greatest).max(f64::MIN_POSITIVE),
        };
        Ok(Self { picture, weights, floor })
    }

    pub fn criterion(&self, kind: CriterionKind) -> BuiltIn {
        BuiltIn::new(kind, self.weights.clone(), self.floor, self.picture.shape.columns)
    }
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
