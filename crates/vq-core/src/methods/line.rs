//! One dimension, solved exactly.
//!
//! On a line the cells are runs of the sorted values. If every cell costs a fixed price, one sweep of dynamic
//! programming finds the cheapest runs, and the price is adjusted until there are as many as were asked for. That
//! takes no more time or memory for many cells than for few (Grønlund and others, "Fast exact k-means, k-medians and
//! Bregman divergence clustering in 1D", 2017).

use std::collections::VecDeque;

use rayon::prelude::*;

use crate::partition::Job;
use crate::{Error, Vectors};

/// The least error that can be trusted, as a share of the sum of all squares. Errors are differences of running sums,
/// so f64 cannot rank smaller ones.
const RESOLUTION: f64 = 1e-10;
/// How many values are sorted and folded at a time. Smaller pieces hold fewer repeats at once, and leave more to merge.
const PIECE: usize = 1 << 18;

/// The best codebook, in ascending order. Returns `None` if the values lie in groups too far apart for f64.
pub(crate) fn best_codebook(job: Job, size: usize) -> Result<Option<Vec<f64>>, Error> {
    let points = sorted_points(job.vectors);
    let line = Line::new(&points);
    // `few` and `many` are cheapest divisions with too few and too many runs. They close in on `size`.
    let mut few = line.runs(vec![0, points.len()]);
    let mut many = line.runs((0..=points.len()).collect());
    // A smooth density's error falls as 1/M², so the price that buys M cells falls as 1/M³.
    let mut guess = Some(2.0 * few.error / (size as f64).powi(3));
    let best = loop {
        job.run.check()?;
        if few.count() == size {
            break few;
        }
        // At the price `level`, `few` and `many` cost alike, so only a division with a count between theirs can be
        // cheaper.
        let level = (few.error - many.error) / (many.count() - few.count()) as f64;
        let price = guess.unwrap_or(level);
        let found = line.runs(line.cheapest_ends(price));
        let is_between = few.count() < found.count() && found.count() < many.count();
        if !is_between && guess.is_none() {
            break line.runs(spliced(&few.ends, &many.ends, size));
        }
        guess = is_between.then(|| price * (found.count() as f64 / size as f64).powi(3));
        if !is_between {
            continue;
        }
        if found.count() <= size {
            few = found;
        } else {
            many = found;
        }
    };
    let centroid = |ends: &[usize]| {
        let run = &points[ends[0]..ends[1]];
        let offset: f64 = run.iter().map(|(value, weight)| weight * (value - run[0].0)).sum();
        run[0].0 + offset / run.iter().map(|(_, weight)| weight).sum::<f64>()
    };
    let is_resolved = best.error > RESOLUTION * line.squares && best.count() == size;
    Ok(is_resolved.then(|| best.ends.windows(2).map(centroid).collect()))
}

/// The distinct values of positive weight, each with its total weight.
fn sorted_points(vectors: &Vectors) -> Vec<(f64, f64)> {
    let folded = |mut points: Vec<(f64, f64)>| {
        points.dedup_by(|next, kept| {
            let is_repeat = next.0 == kept.0;
            kept.1 += if is_repeat { next.1 } else { 0.0 };
            is_repeat
        });
        points
    };
    let piece = |first: usize| {
        let rows = (first..vectors.len().min(first + PIECE)).filter(|&row| vectors.weight(row) > 0.0);
        let rows: Vec<u32> = rows.map(|row| row as u32).collect();
        let weights = rows.iter().map(|&row| vectors.weight(row as usize));
        let mut points: Vec<(f64, f64)> = vectors.gather(&rows).into_iter().zip(weights).collect();
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        folded(points)
    };
    let mut points = (0..vectors.len()).into_par_iter().step_by(PIECE).map(piece).collect::<Vec<_>>().concat();
    // The stable sort merges the sorted pieces.
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    folded(points)
}

