//! Closing wide gaps in the data, so that f32 can see into the groups on both sides.
//!
//! A fill value, or timestamps a month apart, put vectors in groups that are far further apart than they are wide. No
//! cell spans such a gap, so moving the groups closer together changes no cell's error.

use crate::partition::Cells;

/// Closing is worth a second search if f32 blurs cells with more than this share of the weight.
const BLURRED_SHARE: f64 = 0.02;
/// A cell is blurred if the kernel's rounding error exceeds this share of its mean squared distance.
const BLUR: f64 = 0.1;
/// Only a gap that would shrink by this factor is closed.
const WORTH_CLOSING: f64 = 8.0;

/// The values of one dimension between two gaps.
#[derive(Clone, Copy)]
struct Stretch {
    /// Its least and greatest codevector value: as they are, and with the gaps closed.
    open: [f64; 2],
    closed: [f64; 2],
}

/// For each dimension, its stretches in order.
pub(crate) struct Gaps(Vec<Vec<Stretch>>);

impl Gaps {
    /// `None` if f32 sees well enough, or if there is no gap to close.
    pub fn of(cells: &Cells) -> Option<Self> {
        if cells.job.vectors.by_angle || !are_blurred(cells) {
            return None;
        }
        let tallies = &cells.tally.cells;
        let reach = tallies.iter().map(|cell| cell.reach).fold(0.0, f64::max).sqrt();
        let worst = tallies.iter().map(|cell| cell.distortion).fold(0.0, f64::max);
        let lightest = tallies.iter().map(|cell| cell.weight).fold(f64::INFINITY, f64::min);
        // Across this width, even the lightest cell would lose more than the worst could gain by its codevector.
        let width = 2.0 * (reach + (worst / lightest).sqrt());
        let of_dimension = |dim: usize| {
            let mut values: Vec<f64> = (0..cells.size()).map(|cell| cells.codevector(cell)[dim]).collect();
            values.sort_unstable_by(f64::total_cmp);
            let mut next = 0.0;
            let stretch = |run: &[f64]| {
                let open = [run[0], run[run.len() - 1]];
                let closed = [next, next + (open[1] - open[0])];
                next = closed[1] + width;
                Stretch { open, closed }
            };
            values.chunk_by(|a, b| b - a < WORTH_CLOSING * width).map(stretch).collect::<Vec<_>>()
        };
        let dimensions: Vec<_> = (0..cells.job.vectors.dimensions()).map(of_dimension).collect();
        (width > 0.0 && dimensions.iter().any(|stretches| stretches.len() > 1)).then_some(Self(dimensions))
    }

    pub fn close(&self, vectors: &mut [f64]) {
        self.shift(vectors, |stretch| [stretch.open, stretch.closed]);
    }

    pub fn reopen(&self, vectors: &mut [f64]) {
        self.shift(vectors, |stretch| [stretch.closed, stretch.open]);
    }

    /// Moves each value along with the nearest stretch.
    fn shift(&self, vectors: &mut [f64], from_and_to: impl Fn(&Stretch) -> [[f64; 2]; 2]) {
        for (value, stretches) in vectors.iter_mut().zip(self.0.iter().cycle()) {
            let below = stretches.partition_point(|stretch| from_and_to(stretch)[0][0] <= *value).saturating_sub(1);
            let [from, to] = from_and_to(&stretches[below]);
            let above = stretches.get(below + 1).map(&from_and_to);
            let [from, to] = above.filter(|[next, _]| next[0] - *value < *value - from[1]).unwrap_or([from, to]);
            *value = (*value - from[0]) + to[0];
        }
    }
}

fn are_blurred(cells: &Cells) -> bool {
    let dims = cells.job.vectors.dimensions() as f64;
    let blurred_weight = |cell: usize| {
        let tally = &cells.tally.cells[cell];
        let rounding = cells.job.frame.squared_norm(cells.codevector(cell)) * dims * f64::from(f32::EPSILON);
        if tally.distortion > 0.0 && rounding * tally.weight > BLUR * tally.distortion { tally.weight } else { 0.0 }
    };
    (0..cells.size()).map(blurred_weight).sum::<f64>() > BLURRED_SHARE * cells.job.vectors.total_weight()
}
