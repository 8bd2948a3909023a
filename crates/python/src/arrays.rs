//! NumPy and Dask arrays as the sources of a job.

use std::sync::Arc;

use numpy::{PyReadonlyArray3, PyReadonlyArray4};
use pyo3::prelude::*;
use seg_core::Window;
use vqseg_io::geo::{Crs, Georeference};
use vqseg_io::raster::{Band, Patch, Source};
use vqseg_io::{Cause, Number, NumberType};
use vqseg_jobs::scene::{Array, check_band_axis};

use crate::error::{Result, invalid};
use crate::pool::Caller;

/// A window, as its start and its end along each axis.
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

/// An array in memory, or a Dask array: a function from [`Bounds`] to a [`Raster`], one pixel as a sample of it, its
/// size, and the rows of a chunk.
#[derive(FromPyObject)]
enum AnyRaster<'py> {
    Held(Raster<'py>),
    Lazy(Bound<'py, PyAny>, Raster<'py>, [usize; 3], usize),
}

/// An [`AnyRaster`] without the interpreter's lock.
enum Detached<'a> {
    Held(Patch<'a>),
    Lazy { read: Arc<Py<PyAny>>, sample: Patch<'a>, size: [usize; 3], block_rows: usize },
}

impl AnyRaster<'_> {
    fn detached(&self) -> Detached<'_> {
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
struct Reader<'a, 'b>(&'a Detached<'b>, &'a Caller);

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

/// An array with its name and its description. The bands are JSON.
#[derive(FromPyObject)]
pub struct Described<'py> {
    name: String,
    raster: AnyRaster<'py>,
    transform: Option<[f64; 6]>,
    crs: Option<String>,
    bands: String,
}

/// The arrays of a job, without the interpreter's lock.
pub struct Arrays<'a>(Vec<(&'a str, Detached<'a>, Georeference, Vec<Band>)>);

impl<'a> Arrays<'a> {
    pub fn of(arrays: &'a [Described]) -> Result<Self> {
        let detached = |array: &'a Described| {
            Ok((&*array.name, array.raster.detached(), georeference(array)?, serde_json::from_str(&array.bands)?))
        };
        arrays.iter().map(detached).collect::<Result<_>>().map(Self)
    }

    /// Lends the arrays to `work`, with the caller to compute the windows of lazy ones.
    pub fn lend<T>(&self, caller: &Caller, work: impl FnOnce(Vec<Array>) -> T) -> T {
        let readers: Vec<Reader> = self.0.iter().map(|(_, raster, ..)| Reader(raster, caller)).collect();
        let arrays = self.0.iter().zip(&readers).map(|((name, _, georeference, bands), reader)| Array {
            georeference: georeference.clone(),
            bands: bands.clone(),
            ..Array::new(name, reader)
        });
        work(arrays.collect())
    }
}

fn georeference(array: &Described) -> Result<Georeference> {
    let crs = array.crs.as_deref().map_or(Crs::None, Crs::from_text);
    match (array.transform.map(|transform| Georeference::new(transform, crs.clone())), crs) {
        (_, Crs::Unknown(_)) => Err(invalid("crs must be an EPSG code, well-known text, or a CRS object")),
        (None, Crs::None) => Ok(Georeference::default()),
        (None, _) => Err(invalid("crs needs a transform too")),
        (Some(placed), _) if placed.is_placed() => Ok(placed),
        _ => Err(invalid("the transform must be finite, and give pixels an area")),
    }
}

/// Whether an array of this shape would be refused as a file, because its bands seem to come first.
#[pyfunction]
pub fn may_have_bands_first(shape: Vec<usize>) -> bool {
    check_band_axis(&shape).is_err()
}
