//! The last step of a job: its files, tables and figures.

mod page;
mod rasters;
mod summary;
mod tables;

use seg_core::Cut;
use vqseg_io::features::Layer;

use self::page::write_page;
use self::rasters::{picture_step, write_rasters};
use self::summary::summary;
pub use self::summary::{LevelSummary, Summary};
use self::tables::{admit_tables, to_layers, write_tables};
use super::notices::undeclared_fill;
use super::plan::{Kind, Levels};
use super::run::{Survey, Wishes, admit_regions, check_names, classify, survey, take_borders, to_saved};
use super::{Hierarchy, Job, Labels};
use crate::{Error, Phase, Result};

/// Refuses, before any work, what could not be written at the end.
pub(super) fn admit(job: &Job) -> Result<()> {
    check_names(job)?;
    if let Levels::Given { cuts, .. } = &job.plan.levels {
        let pixels = job.inputs.shape().pixels();
        let count = |cut: &Cut| if let Cut::Count(count) = *cut { count.min(pixels) } else { 0 };
        admit_regions(job, cuts.iter().map(count).sum(), job.plan.targets.wants_attributes())?;
    }
    admit_tables(job)
}

/// Measures the levels, and stages every output. [`Context::deliver`](crate::Context::deliver) moves them into place.
pub fn write<'a>(job: &'a Job, hierarchy: Hierarchy<'a>, levels: &[Labels]) -> Result<Summary> {
    job.context.timed(Phase::Write, || job.named(|| write_all(job, hierarchy, levels)))
}

fn write_all<'a>(job: &'a Job, hierarchy: Hierarchy<'a>, levels: &[Labels]) -> Result<Summary> {
    let targets = &job.plan.targets;
    let first = levels.first().ok_or_else(|| Error::usage("a count, a cost or seeds are needed"))?;
    for target in targets.paths(Kind::Page) {
        write_page(job, target, &hierarchy, first.regions())?;
    }
    let wishes = Wishes {
        attributes: targets.wants_attributes(),
        pairs: false,
        label_files: targets.paths(Kind::Labels).collect(),
        view_step: picture_step(job),
    };
    let Survey { levels: mut surveyed, view } = survey(job, &hierarchy, levels, wishes)?;
    let summary = summary(job, &hierarchy, &surveyed);
    job.context.stage("Writing");
    match &targets.save_tree {
        Some(target) => to_saved(job, hierarchy)?.write(target, job.context)?,
        // The tree's memory is free for the other outputs.
        None => drop(hierarchy),
    }
    let borders = take_borders(job, &mut surveyed)?;
    let measured = &surveyed[0].statistics;
    undeclared_fill(measured).into_iter().for_each(|notice| job.context.notice(notice));
    let classes = classify(job, measured)?;
    let (rasters, tables) = rayon::join(
        || write_rasters(job, first, measured, view.as_ref(), classes.as_deref()),
        || write_tables(job, levels, &surveyed, borders, classes.as_deref()),
    );
    rasters.and(tables).map(|()| summary)
}

/// Each level's attributes and outlines, as the tables among the outputs would hold them.
pub fn layers(job: &Job, hierarchy: &Hierarchy, levels: &[Labels]) -> Result<Vec<Layer>> {
    let mut surveyed = survey(job, hierarchy, levels, Wishes { attributes: true, ..Wishes::default() })?.levels;
    let borders = take_borders(job, &mut surveyed)?;
    let classes = surveyed.first().map(|first| classify(job, &first.statistics)).transpose()?.flatten();
    Ok(to_layers(job, levels, &surveyed, borders, classes.as_deref()))
}

/// If the options ask for classes: for each of a level's labels, and 0 for 0, its class from 1.
pub fn classes(job: &Job, hierarchy: &Hierarchy, level: &Labels) -> Result<Option<Vec<u32>>> {
    if job.plan.classes.is_none() {
        return Ok(None);
    }
    let surveyed = survey(job, hierarchy, std::slice::from_ref(level), Wishes::default())?;
    classify(job, &surveyed.levels[0].statistics)
}
