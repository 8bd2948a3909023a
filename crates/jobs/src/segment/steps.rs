//! A job's steps, put in order.

use seg_core::Settings;

use super::outputs::{self, Cuts, Summary, write};
use super::plan::{Known, Plan};
use super::run::{self, Hierarchy};
use super::{AtHand, Job, Options};
use crate::{Context, Result};

/// Segments the files that the options name, and writes all their outputs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    context.deliver(|| finish(&Job::new(options, AtHand::default(), context)?))
}

/// Does all the steps of a job, up to staging its outputs.
pub(super) fn finish(job: &Job) -> Result<Summary> {
    job.plan.levels.check_any()?;
    let hierarchy = merge(job)?;
    let mut cuts = cut(job, &hierarchy)?;
    write(job, hierarchy, &mut cuts)
}

/// Merges the picture, or takes up the saved tree. What could not be written afterwards is refused first.
pub fn merge<'a>(job: &'a Job) -> Result<Hierarchy<'a>> {
    job.named(|| outputs::admit(job).and_then(|()| run::merge(job)))
}

/// The levels that the plan asks for, with the regions that pass its conditions.
pub fn cut(job: &Job, hierarchy: &Hierarchy) -> Result<Cuts> {
    job.named(|| Cuts::passing(job, hierarchy, run::cut(job, hierarchy)?))
}

/// The settings that the options mean where there is no picture, as for a graph.
pub fn settings(options: &Options) -> Result<Settings<'static>> {
    let known = Known { inputs: None, saved: None, has_workers: false, context: &Context::default() };
    Ok(Plan::new(options, known)?.settings)
}
