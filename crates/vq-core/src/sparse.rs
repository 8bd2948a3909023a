//! Sparse vectors, and the kernel that scores them without making them dense.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use ndarray::Array2;
use rayon::prelude::*;

use crate::vectors::{Rows, is_usable};
use crate::{CellSums, Error, Vectors};

/// Up to this many dimensions, reading a few sparse vectors at a time as dense ones is the quicker way.
pub(crate) const NARROW: usize = 256;
/// So many vectors make a task.
const TASK: usize = 256;

/// Compressed sparse rows, as SciPy's `csr_array` holds them.
#[derive(Debug, Clone, Copy)]
pub struct SparseRows<'a> {
    /// The length of each vector.
    pub dimensions: usize,
    /// Vector i has the entries `starts[i]..starts[i + 1]`.
    pub starts: &'a [usize],
    /// Each entry's dimension. Those of one vector ascend.
    pub columns: &'a [u32],
    /// Each entry's value.
    pub values: &'a [f64],
}

impl SparseRows<'_> {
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

    #[inline(always)]
    fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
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

/// Checked sparse vectors of many dimensions.
pub(crate) struct Wide<'a> {
    pub vectors: &'a Vectors<'a>,
    rows: SparseRows<'a>,
    /// What each vector is multiplied by: 1, unless they are compared by angle.
    factors: Vec<f64>,
    /// Each vector's squared length, after that.
    pub norms: Vec<f64>,
}

/// Dense vectors with one column each, so that a sparse entry meets all of them in one run of memory.
pub(crate) struct Columns {
    pub size: usize,
    pub values: Vec<f64>,
    /// Each one's squared length.
    pub norms: Vec<f64>,
}

impl Columns {
    pub fn of(codebook: ndarray::ArrayView2<f64>) -> Self {
        let norms = codebook.outer_iter().map(|row| row.iter().map(|value| value * value).sum()).collect();
        Self { size: codebook.nrows(), values: codebook.t().iter().copied().collect(), norms }
    }
}

impl<'a> Wide<'a> {
    /// `None` for dense vectors and for narrow ones.
    pub fn of(vectors: &'a Vectors<'a>) -> Result<Option<Self>, Error> {
        let Some(rows) = vectors.sparse.filter(|rows| rows.dimensions > NARROW) else { return Ok(None) };
        vectors.check_count()?;
        let mut factors = vec![1.0; vectors.len()];
        let mut norms = Vec::with_capacity(vectors.len());
        for (row, factor) in factors.iter_mut().enumerate() {
            if let Some((column, value)) = rows.entries(row).find(|&(_, value)| !is_usable(value)) {
                return Err(Error::Value { row, column, value });
            }
            let norm: f64 = rows.entries(row).map(|(_, value)| value * value).sum();
            match vectors.by_angle {
                true if norm == 0.0 => return Err(Error::NoDirection { row }),
                true => *factor = norm.sqrt().recip(),
                false => {}
            }
            norms.push(if vectors.by_angle { 1.0 } else { norm });
        }
        Ok(Some(Self { vectors, rows, factors, norms }))
    }

    #[inline(always)]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let factor = self.factors[row];
        self.rows.entries(row).map(move |(column, value)| (column, value * factor))
    }

    /// The kernel: one vector's dot product with each column.
    #[inline(always)]
    pub fn dot(&self, row: usize, columns: &Columns, products: &mut [f64]) {
        products.fill(0.0);
        for (dim, value) in self.entries(row) {
            let theirs = &columns.values[dim * columns.size..][..columns.size];
            products.iter_mut().zip(theirs).for_each(|(product, theirs)| *product += value * theirs);
        }
    }

    /// What `reduce` makes of each vector's squared distances to all the codevectors.
    pub fn map_distances<T: Send>(&self, codebook: &Columns, reduce: impl Fn(&[f64]) -> T + Sync) -> Vec<T> {
        let of_row = |distances: &mut Vec<f64>, row: usize| {
            dispatch!(Level::new(), _ => self.dot(row, codebook, distances));
            for (distance, norm) in distances.iter_mut().zip(&codebook.norms) {
                *distance = (self.norms[row] + norm - 2.0 * *distance).max(0.0);
            }
            reduce(distances)
        };
        let rows = (0..self.vectors.len()).into_par_iter().with_min_len(TASK);
        rows.map_init(|| vec![0.0; codebook.size], of_row).collect()
    }

    /// Each vector's nearest codevector, and its weighted squared distance from it.
    pub fn nearest(&self, codebook: &Columns) -> (Vec<u32>, Vec<f64>) {
        let least = |distances: &[f64]| {
            (0..)
                .zip(distances)
                .fold((0, f64::INFINITY), |best, (label, &own)| if own < best.1 { (label, own) } else { best })
        };
        let found = self.map_distances(codebook, least).into_iter().enumerate();
        found.map(|(row, (label, distance))| (label, self.vectors.weight(row) * distance)).unzip()
    }

    pub fn cell_sums(&self, codebook: &Array2<f64>) -> CellSums {
        let (labels, errors) = self.nearest(&Columns::of(codebook.view()));
        let mut weights = vec![0.0; codebook.nrows()];
        let mut offsets = Array2::zeros(codebook.dim());
        for (row, label) in labels.into_iter().map(|label| label as usize).enumerate() {
            weights[label] += self.vectors.weight(row);
            self.entries(row).for_each(|(dim, value)| offsets[[label, dim]] += self.vectors.weight(row) * value);
        }
        for ((mut sums, codevector), weight) in offsets.outer_iter_mut().zip(codebook.outer_iter()).zip(&weights) {
            sums.scaled_add(-weight, &codevector);
        }
        CellSums { weights, offsets, distortion: errors.iter().sum() }
    }
}
