//! Arithmetic on single vectors, in blocks: a compiler's own unrolling never starts on rows this short.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x8};

/// Sums `term` over the coordinates of equally long vectors.
macro_rules! sum_over {
    ($simd:expr, $len:expr, |$($x:ident),*| $term:expr) => {{
        let len = $len;
        let mut total = 0.0;
        $(let $x = &$x[..len];)*
        if len >= 8 {
            let mut sums = [f32x8::splat($simd, 0.0); 2];
            for block in 0..len / 8 {
                $(let $x = f32x8::from_slice($simd, &$x.as_chunks::<8>().0[block]);)*
                sums = [sums[1], sums[0] + $term];
            }
            total = (sums[0] + sums[1]).reduce_sum();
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

/// (vector − origin) · direction.
#[inline(always)]
pub(crate) fn projection<S: Simd>(simd: S, vector: &[f32], origin: &[f32], direction: &[f32]) -> f32 {
    sum_over!(simd, vector.len(), |vector, origin, direction| (vector - origin) * direction)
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
        // Stops the compiler from also vectorising across blocks, with shuffles that cost more than they save.
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
    }
    for ((out, &a), &b) in out_tail.iter_mut().zip(a_tail).zip(b_tail) {
        *out = update(*out, a, b);
    }
}

/// The distance that decides close calls and is reported. Its order of additions is the same on every processor.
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
