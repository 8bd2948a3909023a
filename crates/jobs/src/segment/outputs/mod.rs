//! The last step of a job: its files, tables and figures.

mod cuts;
mod page;
mod rasters;
mod summary;
mod tables;

use seg_core::Cut;
use vqseg_io::features::Layer;

pub use self::cuts::Cuts;
use self::cuts::Measured;
use self::page::write_page;
use self::rasters::{picture_step, write_rasters};
use self::summary::summary;
pub use self::summary::{LevelSummary, Summary};
use self::tables::{admit_tables, to_layers, write_tables};
use super::notices::undeclared_fill;
use super::plan::{Kind, Levels};
use super::run::{Survey, Wishes, admit_regions, check_names, classify, survey, take_borders, to_saved};
use super::{Hierarchy, Job};
use crate::{Phase, Result};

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
pub fn write<'a>(job: &'a Job, hierarchy: Hierarchy<'a>, cuts: &mut Cuts) -> Result<Summary> {
    job.context.timed(Phase::Write, || job.named(|| write_all(job, hierarchy, cuts)))
}

fn write_all<'a>(job: &'a Job, hierarchy: Hierarchy<'a>, cuts: &mut Cuts) -> Result<Summary> {
    let known = cuts.measured.take();
    let levels = &cuts.levels;
    let targets = &job.plan.targets;
    let first = &levels[0];
    for target in targets.paths(Kind::Page) {
        // A page shows the tree's own levels, from which nothing is left out.
        let start = match job.plan.levels {
            Levels::Fields(cost) => hierarchy.tree().count_at(Cut::MaxCost(cost)),
            _ => cuts.first_count,
        };
        write_page(job, target, &hierarchy, start)?;
    }
    let wishes = Wishes {
        attributes: targets.wants_attributes() && known.is_none(),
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
    let (layers, classes) = match known {
        Some(Measured { layers, classes }) => (Some(layers), classes),
        None => (None, classify(job, measured)?),
    };
    let tables = || layers.unwrap_or_else(|| to_layers(job, levels, &surveyed, borders, classes.as_deref()));
    let (rasters, tables) = rayon::join(
        || write_rasters(job, first, measured, view.as_ref(), classes.as_deref()),
        || if targets.wants_attributes() { write_tables(job, &tables()) } else { Ok(()) },
    );
    rasters.and(tables).map(|()| summary)
}

/// Each level's attributes and outlines, as the tables among the outputs would hold them.
pub fn layers(job: &Job, hierarchy: &Hierarchy, cuts: Cuts) -> Result<Vec<Layer>> {
    Ok(cuts.measured.map_or_else(|| Measured::of(job, hierarchy, &cuts.levels), Ok)?.layers)
}

/// If the options ask for classes: for each of the first level's labels, and 0 for 0, its class from 1.
pub fn classes(job: &Job, hierarchy: &Hierarchy, cuts: &Cuts) -> Result<Option<Vec<u32>>> {
    match &cuts.measured {
        Some(measured) => Ok(measured.classes.clone()),
        None if job.plan.classes.is_none() => Ok(None),
        None => classify(job, &survey(job, hierarchy, &cuts.levels[..1], Wishes::default())?.levels[0].statistics),
    }
}
