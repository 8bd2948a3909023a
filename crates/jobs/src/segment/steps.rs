//! A job's steps, put in order.

use seg_core::Settings;

use super::outputs::{self, Summary, write};
use super::plan::{Known, Plan};
use super::run::{Hierarchy, cut, merge as merge_by_plan};
use super::{AtHand, Job, Options};
use crate::{Context, Result};

/// Segments the files that the options name, and writes all their outputs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    context.deliver(|| finish(&Job::new(options, AtHand::default(), context)?))
}

/// Does all the steps of a job, up to staging its outputs.
pub(super) fn finish(job: &Job) -> Result<Summary> {
    let hierarchy = merge(job)?;
    let levels = cut(job, &hierarchy)?;
    write(job, hierarchy, &levels)
}

/// Merges the picture, or takes up the saved tree. What could not be written afterwards is refused first.
pub fn merge<'a>(job: &'a Job) -> Result<Hierarchy<'a>> {
    job.named(|| outputs::admit(job).and_then(|()| merge_by_plan(job)))
}

/// The settings that the options mean where there is no picture, as for a graph.
pub fn settings(options: &Options) -> Result<Settings<'static>> {
    let known = Known { inputs: None, saved: None, has_workers: false, context: &Context::default() };
    Ok(Plan::new(options, known)?.settings)
}
