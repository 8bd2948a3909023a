//! Opening a job's picture, and laying over it rasters on any grid and vector layers.

use std::ops::Range;
use std::path::{Path, PathBuf};

use seg_core::{Shape, Window};
use vqseg_io::gdal::Resampling;
use vqseg_io::raster::{Layout, Mosaic, Source, check_seed_bands};
use vqseg_io::shapes::{self, Burned, Paint, Shapes, is_vector};
use vqseg_io::text::counted;
use vqseg_io::{Cause, Notice};

use super::inputs::{Inputs, Measured};
use super::kept::{Boxed, Rule, mask_of};
use super::piece::Rasters;
use crate::scene::{Opener, Reading};
use crate::segment::{EdgeSource, Exclusion, Options};
use crate::{Error, Result};

/// Opens the picture and all the layers that the options name. `reading` takes the place of theirs.
pub fn open<'a>(options: &Options, reading: &Reading, opener: Opener<'a, '_>) -> Result<Inputs<'a>> {
    let area = options.clip.as_ref().map(|path| move |grid: &Layout| Ok(clip_on(path, grid)?.1));
    let (picture, reading) = opener.picture(&options.inputs, reading, area.as_ref().map(|area| area as _))?;
    match picture.bands() {
        _ if picture.size().contains(&0) => return Err(seg_core::Error::NoPixels.into()),
        1..=seg_core::MAX_BANDS => {}
        bands => return Err(seg_core::Error::Bands(bands).into()),
    }
    let scene = picture.layout().clone();
    let mut layers = Layers { opener, scene: &scene, window: Shape::from(scene.size).whole() };
    let mut rules = Vec::new();
    if let Some(path) = &options.clip {
        rules.push((layers.clip_to(path)?, Rule::Keep));
    }
    rules.extend(layers.needed(&options.mask, Paint::Cover)?.map(|mask| (mask, Rule::Keep)));
    for exclusion in &options.exclude {
        rules.push(layers.exclusion(exclusion)?);
    }

    let picture = picture.cropped(&layers.window);
    let (layout, bands) = (picture.layout().clone(), picture.described_bands().to_vec());
    let mut sources = Rasters::new(Box::new(picture) as Boxed);
    sources.mask = mask_of(rules);
    sources.initial = layers.needed(&options.initial, Paint::Numbers)?;
    sources.seeds = layers.needed(&options.seeds, Paint::Numbers)?;
    if let Some((path, seeds)) = options.seeds.as_ref().zip(sources.seeds.as_ref()) {
        check_seed_bands(seeds.bands()).map_err(|cause| cause.at(path))?;
    }
    if let Some(path) = &options.boundaries {
        [sources.boundaries, sources.features, sources.lines] = layers.zones_and_lines(path)?;
    }
    if let Some(EdgeSource::Layer(path)) = &options.edges {
        sources.edges = layers.edge_map(path)?;
    }
    let mut measured = Vec::new();
    for (name, path) in &options.measures {
        let layer = layers.raster(path, Resampling::Measurements)?;
        measured.push(Measured { name: name.clone(), bands: layer.described_bands().to_vec() });
        sources.measures.push(Box::new(layer));
    }
    let corner = [1, 2].map(|axis| layers.window[axis].start);
    Ok(Inputs { sources, layout, bands, reading, measured, corner })
}

/// The polygons to clip by, and the rows and columns of their box on a grid.
fn clip_on(path: &Path, grid: &Layout) -> Result<(Shapes, [Range<usize>; 2]), vqseg_io::Error> {
    let [polygons, _] = shapes::read(path, &grid.georeference)?.split();
    if polygons.is_empty() {
        return Err(Cause::Unsuitable("holds no polygons to clip by".into()).at(path));
    }
    let window = polygons.window([grid.size[1], grid.size[2]]);
    Ok((polygons, window))
}

/// Opens the layers of one scene.
struct Layers<'a, 'b> {
    opener: Opener<'a, 'b>,
    scene: &'b Layout,
    /// The part of the scene that the job is on.
    window: Window,
}

