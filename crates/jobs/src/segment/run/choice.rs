//! Choosing a count from the data.

use seg_core::{Cut, Score};
use vqseg_io::Notice;

use super::classes::weighted_means;
use super::hierarchy::Hierarchy;
use super::survey::{Wishes, survey};
use crate::Result;
use crate::segment::Job;

/// The mean size of the regions in the finest level that is tried. Finer levels show only noise.
const SMALLEST_MEAN: usize = 16;
/// The number of regions beyond which scoring them would take longer than merging did.
const MANY_REGIONS: usize = 1 << 16;
/// The mean size of the finest level's regions in a picture so large that even these are many.
const SMALLEST_MEAN_OF_MANY: usize = 128;

/// The most regions that a picture with this number of pixels can be given.
pub(super) fn most_regions(pixels: usize) -> usize {
    (pixels / SMALLEST_MEAN).min(MANY_REGIONS).max(pixels / SMALLEST_MEAN_OF_MANY).max(1)
}

/// The level with the least score.
pub fn best(scores: &[Score]) -> Option<Score> {
    scores.iter().copied().rev().min_by(|a, b| a.total.total_cmp(&b.total))
}

/// The scores of the tree's levels, finest first.
pub(super) fn scores(job: &Job, hierarchy: &Hierarchy) -> Result<Vec<Score>> {
    let finest = Cut::Count(most_regions(hierarchy.pixels() as usize));
    let survey = survey(job, hierarchy, &[hierarchy.level(finest)], Wishes { pairs: true, ..Wishes::default() })?;
    let level = &survey.levels[0];
    let means = weighted_means(job, &level.statistics)?;
    let pairs = level.faces.as_ref().map(seg_core::Faces::pairs).unwrap_or_default();
    let scores = seg_core::scores(&level.statistics, means.view(), &pairs, &hierarchy.tree().merges_above(finest))?;
    if scores.len() > 1 && [scores.first(), scores.last()].contains(&best(&scores).as_ref()) {
        job.context
            .notice(Notice::new("the best score is at an end of the counts that were tried, so no level stands out"));
    }
    Ok(scores)
}
