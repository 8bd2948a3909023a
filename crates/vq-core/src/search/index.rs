//! Searching a whole codebook, with a shortcut for many codevectors in few dimensions.
//!
//! Some codevectors are pivots, each with a shortlist of those around it. A vector is compared with the pivots, then
//! with the nearest one's shortlist. The triangle inequality nearly always proves that no other codevector is nearer.

use rayon::prelude::*;

use crate::Vectors;
use crate::search::kernel::MAX_LANES;
use crate::search::nearest::{DOWN, Framed, Nearest, Searcher, Unusable};
use crate::search::reader::Reader;

/// For 1 to 4 dimensions, how many shortlists a codevector is on.
const OVERLAP: [usize; 4] = [5, 7, 10, 18];
/// The shortcut needs this many codevectors to pay, and this many vectors for each pivot.
const LEAST_SIZE: usize = 768;
const VECTORS_A_PIVOT: usize = 64;
/// A task should outweigh handing it to a thread, and be short enough to share the work evenly.
const PRODUCTS_A_TASK: usize = 1 << 22;
const VECTORS_A_TASK: [usize; 2] = [512, 4096];
/// Fewer vectors than would fill so many tasks are cut finer.
const LEAST_TASKS: usize = 16;

pub(crate) struct Index<'a> {
    pub framed: Framed<'a>,
    all: Searcher,
    /// Every `step`th codevector is a pivot.
    step: usize,
    pivots: Searcher,
    /// Each with a distance from its pivot within which it lacks no codevector.
    shortlists: Vec<(Searcher, f32)>,
}

impl<'a> Index<'a> {
    /// For about `searches` vectors.
    pub fn new(framed: Framed<'a>, searches: usize) -> Self {
        let size = framed.size();
        let overlap = OVERLAP.get(framed.dims() - 1).copied().unwrap_or(size);
        let step = (size / overlap).isqrt().max(1);
        let pays = step > 1 && size >= LEAST_SIZE && searches >= VECTORS_A_PIVOT * size / step;
        let pivots: Vec<u32> = (0..size as u32).step_by(step).take_while(|_| pays).collect();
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
        let least = VECTORS_A_TASK[0].min(count / LEAST_TASKS);
        let plain = (PRODUCTS_A_TASK / self.framed.values.len()).clamp(least.max(1), VECTORS_A_TASK[1]);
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
                let beyond = to_pivot.next().map_or(0.0, |distance| (radius - distance) * DOWN);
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
