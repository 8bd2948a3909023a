//! The training set: a view of the caller's array, read in batches as f64 and never copied whole.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use crate::Error;
use crate::search::arithmetic::update_each;
use crate::search::kernel::MAX_LANES;

/// The most vectors in one set.
pub const MAX_VECTORS: usize = u32::MAX as usize - 1;
/// The most dimensions of a vector.
pub const MAX_DIMENSIONS: usize = 1 << 16;
/// The largest absolute value. Sums of squares of larger ones could overflow.
pub const MAX_MAGNITUDE: f64 = 1e120;

/// A batch of f64 fills about the first cache, and is a whole number of the kernel's blocks.
const VALUES_A_BATCH: usize = 8192;
const LARGEST_BATCH: usize = 512;
/// So many batches are worth a task of their own.
pub(crate) const BATCHES_A_TASK: usize = 16;

/// A number type that vectors can have.
pub trait Element: Copy + Send + Sync + 'static {
    /// Whether f32 holds every value of the type. If so, codevectors are rounded to f32.
    const FITS_F32: bool;
    /// The value as f64.
    fn to_f64(self) -> f64;
}

macro_rules! elements {
    ($fits:literal: $($type:ty),*) => {$(
        impl Element for $type {
            const FITS_F32: bool = $fits;
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
elements!(true: u8, i8, u16, i16, f32);
elements!(false: u32, i32, u64, i64, f64);

/// Hides the element type, so that the algorithms are compiled once.
trait Rows: Send + Sync {
    fn read(&self, rows: &[u32], columns: Range<usize>, out: &mut [f64]);
}

impl<T: Element> Rows for ArrayView2<'_, T> {
    fn read(&self, rows: &[u32], columns: Range<usize>, out: &mut [f64]) {
        let Some(flat) = self.as_slice() else {
            let view = self.slice(s![.., columns]);
            for (&row, out) in rows.iter().zip(out.chunks_exact_mut(view.ncols())) {
                out.iter_mut().enumerate().for_each(|(column, out)| *out = view[[row as usize, column]].to_f64());
            }
            return;
        };
        let stride = self.ncols();
        crate::search::kernel::vectorized!(Level::new(), columns.len(), |_simd, dims| {
            for (&row, out) in rows.iter().zip(out.chunks_exact_mut(dims)) {
                let values = &flat[row as usize * stride + columns.start..][..dims];
                update_each(out, values, values, |_, value, _| value.to_f64());
            }
        })
    }
}

/// Other vectors, changed as they are read.
struct Changed<'a> {
    vectors: &'a Vectors<'a>,
    change: &'a (dyn Fn(&mut [f64]) + Sync),
}

impl Rows for Changed<'_> {
    fn read(&self, rows: &[u32], _: Range<usize>, out: &mut [f64]) {
        self.vectors.rows.read(rows, self.vectors.columns.clone(), out);
        (self.change)(out);
    }
}

/// Vectors to train on or to assign: the rows of an array of any number type and any strides.
#[derive(Clone)]
pub struct Vectors<'a> {
    rows: Arc<dyn Rows + 'a>,
    len: usize,
    columns: Range<usize>,
    weights: Option<&'a [f64]>,
    pub(crate) fits_f32: bool,
    pub(crate) by_angle: bool,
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
        let (len, dims) = array.dim();
        Self {
            rows: Arc::new(array),
            len,
            columns: 0..dims,
            weights: None,
            fits_f32: T::FITS_F32,
            by_angle: false,
            is_subspace: false,
        }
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

    pub(crate) fn subspace(&self, columns: Range<usize>) -> Self {
        Self { is_subspace: columns != self.columns, columns, ..self.clone() }
    }

    /// These vectors after `change`, which is given several at a time.
    pub(crate) fn changed(&'a self, change: &'a (dyn Fn(&mut [f64]) + Sync)) -> Self {
        Self { rows: Arc::new(Changed { vectors: self, change }), fits_f32: false, ..self.clone() }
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

    /// How many vectors to read at a time, so that they stay in the cache.
    pub(crate) fn batch(&self) -> usize {
        (VALUES_A_BATCH / self.dimensions()).clamp(MAX_LANES, LARGEST_BATCH) / MAX_LANES * MAX_LANES
    }

    pub(crate) fn read(&self, rows: &[u32], out: &mut Vec<f64>) {
        out.resize(rows.len() * self.dimensions(), 0.0);
        self.rows.read(rows, self.columns.clone(), out);
        if self.by_angle {
            out.chunks_exact_mut(self.dimensions()).for_each(normalise);
            if self.fits_f32 {
                // Directions that an f32 codebook cannot tell apart are one.
                out.iter_mut().for_each(|value| *value = f64::from(*value as f32));
            }
        }
    }

    pub(crate) fn gather(&self, rows: &[u32]) -> Vec<f64> {
        let mut values = Vec::new();
        self.read(rows, &mut values);
        values
    }

    /// Checks everything but the values.
    pub(crate) fn check_shape(&self) -> Result<(), Error> {
        match (self.len, self.dimensions()) {
            (0, _) => return Err(Error::NoVectors),
            (len, _) if len > MAX_VECTORS => return Err(Error::TooManyVectors(len)),
            (_, dims) if dims == 0 || dims > MAX_DIMENSIONS => return Err(Error::Dimensions(dims)),
            _ => {}
        }
        let Some(weights) = self.weights else { return Ok(()) };
        if weights.len() != self.len {
            return Err(Error::WeightCount { weights: weights.len(), vectors: self.len });
        }
        if let Some(row) = weights.iter().position(|weight| !(0.0..=1e40).contains(weight)) {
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
                // As integers, NaN is above every number.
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
            self.rows.read(&[row as u32], self.columns.clone(), &mut values);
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

pub(crate) fn is_usable(value: f64) -> bool {
    value.abs() <= MAX_MAGNITUDE
}

/// Scales to unit length. A zero vector becomes NaN, which the checks then report.
pub(crate) fn normalise(vector: &mut [f64]) {
    // Dividing by the largest value first makes multiples of one vector equal.
    let largest = vector.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    vector.iter_mut().for_each(|value| *value /= largest);
    let length = vector.iter().map(|value| value * value).sum::<f64>().sqrt();
    vector.iter_mut().for_each(|value| *value /= length);
}
