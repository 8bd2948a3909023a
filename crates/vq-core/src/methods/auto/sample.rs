//! The f32 copy of the vectors, or of a weighted sample of them, that the search works on.

use std::hash::Hasher;
use std::hint::select_unpredictable;
use std::ops::Range;

use fastrand::Rng;
use fearless_simd::Level;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use crate::partition::{Cells, Job};
use crate::search::kernel::vectorized;

/// The most values that are taken to stay in the second cache. Fetching ahead only slows a sample that does.
const CACHED_VALUES: usize = 1 << 18;

/// Weighted vectors that stand for the training set.
pub(super) struct Sample {
    pub dims: usize,
    /// The vectors, one after another, in the frame's coordinates.
    pub values: Vec<f32>,
    /// The vectors' weights, which are positive, and scaled so that a typical one is near 1.
    pub weights: Vec<f32>,
    /// Each vector's row in the training set.
    pub rows: Vec<u32>,
    /// Whether no vector was left out.
    pub is_whole: bool,
}

impl Sample {
    /// About `count` vectors, drawn in proportion to their weight.
    pub fn by_weight(job: Job, count: usize, rng: &mut Rng) -> Self {
        let total = job.vectors.total_weight();
        let drawn = draw(job, count, rng, |row| job.vectors.weight(row) / total);
        let (rows, weights) = drawn.into_iter().flatten().unzip();
        Self::copy(job, rows, weights, count)
    }

