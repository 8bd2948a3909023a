//! How the kernel's work is laid out in SIMD registers.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// How many codevectors are scored together. More keep the multipliers busier, but six with two registers of vectors
/// make twelve sums, and AVX2 has no registers for more.
pub(super) const TILE: usize = 6;
/// The most vectors in a block, on any processor.
pub(crate) const MAX_LANES: usize = 32;
/// How many 32-bit values fill a cache line.
pub(super) const LINE: usize = 16;

/// One value for each vector of a block.
pub(crate) type Lanes<S> = [<S as Simd>::f32s; 2];

/// Runs `$body` with the given SIMD level, and with a constant `$dims` where loops would be too short to pay.
macro_rules! vectorized {
    ($level:expr, $count:expr, |$simd:ident, $dims:ident| $body:expr) => {
        match $count {
            2 => fearless_simd::dispatch!($level, $simd => { let $dims = 2_usize; $body }),
            3 => fearless_simd::dispatch!($level, $simd => { let $dims = 3_usize; $body }),
            $dims => fearless_simd::dispatch!($level, $simd => $body),
        }
    };
}
pub(crate) use vectorized;

/// How many vectors make a block: as many as fill two registers.
#[inline(always)]
pub(crate) fn lanes<S: Simd>(_: S) -> usize {
    2 * S::f32s::LEN
}

/// Copies a block's values out of the registers. The rest of the array is zero.
#[inline(always)]
pub(crate) fn spill<S: Simd>(values: Lanes<S>) -> [f32; MAX_LANES] {
    let mut out = [0.0; MAX_LANES];
    store::<S>(values, &mut out);
    out
}

/// Writes a block's values to the front of `out`.
#[inline(always)]
pub(super) fn store<S: Simd>(values: Lanes<S>, out: &mut [f32]) {
    values[0].store_slice(&mut out[..S::f32s::LEN]);
    values[1].store_slice(&mut out[S::f32s::LEN..2 * S::f32s::LEN]);
}

/// Loads a block's values from the front of `values`.
#[inline(always)]
pub(super) fn fill<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    let len = S::f32s::LEN;
    [S::f32s::from_slice(simd, &values[..len]), S::f32s::from_slice(simd, &values[len..2 * len])]
}

/// The positions of a mask's set bits, ascending.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// How many 32-bit values to skip at the front of a buffer to reach a cache line, so that no load spans two lines.
#[inline(always)]
pub(super) fn to_cache_line<T>(buffer: &[T]) -> usize {
    buffer.as_ptr().align_offset(64).min(LINE)
}
