//! Large pictures, merged quickly, on all cores and in little memory. The result is close to the exact tree's.
//!
//! ```
//! use ndarray::Array2;
//! use seg_core::tiles::{TiledTree, Tiling};
//! use seg_core::{Cut, Picture, Settings};
//!
//! let grey = Array2::from_shape_fn((100, 150), |(row, column)| (row / 50 * 90 + column / 75 * 40) as u8);
//! let picture = Picture::grey(grey.view())?;
//! let tiling = Tiling::new(picture.shape(), Some(64))?;
//! let cuts = [Cut::Count(4)];
//! let tree = TiledTree::merge(&picture, tiling, &Settings::default(), &cuts, false)?;
//! let levels = tree.cut_levels(&picture, &Settings::default(), &cuts)?;
//! assert_eq!(levels[0].labels(&[0..1, 49..51, 74..76]), [1, 2, 3, 4]);
//! # Ok::<(), seg_core::Error>(())
//! ```
//!
//! 1. A [`Plan`] takes thresholds for all tiles from a few sample windows.
//! 2. [`Plan::merge_tile`] merges a tile with a halo around it, first roughly and then exactly, and keeps its core.
//! 3. [`Plan::stitch`] joins the pieces of small regions across seams, and merges the graph of all these regions exactly.
//! 4. A [`Refinement`] moves border pixels, if that is wanted.
//!
//! [`TiledTree`] runs these steps on threads. They are plain functions of plain data, so a scheduler can also run them
//! on other machines.

mod mosaic;
mod plan;
mod quick;
mod refinement;
mod stitch;
mod tile;
mod tiling;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use self::mosaic::Mosaic;
pub use self::mosaic::TileLabels;
pub use self::plan::Plan;
pub use self::refinement::{Moves, Refinement};
pub use self::stitch::Stitched;
pub use self::tile::TileGraph;
pub use self::tiling::Tiling;
use crate::merge::memory::keep_freed_memory;
use crate::settings::report;
use crate::{Cut, Error, MAX_PIXELS, Observer, Picture, Settings, Tree, Window};

/// The tiles take about this share of the time, and stitching the rest.
const TILES_SHARE: f64 = 0.9;

/// What is done with each window: it is given the window's place in the list, and its pixels.
pub type Work<'a, T> = &'a (dyn Fn(usize, &Picture) -> Result<T, Error> + Sync);

/// A picture that is read a window at a time.
pub trait Windows {
    /// Why reading, or the work, failed.
    type Error: From<Error>;

    /// Does some work on each window, on any threads. The windows come in raster order, and so do the results.
    fn map<T: Send>(&self, windows: &[Window], work: Work<T>) -> Result<Vec<T>, Self::Error>;

    /// May refuse a plan before the work starts, for instance by its [need of memory](Plan::memory_needed).
    fn admit(&self, _plan: &Plan) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl Windows for Picture<'_> {
    type Error = Error;

    fn map<T: Send>(&self, windows: &[Window], work: Work<T>) -> Result<Vec<T>, Error> {
        if windows.iter().any(|window| (0..3).any(|axis| window[axis].end > self.shape.sizes()[axis])) {
            return Err(Error::OtherPicture);
        }
        windows.par_iter().with_max_len(1).enumerate().map(|(index, window)| work(index, &self.crop(window))).collect()
    }
}

/// The regions that the tiles left, and their exact tree.
#[derive(Debug)]
pub struct TiledTree {
    plan: Plan,
    stitched: Stitched,
    /// Each pixel's leaf, counting from 1.
    leaves: Arc<Mosaic>,
    refined: bool,
}

/// One level of a picture in tiles. Its labels run from 1 in raster order, and are painted when they are asked for.
#[derive(Debug, Clone)]
pub struct TiledLevel {
    mosaic: Arc<Mosaic>,
    lookup: Vec<u32>,
}

impl TiledTree {
    /// Merges as far as suits these cuts. With `refined`, [`cut_levels`](Self::cut_levels) refines them.
    pub fn merge<S: Windows>(
        source: &S,
        tiling: Tiling,
        settings: &Settings,
        cuts: &[Cut],
        refined: bool,
    ) -> Result<Self, S::Error> {
        keep_freed_memory();
        let samples = read_samples(source, tiling)?;
        let mut attempt = 0;
        loop {
            let plan = Plan::new(tiling, &samples, settings, cuts, attempt)?.ok_or(Error::NoPixels)?;
            source.admit(&plan)?;
            let windows: Vec<Window> = (0..tiling.counts().pixels()).map(|tile| plan.window(tile)).collect();
            let merge = |tile: usize, picture: &Picture| plan.merge_tile(tile, picture, settings, refined);
            let (graphs, mut tiles): (_, Vec<_>) =
                map_observed(source, &windows, &merge, settings.observer, TILES_SHARE)?.into_iter().unzip();
            let observer = |done: f64| {
                settings.observer.map_or(std::ops::ControlFlow::Continue(()), |observer| {
                    observer(TILES_SHARE + (1.0 - TILES_SHARE) * done)
                })
            };
            let stitched = plan.stitch(graphs, &Settings { observer: Some(&observer), ..settings.clone() }, refined)?;
            if plan.is_enough(stitched.tree(), cuts) {
                tiles.par_iter_mut().enumerate().for_each(|(tile, labels)| labels.relabel(&stitched.leaves_of(tile)));
                return Ok(Self { plan, stitched, leaves: Mosaic { tiling, tiles }.into(), refined });
            }
            attempt += 1;
        }
    }

