//! Keeping each cell's list of its nearest cells.

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::search::Search;
use crate::search::arithmetic::squared_distance;
use crate::search::kernel::{Block, Candidates, MAX_LANES, lanes, vectorized};

impl Search<'_> {
    /// How many neighbours a cell has. More cells touch each other in more dimensions.
    pub fn reach(&self) -> usize {
        match self.sample.dims {
            1 => 6,
            2 => 12,
            3..=4 => 18,
            5..=32 => 24,
            _ => 30,
        }
    }

    /// Renews the list of every cell whose surroundings have moved since it was made.
    pub fn link(&mut self) {
        let dims = self.sample.dims;
        let stale: Vec<u32> =
            self.live().filter(|&cell| self.stirred_since(cell, self.cells[cell as usize].linked)).collect();
        let mut all = Candidates::default();
        let origin = vec![0.0; dims];
        dispatch!(Level::new(), simd => all.pack(simd, &self.centres, &origin, self.live()));
        self.work += (stale.len() * (all.ids.len() + 16 * self.reach()) * (dims + 8)) as u64;
        let lists = |scratch: &mut Scratch, cells: &[u32]| {
            let mut lists = Vec::with_capacity(cells.len());
            vectorized!(Level::new(), dims, |simd, dims| for cells in cells.chunks(lanes(simd)) {
                self.find_neighbours(simd, cells, &all, &origin[..dims], scratch, &mut lists);
            });
            lists
        };
        let lists: Vec<Vec<Vec<u32>>> = stale.par_chunks(MAX_LANES).map_init(Scratch::default, lists).collect();
        self.clock += 1;
        for (cell, list) in stale.into_iter().zip(lists.into_iter().flatten()) {
            self.neighbours[cell as usize] = list;
            self.cells[cell as usize].linked = self.clock;
        }
    }

    #[inline(always)]
    fn find_neighbours<S: Simd>(
        &self,
        simd: S,
        cells: &[u32],
        all: &Candidates,
        origin: &[f32],
        Scratch { block, hits, near }: &mut Scratch,
        lists: &mut Vec<Vec<u32>>,
    ) {
        let dims = origin.len();
        let reach = self.reach();
        block.load(simd, &self.centres, origin, cells);
        let mut limits = [f32::NAN; MAX_LANES];
        for (lane, &cell) in cells.iter().enumerate() {
            let radius = self.search_radius(simd, dims, cell, &all.ids, &mut near[lane]);
            limits[lane] = radius + 2.0 * all.rounding_error(dims, block.norms[lane], radius);
            near[lane].clear();
        }
        block.within(simd, dims, all, &limits, hits);
        for &(lane, other) in hits.iter().filter(|&&(lane, other)| cells[lane as usize] != other) {
            near[lane as usize].push(self.ranked(simd, dims, cells[lane as usize], other));
        }
        for near in &mut near[..cells.len()] {
            if near.len() > 2 * reach {
                near.select_nth_unstable(reach);
                near.truncate(reach);
            }
            near.sort_unstable();
            lists.push(near.iter().take(reach).map(|&key| key as u32).collect());
        }
    }

    /// A squared distance within which the cell has enough neighbours: by its old list, or else by nearby slots.
    #[inline(always)]
    fn search_radius<S: Simd>(&self, simd: S, dims: usize, cell: u32, live: &[u32], near: &mut Vec<u64>) -> f32 {
        let reach = self.reach();
        let old = &self.neighbours[cell as usize];
        near.clear();
        for &other in old.iter().filter(|&&other| self.is_live(other)) {
            near.push(self.ranked(simd, dims, cell, other));
        }
        if 2 * near.len() > reach {
            let furthest = near.iter().max().map_or(0.0, |key| f32::from_bits((key >> 32) as u32));
            // A list that has lost cells looks a little further.
            return if near.len() < reach { 1.2 * furthest } else { furthest };
        }
        near.clear();
        for &other in live.iter().step_by(live.len().div_ceil(1024)) {
            near.push(self.ranked(simd, dims, cell, other));
        }
        let rank = reach.min(near.len() - 1);
        f32::from_bits((*near.select_nth_unstable(rank).1 >> 32) as u32)
    }

    /// The squared distance between two centres above the other's id, so that keys sort by distance.
    #[inline(always)]
    fn ranked<S: Simd>(&self, simd: S, dims: usize, cell: u32, other: u32) -> u64 {
        let distance = squared_distance(simd, self.centre(cell, dims), self.centre(other, dims));
        u64::from(distance.to_bits()) << 32 | u64::from(other)
    }
}

#[derive(Default)]
struct Scratch {
    block: Block,
    hits: Vec<(u32, u32)>,
    near: [Vec<u64>; MAX_LANES],
}
