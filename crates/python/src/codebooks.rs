//! vq-core, for Python.

use std::sync::Arc;
use std::time::Duration;

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArray3, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3,
};
use pyo3::prelude::*;
use vq_core::{CellSums, Settings, Vectors};
use vqseg_io::bitmap::Bitmap;
use vqseg_io::memory;
use vqseg_jobs::Training;
use vqseg_jobs::palette::{Options as PaletteOptions, reduce};

use crate::error::{Result, invalid};
use crate::pool::run;

macro_rules! any_matrix {
    ($($variant:ident($type:ty)),*) => {
        #[derive(FromPyObject)]
        enum Matrix<'py> {
            $($variant(PyReadonlyArray2<'py, $type>)),*
        }

        impl Matrix<'_> {
            fn vectors(&self) -> Vectors<'_> {
                match self {
                    $(Self::$variant(array) => Vectors::new(array.as_array())),*
                }
            }
        }
    };
}
any_matrix!(F64(f64), F32(f32), U8(u8), I64(i64), I32(i32), U16(u16), I16(i16), I8(i8), U32(u32), U64(u64));

/// The vectors, their weights, and whether they are compared by angle.
#[derive(FromPyObject)]
pub struct Data<'py>(Matrix<'py>, Option<PyReadonlyArray1<'py, f64>>, bool);

impl Data<'_> {
    fn vectors(&self) -> Result<Vectors<'_>> {
        let vectors = if self.2 { self.0.vectors().by_angle() } else { self.0.vectors() };
        Ok(if let Some(weights) = &self.1 { vectors.weighted(weights.as_slice()?) } else { vectors })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options<'py> {
    size: usize,
    method: String,
    effort: String,
    seed: u64,
    time_limit: Option<f64>,
    start: Option<PyReadonlyArray2<'py, f64>>,
    max_steps: Option<usize>,
    tolerance: f64,
}

impl Options<'_> {
    fn training(&self) -> Result<Training> {
        let time_limit = self.time_limit.map(Duration::try_from_secs_f64).transpose();
        Ok(Training {
            method: self.method.parse()?,
            effort: self.effort.parse()?,
            seed: self.seed,
            time_limit: time_limit.map_err(|_| invalid("time_limit must be a number of seconds, at least 0"))?,
        })
    }

    fn settings(&self, vectors: &Vectors) -> Result<Settings<'_>> {
        let settings = Settings {
            start: self.start.as_ref().map(|start| start.as_array()),
            max_steps: self.max_steps.unwrap_or(usize::MAX),
            tolerance: self.tolerance,
            ..self.training()?.settings(self.size)
        };
        vqseg_jobs::train::admit(vectors, &settings, None)?;
        Ok(settings)
    }
}

type Labels<'py> = Bound<'py, PyArray1<u32>>;
type Weights<'py> = Bound<'py, PyArray1<f64>>;
type Table<'py, T = f64> = Bound<'py, PyArray2<T>>;

/// The codebook, the labels, the cells' weights, the total error, and the number of rounds.
#[pyfunction]
pub fn train<'py>(
    py: Python<'py>,
    data: Data,
    options: Options,
) -> Result<(Table<'py>, Labels<'py>, Weights<'py>, f64, usize)> {
    let vectors = data.vectors()?;
    let settings = options.settings(&vectors)?;
    let trained = run(py, |observer, _| Ok(vq_core::train(&vectors, &settings.observed(observer))?))?;
    let error = trained.distortions.iter().sum();
    let rounds = trained.history.len().saturating_sub(2).max(1);
    Ok((
        trained.codebook.into_pyarray(py),
        trained.labels.into_pyarray(py),
        trained.weights.into_pyarray(py),
        error,
        rounds,
    ))
}

#[pyfunction]
pub fn train_product<'py>(
    py: Python<'py>,
    data: Data,
    options: Options,
    subspaces: usize,
) -> Result<(Bound<'py, PyArray3<f64>>, f64)> {
    let vectors = data.vectors()?;
    let settings = options.settings(&vectors)?;
    let quantiser =
        run(py, |observer, _| Ok(vq_core::train_product(&vectors, subspaces, &settings.observed(observer))?))?;
    Ok((quantiser.codebooks.into_pyarray(py), quantiser.mse))
}

/// The weighted vectors that stand for one block of a Dask array.
#[pyfunction]
pub fn summarise<'py>(py: Python<'py>, data: Data, options: Options) -> Result<(Table<'py>, Weights<'py>)> {
    let vectors = data.vectors()?;
    let settings = options.settings(&vectors)?;
    let (summary, weights) = run(py, |observer, _| Ok(vq_core::summarise(&vectors, &settings.observed(observer))?))?;
    Ok((summary.into_pyarray(py), weights.into_pyarray(py)))
}

