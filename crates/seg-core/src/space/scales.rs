//! What the working space takes from the picture as a whole, so that all tiles share one.

use super::colours::Radar;
use super::features::{self, Units};
use super::line_map::Tone;
use crate::error::check_length;
use crate::{BandWeights, CriterionKind, Error, Picture, Settings, Shape, Statistics};

/// The floor of `speckle` is this share of the largest value: far below any sensor's range, and well within f64's.
const FLOOR_SHARE: f64 = 1e-12;

/// The weights and units of a working space.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Scales {
    /// The number of the picture's own bands.
    pub bands: usize,
    /// One for each band of the working space.
    pub weights: Vec<f64>,
    /// The least mean that `speckle` tells apart.
    pub floor: f64,
    pub(super) radar: Option<Radar>,
    /// For the map of lines, each band's scale.
    pub(super) tones: Vec<Tone>,
    /// The root of the weighted variances of the picture's own bands together, if anything needs it.
    deviation: f64,
    /// The greatest strength of an edge map that is given.
    strongest: f64,
}

impl Scales {
    pub(super) fn of(
        samples: &[Picture],
        whole: Shape,
        settings: &Settings,
        radar: Option<Radar>,
    ) -> Result<Self, Error> {
        let bands = samples[0].bands;
        let needs_variances = settings.band_weights == BandWeights::Standardize || settings.computes_features();
        let mut statistics = Statistics::new(usize::from(needs_variances), bands);
        if needs_variances {
            for sample in samples {
                statistics.add(sample, &sample.whole_labels(), [0, 0])?;
            }
        }
        let mut weights = statistics.weights(&settings.band_weights);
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
            if settings.criterion == CriterionKind::MumfordShah
                && let Some(map) = &sample.edges
            {
                strongest = map.strengths().into_iter().map(f64::from).fold(strongest, f64::max);
            }
        }
        let tones = (0..bands).filter(|_| settings.maps_lines(whole)).map(|band| Tone::of(samples, band)).collect();
        Ok(Self { bands, weights, floor, radar, tones, deviation: variance.sqrt(), strongest })
    }

    pub(super) fn units(&self) -> Units<'_> {
        Units { weights: &self.weights, deviation: self.deviation, strongest: self.strongest }
    }
}

/// The least mean that `speckle` tells apart in a picture. Under that criterion a negative value is an error.
pub(super) fn speckle_floor(picture: &Picture, settings: &Settings) -> Result<f64, Error> {
    if settings.criterion != CriterionKind::Speckle {
        return Ok(f64::MIN_POSITIVE);
    }
    let ranges = picture.ranges()?;
    if ranges.least() < 0.0 {
        return Err(Error::Decibels(ranges.least()));
    }
    Ok((FLOOR_SHARE * ranges.greatest()).max(f64::MIN_POSITIVE))
}
