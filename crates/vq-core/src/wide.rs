//! Scoring sparse vectors of many dimensions without making them dense.

use fearless_simd::{Level, dispatch};
use ndarray::Array2;
use rayon::prelude::*;

use crate::limits::is_usable;
use crate::{CellSums, Error, SparseRows, Vectors};

/// The fewest vectors in a task. Smaller tasks share the work more evenly, and cost more to hand to threads.
const VECTORS_A_TASK: usize = 256;

/// Checked sparse vectors of many dimensions.
pub(crate) struct Wide<'a> {
    pub vectors: &'a Vectors<'a>,
    rows: SparseRows<'a>,
    /// What each vector is multiplied by: 1, or the reciprocal of its length if vectors are compared by angle.
    factors: Vec<f64>,
    /// Each vector's squared length, once it is multiplied by its factor.
    pub norms: Vec<f64>,
}

/// Dense vectors stored as columns, so that a sparse entry meets all of them in one run of memory.
pub(crate) struct Columns {
    /// The number of columns.
    pub size: usize,
    pub values: Vec<f64>,
    /// Each column's squared length.
    pub norms: Vec<f64>,
}

impl Columns {
    pub fn of(codebook: ndarray::ArrayView2<f64>) -> Self {
        let norms = codebook.outer_iter().map(|row| row.iter().map(|value| value * value).sum()).collect();
        Self { size: codebook.nrows(), values: codebook.t().iter().copied().collect(), norms }
    }
}

impl<'a> Wide<'a> {
    /// Checks wide sparse vectors. Returns `None` for dense vectors and for narrow sparse ones.
    pub fn of(vectors: &'a Vectors<'a>) -> Result<Option<Self>, Error> {
        let Some(rows) = vectors.wide_rows() else { return Ok(None) };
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

    /// A vector's entries as they are compared, as (dimension, value).
    #[inline(always)]
    pub fn entries(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let factor = self.factors[row];
        self.rows.entries(row).map(move |(column, value)| (column, value * factor))
    }

    /// Writes one vector's dot product with each column to `products`.
    #[inline(always)]
    pub fn dot(&self, row: usize, columns: &Columns, products: &mut [f64]) {
        products.fill(0.0);
        for (dim, value) in self.entries(row) {
            let theirs = &columns.values[dim * columns.size..][..columns.size];
            products.iter_mut().zip(theirs).for_each(|(product, theirs)| *product += value * theirs);
        }
    }

    /// Calls `reduce` with each vector's squared distances to all the codevectors, and collects the results.
    pub fn map_distances<T: Send>(&self, codebook: &Columns, reduce: impl Fn(&[f64]) -> T + Sync) -> Vec<T> {
        let of_row = |distances: &mut Vec<f64>, row: usize| {
            dispatch!(Level::new(), _ => self.dot(row, codebook, distances));
            for (distance, norm) in distances.iter_mut().zip(&codebook.norms) {
                *distance = (self.norms[row] + norm - 2.0 * *distance).max(0.0);
            }
            reduce(distances)
        };
        let rows = (0..self.vectors.len()).into_par_iter().with_min_len(VECTORS_A_TASK);
        rows.map_init(|| vec![0.0; codebook.size], of_row).collect()
    }

    /// Each vector's nearest codevector, and its weighted squared distance from it.
    pub fn nearest(&self, codebook: &Columns) -> (Vec<u32>, Vec<f64>) {
        let least = |distances: &[f64]| {
            let mut nearest = 0;
            let mut least = f64::INFINITY;
            for (label, &distance) in (0..).zip(distances) {
                if distance < least {
                    (nearest, least) = (label, distance);
                }
            }
            (nearest, least)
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
