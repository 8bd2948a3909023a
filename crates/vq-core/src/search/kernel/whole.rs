//! Rounding vectors to 16-bit whole numbers, which x86 multiplies twice as fast as f32.
//!
//! Each vector is first scaled to one length. How far rounding then moves it is measured, which bounds the error.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use crate::search::arithmetic::{squared_distance, update_each};

/// Two neighbouring coordinates as `i16`, the first in the low half. A pair fills one lane, as an f32 does.
///
/// `Pair` is an alias and not a struct, because registers are loaded safely only from slices of plain numbers.
pub(super) type Pair = u32;

/// The length to which vectors are scaled. A greater one would overflow `i16`, and a smaller one rounds more coarsely.
pub(super) const LENGTH: f32 = 32_000.0;
/// An allowance that is added to squared norms, whose smallest terms may have vanished.
pub(super) const TINY: f32 = 1e-30;
/// Adding `SHIFT` to an f32 rounds it to a whole number, and leaves that number in the low bits.
pub(super) const SHIFT: f32 = (3 << 22) as f32;

/// Adds to each lane of `sums` the dot product of that lane's [pairs](Pair) in `a` and `b`.
#[inline(always)]
pub(super) fn multiply_add<S: Simd>(a: S::u32s, b: S::u32s, sums: S::i32s) -> S::i32s {
    a.bitcast::<S::i16s>().pairwise_dot_product(b.bitcast::<S::i16s>()) + sums
}

/// Whether the quicker multiplications outweigh the time that rounding takes.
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

    /// Appends to `pairs` a vector whose squared norm is `norm`. Returns its unit, which is what 1 stands for in the
    /// pairs, and its blur, which is the share of its length by which rounding moved it.
    #[inline(always)]
    pub fn round<S: Simd>(&mut self, simd: S, vector: &[f32], norm: f32, pairs: &mut Vec<Pair>) -> (f32, f32) {
        let Self { scaled, whole } = self;
        let unit = if norm.is_finite() { (norm + TINY).sqrt() / LENGTH } else { 1.0 };
        let scale = unit.recip();
        update_each(scaled, vector, vector, |_, value, _| value * scale);
        update_each(&mut whole[..vector.len()], scaled, scaled, |_, value, _| (value + SHIFT) - SHIFT);
        let pair = |[low, high]: &[f32; 2]| (low + SHIFT).to_bits() & 0xFFFF | (high + SHIFT).to_bits() << 16;
        pairs.extend(whole.as_chunks().0.iter().map(pair));
        (unit, squared_distance(simd, scaled, whole).sqrt() / LENGTH)
    }
}
