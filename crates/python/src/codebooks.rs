//! vq-core, for Python.

use std::sync::Arc;
use std::time::Duration;

use numpy::{
    IntoPyArray, PyArray1, PyArray2, PyArray3, PyArrayDyn, PyArrayMethods, PyReadonlyArray2, PyReadonlyArrayDyn,
};
use pyo3::prelude::*;
use vq_core::{CellSums, Settings, Vectors};
use vqseg_io::memory;
use vqseg_jobs::{Prepared, Training};

use crate::error::{Result, invalid};
use crate::pool::run;
use crate::vectors::Data;

/// The most vectors that the calling thread searches for itself. They are one task on every processor.
pub const FEW_VECTORS: usize = 32;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options<'py> {
    pub size: usize,
    method: String,
    effort: String,
    seed: u64,
    time_limit: Option<f64>,
    start: Option<PyReadonlyArray2<'py, f64>>,
    max_steps: Option<usize>,
    tolerance: f64,
    labels: bool,
}

impl Options<'_> {
    pub fn training(&self) -> Result<Training> {
        let time_limit = self.time_limit.map(Duration::try_from_secs_f64).transpose();
        Ok(Training {
            method: self.method.parse()?,
            effort: self.effort.parse()?,
            seed: self.seed,
            time_limit: time_limit.map_err(|_| invalid("time_limit must be a number of seconds, at least 0"))?,
        })
    }

    pub fn settings(&self, vectors: &Vectors) -> Result<Settings<'_>> {
        let settings = Settings {
            start: self.start.as_ref().map(|start| start.as_array()),
            max_steps: self.max_steps.unwrap_or(usize::MAX),
            tolerance: self.tolerance,
            labels: self.labels,
            ..self.training()?.settings(self.size)
        };
        vqseg_jobs::train::admit(vectors, &settings, None)?;
        Ok(settings)
    }
}

type Labels<'py> = Bound<'py, PyArray1<u32>>;
pub type Weights<'py> = Bound<'py, PyArray1<f64>>;
pub type Table<'py, T = f64> = Bound<'py, PyArray2<T>>;

/// The codebook, the labels, the total error, the number of GLA's steps, and the total error after each round.
#[pyfunction]
pub fn train<'py>(
    py: Python<'py>,
    data: Data,
    options: Options,
) -> Result<(Table<'py>, Labels<'py>, f64, usize, Vec<f64>)> {
    let vectors = data.vectors()?;
    let settings = options.settings(&vectors)?;
    let trained = run(py, |observer, _| Ok(vq_core::train(&vectors, &settings.observed(observer))?))?;
    let error = trained.distortions.iter().sum();
    let values = trained.weights.iter().sum::<f64>() * vectors.dimensions() as f64;
    let history = trained.history.iter().map(|round| round.mse * values).collect();
    Ok((trained.codebook.into_pyarray(py), trained.labels.into_pyarray(py), error, trained.steps, history))
}

/// Each row's codebook and labels.
#[pyfunction]
pub fn train_each_row<'py>(
    py: Python<'py>,
    values: PyReadonlyArray2<f64>,
    weights: Option<PyReadonlyArray2<f64>>,
    options: Options,
) -> Result<Vec<(Table<'py>, Labels<'py>)>> {
    let (values, weights) = (values.as_array(), weights.as_ref().map(|weights| weights.as_array()));
    let settings = options.training()?.settings(options.size);
    let rows = run(py, |observer, _| Ok(vq_core::train_each_row(values, weights, &settings.observed(observer))?))?;
    Ok(rows.into_iter().map(|row| (row.codebook.into_pyarray(py), row.labels.into_pyarray(py))).collect())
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

/// A prepared codebook or product quantiser.
#[pyclass(frozen, module = "vqseg._core")]
pub struct Codebook(Prepared);

#[pymethods]
impl Codebook {
    #[new]
    fn new(py: Python, codevectors: PyReadonlyArrayDyn<f64>, cosine: bool) -> Result<Self> {
        let values = codevectors.as_array();
        run(py, |_, _| Ok(Self(Prepared::new(values, cosine)?)))
    }

    /// Labels, or a row of codes for each vector.
    fn nearest<'py>(&self, py: Python<'py>, data: Data) -> Result<Bound<'py, PyArrayDyn<i32>>> {
        let vectors = data.vectors()?;
        let search = |observer: Option<vq_core::Observer>| match &self.0 {
            Prepared::Plain(codebook) => {
                codebook.nearest(&vectors, observer).map(|labels| ndarray::Array1::from(labels).into_dyn())
            }
            Prepared::Product(codebooks) => codebooks.nearest(&vectors).map(|codes| codes.into_dyn()),
        };
        let labels = if vectors.len() <= FEW_VECTORS {
            py.detach(|| search(None))?
        } else {
            run(py, |observer, _| Ok(search(Some(observer))?))?
        };
        Ok(labels.mapv(u32::cast_signed).into_pyarray(py))
    }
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
