//! The working space, in which error is measured: the picture's bands on a fitting scale, any bands of texture and
//! position, a weight for each, and the edge map in the form that the criterion takes.

mod colours;
pub(crate) mod features;
pub(crate) mod filter;

use ndarray::{Array1, Array2, Axis};

use self::colours::{Radar, converted, to_lab};
use crate::criterion::{Baatz, Criterion, Edges, MumfordShah, Speckle, Variance};
use crate::error::check_length;
use crate::picture::check_magnitude;
use crate::values::Values;
use crate::{BandWeights, CriterionKind, EdgeMap, Error, Picture, Settings, Shape, Statistics, Window};

/// The floor of `speckle` is this share of the largest value: far below any sensor's range, and well within f64's.
const FLOOR_SHARE: f64 = 1e-12;

pub(crate) struct Space<'a> {
    pub picture: Picture<'a>,
    pub weights: Vec<f64>,
    /// The least mean that `speckle` tells apart.
    floor: f64,
}

/// What the working space takes from the picture as a whole, so that all tiles share one.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Scales {
    /// The number of the picture's own bands.
    pub bands: usize,
    /// One for each band of the working space.
    pub weights: Vec<f64>,
    pub floor: f64,
    radar: Option<Radar>,
    /// The root of the weighted variances of the picture's own bands together, if anything needs it.
    deviation: f64,
    /// The greatest strength of an edge map that is given.
    strongest: f64,
}

/// The criterion that a [`CriterionKind`] names.
pub(crate) enum BuiltIn {
    Variance(Variance),
    MumfordShah(MumfordShah),
    Baatz(Baatz),
    Speckle(Speckle),
    Edges(Edges),
}

impl BuiltIn {
    pub fn new(kind: CriterionKind, weights: Vec<f64>, floor: f64, columns: usize) -> Self {
        match kind {
            CriterionKind::Variance => Self::Variance(Variance { weights }),
            CriterionKind::MumfordShah => Self::MumfordShah(MumfordShah(Variance { weights })),
            CriterionKind::Baatz { shape, compactness } => Self::Baatz(Baatz { weights, shape, compactness, columns }),
            CriterionKind::Speckle => Self::Speckle(Speckle { weights, floor }),
            CriterionKind::Edges => Self::Edges(Edges),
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
            $crate::space::BuiltIn::Edges($criterion) => $body,
        }
    };
}
pub(crate) use with_criterion;

impl<'a> Space<'a> {
    pub fn new(picture: &'a Picture, settings: &Settings) -> Result<Self, Error> {
        Ok(Self::of_samples(&[picture], picture.shape, settings)?.1.remove(0))
    }

