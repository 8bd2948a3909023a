//! The exact tree of a scene that fits in memory.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;
use seg_core::{Borders, Connectivity, Level, Outlines, Picture, SavedTree, Settings, Statistics};
use vqseg_io::raster::{Scene, Strip};
use vqseg_io::{memory, tree_file};

use super::outputs::Kind;
use super::rasters::write_rasters;
use super::tables::{Shapes, classify, write_tables};
use super::{Job, page, whole_picture};
use crate::console::Phase;

pub(super) fn run(job: &Job, scene: Scene, saved: Option<SavedTree>) -> Result<Vec<Statistics>> {
    let (args, console) = (job.args, &job.context.console);
    ensure_it_fits(job, &scene)?;
    let (strip, initial, boundaries) = console.timed(Phase::Read, move || -> Result<_> {
        let labels = |path: &Option<_>| path.as_deref().map(|path: &Path| scene.read_labels(path)).transpose();
        Ok((scene.read()?, labels(&args.initial)?, labels(&args.boundaries)?))
    })?;
    let (initial, boundaries) = (initial.as_deref(), boundaries.as_deref());
    let picture = whole_picture(&strip)?;
    let observer = console.progress("Merging");
    let settings = Settings { observer: Some(&observer), ..job.recipe.settings(initial, boundaries)? };

    let saved = match saved.zip(args.tree.as_ref()) {
        Some((saved, path)) => {
            let named = |error| anyhow!("{}: {error}", path.display());
            console.timed(Phase::Read, || saved.check(&picture, initial, boundaries)).map_err(named)?;
            if args.refine {
                saved.check_refining(boundaries).map_err(named)?;
            }
            saved
        }
        None => SavedTree {
            tree: console.timed(Phase::Compute, || seg_core::merge_tree(&picture, &settings))?,
            picture: if args.save_tree.is_some() { picture.fingerprint() } else { 0 },
            recipe: job.recipe.clone().with_rasters(initial, boundaries),
        },
    };
    job.note_unmet_counts(&saved.tree);
    console.stage(if args.refine { "Refining" } else { "Cutting" });
    let cut = || seg_core::cut_levels(&picture, &settings, &saved.tree, &job.cuts, args.refine);
    let levels = console.timed(Phase::Compute, cut)?;

    console.stage("Writing");
    console.timed(Phase::Write, || {
        write_tree(job, &strip, saved, &levels[0])?;
        write_levels(job, &strip, &picture, &settings, &levels)
    })
}

/// The outputs that hold the whole tree, whose memory is then free for the others.
fn write_tree(job: &Job, strip: &Strip, saved: SavedTree, first: &Level) -> Result<()> {
    if let Some(target) = &job.args.save_tree {
        job.context.outputs.write(target, |path| tree_file::write(path, &saved))?;
    }
    job.paths(Kind::Page).try_for_each(|target| page::write(job, target, strip, &saved.tree, first.regions()))
}

fn write_levels(
    job: &Job,
    strip: &Strip,
    picture: &Picture,
    settings: &Settings,
    levels: &[Level],
) -> Result<Vec<Statistics>> {
    let statistics = levels.iter().map(|level| Statistics::of(picture, level)).collect::<Result<Vec<_>, _>>()?;
    let classes = classify(job, &statistics[0])?;
    let (rasters, tables) = rayon::join(
        || write_rasters(job, strip, levels, &statistics[0], classes.as_deref()),
        || write_tables(job, levels, &statistics, &shapes(job, levels, settings), classes.as_deref()),
    );
    rasters.and(tables).map(|()| statistics)
}

fn ensure_it_fits(job: &Job, scene: &Scene) -> Result<()> {
    let (pixels, path) = (memory::product(&scene.size()), &job.args.inputs[0]);
    let advice = if job.layout.volume { "; crop the volume" } else { "; pass --tiled" };
    let merging = if job.args.tree.is_some() {
        0
    } else {
        seg_core::memory_needed(pixels, scene.bands(), job.recipe.settings(None, None)?.criterion)
    };
    let cutting = pixels.saturating_mul(20 + 8 * job.cuts.len() as u64);
    memory::ensure(merging.max(cutting).saturating_add(scene.bytes()), advice).map_err(|cause| cause.at(path))?;
    if pixels > seg_core::MAX_PIXELS as u64 {
        bail!("{}: {}{advice}", path.display(), seg_core::Error::TooManyPixels(pixels as usize));
    }
    Ok(())
}

fn shapes(job: &Job, levels: &[Level], settings: &Settings) -> Vec<Shapes> {
    if job.layout.volume || !job.wants_attributes() {
        return Vec::new();
    }
    let has_parts = settings.connectivity == Connectivity::Corners && job.wants_polygons();
    levels
        .par_iter()
        .map(|level| Shapes { borders: Borders::of(level), parts: has_parts.then(|| Outlines::of(level)) })
        .collect()
}
