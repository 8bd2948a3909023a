//! The working space, in which error is measured: the picture's bands on a fitting scale, any bands of texture and
//! position, a weight for each, and the edge map in the form that the criterion takes.

mod colours;
pub(crate) mod features;
pub(crate) mod filter;
mod line_map;
pub(crate) mod median;
mod scales;

use ndarray::{Array1, Array2, Axis};

use self::colours::{Radar, converted, to_lab};
use self::line_map::line_map;
pub(crate) use self::scales::Scales;
use self::scales::speckle_floor;
use crate::criterion::{BuiltIn, Criterion};
use crate::error::check_length;
use crate::picture::check_magnitude;
use crate::picture::samples::{first_enough, with_pixels};
use crate::picture::shape::within;
use crate::picture::values::Values;
use crate::{CriterionKind, EdgeMap, Error, Initial, Picture, Settings, Shape, Statistics, Window};

/// A picture in the working space, with the weight of each of its bands.
pub(crate) struct Space<'a> {
    pub picture: Picture<'a>,
    pub weights: Vec<f64>,
    /// The least mean that `speckle` tells apart.
    floor: f64,
}

impl<'a> Space<'a> {
    pub fn new(picture: &'a Picture, settings: &Settings) -> Result<Self, Error> {
        let whole = picture.shape;
        if !settings.criterion.follows_edges() || !settings.auto_edges {
            return Ok(Self::of_samples(&[picture], whole, settings)?.1.remove(0));
        }
        // Tiles know only samples of the picture, and must compute the same edge map.
        let cropped = |windows: Vec<Window>| Ok(windows.iter().map(|window| picture.sample(window)).collect());
        let samples = first_enough::<Error>(whole, settings, cropped)?;
        let scales = Self::scales_of(&with_pixels(&samples), whole, settings)?;
        Self::of_window(picture, &whole.whole(), whole, settings, &scales)
    }

    /// The scales that some samples give a picture with the shape `whole`. There must be at least one sample.
    pub fn scales_of(samples: &[&Picture], whole: Shape, settings: &Settings) -> Result<Scales, Error> {
        Ok(rescaled_samples(samples, whole, settings)?.0)
    }

    /// Puts samples of a picture with the shape `whole` into one working space. There must be at least one sample.
    pub fn of_samples(
        samples: &[&'a Picture],
        whole: Shape,
        settings: &Settings,
    ) -> Result<(Scales, Vec<Self>), Error> {
        let (scales, pictures) = rescaled_samples(samples, whole, settings)?;
        let spaces = pictures.into_iter().map(|picture| Self::completed(picture, [0; 3], whole, settings, &scales));
        Ok((scales.clone(), spaces.collect()))
    }

    /// The working space for a window of a picture whose scales are settled.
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

    /// The part `wanted` of a window, with its edge map. The rest of the window serves only the filters.
    pub fn edges_of_window(
        picture: &'a Picture,
        window: &Window,
        wanted: &Window,
        whole: Shape,
        settings: &Settings,
        scales: &Scales,
    ) -> Result<Picture<'a>, Error> {
        if settings.maps_lines(whole) {
            let picture = rescaled(picture, whole, settings, scales.radar.as_ref())?;
            let edges = Some(EdgeMap::of_pixels(line_map(&picture, window, wanted, &scales.tones, settings)));
            // Unless a tolerance compares them, the values have done their work and need not be copied.
            let bare = match settings.initial {
                Initial::Tolerance(_) => picture,
                _ => Picture { bands: 0, values: Values::U8(Vec::new().into()), ..picture },
            };
            return Ok(Picture { edges, ..bare.crop(&within(wanted, window)) });
        }
        let picture = Self::of_window(picture, window, whole, settings, scales)?.picture;
        Ok(if wanted == window { picture } else { picture.crop(&within(wanted, window)) })
    }

