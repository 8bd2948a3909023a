//! What merging gives, whether it was exact or in tiles.

use std::borrow::Cow;

use seg_core::tiles::{TiledLevel, TiledTree};
use seg_core::{Cut, Level, Score, Shape, Tree, Window};

use crate::segment::open::Piece;

/// All the merges of a job.
pub struct Hierarchy<'a> {
    pub(super) merges: Merges<'a>,
    /// The scores of the levels from which the count was chosen, if it was.
    pub(crate) scores: Vec<Score>,
}

#[allow(clippy::large_enum_variant, reason = "a job has only one")]
pub(super) enum Merges<'a> {
    Exact { tree: Cow<'a, Tree>, whole: Piece<'a> },
    Tiled(TiledTree),
}

/// One level of a job. Labels run from 1 in raster order, and 0 is nodata.
#[derive(Debug, Clone)]
pub enum Labels {
    /// The labels are held whole.
    Exact(Level),
    /// The labels are painted when they are asked for.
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

    /// The level, if it is held in tiles.
    pub fn in_tiles(&self) -> Option<&TiledLevel> {
        if let Self::Tiled(level) = self { Some(level) } else { None }
    }

    /// All the labels of a picture of this size, in raster order.
    pub fn into_vec(self, size: [usize; 3]) -> Vec<u32> {
        match self {
            Self::Exact(level) => level.into_labels(),
            Self::Tiled(level) => level.labels(&Shape::from(size).whole()),
        }
    }

    /// The labels of some whole planes, or of some whole rows of one plane.
    pub(crate) fn strip(&self, window: &Window) -> Cow<'_, [u32]> {
        match self {
            Self::Exact(level) => {
                let Shape { rows, columns, .. } = level.shape();
                let first = (window[0].start * rows + window[1].start) * columns;
                level.labels()[first..][..Shape::of(window).pixels()].into()
            }
            Self::Tiled(level) => level.labels(window).into(),
        }
    }

    /// The level with each label replaced by its entry in `lookup`. An entry of 0 leaves a region out.
    pub(crate) fn relabelled(self, lookup: &[u32]) -> Self {
        match self {
            Self::Exact(level) => Self::Exact(level.relabelled(lookup)),
            Self::Tiled(level) => Self::Tiled(level.relabelled(lookup)),
        }
    }

    /// The place of the finest level that is coarser than the one at `index`.
    pub(crate) fn next_coarser(levels: &[Self], index: usize) -> Option<usize> {
        let coarser = (0..levels.len()).filter(|&other| levels[other].regions() < levels[index].regions());
        coarser.max_by_key(|&other| levels[other].regions())
    }

    /// For each label, and 0 for 0, its label in a coarser level of the same job.
    pub(crate) fn parents(&self, coarser: &Self) -> Vec<u32> {
        match (self, coarser) {
            (Self::Exact(level), Self::Exact(coarser)) => level.parents(coarser),
            (Self::Tiled(level), Self::Tiled(coarser)) => level.parents(coarser),
            _ => vec![0; self.regions() + 1],
        }
    }
}

impl Hierarchy<'_> {
    /// The tree of the pixels, or of the regions that the tiles left.
    pub(crate) fn tree(&self) -> &Tree {
        match &self.merges {
            Merges::Exact { tree, .. } => tree,
            Merges::Tiled(tiled) => tiled.tree(),
        }
    }

    /// The number of valid pixels.
    pub(crate) fn pixels(&self) -> u64 {
        match &self.merges {
            Merges::Exact { tree, .. } => tree.pixels(),
            Merges::Tiled(tiled) => tiled.pixels(),
        }
    }

    /// One level, unrefined.
    pub(crate) fn level(&self, cut: Cut) -> Labels {
        match &self.merges {
            Merges::Exact { tree, .. } => Labels::Exact(tree.cut(cut)),
            Merges::Tiled(tiled) => Labels::Tiled(tiled.cut(cut)),
        }
    }
}
