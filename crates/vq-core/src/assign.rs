//! Using a given codebook.

use ndarray::{Array2, ArrayView2};

use crate::cells::{Cells, Job};
use crate::frame::Frame;
use crate::nearest::Nearest;
use crate::partition::label_all;
use crate::run::Run;
use crate::vectors::normalise;
use crate::{Error, Observer, Vectors};

/// Each vector's nearest codevector.
#[derive(Debug, Clone)]
pub struct Assignment {
    /// Rows of the codebook, counting from 0.
    pub labels: Vec<u32>,
    /// The total squared error.
    pub distortion: f64,
}

/// What one part of a data set adds to a GLA step. Sum these over all parts; a codevector then moves by its
/// `offsets / weights`.
#[derive(Debug, Clone)]
pub struct CellSums {
    /// Each cell's total weight.
    pub weights: Vec<f64>,
    /// Each cell's weighted sum of (vector − codevector).
    pub offsets: Array2<f64>,
    /// The total squared error.
    pub distortion: f64,
}

/// Finds each vector's nearest codevector, exactly. Ties go to the lowest index.
pub fn assign(vectors: &Vectors, codebook: ArrayView2<f64>) -> Result<Assignment, Error> {
    with_job(vectors, codebook, None, |job, codebook| {
        let cells = Cells::new(job, codebook)?;
        Ok(Assignment { labels: labels(&cells.nearest), distortion: cells.tally.distortion() })
    })
}

/// Like [`assign`], but quicker, since it does not add up the error. `observer` can interrupt it.
pub fn nearest(vectors: &Vectors, codebook: ArrayView2<f64>, observer: Option<Observer>) -> Result<Vec<u32>, Error> {
    with_job(vectors, codebook, observer, |job, codebook| {
        let mut nearest = vec![Nearest::default(); vectors.len()];
        label_all(job, &codebook, &mut nearest)?;
        Ok(labels(&nearest))
    })
}

/// The partition step on one part of a data set that is too large to hold at once.
pub fn cell_sums(vectors: &Vectors, codebook: ArrayView2<f64>) -> Result<CellSums, Error> {
    let tally = with_job(vectors, codebook, None, |job, codebook| Ok(Cells::new(job, codebook)?.tally))?;
    let weights = tally.cells.iter().map(|cell| cell.weight).collect();
    Ok(CellSums { weights, offsets: to_array(&tally.offsets, codebook.ncols()), distortion: tally.distortion() })
}

fn with_job<T>(
    vectors: &Vectors,
    codebook: ArrayView2<f64>,
    observer: Option<Observer>,
    work: impl FnOnce(Job, Vec<f64>) -> Result<T, Error>,
) -> Result<T, Error> {
    vectors.check_shape()?;
    let (codebook, magnitude) = checked_codebook(vectors, codebook)?;
    let frame = Frame::new(&codebook, vectors.dimensions(), magnitude);
    work(Job { vectors, frame: &frame, run: &Run::new(None, observer) }, codebook)
}

pub(crate) fn labels(nearest: &[Nearest]) -> Vec<u32> {
    nearest.iter().map(|nearest| nearest.label).collect()
}

/// A caller's codebook as one run of values, and its largest absolute value.
pub(crate) fn checked_codebook(vectors: &Vectors, codebook: ArrayView2<f64>) -> Result<(Vec<f64>, f64), Error> {
    let dims = codebook.ncols();
    if dims != vectors.dimensions() {
        return Err(Error::CodebookDimensions { codebook: dims, vectors: vectors.dimensions() });
    }
    let mut rows = Vectors::new(codebook);
    rows.by_angle = vectors.by_angle;
    let magnitude =
        rows.check_shape().and_then(|()| rows.check_values()).map_err(|error| Error::Codebook(error.into()))?;
    let mut values = codebook.to_slice().map_or_else(|| codebook.iter().copied().collect(), <[f64]>::to_vec);
    if vectors.by_angle {
        // A stored unit codevector is left as it is, so that training and assigning give the same labels.
        let is_unit = |row: &[f64]| (row.iter().map(|value| value * value).sum::<f64>() - 1.0).abs() < 1e-6;
        values.chunks_exact_mut(dims).filter(|row| !is_unit(row)).for_each(normalise);
    }
    Ok((values, magnitude))
}

pub(crate) fn to_array(values: &[f64], dims: usize) -> Array2<f64> {
    Array2::from_shape_fn((values.len() / dims, dims), |(row, column)| values[row * dims + column])
}