    /// Adds the features to a picture whose own bands are rescaled already.
    fn completed(
        mut picture: Picture<'a>,
        corner: [usize; 3],
        whole: Shape,
        settings: &Settings,
        scales: &Scales,
    ) -> Self {
        if settings.maps_lines(whole) {
            let window = [0, 1, 2].map(|axis| corner[axis]..corner[axis] + picture.shape.sizes()[axis]);
            picture.edges = Some(EdgeMap::of_pixels(line_map(&picture, &window, &window, &scales.tones, settings)));
        } else {
            features::add(&mut picture, corner, whole, settings, scales.units());
        }
        Self { picture, weights: scales.weights.clone(), floor: scales.floor }
    }

    /// What a criterion's sums are measured from in each band. Values that are out of range are an error.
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

/// How many pixels around a tile its working space depends on.
pub(crate) fn margin(whole: Shape, settings: &Settings) -> usize {
    if settings.maps_lines(whole) { line_map::margin() } else { features::margin(settings) }
}

/// The scales that some samples give, and the samples with their own bands on the settings' scale.
fn rescaled_samples<'a>(
    samples: &[&'a Picture],
    whole: Shape,
    settings: &Settings,
) -> Result<(Scales, Vec<Picture<'a>>), Error> {
    let radar = match (settings.log, settings.decibels) {
        (false, _) => None,
        (true, true) => Some(Radar::Decibels),
        (true, false) => Some(Radar::linear(samples)?),
    };
    let rescaled = samples.iter().map(|sample| rescaled(sample, whole, settings, radar.as_ref()));
    let pictures = rescaled.collect::<Result<Vec<_>, _>>()?;
    Ok((Scales::of(&pictures, whole, settings, radar)?, pictures))
}

/// Checks that the settings suit the rasters that lie over the picture.
fn check(picture: &Picture, settings: &Settings) -> Result<(), Error> {
    if picture.initial.is_some() && matches!(settings.initial, Initial::Tolerance(_)) {
        return Err(Error::Combination("an initial partition", "a tolerance"));
    }
    let has_map = picture.edges.is_some();
    if has_map && settings.auto_edges {
        return Err(Error::Combination("an edge map", "computing one"));
    }
    if settings.affinities && !has_map && (settings.auto_edges || !settings.criterion.follows_edges()) {
        return Err(Error::Combination("affinities", "a job that is given no edge map"));
    }
    settings.check(picture.shape.depth > 1)
}

/// The picture with its own bands on the settings' scale. Under a criterion of edges, a picture without an edge map
/// becomes its own map.
fn rescaled<'a>(
    picture: &'a Picture,
    whole: Shape,
    settings: &Settings,
    radar: Option<&Radar>,
) -> Result<Picture<'a>, Error> {
    check(picture, settings)?;
    let mut rescaled = picture.borrowed();
    if settings.criterion.follows_edges() && !settings.auto_edges && picture.edges.is_none() {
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

/// Each region's mean where the settings merge: in CIELAB, as logarithms for radar, and scaled by the band weights.
/// Regions whose rows are close are alike. `white` is the greatest value that a colour can have.
pub fn weighted_means(statistics: &Statistics, settings: &Settings, white: f64) -> Result<Array2<f64>, Error> {
    let size = (statistics.regions(), statistics.bands());
    let mut means = Array2::from_shape_fn(size, |(region, band)| statistics.band(region as u32 + 1, band).mean);
    let mut weights = statistics.weights(&settings.band_weights);
    let log = settings.log || settings.criterion == CriterionKind::Speckle;
    if settings.lab || log {
        let full = if settings.lab { white } else { 1.0 };
        let colours = (&means / full).insert_axis(Axis(0));
        let picture = Picture::new(colours.view())?;
        let Settings { lab, decibels, .. } = *settings;
        let plain = Settings { lab, log, decibels, band_weights: settings.band_weights.clone(), ..Settings::default() };
        let space = Space::new(&picture, &plain)?;
        let in_order = means.as_slice_mut().expect("the means were made in standard order");
        for (region, mean) in in_order.chunks_exact_mut(size.1).enumerate() {
            space.picture.values.read(region, &vec![0.0; size.1], mean);
        }
        weights = space.weights;
    }
    check_length("the list of band weights", weights.len(), size.1)?;
    Ok(means * Array1::from(weights).sqrt())
}
