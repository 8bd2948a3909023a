//! The figures of a finished job.

use seg_core::Statistics;

use super::Job;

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
    pub(super) fn summary(&self, levels: &[Statistics]) -> Summary {
        let pixels = levels[0].total_pixels();
        // Weights for CIELAB say nothing of the input's own bands.
        let weights = self.recipe.band_weights.clone().filter(|_| self.recipe.lab != Some(true));
        let weights = weights.unwrap_or_default().resolve(&levels[0]);
        let of_level = |level: &Statistics| {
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
        }
    }
}
