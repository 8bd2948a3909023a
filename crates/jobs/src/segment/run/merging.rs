//! Merging and cutting. This is all that differs between an exact job and a tiled one.

use std::borrow::Cow;

use seg_core::tiles::{TiledTree, Tiling, Workers};
use seg_core::{Cut, Fingerprints, MAX_PIXELS};
use vqseg_io::view::MAX_PAGE_REGIONS;
use vqseg_io::{Notice, Remedy, memory};

use super::choice::{best, most_regions, scores};
use super::fields::fields;
use super::hierarchy::{Hierarchy, Labels, Merges};
use crate::segment::notices::unmet_cuts;
use crate::segment::open::Threads;
use crate::segment::plan::{Kind, Levels, Method, cuts_for};
use crate::segment::saved::Origin;
use crate::segment::{Job, SavedTree};
use crate::{Error, Phase, Result};

/// The seconds that exact merging takes for each pixel of a large picture with few bands.
const SECONDS_A_PIXEL: f64 = 1e-6;
/// The number of bands that doubles the time of exact merging.
const BANDS_THAT_DOUBLE: f64 = 16.0;
/// The seconds of exact merging from which on a notice suggests tiles.
const A_MINUTE: f64 = 60.0;
/// A stored tree's bytes for each pixel: a parent, a step and a cost.
const TREE_BYTES: usize = 16;
/// Tiles leave this many regions for each that is asked for, so the finest level to be scored needs no finer a cut.
const LEFT_BY_TILES: usize = 4;

/// Merges, or takes up the saved tree.
pub fn merge<'a>(job: &'a Job) -> Result<Hierarchy<'a>> {
    let merges = match job.plan.method {
        Method::Tiled(side) => merge_in_tiles(job, side)?,
        Method::Exact | Method::Saved => merge_exactly(job)?,
    };
    let mut hierarchy = Hierarchy { merges, scores: Vec::new() };
    if job.plan.levels == Levels::BestScore {
        hierarchy.scores = job.context.timed(Phase::Compute, || scores(job, &hierarchy))?;
    }
    Ok(hierarchy)
}

/// The cuts that tiles must allow for, before the picture has been read.
fn planned_cuts(job: &Job) -> Vec<Cut> {
    let pixels = job.inputs.shape().pixels();
    match &job.plan.levels {
        Levels::BestScore if job.plan.is_approximate() => {
            vec![Cut::Count(most_regions(pixels).div_ceil(LEFT_BY_TILES))]
        }
        Levels::BestScore => vec![Cut::Count(most_regions(pixels))],
        Levels::Fields(cost) => vec![Cut::MaxCost(*cost)],
        Levels::Given { cuts, mean_sizes } => cuts_for(cuts, mean_sizes, pixels as u64),
    }
}

/// Like [`planned_cuts`], with the levels that a saved tree or a page holds, where exact tiles can give them.
fn cuts_for_tiles(job: &Job) -> Vec<Cut> {
    let mut cuts = planned_cuts(job);
    if !job.plan.is_approximate() {
        cuts.extend(job.plan.targets.wants(Kind::Page).then_some(Cut::Count(MAX_PAGE_REGIONS)));
        cuts.extend(job.plan.targets.save_tree.is_some().then_some(Cut::Count(usize::MAX)));
    }
    cuts
}

fn workers<'a>(job: &'a Job) -> Box<dyn Workers<Error = Error> + 'a> {
    match &job.remote {
        Some((cluster, errand)) => cluster.workers(errand),
        None => Box::new(Threads(&job.inputs)),
    }
}

fn merge_in_tiles<'a>(job: &Job, side: Option<usize>) -> Result<Merges<'a>> {
    if job.plan.targets.save_tree.is_some() {
        admit_saving(job)?;
    }
    let tiling = Tiling::suiting(job.inputs.shape(), side, &job.plan.settings).map_err(Error::usage)?;
    let observer = job.context.progress("Merging");
    let settings = job.plan.settings.observed(&observer);
    let merge = || TiledTree::merge(&*workers(job), tiling, &settings, &cuts_for_tiles(job), job.plan.refine);
    job.context.timed(Phase::Compute, merge).map(Merges::Tiled)
}

fn merge_exactly<'a>(job: &'a Job) -> Result<Merges<'a>> {
    admit_exact(job)?;
    let whole = job.context.timed(Phase::Read, || job.inputs.read(&job.inputs.shape().whole()))?;
    let picture = whole.picture()?;
    let tree = if let Some(saved) = &job.saved {
        let fingerprints = &saved.origin.fingerprints;
        let refining = if job.plan.refine { fingerprints.check_refining(&picture) } else { Ok(()) };
        match &job.doubted {
            Some(path) => fingerprints.check(&picture).and(refining).map_err(|error| Error::from(error).at(path))?,
            None => refining?,
        }
        Cow::Borrowed(&saved.tree)
    } else {
        let observer = job.context.progress("Merging");
        let settings = job.plan.settings.observed(&observer);
        Cow::Owned(job.context.timed(Phase::Compute, || seg_core::merge_tree(&picture, &settings))?)
    };
    drop(picture);
    Ok(Merges::Exact { tree, whole })
}

