//! Opening the files that lie over a scene: rasters on any grid, and vector layers.

use std::ops::Range;
use std::path::Path;

use ndarray::Array4;
use rayon::prelude::*;
use seg_core::{Shape, Window};
use vqseg_io::gdal::Resampling;
use vqseg_io::raster::{Layout, Mosaic, Patch, Source, check_seed_bands};
use vqseg_io::shapes::{Burned, Paint, Shapes, is_vector};
use vqseg_io::text::counted;
use vqseg_io::{Cause, Notice, NumberType};

use super::inputs::Measured;
use super::{Exclusion, Inputs, Options, Rasters};
use crate::{Context, Error, Result};

type Boxed<'a> = Box<dyn Source + 'a>;

/// The polygons to clip by, and the rows and columns of their box on a grid.
pub(super) fn clip_on(path: &Path, grid: &Layout) -> Result<(Shapes, [Range<usize>; 2]), vqseg_io::Error> {
    let [polygons, _] = Shapes::read(path, &grid.georeference)?.split();
    if polygons.is_empty() {
        return Err(Cause::Unsuitable("holds no polygons to clip by".into()).at(path));
    }
    let window = polygons.window([grid.size[1], grid.size[2]]);
    Ok((polygons, window))
}

impl<'a> Inputs<'a> {
    /// Clips the inputs, and adds the layers that the options name.
    pub(super) fn with_layers(self, options: &Options, context: &Context) -> Result<Self> {
        let Self { mut sources, layout: scene, mut measured, .. } = self;
        let mut opener = Opener { scene: &scene, window: Shape::from(scene.size).whole(), context };
        let mut rules: Vec<(Boxed, Rule)> = Vec::new();
        if let Some(path) = &options.clip {
            opener.check_flat(path)?;
            let (polygons, [rows, columns]) = clip_on(path, &scene)?;
            if rows.is_empty() || columns.is_empty() {
                return Err(outside(path));
            }
            opener.window = [0..1, rows, columns];
            sources = sources.into_map(|source| Box::new(Mosaic::window_of(source, &scene, &opener.window)) as Boxed);
            rules.push((Box::new(Burned::new(&polygons, &opener.window, Paint::Cover)), Rule::Keep));
        }
        let needed = |path: &Option<std::path::PathBuf>, paint| {
            path.as_deref().map(|path| opener.needed(path, paint)).transpose()
        };
        let masks = sources.mask.take().into_iter().chain(needed(&options.mask, Paint::Cover)?);
        rules.extend(masks.map(|mask| (mask, Rule::Keep)));
        for Exclusion { path, values } in &options.exclude {
            if is_vector(path) && !values.is_empty() {
                return Err(Error::option("exclude", "takes values only for a raster").at(path));
            }
            rules.push((opener.any(path, Paint::Cover)?.0, Rule::Leave(values.clone())));
        }
        sources.mask = match &rules[..] {
            [] | [(_, Rule::Keep)] => rules.pop().map(|(mask, _)| mask),
            _ => Some(Box::new(Kept(rules))),
        };
        sources.initial = needed(&options.initial, Paint::Numbers)?.or(sources.initial);
        sources.seeds = needed(&options.seeds, Paint::Numbers)?.or(sources.seeds);
        if let Some((path, seeds)) = options.seeds.as_ref().zip(sources.seeds.as_ref()) {
            check_seed_bands(seeds.bands()).map_err(|cause| cause.at(path))?;
        }
        if let Some(path) = &options.boundaries {
            opener.add_boundaries(path, &mut sources)?;
        }
        if let Some(path) = &options.edges {
            sources.edges = Some(if is_vector(path) {
                opener.needed(path, Paint::Cover)?
            } else {
                Box::new(opener.raster(path, Resampling::Measurements)?)
            });
        }
        for (name, path) in &options.measures {
            let layer = opener.raster(path, Resampling::Measurements)?;
            measured.push(Measured { name: name.clone(), scalings: layer.layout().scalings.clone() });
            sources.measures.push(Box::new(layer));
        }
        let corner = [1, 2].map(|axis| opener.window[axis].start);
        Ok(Self { sources, layout: scene.window(&opener.window), measured, corner })
    }
}

fn outside(path: &Path) -> Error {
    Error::unsuitable("lies wholly outside the scene; is its CRS right?").at(path)
}

