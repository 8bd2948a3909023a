//! Part I of the paper for a given partition: each region's moments, and its neighbours.

use crate::criterion::{Border, Criterion, State};
use crate::merge::{Limits, Nodes, StoredGraph, merge_regions};
use crate::picture::grid::Grid;
use crate::picture::values::typed;
use crate::start::seeds;
use crate::tree::adjacency::{TASK, borders};
use crate::{Element, Error, Level, Picture, Tree};

/// The regions of a partition, and the borders between them. Region k has the label k + 1.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RegionGraph<B> {
    /// Each region's [`State`].
    pub states: Vec<f64>,
    /// Each border, after the two regions that share it.
    pub borders: Vec<(u32, u32, B)>,
    /// Each region's seed, if the picture has any.
    pub seeds: Vec<u32>,
    /// The regions that face each other across a line.
    pub rivals: Vec<[u32; 2]>,
}

impl<B: Border> RegionGraph<B> {
    /// Measures the regions of a level. Sums are measured from `origin`. `place` turns a pixel's index into the one
    /// that the criterion expects.
    pub fn of<C: Criterion<Border = B>>(
        picture: &Picture,
        grid: &Grid,
        level: &Level,
        criterion: &C,
        origin: &[f64],
        place: &(dyn Fn(usize) -> usize + Sync),
    ) -> Self {
        let states = || match criterion.extra(picture.bands) {
            0 => typed!(&picture.values, |values| plain_sums(values, level, origin)),
            _ => grown_states(picture, grid, level, criterion, origin, place),
        };
        // Within a tile, a thread that waited here would take up another tile, and hold the memory of both.
        let is_large = picture.shape.pixels() >= TASK;
        let borders = || borders(grid, &level.labels, level.regions);
        let (states, borders) = if is_large { rayon::join(states, borders) } else { (states(), borders()) };
        Self { states, borders, seeds: seeds::of_regions(level, picture), rivals: rivals_of(level, picture) }
    }

    /// Parts II and III: merges the regions. The tree is that of one row of regions.
    pub fn merge<C: Criterion<Border = B>>(self, criterion: &C, bands: usize, limits: Limits) -> Result<Tree, Error> {
        let graph = StoredGraph::new(self.states.len() / State::new(criterion, bands).width(), &self.borders);
        drop(self.borders);
        let nodes = Nodes { seeds: &self.seeds, rivals: &self.rivals, ..Nodes::without_values(bands, None) };
        // Each unrolled count is another copy of the loop to compile. In tiles, mumford-shah spends the most time here.
        if const { C::IGNORES_OFFSETS && C::MERGES_FLAT_ZONES_FIRST && B::HAS_LENGTH } {
            match bands {
                3 => return merge_regions::<C, 3>(&graph, nodes, &self.states, criterion, limits),
                4 => return merge_regions::<C, 4>(&graph, nodes, &self.states, criterion, limits),
                _ => {}
            }
        }
        merge_regions::<C, 0>(&graph, nodes, &self.states, criterion, limits)
    }
}

/// The regions of a level that face each other across a line.
pub(super) fn rivals_of(level: &Level, picture: &Picture) -> Vec<[u32; 2]> {
    let regions = |pair: [usize; 2]| pair.map(|pixel| level.labels[pixel].wrapping_sub(1));
    let mut rivals: Vec<[u32; 2]> = picture.pairs_across_lines().map(regions).collect();
    rivals.dedup();
    rivals
}

/// The states of a criterion that keeps no numbers of its own.
fn plain_sums<T: Element>(values: &[T], level: &Level, origin: &[f64]) -> Vec<f64> {
    #[inline(always)]
    fn add_up<T: Element>(values: &[T], labels: &[u32], origin: &[f64], states: &mut [f64], bands: usize) {
        for (&label, pixel) in labels.iter().zip(values.chunks_exact(bands)) {
            let state = &mut states[label as usize * (1 + bands)..][..1 + bands];
            state[0] += 1.0;
            for band in 0..bands {
                state[1 + band] += pixel[band].wide() - origin[band];
            }
        }
    }
    let width = 1 + origin.len();
    // Nodata is summed too, in a first state that is then dropped. That spares a branch.
    let mut states = vec![0.0; (1 + level.regions) * width];
    match origin.len() {
        3 => add_up(values, &level.labels, origin, &mut states, 3),
        4 => add_up(values, &level.labels, origin, &mut states, 4),
        bands => add_up(values, &level.labels, origin, &mut states, bands),
    }
    states.split_off(width)
}

/// Each region's state under any criterion, made by joining its pixels one at a time in raster order.
fn grown_states<C: Criterion>(
    picture: &Picture,
    grid: &Grid,
    level: &Level,
    criterion: &C,
    origin: &[f64],
    place: &dyn Fn(usize) -> usize,
) -> Vec<f64> {
    let labels = &level.labels;
    // Each pixel's border with the earlier pixels of its region.
    let mut shared = vec![C::Border::default(); labels.len()];
    if C::Border::HAS_LENGTH {
        grid.for_each_pair(|step, pixels| {
            for pixel in pixels {
                let is_inner = labels[pixel] == labels[step.from(pixel)];
                shared[pixel] = shared[pixel].plus(if is_inner { grid.side(pixel, step) } else { Default::default() });
            }
        });
    }
    let state = State::new(criterion, picture.bands);
    let mut states = vec![0.0; level.regions * state.width()];
    let mut lone = vec![0.0; state.width()];
    let mut spare = vec![0.0; state.width()];
    for (pixel, &label) in labels.iter().enumerate().filter(|&(_, &label)| label > 0) {
        state.of_pixel(place(pixel), |values| picture.values.read(pixel, origin, values), &mut lone);
        let region = &mut states[(label as usize - 1) * state.width()..][..state.width()];
        state.grow(region, &lone, shared[pixel], &mut spare);
    }
    states
}
