//! The training set: a view of the caller's array, read in batches as f64 and never copied whole.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::limits::{MAX_WEIGHT, is_usable};
use crate::rows::Rows;
use crate::search::kernel::MAX_LANES;
use crate::values::{nearest_f32, normalise, to_array};
use crate::{Element, Error, MAX_DIMENSIONS, MAX_MAGNITUDE, MAX_VECTORS, Method, Settings, SparseRows, memory};

/// How many values are read at a time. A larger batch of f64 outgrows the first cache, and a smaller one takes more
/// calls.
const VALUES_A_BATCH: usize = 8192;
/// The most vectors in a batch. Short vectors would otherwise fill the cache with their labels and bounds.
const LARGEST_BATCH: usize = 512;
/// The fewest batches in a task. Smaller tasks share the work more evenly, and cost more to hand to threads.
pub(crate) const BATCHES_A_TASK: usize = 16;

/// A view of vectors that passes them through a function as they are read.
struct Changed<'a> {
    vectors: &'a Vectors<'a>,
    change: &'a (dyn Fn(&mut [f64]) + Sync),
}

impl Rows for Changed<'_> {
    fn read(&self, rows: &[u32], _: Range<usize>, out: &mut [f64]) {
        self.vectors.read_in_units(rows, out);
        (self.change)(out);
    }
}

/// Vectors to train on or to assign: the rows of an array of any number type and any strides.
#[derive(Clone)]
pub struct Vectors<'a> {
    rows: Arc<dyn Rows + 'a>,
    len: usize,
    /// The columns of `rows` that make up a vector.
    columns: Range<usize>,
    weights: Option<&'a [f64]>,
    /// What each dimension is divided by.
    units: Option<&'a [f64]>,
    pub(crate) sparse: Option<SparseRows<'a>>,
    /// Whether codevectors are rounded to f32.
    pub(crate) fits_f32: bool,
    pub(crate) by_angle: bool,
    /// Whether the vectors are one of several subspaces of a product quantiser.
    pub(crate) is_subspace: bool,
}

impl std::fmt::Debug for Vectors<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Vectors")
            .field("len", &self.len)
            .field("dimensions", &self.dimensions())
            .finish_non_exhaustive()
    }
}

impl<'a> Vectors<'a> {
    /// Each row of `array` is a vector.
    pub fn new<T: Element>(array: ArrayView2<'a, T>) -> Self {
        Self::of_rows(Arc::new(array), array.dim(), T::FITS_F32)
    }

    /// Sparse vectors, which are never made dense as a whole. With `in_f32`, codevectors are rounded to f32.
    ///
    /// [`Method::Auto`](crate::Method::Auto), [`assign`](crate::assign) and the functions beside it take any number of
    /// dimensions, in time that grows only with the entries.
    pub fn sparse(rows: SparseRows<'a>, in_f32: bool) -> Result<Self, Error> {
        rows.check()?;
        Ok(Self {
            sparse: Some(rows),
            ..Self::of_rows(Arc::new(rows), (rows.starts.len() - 1, rows.dimensions), in_f32)
        })
    }

    fn of_rows(rows: Arc<dyn Rows + 'a>, (len, dims): (usize, usize), fits_f32: bool) -> Self {
        Self {
            rows,
            len,
            columns: 0..dims,
            weights: None,
            units: None,
            sparse: None,
            fits_f32,
            by_angle: false,
            is_subspace: false,
        }
    }

    /// Divides each dimension by its unit, such as its [deviation](Self::deviations). Codebooks are then in the divided
    /// units too.
    pub fn in_units(self, units: &'a [f64]) -> Self {
        Self { units: Some(units), sparse: None, fits_f32: false, ..self }
    }

