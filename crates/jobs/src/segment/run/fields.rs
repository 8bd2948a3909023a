//! The level of a job for fields.

use seg_core::Cut;
use vqseg_io::Remedy;

use super::hierarchy::{Hierarchy, Labels};
use super::raster_file::strips;
use crate::segment::Job;
use crate::segment::open::Rasters;
use crate::{Error, Result};

/// The one level at this cost, without the regions that are no fields.
pub(super) fn fields(job: &Job, hierarchy: &Hierarchy, cost: f64) -> Result<Vec<Labels>> {
    job.context.stage("Cutting");
    let all = hierarchy.level(Cut::MaxCost(cost));
    let lookup = seg_core::fields(job.inputs.shape(), &pinned(job, &all)?, &|window| all.strip(window).into_owned());
    if lookup.iter().all(|&label| label == 0) {
        let remedy = Remedy::set("regions", "100", "or another count, for regions that cover the ground");
        return Err(Error::doubtful("no region is large and wide enough for a field", remedy));
    }
    Ok(vec![all.relabelled(&lookup)])
}

/// For 0 and each label, whether its region holds a seed, or lies beside a line or a boundary.
fn pinned(job: &Job, level: &Labels) -> Result<Vec<bool>> {
    let mut pinned = vec![false; level.regions() + 1];
    let Rasters { boundaries, lines, seeds, .. } = job.inputs.all();
    if boundaries.or(lines).or(seeds).is_none() {
        return Ok(pinned);
    }
    for window in strips(job.inputs.shape()) {
        let labels = level.strip(&window);
        for source in lines.into_iter().chain(seeds) {
            let marks = source.read(&window)?.to_seeds()?;
            labels.iter().zip(&marks).for_each(|(&label, &mark)| pinned[label as usize] |= mark != 0);
        }
        if let Some(source) = boundaries {
            // A boundary round a hole crosses some row, so only the neighbours in a row need comparing.
            let zones = source.read(&window)?.to_labels()?;
            for ((pair, zone), next) in labels.windows(2).zip(&zones).zip(zones.iter().skip(1)) {
                pair.iter().for_each(|&label| pinned[label as usize] |= zone != next);
            }
        }
    }
    Ok(pinned)
}
