//! The criterion for radar intensity.

use super::{Criterion, Region};

/// For radar intensity, whose noise is multiplicative: the rise in Σ w_k · N · ln(mean_k).
#[derive(Debug, Clone)]
pub struct Speckle {
    /// The weight w_k of each band.
    pub weights: Vec<f64>,
    /// A small number that is added to every mean, since the logarithm of 0 is not finite.
    pub floor: f64,
}

impl Speckle {
    #[inline(always)]
    fn log_mean(&self, sum: f64, pixels: f64) -> f64 {
        (sum / pixels + self.floor).ln()
    }
}

/// A region keeps t_k = ln(mean_k), so that a cost takes one logarithm a band.
///
/// For each unit by which one region's t_k changes, band k's part c of its cost with n pixels changes by at most c +
/// √(2·n·w_k·c), and more pixels only raise the cost. The term c gives the shrinking of √cost, and the root gives its
/// drift.
impl Criterion for Speckle {
    type Border = ();
    const MERGES_FLAT_ZONES_FIRST: bool = true;
    const HAS_DRIFT: bool = true;

    #[inline(always)]
    fn cost(&self, a: Region, b: Region, (): ()) -> f64 {
        let rise = |band: usize| {
            let merged = self.log_mean(a.sums[band] + b.sums[band], a.pixels + b.pixels);
            self.weights[band] * (a.pixels * (merged - a.extra[band]) + b.pixels * (merged - b.extra[band]))
        };
        (0..a.sums.len()).map(rise).sum::<f64>().max(0.0)
    }

    #[inline(always)]
    fn extra(&self, bands: usize) -> usize {
        bands
    }

    #[inline(always)]
    fn start(&self, _: usize, values: &[f64], extra: &mut [f64]) {
        extra.iter_mut().zip(values).for_each(|(log, &value)| *log = self.log_mean(value, 1.0));
    }

    #[inline(always)]
    fn join(&self, a: Region, b: Region, (): (), extra: &mut [f64]) {
        for (band, log) in extra.iter_mut().enumerate() {
            *log = self.log_mean(a.sums[band] + b.sums[band], a.pixels + b.pixels);
        }
    }

    fn drift(&self, before: Region, after: Region) -> f64 {
        /// What rounding can take off the root of a cost. A larger margin prices more neighbours again.
        const MARGIN: f64 = 1e-9;
        let squares = log_changes(before, after).zip(&self.weights).map(|(change, weight)| weight * change * change);
        (squares.sum::<f64>() / 2.0).sqrt() + MARGIN
    }

    fn shrink(&self, before: Region, after: Region) -> f64 {
        (-log_changes(before, after).fold(0.0, f64::max) / 2.0).exp()
    }
}

fn log_changes(before: Region, after: Region) -> impl Iterator<Item = f64> {
    before.extra.iter().zip(after.extra).map(|(before, after)| (after - before).abs())
}
