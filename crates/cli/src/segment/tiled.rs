//! `--tiled`: a row of tiles at a time, read once to merge and once more to measure.

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use seg_core::tiles::{Plan, Stitched, TileLabels, Tiling};
use seg_core::{BorderScan, Level, Picture, Settings, Statistics};
use vqseg_io::memory;
use vqseg_io::raster::{Scene, Strip};

use super::outputs::Kind;
use super::rasters::{interleave, raster_writer};
use super::tables::{Shapes, classify, write_tables};
use super::{Job, picture, whole_picture};
use crate::console::Phase;
use crate::usage::usage;

pub(super) fn run(job: &Job, scene: &Scene) -> Result<Vec<Statistics>> {
    let (console, [_, rows, columns]) = (&job.context.console, scene.size());
    let side = job.args.tile_size.unwrap_or(Tiling::DEFAULT_SIDE);
    let tiling = Tiling::new([rows, columns], side).map_err(usage)?;
    let settings = job.recipe.settings(None, None)?;
    ensure_it_fits(job, scene, tiling, side, &settings)?;

    let mut plan = plan(job, scene, tiling, &settings)?;
    let (stitched, tiles) = loop {
        let (stitched, tiles) = merge_tiles(job, scene, &plan, &settings)?;
        match plan.finer(&stitched, &job.cuts) {
            Some(finer) => plan = finer,
            None => break (stitched, tiles),
        }
    };
    job.note_unmet_counts(stitched.tree());
    let levels: Vec<Level> = job.cuts.iter().map(|&cut| stitched.tree().cut(cut)).collect();
    console.timed(Phase::Write, || {
        let (statistics, shapes) = write_labels(job, scene, tiling, stitched, tiles, &levels)?;
        console.stage("Writing");
        write_tables(job, &levels, &statistics, &shapes, classify(job, &statistics[0])?.as_deref())?;
        Ok(statistics)
    })
}

fn ensure_it_fits(job: &Job, scene: &Scene, tiling: Tiling, side: usize, settings: &Settings) -> Result<()> {
    let ([_, rows, columns], bands) = (scene.size(), scene.bands());
    let tiles_at_once = rayon::current_num_threads().min(tiling.counts()[1]);
    let pixels_at_once = memory::product(&[side.min(rows), side.min(columns), tiles_at_once]);
    let merging = seg_core::memory_needed(pixels_at_once, bands, settings.criterion);
    let strips =
        memory::product(&[side.min(rows), columns, 2 * bands * scene.number_type().size() + 16 * job.cuts.len()]);
    let needed = tiling.memory_needed(bands, &job.cuts).saturating_add(merging).saturating_add(strips);
    Ok(memory::ensure(needed, "; ask for fewer regions, or divide the mosaic")
        .map_err(|cause| cause.at(&job.args.inputs[0]))?)
}

/// Some columns of a strip's mask.
fn mask(strip: &Strip, columns: &Range<usize>) -> Option<Vec<bool>> {
    let rows = strip.valid.as_ref()?.chunks_exact(strip.values.shape()[2]);
    Some(rows.flat_map(|row| &row[columns.clone()]).copied().collect())
}

fn plan(job: &Job, scene: &Scene, tiling: Tiling, settings: &Settings) -> Result<Plan> {
    for windows in tiling.samples() {
        let mut samples: Vec<Picture> = Vec::new();
        for windows in windows.chunk_by(|a, b| a[0] == b[0]) {
            let strip = job.context.console.timed(Phase::Read, || scene.read_rows(windows[0][0].clone()))?;
            for [_, columns] in windows {
                let valid = mask(&strip, columns);
                if valid.as_ref().is_none_or(|valid| valid.contains(&true)) {
                    samples.push(picture(&strip, columns.clone(), valid.as_deref())?.into_owned());
                }
            }
        }
        if !samples.is_empty() {
            return Ok(job
                .context
                .console
                .timed(Phase::Compute, || Plan::new(tiling, &samples, settings, &job.cuts))?);
        }
    }
    Err(seg_core::Error::NoPixels.into())
}