    /// The tree of the leaves, as one row.
    pub fn tree(&self) -> &Tree {
        self.stitched.tree()
    }

    /// The number of valid pixels.
    pub fn pixels(&self) -> u64 {
        self.stitched.pixels
    }

    /// The regions at a cut, unrefined.
    pub fn cut(&self, cut: Cut) -> TiledLevel {
        TiledLevel { mosaic: self.leaves.clone(), lookup: [&[0], self.tree().cut(cut).labels()].concat() }
    }

    /// Nested levels in the order asked, as from [`cut_levels`](crate::cut_levels).
    pub fn cut_levels<S: Windows>(
        &self,
        source: &S,
        settings: &Settings,
        cuts: &[Cut],
    ) -> Result<Vec<TiledLevel>, S::Error> {
        if !self.refined {
            return Ok(cuts.iter().map(|&cut| self.cut(cut)).collect());
        }
        let (mut refinement, lookup) = Refinement::new(&self.plan, &self.stitched, cuts)?;
        let mut levels = vec![TiledLevel { mosaic: self.leaves.clone(), lookup }];
        while let Some(tiling) = refinement.tiling() {
            let windows: Vec<Window> =
                (0..tiling.counts().pixels()).map(|tile| refinement.window(tiling, tile)).collect();
            let refine = |tile: usize, picture: &Picture| {
                refinement.refine_tile(tile, picture, levels[0].labels(&windows[tile]), settings)
            };
            let (moves, tiles): (Vec<_>, _) =
                map_observed(source, &windows, &refine, settings.observer, 1.0)?.into_iter().unzip();
            refinement.finish_pass(&moves);
            let mosaic = Arc::new(Mosaic { tiling, tiles });
            levels =
                refinement.lookups().into_iter().map(|lookup| TiledLevel { mosaic: mosaic.clone(), lookup }).collect();
        }
        Ok(levels)
    }

    /// The same tree over pixels, with the leaves as its initial partition.
    pub fn to_tree(&self) -> Result<Tree, Error> {
        let shape = self.plan.tiling.shape();
        if shape.pixels() > MAX_PIXELS {
            return Err(Error::TooManyPixels(shape.pixels()));
        }
        let numbers: Vec<u32> = (0..=self.tree().shape().pixels() as u32).collect();
        Ok(self.tree().over_pixels(shape, self.leaves.paint(&shape.whole(), &numbers)))
    }
}

impl TiledLevel {
    /// The labels of a window, which must lie within the picture, in raster order.
    pub fn labels(&self, window: &Window) -> Vec<u32> {
        self.mosaic.paint(window, &self.lookup)
    }

    /// The number of regions, which is also the highest label.
    pub fn regions(&self) -> usize {
        self.lookup.iter().copied().max().unwrap_or(0) as usize
    }

    /// For each label, and 0 for 0, the label that holds its region in a coarser level that was cut with this one.
    pub fn parents(&self, coarser: &Self) -> Vec<u32> {
        let mut parents = vec![0; self.regions() + 1];
        self.lookup.iter().zip(&coarser.lookup).for_each(|(&label, &parent)| parents[label as usize] = parent);
        parents
    }
}

/// The first set of samples that has a valid pixel.
fn read_samples<'a, S: Windows>(source: &S, tiling: Tiling) -> Result<Vec<Picture<'a>>, S::Error> {
    for windows in tiling.samples() {
        // The last set covers the whole picture, so blank samples must take no memory.
        let keep = |_, sample: &Picture| {
            Ok(if sample.is_blank() { Picture::blank(sample.shape) } else { sample.clone().into_owned() })
        };
        let samples = source.map(&windows, &keep)?;
        if !samples.iter().all(Picture::is_blank) {
            return Ok(samples);
        }
    }
    Err(Error::NoPixels.into())
}

/// Maps the windows, and reports each as its part of `share`.
fn map_observed<S: Windows, T: Send>(
    source: &S,
    windows: &[Window],
    work: Work<T>,
    observer: Option<Observer>,
    share: f64,
) -> Result<Vec<T>, S::Error> {
    let done = AtomicUsize::new(0);
    source.map(windows, &|index, picture| {
        report(observer, share * done.fetch_add(1, Ordering::Relaxed) as f64 / windows.len() as f64)?;
        work(index, picture)
    })
}
