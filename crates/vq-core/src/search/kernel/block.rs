//! Vectors in the form that the kernel reads.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x4};

use super::registers::{LINE, MAX_LANES, lanes, spill, to_cache_line};
use super::whole::{LENGTH, Pair, SHIFT, TINY};

/// Up to [`lanes`] vectors, transposed: a column holds one dimension of all the vectors.
#[derive(Default)]
pub(crate) struct Block {
    /// The columns, from `start` on.
    buffer: Vec<f32>,
    start: usize,
    /// Each vector's squared distance from the origin.
    pub norms: [f32; MAX_LANES],
    /// The [rounded](Self::round) columns, each of two dimensions, from `rounded_start` on.
    rounded: Vec<Pair>,
    rounded_start: usize,
    /// What 1 stands for in each rounded vector.
    pub(super) units: [f32; MAX_LANES],
    /// The share of its length by which rounding moved each vector.
    pub(super) blurs: [f32; MAX_LANES],
}

impl Block {
    /// Loads the rows `ids` of `vectors`, relative to `origin`. Spare lanes repeat the last row.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, vectors: &[f32], origin: &[f32], ids: &[u32]) {
        let dims = origin.len();
        let width = lanes(simd);
        self.buffer.resize(dims * width + LINE, 0.0);
        self.start = to_cache_line(&self.buffer);
        let columns = &mut self.buffer[self.start..][..dims * width];
        // Four dimensions of four vectors are transposed at a time.
        for first in (0..width).step_by(4) {
            let row = |lane: usize| &vectors[ids[(first + lane).min(ids.len() - 1)] as usize * dims..][..dims];
            let rows = [row(0), row(1), row(2), row(3)];
            for (quad, out) in columns.chunks_exact_mut(4 * width).enumerate().take(dims / 4) {
                let at = 4 * quad..4 * quad + 4;
                let (ac_low, ac_high) = f32x4::from_slice(simd, &rows[0][at.clone()])
                    .interleave(f32x4::from_slice(simd, &rows[2][at.clone()]));
                let (bd_low, bd_high) =
                    f32x4::from_slice(simd, &rows[1][at.clone()]).interleave(f32x4::from_slice(simd, &rows[3][at]));
                let low = ac_low.interleave(bd_low);
                let high = ac_high.interleave(bd_high);
                for (dim, column) in [low.0, low.1, high.0, high.1].into_iter().enumerate() {
                    column.store_slice(&mut out[dim * width + first..][..4]);
                }
            }
            for dim in dims / 4 * 4..dims {
                let column = [rows[0][dim], rows[1][dim], rows[2][dim], rows[3][dim]];
                columns[dim * width + first..][..4].copy_from_slice(&column);
            }
        }
        let mut norms = [S::f32s::splat(simd, 0.0); 2];
        for (column, &origin) in columns.chunks_exact_mut(width).zip(origin) {
            for (norm, half) in norms.iter_mut().zip(column.chunks_exact_mut(width / 2)) {
                let values = S::f32s::from_slice(simd, half) - origin;
                values.store_slice(half);
                *norm = values.mul_add(values, *norm);
            }
        }
        self.norms = spill::<S>(norms);
    }

    /// Rounds the loaded vectors to [whole numbers](super::whole).
    #[inline(always)]
    pub(super) fn round<S: Simd>(&mut self, simd: S, dims: usize) {
        let pairs = dims.div_ceil(2);
        self.rounded.resize(pairs * lanes(simd) + LINE, 0);
        self.rounded_start = to_cache_line(&self.rounded);
        let rounded = &mut self.rounded[self.rounded_start..][..pairs * lanes(simd)];
        let columns = &self.buffer[self.start..][..dims * lanes(simd)];
        let len = S::f32s::LEN;
        for half in [0..len, len..2 * len] {
            let units = (S::f32s::from_slice(simd, &self.norms[half.clone()]) + TINY).sqrt() / LENGTH;
            let scales = S::f32s::splat(simd, 1.0) / units;
            let mut moved = S::f32s::splat(simd, 0.0);
            for pair in 0..pairs {
                let mut bits = [S::u32s::splat(simd, 0); 2];
                for (dim, bits) in (2 * pair..dims).zip(&mut bits) {
                    let values = S::f32s::from_slice(simd, &columns[dim * 2 * len..][half.clone()]) * scales;
                    let lost = values - ((values + SHIFT) - SHIFT);
                    moved = lost.mul_add(lost, moved);
                    *bits = (values + SHIFT).to_bits();
                }
                let packed = bits[0] & 0xFFFF | bits[1] << 16;
                packed.store_slice(&mut rounded[pair * 2 * len..][half.clone()]);
            }
            units.store_slice(&mut self.units[half.clone()]);
            (moved.sqrt() / LENGTH).store_slice(&mut self.blurs[half]);
        }
    }

    #[inline(always)]
    pub(super) fn columns<S: Simd>(&self, simd: S, dims: usize) -> &[f32] {
        &self.buffer[self.start..][..dims * lanes(simd)]
    }

    #[inline(always)]
    pub(super) fn rounded_columns<S: Simd>(&self, simd: S, dims: usize) -> &[Pair] {
        &self.rounded[self.rounded_start..][..dims.div_ceil(2) * lanes(simd)]
    }
}
