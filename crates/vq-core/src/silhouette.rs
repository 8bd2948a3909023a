//! How well clusters stand apart (Rousseeuw, 1987).

use ndarray::Array2;

use crate::{Error, Vectors, distances};

/// The most vectors that are judged, evenly spaced. More give a steadier score, but the table of distances grows with
/// the square of their number.
const SAMPLE: usize = 2500;

/// The distances among some vectors, from which any labelling of them can be judged.
#[derive(Debug, Clone)]
pub struct Silhouette {
    rows: Vec<u32>,
    weights: Vec<f64>,
    distances: Array2<f64>,
}

impl Silhouette {
    /// Measures the distances among a sample of the vectors.
    pub fn new(vectors: &Vectors) -> Result<Self, Error> {
        vectors.check_shape()?;
        vectors.check_values()?;
        let (rows, sample) = vectors.some(SAMPLE);
        let weights = rows.iter().map(|&row| vectors.weight(row as usize)).collect();
        Ok(Self { rows, weights, distances: distances(&Vectors::new(sample.view()), sample.view())? })
    }

    /// The mean of (b − a) / max(a, b), where a is a vector's mean distance within its cell, and b its mean distance to
    /// the nearest other cell. The score is near 1 for clusters far apart, and 0 for a single cluster. `labels` must
    /// hold a label for each vector.
    pub fn score(&self, labels: &[u32]) -> f64 {
        let labels: Vec<usize> =
            self.rows.iter().filter_map(|&row| Some(*labels.get(row as usize)? as usize)).collect();
        let mut sizes = vec![0.0; labels.iter().max().map_or(0, |last| last + 1)];
        labels.iter().zip(&self.weights).for_each(|(&label, weight)| sizes[label] += weight);
        let mut total = 0.0;
        for ((&own, weight), distances) in labels.iter().zip(&self.weights).zip(self.distances.outer_iter()) {
            let mut sums = vec![0.0; sizes.len()];
            for ((&label, weight), distance) in labels.iter().zip(&self.weights).zip(distances) {
                sums[label] += weight * distance;
            }
            let within = sums[own] / (sizes[own] - weight);
            let others = (0..sizes.len()).filter(|&cell| cell != own && sizes[cell] > 0.0);
            let beside = others.map(|cell| sums[cell] / sizes[cell]).fold(f64::INFINITY, f64::min);
            // A vector that is alone in its cell, or that has no other cell, counts as 0.
            let own_score = (beside - within) / within.max(beside);
            total += if own_score.is_finite() { weight * own_score } else { 0.0 };
        }
        total / self.weights.iter().sum::<f64>()
    }
}
