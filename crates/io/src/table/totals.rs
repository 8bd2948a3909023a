//! A row of totals is known by its numbers: it is the sum of the rows above it or, at the top, of those below.

/// A total may be rounded for show by this share.
const ROUNDING: f64 = 1e-3;
/// Fewer rows than this add up by chance, so there every column must, and exactly.
const FEW_ROWS: usize = 5;
/// A row in the middle is a subtotal only if it is the sum of more numbers than this.
const FEW_NUMBERS: usize = 8;

/// The sums of the rows so far.
pub(super) struct Totals {
    sums: Vec<f64>,
    pub rows: usize,
}

impl Totals {
    pub fn new(columns: usize) -> Self {
        Self { sums: vec![0.0; columns], rows: 0 }
    }

    pub fn add(&mut self, values: &[f64]) {
        for row in values.chunks_exact(self.sums.len()) {
            self.sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += if value.is_nan() { 0.0 } else { *value });
        }
        self.rows += values.len() / self.sums.len();
    }

    /// Whether the next row is exactly the sum of those so far.
    pub fn is_subtotal(&self, row: &[f64]) -> bool {
        let is_telling = self.rows * row.len() > FEW_NUMBERS && self.rows > 2 && row.len() > 1;
        is_telling && is_sum(row, self.sums.iter().copied(), true)
    }

    /// Whether one of the rows so far is the sum of the others. Bare lists such as 1, 2, 3 must be longer to count.
    pub fn is_total(&self, row: &[f64], is_bare: bool) -> bool {
        let others = self.sums.iter().zip(row).map(|(sum, own)| sum - own);
        self.rows >= if is_bare { FEW_ROWS } else { 3 } && is_sum(row, others, self.rows <= FEW_ROWS)
    }
}

/// Whether a row holds these sums. Unless `is_strict`, half the columns are enough: a long table may have averages beside its totals.
fn is_sum(row: &[f64], sums: impl Iterator<Item = f64>, is_strict: bool) -> bool {
    let margin = if is_strict { 1e-12 } else { ROUNDING };
    let adds_up =
        |&(&value, sum): &(&f64, f64)| (value - sum).abs() <= margin * value.abs() && (is_strict || value != 0.0);
    let needed = if is_strict { row.len() } else { row.len().div_ceil(2) };
    row.iter().any(|&value| value != 0.0) && row.iter().zip(sums).filter(adds_up).count() >= needed
}
