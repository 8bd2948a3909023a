//! Choosing a count from the data.

use seg_core::{Cut, Score};
use vqseg_io::Notice;

use super::survey::Wishes;
use super::{Hierarchy, Job};
use crate::Result;

/// The finest level that is tried has regions of the first mean size. In a large picture, where that would be more
/// regions than the second figure, they may grow to the third size, which keeps the choice quicker than the merging.
const SMALLEST_MEAN: usize = 16;
const MANY_REGIONS: usize = 1 << 16;
const SMALLEST_MEAN_OF_MANY: usize = 128;

/// The most regions that a picture of so many pixels can be given.
pub(super) fn most_regions(pixels: usize) -> usize {
    (pixels / SMALLEST_MEAN).min(MANY_REGIONS).max(pixels / SMALLEST_MEAN_OF_MANY).max(1)
}

/// The level with the least score.
pub(super) fn best(scores: &[Score]) -> Option<Score> {
    scores.iter().copied().rev().min_by(|a, b| a.total.total_cmp(&b.total))
}

impl Job<'_> {
    /// The scores of the tree's levels, finest first.
    pub(super) fn scores(&self, hierarchy: &Hierarchy) -> Result<Vec<Score>> {
        let finest = Cut::Count(most_regions(hierarchy.pixels() as usize));
        let survey = self.survey(hierarchy, &[hierarchy.level(finest)], Wishes { pairs: true, ..Wishes::default() })?;
        let level = &survey.levels[0];
        let means = self.weighted_means(&level.statistics)?;
        let pairs = level.faces.as_ref().map(seg_core::Faces::pairs).unwrap_or_default();
        let scores = seg_core::scores(&level.statistics, means.view(), &pairs, &hierarchy.tree().merges_above(finest))?;
        if scores.len() > 1 && [scores.first(), scores.last()].contains(&best(&scores).as_ref()) {
            self.context.notice(Notice::new(
                "the best score is at an end of the counts that were tried, so no level stands out",
            ));
        }
        Ok(scores)
    }
}
