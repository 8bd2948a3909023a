//! Searching a whole codebook, with a shortcut for many codevectors in few dimensions.
//!
//! Some codevectors are pivots, each with a shortlist of those around it. A vector is compared with the pivots, then
//! with the nearest one's shortlist. The triangle inequality nearly always proves that no other codevector is nearer.

use rayon::prelude::*;

use crate::Vectors;
use crate::search::kernel::MAX_LANES;
use crate::search::nearest::{DOWN, Framed, Nearest, Searcher, Unusable};
use crate::search::reader::Reader;

/// How many shortlists a codevector is on, in 1 to 4 dimensions. Longer shortlists prove more labels, and take longer
/// to search.
const OVERLAP: [usize; 4] = [5, 7, 10, 18];
/// The smallest codebook that gets shortlists. For a smaller one, two searches cost more than one search of all.
const LEAST_SIZE: usize = 768;
/// The fewest vectors for each pivot. Fewer do not repay a shortlist, and leave the kernel's blocks part empty.
const VECTORS_A_PIVOT: usize = 64;
/// About how many multiplications make a task. Smaller tasks share the work more evenly, and cost more to hand out.
const PRODUCTS_A_TASK: usize = 1 << 22;
/// The fewest vectors in a task, however large the codebook, so that a task's buffers are used more than once.
const LEAST_VECTORS_A_TASK: usize = 512;
/// The most vectors in a task, however small the codebook, so that the threads share the work evenly.
const MOST_VECTORS_A_TASK: usize = 4096;
/// A set too small to make this many tasks of [`LEAST_VECTORS_A_TASK`] may be cut finer, so that no thread is idle.
const LEAST_TASKS: usize = 16;

/// A codebook with all that is needed to search it.
pub(crate) struct Index<'a> {
    pub framed: Framed<'a>,
    all: Searcher,
    /// Every `step`th codevector is a pivot.
    step: usize,
    pivots: Searcher,
    /// Each pivot's shortlist, and a radius around the pivot within which the shortlist lacks no codevector.
    shortlists: Vec<(Searcher, f32)>,
}

impl<'a> Index<'a> {
    /// Prepares a codebook for about `searches` vectors. It gets shortlists only if they pay for that many.
    pub fn new(framed: Framed<'a>, searches: usize) -> Self {
        let size = framed.size();
        // In more dimensions a shortlist would have to hold every codevector, so there are no pivots.
        let overlap = OVERLAP.get(framed.dims() - 1).copied().unwrap_or(size);
        let step = (size / overlap).isqrt().max(1);
        let pays = step > 1 && size >= LEAST_SIZE && searches >= VECTORS_A_PIVOT * size / step;
        let pivots: Vec<u32> = if pays { (0..size as u32).step_by(step).collect() } else { Vec::new() };
        let shortlists = pivots.par_iter().map(|&pivot| shortlist(&framed, pivot, overlap * step)).collect();
        Self {
            all: framed.searcher(0..size as u32),
            step,
            pivots: framed.searcher(pivots.into_iter()),
            shortlists,
            framed,
        }
    }

    /// How many of `count` vectors make one task.
    pub fn chunk(&self, count: usize) -> usize {
        let least = LEAST_VECTORS_A_TASK.min(count / LEAST_TASKS);
        let plain = (PRODUCTS_A_TASK / self.framed.values.len()).clamp(least.max(1), MOST_VECTORS_A_TASK);
        plain.max(VECTORS_A_PIVOT * self.shortlists.len()).next_multiple_of(MAX_LANES)
    }

    /// Calls `visit` with each row's nearest codevector, in any order.
    pub fn search(
        &self,
        reader: &mut Reader,
        vectors: &Vectors,
        rows: &[u32],
        mut visit: impl FnMut(u32, Nearest),
    ) -> Result<(), Unusable> {
        if self.shortlists.is_empty() {
            return reader.search(vectors, &self.framed, &self.all, rows, |row, found| visit(row, found.nearest));
        }
        let mut by_pivot = vec![(Vec::new(), Vec::new()); self.shortlists.len()];
        reader.search(vectors, &self.framed, &self.pivots, rows, |row, found| {
            let (rows, distances) = &mut by_pivot[(found.nearest.label / self.step as u32) as usize];
            rows.push(row);
            distances.push(found.nearest.own);
        })?;
        let mut unproven = Vec::new();
        for ((shortlist, radius), (rows, distances)) in self.shortlists.iter().zip(by_pivot) {
            let mut to_pivot = distances.into_iter();
            reader.search(vectors, &self.framed, shortlist, &rows, |row, found| {
                let distance = to_pivot.next().expect("each row has a distance to its pivot");
                // Every codevector that the shortlist lacks is at least this far from the vector.
                let beyond = (radius - distance) * DOWN;
                if found.nearest.own < beyond {
                    visit(row, Nearest { rival: found.nearest.rival.min(beyond), ..found.nearest });
                } else {
                    unproven.push(row);
                }
            })?;
        }
        reader.search(vectors, &self.framed, &self.all, &unproven, |row, found| visit(row, found.nearest))
    }
}

/// The `len` codevectors nearest to the pivot, and the distance to the next one.
fn shortlist(framed: &Framed, pivot: u32, len: usize) -> (Searcher, f32) {
    let mut by_distance: Vec<(u64, u32)> =
        (0..framed.size() as u32).map(|id| (framed.squared_distance(pivot, id).to_bits(), id)).collect();
    let (near, &mut (next, _), _) = by_distance.select_nth_unstable(len);
    near.sort_unstable_by_key(|&(_, id)| id);
    (framed.searcher(near.iter().map(|&(_, id)| id)), (f64::from_bits(next).sqrt() as f32).next_down())
}