    /// About `count` vectors, favouring small cells and far vectors. The sample is sorted by cell, so that a cell's
    /// vectors lie together in memory.
    pub fn by_importance(cells: &Cells, count: usize, rng: &mut Rng) -> Self {
        let job = cells.job;
        let squared = |row: usize| job.vectors.weight(row) * f64::from(cells.nearest[row].own).powi(2);
        let sums: Vec<f64> = stretches(job.vectors.len()).map(|rows| rows.map(squared).sum()).collect();
        let total: f64 = sums.iter().sum();
        let label = |row: usize| cells.nearest[row].label as usize;
        let of_cell =
            |row: usize| job.vectors.weight(row) / (cells.tally.cells[label(row)].weight * cells.size() as f64);
        let drawn = draw(job, count, rng, |row| 0.5 * (squared(row) / total + of_cell(row)));

        // A counting sort puts the drawn rows in the order of their cells.
        let mut next = vec![0; cells.size() + 1];
        drawn.iter().flatten().for_each(|&(row, _)| next[label(row as usize) + 1] += 1);
        (0..cells.size()).for_each(|cell| next[cell + 1] += next[cell]);
        let mut rows = vec![0; next[cells.size()]];
        let mut weights = vec![0.0; next[cells.size()]];
        for (row, weight) in drawn.into_iter().flatten() {
            let slot = &mut next[label(row as usize)];
            (rows[*slot], weights[*slot]) = (row, weight);
            *slot += 1;
        }
        Self::copy(job, rows, weights, count)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn vector(&self, index: u32, dims: usize) -> &[f32] {
        &self.values[index as usize * dims..][..dims]
    }

    /// Touches each cache line of some scattered vectors, so that the memory fetches them all at once.
    #[inline(always)]
    pub fn fetch(&self, members: &[u32], dims: usize) {
        /// How many f32 values fill a cache line.
        const LINE: usize = 16;
        if dims >= 2 * LINE && self.values.len() > CACHED_VALUES {
            let mut bits = 0;
            for &member in members {
                (0..dims / LINE).for_each(|line| bits ^= self.vector(member, dims)[line * LINE].to_bits());
            }
            std::hint::black_box(bits);
        }
    }

    /// Reads the drawn rows into a sample. `count` is the number of vectors that was asked for.
    fn copy(job: Job, rows: Vec<u32>, weights: Vec<f32>, count: usize) -> Self {
        let dims = job.vectors.dimensions();
        let batch = job.vectors.batch();
        let mut values = vec![0.0; rows.len() * dims];
        let batches = values.par_chunks_mut(batch * dims).zip(rows.par_chunks(batch)).with_min_len(8);
        batches.for_each_init(Vec::new, |wide, (out, rows)| {
            job.vectors.read(rows, wide);
            vectorized!(Level::new(), dims, |_simd, dims| job.frame.enter(wide, dims, out))
        });
        let mut sample = Self { dims, values, weights, rows, is_whole: count >= job.vectors.len() };
        sample.fold_repeats();
        sample
    }

    /// Replaces the repeats of a vector within each stretch by one vector with their summed weight.
    fn fold_repeats(&mut self) {
        let dims = self.dims;
        let stretch = stretch(self.len());
        let stretches = (
            self.values.par_chunks_mut(stretch * dims),
            self.weights.par_chunks_mut(stretch),
            self.rows.par_chunks_mut(stretch),
        );
        let kept: Vec<usize> =
            stretches.into_par_iter().map(|(values, weights, rows)| fold_stretch(values, weights, rows)).collect();
        let mut len = 0;
        for (first, kept) in (0..).step_by(stretch).zip(kept) {
            if first > len {
                self.values.copy_within(first * dims..(first + kept) * dims, len * dims);
                self.weights.copy_within(first..first + kept, len);
                self.rows.copy_within(first..first + kept, len);
            }
            len += kept;
        }
        self.values.truncate(len * dims);
        self.weights.truncate(len);
        self.rows.truncate(len);
    }
}

/// Folds the repeats in one stretch, moves the distinct vectors to its front, and returns their number. A clash of
/// fingerprints could only blunt the search, since the last steps are exact.
fn fold_stretch(values: &mut [f32], weights: &mut [f32], rows: &mut [u32]) -> usize {
    let len = rows.len();
    let dims = values.len() / rows.len();
    // Folding is skipped if a probe from the middle finds few repeats.
    let probe = (len / 16).min(2048);
    let distinct: FxHashSet<u64> =
        values.chunks_exact(dims).skip((len - probe) / 2).take(probe).map(fingerprint).collect();
    if distinct.len() * 10 >= probe * 9 {
        return len;
    }
    let mut slots = FxHashMap::with_capacity_and_hasher(len / 2, FxBuildHasher);
    let mut sums = Vec::with_capacity(len);
    for index in 0..len {
        let vector = index * dims..(index + 1) * dims;
        let slot = *slots.entry(fingerprint(&values[vector.clone()])).or_insert(sums.len());
        if slot == sums.len() {
            sums.push(0.0);
            values.copy_within(vector, slot * dims);
            rows[slot] = rows[index];
        }
        sums[slot] += f64::from(weights[index]);
    }
    weights.iter_mut().zip(&sums).for_each(|(weight, &sum)| *weight = sum as f32);
    sums.len()
}

fn fingerprint(vector: &[f32]) -> u64 {
    let mut hasher = FxHasher::default();
    vector.iter().for_each(|value| hasher.write_u32(value.to_bits()));
    hasher.finish()
}

/// Draws each row with a chance of `count` × its `share`, evenly along the data, and weights it to undo that chance.
fn draw(job: Job, count: usize, rng: &mut Rng, share: impl Fn(usize) -> f64 + Sync) -> Vec<Vec<(u32, f32)>> {
    let len = job.vectors.len();
    let seed = rng.u64(..);
    let unit = len.min(count) as f64 / job.vectors.total_weight();
    let draw_from = |rows: Range<usize>| {
        let mut drawn = Vec::new();
        let mut rng = Rng::with_seed(seed ^ (rows.start as u64) << 16);
        let mut take = |(row, chance): (usize, f64)| {
            drawn.push((row as u32, ((job.vectors.weight(row) * unit / chance) as f32).max(1e-12)));
        };
        // The pivotal method: rows pool their chances on one of them, and one is taken whenever the pool is full.
        let mut held = (0, 0.0);
        let mut pool = 0.0;
        for row in rows.filter(|&row| job.vectors.weight(row) > 0.0) {
            let chance = if count >= len { 1.0 } else { count as f64 * share(row) };
            if chance >= 1.0 {
                take((row, 1.0));
                continue;
            }
            pool += chance;
            if pool < 1.0 {
                held = select_unpredictable(rng.f64() * pool < chance, (row, chance), held);
            } else {
                let pair = [held, (row, chance)];
                let taken = usize::from(rng.f64() * (2.0 - pool) >= 1.0 - chance);
                take(pair[taken]);
                (held, pool) = (pair[1 - taken], pool - 1.0);
            }
        }
        if rng.f64() < pool {
            take(held);
        }
        drawn
    };
    stretches(len).map(draw_from).collect()
}

/// Cuts `len` rows into runs that do not depend on the thread count.
fn stretches(len: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    let stretch = stretch(len);
    (0..len).into_par_iter().step_by(stretch).map(move |first| first..len.min(first + stretch))
}

/// How many of `len` vectors make one task.
fn stretch(len: usize) -> usize {
    len.div_ceil(128).max(1 << 14)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::Vectors;
    use crate::run::Run;
    use crate::search::frame::Frame;

    #[test]
    fn every_row_is_drawn_as_often_as_its_chance_says() {
        let chances = [0.95, 0.1, 0.8, 0.75, 0.02, 1.0, 0.38];
        let data = Array2::<f32>::zeros((7 * 8000, 1));
        let job =
            Job { vectors: &Vectors::new(data.view()), frame: &Frame::new(&[0.0], 1, 0.0), run: &Run::new(None, None) };
        let mut drawn = [0.0; 7];
        for (row, _) in draw(job, 32_000, &mut Rng::with_seed(1), |row| chances[row % 7] / 32_000.0).concat() {
            drawn[row as usize % 7] += 1.0 / 8000.0;
        }
        assert!(drawn.iter().zip(chances).all(|(drawn, chance)| (drawn - chance).abs() < 0.015), "{drawn:?}");
    }
}
