//! Keeping the two least values in each lane.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// In each lane, the two least values so far and the position of the least.
#[derive(Clone, Copy)]
pub(super) struct Ranking<S: Simd> {
    pub best: S::f32s,
    pub second: S::f32s,
    /// The bits of a `u32`, held among f32 so that selecting them needs no other kind of instruction. They are never
    /// computed with, and are read with `to_bits`.
    pub position: S::f32s,
}

impl<S: Simd> Ranking<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let nothing = S::f32s::splat(simd, f32::INFINITY);
        Self { best: nothing, second: nothing, position: S::f32s::splat(simd, 0.0) }
    }

    #[inline(always)]
    pub fn enter(&mut self, simd: S, values: S::f32s, position: usize) {
        self.position =
            values.simd_lt(self.best).select(S::f32s::splat(simd, f32::from_bits(position as u32)), self.position);
        self.second = self.second.min(self.best.max(values));
        self.best = self.best.min(values);
    }
}
