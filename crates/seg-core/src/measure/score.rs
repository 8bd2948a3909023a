//! How well each level of a tree suits its picture, so that one can be chosen.
//!
//! The score is the objective function of Espindola and others (2006): variance within the regions, plus likeness
//! between neighbouring regions as Moran's I. A level that is too coarse has much variance, and one that is too fine
//! much likeness. Both are on fixed scales here, so that the choice does not depend on which levels are tried.

use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::error::check_length;
use crate::{Error, Merge, Statistics};

/// The levels that are tried each time that the count halves. More take longer, and fewer may step over the best level.
const LEVELS_AN_OCTAVE: f64 = 16.0;
/// The fewest regions of a level that is tried. With fewer, Moran's I says nothing.
const FEWEST: usize = 4;
/// The weight of a negative Moran's I. Merging makes neighbours ever more unlike, also once the true regions are gone,
/// so a larger weight favours levels that are too coarse.
const UNLIKENESS_WEIGHT: f64 = 0.05;

/// One level's figures.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Score {
    /// The number of regions.
    pub regions: usize,
    /// The share of the picture's variance that lies within regions.
    pub variance: f64,
    /// Moran's I of the regions' means, from about −1 to 1.
    pub likeness: f64,
    /// The score that variance and likeness make together. The least is best.
    pub total: f64,
}

/// The scores of a level, and of coarser ones down to a few regions.
///
/// `statistics`, `means` and `pairs` are the level's, as from [`weighted_means`](crate::weighted_means) and
/// [`Faces`](crate::Faces). `merges` are [the merges above the level](crate::Tree::merges_above).
pub fn scores(
    statistics: &Statistics,
    means: ArrayView2<f64>,
    pairs: &[[u32; 2]],
    merges: &[Merge],
) -> Result<Vec<Score>, Error> {
    let count = statistics.regions();
    check_length("the table of means", means.nrows(), count)?;
    let names_others = pairs.as_flattened().iter().any(|&label| !(1..=count).contains(&(label as usize)))
        || (count..).zip(merges).any(|(made, merge)| merge.regions.iter().any(|&region| region as usize >= made));
    if names_others {
        return Err(Error::OtherPicture);
    }
    let mut regions = Regions {
        bands: means.ncols(),
        pixels: (1..=count as u32).map(|label| statistics.pixels(label) as f64).collect(),
        means: means.iter().copied().collect(),
        merged_into: (0..count as u32).collect(),
        alive: (0..count as u32).collect(),
        pairs: pairs.iter().map(|pair| pair.map(|label| label - 1)).collect(),
    };
    let total: f64 = statistics.variances().iter().sum::<f64>() * statistics.total_pixels() as f64;
    let between_at_first =
        if total > 0.0 { 1.0 - statistics.squared_errors().iter().sum::<f64>() / total } else { 1.0 };
    let spread_at_first = regions.spread().max(f64::MIN_POSITIVE);

    let mut scores = Vec::new();
    let mut done = 0;
    loop {
        let variance = 1.0 - between_at_first * regions.spread() / spread_at_first;
        let likeness = regions.morans_i();
        let weighted_likeness = if likeness < 0.0 { UNLIKENESS_WEIGHT * likeness } else { likeness };
        let total = variance + weighted_likeness / 2.0;
        scores.push(Score { regions: count - done, variance, likeness, total });
        let next = ((count - done) as f64 * (-1.0 / LEVELS_AN_OCTAVE).exp2()) as usize;
        if next < FEWEST || done == merges.len() {
            return Ok(scores);
        }
        let until = (count - next).min(merges.len());
        regions.merge(&merges[done..until]);
        done = until;
    }
}

/// Every region so far, numbered as in [`Merge`].
struct Regions {
    bands: usize,
    pixels: Vec<f64>,
    means: Vec<f64>,
    merged_into: Vec<u32>,
    /// The regions of the present level.
    alive: Vec<u32>,
    /// The pairs of adjacent regions in the present level.
    pairs: Vec<[u32; 2]>,
}

impl Regions {
    fn mean(&self, region: u32) -> &[f64] {
        &self.means[region as usize * self.bands..][..self.bands]
    }

    fn merge(&mut self, merges: &[Merge]) {
        for &Merge { regions: [a, b], .. } in merges {
            let made = self.pixels.len() as u32;
            let pixels = self.pixels[a as usize] + self.pixels[b as usize];
            let share = self.pixels[b as usize] / pixels;
            for band in 0..self.bands {
                self.means.push(self.mean(a)[band] + share * (self.mean(b)[band] - self.mean(a)[band]));
            }
            self.pixels.push(pixels);
            self.merged_into.push(made);
            self.merged_into[a as usize] = made;
            self.merged_into[b as usize] = made;
            self.alive.push(made);
        }
        // The merges are gone through from the last one back, so that each region points straight at a live one.
        for region in merges.iter().rev().flat_map(|merge| merge.regions) {
            self.merged_into[region as usize] = self.merged_into[self.merged_into[region as usize] as usize];
        }
        self.alive.retain(|&region| self.merged_into[region as usize] == region);
        let mut changed = Vec::new();
        self.pairs.retain(|pair| {
            let [a, b] = pair.map(|region| self.merged_into[region as usize]);
            let is_unchanged = [a, b] == *pair;
            if !is_unchanged && a != b {
                changed.push([a.min(b), a.max(b)]);
            }
            is_unchanged
        });
        changed.par_sort_unstable();
        changed.dedup();
        self.pairs.extend(changed);
    }

    /// The weighted mean of the live regions' means.
    fn centre(&self, weight: impl Fn(u32) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.bands];
        for &region in &self.alive {
            sums.iter_mut().zip(self.mean(region)).for_each(|(sum, mean)| *sum += weight(region) * mean);
        }
        let total: f64 = self.alive.iter().map(|&region| weight(region)).sum();
        sums.iter().map(|sum| sum / total).collect()
    }

    /// The dot product of two regions' means, both measured from `centre`.
    fn product(&self, [a, b]: [u32; 2], centre: &[f64]) -> f64 {
        self.mean(a).iter().zip(self.mean(b)).zip(centre).map(|((a, b), centre)| (a - centre) * (b - centre)).sum()
    }

    /// The squared error that the regions' means account for.
    fn spread(&self) -> f64 {
        let centre = self.centre(|region| self.pixels[region as usize]);
        self.alive.iter().map(|&region| self.pixels[region as usize] * self.product([region; 2], &centre)).sum()
    }

    fn morans_i(&self) -> f64 {
        let centre = self.centre(|_| 1.0);
        let of_pairs: f64 = self.pairs.iter().map(|&pair| self.product(pair, &centre)).sum();
        let of_regions: f64 = self.alive.iter().map(|&region| self.product([region; 2], &centre)).sum();
        let likeness = of_pairs / self.pairs.len() as f64 / (of_regions / self.alive.len() as f64);
        if likeness.is_finite() { likeness } else { 0.0 }
    }
}
