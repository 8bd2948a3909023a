//! Where a method starts.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::search::arithmetic::exact_distance;
use crate::values::to_array;
use crate::{Error, Vectors, nearest};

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
    let len = vectors.len() as u32;
    let mut displaced = FxHashMap::default();
    let draw = |position: u32| {
        let chosen = rng.u32(position..len);
        let here = displaced.remove(&position).unwrap_or(position);
        if chosen == position { here } else { displaced.insert(chosen, here).unwrap_or(chosen) }
    };
    first_distinct(vectors, (0..len).map(draw), size)
}

/// Reorders the codebook, so that each codevector takes the row of the codevector of `start` that is closest to it.
pub(crate) fn in_order_of(start: &[f64], codebook: &[f64], dims: usize) -> Result<Vec<f64>, Error> {
    /// The most rounds of matching, each of which costs a search. A codevector that is still unmatched has moved too
    /// far to matter, and takes any free row.
    const ROUNDS: usize = 4;
    let row = |values: &[f64], index: usize| values[index * dims..][..dims].to_vec();
    let rows = |values: &[f64], indices: &[usize]| {
        to_array(&indices.iter().flat_map(|&index| row(values, index)).collect::<Vec<_>>(), dims)
    };
    let mut places: Vec<usize> = (0..start.len() / dims).collect();
    let mut unplaced = places.clone();
    let mut chosen = vec![None; places.len()];
    let mut is_taken = vec![false; places.len()];
    for _ in 0..ROUNDS {
        if places.is_empty() {
            break;
        }
        // Each open place asks for its nearest free codevector, and the closest of rival claims wins.
        let wishes = nearest(&Vectors::new(rows(start, &places).view()), rows(codebook, &unplaced).view(), None)?;
        let claim = |(&place, wish): (&usize, u32)| {
            let cell = unplaced[wish as usize];
            (exact_distance(&row(start, place), &row(codebook, cell)), place, cell)
        };
        let mut claims: Vec<(f64, usize, usize)> = places.iter().zip(wishes).map(claim).collect();
        claims.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (_, place, cell) in claims {
            if !is_taken[cell] {
                is_taken[cell] = true;
                chosen[place] = Some(cell);
            }
        }
        places.retain(|&place| chosen[place].is_none());
        unplaced.retain(|&cell| !is_taken[cell]);
    }
    let mut ordered = Vec::with_capacity(codebook.len());
    for cell in chosen {
        let cell = cell.or_else(|| unplaced.pop()).expect("there are as many codevectors as places");
        ordered.extend(row(codebook, cell));
    }
    Ok(ordered)
}

/// The first `limit` distinct vectors of positive weight, in the order of `rows`.
fn first_distinct(vectors: &Vectors, rows: impl Iterator<Item = u32>, limit: usize) -> Vec<f64> {
    let mut rows = rows.filter(|&row| vectors.weight(row as usize) > 0.0);
    let mut seen = FxHashSet::<Vec<u64>>::default();
    let mut found = Vec::new();
    let mut batch = Vec::new();
    let mut values = Vec::new();
    let mut key = Vec::new();
    while seen.len() < limit {
        batch.clear();
        batch.extend(rows.by_ref().take(vectors.batch()));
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
