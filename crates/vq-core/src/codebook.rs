//! Using a given codebook.

use std::fmt;

use fearless_simd::Level;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::partition::relabel::label_all;
use crate::partition::tally::Tally;
use crate::run::Run;
use crate::search::arithmetic::exact_distance;
use crate::search::frame::Frame;
use crate::search::index::Index;
use crate::search::kernel::vectorized;
use crate::search::nearest::{Framed, Nearest};
use crate::values::{normalise, to_array};
use crate::vectors::BATCHES_A_TASK;
use crate::wide::{Columns, Wide};
use crate::{CellSums, Error, Observer, Vectors};

/// A codebook that is checked and packed once, to be searched often and from any thread.
///
/// ```
/// use vq_core::ndarray::array;
/// use vq_core::{Codebook, Vectors};
///
/// let codebook = Codebook::new(array![[0.0, 0.0], [10.0, 10.0]].view())?;
/// for (query, label) in [(array![[1_u8, 2]], 0), (array![[9, 7]], 1)] {
///     assert_eq!(codebook.assign(&Vectors::new(query.view()))?.labels, [label]);
/// }
/// # Ok::<(), vq_core::Error>(())
/// ```
pub struct Codebook {
    index: Index<'static>,
    by_angle: bool,
}

/// Each vector's nearest codevector.
#[derive(Debug, Clone)]
pub struct Assignment {
    /// Rows of the codebook, counting from 0.
    pub labels: Vec<u32>,
    /// The total squared error.
    pub distortion: f64,
}

impl Codebook {
    /// Prepares a codebook with one codevector in each row.
    pub fn new(codevectors: ArrayView2<f64>) -> Result<Self, Error> {
        Self::prepare(codevectors, false, usize::MAX)
    }

    /// Prepares a codebook that compares all vectors [by angle](Vectors::by_angle).
    pub fn by_angle(codevectors: ArrayView2<f64>) -> Result<Self, Error> {
        Self::prepare(codevectors, true, usize::MAX)
    }

    /// Prepares a codebook for one search of `vectors`, without the shortcuts that would not pay for them.
    fn only_for(vectors: &Vectors, codevectors: ArrayView2<f64>) -> Result<Self, Error> {
        vectors.check_shape()?;
        check_dimensions(codevectors.ncols(), vectors)?;
        Self::prepare(codevectors, vectors.by_angle, vectors.len())
    }

    /// Checks and packs a codebook that is to be searched for about `searches` vectors.
    fn prepare(codevectors: ArrayView2<f64>, by_angle: bool, searches: usize) -> Result<Self, Error> {
        Vectors::new(codevectors).check_shape().map_err(|error| Error::Codebook(error.into()))?;
        let (values, magnitude) = checked_values(codevectors, by_angle)?;
        let frame = Frame::new(&values, codevectors.ncols(), magnitude);
        let framed = Framed::new(Level::new(), &frame, values.into(), codevectors.ncols());
        Ok(Self { index: Index::new(framed, searches), by_angle })
    }

    /// The number of codevectors.
    pub fn size(&self) -> usize {
        self.index.framed.size()
    }

    /// The length of each codevector.
    pub fn dimensions(&self) -> usize {
        self.index.framed.dims()
    }

    /// A copy of the codebook, with one codevector in each row.
    pub fn codevectors(&self) -> Array2<f64> {
        to_array(&self.index.framed.codebook, self.dimensions())
    }

    /// Finds each vector's nearest codevector, exactly. Ties go to the lowest index.
    pub fn assign(&self, vectors: &Vectors) -> Result<Assignment, Error> {
        let vectors = self.as_compared(vectors)?;
        let nearest = label_all(&vectors, &self.index, &Run::new(None, None))?;
        let distortion = distortion(&vectors, &self.index.framed.codebook, &nearest);
        Ok(Assignment { labels: labels(&nearest), distortion })
    }

    /// Like [`assign`](Self::assign), but quicker, since the error is not added up. `observer` can interrupt the
    /// search.
    pub fn nearest(&self, vectors: &Vectors, observer: Option<Observer>) -> Result<Vec<u32>, Error> {
        Ok(labels(&label_all(&self.as_compared(vectors)?, &self.index, &Run::new(None, observer))?))
    }

    /// The partition step on one part of a data set that is too large to hold at once.
    pub fn cell_sums(&self, vectors: &Vectors) -> Result<CellSums, Error> {
        let vectors = self.as_compared(vectors)?;
        let nearest = label_all(&vectors, &self.index, &Run::new(None, None))?;
        let tally = Tally::of(&vectors, &self.index.framed.codebook, &nearest);
        let weights = tally.cells.iter().map(|cell| cell.weight).collect();
        Ok(CellSums { weights, offsets: to_array(&tally.offsets, self.dimensions()), distortion: tally.distortion() })
    }

    /// Checks that the vectors fit the codebook, and has them compared by angle if the codebook was prepared for that.
    fn as_compared<'a>(&self, vectors: &Vectors<'a>) -> Result<Vectors<'a>, Error> {
        vectors.check_shape()?;
        check_dimensions(self.dimensions(), vectors)?;
        match (self.by_angle, vectors.by_angle) {
            (true, _) => Ok(vectors.clone().by_angle()),
            (false, true) => Err(Error::NotByAngle),
            (false, false) => Ok(vectors.clone()),
        }
    }
}

