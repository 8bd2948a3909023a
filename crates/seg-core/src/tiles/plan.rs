//! What all tiles must agree on, and the merging of one window by those thresholds.
//!
//! [`planning`](super::planning) chooses the thresholds.

use super::quick::{Metric, Reach, merge_quickly};
use super::{Demand, Tiling};
use crate::criterion::{BuiltIn, with_criterion};
use crate::merge::Limits;
use crate::merge::region_graph::RegionGraph;
use crate::picture::grid::Grid;
use crate::space::Scales;
use crate::start::{level_of_zones, seeds, with_zones};
use crate::{CriterionKind, Error, Level, Picture, Settings, Shape, Tree, Window};

/// About how many bytes stitching takes for each region that the tiles leave, whatever the number of bands.
const BYTES_A_REGION: f64 = 260.0;
/// About how many more bytes stitching takes for each band of such a region.
const BYTES_A_REGION_BAND: f64 = 24.0;

/// What all tiles must agree on.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Plan {
    pub(super) tiling: Tiling,
    pub(super) scales: Scales,
    pub(super) metric: Metric,
    pub(super) reach: Reach,
    /// After the quick stage, the exact loop first removes regions with fewer pixels than this.
    pub(super) min_size: usize,
    /// The cost up to which the exact loop merges, or `None` if the quick stage leaves it nothing to do.
    pub(super) max_cost: Option<f64>,
    /// The width, in pixels, of the border around a tile's core that is merged with it.
    pub(super) halo: usize,
    /// How far the filters reach that make edges and texture. A window has this many more pixels around its halo.
    pub(super) margin: usize,
    /// The mean size of the regions that the tiles should leave.
    pub(super) mean_size: f64,
    /// The number of valid pixels, as the samples suggest it.
    pub(super) valid_pixels: f64,
}

impl Plan {
    /// The pixels that a tile reads: its core and the halo around it.
    pub fn window(&self, tile: usize) -> Window {
        self.tiling.window(tile, self.halo + self.margin)
    }

    /// The side of a square or cubic region of the mean size.
    pub(super) fn mean_side(&self) -> f64 {
        self.mean_size.powf(self.tiling.dimensions().recip())
    }

    pub fn demand(&self) -> Demand {
        let bands = self.scales.weights.len() as f64;
        let a_region = BYTES_A_REGION + BYTES_A_REGION_BAND * bands;
        let stitching = self.valid_pixels / self.mean_size * a_region;
        // A run of labels takes 5 bytes, and is about half a region's side long.
        let labels = self.valid_pixels * 5.0 / (self.mean_side() / 2.0).max(1.0);
        // In a tile, a pixel has its mean, its edges, its labels and a share of the regions.
        let a_pixel = 4.0 * bands + 48.0 + a_region / self.mean_size.min(8.0);
        let window = Shape::of(&self.window(0));
        let a_tile = (window.pixels() as f64 * a_pixel) as u64;
        Demand { window, tiles: self.tiling.counts().pixels(), a_tile, shared: (stitching + labels) as u64 }
    }

    /// The criterion with the plan's weights. `columns` is the width of the picture whose pixels it will be shown.
    pub(super) fn criterion(&self, kind: CriterionKind, columns: usize) -> BuiltIn {
        BuiltIn::new(kind, self.scales.weights.clone(), self.scales.floor, columns)
    }

    pub(super) fn grid<'a>(&self, window: &'a Picture, settings: &Settings) -> Grid<'a> {
        Grid::of_part(window, self.tiling.shape(), settings)
    }

    /// Runs the quick stage on a window. Returns the regions that are left, and how many were left after each bucket.
    pub(super) fn merge_quickly(
        &self,
        window: &Picture,
        initial: Option<&Level>,
        settings: &Settings,
    ) -> (Level, Vec<usize>) {
        let grid = self.grid(window, settings);
        // The first bucket holds the edges of no cost, so flat zones need finding only if none is opened.
        let flat = self.reach.buckets == 0 && settings.criterion.merges_flat_zones_first();
        with_zones(window, initial, settings.initial, flat, |zones| match self.reach.buckets {
            0 => (initial.cloned().unwrap_or_else(|| level_of_zones(window, &grid, zones)), Vec::new()),
            _ => merge_quickly(window, &grid, zones, &self.metric, self.reach),
        })
    }

    /// Whether regions of these sizes may be joined within a tile or across a seam. Two large regions may not: a window
    /// may hold only part of each, and of their border, so only the stitched graph can tell their cost.
    pub(super) fn may_join(&self, pixels: f64, other_pixels: f64) -> bool {
        pixels.min(other_pixels) <= self.mean_size
    }

    /// Each pixel's region after both stages, for a window in the working space. A region may be in several pieces.
    pub(super) fn regions_of(
        &self,
        window: &Picture,
        initial: Option<&Level>,
        settings: &Settings,
    ) -> Result<Vec<u32>, Error> {
        let (level, _) = self.merge_quickly(window, initial, settings);
        let Some(max_cost) = self.max_cost else { return Ok(level.labels) };
        let tree = self.merge_exactly(window, settings, &level, max_cost)?;
        let mut sizes = vec![0_u32; level.regions + 1];
        level.labels.iter().for_each(|&label| sizes[label as usize] += 1);
        let mut lookup: Vec<u32> = (0..=level.regions as u32).collect();
        for region in tree.absorbed_after(0) {
            let label = region + 1;
            let kept = tree.parts().parents[region] as usize + 1;
            if self.may_join(sizes[kept].into(), sizes[label].into()) {
                lookup[label] = kept as u32;
            }
            sizes[kept] += sizes[label];
        }
        // A parent comes before its children.
        (0..lookup.len()).for_each(|label| lookup[label] = lookup[lookup[label] as usize]);
        let mut regions = level.labels;
        regions.iter_mut().for_each(|label| *label = lookup[*label as usize]);
        Ok(regions)
    }

    /// The exact merges of the quick stage's regions.
    pub(super) fn merge_exactly(
        &self,
        window: &Picture,
        settings: &Settings,
        level: &Level,
        max_cost: f64,
    ) -> Result<Tree, Error> {
        let limits = Limits { min_size: self.min_size, max_cost, observer: None };
        let zeros = vec![0.0; window.bands];
        with_criterion!(self.criterion(settings.criterion, window.shape.columns), |criterion| {
            let mut graph =
                RegionGraph::of(window, &self.grid(window, settings), level, &criterion, &zeros, &|pixel| pixel);
            // Only the whole picture tells whether two patches with one label are one seed.
            seeds::tell_apart(&mut graph.seeds);
            graph.merge(&criterion, window.bands, limits)
        })
    }
}
