//! Scoring a few short vectors, as a product quantiser's queries are. Here the codevectors lie across the lanes.

use fearless_simd::Simd;
use fearless_simd::prelude::*;
use ndarray::ArrayView2;

use super::ranking::Ranking;
use super::registers::{MAX_LANES, fill, lanes};
use crate::values::nearest_f32;

/// A codebook in groups of [`MAX_LANES`] codevectors, each group dimension by dimension.
#[derive(Debug)]
pub(crate) struct Transposed(Vec<[f32; MAX_LANES]>);

impl Transposed {
    /// Transposes a codebook. Returns `None` unless f32 holds every value exactly.
    pub fn of(codevectors: ArrayView2<f64>) -> Option<Self> {
        if codevectors.iter().any(|&value| nearest_f32(value) != value) {
            return None;
        }
        let (size, dims) = codevectors.dim();
        // The places that fill up the last group are nearest to nothing.
        let mut columns = vec![[f32::INFINITY; MAX_LANES]; size.div_ceil(MAX_LANES) * dims];
        for ((id, dim), &value) in codevectors.indexed_iter() {
            columns[id / MAX_LANES * dims + dim][id % MAX_LANES] = value as f32;
        }
        Some(Self(columns))
    }

    /// The nearest codevector, or `None` if the call is too close for f32.
    #[inline(always)]
    pub fn nearest<S: Simd>(&self, simd: S, vector: &[f32]) -> Option<u32> {
        let len = S::f32s::LEN;
        let mut ranking = Ranking::new(simd);
        for (first, group) in (0..).step_by(MAX_LANES).zip(self.0.chunks_exact(vector.len())) {
            for lane in (0..MAX_LANES).step_by(lanes(simd)) {
                let mut sums = [S::f32s::splat(simd, 0.0); 2];
                for (column, &value) in group.iter().zip(vector) {
                    let column = fill(simd, &column[lane..]);
                    let offsets = [column[0] - value, column[1] - value];
                    sums = [offsets[0].mul_add(offsets[0], sums[0]), offsets[1].mul_add(offsets[1], sums[1])];
                }
                ranking.enter(simd, sums[0], first + lane);
                ranking.enter(simd, sums[1], first + lane + len);
            }
        }

        // The vector and the codebook are exact in f32, so each rounding is relative to the distance, unless it
        // underflows.
        let limit = ranking.best.reduce_min() * (1.0 + 2.0 * (vector.len() + 2) as f32 * f32::EPSILON) + 1e-30;
        let best = ranking.best.simd_le(limit).to_bitmask();
        let second = ranking.second.simd_le(limit).to_bitmask();
        // The call is clear if just one codevector lies within the limit.
        let is_clear = best.is_power_of_two() && second == 0 && limit.is_finite();
        let lane = best.trailing_zeros();
        is_clear.then(|| ranking.position.as_slice()[lane as usize].to_bits() + lane)
    }
}
