//! Moving single vectors by Hartigan's rule, which gets past the fixed points of GLA.
//!
//! Taking a vector of weight w out of a cell of weight W saves w·W/(W−w)·d², and adding it to another costs
//! w·W/(W+w)·d². Threads propose moves against frozen centroids. The moves are then checked and made in a fixed
//! order, so each one lowers the error and the thread count changes nothing.

use fearless_simd::{Level, Simd};
use rayon::prelude::*;

use super::search::Search;
use crate::Error;
use crate::arithmetic::{squared_distance, update_each};
use crate::kernel::{Block, Candidates, Minima, lanes, vectorized};

/// Large cells are scanned in pieces of this many vectors.
const PIECE: usize = 1024;

/// What the scan of one piece of a cell found.
struct Scan {
    cell: u32,
    /// (position among the members, better cell), ascending.
    moves: Vec<(u32, u32)>,
    distortion: f64,
    loss: f64,
}

#[derive(Default)]
struct Scratch {
    block: Block,
    candidates: Candidates,
    factors: Vec<f32>,
    minima: Minima,
}

impl Search<'_> {
    /// Sweeps until one lowers the error by no more than the share `tolerance`.
    pub fn settle(&mut self, tolerance: f64, max_sweeps: usize) -> Result<(), Error> {
        for sweep in 0..max_sweeps {
            self.job.run.check()?;
            if sweep % 8 == 0 {
                self.link();
            }
            let gain = self.sweep(tolerance);
            if gain <= tolerance * self.distortion() || self.job.run.out_of_time() {
                break;
            }
        }
        Ok(())
    }

    /// Offers a move to each vector whose surroundings have changed, and returns the fall in error.
    fn sweep(&mut self, tolerance: f64) -> f64 {
        let stirred = |&cell: &u32| self.stirred_since(cell, self.cells[cell as usize].scanned);
        let cells: Vec<u32> = self.live().filter(stirred).collect();
        let mut gain = 0.0;
        // Later waves see the moves of earlier ones, which speeds convergence.
        for wave in cells.chunks(cells.len().div_ceil(8).max(16 * self.cells_per_task())) {
            self.clock += 1;
            let scans = self.scan_all(wave, false);
            for &cell in wave {
                let cell = &mut self.cells[cell as usize];
                (cell.distortion, cell.loss, cell.scanned) = (0.0, 0.0, self.clock);
            }
            for scan in &scans {
                self.cells[scan.cell as usize].distortion += scan.distortion;
                self.cells[scan.cell as usize].loss += scan.loss;
            }
            gain += vectorized!(Level::new(), self.sample.dims, |simd, dims| self
                .make_moves(simd, dims, &scans, tolerance));
        }
        gain
    }

    /// Frees the cells' slots, and sends each of their vectors to the best remaining neighbour.
    pub fn dissolve(&mut self, cells: &[u32]) {
        self.clock += 1;
        for &cell in cells {
            let cell = &mut self.cells[cell as usize];
            (cell.weight, cell.distortion, cell.moved) = (0.0, 0.0, self.clock);
        }
        let scans = self.scan_all(cells, true);
        vectorized!(Level::new(), self.sample.dims, |simd, dims| for scan in &scans {
            for &(position, to) in &scan.moves {
                let member = self.members[scan.cell as usize][position as usize];
                let distance = squared_distance(simd, self.sample.vector(member, dims), self.centre(to, dims));
                self.shift(dims, to, member, 1.0, distance);
                self.members[to as usize].push(member);
                self.cells[to as usize].moved = self.clock;
            }
        });
        cells.iter().for_each(|&cell| self.members[cell as usize].clear());
    }

    fn scan_all(&mut self, cells: &[u32], evict: bool) -> Vec<Scan> {
        let size = |cell: u32| self.members[cell as usize].len();
        let pieces: Vec<(u32, usize)> =
            cells.iter().flat_map(|&cell| (0..size(cell)).step_by(PIECE).map(move |first| (cell, first))).collect();
        let cost =
            |&cell: &u32| (size(cell) + 16) * (self.neighbours[cell as usize].len() + 8) * (self.sample.dims + 8);
        self.work += cells.iter().map(cost).sum::<usize>() as u64;
        let scan = |scratch: &mut Scratch, &(cell, first): &(u32, usize)| {
            vectorized!(Level::new(), self.sample.dims, |simd, dims| self.scan(simd, dims, cell, first, evict, scratch))
        };
        pieces.par_iter().with_min_len(4 * self.cells_per_task()).map_init(Scratch::default, scan).collect()
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, dims: usize, cell: u32, first: usize, evict: bool, scratch: &mut Scratch) -> Scan {
        let Scratch { block, candidates, factors, minima } = scratch;
        let (members, centre) = (&self.members[cell as usize], self.centre(cell, dims));
        let neighbours = self.neighbours[cell as usize].iter().copied();
        // Distances are taken from the cell's own centre, where f32 is at its most precise.
        candidates.pack(simd, &self.centres, centre, neighbours.filter(|&other| other != cell && self.is_live(other)));
        let cell_weight = self.cells[cell as usize].weight as f32;
        let typical = cell_weight / members.len() as f32;
        let factor = |&other: &u32| 1.0 / (1.0 + typical / self.cells[other as usize].weight as f32);
        factors.clear();
        factors.extend(candidates.ids.iter().map(factor));
        factors.resize(candidates.padded_len(), 1.0);

        let mut scan = Scan { cell, moves: Vec::new(), distortion: 0.0, loss: 0.0 };
        for (index, members) in members[first..members.len().min(first + PIECE)].chunks(lanes(simd)).enumerate() {
            block.load(simd, &self.sample.values, centre, members);
            let rival = block.best_two::<S, false>(simd, dims, candidates, Some(factors), minima);
            let (mut distortion, mut loss, mut leaving) = (0.0, 0.0, 0_u32);
            for (lane, &member) in members.iter().enumerate() {
                let (weight, own) = (self.sample.weights[member as usize], block.norms[lane]);
                distortion += weight * own;
                loss += weight * (rival.best[lane] - own);
                leaving |= u32::from(evict | (rival.best[lane] * (cell_weight - weight) < own * cell_weight)) << lane;
            }
            scan.distortion += f64::from(distortion);
            scan.loss += f64::from(loss);
            while leaving != 0 {
                let lane = leaving.trailing_zeros() as usize;
                let position = (first + index * lanes(simd) + lane) as u32;
                scan.moves.extend(candidates.ids.get(rival.position(lane)).map(|&to| (position, to)));
                leaving &= leaving - 1;
            }
        }
        scan
    }

    /// Makes the proposed moves that still pay. Going backwards keeps the other positions valid.
    #[inline(always)]
    fn make_moves<S: Simd>(&mut self, simd: S, dims: usize, scans: &[Scan], tolerance: f64) -> f64 {
        let (mut gain, mut touched) = (0.0, vec![false; self.cells.len()]);
        for scan in scans.iter().rev() {
            let from = scan.cell;
            for &(position, to) in scan.moves.iter().rev() {
                let member = self.members[from as usize][position as usize];
                let vector = self.sample.vector(member, dims);
                let weight = f64::from(self.sample.weights[member as usize]);
                let here = squared_distance(simd, vector, self.centre(from, dims));
                let there = squared_distance(simd, vector, self.centre(to, dims));
                let source = self.cells[from as usize].weight;
                let target = self.cells[to as usize].weight;
                let saving = f64::from(here) * source / (source - weight);
                let cost = f64::from(there) * target / (target + weight);
                // The margins keep rounding from emptying a cell or from moving a vector to and fro.
                if source - weight > 1e-6 * source && self.members[from as usize].len() > 1 && cost < 0.99999 * saving {
                    self.members[from as usize].swap_remove(position as usize);
                    self.members[to as usize].push(member);
                    self.shift(dims, from, member, -1.0, here);
                    self.shift(dims, to, member, 1.0, there);
                    gain += weight * (saving - cost);
                    (touched[from as usize], touched[to as usize]) = (true, true);
                }
            }
        }
        for slot in (0..touched.len()).filter(|&slot| touched[slot]) {
            let (cell, at) = (&mut self.cells[slot], slot * dims..(slot + 1) * dims);
            let drift = squared_distance(simd, &self.centres[at.clone()], &self.anchors[at.clone()]);
            if f64::from(drift) * cell.weight > 4.0 * tolerance * cell.distortion {
                cell.moved = self.clock;
                self.anchors[at.clone()].copy_from_slice(&self.centres[at]);
            }
        }
        gain
    }

    /// Updates a cell's centroid and distortion for a vector that joins it (`sign` 1) or leaves it (−1).
    #[inline(always)]
    fn shift(&mut self, dims: usize, cell: u32, member: u32, sign: f64, distance: f32) {
        let (at, cell) = (cell as usize * dims, &mut self.cells[cell as usize]);
        let weight = sign * f64::from(self.sample.weights[member as usize]);
        let share = weight / (cell.weight + weight);
        cell.distortion = (cell.distortion + share * cell.weight * f64::from(distance)).max(0.0);
        cell.weight += weight;
        let (means, centres) = (&mut self.means[at..][..dims], &mut self.centres[at..][..dims]);
        let vector = self.sample.vector(member, dims);
        update_each(means, vector, vector, |mean, value, _| mean + share * (f64::from(value) - mean));
        update_each(centres, means, means, |_, mean, _| mean as f32);
    }
}