    /// Each dimension's standard deviation.
    pub fn deviations(&self) -> Result<Vec<f64>, Error> {
        self.check_shape()?;
        self.check_values()?;
        let dims = self.dimensions();
        // Welford's running mean and sum of squares, which a large offset does not blur.
        let mut moments = vec![(0.0, 0.0); dims];
        let mut total = 0.0;
        let rows: Vec<u32> = (0..self.len as u32).filter(|&row| self.weight(row as usize) > 0.0).collect();
        for rows in rows.chunks(self.batch()) {
            for (&row, vector) in rows.iter().zip(self.gather(rows).chunks_exact(dims)) {
                let weight = self.weight(row as usize);
                total += weight;
                for ((mean, squares), value) in moments.iter_mut().zip(vector) {
                    let step = value - *mean;
                    *mean += step * (weight / total);
                    *squares += weight * step * (value - *mean);
                }
            }
        }
        Ok(moments.iter().map(|(_, squares): &(f64, f64)| (squares / total).max(0.0).sqrt()).collect())
    }

    /// At most `count` rows of positive weight, spread over the set, and their values.
    pub fn some(&self, count: usize) -> (Vec<u32>, Array2<f64>) {
        let rows = self.spaced_rows(count.max(1));
        let values = to_array(&self.gather(&rows), self.dimensions().max(1));
        (rows, values)
    }

    /// Picks one row from each of at most `count` equal stretches. The place in each stretch is random, as data may
    /// have a period.
    pub(crate) fn spaced_rows(&self, count: usize) -> Vec<u32> {
        let mut rng = fastrand::Rng::with_seed(0);
        let step = self.len.div_ceil(count).max(1);
        let of_stretch = |first: usize| {
            let end = self.len.min(first + step);
            let from = rng.usize(first..end);
            // A row without weight gives way to the next one, wrapping around within the stretch.
            let mut rows = (from..end).chain(first..from);
            rows.find(|&row| self.weight(row) > 0.0).map(|row| row as u32)
        };
        (0..self.len).step_by(step).filter_map(of_stretch).collect()
    }

    /// Gives each vector a weight, which counts like that many copies of it.
    pub fn weighted(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Compares by angle: vectors and codevectors are scaled to unit length.
    pub fn by_angle(self) -> Self {
        Self { by_angle: true, ..self }
    }

    /// The number of vectors.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no vectors.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The length of each vector.
    pub fn dimensions(&self) -> usize {
        self.columns.len()
    }

    /// Whether a codebook trained on these vectors converts to f32 without loss.
    pub fn has_f32_codebook(&self) -> bool {
        self.fits_f32
    }

    /// [`memory_needed`](crate::memory_needed) for these vectors, which is less if they are wide and sparse.
    pub fn memory_to_train(&self, settings: &Settings) -> u64 {
        if self.wide_rows().is_some() && settings.method == Method::Auto {
            memory::memory_needed_if_wide(self.len, self.dimensions(), settings)
        } else {
            memory::memory_needed(self.len, self.dimensions(), settings)
        }
    }

    /// The sparse rows, if the vectors are sparse and have too many dimensions to be read as dense ones.
    pub(crate) fn wide_rows(&self) -> Option<SparseRows<'a>> {
        self.sparse.filter(SparseRows::is_wide)
    }

    /// A view of some of the dimensions, for one codebook of a product quantiser.
    pub(crate) fn subspace(&self, columns: Range<usize>) -> Self {
        Self { is_subspace: columns != self.columns, columns, sparse: None, ..self.clone() }
    }

    /// A view of the vectors as `change` leaves them. `change` is given several whole vectors at a time.
    pub(crate) fn changed(&'a self, change: &'a (dyn Fn(&mut [f64]) + Sync)) -> Self {
        let rows = Arc::new(Changed { vectors: self, change });
        Self { rows, fits_f32: false, units: None, sparse: None, ..self.clone() }
    }