/// The codebook, its total error and the number of passes. `sums` gives [`cell_sums`], added up over all blocks.
#[pyfunction]
pub fn train_in_parts<'py>(
    py: Python<'py>,
    summaries: Data,
    options: Options,
    single: bool,
    sums: Py<PyAny>,
) -> Result<(Table<'py>, f64, usize)> {
    let vectors = summaries.vectors()?;
    let settings = options.settings(&vectors)?;
    let sums = Arc::new(sums);
    let trained = run(py, |observer, caller| {
        vq_core::train_in_parts(&vectors, &settings.observed(observer), single, |codebook| {
            let codebook = codebook.clone();
            let sums = Arc::clone(&sums);
            caller.call(move |py| {
                let found = sums.call1(py, (codebook.into_pyarray(py),))?;
                let (weights, offsets, distortion): (Vec<f64>, PyReadonlyArray2<f64>, f64) = found.extract(py)?;
                Ok(CellSums { weights, offsets: offsets.to_owned_array(), distortion })
            })
        })
    })?;
    Ok((trained.codebook.into_pyarray(py), trained.distortion, trained.passes))
}

#[pyfunction]
pub fn nearest<'py>(py: Python<'py>, data: Data, codebook: PyReadonlyArray2<f64>) -> Result<Labels<'py>> {
    let vectors = data.vectors()?;
    let codebook = codebook.as_array();
    Ok(run(py, |observer, _| Ok(vq_core::nearest(&vectors, codebook, Some(observer))?))?.into_pyarray(py))
}

#[pyclass(frozen, module = "vqseg._core")]
pub struct Codebook(vq_core::Codebook);

#[pymethods]
impl Codebook {
    #[new]
    fn new(py: Python, codevectors: PyReadonlyArray2<f64>, cosine: bool) -> Result<Self> {
        let codevectors = codevectors.as_array();
        let prepare = if cosine { vq_core::Codebook::by_angle } else { vq_core::Codebook::new };
        run(py, |_, _| Ok(Self(prepare(codevectors)?)))
    }

    fn nearest<'py>(&self, py: Python<'py>, data: Data) -> Result<Labels<'py>> {
        /// So many vectors are one task anyway, and handing them to another thread would take longer than they do.
        const FEW: usize = 64;
        let vectors = data.vectors()?;
        let labels = if vectors.len() <= FEW {
            py.detach(|| self.0.nearest(&vectors, None))?
        } else {
            run(py, |observer, _| Ok(self.0.nearest(&vectors, Some(observer))?))?
        };
        Ok(labels.into_pyarray(py))
    }
}

/// The palette as (colours, RGBA), and each pixel's place in it.
#[pyfunction]
pub fn palette<'py>(
    py: Python<'py>,
    image: PyReadonlyArray3<u8>,
    options: Options,
    dither: bool,
) -> Result<(Table<'py, u8>, Bound<'py, PyArray1<u8>>)> {
    let (rows, columns, channels) = image.as_array().dim();
    let bitmap = Bitmap { columns, rows, channels, values: image.as_slice()?.into(), profile: None };
    let options = PaletteOptions { size: options.size, dither, training: options.training()?, ..Default::default() };
    let reduced = run(py, |_, _| Ok(reduce(&bitmap, &options)?))?;
    Ok((ndarray::arr2(&reduced.palette).into_pyarray(py), reduced.indices.into_pyarray(py)))
}

#[pyfunction]
pub fn assign_product<'py>(py: Python<'py>, data: Data, codebooks: PyReadonlyArray3<f64>) -> Result<Table<'py, u32>> {
    let vectors = data.vectors()?;
    let codebooks = codebooks.as_array();
    Ok(run(py, |_, _| Ok(vq_core::assign_product(&vectors, codebooks)?))?.0.into_pyarray(py))
}

#[pyfunction]
pub fn cell_sums<'py>(
    py: Python<'py>,
    data: Data,
    codebook: PyReadonlyArray2<f64>,
) -> Result<(Weights<'py>, Table<'py>, f64)> {
    let vectors = data.vectors()?;
    let codebook = codebook.as_array();
    let sums = run(py, |_, _| Ok(vq_core::cell_sums(&vectors, codebook)?))?;
    Ok((sums.weights.into_pyarray(py), sums.offsets.into_pyarray(py), sums.distortion))
}

#[pyfunction]
pub fn distances<'py>(
    py: Python<'py>,
    data: Data,
    codebook: PyReadonlyArray2<f64>,
    single: bool,
) -> Result<Bound<'py, PyAny>> {
    let vectors = data.vectors()?;
    let codebook = codebook.as_array();
    memory::ensure(memory::product(&[vectors.len(), codebook.nrows(), if single { 4 } else { 8 }]), None)?;
    Ok(if single {
        run(py, |_, _| Ok(vq_core::distances::<f32>(&vectors, codebook)?))?.into_pyarray(py).into_any()
    } else {
        run(py, |_, _| Ok(vq_core::distances::<f64>(&vectors, codebook)?))?.into_pyarray(py).into_any()
    })
}
