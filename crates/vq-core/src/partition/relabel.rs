//! The partition step, with an exact shortcut.
//!
//! A vector whose codevector did not move away needs comparing only with the codevectors that moved. Bounds on each
//! vector's distances extend that to codevectors that moved a little: they cannot have come near enough to matter.

use fearless_simd::Level;
use rayon::prelude::*;

use crate::partition::Job;
use crate::run::Run;
use crate::search::arithmetic::exact_distance;
use crate::search::index::Index;
use crate::search::nearest::{DOWN, Framed, Nearest, UP, Unusable};
use crate::search::reader::Reader;
use crate::{Error, Vectors};

/// One codevector in `MOVERS_ONE_IN` counts as a mover. With more movers, fewer vectors need a whole search, but the
/// other vectors' search of the movers takes longer.
const MOVERS_ONE_IN: usize = 8;
/// About one vector in `OPEN_ONE_IN` needs a whole search when all codevectors drift. The estimate decides whether
/// shortlists are worth building.
const OPEN_ONE_IN: usize = 4;

/// How far the codevectors moved, in the frame's units.
pub(crate) struct Drift {
    /// An upper bound on each codevector's drift, which is 0 only if the codevector is unchanged.
    pub each: Vec<f32>,
    /// The few codevectors that moved furthest, in ascending order.
    movers: Vec<u32>,
    /// The largest drift of any codevector.
    most: f32,
    /// The largest drift of a codevector that is not a mover.
    most_of_the_rest: f32,
}

impl Drift {
    pub fn between(old: &[f64], new: &[f64], job: Job) -> Self {
        let dims = job.vectors.dimensions();
        let length = |(old, new): (&[f64], &[f64])| {
            if old == new { 0.0 } else { ((exact_distance(old, new).sqrt() * job.frame.scale) as f32).next_up() }
        };
        let each: Vec<f32> = old.chunks_exact(dims).zip(new.chunks_exact(dims)).map(length).collect();
        let mut movers: Vec<u32> = (0..each.len() as u32).filter(|&cell| each[cell as usize] > 0.0).collect();
        movers.sort_by(|&a, &b| each[b as usize].total_cmp(&each[a as usize]));
        let drift_at = |rank: usize| movers.get(rank).map_or(0.0, |&cell| each[cell as usize]);
        // If few codevectors moved, all of them count as movers, and the other cells' vectors need no whole search.
        let few = if 3 * movers.len() <= each.len() { movers.len() } else { each.len().div_ceil(MOVERS_ONE_IN) };
        let most = drift_at(0);
        let most_of_the_rest = drift_at(few);
        movers.truncate(few);
        movers.sort_unstable();
        Self { each, movers, most, most_of_the_rest }
    }
}

/// Searches the whole codebook for every vector.
pub(crate) fn label_all(vectors: &Vectors, all: &Index, run: &Run) -> Result<Vec<Nearest>, Error> {
    let mut nearest = vec![Nearest::default(); vectors.len()];
    for_each_chunk(vectors, run, all.chunk(vectors.len()), &mut nearest, |reader, first, nearest| {
        let rows: Vec<u32> = (first..first + nearest.len() as u32).collect();
        all.search(reader, vectors, &rows, |row, found| nearest[(row - first) as usize] = found)
    })?;
    Ok(nearest)
}

/// Brings the labels up to date after a drift, and returns the cells that lost or gained a vector.
pub(crate) fn relabel(job: Job, codebook: &[f64], drift: &Drift, nearest: &mut [Nearest]) -> Result<Vec<u32>, Error> {
    let framed = Framed::new(Level::new(), job.frame, codebook.into(), job.vectors.dimensions());
    let whole_searches = if drift.most_of_the_rest > 0.0 { nearest.len() / OPEN_ONE_IN } else { 0 };
    let all = Index::new(framed, whole_searches);
    let movers = all.framed.searcher(drift.movers.iter().copied());
    let changed = for_each_chunk(job.vectors, job.run, all.chunk(nearest.len()), nearest, |reader, first, nearest| {
        let (near_movers, mut open) = loosen_bounds(drift, first, nearest);
        reader.search(job.vectors, &all.framed, &movers, &near_movers, |row, mover| {
            let held = &mut nearest[(row - first) as usize];
            if mover.nearest.label == held.label {
                *held = Nearest { rival: held.rival.min(mover.nearest.rival), ..mover.nearest };
            } else if held.own < mover.least {
                held.rival = held.rival.min(mover.least);
            } else {
                open.push(row);
            }
        })?;
        let mut changed = Vec::new();
        all.search(reader, job.vectors, &open, |row, found| {
            let held = std::mem::replace(&mut nearest[(row - first) as usize], found);
            if held.label != found.label {
                changed.extend([held.label, found.label]);
            }
        })?;
        Ok(changed)
    })?;
    Ok(changed.concat())
}

/// Widens each vector's bounds by the drift. Returns the rows that only a mover could take, and the rows that any
/// codevector could take.
fn loosen_bounds(drift: &Drift, first: u32, nearest: &mut [Nearest]) -> (Vec<u32>, Vec<u32>) {
    let mut near_movers = vec![0; nearest.len()];
    let mut open = vec![0; nearest.len()];
    let mut near_count = 0;
    let mut open_count = 0;
    for (row, held) in (first..).zip(nearest) {
        held.own = (held.own + drift.each[held.label as usize]) * UP;
        let from_any = (held.rival - drift.most) * DOWN;
        let from_rest = (held.rival - drift.most_of_the_rest) * DOWN;
        let safe = held.own < from_any;
        // A label is exact among the codevectors that stayed, even where it was too close a call for the bounds.
        let nothing_else_moved = (drift.most_of_the_rest == 0.0) & (drift.each[held.label as usize] == 0.0);
        let safe_from_rest = (held.own < from_rest) | nothing_else_moved;
        held.rival = if safe { from_any } else { from_rest };
        // The row is written to both lists and counted only where it belongs, because a branch would be mispredicted.
        (near_movers[near_count], open[open_count]) = (row, row);
        near_count += usize::from(safe_from_rest & !safe);
        open_count += usize::from(!safe_from_rest);
    }
    near_movers.truncate(near_count);
    open.truncate(open_count);
    (near_movers, open)
}

/// Calls `work` on all threads, with the first row and the labels of each run of `chunk` vectors.
fn for_each_chunk<T: Send>(
    vectors: &Vectors,
    run: &Run,
    chunk: usize,
    nearest: &mut [Nearest],
    work: impl Fn(&mut Reader, u32, &mut [Nearest]) -> Result<T, Unusable> + Sync,
) -> Result<Vec<T>, Error> {
    // The error is `None` for an unusable value, which is then looked for once and in order.
    let work = |reader: &mut Reader, (index, nearest): (usize, &mut [Nearest])| {
        run.check().map_err(Some)?;
        work(reader, (index * chunk) as u32, nearest).map_err(|Unusable| None)
    };
    let results: Result<_, _> = if nearest.len() <= chunk {
        work(&mut Reader::default(), (0, nearest)).map(|result| vec![result])
    } else {
        nearest.par_chunks_mut(chunk).enumerate().map_init(Reader::default, work).collect()
    };
    results.map_err(|error| error.unwrap_or_else(|| vectors.first_fault()))
}
