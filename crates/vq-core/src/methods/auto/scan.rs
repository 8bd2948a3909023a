//! Finding the vectors that another cell would serve better.

use fearless_simd::{Level, Simd};
use rayon::prelude::*;

use super::search::Search;
use crate::search::kernel::{Block, Candidates, Minima, Scorer, best_two, lanes, set_bits, vectorized};

/// The most vectors of a cell that are scanned in one piece. Smaller pieces share a large cell more evenly among the
/// threads, but each packs the cell's neighbours again.
const PIECE: usize = 1024;

/// What the scan of one piece of a cell found.
#[derive(Default)]
pub(super) struct Scan {
    pub cell: u32,
    /// The proposed moves, as (position among the cell's members, better cell), by ascending position.
    pub moves: Vec<(u32, u32)>,
    distortion: f64,
    loss: f64,
}

/// Buffers that one thread reuses.
#[derive(Default)]
struct Scratch {
    block: Block,
    candidates: Candidates,
    factors: Vec<f32>,
    minima: Minima,
}

/// Proposes moves out of the cells, and brings each cell's distortion and loss up to date.
pub(super) fn propose(search: &mut Search, cells: &[u32]) -> Vec<Scan> {
    let scans = scan_all(search, cells, false);
    for pieces in scans.chunk_by(|a, b| a.cell == b.cell) {
        let cell = &mut search.cells[pieces[0].cell as usize];
        cell.distortion = pieces.iter().map(|piece| piece.distortion).sum();
        cell.loss = pieces.iter().map(|piece| piece.loss).sum();
        cell.scanned = search.clock;
    }
    scans
}

/// Scans the cells on all threads. With `evict`, every vector gets a move, even if the move raises the error.
pub(super) fn scan_all(search: &mut Search, cells: &[u32], evict: bool) -> Vec<Scan> {
    let size = |cell: u32| search.members[cell as usize].len();
    let pieces: Vec<(u32, usize)> =
        cells.iter().flat_map(|&cell| (0..size(cell)).step_by(PIECE).map(move |first| (cell, first))).collect();
    let cost =
        |&cell: &u32| (size(cell) + 16) * (search.neighbours[cell as usize].len() + 8) * (search.sample.dims + 8);
    let work: usize = cells.iter().map(cost).sum();
    search.work += work as u64;
    let scan = |scratch: &mut Scratch, &(cell, first): &(u32, usize)| {
        vectorized!(Level::new(), search.sample.dims, |simd, dims| scan_piece(
            search, simd, dims, cell, first, evict, scratch
        ))
    };
    let pieces_per_task = ((pieces.len() << 19) / work.max(1)).max(1);
    pieces.par_iter().with_min_len(pieces_per_task).map_init(Scratch::default, scan).collect()
}

/// Scans up to [`PIECE`] of a cell's members, from the position `first` on.
#[inline(always)]
fn scan_piece<S: Simd>(
    search: &Search,
    simd: S,
    dims: usize,
    cell: u32,
    first: usize,
    evict: bool,
    scratch: &mut Scratch,
) -> Scan {
    let Scratch { block, candidates, factors, minima } = scratch;
    let members = &search.members[cell as usize];
    let centre = search.centre(cell, dims);
    let neighbours = search.neighbours[cell as usize].iter().copied();
    // Distances are taken from the cell's own centre, where f32 is at its most precise.
    candidates.pack(simd, &search.centres, centre, neighbours.filter(|&other| other != cell && search.is_live(other)));
    let cell_weight = search.cells[cell as usize].weight as f32;
    // Joining a cell of weight W costs W/(W+w) of the squared distance. One typical w serves for all the members.
    let typical = cell_weight / members.len() as f32;
    let factor = |&other: &u32| 1.0 / (1.0 + typical / search.cells[other as usize].weight as f32);
    factors.clear();
    factors.extend(candidates.ids.iter().map(factor));
    factors.resize(candidates.padded_len(), 1.0);

    let mut scan = Scan { cell, ..Scan::default() };
    for (index, members) in members[first..members.len().min(first + PIECE)].chunks(lanes(simd)).enumerate() {
        search.sample.fetch(members, dims);
        block.load(simd, &search.sample.values, centre, members);
        let rival = best_two(simd, dims, block, candidates, Some(factors), minima);
        let mut distortion = 0.0;
        let mut loss = 0.0;
        let mut leaving = 0_u32;
        for (lane, &member) in members.iter().enumerate() {
            let weight = search.sample.weights[member as usize];
            let own = block.norms[lane];
            distortion += weight * own;
            loss += weight * (rival.best[lane] - own);
            // Leaving a cell of weight W saves W/(W−w) of the squared distance.
            let move_pays = rival.best[lane] * (cell_weight - weight) < own * cell_weight;
            leaving |= u32::from(evict | move_pays) << lane;
        }
        scan.distortion += f64::from(distortion);
        scan.loss += f64::from(loss);
        let position = |lane: usize| (first + index * lanes(simd) + lane) as u32;
        for lane in set_bits(leaving) {
            scan.moves.extend(candidates.ids.get(rival.position(lane)).map(|&to| (position(lane), to)));
        }
    }
    scan
}
