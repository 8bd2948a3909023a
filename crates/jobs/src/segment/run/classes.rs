//! Clustering a level's regions into classes.

use seg_core::Statistics;
use vqseg_io::Notice;

use crate::Result;
use crate::segment::Job;
use crate::segment::plan::Classes;

/// Each region's mean in the space where the regions were merged.
pub(super) fn weighted_means(job: &Job, level: &Statistics) -> Result<ndarray::Array2<f64>> {
    let white = job.inputs.sources.picture.number_type().white();
    Ok(seg_core::weighted_means(level, &job.plan.settings, white)?)
}

/// If classes are asked for: for each label, and 0 for 0, its class from 1.
pub fn classify(job: &Job, level: &Statistics) -> Result<Option<Vec<u32>>> {
    let Some(Classes { count: size, seed }) = job.plan.classes else { return Ok(None) };
    let means = weighted_means(job, level)?;
    let areas: Vec<f64> = (1..=level.regions() as u32).map(|label| level.pixels(label) as f64).collect();
    let settings = vq_core::Settings { seed, ..vq_core::Settings::new(size) };
    let trained = vq_core::train(&vq_core::Vectors::new(means.view()).weighted(&areas), &settings)?;
    let made = trained.codebook.nrows();
    if made < size {
        job.context.notice(Notice::new(format!("made {made} classes, not {size}: no more regions differ")));
    }
    Ok(Some([0].into_iter().chain(trained.labels.iter().map(|label| label + 1)).collect()))
}
