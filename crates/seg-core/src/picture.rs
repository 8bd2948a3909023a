//! The input: a view of the caller's pixels in their own type.

use std::borrow::Cow;

use ndarray::{ArrayView, ArrayView2, ArrayView3, ArrayView4, Axis, Dimension};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::Error;
use crate::error::check_length;

/// The most pixels, or graph nodes, in one tree.
pub const MAX_PIXELS: usize = (1 << 30) - 2;
/// The most bands.
pub const MAX_BANDS: usize = 1 << 16;
/// The largest absolute value. Costs of larger ones could overflow.
pub const MAX_MAGNITUDE: f64 = 1e100;

/// The size of a picture. A plane has depth 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// The number of planes.
    pub depth: usize,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
}

impl Shape {
    /// The shape of a flat picture.
    pub fn plane(rows: usize, columns: usize) -> Self {
        Self { depth: 1, rows, columns }
    }

    /// The number of pixels, valid or not.
    pub fn pixels(self) -> usize {
        self.depth.saturating_mul(self.rows).saturating_mul(self.columns)
    }
}

/// Values in raster order, with a pixel's bands side by side.
#[derive(Clone)]
pub enum Values<'a> {
    U8(Cow<'a, [u8]>),
    U16(Cow<'a, [u16]>),
    I16(Cow<'a, [i16]>),
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
}

/// Runs `$body` on the values as a slice of their own type.
macro_rules! typed {
    ($values:expr, |$slice:ident| $body:expr) => {
        match $values {
            $crate::picture::Values::U8($slice) => $body,
            $crate::picture::Values::U16($slice) => $body,
            $crate::picture::Values::I16($slice) => $body,
            $crate::picture::Values::F32($slice) => $body,
            $crate::picture::Values::F64($slice) => $body,
        }
    };
}
pub(crate) use typed;

/// A number type that pixels can have: `u8`, `u16`, `i16`, `f32` or `f64`.
pub trait Element: Copy + Send + Sync + PartialEq + 'static {
    #[doc(hidden)]
    fn wrap(values: Cow<'_, [Self]>) -> Values<'_>;
    /// The value as f64.
    fn wide(self) -> f64;
}

macro_rules! elements {
    ($($type:ty => $variant:ident),*) => {$(
        impl Element for $type {
            fn wrap(values: Cow<'_, [Self]>) -> Values<'_> {
                Values::$variant(values)
            }
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
        }
    )*};
}
elements!(u8 => U8, u16 => U16, i16 => I16, f32 => F32, f64 => F64);

/// A picture or a volume with any number of bands. An array in standard order is borrowed, and any other is copied.
/// Pixels that hold NaN or infinity are nodata.
#[derive(Clone)]
pub struct Picture<'a> {
    pub(crate) shape: Shape,
    pub(crate) bands: usize,
    pub(crate) values: Values<'a>,
    pub(crate) valid: Option<Cow<'a, [bool]>>,
}

impl<'a> Picture<'a> {
    /// From an array of (rows, columns, bands).
    pub fn new<T: Element>(array: ArrayView3<'a, T>) -> Result<Self, Error> {
        Self::volume(array.insert_axis(Axis(0)))
    }

    /// From an array of (rows, columns).
    pub fn grey<T: Element>(array: ArrayView2<'a, T>) -> Result<Self, Error> {
        Self::new(array.insert_axis(Axis(2)))
    }

    /// From an array of (depth, rows, columns, bands).
    pub fn volume<T: Element>(array: ArrayView4<'a, T>) -> Result<Self, Error> {
        let (depth, rows, columns, bands) = array.dim();
        let shape = Shape { depth, rows, columns };
        match shape.pixels() {
            0 => return Err(Error::NoPixels),
            pixels if pixels > MAX_PIXELS => return Err(Error::TooManyPixels(pixels)),
            _ if bands == 0 || bands > MAX_BANDS => return Err(Error::Bands(bands)),
            _ => {}
        }
        let values = T::wrap(flat(array));
        let valid = match &values {
            Values::F32(values) => finite_pixels(values, bands),
            Values::F64(values) => finite_pixels(values, bands),
            _ => None,
        };
        Ok(Self { shape, bands, values, valid: valid.map(Cow::Owned) })
    }

    /// Marks as nodata the pixels for which `valid`, in raster order, is false.
    pub fn masked(mut self, valid: &'a [bool]) -> Result<Self, Error> {
        check_length("the mask", valid.len(), self.shape.pixels())?;
        self.valid = Some(match self.valid {
            Some(finite) => finite.iter().zip(valid).map(|(a, b)| a & b).collect(),
            None => Cow::Borrowed(valid),
        });
        Ok(self)
    }

    /// A copy that borrows nothing.
    pub fn into_owned<'b>(self) -> Picture<'b> {
        let values = typed!(self.values, |values| Element::wrap(Cow::Owned(values.into_owned())));
        Picture {
            shape: self.shape,
            bands: self.bands,
            values,
            valid: self.valid.map(|valid| Cow::Owned(valid.into_owned())),
        }
    }

    /// Its size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of bands.
    pub fn bands(&self) -> usize {
        self.bands
    }

    #[inline(always)]
    pub(crate) fn is_valid(&self, pixel: usize) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid[pixel])
    }

    /// A hash of the shape, the valid pixels and their values, whatever their type. It ties a saved tree to its picture.
    pub fn fingerprint(&self) -> u64 {
        const RUN: usize = 1 << 12;
        let hash_run = |first: usize| {
            let mut wide = vec![0.0; RUN.min(self.shape.pixels() - first) * self.bands];
            let zeros = vec![0.0; self.bands];
            for (pixel, out) in (first..).zip(wide.chunks_exact_mut(self.bands)) {
                if self.is_valid(pixel) { self.read(pixel, &zeros, out) } else { out.fill(f64::INFINITY) }
            }
            xxh3_64(bytemuck::cast_slice(&wide))
        };
        let mut hashes: Vec<u64> = (0..self.shape.pixels()).into_par_iter().step_by(RUN).map(hash_run).collect();
        hashes.extend([self.shape.depth, self.shape.rows, self.shape.columns, self.bands].map(|size| size as u64));
        xxh3_64(bytemuck::cast_slice(&hashes))
    }

    /// Label 1 for each valid pixel.
    pub(crate) fn whole_labels(&self) -> Vec<u32> {
        (0..self.shape.pixels()).map(|pixel| self.is_valid(pixel).into()).collect()
    }

    /// Reads a pixel's bands, less `origin`.
    #[inline(always)]
    pub(crate) fn read(&self, pixel: usize, origin: &[f64], out: &mut [f64]) {
        let bands = out.len();
        typed!(&self.values, |values| {
            for ((out, value), origin) in
                out.iter_mut().zip(&values[pixel * bands..pixel * bands + bands]).zip(&origin[..bands])
            {
                *out = value.wide() - origin;
            }
        })
    }

    /// The least and the greatest valid value.
    pub(crate) fn range(&self) -> Result<(f64, f64), Error> {
        let widest = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
        let nothing = || (f64::INFINITY, f64::NEG_INFINITY);
        let (least, greatest) = typed!(&self.values, |values| {
            let pixels = values.par_chunks_exact(self.bands).with_min_len(1 << 14).enumerate();
            let valid = pixels.filter(|&(pixel, _)| self.is_valid(pixel)).flat_map_iter(|(_, bands)| bands);
            valid.map(|value| (value.wide(), value.wide())).reduce(nothing, widest)
        });
        if least <= greatest { Ok((least, greatest)) } else { Err(Error::NoPixels) }
    }

    /// A typical value of each band, which is itself one of the values.
    pub(crate) fn medians(&self) -> Result<Vec<f64>, Error> {
        if matches!(self.values, Values::F64(_)) {
            let (least, greatest) = self.range()?;
            if let Some(&value) = [least, greatest].iter().find(|value| value.abs() > MAX_MAGNITUDE) {
                return Err(Error::Magnitude(value));
            }
            if (f64::MIN_POSITIVE..MAX_MAGNITUDE.recip()).contains(&greatest.max(-least)) {
                return Err(Error::TooSmall(greatest.max(-least)));
            }
        }
        let (pixels, step) = (self.shape.pixels(), self.shape.pixels().div_ceil(101));
        let first_valid = |from: usize| (from..pixels.min(from + step)).find(|&pixel| self.is_valid(pixel));
        let probes: Vec<usize> = (0..pixels).step_by(step).filter_map(first_valid).collect();
        let median = |band: usize| {
            let value = |pixel: &usize| typed!(&self.values, |values| values[pixel * self.bands + band].wide());
            let mut values: Vec<f64> = probes.iter().map(value).collect();
            *values.select_nth_unstable_by(probes.len() / 2, f64::total_cmp).1
        };
        if probes.is_empty() { Err(Error::NoPixels) } else { Ok((0..self.bands).map(median).collect()) }
    }
}

fn flat<'a, T: Copy, D: Dimension>(array: ArrayView<'a, T, D>) -> Cow<'a, [T]> {
    array
        .to_slice()
        .map_or_else(|| Cow::Owned(array.as_standard_layout().into_owned().into_raw_vec_and_offset().0), Cow::Borrowed)
}

/// `None` if all are finite.
fn finite_pixels<T: Element>(values: &[T], bands: usize) -> Option<Vec<bool>> {
    let finite = |values: &[T]| values.iter().fold(true, |all, value| all & value.wide().is_finite());
    (!values.par_chunks(1 << 16).all(finite)).then(|| values.par_chunks_exact(bands).map(finite).collect())
}
