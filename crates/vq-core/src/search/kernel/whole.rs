//! Vectors and candidates rounded to 16-bit whole numbers, which x86 multiplies twice as fast as f32.
//!
//! Each is scaled to one length, and two coordinates share the bits of an f32, so the kernel's layout stays the same.
//! How far rounding moved each one is measured, which bounds the error.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::{Block, Candidates, MAX_LANES, lanes};
use crate::search::arithmetic::{squared_distance, update_each};

/// No coordinate then overflows i16, and no product i32.
const LENGTH: f32 = 32_000.0;
/// Added to squared norms, whose smallest terms may have vanished.
const TINY: f32 = 1e-30;
/// Adding this rounds to a whole number, and leaves it in the low bits.
const SHIFT: f32 = (3 << 22) as f32;

/// Whether the quicker multiplications outweigh the rounding.
pub(crate) fn pays(dims: usize, candidates: usize) -> bool {
    cfg!(target_arch = "x86_64") && dims >= 16 && candidates >= 48
}

/// Rounds one vector at a time.
pub(super) struct Rounder {
    scaled: Vec<f32>,
    whole: Vec<f32>,
}

impl Rounder {
    pub fn new(dims: usize) -> Self {
        Self { scaled: vec![0.0; dims], whole: vec![0.0; dims.next_multiple_of(2)] }
    }

    /// Adds the words of a vector of this squared norm. Returns what 1 stands for in them, and the share of its length
    /// by which rounding moved it.
    #[inline(always)]
    pub fn round<S: Simd>(&mut self, simd: S, vector: &[f32], norm: f32, words: &mut Vec<f32>) -> (f32, f32) {
        let Self { scaled, whole } = self;
        let unit = if norm.is_finite() { (norm + TINY).sqrt() / LENGTH } else { 1.0 };
        let scale = unit.recip();
        update_each(scaled, vector, vector, |_, value, _| value * scale);
        update_each(&mut whole[..vector.len()], scaled, scaled, |_, value, _| (value + SHIFT) - SHIFT);
        let word = |[low, high]: &[f32; 2]| (low + SHIFT).to_bits() & 0xFFFF | (high + SHIFT).to_bits() << 16;
        words.extend(whole.as_chunks().0.iter().map(word).map(f32::from_bits));
        (unit, squared_distance(simd, scaled, whole).sqrt() / LENGTH)
    }
}

impl Candidates {
    #[inline(always)]
    pub fn rounded<S: Simd>(&self, simd: S, dims: usize) -> Self {
        let mut rows: Vec<f32> = Vec::with_capacity(self.padded_len() * dims.div_ceil(2) + 2 * MAX_LANES);
        let start = rows.as_ptr().align_offset(64).min(16);
        rows.resize(start, 0.0);
        let mut units = Vec::new();
        let mut blur = 0.0_f32;
        let mut rounder = Rounder::new(dims);
        for (row, &norm) in self.rows.chunks_exact(dims).zip(&self.norms) {
            // A row is −2c.
            let (unit, own_blur) = rounder.round(simd, row, 4.0 * norm, &mut rows);
            units.push(unit);
            blur = blur.max(own_blur);
        }
        // A single vector's last register reaches beyond the last row.
        rows.resize(rows.len() + MAX_LANES, 0.0);
        Self { rows, start, units, blur, norms: self.norms.clone(), ids: self.ids.clone(), ..*self }
    }

    /// A bound on what rounding adds to the [error](Self::rounding_error) in a squared distance, for a vector of this
    /// squared norm that rounding moved by the share `blur`.
    #[inline(always)]
    pub fn blur_error(&self, norm: f32, blur: f32, distance: f32) -> f32 {
        // Two bounds on 2|x||c|, as in `rounding_error`.
        let norm = norm + TINY;
        let by_largest = 2.0 * norm.sqrt() * (self.largest_norm + TINY).sqrt();
        let by_distance = 3.0 * norm + distance.abs();
        1.03 * (blur + self.blur) * if by_largest < by_distance { by_largest } else { by_distance }
    }
}

impl Block {
    #[inline(always)]
    pub fn round<S: Simd>(&mut self, simd: S, dims: usize) {
        let columns = &mut self.buffer[self.start..][..dims * lanes(simd)];
        let len = S::f32s::LEN;
        for half in [0..len, len..2 * len] {
            let units = (S::f32s::from_slice(simd, &self.norms[half.clone()]) + TINY).sqrt() / LENGTH;
            let scales = S::f32s::splat(simd, 1.0) / units;
            let mut moved = S::f32s::splat(simd, 0.0);
            for word in 0..dims.div_ceil(2) {
                let mut bits = [S::u32s::splat(simd, 0); 2];
                for (dim, bits) in (2 * word..dims).zip(&mut bits) {
                    let values = S::f32s::from_slice(simd, &columns[dim * 2 * len..][half.clone()]) * scales;
                    let lost = values - ((values + SHIFT) - SHIFT);
                    moved = lost.mul_add(lost, moved);
                    *bits = (values + SHIFT).to_bits();
                }
                S::f32s::from_bits(bits[0] & 0xFFFF | bits[1] << 16)
                    .store_slice(&mut columns[word * 2 * len..][half.clone()]);
            }
            units.store_slice(&mut self.units[half.clone()]);
            (moved.sqrt() / LENGTH).store_slice(&mut self.blurs[half]);
        }
    }
}
