//! Work in tasks of a fixed size, on all threads.
//!
//! The work is a `dyn Fn`, so rayon's machinery is compiled once for each type of result, and not once for each caller,
//! number type and criterion.

use std::ops::Range;

use rayon::prelude::*;

/// The result of each run of `size` items, in order.
pub(crate) fn map_runs<T: Send>(items: Range<usize>, size: usize, work: &(dyn Fn(Range<usize>) -> T + Sync)) -> Vec<T> {
    let run = |index: usize| items.start + index * size..items.end.min(items.start + (index + 1) * size);
    let mut results = Vec::new();
    (0..items.len().div_ceil(size)).into_par_iter().map(|index| work(run(index))).collect_into_vec(&mut results);
    results
}

/// Gives `work` each run of `size` values, with the index of the run's first value.
pub(crate) fn fill_runs<T: Send>(out: &mut [T], size: usize, work: &(dyn Fn(usize, &mut [T]) + Sync)) {
    out.par_chunks_mut(size).enumerate().for_each(|(index, run)| work(index * size, run));
}
