//! A row of totals is known by its numbers: it is the sum of the rows above it or, at the top, of those below.

/// A total may be rounded for show by this share.
const ROUNDING: f64 = 1e-3;

/// Whether a row is the sum of `rows` others, which add up to `sums`.
pub(super) fn is_total(row: &[f64], sums: &[f64], rows: usize) -> bool {
    // A few small numbers add up by chance, so there every column must. A long table may have averages beside its totals.
    let (margin, needed) = if rows < 5 { (1e-12, row.len()) } else { (ROUNDING, row.len().div_ceil(2)) };
    let adds_up =
        |(value, sum): &(&f64, &f64)| (*value - *sum).abs() <= margin * value.abs() && (**value != 0.0 || rows < 5);
    rows > 1 && row.iter().any(|&value| value != 0.0) && row.iter().zip(sums).filter(adds_up).count() >= needed
}

/// Adds rows to the sums of their columns.
pub(super) fn add(sums: &mut [f64], values: &[f64]) {
    values.chunks_exact(sums.len()).for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
}