/// A division of the points: run i is `ends[i]..ends[i + 1]`.
struct Runs {
    ends: Vec<usize>,
    error: f64,
}

impl Runs {
    fn count(&self) -> usize {
        self.ends.len() - 1
    }
}

/// Running sums over the sorted points, which give any run's error in constant time.
struct Line {
    /// Before each point, and after the last: the total weight, and the weighted sum of the values.
    sums: Vec<[f64; 2]>,
    /// The weighted sum of all squares. Values count from their median.
    squares: f64,
}

impl Line {
    fn new(points: &[(f64, f64)]) -> Self {
        let median = points[points.len() / 2].0;
        let mut sums = vec![[0.0; 2]];
        let mut squares = 0.0;
        for &(value, weight) in points {
            let [weights, values] = sums[sums.len() - 1];
            sums.push([weights + weight, values + weight * (value - median)]);
            squares += weight * (value - median).powi(2);
        }
        Self { sums, squares }
    }

    /// How much of the sum of squares the centroid of the run `from..to` explains.
    #[inline(always)]
    fn explained(&self, from: usize, to: usize) -> f64 {
        let [weight, sum] = [0, 1].map(|part| self.sums[to][part] - self.sums[from][part]);
        if weight > 0.0 { sum * (sum / weight) } else { 0.0 }
    }

    fn runs(&self, ends: Vec<usize>) -> Runs {
        let explained: f64 = ends.windows(2).map(|run| self.explained(run[0], run[1])).sum();
        Runs { ends, error: self.squares - explained }
    }

    /// The division with the least error + `price` × runs.
    ///
    /// Once a later start of the last run beats an earlier one, it does so for all further ends. So a queue holds the
    /// starts that will have their turn, each with the end from which it is best.
    fn cheapest_ends(&self, price: f64) -> Vec<usize> {
        let len = self.sums.len() - 1;
        let mut cost = vec![0.0; len + 1];
        let mut start_of = vec![0_u32; len + 1];
        let mut turns = VecDeque::from([(0, 1)]);
        for end in 1..=len {
            while turns.get(1).is_some_and(|&(_, from)| from <= end) {
                turns.pop_front();
            }
            let start = turns[0].0;
            start_of[end] = start as u32;
            cost[end] = cost[start] - self.explained(start, end) + price;

            let beats =
                |old: usize, to: usize| cost[end] - self.explained(end, to) < cost[old] - self.explained(old, to);
            while turns.back().is_some_and(|&(old, from)| from > end && beats(old, from)) {
                turns.pop_back();
            }
            let (old, from) = turns[turns.len() - 1];
            if beats(old, len) {
                turns.push_back((end, first_where(from.max(end), len, |to| beats(old, to))));
            }
        }
        let mut ends: Vec<usize> =
            std::iter::successors(Some(len), |&end| (end > 0).then(|| start_of[end] as usize)).collect();
        ends.reverse();
        ends
    }
}

/// The first number after `below` that passes a test. `last` must pass. The answer is usually near `below`, so the
/// steps start small.
#[inline(always)]
fn first_where(mut below: usize, mut last: usize, passes: impl Fn(usize) -> bool) -> usize {
    let mut step = 1;
    while below + 1 < last {
        let probe = below + step.min((last - below) / 2);
        if passes(probe) {
            last = probe
        } else {
            below = probe
        }
        step *= 2;
    }
    last
}

/// Makes a division of `size` runs from two divisions that are cheapest at one price. The result follows `many` up to a
/// run that lies inside a run of `few`, and follows `few` from there on.
fn spliced(few: &[usize], many: &[usize], size: usize) -> Vec<usize> {
    let shift = size + 1 - few.len();
    let run = (0..few.len() - 1).find(|&run| many[run + shift + 1] <= few[run + 1]).unwrap_or(few.len() - 2);
    [&many[..=run + shift], &few[run + 1..]].concat()
}
