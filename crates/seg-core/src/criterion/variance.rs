//! The paper's criterion, the rise in squared error, and Mumford and Shah's, which divides that rise by the border.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, f64x8};

use super::{Criterion, Region};
use crate::picture::values::MANY_BANDS;

/// The share of a mean by which rounding can move it. A larger margin prices more neighbours again.
const MARGIN: f64 = 1e-14;

/// The paper's C_ij: the rise in weighted squared error, N_i·N_j / (N_i + N_j) · Σ w_k (mean_k,i − mean_k,j)².
#[derive(Debug, Clone)]
pub struct Variance {
    /// The weight w_k of each band.
    pub weights: Vec<f64>,
}

impl Variance {
    /// Σ w_k (mean_k,a − mean_k,b)² · (N_a·N_b)². Unlike the paper's sums of squares, this form loses no digits by
    /// cancelling.
    #[inline(always)]
    fn scaled_distance(&self, a: Region, b: Region) -> f64 {
        if a.sums.len() < MANY_BANDS { self.sum_in_lanes(a, b) } else { self.sum_widely(a, b) }
    }

    /// The scaled distance, with the widest instructions that the processor has.
    #[inline(never)]
    fn sum_widely(&self, a: Region, b: Region) -> f64 {
        dispatch!(Level::new(), simd => self.sum_in_blocks(simd, a, b))
    }

    /// The scaled distance, eight bands at a time. Two sums take turns, so that no addition waits for the last.
    #[inline(always)]
    fn sum_in_blocks<S: Simd>(&self, simd: S, a: Region, b: Region) -> f64 {
        let mut sums = [f64x8::splat(simd, 0.0); 2];
        let blocks =
            self.weights.as_chunks::<8>().0.iter().zip(a.sums.as_chunks::<8>().0).zip(b.sums.as_chunks::<8>().0);
        for ((weights, sums_a), sums_b) in blocks {
            let difference = f64x8::from_slice(simd, sums_a) * b.pixels - f64x8::from_slice(simd, sums_b) * a.pixels;
            sums = [sums[1], sums[0] + f64x8::from_slice(simd, weights) * (difference * difference)];
        }
        let mut lanes = [0.0; 8];
        (sums[0] + sums[1]).store_slice(&mut lanes);
        let done = a.sums.len() / 8 * 8;
        let tail = (done..a.sums.len())
            .map(|band| self.weights[band] * (a.sums[band] * b.pixels - b.sums[band] * a.pixels).powi(2));
        ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
            + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
            + tail.sum::<f64>()
    }

    /// The scaled distance, in several running sums so that the bands can be vectorised. The order of additions is the
    /// same on every processor.
    #[inline(always)]
    fn sum_in_lanes(&self, a: Region, b: Region) -> f64 {
        /// The number of running sums. Another number would change the rounding of costs.
        const LANES: usize = 4;
        let term = |weight: f64, sum_a: f64, sum_b: f64| weight * (sum_a * b.pixels - sum_b * a.pixels).powi(2);
        let (weights, weights_tail) = self.weights[..a.sums.len()].as_chunks::<LANES>();
        let (sums_a, tail_a) = a.sums.as_chunks::<LANES>();
        let (sums_b, tail_b) = b.sums.as_chunks::<LANES>();
        // Adding to -0 changes nothing, so the compiler can drop it.
        let mut lanes = [-0.0; LANES];
        for ((weights, sums_a), sums_b) in weights.iter().zip(sums_a).zip(sums_b) {
            for lane in 0..LANES {
                lanes[lane] += term(weights[lane], sums_a[lane], sums_b[lane]);
            }
        }
        let tail = weights_tail.iter().zip(tail_a).zip(tail_b).map(|((&weight, &a), &b)| term(weight, a, b));
        (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]) + tail.sum::<f64>()
    }
}

impl Criterion for Variance {
    type Border = ();
    const IGNORES_OFFSETS: bool = true;
    const MERGES_FLAT_ZONES_FIRST: bool = true;
    const HAS_DRIFT: bool = true;

    #[inline(always)]
    fn cost(&self, a: Region, b: Region, (): ()) -> f64 {
        self.scaled_distance(a, b) / (a.pixels * b.pixels * (a.pixels + b.pixels))
    }

    /// How far the mean moved, plus a margin for rounding. The factor N_i·N_j / (N_i + N_j) only grows, up to N_j.
    fn drift(&self, before: Region, after: Region) -> f64 {
        let norm: f64 = after.sums.iter().zip(&self.weights).map(|(sum, weight)| weight * sum * sum).sum();
        self.scaled_distance(before, after).sqrt() / (before.pixels * after.pixels)
            + MARGIN * norm.sqrt() / after.pixels
    }
}

/// The rise in squared error for each unit of border removed. It gives far cleaner outlines than [`Variance`].
#[derive(Debug, Clone)]
pub struct MumfordShah(pub Variance);

impl Criterion for MumfordShah {
    type Border = f32;
    const IGNORES_OFFSETS: bool = true;
    const MERGES_FLAT_ZONES_FIRST: bool = true;
    const HAS_DRIFT: bool = true;

    #[inline(always)]
    fn cost(&self, a: Region, b: Region, border: f32) -> f64 {
        self.0.scaled_distance(a, b) / (a.pixels * b.pixels * (a.pixels + b.pixels) * f64::from(border))
    }

    fn drift(&self, before: Region, after: Region) -> f64 {
        self.0.drift(before, after)
    }
}
