//! The figures of a finished job.

use seg_core::{BandWeights, Score};
use vqseg_io::raster::Band;

use crate::segment::plan::Levels;
use crate::segment::run::{Surveyed, best};
use crate::segment::{Choice, Hierarchy, Job};

/// What a segmentation made.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of valid pixels.
    pub pixels: u64,
    /// The number of bands.
    pub bands: usize,
    /// What is known of each band, in the order of their numbers.
    pub described_bands: Vec<Band>,
    /// Rows and columns, after the planes if it is a volume.
    pub shape: Vec<usize>,
    /// The levels, in the order of the cuts.
    pub levels: Vec<LevelSummary>,
    /// Whether merging was in tiles.
    pub tiled: bool,
    /// Whether the regions are those of the whole picture's tree, as they always are without tiles.
    pub exact: bool,
    /// If the one level holds only fields: the cost at which it was cut.
    pub cost_of_fields: Option<f64>,
    /// The options that the preset filled in.
    pub preset: Vec<Choice>,
    /// The score of the level, if it was chosen by that.
    pub score: Option<Score>,
}

/// How well one level fits the picture, in the input's own values.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LevelSummary {
    /// The number of regions.
    pub regions: usize,
    /// The pixels that they hold.
    pub pixels: u64,
    /// The weighted squared error around the regions' means.
    pub squared_error: f64,
    /// Each band's standard deviation around them.
    pub deviations: Vec<f64>,
}

pub(super) fn summary(job: &Job, hierarchy: &Hierarchy, levels: &[Surveyed]) -> Summary {
    // Weights for CIELAB say nothing of the input's own bands.
    let settings = &job.plan.settings;
    let weights = levels[0].statistics.weights(if settings.lab { &BandWeights::Equal } else { &settings.band_weights });
    let of_level = |Surveyed { statistics: level, .. }: &Surveyed| {
        let errors = level.squared_errors();
        let pixels = level.total_pixels();
        LevelSummary {
            regions: level.regions(),
            pixels,
            squared_error: errors.iter().zip(&weights).map(|(error, weight)| error * weight).sum(),
            deviations: errors.iter().map(|error| (error / pixels as f64).sqrt()).collect(),
        }
    };
    Summary {
        pixels: hierarchy.pixels(),
        bands: job.inputs.bands.len(),
        described_bands: job.inputs.bands.clone(),
        shape: job.layout().shape().into(),
        levels: levels.iter().map(of_level).collect(),
        tiled: job.plan.is_tiled(),
        exact: !job.plan.is_approximate(),
        cost_of_fields: if let Levels::Fields(cost) = job.plan.levels { Some(cost) } else { None },
        preset: job.plan.chosen.clone(),
        score: best(&hierarchy.scores),
    }
}
