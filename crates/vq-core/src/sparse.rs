//! Sparse vectors as the caller holds them.

use std::ops::Range;

use crate::Error;
use crate::rows::Rows;

/// The most dimensions at which sparse vectors are read as dense ones, a batch at a time. The dense kernel is quicker
/// for each value, but it also multiplies all the zeros.
const NARROW: usize = 256;

/// Compressed sparse rows, as SciPy's `csr_array` holds them.
#[derive(Debug, Clone, Copy)]
pub struct SparseRows<'a> {
    /// The length of each vector.
    pub dimensions: usize,
    /// Vector i has the entries `starts[i]..starts[i + 1]`.
    pub starts: &'a [usize],
    /// Each entry's dimension. Within a vector, the dimensions must ascend.
    pub columns: &'a [u32],
    /// Each entry's value.
    pub values: &'a [f64],
}

impl SparseRows<'_> {
    /// Checks that the three slices agree, and that each vector's dimensions ascend and are in range.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let is_row = |ends: &[usize]| {
            self.columns.get(ends[0]..ends[1]).is_some_and(|columns| {
                columns.is_sorted_by(|a, b| a < b)
                    && columns.last().is_none_or(|&last| (last as usize) < self.dimensions)
            })
        };
        let is_whole = self.columns.len() == self.values.len() && self.starts.windows(2).all(is_row);
        if is_whole && !self.starts.is_empty() { Ok(()) } else { Err(Error::SparseLayout) }
    }

    /// Whether the vectors have too many dimensions to be read as dense ones.
    pub(crate) fn is_wide(&self) -> bool {
        self.dimensions > NARROW
    }

    /// A vector's entries, as (dimension, value).
    #[inline(always)]
    pub(crate) fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let at = self.starts[row]..self.starts[row + 1];
        self.columns[at.clone()].iter().zip(&self.values[at]).map(|(&column, &value)| (column as usize, value))
    }
}

impl Rows for SparseRows<'_> {
    fn read(&self, rows: &[u32], columns: Range<usize>, out: &mut [f64]) {
        out.fill(0.0);
        for (&row, out) in rows.iter().zip(out.chunks_exact_mut(columns.len())) {
            for (column, value) in self.entries(row as usize).filter(|(column, _)| columns.contains(column)) {
                out[column - columns.start] = value;
            }
        }
    }
}
