//! The space in which error is measured: the picture's own bands or CIELAB, and a weight for each.

use std::borrow::Cow;

use ndarray::{Array1, Array2, Axis};
use palette::{FromColor, Lab, LinSrgb, Srgb};
use rayon::prelude::*;

use crate::criterion::{Baatz, Criterion, MumfordShah, Speckle, Variance};
use crate::error::check_length;
use crate::picture::check_magnitude;
use crate::values::Values;
use crate::{BandWeights, CriterionKind, Error, Picture, Settings, Statistics};

/// The floor of `speckle` is this share of the largest value: far below any sensor's range, and well within f64's.
const FLOOR_SHARE: f64 = 1e-12;
/// Resampling leaves floats a little outside 0 to 1.
const OVERSHOOT: f64 = 0.01;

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
        let mut space = Self::with_weights(picture, settings, &[])?;
        space.weights = match &settings.band_weights {
            BandWeights::Standardize => BandWeights::Standardize.resolve(&Statistics::of_whole(&space.picture)?),
            weights => weights.resolve(&Statistics::new(0, picture.bands)),
        };
        check_length("the list of band weights", space.weights.len(), picture.bands)?;
        Ok(space)
    }

    /// With weights that are settled already.
    pub fn with_weights(picture: &'p Picture<'a>, settings: &Settings, weights: &[f64]) -> Result<Self, Error> {
        settings.check(picture)?;
        let picture = if settings.lab { Cow::Owned(to_lab(picture)?) } else { Cow::Borrowed(picture) };
        let floor = match (settings.criterion == CriterionKind::Speckle).then(|| picture.ranges()).transpose()? {
            Some(ranges) if ranges.least() < 0.0 => return Err(Error::Decibels(ranges.least())),
            ranges => ranges.map_or(0.0, |ranges| FLOOR_SHARE * ranges.greatest()).max(f64::MIN_POSITIVE),
        };
        Ok(Self { picture, weights: weights.into(), floor })
    }

    /// What a criterion's sums are measured from. It fails if the values are out of range.
    pub fn origin<C: Criterion>(&self) -> Result<Vec<f64>, Error> {
        let ranges = self.picture.ranges()?;
        check_magnitude(ranges.extreme())?;
        Ok(if C::IGNORES_OFFSETS { ranges.origin() } else { vec![0.0; self.picture.bands] })
    }

    /// The value that lies furthest from zero, or 0 for a type whose values are all in range.
    pub fn doubtful_extreme(&self) -> Result<f64, Error> {
        Ok(if matches!(self.picture.values, Values::F64(_)) { self.picture.ranges()?.extreme() } else { 0.0 })
    }

    pub fn criterion(&self, kind: CriterionKind) -> BuiltIn {
        BuiltIn::new(kind, self.weights.clone(), self.floor, self.picture.shape.columns)
    }
}

/// Each region's mean where the settings merge: in CIELAB, as logarithms under `speckle`, and scaled by the band weights.
/// Regions that are close in it are alike. `white` is the greatest value that a colour can have.
pub fn weighted_means(statistics: &Statistics, settings: &Settings, white: f64) -> Result<Array2<f64>, Error> {
    let size = (statistics.regions(), statistics.bands());
    let mut means = Array2::from_shape_fn(size, |(region, band)| statistics.band(region as u32 + 1, band).mean);
    let mut weights = settings.band_weights.resolve(statistics);
    if settings.lab {
        let colours = (&means / white).insert_axis(Axis(0));
        let picture = Picture::new(colours.view())?;
        let space = Space::new(&picture, settings)?;
        for (region, mean) in means.as_slice_mut().unwrap_or_default().chunks_exact_mut(3).enumerate() {
            space.picture.values.read(region, &[0.0; 3], mean);
        }
        weights = space.weights;
    }
    if settings.criterion == CriterionKind::Speckle {
        // A shadow of zeros counts as the darkest of the other regions, or it would lie far from them all.
        for mut band in means.columns_mut() {
            let darkest = band.iter().copied().filter(|&mean| mean > 0.0).reduce(f64::min).unwrap_or(1.0);
            band.mapv_inplace(|mean| mean.max(darkest).ln());
        }
    }
    check_length("the list of band weights", weights.len(), size.1)?;
    Ok(means * Array1::from(weights).sqrt())
}

fn to_lab<'a>(picture: &Picture<'a>) -> Result<Picture<'a>, Error> {
    /// So many pixels are worth a task of their own.
    const TASK: usize = 1 << 12;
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
    Ok(Picture {
        shape: picture.shape,
        bands: 3,
        values: Values::F32(lab.into()),
        valid: picture.valid.clone(),
        initial: picture.initial.clone(),
        boundaries: picture.boundaries.clone(),
    })
}
