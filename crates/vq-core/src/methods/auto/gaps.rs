//! Closing wide gaps in the data, so that f32 can see into the groups on both sides.
//!
//! A fill value, or timestamps a month apart, put vectors in groups that are far further apart than they are wide. No
//! cell spans such a gap, so moving the groups closer together changes no cell's error.

use crate::partition::Cells;

/// The share of the weight that must lie in blurred cells for gaps to be closed. A lower share mends smaller harm, at
/// the cost of a second search.
const BLURRED_SHARE: f64 = 0.02;
/// The share of a cell's mean squared distance that the kernel's rounding error must exceed for the cell to count as
/// blurred. A lower share starts a second search more often.
const BLUR: f64 = 0.1;
/// The factor by which a gap must shrink to be closed. Narrower gaps cost f32 too little precision to repay a second
/// search.
const WORTH_CLOSING: f64 = 8.0;

/// The least and the greatest of some codevectors' values in one dimension.
#[derive(Clone, Copy)]
struct Span {
    low: f64,
    high: f64,
}

/// The values of one dimension between two gaps.
#[derive(Clone, Copy)]
struct Stretch {
    /// Where the stretch lies in the data.
    open: Span,
    /// Where the stretch lies once the gaps are closed.
    closed: Span,
}

/// For each dimension, its stretches in order.
pub(crate) struct Gaps(Vec<Vec<Stretch>>);

impl Gaps {
    /// Finds the gaps between the codevectors. Returns `None` if f32 sees well enough, or if there is no gap to close.
    pub fn of(cells: &Cells) -> Option<Self> {
        if cells.job.vectors.by_angle || !are_blurred(cells) {
            return None;
        }
        let tallies = &cells.tally.cells;
        let reach = tallies.iter().map(|cell| cell.reach).fold(0.0, f64::max).sqrt();
        let worst = tallies.iter().map(|cell| cell.distortion).fold(0.0, f64::max);
        let lightest = tallies.iter().map(|cell| cell.weight).fold(f64::INFINITY, f64::min);
        // A closed gap keeps a width across which even the lightest cell would lose more than the worst cell could
        // gain.
        let width = 2.0 * (reach + (worst / lightest).sqrt());
        let of_dimension = |dim: usize| {
            let mut values: Vec<f64> = (0..cells.size()).map(|cell| cells.codevector(cell)[dim]).collect();
            values.sort_unstable_by(f64::total_cmp);
            let mut next = 0.0;
            let stretch = |run: &[f64]| {
                let open = Span { low: run[0], high: run[run.len() - 1] };
                let closed = Span { low: next, high: next + (open.high - open.low) };
                next = closed.high + width;
                Stretch { open, closed }
            };
            values.chunk_by(|a, b| b - a < WORTH_CLOSING * width).map(stretch).collect::<Vec<_>>()
        };
        let dimensions: Vec<_> = (0..cells.job.vectors.dimensions()).map(of_dimension).collect();
        (width > 0.0 && dimensions.iter().any(|stretches| stretches.len() > 1)).then_some(Self(dimensions))
    }

    /// Moves vectors from the data's coordinates to those with the gaps closed.
    pub fn close(&self, vectors: &mut [f64]) {
        self.shift(vectors, |stretch| stretch.open, |stretch| stretch.closed);
    }

    /// Moves vectors back to the data's coordinates.
    pub fn reopen(&self, vectors: &mut [f64]) {
        self.shift(vectors, |stretch| stretch.closed, |stretch| stretch.open);
    }

    /// Moves each value along with the nearest stretch, from one of that stretch's spans to the other.
    fn shift(&self, vectors: &mut [f64], from: impl Fn(&Stretch) -> Span, to: impl Fn(&Stretch) -> Span) {
        for (value, stretches) in vectors.iter_mut().zip(self.0.iter().cycle()) {
            let below = stretches.partition_point(|stretch| from(stretch).low <= *value).saturating_sub(1);
            let mut nearest = &stretches[below];
            if let Some(above) = stretches.get(below + 1)
                && from(above).low - *value < *value - from(nearest).high
            {
                nearest = above;
            }
            *value = (*value - from(nearest).low) + to(nearest).low;
        }
    }
}

/// Whether enough cells lie too far from the frame's centre for f32 to tell their vectors apart.
fn are_blurred(cells: &Cells) -> bool {
    let dims = cells.job.vectors.dimensions() as f64;
    let blurred_weight = |cell: usize| {
        let tally = &cells.tally.cells[cell];
        let rounding = cells.job.frame.squared_norm(cells.codevector(cell)) * dims * f64::from(f32::EPSILON);
        if tally.distortion > 0.0 && rounding * tally.weight > BLUR * tally.distortion { tally.weight } else { 0.0 }
    };
    (0..cells.size()).map(blurred_weight).sum::<f64>() > BLURRED_SHARE * cells.job.vectors.total_weight()
}
