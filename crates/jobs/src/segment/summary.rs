//! The figures of a finished job.

use seg_core::Score;

use super::choice::best;
use super::survey::Surveyed;
use super::{Choice, Hierarchy, Job};

/// What a segmentation made.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// The number of valid pixels.
    pub pixels: u64,
    /// The number of bands.
    pub bands: usize,
    /// Rows and columns, after the planes if it is a volume.
    pub shape: Vec<usize>,
    /// In the order of the cuts.
    pub levels: Vec<LevelSummary>,
    /// Whether merging was in tiles.
    pub tiled: bool,
    /// The options that the preset filled in.
    pub preset: Vec<Choice>,
    /// The score of the level, if it was chosen by that.
    pub score: Option<Score>,
}

/// How well one level fits the picture, in the input's own values.
#[derive(Debug, Clone, PartialEq)]
pub struct LevelSummary {
    /// The number of regions.
    pub regions: usize,
    /// The weighted squared error around the regions' means.
    pub squared_error: f64,
    /// Each band's standard deviation around them.
    pub deviations: Vec<f64>,
}

impl Job<'_> {
    pub(super) fn summary(&self, hierarchy: &Hierarchy, levels: &[Surveyed]) -> Summary {
        let pixels = levels[0].statistics.total_pixels();
        // Weights for CIELAB say nothing of the input's own bands.
        let recipe = &self.options.recipe;
        let weights = recipe.band_weights.clone().filter(|_| recipe.lab != Some(true));
        let weights = weights.unwrap_or_default().resolve(&levels[0].statistics);
        let of_level = |Surveyed { statistics: level, .. }: &Surveyed| {
            let errors = level.squared_errors();
            LevelSummary {
                regions: level.regions(),
                squared_error: errors.iter().zip(&weights).map(|(error, weight)| error * weight).sum(),
                deviations: errors.iter().map(|error| (error / pixels as f64).sqrt()).collect(),
            }
        };
        Summary {
            pixels,
            bands: self.inputs.bands(),
            shape: self.layout().size[usize::from(!self.layout().volume)..].into(),
            levels: levels.iter().map(of_level).collect(),
            tiled: self.options.is_tiled(),
            preset: self.chosen.clone(),
            score: best(&hierarchy.scores),
        }
    }
}