struct Opener<'a> {
    scene: &'a Layout,
    /// The part of the scene that the job is on.
    window: Window,
    context: &'a Context<'a>,
}

impl Opener<'_> {
    fn check_flat(&self, path: &Path) -> Result<()> {
        if self.scene.volume {
            Err(Error::unsuitable("is flat, and cannot lie over a volume").at(path))
        } else {
            Ok(())
        }
    }

    fn raster<'b>(&self, path: &Path, resampling: Resampling) -> Result<Mosaic<'b>> {
        let layer = Mosaic::layer(path, self.scene, &self.window, resampling)?;
        layer.notices().iter().for_each(|notice| self.context.notice(notice.clone()));
        Ok(layer)
    }

    /// The shapes, and whether any lies over the scene.
    fn shapes(&self, path: &Path, counts_each: bool) -> Result<(Shapes, bool)> {
        self.check_flat(path)?;
        let shapes = Shapes::read(path, &self.scene.georeference)?;
        let [beyond, all] = shapes.outside([self.scene.size[1], self.scene.size[2]]);
        if beyond == all || (counts_each && beyond > 0) {
            let text = format!("the scene does not reach {beyond} of its {}", counted(all, "feature"));
            self.context.notice(Notice::new(text).at(path));
        }
        Ok((shapes, beyond < all))
    }

    /// A raster of labels or a vector layer, and whether it lies over the scene.
    fn any<'b>(&self, path: &Path, paint: Paint) -> Result<(Boxed<'b>, bool)> {
        if !is_vector(path) {
            return Ok((Box::new(self.raster(path, Resampling::Labels)?), true));
        }
        let (shapes, is_over) = self.shapes(path, paint == Paint::Numbers)?;
        Ok((Box::new(Burned::new(&shapes, &self.window, paint)), is_over))
    }

    /// The same for one without which the job would make no sense.
    fn needed<'b>(&self, path: &Path, paint: Paint) -> Result<Boxed<'b>> {
        let (source, is_over) = self.any(path, paint)?;
        if is_over { Ok(source) } else { Err(outside(path)) }
    }

    fn add_boundaries(&self, path: &Path, sources: &mut Rasters<Boxed>) -> Result<()> {
        if !is_vector(path) {
            sources.boundaries = Some(self.needed(path, Paint::Zones)?);
            return Ok(());
        }
        let burn = |shapes: Shapes, paint| {
            (!shapes.is_empty()).then(|| Box::new(Burned::new(&shapes, &self.window, paint)) as Boxed)
        };
        let [polygons, lines] = self.shapes(path, false)?.0.split();
        sources.boundaries = burn(polygons, Paint::Zones);
        sources.lines = burn(lines, Paint::Lines);
        Ok(())
    }
}

/// What a layer says of the pixels under it.
enum Rule {
    /// Only those where it is not 0 stay.
    Keep,
    /// Those where it has one of these values go, or with no values, those where it has any but 0.
    Leave(Vec<f64>),
}

/// Several layers as one mask.
struct Kept<'a>(Vec<(Boxed<'a>, Rule)>);

impl Source for Kept<'_> {
    fn size(&self) -> [usize; 3] {
        self.0[0].0.size()
    }

    fn bands(&self) -> usize {
        1
    }

    fn number_type(&self) -> NumberType {
        NumberType::U8
    }

    fn block_rows(&self) -> Option<usize> {
        self.0.iter().filter_map(|(source, _)| source.block_rows()).max()
    }

    fn read(&self, window: &Window) -> Result<Patch<'_>, vqseg_io::Error> {
        let of_layer = |(source, rule): &(Boxed, Rule)| {
            let patch = source.read(window)?;
            Ok(match rule {
                Rule::Keep => (patch.marked(), true),
                Rule::Leave(values) if values.is_empty() => (patch.marked(), false),
                Rule::Leave(values) => (patch.holds_any_of(values), false),
            })
        };
        let Shape { depth, rows, columns } = Shape::of(window);
        let mut kept = Array4::<u8>::ones((depth, rows, columns, 1));
        for (marks, keeps) in self.0.par_iter().map(of_layer).collect::<Result<Vec<_>, vqseg_io::Error>>()? {
            let kept = kept.as_slice_mut().unwrap_or_default();
            kept.iter_mut().zip(marks).for_each(|(kept, is_marked)| *kept &= u8::from(is_marked == keeps));
        }
        Ok(Patch { values: kept.into_dyn().into(), valid: None })
    }
}
