//! How much work each effort spends, and on how many vectors.

use crate::Effort;

/// The largest codebook that counts as small. A small codebook gets several searches and random rounds, which would
/// take too long for a large one.
pub(super) const FEW_CELLS: usize = 32;
/// How many searches a small codebook gets. More find the best arrangement more often, and take longer.
pub(super) const ATTEMPTS: usize = 4;

/// How many vectors a draft samples for each cell. With n of them, chance adds about 1/n to a cell's error, and the
/// time grows with n.
pub(super) const DRAFT_VECTORS_A_CELL: usize = 56;

/// The most sweeps in one settling. The limit is a safeguard, since the tolerance ends a settling long before.
pub(super) const MAX_SWEEPS: usize = 100;
/// The most vectors that count towards the budget of random rounds. A larger job uses up the budget sooner, and so gets
/// fewer such rounds or none.
const BUDGETED_VECTORS: usize = 1 << 15;
/// The most dimensions that count towards the budget of random rounds, so that long vectors get fewer such rounds.
const BUDGETED_DIMENSIONS: usize = 32;
/// The fixed cost of scoring a vector, counted as extra codevectors and extra dimensions in estimates of work.
pub(super) const OVERHEAD: usize = 8;

/// How hard one sample is searched.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    /// The size of the sample.
    pub vectors: usize,
    /// The number of small cells into which the sample is first split, if any. Their centroids stand in for the sample,
    /// and rank arrangements better than as many vectors would.
    pub condensed_to: Option<usize>,
    /// The share of the error that a sweep must gain for settling to go on.
    pub tolerance: f64,
    /// The share of the error that a round should gain. After a round that falls short, the next moves fewer
    /// codevectors.
    pub worthwhile: f64,
    /// How many rounds may gain less than `worthwhile` before the search ends.
    pub patience: usize,
    /// The least work of the search. Random rounds make up the rest, which lets small jobs try other arrangements.
    pub least_work: u64,
}

impl Stage {
    /// Adapts a first stage to be the only one: it takes more vectors, and settles them less closely.
    pub fn alone(self, size: usize) -> Self {
        Self { vectors: self.vectors.max(128 * size), tolerance: 2e-3, ..self }
    }

    /// Adapts a first stage to be a second one, which only gives the far vectors their codevectors.
    pub fn for_tails(self) -> Self {
        Self { worthwhile: 2e-2, ..self }
    }
}

/// Plans the stages for `count` vectors. The first works on a small sample. The second works on a large sample, and
/// runs only if the first left vectors out.
pub(super) fn stages(effort: Effort, size: usize, count: usize, dims: usize) -> (Stage, Option<Stage>) {
    // Sweeps gain less in many dimensions, where most of the error is beyond any codebook's reach.
    let tolerance = |usual: f64| if dims > 32 { 5e-4 } else { usual };
    let quick = Stage {
        // Eight vectors a dimension place a centroid well enough for a first stage.
        vectors: (size * (8 * dims).clamp(48, 256)).max(4096),
        condensed_to: None,
        tolerance: tolerance(3e-3),
        worthwhile: 1.0,
        patience: 1,
        least_work: 0,
    };
    if matches!(effort, Effort::Draft | Effort::Fast) {
        // No larger sample follows to undo what was fitted to chance.
        return (Stage { vectors: quick.vectors.max(size * (16 * dims).min(128)), ..quick }, None);
    }
    let large = Stage { vectors: (size * 1024).max(1 << 16), tolerance: 1e-4, worthwhile: 1e-3, patience: 2, ..quick };
    if size > FEW_CELLS {
        return (Stage { tolerance: tolerance(1.5e-3), worthwhile: 1.5e-2, ..quick }, Some(large));
    }
    // A few large cells creep to their places, and their arrangements differ little in error.
    let passes = (size + 4).min(size * size).min(16);
    let a_pass = count.min(BUDGETED_VECTORS) * (size + OVERHEAD) * (dims + OVERHEAD).min(BUDGETED_DIMENSIONS);
    let first = Stage {
        vectors: (size * 4096).min(1 << 16),
        condensed_to: Some(size * 64).filter(|&cells| size > 3 && 2 * cells < count),
        tolerance: 3e-4,
        worthwhile: 1e-3,
        least_work: (passes * a_pass) as u64,
        ..quick
    };
    (first, Some(Stage { tolerance: 5e-5, patience: 1, ..large }))
}

/// About the most vectors that any stage copies, for the estimate of memory.
pub(crate) fn largest_sample(effort: Effort, size: usize, count: usize, dims: usize) -> usize {
    let (first, second) = stages(effort, size, count, dims);
    count.min(match effort {
        Effort::Draft => DRAFT_VECTORS_A_CELL * size,
        Effort::Fast | Effort::Normal => (2 * first.vectors).max(second.map_or(0, |stage| stage.vectors)),
        Effort::Best => count,
    })
}