/// Checks that the job's saved tree, if it has one, was made of its inputs.
pub fn check_saved(job: &Job) -> Result<()> {
    let Some(saved) = &job.saved else { return Ok(()) };
    let whole = job.inputs.read(&job.inputs.shape().whole())?;
    Ok(saved.origin.fingerprints.check(&whole.picture()?)?)
}

/// Refuses, before any work, an exact tree that would not fit in memory.
fn admit_exact(job: &Job) -> Result<()> {
    let shape = job.inputs.shape();
    let bands = job.inputs.bands.len();
    if shape.pixels() > MAX_PIXELS {
        return Err(Error::doubtful(seg_core::Error::TooManyPixels(shape.pixels()), Remedy::Tiled));
    }
    let levels = planned_cuts(job).len() * (1 + usize::from(job.plan.refine));
    let mut needed = memory::product(&[shape.pixels(), levels * size_of::<u32>()]);
    if job.saved.is_none() {
        needed += memory::product(&[shape.pixels(), TREE_BYTES]);
        needed = needed.max(seg_core::memory_needed(shape, bands, &job.plan.settings));
    }
    if job.inputs.sources.picture.block_rows().is_some() {
        needed += memory::product(&[shape.pixels(), job.inputs.pixel_bytes()]);
    }
    memory::ensure(needed, Some(Remedy::Tiled))?;
    let seconds = shape.pixels() as f64 * SECONDS_A_PIXEL * (1.0 + bands as f64 / BANDS_THAT_DOUBLE);
    if job.saved.is_none() && seconds > A_MINUTE {
        let text = "exact merging of this picture may take minutes, where tiles would take seconds";
        job.context.notice(Notice::new(text).with(Remedy::Tiled));
    }
    Ok(())
}

/// Refuses, before any work, a tiled tree that could not be saved.
fn admit_saving(job: &Job) -> Result<()> {
    let pixels = job.inputs.shape().pixels();
    if pixels > MAX_PIXELS {
        return Err(Error::option("save_tree", format!("holds at most {MAX_PIXELS} pixels")));
    }
    let needed = memory::product(&[pixels, TREE_BYTES / 2 + job.inputs.pixel_bytes()]);
    Ok(memory::ensure(needed, Some(Remedy::Other("saving the tree needs the whole picture in memory")))?)
}

/// The levels that the plan asks for, refined if it says so.
pub fn cut(job: &Job, hierarchy: &Hierarchy) -> Result<Vec<Labels>> {
    job.plan.levels.check_any()?;
    let cuts = match &job.plan.levels {
        Levels::Fields(cost) => return job.context.timed(Phase::Compute, || fields(job, hierarchy, *cost)),
        Levels::BestScore => Vec::from_iter(best(&hierarchy.scores).map(|score| Cut::Count(score.regions))),
        Levels::Given { cuts, mean_sizes } if mean_sizes.is_empty() => cuts.clone(),
        Levels::Given { cuts, mean_sizes } => cuts_for(cuts, mean_sizes, hierarchy.pixels()),
    };
    unmet_cuts(hierarchy.tree(), &cuts).into_iter().for_each(|notice| job.context.notice(notice));
    let observer = job.context.progress(if job.plan.refine { "Refining" } else { "Cutting" });
    let settings = job.plan.settings.observed(&observer);
    let cut = || match &hierarchy.merges {
        Merges::Exact { tree, whole } => {
            let levels = seg_core::cut_levels(&whole.picture()?, &settings, tree, &cuts, job.plan.refine)?;
            Ok(levels.into_iter().map(Labels::Exact).collect())
        }
        Merges::Tiled(tiled) => {
            let levels = tiled.cut_levels(&*workers(job), &settings, &cuts)?;
            Ok(levels.into_iter().map(Labels::Tiled).collect())
        }
    };
    job.context.timed(Phase::Compute, cut)
}

/// The tree over pixels, tied to its picture and its plan, as a tree file holds it.
pub fn to_saved<'a>(job: &'a Job, hierarchy: Hierarchy<'a>) -> Result<SavedTree> {
    let (tree, whole) = match hierarchy.merges {
        Merges::Exact { tree, whole } => (tree.into_owned(), whole),
        Merges::Tiled(tiled) => (tiled.to_tree()?, job.inputs.read(&job.inputs.shape().whole())?),
    };
    let fingerprints = match &job.saved {
        Some(saved) => saved.origin.fingerprints,
        None => Fingerprints::of(&whole.picture()?),
    };
    let mut reading = job.inputs.reading.clone();
    reading.volume = Some(job.layout().is_volume());
    let settings = job.plan.settings.clone();
    let origin = Origin {
        settings,
        reading,
        fingerprints,
        refine: job.plan.refine,
        cost_of_fields: job.plan.cost_of_fields,
        has_unknown_unit: false,
    };
    Ok(SavedTree { tree, origin })
}
