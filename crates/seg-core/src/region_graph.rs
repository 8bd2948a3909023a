//! Part I of the paper for a given partition: each region's moments, and its neighbours.

use crate::criterion::{Border, Criterion, State};
use crate::grid::Grid;
use crate::lines;
use crate::merge::{Limits, Nodes, StoredGraph, merge_regions};
use crate::start::seeds;
use crate::tasks::map_runs;
use crate::values::typed;
use crate::{Element, Error, Level, Picture, Tree};

/// So many pixels' borders are worth a task of their own. A tile has fewer.
const TASK: usize = 1 << 21;

/// Region k has the label k + 1.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RegionGraph<B> {
    /// Each region's [`State`].
    pub states: Vec<f64>,
    /// (region, region, their border).
    pub borders: Vec<(u32, u32, B)>,
    /// Each region's seed, if the picture has any.
    pub seeds: Vec<u32>,
    /// The regions that face each other across a line.
    pub rivals: Vec<[u32; 2]>,
}

impl<B: Border> RegionGraph<B> {
    /// Sums are measured from `origin`. `place` turns a pixel's index into the one that the criterion expects.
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
        let (states, borders) =
            if is_large { rayon::join(states, || borders(grid, level)) } else { (states(), borders(grid, level)) };
        let regions = |pair: [usize; 2]| pair.map(|pixel| level.labels[pixel].wrapping_sub(1));
        let mut rivals: Vec<[u32; 2]> = lines::facing(picture).map(regions).collect();
        rivals.dedup();
        Self { states, borders, seeds: seeds::of_regions(level, picture), rivals }
    }

    /// Parts II and III. The tree is that of one row of regions.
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

/// Any criterion's states, by joining each pixel to those of its region that came before.
fn grown_states<C: Criterion>(
    picture: &Picture,
    grid: &Grid,
    level: &Level,
    criterion: &C,
    origin: &[f64],
    place: &dyn Fn(usize) -> usize,
) -> Vec<f64> {
    let labels = &level.labels;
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

/// The pairs of adjacent regions, the later one first. A long border may come in several parts.
pub(crate) fn borders<B: Border>(grid: &Grid, level: &Level) -> Vec<(u32, u32, B)> {
    let lines_a_task = TASK.div_ceil(grid.shape.columns);
    if grid.lines().len() <= lines_a_task {
        return borders_in(grid, level, grid.lines());
    }
    map_runs(grid.lines(), lines_a_task, &|lines| borders_in(grid, level, lines)).concat()
}

fn borders_in<B: Border>(grid: &Grid, level: &Level, lines: std::ops::Range<usize>) -> Vec<(u32, u32, B)> {
    let labels = &level.labels;
    let mut lists = BorderLists::<B>::new(level.regions * lines.len() / grid.lines().len(), grid.shape.depth > 1);
    let mut differing = vec![0; grid.shape.columns + 1];
    grid.for_each_pair_in(lines, |step, pixels| {
        // Every pixel is written down, and the count moves on only at a border: no branch to mispredict.
        let mut count = 0;
        let beside = &labels[step.from(pixels.start)..];
        for ((pixel, own), other) in pixels.clone().zip(&labels[pixels]).zip(beside) {
            differing[count] = pixel;
            count += usize::from(own != other);
        }
        for &pixel in &differing[..count] {
            let [a, b] = [labels[pixel], labels[step.from(pixel)]];
            if a.min(b) > 0 && !grid.is_parted(pixel, step.from(pixel)) {
                lists.add(a.max(b) - 1, a.min(b) - 1, grid.side(pixel, step));
            }
        }
    });
    lists.borders
}

/// Sums the sides of each pair of regions.
struct BorderLists<B> {
    borders: Vec<(u32, u32, B)>,
    /// A hash table of places in `borders`. A pair that is pushed out of it is merely listed twice.
    recent: Vec<u32>,
}

impl<B: Border> BorderLists<B> {
    /// The table has 2 to one of these powers of slots: far more than the pairs that a line of a picture meets, or a
    /// plane of a volume.
    const BITS: [u32; 2] = [13, 16];

    fn new(regions: usize, is_volume: bool) -> Self {
        // A planar graph has under three edges a node, and cells in space have about seven.
        let borders = Vec::with_capacity(regions * if is_volume { 8 } else { 3 });
        Self { borders, recent: vec![u32::MAX; 1 << Self::BITS[usize::from(is_volume)]] }
    }

    #[inline(always)]
    fn add(&mut self, a: u32, b: u32, side: B) {
        /// Two large odd numbers. The top bits of their multiples are spread evenly.
        const SCATTER: [u32; 2] = [0x9E37_79B9, 0x85EB_CA6B];
        let hash = a.wrapping_mul(SCATTER[0]).wrapping_add(b.wrapping_mul(SCATTER[1]));
        let slot = ((u64::from(hash) * self.recent.len() as u64) >> u32::BITS) as usize;
        let slot = &mut self.recent[slot];
        match self.borders.get_mut(*slot as usize) {
            Some(border) if (border.0, border.1) == (a, b) => border.2 = border.2.plus(side),
            _ => {
                *slot = self.borders.len() as u32;
                self.borders.push((a, b, side));
            }
        }
    }
}