    /// One space for some parts of a picture of the shape `whole`. There must be at least one.
    pub fn of_samples(
        samples: &[&'a Picture],
        whole: Shape,
        settings: &Settings,
    ) -> Result<(Scales, Vec<Self>), Error> {
        let radar = settings.log.then(|| Radar::of(samples));
        let rescaled = samples.iter().map(|sample| rescaled(sample, whole, settings, radar.as_ref()));
        let pictures = rescaled.collect::<Result<Vec<_>, _>>()?;
        let scales = Scales::of(&pictures, whole, settings, radar)?;
        let spaces = pictures.into_iter().map(|picture| Self::completed(picture, [0; 3], whole, settings, &scales));
        Ok((scales.clone(), spaces.collect()))
    }

    /// For a window of a picture whose scales are settled.
    pub fn of_window(
        picture: &'a Picture,
        window: &Window,
        whole: Shape,
        settings: &Settings,
        scales: &Scales,
    ) -> Result<Self, Error> {
        let picture = rescaled(picture, whole, settings, scales.radar.as_ref())?;
        speckle_floor(&picture, settings)?;
        Ok(Self::completed(picture, window.each_ref().map(|range| range.start), whole, settings, scales))
    }

    fn completed(
        mut picture: Picture<'a>,
        corner: [usize; 3],
        whole: Shape,
        settings: &Settings,
        scales: &Scales,
    ) -> Self {
        features::add(&mut picture, corner, whole, settings, scales);
        Self { picture, weights: scales.weights.clone(), floor: scales.floor }
    }

    /// What a criterion's sums are measured from. It fails if the values are out of range.
    pub fn origin<C: Criterion>(&self) -> Result<Vec<f64>, Error> {
        if !C::IGNORES_OFFSETS && !matches!(self.picture.values, Values::F64(_)) && !self.picture.is_blank() {
            return Ok(vec![0.0; self.picture.bands]);
        }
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

/// The picture with its own bands on the settings' scale, and with the edge map that is given, or that it is.
fn rescaled<'a>(
    picture: &'a Picture,
    whole: Shape,
    settings: &Settings,
    radar: Option<&Radar>,
) -> Result<Picture<'a>, Error> {
    settings.check(picture)?;
    let mut rescaled = picture.borrowed();
    if settings.criterion == CriterionKind::Edges && !settings.auto_edges && picture.edges.is_none() {
        rescaled.edges = Some(EdgeMap { values: picture.values.borrowed(), bands: picture.bands, top: None });
    }
    if let Some(map) = &mut rescaled.edges {
        let axes = whole.axes().len();
        if map.bands != 1 && map.bands != axes {
            return Err(Error::EdgeBands { found: map.bands, axes });
        }
        map.top = settings.affinities.then(|| map.values.white());
    }
    let is_speckle = settings.criterion == CriterionKind::Speckle;
    let values = match radar {
        _ if settings.lab => to_lab(picture)?,
        // Speckle takes logarithms itself.
        Some(Radar::Decibels) if is_speckle => converted(picture, |decibels, _| 10_f64.powf(decibels / 10.0)),
        Some(radar @ Radar::Linear(_)) if !is_speckle => converted(picture, |value, band| radar.decibels(value, band)),
        _ => return Ok(rescaled),
    };
    Ok(Picture { values: Values::F32(values.into()), ..rescaled })
}

/// It fails if `speckle` meets a negative value.
fn speckle_floor(picture: &Picture, settings: &Settings) -> Result<f64, Error> {
    match (settings.criterion == CriterionKind::Speckle).then(|| picture.ranges()).transpose()? {
        Some(ranges) if ranges.least() < 0.0 => Err(Error::Decibels(ranges.least())),
        ranges => Ok(ranges.map_or(0.0, |ranges| FLOOR_SHARE * ranges.greatest()).max(f64::MIN_POSITIVE)),
    }
}

impl Scales {
    fn of(samples: &[Picture], whole: Shape, settings: &Settings, radar: Option<Radar>) -> Result<Self, Error> {
        let bands = samples[0].bands;
        let needs_variances = settings.band_weights == BandWeights::Standardize || settings.computes_features();
        let mut statistics = Statistics::new(usize::from(needs_variances), bands);
        for sample in samples.iter().filter(|_| needs_variances) {
            statistics.add(sample, &sample.whole_labels(), [0, 0])?;
        }
        let mut weights = settings.band_weights.resolve(&statistics);
        check_length("the list of band weights", weights.len(), bands)?;
        let variances = if needs_variances { statistics.variances() } else { Vec::new() };
        let variance: f64 = variances.iter().zip(&weights).map(|(variance, weight)| variance * weight).sum();
        // A flat picture has nothing to compare with.
        let variance = if variance.is_normal() { variance } else { 1.0 };
        weights.extend(features::weights(whole, settings).map(|weight| weight * variance));

        let mut floor = 0.0;
        let mut strongest = f64::MIN_POSITIVE;
        for sample in samples {
            floor = speckle_floor(sample, settings)?.max(floor);
            if let Some(map) = sample.edges.as_ref().filter(|_| settings.criterion == CriterionKind::MumfordShah) {
                strongest = map.strengths().into_iter().map(f64::from).fold(strongest, f64::max);
            }
        }
        Ok(Self { bands, weights, floor, radar, deviation: variance.sqrt(), strongest })
    }
}

/// Each region's mean where the settings merge: in CIELAB, as logarithms for radar, and scaled by the band weights.
/// Regions that are close in it are alike. `white` is the greatest value that a colour can have.
pub fn weighted_means(statistics: &Statistics, settings: &Settings, white: f64) -> Result<Array2<f64>, Error> {
    let size = (statistics.regions(), statistics.bands());
    let mut means = Array2::from_shape_fn(size, |(region, band)| statistics.band(region as u32 + 1, band).mean);
    let mut weights = settings.band_weights.resolve(statistics);
    let log = settings.log || settings.criterion == CriterionKind::Speckle;
    if settings.lab || log {
        let colours = (&means / if settings.lab { white } else { 1.0 }).insert_axis(Axis(0));
        let picture = Picture::new(colours.view())?;
        let plain =
            Settings { lab: settings.lab, log, band_weights: settings.band_weights.clone(), ..Settings::default() };
        let space = Space::new(&picture, &plain)?;
        for (region, mean) in means.as_slice_mut().unwrap_or_default().chunks_exact_mut(size.1).enumerate() {
            space.picture.values.read(region, &vec![0.0; size.1], mean);
        }
        weights = space.weights;
    }
    check_length("the list of band weights", weights.len(), size.1)?;
    Ok(means * Array1::from(weights).sqrt())
}

pub(crate) fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
