//! Vectors in the form that the kernel reads.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x4};

use super::{MAX_LANES, lanes, spill};

/// Up to [`lanes`] vectors, transposed.
#[derive(Default)]
pub(crate) struct Block {
    pub(super) buffer: Vec<f32>,
    /// Where in the buffer the columns begin: at a cache line, so that no load spans two.
    pub(super) start: usize,
    /// Each vector's squared distance from the origin.
    pub norms: [f32; MAX_LANES],
    /// Once [rounded](super::whole): what 1 stands for in each vector.
    pub(super) units: [f32; MAX_LANES],
    /// The share of its length by which rounding moved each vector.
    pub blurs: [f32; MAX_LANES],
}

impl Block {
    /// Takes the rows `ids` of `vectors`, relative to `origin`. Spare lanes repeat the last one.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, vectors: &[f32], origin: &[f32], ids: &[u32]) {
        let dims = origin.len();
        let width = lanes(simd);
        self.buffer.resize(dims * width + 16, 0.0);
        self.start = self.buffer.as_ptr().align_offset(64).min(16);
        let columns = &mut self.buffer[self.start..][..dims * width];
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
}
