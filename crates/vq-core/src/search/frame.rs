//! The coordinates in which f32 work is done.

use crate::Vectors;
use crate::search::arithmetic::{exact_distance, update_each};

/// A shift to the data's median and a scale by a power of two. Offsets and extreme units then cost f32 no precision.
#[derive(Clone)]
pub(crate) struct Frame {
    centre: Vec<f64>,
    pub scale: f64,
}

impl Frame {
    /// How many vectors give the median. The centre need only lie among the data, so more would take longer for no
    /// gain.
    const TYPICAL: usize = 63;

    /// Centres on the median of the `typical` vectors. `magnitude` is the largest value that any codevector can hold.
    pub fn new(typical: &[f64], dims: usize, magnitude: f64) -> Self {
        let step = (typical.len() / dims).div_ceil(Self::TYPICAL);
        let mut column = Vec::new();
        let median = |dim: usize| {
            column.clear();
            column.extend(typical[dim..].iter().step_by(step * dims));
            let middle = column.len() / 2;
            *column.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        // 2^30 leaves room both for sums of squares and for values far below the largest.
        let exponent = if magnitude > 0.0 { 30 - magnitude.log2().ceil() as i32 } else { 0 };
        Self { centre: (0..dims).map(median).collect(), scale: 2f64.powi(exponent.min(500)) }
    }

    /// The frame of a training set whose largest absolute value is `magnitude`.
    pub fn of(vectors: &Vectors, magnitude: f64) -> Self {
        let typical: Vec<u32> = (0..vectors.len() as u32).step_by(vectors.len().div_ceil(Self::TYPICAL)).collect();
        Self::new(&vectors.gather(&typical), vectors.dimensions(), magnitude)
    }

    /// Converts vectors from the data's units to the frame's.
    #[inline(always)]
    pub fn enter(&self, vectors: &[f64], dims: usize, out: &mut [f32]) {
        let scale = self.scale;
        for (vector, out) in vectors.chunks_exact(dims).zip(out.chunks_exact_mut(dims)) {
            update_each(out, vector, &self.centre, |_, value, centre| ((value - centre) * scale) as f32);
        }
    }

    /// The squared distance from the centre, in the data's units.
    pub fn squared_norm(&self, vector: &[f64]) -> f64 {
        exact_distance(vector, &self.centre)
    }

    /// Converts one vector from the frame's units back to the data's.
    pub fn leave(&self, vector: &[f64]) -> impl Iterator<Item = f64> {
        vector.iter().zip(&self.centre).map(|(value, centre)| value / self.scale + centre)
    }
}
