//! Scoring one vector, which would leave all but one lane of a block idle. Here the dimensions lie across the lanes.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::registers::{MAX_LANES, TILE};
use super::rounded::Rounded;
use super::scorer::Scorer;
use super::whole::{Pair, Rounder, multiply_add};
use crate::search::arithmetic::squared_distance;

/// The cost of summing a register's lanes, counted in dimensions. A larger figure sends more work to the block kernel.
const SUMMING: usize = 192;
/// How many candidates are scored together, to keep the multipliers busy. Candidates are padded to whole tiles.
const TOGETHER: usize = TILE;

/// Whether a batch of `vectors` vectors is scored sooner one by one than as a block.
pub(crate) fn pays(vectors: usize, dims: usize) -> bool {
    vectors * (dims + SUMMING) < MAX_LANES / 2 * dims
}

/// Buffers that one thread reuses.
#[derive(Default)]
pub(crate) struct Single {
    pairs: Vec<Pair>,
    scores: Vec<f32>,
}

impl Single {
    /// Lists the ascending positions of all the `rounded` candidates that could be nearest to the vector.
    #[inline(always)]
    pub fn contenders<S: Simd>(&mut self, simd: S, vector: &[f32], origin: &[f32], rounded: &Rounded) -> Vec<usize> {
        let dims = vector.len();
        let norm = squared_distance(simd, vector, origin);
        self.pairs.clear();
        let (unit, blur) = Rounder::new(dims).round(simd, vector, norm, &mut self.pairs);
        // The zeros cancel whatever follows a candidate's row.
        self.pairs.resize(self.pairs.len().next_multiple_of(S::u32s::LEN), 0);

        let all = rounded.rows();
        self.scores.resize(rounded.padded_len(), 0.0);
        for (group, scores) in self.scores.as_chunks_mut::<TOGETHER>().0.iter_mut().enumerate() {
            let row = |index: usize| &all[(group * TOGETHER + index) * dims.div_ceil(2)..][..self.pairs.len()];
            let rows: [&[Pair]; TOGETHER] = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [S::i32s::splat(simd, 0); TOGETHER];
            for (at, own) in self.pairs.chunks_exact(S::u32s::LEN).enumerate() {
                let own = S::u32s::from_slice(simd, own);
                for index in 0..TOGETHER {
                    let theirs = S::u32s::from_slice(simd, &rows[index][at * S::u32s::LEN..][..S::u32s::LEN]);
                    sums[index] = multiply_add::<S>(own, theirs, sums[index]);
                }
            }
            for index in 0..TOGETHER {
                scores[index] = sums[index].reduce_sum() as f32;
            }
        }
        for ((score, own_unit), own_norm) in self.scores.iter_mut().zip(&rounded.units).zip(&rounded.plain.norms) {
            *score = *score * own_unit * unit + own_norm;
        }

        let registers = self.scores.chunks_exact(S::f32s::LEN);
        let mut least = S::f32s::splat(simd, registers.remainder().iter().copied().fold(f32::INFINITY, f32::min));
        for scores in registers {
            least = least.min(S::f32s::from_slice(simd, scores));
        }
        let least = least.reduce_min();
        let distance = least + norm;
        let error = rounded.plain.rounding_error(dims, norm, distance) + rounded.blur_error(norm, blur, distance);
        let limit = least + 3.0 * error;
        let mut contenders = Vec::new();
        for (first, scores) in (0..).step_by(MAX_LANES).zip(self.scores.chunks(MAX_LANES)) {
            // Unlike `any`, a fold has no early exit, so the compiler can vectorise it.
            if scores.iter().fold(false, |any, &score| any | (score <= limit)) {
                contenders.extend((first..).zip(scores).filter(|(_, score)| **score <= limit).map(|(at, _)| at));
            }
        }
        contenders
    }
}