fn merge_tiles(job: &Job, scene: &Scene, plan: &Plan, settings: &Settings) -> Result<(Stitched, Vec<TileLabels>)> {
    let (console, tiling) = (&job.context.console, plan.tiling());
    let ([down, across], progress) = (tiling.counts(), console.progress("Merging tiles"));
    let read = |row: usize| (row < down).then(|| scene.read_rows(tiling.window(row * across)[0].clone())).transpose();
    let mut graphs = Vec::new();
    let mut labels = Vec::new();
    let mut next = console.timed(Phase::Read, || read(0))?;
    for row in 0..down {
        let Some(strip) = next else { break };
        let merge = |tile: usize| -> Result<_> {
            let [_, columns] = tiling.window(tile);
            let valid = mask(&strip, &columns);
            Ok(plan.merge_tile(tile, &picture(&strip, columns, valid.as_deref())?, settings)?)
        };
        let merge_row = || {
            (row * across..(row + 1) * across).into_par_iter().with_max_len(1).map(merge).collect::<Result<Vec<_>>>()
        };
        let (merged, ahead) = console.timed(Phase::Compute, || rayon::join(merge_row, || read(row + 1)));
        for (graph, tile_labels) in merged? {
            graphs.push(graph);
            labels.push(tile_labels);
        }
        next = ahead?;
        let _ = progress((row + 1) as f64 / down as f64);
    }
    let observer = console.progress("Joining tiles");
    let settings = Settings { observer: Some(&observer), ..settings.clone() };
    Ok((console.timed(Phase::Compute, || plan.stitch(graphs, &settings))?, labels))
}

/// Streams the label rasters out, and measures the regions on the way.
fn write_labels(
    job: &Job,
    scene: &Scene,
    tiling: Tiling,
    stitched: Stitched,
    tiles: Vec<TileLabels>,
    levels: &[Level],
) -> Result<(Vec<Statistics>, Vec<Shapes>)> {
    let ([down, across], columns, progress) =
        (tiling.counts(), scene.size()[2], job.context.console.progress("Labelling"));
    let writers = job.paths(Kind::Labels).map(|target| Ok((target, raster_writer::<u32>(job, target, levels.len())?)));
    let mut writers = writers.collect::<Result<Vec<_>>>()?;
    let mut statistics: Vec<Statistics> =
        levels.iter().map(|level| Statistics::new(level.regions(), scene.bands())).collect();
    let scanned = if job.wants_attributes() { levels.len() } else { 0 };
    let mut scans: Vec<BorderScan> = (0..scanned).map(|_| BorderScan::new(columns)).collect();
    let mut tiles = tiles.into_iter().enumerate();
    for row in 0..down {
        let (rows, tiles): (_, Vec<_>) = (tiling.core(row * across)[0].clone(), tiles.by_ref().take(across).collect());
        let labels: Vec<Vec<u32>> =
            levels.iter().map(|level| paint_row(&stitched, &tiles, rows.len(), level)).collect();
        let measure = || -> Result<()> {
            let strip = scene.read_rows(rows.clone())?;
            let picture = whole_picture(&strip)?;
            Ok(statistics
                .iter_mut()
                .zip(&labels)
                .try_for_each(|(statistics, labels)| statistics.add(&picture, labels, rows.start))?)
        };
        let write = || {
            scans.iter_mut().zip(&labels).for_each(|(scan, labels)| scan.add(labels));
            let bands: Vec<&[u32]> = labels.iter().map(Vec::as_slice).collect();
            writers
                .iter_mut()
                .try_for_each(|(target, writer)| writer.write(&interleave(&bands)).map_err(|cause| cause.at(target)))
        };
        let (measured, written) = rayon::join(measure, write);
        measured?;
        written?;
        let _ = progress((row + 1) as f64 / down as f64);
    }
    writers.into_iter().try_for_each(|(target, writer)| writer.finish().map_err(|cause| cause.at(target)))?;
    Ok((statistics, scans.into_iter().map(|scan| Shapes { borders: scan.finish(), parts: None }).collect()))
}

/// The final labels of one row of tiles, in raster order.
fn paint_row(stitched: &Stitched, tiles: &[(usize, TileLabels)], height: usize, level: &Level) -> Vec<u32> {
    let paint = |(tile, labels): &(usize, TileLabels)| labels.paint(&stitched.lookup(*tile, level));
    let painted: Vec<Vec<u32>> = tiles.par_iter().map(paint).collect();
    let mut labels = Vec::with_capacity(painted.iter().map(Vec::len).sum());
    for line in 0..height {
        for tile in &painted {
            let width = tile.len() / height;
            labels.extend_from_slice(&tile[line * width..][..width]);
        }
    }
    labels
}
