//! The f32 copy of the vectors, or of a weighted sample of them, that the search works on.

use std::hash::Hasher;

use fastrand::Rng;
use fearless_simd::Level;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use crate::cells::{Cells, Job};
use crate::kernel::vectorized;

pub(super) struct Sample {
    pub dims: usize,
    /// Rows in the frame's coordinates.
    pub values: Vec<f32>,
    /// Positive, and scaled so that a typical one is near 1.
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
        Self::copy(job, drawn, count)
    }

    /// About `count` vectors, favouring small cells and far vectors. Those of one cell lie together in memory.
    pub fn by_importance(cells: &Cells, count: usize, rng: &mut Rng) -> Self {
        let job = cells.job;
        let squared = |row: usize| job.vectors.weight(row) * f64::from(cells.nearest[row].own).powi(2);
        let total: f64 = (0..job.vectors.len()).map(squared).sum();
        let label = |row: usize| cells.nearest[row].label as usize;
        let of_cell =
            |row: usize| job.vectors.weight(row) / (cells.tally.cells[label(row)].weight * cells.size() as f64);
        let drawn = draw(job, count, rng, |row| 0.5 * (squared(row) / total + of_cell(row)));

        let mut next = vec![0; cells.size() + 1];
        drawn.iter().for_each(|&(row, _)| next[label(row as usize) + 1] += 1);
        (0..cells.size()).for_each(|cell| next[cell + 1] += next[cell]);
        let mut by_cell = vec![(0, 0.0); drawn.len()];
        for entry in drawn {
            let slot = &mut next[label(entry.0 as usize)];
            by_cell[*slot] = entry;
            *slot += 1;
        }
        Self::copy(job, by_cell, count)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn vector(&self, index: u32, dims: usize) -> &[f32] {
        &self.values[index as usize * dims..][..dims]
    }

    fn copy(job: Job, drawn: Vec<(u32, f32)>, count: usize) -> Self {
        let (dims, batch) = (job.vectors.dimensions(), job.vectors.batch());
        let (rows, weights): (Vec<u32>, Vec<f32>) = drawn.into_iter().unzip();
        let mut values = vec![0.0; rows.len() * dims];
        let batches = values.par_chunks_mut(batch * dims).zip(rows.par_chunks(batch)).with_min_len(8);
        batches.for_each_init(Vec::new, |wide, (out, rows)| {
            job.vectors.read(rows, wide);
            vectorized!(Level::new(), dims, |_simd, dims| job.frame.enter(wide, dims, out))
        });
        let mut sample = Self { dims, values, weights, rows, is_whole: count >= job.vectors.len() };
        if sample.repeats_are_common() {
            sample.fold_repeats();
        }
        sample
    }

    fn fingerprint(&self, index: usize) -> u64 {
        let mut hasher = FxHasher::default();
        self.vector(index as u32, self.dims).iter().for_each(|value| hasher.write_u32(value.to_bits()));
        hasher.finish()
    }

    fn repeats_are_common(&self) -> bool {
        let probe = (self.len() / 16).min(2048);
        let first = (self.len() - probe) / 2;
        let distinct: FxHashSet<u64> = (first..first + probe).map(|index| self.fingerprint(index)).collect();
        distinct.len() * 10 < probe * 9
    }

    /// Keeps one of each value, with the summed weight. A clash of fingerprints could only blunt the search.
    fn fold_repeats(&mut self) {
        let (mut kept, dims) = (FxHashMap::<u64, (u32, f64)>::default(), self.dims);
        for index in 0..self.len() {
            let next = kept.len();
            let (slot, weight) = kept.entry(self.fingerprint(index)).or_insert((next as u32, 0.0));
            *weight += f64::from(self.weights[index]);
            if *slot as usize == next {
                self.values.copy_within(index * dims..(index + 1) * dims, next * dims);
                self.rows[next] = self.rows[index];
            }
        }
        kept.values().for_each(|&(slot, weight)| self.weights[slot as usize] = weight as f32);
        self.values.truncate(kept.len() * dims);
        self.weights.truncate(kept.len());
        self.rows.truncate(kept.len());
    }
}

/// Draws each row with a chance of `count` × its `share`, evenly along the data, and weights it to undo that chance.
fn draw(job: Job, count: usize, rng: &mut Rng, share: impl Fn(usize) -> f64) -> Vec<(u32, f32)> {
    let len = job.vectors.len();
    let unit = len.min(count) as f64 / job.vectors.total_weight();
    let mut drawn = Vec::with_capacity(len.min(count) + 1);
    let (mut covered, mut next) = (0.0, rng.f64());
    for row in (0..len).filter(|&row| job.vectors.weight(row) > 0.0) {
        let chance = if count >= len { 1.0 } else { count as f64 * share(row) };
        if chance < 1.0 {
            covered += chance;
            if covered <= next {
                continue;
            }
            next = next.floor() + 1.0 + rng.f64();
        }
        drawn.push((row as u32, ((job.vectors.weight(row) * unit / chance.min(1.0)) as f32).max(1e-12)));
    }
    drawn
}
