//! What each cell holds, summed in f64 on the original values.

use fearless_simd::Level;
use rayon::prelude::*;

use crate::Vectors;
use crate::search::arithmetic::{exact_distance, update_each};
use crate::search::kernel::vectorized;
use crate::search::nearest::Nearest;

/// The fewest vectors in a chunk for each cell. Each chunk has a tally of its own, which would outweigh fewer vectors.
const VECTORS_A_CELL: usize = 16;
/// About the fewest values in a chunk. Smaller chunks share the work more evenly, and cost more to hand to threads.
const VALUES_A_CHUNK: usize = 1 << 16;
/// The fewest vectors in a chunk, so that long vectors do not make many small tallies.
const LEAST_CHUNK: usize = 1024;
/// How many chunks' tallies are held at a time for each thread. More balance the threads better, and take more memory.
const CHUNKS_A_THREAD: usize = 16;

/// The sums over one cell's vectors.
#[derive(Clone, Copy, Default)]
pub(crate) struct CellTally {
    pub weight: f64,
    /// D_j of the paper: the weighted squared distances to the cell's codevector.
    pub distortion: f64,
    /// The row that lies furthest from the codevector.
    pub furthest: u32,
    /// The squared distance from the codevector to the furthest row.
    pub reach: f64,
}

/// The sums of all cells.
#[derive(Clone)]
pub(crate) struct Tally {
    pub cells: Vec<CellTally>,
    /// Weighted sums of (vector − codevector). Unlike plain sums they keep their precision at a large offset.
    pub offsets: Vec<f64>,
    dims: usize,
}

impl Tally {
    /// Counts all cells.
    pub fn of(vectors: &Vectors, codebook: &[f64], nearest: &[Nearest]) -> Self {
        let size = codebook.len() / vectors.dimensions();
        let mut tally = Self::new(size, vectors.dimensions());
        tally.recount(vectors, codebook, nearest, &vec![true; size]);
        tally
    }

    fn new(size: usize, dims: usize) -> Self {
        Self { cells: vec![CellTally::default(); size], offsets: vec![0.0; size * dims], dims }
    }

    pub fn distortion(&self) -> f64 {
        self.cells.iter().map(|cell| cell.distortion).sum()
    }

    pub fn mse(&self) -> f64 {
        self.distortion() / (self.cells.iter().map(|cell| cell.weight).sum::<f64>() * self.dims as f64)
    }

    /// Counts the `stale` cells anew. Chunks have a fixed size and are added in order, whatever the thread count.
    pub fn recount(&mut self, vectors: &Vectors, codebook: &[f64], nearest: &[Nearest], stale: &[bool]) {
        let size = self.cells.len();
        let dims = self.dims;
        let chunk = (VECTORS_A_CELL * size).max(VALUES_A_CHUNK / (dims + 4)).max(LEAST_CHUNK);
        for cell in (0..size).filter(|&cell| stale[cell]) {
            self.cells[cell] = CellTally::default();
            self.offsets[cell * dims..][..dims].fill(0.0);
        }
        let wave = CHUNKS_A_THREAD * chunk * rayon::current_num_threads();
        for (wave_index, nearest) in nearest.chunks(wave).enumerate() {
            let count = |(index, nearest): (usize, &[Nearest])| {
                Self::count(vectors, codebook, wave_index * wave + index * chunk, nearest, stale)
            };
            let parts: Vec<Self> = nearest.par_chunks(chunk).enumerate().map(count).collect();
            parts.iter().for_each(|part| self.add(part));
        }
    }

    /// The tally of one chunk, which begins at the row `first`. Only the vectors of `stale` cells are counted.
    fn count(vectors: &Vectors, codebook: &[f64], first: usize, nearest: &[Nearest], stale: &[bool]) -> Self {
        let mut tally = Self::new(stale.len(), vectors.dimensions());
        let mut rows = vec![0; nearest.len()];
        let mut values = Vec::new();
        // Every row is written, but only a wanted one is kept, which takes no branch.
        let mut wanted = 0;
        for (row, nearest) in (first..).zip(nearest) {
            rows[wanted] = row as u32;
            wanted += usize::from(stale[nearest.label as usize] & (vectors.weight(row) > 0.0));
        }
        for rows in rows[..wanted].chunks(vectors.batch()) {
            vectors.read(rows, &mut values);
            vectorized!(Level::new(), tally.dims, |_simd, dims| {
                for (&row, vector) in rows.iter().zip(values.chunks_exact(dims)) {
                    let label = nearest[row as usize - first].label as usize;
                    let weight = vectors.weight(row as usize);
                    let codevector = &codebook[label * dims..][..dims];
                    let offsets = &mut tally.offsets[label * dims..][..dims];
                    update_each(offsets, vector, codevector, |offset, value, centre| {
                        offset + weight * (value - centre)
                    });
                    let reach = exact_distance(vector, codevector);
                    tally.cells[label].add(&CellTally { weight, distortion: weight * reach, furthest: row, reach });
                }
            })
        }
        tally
    }

    fn add(&mut self, part: &Self) {
        for (cell, more) in part.cells.iter().enumerate().filter(|(_, more)| more.weight > 0.0) {
            self.cells[cell].add(more);
            let at = cell * self.dims..(cell + 1) * self.dims;
            self.offsets[at.clone()].iter_mut().zip(&part.offsets[at]).for_each(|(sum, more)| *sum += more);
        }
    }
}

impl CellTally {
    #[inline(always)]
    fn add(&mut self, more: &Self) {
        self.weight += more.weight;
        self.distortion += more.distortion;
        if more.reach > self.reach {
            (self.furthest, self.reach) = (more.furthest, more.reach);
        }
    }
}
