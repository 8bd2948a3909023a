//! One level of a picture in tiles.

use std::sync::Arc;

use super::mosaic::Mosaic;
use super::{TileLabels, Tiling};
use crate::Window;

/// A level whose labels are painted when they are asked for. The labels run from 1 in raster order.
#[derive(Debug, Clone)]
pub struct TiledLevel {
    pub(super) mosaic: Arc<Mosaic>,
    /// The level's label for each label of the mosaic.
    pub(super) lookup: Vec<u32>,
}

impl TiledLevel {
    /// The labels of a window, which must lie within the picture, in raster order.
    pub fn labels(&self, window: &Window) -> Vec<u32> {
        self.mosaic.paint(window, &self.lookup)
    }

    /// The tiles in which the labels are held.
    pub fn tiling(&self) -> Tiling {
        self.mosaic.tiling
    }

    /// The labels of one tile's [core](Tiling::core), in runs.
    pub fn tile(&self, tile: usize) -> TileLabels {
        let mut labels = self.mosaic.tiles[tile].clone();
        labels.relabel(&self.lookup);
        labels
    }

    /// The number of regions, which is also the highest label.
    pub fn regions(&self) -> usize {
        self.lookup.iter().copied().max().unwrap_or(0) as usize
    }

    /// As [`Level::relabelled`](crate::Level::relabelled).
    pub fn relabelled(mut self, lookup: &[u32]) -> Self {
        self.lookup.iter_mut().for_each(|label| *label = lookup[*label as usize]);
        self
    }

    /// For each label, and 0 for 0, the label that holds its region in a coarser level that was cut with this one.
    pub fn parents(&self, coarser: &Self) -> Vec<u32> {
        let mut parents = vec![0; self.regions() + 1];
        self.lookup.iter().zip(&coarser.lookup).for_each(|(&label, &parent)| parents[label as usize] = parent);
        parents
    }
}
