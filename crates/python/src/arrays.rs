//! NumPy and Dask arrays as the sources of a job.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray3, PyReadonlyArray3, PyReadonlyArray4};
use pyo3::prelude::*;
use seg_core::Window;
use vqseg_io::raster::{Patch, Source, check_band_axis};
use vqseg_io::{Cause, Number, NumberType};
use vqseg_jobs::segment::Rasters;

use crate::error::Result;
use crate::pool::{Caller, run};

/// Along each axis, the first and the end.
pub type Bounds = [(usize, usize); 3];

pub fn bounds(window: Window) -> Bounds {
    window.map(|range| (range.start, range.end))
}

#[derive(FromPyObject)]
enum Values<'py> {
    U8(PyReadonlyArray4<'py, u8>),
    U16(PyReadonlyArray4<'py, u16>),
    I16(PyReadonlyArray4<'py, i16>),
    F32(PyReadonlyArray4<'py, f32>),
    F64(PyReadonlyArray4<'py, f64>),
}

/// Values as (depth, rows, columns, bands), and which pixels are valid.
#[derive(FromPyObject)]
pub struct Raster<'py>(Values<'py>, Option<PyReadonlyArray3<'py, bool>>);

impl Raster<'_> {
    pub fn patch(&self) -> Patch<'_> {
        let values = match &self.0 {
            Values::U8(array) => Number::wrap(array.as_array().into_dyn().into()),
            Values::U16(array) => Number::wrap(array.as_array().into_dyn().into()),
            Values::I16(array) => Number::wrap(array.as_array().into_dyn().into()),
            Values::F32(array) => Number::wrap(array.as_array().into_dyn().into()),
            Values::F64(array) => Number::wrap(array.as_array().into_dyn().into()),
        };
        Patch { values, valid: self.1.as_ref().map(|valid| valid.as_array().into()) }
    }
}

/// The picture, the initial partition, the boundaries, the edge map and the seeds.
#[derive(FromPyObject)]
pub struct Image<T>(T, Option<T>, Option<T>, Option<T>, Option<T>);

impl<T> Image<T> {
    pub fn rasters<'a, U>(&'a self, make: impl Fn(&'a T) -> U) -> Rasters<U> {
        Rasters {
            initial: self.1.as_ref().map(&make),
            boundaries: self.2.as_ref().map(&make),
            edges: self.3.as_ref().map(&make),
            seeds: self.4.as_ref().map(&make),
            ..Rasters::new(make(&self.0))
        }
    }
}

/// An array in memory, or a Dask array: a function from [`Bounds`] to a [`Raster`], one pixel as a sample of it, its
/// size, and the rows of a chunk.
#[derive(FromPyObject)]
pub enum AnyRaster<'py> {
    Held(Raster<'py>),
    Lazy(Bound<'py, PyAny>, Raster<'py>, [usize; 3], usize),
}

/// The same without the interpreter's lock.
pub enum Detached<'a> {
    Held(Patch<'a>),
    Lazy { read: Arc<Py<PyAny>>, sample: Patch<'a>, size: [usize; 3], block_rows: usize },
}

impl AnyRaster<'_> {
    pub fn detached(&self) -> Detached<'_> {
        match self {
            Self::Held(raster) => Detached::Held(raster.patch()),
            Self::Lazy(read, sample, size, block_rows) => Detached::Lazy {
                read: read.clone().unbind().into(),
                sample: sample.patch(),
                size: *size,
                block_rows: *block_rows,
            },
        }
    }
}

/// A [`Detached`] raster with the caller who can compute its windows.
pub struct Reader<'a, 'b>(pub &'a Detached<'b>, pub &'a Caller);

impl<'b> Reader<'_, 'b> {
    fn sample(&self) -> &Patch<'b> {
        match self.0 {
            Detached::Held(patch) | Detached::Lazy { sample: patch, .. } => patch,
        }
    }
}

impl Source for Reader<'_, '_> {
    fn size(&self) -> [usize; 3] {
        if let Detached::Lazy { size, .. } = self.0 { *size } else { self.sample().size() }
    }

    fn bands(&self) -> usize {
        self.sample().bands()
    }

    fn number_type(&self) -> NumberType {
        self.sample().number_type()
    }

    fn block_rows(&self) -> Option<usize> {
        if let Detached::Lazy { block_rows, .. } = self.0 { Some(*block_rows) } else { None }
    }

    fn read(&self, window: &Window) -> std::result::Result<Patch<'_>, vqseg_io::Error> {
        let Detached::Lazy { read, .. } = self.0 else { return self.sample().read(window) };
        let read = Arc::clone(read);
        let bounds = bounds(window.clone());
        let computed =
            self.1.call(move |py| Ok(read.call1(py, (bounds,))?.extract::<Raster>(py)?.patch().into_owned()));
        // The caller raises the exception itself.
        let patch: Patch<'static> = computed.map_err(|_| Cause::Unsuitable("interrupted".into()).at("".as_ref()))?;
        Ok(patch.into_owned())
    }
}

/// Whether an array of this shape would be refused as a file, because its bands seem to come first.
#[pyfunction]
pub fn may_have_bands_first(shape: Vec<usize>) -> bool {
    check_band_axis(&shape).is_err()
}

/// Which pixels are valid and do not hold the nodata value, or `None` if all are.
#[pyfunction]
pub fn without_nodata<'py>(py: Python<'py>, raster: Raster, nodata: f64) -> Result<Option<Bound<'py, PyArray3<bool>>>> {
    let mut patch = raster.patch();
    let valid = run(py, |_, _| {
        patch.mark_nodata(nodata);
        Ok(patch.valid.map(|valid| valid.into_owned()))
    })?;
    Ok(valid.map(|valid| valid.into_pyarray(py)))
}