impl fmt::Debug for Codebook {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Codebook")
            .field("size", &self.size())
            .field("dimensions", &self.dimensions())
            .field("by_angle", &self.by_angle)
            .finish()
    }
}

/// [`Codebook::assign`], for a codebook that is used once.
pub fn assign(vectors: &Vectors, codebook: ArrayView2<f64>) -> Result<Assignment, Error> {
    if let Some((wide, codebook)) = as_wide(vectors, codebook)? {
        let (labels, errors) = wide.nearest(&Columns::of(codebook.view()));
        return Ok(Assignment { labels, distortion: errors.iter().sum() });
    }
    Codebook::only_for(vectors, codebook)?.assign(vectors)
}

/// [`Codebook::nearest`], for a codebook that is used once.
pub fn nearest(vectors: &Vectors, codebook: ArrayView2<f64>, observer: Option<Observer>) -> Result<Vec<u32>, Error> {
    if vectors.sparse.is_some() {
        return Ok(assign(vectors, codebook)?.labels);
    }
    Codebook::only_for(vectors, codebook)?.nearest(vectors, observer)
}

/// [`Codebook::cell_sums`], for a codebook that is used once.
pub fn cell_sums(vectors: &Vectors, codebook: ArrayView2<f64>) -> Result<CellSums, Error> {
    if let Some((wide, codebook)) = as_wide(vectors, codebook)? {
        return Ok(wide.cell_sums(&codebook));
    }
    Codebook::only_for(vectors, codebook)?.cell_sums(vectors)
}

/// Wide sparse vectors with their checked codebook, or `None` for other vectors.
pub(crate) fn as_wide<'a>(
    vectors: &'a Vectors<'a>,
    codebook: ArrayView2<f64>,
) -> Result<Option<(Wide<'a>, Array2<f64>)>, Error> {
    let Some(wide) = Wide::of(vectors)? else { return Ok(None) };
    let (values, _) = checked_codebook(vectors, codebook)?;
    Ok(Some((wide, to_array(&values, vectors.dimensions()))))
}

/// The vectors' total squared error. A [`Tally`] also holds that sum, but takes time in proportion to the codebook,
/// however few the vectors are.
fn distortion(vectors: &Vectors, codebook: &[f64], nearest: &[Nearest]) -> f64 {
    let dims = vectors.dimensions();
    let batch = vectors.batch();
    let of_batch = |values: &mut Vec<f64>, (index, nearest): (usize, &[Nearest])| {
        let rows: Vec<u32> = (index * batch..).take(nearest.len()).map(|row| row as u32).collect();
        vectors.read(&rows, values);
        let mut sum = 0.0;
        vectorized!(Level::new(), dims, |_simd, dims| for (at, vector) in values.chunks_exact(dims).enumerate() {
            let codevector = &codebook[nearest[at].label as usize * dims..][..dims];
            sum += vectors.weight(rows[at] as usize) * exact_distance(vector, codevector);
        });
        sum
    };
    let batches = nearest.par_chunks(batch).enumerate().with_min_len(BATCHES_A_TASK);
    // The batches' sums are added in order, so that the thread count changes nothing.
    batches.map_init(Vec::new, of_batch).collect::<Vec<f64>>().iter().sum()
}

pub(crate) fn labels(nearest: &[Nearest]) -> Vec<u32> {
    nearest.iter().map(|nearest| nearest.label).collect()
}

/// Checks a caller's codebook against the vectors. Returns its values as one run, and the largest absolute one.
pub(crate) fn checked_codebook(vectors: &Vectors, codebook: ArrayView2<f64>) -> Result<(Vec<f64>, f64), Error> {
    check_dimensions(codebook.ncols(), vectors)?;
    checked_values(codebook, vectors.by_angle)
}

fn check_dimensions(codebook: usize, vectors: &Vectors) -> Result<(), Error> {
    let vectors = vectors.dimensions();
    if codebook == vectors { Ok(()) } else { Err(Error::CodebookDimensions { codebook, vectors }) }
}

fn checked_values(codebook: ArrayView2<f64>, by_angle: bool) -> Result<(Vec<f64>, f64), Error> {
    let dims = codebook.ncols();
    let mut rows = Vectors::new(codebook);
    rows.by_angle = by_angle;
    let magnitude =
        rows.check_count().and_then(|()| rows.check_values()).map_err(|error| Error::Codebook(error.into()))?;
    let mut values = codebook.to_slice().map_or_else(|| codebook.iter().copied().collect(), <[f64]>::to_vec);
    if by_angle {
        // A stored unit codevector is left as it is, so that training and assigning give the same labels.
        let is_unit = |row: &[f64]| (row.iter().map(|value| value * value).sum::<f64>() - 1.0).abs() < 1e-6;
        values.chunks_exact_mut(dims).filter(|row| !is_unit(row)).for_each(normalise);
    }
    Ok((values, magnitude))
}