    #[inline(always)]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn is_weighted(&self) -> bool {
        self.weights.is_some()
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.weights.map_or(self.len as f64, |weights| weights.iter().sum())
    }

    /// How many vectors to read at a time: a whole number of the kernel's blocks, and few enough to stay in the cache.
    pub(crate) fn batch(&self) -> usize {
        (VALUES_A_BATCH / self.dimensions()).clamp(MAX_LANES, LARGEST_BATCH) / MAX_LANES * MAX_LANES
    }

    /// Reads the given rows as they are compared: in their units, and at unit length if by angle.
    pub(crate) fn read(&self, rows: &[u32], out: &mut Vec<f64>) {
        out.resize(rows.len() * self.dimensions(), 0.0);
        self.read_in_units(rows, out);
        if self.by_angle {
            out.chunks_exact_mut(self.dimensions()).for_each(normalise);
            // Directions that an f32 codebook cannot tell apart must count as one vector.
            self.round_as_stored(out);
        }
    }

    /// Rounds values to the precision in which a codebook of these vectors is stored.
    pub(crate) fn round_as_stored(&self, values: &mut [f64]) {
        if self.fits_f32 {
            values.iter_mut().for_each(|value| *value = nearest_f32(*value));
        }
    }

    fn read_in_units(&self, rows: &[u32], out: &mut [f64]) {
        self.rows.read(rows, self.columns.clone(), out);
        if let Some(units) = self.units.and_then(|units| units.get(self.columns.clone())) {
            out.iter_mut().zip(units.iter().cycle()).for_each(|(value, unit)| *value /= unit);
        }
    }

    /// Like [`read`](Self::read), into a new buffer.
    pub(crate) fn gather(&self, rows: &[u32]) -> Vec<f64> {
        let mut values = Vec::new();
        self.read(rows, &mut values);
        values
    }

    /// Checks the dimensions, the number of vectors and their weights, but not the values.
    pub(crate) fn check_shape(&self) -> Result<(), Error> {
        match self.dimensions() {
            dims if self.len > 0 && (dims == 0 || dims > MAX_DIMENSIONS) => Err(Error::Dimensions(dims)),
            _ => self.check_count(),
        }
    }

    /// Checks the number of vectors, and their weights.
    pub(crate) fn check_count(&self) -> Result<(), Error> {
        match self.len {
            0 => return Err(Error::NoVectors),
            len if len > MAX_VECTORS => return Err(Error::TooManyVectors(len)),
            _ => {}
        }
        let Some(weights) = self.weights else { return Ok(()) };
        if weights.len() != self.len {
            return Err(Error::WeightCount { weights: weights.len(), vectors: self.len });
        }
        if let Some(row) = weights.iter().position(|weight| !(0.0..=MAX_WEIGHT).contains(weight)) {
            return Err(Error::Weight { row, value: weights[row] });
        }
        if weights.iter().all(|&weight| weight == 0.0) { Err(Error::NoWeight) } else { Ok(()) }
    }

    /// Checks every value, and returns the largest absolute one.
    pub(crate) fn check_values(&self) -> Result<f64, Error> {
        let batch = self.batch();
        let largest = (0..self.len.div_ceil(batch))
            .into_par_iter()
            .with_min_len(BATCHES_A_TASK)
            .map_init(<(Vec<u32>, Vec<f64>)>::default, |(rows, values), index| {
                rows.clear();
                rows.extend((index * batch) as u32..self.len.min((index + 1) * batch) as u32);
                self.read(rows, values);
                // The bits are compared as integers, because NaN then ranks above every number.
                dispatch!(Level::new(), _ => values.iter().map(|value| value.abs().to_bits() as i64).max()).unwrap_or(0)
            })
            .max()
            .map_or(0.0, |bits| f64::from_bits(bits as u64));
        if largest <= MAX_MAGNITUDE { Ok(largest) } else { Err(self.first_fault()) }
    }

    /// Names the first value that cannot be used.
    pub(crate) fn first_fault(&self) -> Error {
        let mut values = vec![0.0; self.dimensions()];
        for row in 0..self.len {
            self.read_in_units(&[row as u32], &mut values);
            if let Some(column) = values.iter().position(|&value| !is_usable(value)) {
                return Error::Value { row, column: self.columns.start + column, value: values[column] };
            }
            if self.by_angle && values.iter().all(|&value| value == 0.0) {
                return Error::NoDirection { row };
            }
        }
        Error::NoVectors
    }
}
