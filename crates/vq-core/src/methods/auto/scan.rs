//! Finding the vectors that another cell would serve better.

use fearless_simd::{Level, Simd};
use rayon::prelude::*;

use super::search::Search;
use crate::search::kernel::{Block, Candidates, Minima, lanes, set_bits, vectorized};

/// Large cells are scanned in pieces of this many vectors.
const PIECE: usize = 1024;

/// What the scan of one piece of a cell found.
#[derive(Default)]
pub(super) struct Scan {
    pub cell: u32,
    /// (position among the members, better cell), ascending.
    pub moves: Vec<(u32, u32)>,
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
    /// Proposes moves out of the cells, and brings what is known of them up to date.
    pub fn propose(&mut self, cells: &[u32]) -> Vec<Scan> {
        let scans = self.scan_all(cells, false);
        for pieces in scans.chunk_by(|a, b| a.cell == b.cell) {
            let cell = &mut self.cells[pieces[0].cell as usize];
            cell.distortion = pieces.iter().map(|piece| piece.distortion).sum();
            cell.loss = pieces.iter().map(|piece| piece.loss).sum();
            cell.scanned = self.clock;
        }
        scans
    }

    /// With `evict`, every vector gets a move.
    pub fn scan_all(&mut self, cells: &[u32], evict: bool) -> Vec<Scan> {
        let size = |cell: u32| self.members[cell as usize].len();
        let pieces: Vec<(u32, usize)> =
            cells.iter().flat_map(|&cell| (0..size(cell)).step_by(PIECE).map(move |first| (cell, first))).collect();
        let cost =
            |&cell: &u32| (size(cell) + 16) * (self.neighbours[cell as usize].len() + 8) * (self.sample.dims + 8);
        let work: usize = cells.iter().map(cost).sum();
        self.work += work as u64;
        let scan = |scratch: &mut Scratch, &(cell, first): &(u32, usize)| {
            vectorized!(Level::new(), self.sample.dims, |simd, dims| self.scan(simd, dims, cell, first, evict, scratch))
        };
        let pieces_per_task = ((pieces.len() << 19) / work.max(1)).max(1);
        pieces.par_iter().with_min_len(pieces_per_task).map_init(Scratch::default, scan).collect()
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, dims: usize, cell: u32, first: usize, evict: bool, scratch: &mut Scratch) -> Scan {
        let Scratch { block, candidates, factors, minima } = scratch;
        let members = &self.members[cell as usize];
        let centre = self.centre(cell, dims);
        let neighbours = self.neighbours[cell as usize].iter().copied();
        // Distances are taken from the cell's own centre, where f32 is at its most precise.
        candidates.pack(simd, &self.centres, centre, neighbours.filter(|&other| other != cell && self.is_live(other)));
        let cell_weight = self.cells[cell as usize].weight as f32;
        let typical = cell_weight / members.len() as f32;
        let factor = |&other: &u32| 1.0 / (1.0 + typical / self.cells[other as usize].weight as f32);
        factors.clear();
        factors.extend(candidates.ids.iter().map(factor));
        factors.resize(candidates.padded_len(), 1.0);

        let mut scan = Scan { cell, ..Scan::default() };
        for (index, members) in members[first..members.len().min(first + PIECE)].chunks(lanes(simd)).enumerate() {
            self.sample.fetch(members, dims);
            block.load(simd, &self.sample.values, centre, members);
            let rival = block.best_two::<S, false>(simd, dims, candidates, Some(factors), minima);
            let mut distortion = 0.0;
            let mut loss = 0.0;
            let mut leaving = 0_u32;
            for (lane, &member) in members.iter().enumerate() {
                let weight = self.sample.weights[member as usize];
                let own = block.norms[lane];
                distortion += weight * own;
                loss += weight * (rival.best[lane] - own);
                leaving |= u32::from(evict | (rival.best[lane] * (cell_weight - weight) < own * cell_weight)) << lane;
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
}
