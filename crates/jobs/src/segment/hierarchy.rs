//! Merging and cutting. This is all that differs between an exact job and a tiled one.

use std::borrow::Cow;

use seg_core::tiles::{TiledLevel, TiledTree, Tiling};
use seg_core::{Cut, Level, MAX_PIXELS, SavedTree, Score, Settings, Shape, Tree, Window};
use vqseg_io::raster::Source;
use vqseg_io::{Cause, Notice, Remedy, memory};

use super::choice::{best, most_regions};
use super::notices::unmet_cuts;
use super::{Job, Piece, Rasters};
use crate::{Error, Phase, Result};

/// Exact merging takes about so many seconds a pixel of a large picture, and as many again for every so many bands.
const SECONDS_A_PIXEL: f64 = 1e-6;
const BANDS_THAT_DOUBLE: f64 = 16.0;
const A_MINUTE: f64 = 60.0;
/// A stored tree has a parent, a step and a cost for each pixel.
const TREE_BYTES: usize = 16;

/// All the merges of a job.
pub struct Hierarchy<'a> {
    merges: Merges<'a>,
    /// Those of the levels from which the count was chosen, if it was.
    pub(super) scores: Vec<Score>,
}

#[allow(clippy::large_enum_variant, reason = "a job has only one")]
enum Merges<'a> {
    Exact { tree: Cow<'a, Tree>, whole: Piece<'a> },
    Tiled(TiledTree),
}

/// One level of a job. Labels run from 1 in raster order, and 0 is nodata.
#[derive(Debug, Clone)]
pub enum Labels {
    /// Held whole.
    Exact(Level),
    /// Painted when they are asked for.
    Tiled(TiledLevel),
}

impl Labels {
    /// The number of regions.
    pub fn regions(&self) -> usize {
        match self {
            Self::Exact(level) => level.regions(),
            Self::Tiled(level) => level.regions(),
        }
    }

    /// All the labels of a picture of this size, in raster order.
    pub fn into_vec(self, size: [usize; 3]) -> Vec<u32> {
        match self {
            Self::Exact(level) => level.into_labels(),
            Self::Tiled(level) => level.labels(&Shape::from(size).whole()),
        }
    }

    /// The labels of some whole planes, or of some whole rows of one plane.
    pub(super) fn strip(&self, window: &Window) -> Cow<'_, [u32]> {
        match self {
            Self::Exact(level) => {
                let Shape { rows, columns, .. } = level.shape();
                let first = (window[0].start * rows + window[1].start) * columns;
                level.labels()[first..][..Shape::of(window).pixels()].into()
            }
            Self::Tiled(level) => level.labels(window).into(),
        }
    }

    /// For each label, and 0 for 0, its label in a coarser level of the same job.
    pub(super) fn parents(&self, coarser: &Self) -> Vec<u32> {
        match (self, coarser) {
            (Self::Exact(level), Self::Exact(coarser)) => level.parents(coarser),
            (Self::Tiled(level), Self::Tiled(coarser)) => level.parents(coarser),
            _ => vec![0; self.regions() + 1],
        }
    }
}

impl Hierarchy<'_> {
    /// Of the pixels, or of the regions that the tiles left.
    pub(super) fn tree(&self) -> &Tree {
        match &self.merges {
            Merges::Exact { tree, .. } => tree,
            Merges::Tiled(tiled) => tiled.tree(),
        }
    }

    /// The number of valid pixels.
    pub(super) fn pixels(&self) -> u64 {
        match &self.merges {
            Merges::Exact { tree, .. } => tree.pixels(),
            Merges::Tiled(tiled) => tiled.pixels(),
        }
    }

    /// One level, unrefined.
    pub(super) fn level(&self, cut: Cut) -> Labels {
        match &self.merges {
            Merges::Exact { tree, .. } => Labels::Exact(tree.cut(cut)),
            Merges::Tiled(tiled) => Labels::Tiled(tiled.cut(cut)),
        }
    }
}

