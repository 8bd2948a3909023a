//! Keeping each cell's list of its nearest cells.

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::search::Search;
use crate::search::arithmetic::squared_distance;
use crate::search::kernel::{Block, Candidates, MAX_LANES, lanes, vectorized, within};

/// Renews the list of every cell whose surroundings have moved since it was made.
pub(super) fn link(search: &mut Search) {
    let dims = search.sample.dims;
    let stale: Vec<u32> =
        search.live().filter(|&cell| search.stirred_since(cell, search.cells[cell as usize].linked)).collect();
    let mut all = Candidates::default();
    let origin = vec![0.0; dims];
    dispatch!(Level::new(), simd => all.pack(simd, &search.centres, &origin, search.live()));
    search.work += (stale.len() * (all.ids.len() + 16 * search.most_neighbours()) * (dims + 8)) as u64;
    let lists = |scratch: &mut Scratch, cells: &[u32]| {
        let mut lists = Vec::with_capacity(cells.len());
        vectorized!(Level::new(), dims, |simd, dims| for cells in cells.chunks(lanes(simd)) {
            find_neighbours(search, simd, cells, &all, &origin[..dims], scratch, &mut lists);
        });
        lists
    };
    let lists: Vec<Vec<Vec<u32>>> = stale.par_chunks(MAX_LANES).map_init(Scratch::default, lists).collect();
    search.clock += 1;
    for (cell, list) in stale.into_iter().zip(lists.into_iter().flatten()) {
        search.neighbours[cell as usize] = list;
        search.cells[cell as usize].linked = search.clock;
    }
}

/// Appends to `lists` the neighbours of each of the `cells`, which fill at most one block.
#[inline(always)]
fn find_neighbours<S: Simd>(
    search: &Search,
    simd: S,
    cells: &[u32],
    all: &Candidates,
    origin: &[f32],
    Scratch { block, hits, near }: &mut Scratch,
    lists: &mut Vec<Vec<u32>>,
) {
    let dims = origin.len();
    let wanted = search.most_neighbours();
    block.load(simd, &search.centres, origin, cells);
    // No distance is within NaN, so the spare lanes find nothing.
    let mut limits = [f32::NAN; MAX_LANES];
    for (lane, &cell) in cells.iter().enumerate() {
        let radius = search_radius(search, simd, dims, cell, &all.ids, &mut near[lane]);
        limits[lane] = radius + 2.0 * all.rounding_error(dims, block.norms[lane], radius);
        near[lane].clear();
    }
    within(simd, dims, block, all, &limits, hits);
    for &(lane, other) in hits.iter().filter(|&&(lane, other)| cells[lane as usize] != other) {
        near[lane as usize].push(sort_key(search, simd, dims, cells[lane as usize], other));
    }
    for near in &mut near[..cells.len()] {
        if near.len() > 2 * wanted {
            near.select_nth_unstable(wanted);
            near.truncate(wanted);
        }
        near.sort_unstable();
        lists.push(near.iter().take(wanted).map(|&key| key as u32).collect());
    }
}

/// A squared distance within which the cell has enough neighbours. It is judged by the cell's old list, or if too
/// little of that is left, by a sample of all the live cells.
#[inline(always)]
fn search_radius<S: Simd>(search: &Search, simd: S, dims: usize, cell: u32, live: &[u32], near: &mut Vec<u64>) -> f32 {
    let wanted = search.most_neighbours();
    let old = &search.neighbours[cell as usize];
    near.clear();
    for &other in old.iter().filter(|&&other| search.is_live(other)) {
        near.push(sort_key(search, simd, dims, cell, other));
    }
    if 2 * near.len() > wanted {
        let furthest = near.iter().max().map_or(0.0, |&key| distance_of(key));
        // A list that has lost cells looks a little further.
        return if near.len() < wanted { 1.2 * furthest } else { furthest };
    }
    near.clear();
    for &other in live.iter().step_by(live.len().div_ceil(1024)) {
        near.push(sort_key(search, simd, dims, cell, other));
    }
    let rank = wanted.min(near.len() - 1);
    let (_, &mut key, _) = near.select_nth_unstable(rank);
    distance_of(key)
}

/// A key that sorts other cells by their distance from `cell`. The high half holds the bits of the squared distance,
/// and the low half holds `other`.
#[inline(always)]
fn sort_key<S: Simd>(search: &Search, simd: S, dims: usize, cell: u32, other: u32) -> u64 {
    let distance = squared_distance(simd, search.centre(cell, dims), search.centre(other, dims));
    u64::from(distance.to_bits()) << 32 | u64::from(other)
}

/// The squared distance in a [`sort_key`].
#[inline(always)]
fn distance_of(key: u64) -> f32 {
    f32::from_bits((key >> 32) as u32)
}

/// Buffers that one thread reuses.
#[derive(Default)]
struct Scratch {
    block: Block,
    hits: Vec<(u32, u32)>,
    near: [Vec<u64>; MAX_LANES],
}
