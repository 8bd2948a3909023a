//! Codebooks made of training vectors.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Vectors;

/// The first `limit` distinct vectors of positive weight, or all if there are fewer.
pub(crate) fn distinct_vectors(vectors: &Vectors, limit: usize) -> Vec<f64> {
    first_distinct(vectors, 0..vectors.len() as u32, limit)
}

/// The paper's start: `size` vectors drawn at random by row, skipping repeats of a value. Weights count as copies.
pub(crate) fn random_codebook(vectors: &Vectors, size: usize, seed: u64) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    if vectors.is_weighted() {
        // Sorting by exponential waiting times draws without replacement, in proportion to weight.
        let wait = |row: usize| (-(1.0 - rng.f64()).ln() / vectors.weight(row), row as u32);
        let mut order: Vec<(f64, u32)> = (0..vectors.len()).map(wait).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        return first_distinct(vectors, order.into_iter().map(|(_, row)| row), size);
    }
    // A Fisher-Yates shuffle that stores only the rows it has displaced.
    let (len, mut displaced) = (vectors.len() as u32, FxHashMap::default());
    let draw = |position: u32| {
        let (chosen, here) = (rng.u32(position..len), displaced.remove(&position).unwrap_or(position));
        if chosen == position { here } else { displaced.insert(chosen, here).unwrap_or(chosen) }
    };
    first_distinct(vectors, (0..len).map(draw), size)
}

fn first_distinct(vectors: &Vectors, rows: impl Iterator<Item = u32>, limit: usize) -> Vec<f64> {
    let mut rows = rows.filter(|&row| vectors.weight(row as usize) > 0.0);
    let (mut seen, mut found) = (FxHashSet::<Vec<u64>>::default(), Vec::new());
    let (mut batch, mut values, mut key) = (Vec::new(), Vec::new(), Vec::new());
    while seen.len() < limit {
        batch.clear();
        batch.extend(rows.by_ref().take(64));
        if batch.is_empty() {
            break;
        }
        vectors.read(&batch, &mut values);
        for vector in values.chunks_exact(vectors.dimensions()) {
            key.clear();
            // Adding zero turns -0 into 0.
            key.extend(vector.iter().map(|value| (value + 0.0).to_bits()));
            if seen.len() < limit && !seen.contains(&key) {
                seen.insert(key.clone());
                found.extend_from_slice(vector);
            }
        }
    }
    found
}
