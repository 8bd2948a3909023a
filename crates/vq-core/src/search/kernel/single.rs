//! Scoring one vector, which would leave all but one lane of a block idle. Here the dimensions lie across the lanes.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::whole::Rounder;
use super::{Candidates, MAX_LANES, TILE, multiply_add};
use crate::search::arithmetic::squared_distance;

/// Summing a register's lanes costs as much as multiplying so many more dimensions.
const SUMMING: usize = 192;
/// So many candidates are scored together, to keep the multipliers busy.
const TOGETHER: usize = TILE;

/// Whether so many vectors are scored sooner one by one than as a block.
pub(crate) fn pays(vectors: usize, dims: usize) -> bool {
    vectors * (dims + SUMMING) < MAX_LANES / 2 * dims
}

/// Buffers that one thread reuses.
#[derive(Default)]
pub(crate) struct Single {
    words: Vec<f32>,
    scores: Vec<f32>,
}

impl Single {
    /// Lists the ascending positions of all the `rounded` candidates that could be nearest to the vector.
    #[inline(always)]
    pub fn contenders<S: Simd>(&mut self, simd: S, vector: &[f32], origin: &[f32], rounded: &Candidates) -> Vec<usize> {
        let dims = vector.len();
        let norm = squared_distance(simd, vector, origin);
        self.words.clear();
        let (unit, blur) = Rounder::new(dims).round(simd, vector, norm, &mut self.words);
        // The zeros cancel whatever follows a candidate's row.
        self.words.resize(self.words.len().next_multiple_of(S::f32s::LEN), 0.0);

        let all = &rounded.rows[rounded.start..];
        self.scores.resize(rounded.padded_len(), 0.0);
        for (group, scores) in self.scores.as_chunks_mut::<TOGETHER>().0.iter_mut().enumerate() {
            let row = |index: usize| &all[(group * TOGETHER + index) * dims.div_ceil(2)..][..self.words.len()];
            let rows: [&[f32]; TOGETHER] = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [S::f32s::splat(simd, 0.0); TOGETHER];
            for (at, own) in self.words.chunks_exact(S::f32s::LEN).enumerate() {
                let own = S::f32s::from_slice(simd, own);
                for index in 0..TOGETHER {
                    let theirs = S::f32s::from_slice(simd, &rows[index][at * S::f32s::LEN..][..S::f32s::LEN]);
                    sums[index] = multiply_add::<S, true>(own, theirs, sums[index]);
                }
            }
            for index in 0..TOGETHER {
                scores[index] = sums[index].bitcast::<S::i32s>().reduce_sum() as f32;
            }
        }
        for ((score, own_unit), own_norm) in self.scores.iter_mut().zip(&rounded.units).zip(&rounded.norms) {
            *score = *score * own_unit * unit + own_norm;
        }

        let registers = self.scores.chunks_exact(S::f32s::LEN);
        let mut least = S::f32s::splat(simd, registers.remainder().iter().copied().fold(f32::INFINITY, f32::min));
        for scores in registers {
            least = least.min(S::f32s::from_slice(simd, scores));
        }
        let least = least.reduce_min();
        let error = rounded.rounding_error(dims, norm, least + norm) + rounded.blur_error(norm, blur, least + norm);
        let limit = least + 3.0 * error;
        let mut contenders = Vec::new();
        for (first, scores) in (0..).step_by(MAX_LANES).zip(self.scores.chunks(MAX_LANES)) {
            if scores.iter().fold(false, |any, &score| any | (score <= limit)) {
                contenders.extend((first..).zip(scores).filter(|(_, score)| **score <= limit).map(|(at, _)| at));
            }
        }
        contenders
    }
}
