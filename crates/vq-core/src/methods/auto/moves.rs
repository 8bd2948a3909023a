//! Moving single vectors by Hartigan's rule, which gets past the fixed points of GLA.
//!
//! Taking a vector of weight w out of a cell of weight W saves w·W/(W−w)·d², and adding it to another costs
//! w·W/(W+w)·d². Threads propose moves against frozen centroids. The moves are then checked and made in a fixed
//! order, so each one lowers the error and the thread count changes nothing.

use fearless_simd::{Level, Simd};

use super::link::link;
use super::scan::{Scan, propose, scan_all};
use super::search::{Cell, Search};
use crate::Error;
use crate::search::arithmetic::{squared_distance, update_each};
use crate::search::kernel::vectorized;

/// How many sweeps share one renewal of the neighbour lists. Staler lists miss more moves, and fresher ones cost time.
const SWEEPS_A_LINK: usize = 8;
/// The most waves in a sweep. A wave sees the moves of the waves before it, so more waves converge sooner, but each
/// makes the threads wait for each other.
const WAVES: usize = 8;

/// Sweeps until one lowers the error by no more than the share `tolerance`.
pub(super) fn settle(search: &mut Search, tolerance: f64, max_sweeps: usize) -> Result<(), Error> {
    for done in 0..max_sweeps {
        search.job.run.check()?;
        if done % SWEEPS_A_LINK == 0 {
            link(search);
        }
        let gain = sweep(search, tolerance);
        if gain <= tolerance * search.distortion() || search.job.run.out_of_time() {
            break;
        }
    }
    Ok(())
}

/// Offers a move to each vector whose surroundings have changed, and returns the fall in error.
fn sweep(search: &mut Search, tolerance: f64) -> f64 {
    let stirred = |&cell: &u32| search.stirred_since(cell, search.cells[cell as usize].scanned);
    let cells: Vec<u32> = search.live().filter(stirred).collect();
    let mut gain = 0.0;
    let cells_a_wave = cells.len().div_ceil(WAVES).max(16 * search.cells_per_task());
    for wave in cells.chunks(cells_a_wave) {
        search.clock += 1;
        let scans = propose(search, wave);
        gain += vectorized!(Level::new(), search.sample.dims, |simd, dims| make_moves(
            search, simd, dims, &scans, tolerance
        ));
    }
    gain
}

/// Frees the cells' slots, and sends each of their vectors to the best remaining neighbour.
pub(super) fn dissolve(search: &mut Search, cells: &[u32]) {
    search.clock += 1;
    for &cell in cells {
        search.cells[cell as usize] = Cell { moved: search.clock, ..Cell::default() };
    }
    let scans = scan_all(search, cells, true);
    vectorized!(Level::new(), search.sample.dims, |simd, dims| for scan in &scans {
        for &(position, to) in &scan.moves {
            let member = search.members[scan.cell as usize][position as usize];
            let distance = squared_distance(simd, search.sample.vector(member, dims), search.centre(to, dims));
            shift(search, dims, to, member, 1.0, distance);
            search.members[to as usize].push(member);
            search.cells[to as usize].moved = search.clock;
        }
    });
    cells.iter().for_each(|&cell| search.members[cell as usize].clear());
}

/// Makes the proposed moves that still pay, and returns the fall in error. The moves are made last first, so that
/// removing a member leaves the other moves' positions valid.
#[inline(always)]
fn make_moves<S: Simd>(search: &mut Search, simd: S, dims: usize, scans: &[Scan], tolerance: f64) -> f64 {
    let mut gain = 0.0;
    let mut touched = vec![false; search.cells.len()];
    for scan in scans.iter().rev() {
        let from = scan.cell;
        for &(position, to) in scan.moves.iter().rev() {
            let member = search.members[from as usize][position as usize];
            let vector = search.sample.vector(member, dims);
            let weight = f64::from(search.sample.weights[member as usize]);
            let here = squared_distance(simd, vector, search.centre(from, dims));
            let there = squared_distance(simd, vector, search.centre(to, dims));
            let source = search.cells[from as usize].weight;
            let target = search.cells[to as usize].weight;
            let saving = f64::from(here) * source / (source - weight);
            let cost = f64::from(there) * target / (target + weight);
            // The margins keep rounding from emptying a cell or from moving a vector to and fro.
            if source - weight > 1e-6 * source && search.members[from as usize].len() > 1 && cost < 0.99999 * saving {
                search.members[from as usize].swap_remove(position as usize);
                search.members[to as usize].push(member);
                shift(search, dims, from, member, -1.0, here);
                shift(search, dims, to, member, 1.0, there);
                gain += weight * (saving - cost);
                (touched[from as usize], touched[to as usize]) = (true, true);
            }
        }
    }
    // A cell counts as moved only once its centroid has drifted enough to matter, which spares its neighbours a scan.
    for slot in (0..touched.len()).filter(|&slot| touched[slot]) {
        let cell = &mut search.cells[slot];
        let at = slot * dims..(slot + 1) * dims;
        let drift = squared_distance(simd, &search.centres[at.clone()], &search.anchors[at.clone()]);
        if f64::from(drift) * cell.weight > 4.0 * tolerance * cell.distortion {
            cell.moved = search.clock;
            search.anchors[at.clone()].copy_from_slice(&search.centres[at]);
        }
    }
    gain
}

/// Updates a cell's centroid and distortion for a vector that joins it (`sign` 1) or leaves it (−1). `distance` is the
/// vector's squared distance from the centroid before the change.
#[inline(always)]
fn shift(search: &mut Search, dims: usize, cell: u32, member: u32, sign: f64, distance: f32) {
    let at = cell as usize * dims;
    let cell = &mut search.cells[cell as usize];
    let weight = sign * f64::from(search.sample.weights[member as usize]);
    let share = weight / (cell.weight + weight);
    cell.distortion = (cell.distortion + share * cell.weight * f64::from(distance)).max(0.0);
    cell.weight += weight;
    let means = &mut search.means[at..][..dims];
    let centres = &mut search.centres[at..][..dims];
    let vector = search.sample.vector(member, dims);
    update_each(means, vector, vector, |mean, value, _| mean + share * (f64::from(value) - mean));
    update_each(centres, means, means, |_, mean, _| mean as f32);
}
