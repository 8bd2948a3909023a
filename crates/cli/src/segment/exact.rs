//! The exact tree of a scene that fits in memory.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;
use seg_core::{Borders, Connectivity, Level, Outlines, Picture, Recipe, Settings, Shape, Statistics, Tree, TreeParts};
use vqseg_io::raster::{RasterValue, Scene, Strip};
use vqseg_io::tree_file::TreeFile;
use vqseg_io::view::View;
use vqseg_io::{NumberType, extension, memory};

use super::args::Kind;
use super::tables::{Shapes, classify, write_tables};
use super::{Job, interleave, page, whole_picture};
use crate::console::Phase;

pub(super) fn run(job: &Job, scene: Scene, saved: Option<TreeFile<Recipe>>) -> Result<Vec<Statistics>> {
    let (args, console) = (job.args, &job.context.console);
    ensure_it_fits(job, &scene)?;
    let (strip, initial, boundaries) = console.timed(Phase::Read, move || -> Result<_> {
        let labels = |path: &Option<_>| path.as_deref().map(|path: &Path| scene.read_labels(path)).transpose();
        Ok((scene.read()?, labels(&args.initial)?, labels(&args.boundaries)?))
    })?;
    let (initial, boundaries, picture) = (initial.as_deref(), boundaries.as_deref(), whole_picture(&strip)?);
    let rasters = Recipe::default().with_rasters(initial, boundaries);
    let observer = console.progress("Merging");
    let settings = Settings { observer: Some(&observer), ..job.recipe.settings(initial, boundaries)? };

    let (tree, recipe) = match saved.zip(args.tree.as_ref()) {
        Some((saved, path)) => {
            let tree = console.timed(Phase::Read, || restore(job, saved, &picture, &rasters));
            (tree.map_err(|error| anyhow!("{}: {error}", path.display()))?, job.recipe.clone())
        }
        None => {
            let recipe = Recipe { initial: rasters.initial, boundaries: rasters.boundaries, ..job.recipe.clone() };
            (console.timed(Phase::Compute, || seg_core::merge_tree(&picture, &settings))?, recipe)
        }
    };
    job.note_unmet_counts(&tree);
    console.stage(if args.refine { "Refining" } else { "Cutting" });
    let levels =
        console.timed(Phase::Compute, || seg_core::cut_levels(&picture, &settings, &tree, &job.cuts, args.refine))?;

    console.stage("Writing");
    console.timed(Phase::Write, || {
        if let Some(target) = &args.save_tree {
            let TreeParts { parents, steps, costs, forced, .. } = tree.parts();
            let (parents, steps, costs, picture) = (parents.into(), steps.into(), costs.into(), picture.fingerprint());
            let file = TreeFile { shape: job.layout.size, parents, steps, costs, forced: *forced, picture, recipe };
            job.context.outputs.write(target, |path| file.write(path))?;
        }
        job.paths(Kind::Page).try_for_each(|target| page::write(job, target, &strip, &tree, levels[0].regions()))?;
        drop(tree);
        let statistics = levels.iter().map(|level| Statistics::of(&picture, level)).collect::<Result<Vec<_>, _>>()?;
        let classes = classify(job, &statistics[0])?;
        let (rasters, tables) = rayon::join(
            || write_rasters(job, &strip, &levels, &statistics[0], classes.as_deref()),
            || write_tables(job, &levels, &statistics, &shapes(job, &levels, &settings), classes.as_deref()),
        );
        rasters.and(tables).map(|()| statistics)
    })
}

fn ensure_it_fits(job: &Job, scene: &Scene) -> Result<()> {
    let (pixels, path) = (memory::product(&scene.size()), &job.args.inputs[0]);
    let advice = if job.layout.volume { "; crop the volume" } else { "; pass --tiled" };
    let merging = if job.args.tree.is_some() {
        0
    } else {
        seg_core::memory_needed(pixels, scene.bands(), job.recipe.settings(None, None)?.rule)
    };
    let cutting = pixels.saturating_mul(20 + 8 * job.cuts.len() as u64);
    memory::ensure(merging.max(cutting).saturating_add(scene.bytes()), advice).map_err(|cause| cause.at(path))?;
    if pixels > seg_core::MAX_PIXELS as u64 {
        bail!("{}: {}{advice}", path.display(), seg_core::Error::TooManyPixels(pixels as usize));
    }
    Ok(())
}

fn restore(job: &Job, saved: TreeFile<Recipe>, picture: &Picture, rasters: &Recipe) -> Result<Tree> {
    if saved.picture != picture.fingerprint() {
        bail!("the tree was made from another picture, or with another --nodata or --mask");
    }
    rasters.check_against(&saved.recipe)?;
    if job.args.refine && saved.recipe.boundaries != rasters.boundaries {
        bail!("the tree was made with --boundaries, which --refine needs too");
    }
    let ([depth, rows, columns], forced) = (job.layout.size, saved.forced);
    let (parents, steps, costs) = (saved.parents.into(), saved.steps.into(), saved.costs.into());
    Ok(Tree::from_parts(TreeParts { shape: Shape { depth, rows, columns }, parents, steps, costs, forced })?)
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

fn write_rasters(
    job: &Job,
    strip: &Strip,
    levels: &[Level],
    first: &Statistics,
    classes: Option<&[u32]>,
) -> Result<()> {
    let (labels, bands) = (levels[0].labels(), first.band_count());
    for target in job.paths(Kind::Labels) {
        write_raster(job, target, levels.len(), |pixels| {
            interleave(&levels.iter().map(|level| &level.labels()[pixels.clone()]).collect::<Vec<_>>())
        })?;
    }
    if let Some((target, classes)) = job.args.class_map.as_ref().zip(classes) {
        write_raster(job, target, 1, |pixels| labels[pixels].iter().map(|&label| classes[label as usize]).collect())?;
    }
    if job.args.means.is_none() && !job.wants(Kind::Picture) {
        return Ok(());
    }
    let region_means = (1..=first.regions() as u32).flat_map(|label| first.bands(label).map(|band| band.mean));
    let means: Vec<f64> = std::iter::repeat_n(f64::NAN, bands).chain(region_means).collect();
    if let Some(target) = &job.args.means {
        let of_pixels =
            |pixels: Range<usize>| labels[pixels].iter().flat_map(|&label| &means[label as usize * bands..][..bands]);
        if strip.values.number_type() == NumberType::F64 {
            write_raster(job, target, bands, |pixels| of_pixels(pixels).copied().collect())?;
        } else {
            write_raster(job, target, bands, |pixels| of_pixels(pixels).map(|&mean| mean as f32).collect())?;
        }
    }
    for target in job.paths(Kind::Picture) {
        let drawn = View::new(strip, job.args.rgb(bands)?)
            .draw(job.args.style(), labels, |label, band| means[label as usize * bands + band]);
        job.context.outputs.write(target, |path| Ok(std::fs::write(path, drawn.encode(&extension(target))?)?))?;
    }
    Ok(())
}

/// `values` gives the bands of a run of pixels.
fn write_raster<T: RasterValue>(
    job: &Job,
    target: &Path,
    bands: usize,
    values: impl Fn(Range<usize>) -> Vec<T>,
) -> Result<()> {
    let (mut writer, [planes, rows, columns]) = (job.raster_writer(target, bands)?, job.layout.size);
    let (pixels, step) = (planes * rows * columns, 256 * columns);
    let written =
        (0..pixels).step_by(step).try_for_each(|first| writer.write(&values(first..pixels.min(first + step))));
    Ok(written.and_then(|()| writer.finish()).map_err(|cause| cause.at(target))?)
}