impl<'a> Layers<'a, '_> {
    /// Narrows the window to the box of some polygons, and returns them as a mask.
    fn clip_to(&mut self, path: &Path) -> Result<Boxed<'a>> {
        self.check_flat(path)?;
        let (polygons, [rows, columns]) = clip_on(path, self.scene)?;
        if rows.is_empty() || columns.is_empty() {
            return Err(Cause::Outside.at(path).into());
        }
        self.window = [0..1, rows, columns];
        Ok(self.burned(&polygons, Paint::Cover))
    }

    fn exclusion(&self, Exclusion { path, values }: &Exclusion) -> Result<(Boxed<'a>, Rule)> {
        if is_vector(path) && !values.is_empty() {
            return Err(Error::option("exclude", "takes values only for a raster").at(path));
        }
        Ok((self.any(path, Paint::Cover)?.0, Rule::Leave(values.clone())))
    }

    /// The labels or polygons of a layer of boundaries, the polygons' numbers, and its lines.
    fn zones_and_lines(&self, path: &Path) -> Result<[Option<Boxed<'a>>; 3]> {
        if !is_vector(path) {
            return Ok([Some(Box::new(self.raster(path, Resampling::Labels)?)), None, None]);
        }
        let burn = |shapes: &Shapes, paint| (!shapes.is_empty()).then(|| self.burned(shapes, paint));
        let [polygons, lines] = self.shapes(path, false)?.0.split();
        Ok([burn(&polygons, Paint::Zones), burn(&polygons, Paint::Numbers), burn(&lines, Paint::Lines)])
    }

    fn edge_map(&self, path: &Path) -> Result<Option<Boxed<'a>>> {
        if is_vector(path) {
            return self.needed(&Some(path.into()), Paint::Cover);
        }
        Ok(Some(Box::new(self.raster(path, Resampling::Measurements)?)))
    }

    /// A layer without which the job would make no sense, so that it must lie over the scene.
    fn needed(&self, path: &Option<PathBuf>, paint: Paint) -> Result<Option<Boxed<'a>>> {
        let Some(path) = path else { return Ok(None) };
        let (source, is_over) = self.any(path, paint)?;
        if is_over { Ok(Some(source)) } else { Err(Cause::Outside.at(path).into()) }
    }

    /// A raster of labels or a vector layer, and whether it lies over the scene.
    fn any(&self, path: &Path, paint: Paint) -> Result<(Boxed<'a>, bool)> {
        if !is_vector(path) {
            return Ok((Box::new(self.raster(path, Resampling::Labels)?), true));
        }
        let (shapes, is_over) = self.shapes(path, paint == Paint::Numbers)?;
        Ok((self.burned(&shapes, paint), is_over))
    }

    fn raster(&self, path: &Path, resampling: Resampling) -> Result<Mosaic<'a>> {
        self.opener.layer(path, self.scene, &self.window, resampling)
    }

    /// A layer's shapes, and whether any lies over the scene. With `counts_each`, even one beyond it gets a notice.
    fn shapes(&self, path: &Path, counts_each: bool) -> Result<(Shapes, bool)> {
        self.check_flat(path)?;
        let shapes = shapes::read(path, &self.scene.georeference)?;
        let [beyond, all] = shapes.outside([self.scene.size[1], self.scene.size[2]]);
        if beyond == all || (counts_each && beyond > 0) {
            let text = format!("the scene does not reach {beyond} of its {}", counted(all, "feature"));
            self.opener.context.notice(Notice::new(text).at(path));
        }
        Ok((shapes, beyond < all))
    }

    fn burned(&self, shapes: &Shapes, paint: Paint) -> Boxed<'a> {
        Box::new(Burned::new(shapes, &self.window, paint))
    }

    fn check_flat(&self, path: &Path) -> Result<()> {
        if self.scene.is_volume() {
            return Err(Error::unsuitable("is flat, and cannot lie over a volume").at(path));
        }
        Ok(())
    }
}
