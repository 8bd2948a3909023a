//! Moving single vectors by Hartigan's rule, which gets past the fixed points of GLA.
//!
//! Taking a vector of weight w out of a cell of weight W saves w·W/(W−w)·d², and adding it to another costs
//! w·W/(W+w)·d². Threads propose moves against frozen centroids. The moves are then checked and made in a fixed
//! order, so each one lowers the error and the thread count changes nothing.

use fearless_simd::{Level, Simd};

use super::scan::Scan;
use super::search::{Cell, Search};
use crate::Error;
use crate::search::arithmetic::{squared_distance, update_each};
use crate::search::kernel::vectorized;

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
            let scans = self.propose(wave);
            gain += vectorized!(Level::new(), self.sample.dims, |simd, dims| self
                .make_moves(simd, dims, &scans, tolerance));
        }
        gain
    }

    /// Frees the cells' slots, and sends each of their vectors to the best remaining neighbour.
    pub fn dissolve(&mut self, cells: &[u32]) {
        self.clock += 1;
        for &cell in cells {
            self.cells[cell as usize] = Cell { moved: self.clock, ..Cell::default() };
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

    /// Makes the proposed moves that still pay. Going backwards keeps the other positions valid.
    #[inline(always)]
    fn make_moves<S: Simd>(&mut self, simd: S, dims: usize, scans: &[Scan], tolerance: f64) -> f64 {
        let mut gain = 0.0;
        let mut touched = vec![false; self.cells.len()];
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
            let cell = &mut self.cells[slot];
            let at = slot * dims..(slot + 1) * dims;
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
        let at = cell as usize * dims;
        let cell = &mut self.cells[cell as usize];
        let weight = sign * f64::from(self.sample.weights[member as usize]);
        let share = weight / (cell.weight + weight);
        cell.distortion = (cell.distortion + share * cell.weight * f64::from(distance)).max(0.0);
        cell.weight += weight;
        let means = &mut self.means[at..][..dims];
        let centres = &mut self.centres[at..][..dims];
        let vector = self.sample.vector(member, dims);
        update_each(means, vector, vector, |mean, value, _| mean + share * (f64::from(value) - mean));
        update_each(centres, means, means, |_, mean, _| mean as f32);
    }
}