impl Job<'_> {
    /// Merges, or takes up the saved tree.
    pub fn merge(&self) -> Result<Hierarchy<'_>> {
        self.named(|| {
            let merges = if self.options.is_tiled() { self.merge_in_tiles() } else { self.merge_exactly() }?;
            let mut hierarchy = Hierarchy { merges, scores: Vec::new() };
            if self.options.auto {
                hierarchy.scores = self.context.timed(Phase::Compute, || self.scores(&hierarchy))?;
            }
            Ok(hierarchy)
        })
    }

    /// The cuts that the options ask for. With seeds and no other wish, merging goes on as far as it can.
    fn cuts(&self, pixels: impl FnOnce() -> u64) -> Vec<Cut> {
        let cuts = self.options.cuts_for(if self.options.mean_sizes.is_empty() { 0 } else { pixels() });
        let has_seeds = self.inputs.sources.seeds.is_some() || self.options.recipe.seeds.is_some();
        if cuts.is_empty() && has_seeds { vec![Cut::MaxCost(f64::MAX)] } else { cuts }
    }

    /// The cuts that tiles must allow for, before the picture has been read.
    pub fn planned_cuts(&self) -> Vec<Cut> {
        let pixels = self.inputs.shape().pixels();
        // Tiles leave several times the regions that are asked for.
        if self.options.auto { vec![Cut::Count(most_regions(pixels).div_ceil(4))] } else { self.cuts(|| pixels as u64) }
    }

    fn merge_in_tiles(&self) -> Result<Merges<'_>> {
        let options = &self.options;
        let tiling = Tiling::new(self.inputs.shape(), options.tile_size).map_err(Error::usage)?;
        let observer = self.context.progress("Merging");
        let settings = Settings { observer: Some(&observer), ..self.options.recipe.settings()? };
        let merge = || TiledTree::merge(&self.inputs, tiling, &settings, &self.planned_cuts(), options.refines());
        self.context.timed(Phase::Compute, merge).map(Merges::Tiled)
    }

    fn merge_exactly(&self) -> Result<Merges<'_>> {
        self.admit_exact()?;
        let whole = self.context.timed(Phase::Read, || self.inputs.read(&self.inputs.shape().whole()))?;
        let picture = whole.picture()?;
        let tree = if let Some(saved) = &self.saved {
            let refining = if self.options.refines() { saved.check_refining(&picture) } else { Ok(()) };
            match self.options.tree.as_ref().or(self.options.files_read().first()) {
                Some(path) => saved.check(&picture).and(refining).map_err(|error| Error::from(error).at(path))?,
                // A tree that the caller holds was checked against its arrays when it was made or loaded.
                None => refining?,
            }
            Cow::Borrowed(&saved.tree)
        } else {
            let observer = self.context.progress("Merging");
            let settings = Settings { observer: Some(&observer), ..self.options.recipe.settings()? };
            Cow::Owned(self.context.timed(Phase::Compute, || seg_core::merge_tree(&picture, &settings))?)
        };
        drop(picture);
        Ok(Merges::Exact { tree, whole })
    }

    fn admit_exact(&self) -> Result<()> {
        let shape = self.inputs.shape();
        let bands = self.inputs.bands();
        if shape.pixels() > MAX_PIXELS {
            return Err(
                Cause::Doubtful(seg_core::Error::TooManyPixels(shape.pixels()).to_string(), Remedy::Tiled).into()
            );
        }
        let levels = self.planned_cuts().len() * (1 + usize::from(self.options.refines()));
        let mut needed = memory::product(&[shape.pixels(), levels * size_of::<u32>()]);
        if self.saved.is_none() {
            needed += memory::product(&[shape.pixels(), TREE_BYTES]);
            needed = needed.max(seg_core::memory_needed(shape, bands, &self.options.recipe.settings()?));
        }
        if self.inputs.sources.picture.block_rows().is_some() {
            needed += memory::product(&[shape.pixels(), self.inputs.pixel_bytes()]);
        }
        memory::ensure(needed, Some(Remedy::Tiled))?;
        let seconds = shape.pixels() as f64 * SECONDS_A_PIXEL * (1.0 + bands as f64 / BANDS_THAT_DOUBLE);
        if self.saved.is_none() && seconds > A_MINUTE {
            let text = "exact merging of this picture may take minutes, where tiles would take seconds";
            self.context.notice(Notice::new(text).with(Remedy::Tiled));
        }
        Ok(())
    }

    /// The levels that the options ask for, refined if they say so.
    pub fn cut(&self, hierarchy: &Hierarchy) -> Result<Vec<Labels>> {
        let chosen = best(&hierarchy.scores).map(|score| vec![Cut::Count(score.regions)]);
        let cuts = &chosen.unwrap_or_else(|| self.cuts(|| hierarchy.pixels()));
        let refine = self.options.refines();
        unmet_cuts(hierarchy.tree(), cuts).into_iter().for_each(|notice| self.context.notice(notice));
        let observer = self.context.progress(if refine { "Refining" } else { "Cutting" });
        let cut = || {
            let settings = Settings { observer: Some(&observer), ..self.options.recipe.settings()? };
            Ok(match &hierarchy.merges {
                Merges::Exact { tree, whole } => {
                    let levels = seg_core::cut_levels(&whole.picture()?, &settings, tree, cuts, refine)?;
                    levels.into_iter().map(Labels::Exact).collect()
                }
                Merges::Tiled(tiled) => {
                    tiled.cut_levels(&self.inputs, &settings, cuts)?.into_iter().map(Labels::Tiled).collect()
                }
            })
        };
        self.context.timed(Phase::Compute, || self.named(cut))
    }

    /// The tree over pixels, tied to its picture, as a tree file holds it.
    pub fn to_saved<'b>(&'b self, hierarchy: Hierarchy<'b>) -> Result<SavedTree> {
        let (tree, whole) = match hierarchy.merges {
            Merges::Exact { tree, whole } => (tree.into_owned(), whole),
            Merges::Tiled(tiled) => (tiled.to_tree()?, self.inputs.read(&self.inputs.shape().whole())?),
        };
        Ok(match &self.saved {
            Some(saved) => SavedTree { tree, picture: saved.picture, recipe: saved.recipe.clone() },
            None => SavedTree::new(tree, &whole.picture()?, self.options.recipe.clone()),
        })
    }

    /// Refuses, before any work, a tiled tree that could not be saved.
    pub(super) fn admit_saving(&self) -> Result<()> {
        let pixels = self.inputs.shape().pixels();
        if pixels > MAX_PIXELS {
            return Err(Error::option("save_tree", format!("holds at most {MAX_PIXELS} pixels")));
        }
        let needed = memory::product(&[pixels, TREE_BYTES / 2 + self.inputs.pixel_bytes()]);
        Ok(memory::ensure(needed, Some(Remedy::Other("saving the tree needs the whole picture in memory")))?)
    }

    /// Where the outputs get their pixels: from memory, if they are there already.
    pub(super) fn pixels<'b>(
        &'b self,
        hierarchy: &'b Hierarchy,
        with_measures: bool,
    ) -> Result<Rasters<&'b dyn Source>> {
        let all = self.inputs.sources.try_map(|source| Ok::<_, Error>(&**source as &dyn Source))?;
        let own = match &hierarchy.merges {
            Merges::Exact { whole, .. } => Rasters::new(&whole.patch as &dyn Source),
            Merges::Tiled(_) => Rasters { mask: all.mask, ..Rasters::new(all.picture) },
        };
        Ok(if with_measures { Rasters { seeds: all.seeds, measures: all.measures, ..own } } else { own })
    }
}
