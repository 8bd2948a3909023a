//! Arithmetic on single vectors, in blocks: a compiler's own unrolling never starts on rows this short.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x8, f32x16};

/// The shortest vector that is summed in blocks of 16. For shorter ones, adding up the lanes costs more than it saves.
const WIDE: usize = 32;

/// Sums `term` over the coordinates of equally long vectors.
macro_rules! sum_over {
    ($simd:expr, $len:expr, |$($x:ident),*| $term:expr) => {{
        let len = $len;
        let mut total = 0.0;
        $(let $x = &$x[..len];)*
        if len >= WIDE {
            let mut sums = [f32x16::splat($simd, 0.0); 2];
            for block in 0..len / 16 {
                $(let $x = f32x16::from_slice($simd, &$x.as_chunks::<16>().0[block]);)*
                // Two sums take turns, so that an addition need not wait for the one before.
                sums = [sums[1], sums[0] + $term];
            }
            total = (sums[0] + sums[1]).reduce_sum();
        }
        let done = if len >= WIDE { len / 16 * 2 } else { 0 };
        if len / 8 > done {
            let mut sums = f32x8::splat($simd, 0.0);
            for block in done..len / 8 {
                $(let $x = f32x8::from_slice($simd, &$x.as_chunks::<8>().0[block]);)*
                sums += $term;
            }
            total += sums.reduce_sum();
        }
        for dim in len / 8 * 8..len {
            $(let $x = $x[dim];)*
            total += $term;
        }
        total
    }};
}

#[inline(always)]
pub(crate) fn squared_distance<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    sum_over!(simd, a.len(), |a, b| (a - b) * (a - b))
}

/// The dot product (vector − origin) · direction.
#[inline(always)]
pub(crate) fn projection<S: Simd>(simd: S, vector: &[f32], origin: &[f32], direction: &[f32]) -> f32 {
    sum_over!(simd, vector.len(), |vector, origin, direction| (vector - origin) * direction)
}

/// Adds `share` × (vector − origin) to the sums, and returns the squared length of that offset.
#[inline(always)]
pub(crate) fn add_offset<S: Simd>(simd: S, sums: &mut [f32], share: f32, vector: &[f32], origin: &[f32]) -> f32 {
    let (blocks, tail) = sums.as_chunks_mut::<16>();
    let done = 16 * blocks.len();
    let mut squares = f32x16::splat(simd, 0.0);
    for ((sums, vector), origin) in blocks.iter_mut().zip(vector.as_chunks::<16>().0).zip(origin.as_chunks::<16>().0) {
        let offset = f32x16::from_slice(simd, vector) - f32x16::from_slice(simd, origin);
        squares = offset.mul_add(offset, squares);
        offset.mul_add(share, f32x16::from_slice(simd, sums)).store_slice(sums);
    }
    let (vector, origin) = (&vector[done..], &origin[done..]);
    update_each(tail, vector, origin, |sum, value, origin| sum + share * (value - origin));
    squared_distance(simd, vector, origin) + if done > 0 { squares.reduce_sum() } else { 0.0 }
}

/// Sets each `out[i]` to `update(out[i], a[i], b[i])`.
#[inline(always)]
pub(crate) fn update_each<T: Copy, A: Copy, B: Copy>(out: &mut [T], a: &[A], b: &[B], update: impl Fn(T, A, B) -> T) {
    let ((a_blocks, a_tail), (b_blocks, b_tail)) = (a[..out.len()].as_chunks::<8>(), b[..out.len()].as_chunks::<8>());
    let (out_blocks, out_tail) = out.as_chunks_mut::<8>();
    for ((out, &a), &b) in out_blocks.iter_mut().zip(a_blocks).zip(b_blocks) {
        let mut block = *out;
        for lane in 0..8 {
            block[lane] = update(block[lane], a[lane], b[lane]);
        }
        *out = block;
        // The fence stops the compiler from also vectorising across blocks, with shuffles that cost more than they
        // save.
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
    }
    for ((out, &a), &b) in out_tail.iter_mut().zip(a_tail).zip(b_tail) {
        *out = update(*out, a, b);
    }
}

/// The squared distance that decides close calls and is reported. Every processor adds its terms in one order.
#[inline(always)]
pub(crate) fn exact_distance(a: &[f64], b: &[f64]) -> f64 {
    let ((a_blocks, a_tail), (b_blocks, b_tail)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let tail: f64 = a_tail.iter().zip(b_tail).map(|(a, b)| (a - b) * (a - b)).sum();
    if a_blocks.is_empty() {
        return tail;
    }
    let mut sums = [0.0; 8];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..8 {
            sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane]);
        }
    }
    sums.iter().sum::<f64>() + tail
}
