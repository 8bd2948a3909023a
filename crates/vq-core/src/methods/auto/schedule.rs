//! How much work each effort spends, and on how many vectors.

use crate::Effort;

/// Up to this size a codebook counts as small.
pub(super) const FEW_CELLS: usize = 32;
/// How many searches a small codebook gets.
pub(super) const ATTEMPTS: usize = 4;

/// Settling ends by its tolerance long before this.
pub(super) const MAX_SWEEPS: usize = 100;
/// Random rounds are budgeted as if there were no more vectors and dimensions than these, so large jobs skip them.
const BUDGETED_VECTORS: usize = 1 << 15;
const BUDGETED_DIMENSIONS: usize = 32;
/// Scoring a vector costs as much as this many more codevectors and dimensions would.
pub(super) const OVERHEAD: usize = 8;

/// How hard one sample is searched.
#[derive(Clone, Copy)]
pub(super) struct Stage {
    /// The size of the sample.
    pub vectors: usize,
    /// The sample is first split into this many small cells, which then stand in for it. They rank arrangements
    /// better than as many vectors would.
    pub condensed_to: Option<usize>,
    /// Settling ends when a sweep gains less than this share of the error.
    pub tolerance: f64,
    /// A round that gains less than this share halves the number of codevectors that the next one moves.
    pub worthwhile: f64,
    /// How many rounds may fall short of that.
    pub patience: usize,
    /// Random rounds follow until this much work is done, which lets small jobs try other arrangements.
    pub least_work: u64,
}

impl Stage {
    /// As the only stage: on more vectors, and settled less closely.
    pub fn alone(self, size: usize) -> Self {
        Self { vectors: self.vectors.max(128 * size), tolerance: 2e-3, ..self }
    }

    /// As a second stage that only gives the far vectors their codevectors.
    pub fn for_tails(self) -> Self {
        Self { worthwhile: 2e-2, ..self }
    }
}

/// The first stage works on a small sample, and the second, if the first left vectors out, on a large one.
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

pub(crate) fn largest_sample(effort: Effort, size: usize, count: usize, dims: usize) -> usize {
    let (first, second) = stages(effort, size, count, dims);
    count.min(match effort {
        Effort::Draft => super::draft::VECTORS_A_CELL * size,
        Effort::Fast | Effort::Normal => (2 * first.vectors).max(second.map_or(0, |stage| stage.vectors)),
        Effort::Best => count,
    })
}
