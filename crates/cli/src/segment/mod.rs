//! `vqseg segment`.

mod args;
mod exact;
mod outputs;
mod page;
mod rasters;
mod tables;
mod tiled;

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use ndarray::{Ix4, s};
use seg_core::{Cut, Picture, Recipe, Statistics, Tree};
use serde_json::json;
use vqseg_io::raster::{RasterLayout, Scene, Strip, Voxel};
use vqseg_io::{tree_file, typed};

pub use self::args::Args;
use self::outputs::Kind;
use crate::Context;
use crate::console::{Phase, Summary, counted, short};
use crate::usage::usage;

/// A checked command with its scene open.
struct Job<'a> {
    args: &'a Args,
    context: &'a Context,
    recipe: Recipe,
    cuts: Vec<Cut>,
    outputs: Vec<(&'a PathBuf, Kind)>,
    layout: RasterLayout,
}

pub fn run(args: &Args, context: &Context) -> Result<Summary> {
    let mut recipe = args.recipe()?;
    if args.tree.is_none() {
        let settings = recipe.settings(None, None).map_err(usage)?;
        if args.tiled {
            seg_core::tiles::Plan::check(&settings).map_err(usage)?;
        }
    }
    outputs::kinds(args, recipe.volume == Some(true))?;
    context.outputs.check(args.files_written(), args.files_read())?;

    context.console.stage("Reading");
    let saved = context.console.timed(Phase::Read, || args.tree.as_deref().map(tree_file::read).transpose())?;
    if let Some((saved, path)) = saved.as_ref().zip(args.tree.as_ref()) {
        recipe.check_against(&saved.recipe).with_context(|| path.display().to_string())?;
        recipe = saved.recipe.clone();
    }
    let options = args.scene_options(&recipe);
    let scene = context.console.timed(Phase::Read, || Scene::open(&args.inputs, &options))?;
    args.rgb(scene.bands())?;
    scene.notices()?.into_iter().for_each(|notice| context.console.notice(notice));
    if let Some(Voxel { size, unit }) = scene.voxel()
        && options.volume
        && recipe.spacing.is_none()
        && saved.is_none()
    {
        context.console.notice(format!("the file gives its voxels' depth, height and width as {size:?} {unit}"));
        recipe.spacing = Some(*size);
    }
    let unit = || scene.voxel().filter(|voxel| Some(voxel.size) == recipe.spacing).map_or("unit", |voxel| &voxel.unit);
    let layout = RasterLayout {
        size: scene.size(),
        volume: options.volume,
        georeference: scene.georeference().clone(),
        voxel: recipe.spacing.map(|size| Voxel { size, unit: unit().into() }),
    };
    let job = Job { args, context, recipe, cuts: args.cuts(), outputs: outputs::kinds(args, options.volume)?, layout };
    let result = if args.tiled { tiled::run(&job, &scene) } else { exact::run(&job, scene, saved) };
    let levels = result.map_err(|error| match error.downcast::<seg_core::Error>() {
        Ok(error) => anyhow::Error::new(error).context(args.inputs[0].display().to_string()),
        Err(error) => error,
    })?;
    Ok(job.summary(&levels))
}

/// Some columns of a strip as a picture. `valid` must be those columns' mask.
fn picture<'a>(strip: &'a Strip, columns: Range<usize>, valid: Option<&'a [bool]>) -> Result<Picture<'a>> {
    let picture =
        typed!(&strip.values, |values| Picture::volume(values.view().into_dimensionality::<Ix4>()?.slice_move(s![
            ..,
            ..,
            columns,
            ..
        ])))?;
    Ok(match valid {
        Some(valid) => picture.masked(valid)?,
        None => picture,
    })
}

fn whole_picture(strip: &Strip) -> Result<Picture<'_>> {
    picture(strip, 0..strip.values.shape()[2], strip.valid.as_deref())
}

impl Job<'_> {
    fn wants(&self, kind: Kind) -> bool {
        self.paths(kind).next().is_some()
    }

    fn wants_polygons(&self) -> bool {
        self.wants(Kind::GeoPackage) || self.wants(Kind::GeoJson)
    }

    fn wants_attributes(&self) -> bool {
        self.wants_polygons() || self.wants(Kind::Csv)
    }

    fn paths(&self, wanted: Kind) -> impl Iterator<Item = &Path> {
        self.outputs.iter().filter(move |(_, kind)| *kind == wanted).map(|(path, _)| path.as_path())
    }

    fn note_unmet_counts(&self, tree: &Tree) {
        for &cut in &self.cuts {
            let (Cut::Count(asked), made) = (cut, tree.count_at(cut)) else { continue };
            let reason = match made {
                _ if made == asked => continue,
                _ if made > asked => "nodata or boundaries divide the picture into that many pieces",
                _ if tree.parts().forced > 0 => "no more remain once those under the minimum size are merged",
                _ => "the initial partition has no more",
            };
            self.context.console.notice(format!("made {}, not {asked}: {reason}", counted(made, "region")));
        }
    }

    /// The weight of each band's error, in the input's own values.
    fn weights(&self, statistics: &Statistics) -> Vec<f64> {
        let weights = self.recipe.band_weights.clone().filter(|_| self.recipe.lab != Some(true));
        weights.unwrap_or_default().resolve(statistics)
    }

    fn summary(&self, levels: &[Statistics]) -> Summary {
        let pixels = levels[0].total_pixels();
        let bands = levels[0].bands();
        let weights = self.weights(&levels[0]);
        let method = if self.args.tiled { "tiled" } else { "exact" };
        let mut text = format!("{} in {}, {method}", counted(pixels, "pixel"), counted(bands, "band"));
        let mut describe = |level: &Statistics| {
            let errors = level.squared_errors();
            let sse: f64 = errors.iter().zip(&weights).map(|(error, weight)| error * weight).sum();
            let deviations: Vec<f64> = errors.iter().map(|error| (error / pixels as f64).sqrt()).collect();
            let shown: Vec<String> = deviations
                .iter()
                .take(8)
                .map(|&deviation| short(deviation))
                .chain((bands > 8).then(|| "...".into()))
                .collect();
            text += &format!(
                "\n{}: squared error {}, deviation {}",
                counted(level.regions(), "region"),
                short(sse),
                shown.join(" ")
            );
            json!({ "regions": level.regions(), "sse": sse, "std": deviations })
        };
        let levels: Vec<_> = levels.iter().map(&mut describe).collect();
        let shape = &self.layout.size[usize::from(!self.layout.volume)..];
        Summary {
            text,
            json: json!({ "pixels": pixels, "bands": bands, "shape": shape, "tiled": self.args.tiled, "levels": levels }),
        }
    }
}
