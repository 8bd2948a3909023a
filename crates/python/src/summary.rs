//! A sample that stands for vectors which arrive in blocks.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use crate::codebooks::{Options, Table, Weights};
use crate::error::Result;
use crate::pool::run;
use crate::vectors::Data;

/// How many vectors a summary needs.
#[pyfunction]
pub fn capacity(options: Options, dimensions: usize) -> Result<usize> {
    Ok(vq_core::Summary::capacity_for(&options.training()?.settings(options.size), dimensions))
}

#[pyclass(module = "vqseg._core")]
pub struct Summary(vq_core::Summary);

#[pymethods]
impl Summary {
    #[new]
    fn new(capacity: usize, seed: u64) -> Self {
        Self(vq_core::Summary::new(capacity, seed))
    }

    fn add(&mut self, py: Python, data: Data) -> Result<()> {
        let vectors = data.vectors()?;
        run(py, |_, _| Ok(self.0.add(&vectors)?))
    }

    fn is_empty(&self) -> bool {
        self.0.vectors().is_empty()
    }

    /// The vectors and their weights.
    fn arrays<'py>(&self, py: Python<'py>) -> (Table<'py>, Weights<'py>) {
        let (vectors, weights) = self.0.to_arrays();
        (vectors.into_pyarray(py), weights.into_pyarray(py))
    }

    fn train<'py>(&self, py: Python<'py>, options: Options) -> Result<Table<'py>> {
        let vectors = self.0.vectors();
        let settings = options.settings(&vectors)?;
        Ok(run(py, |observer, _| Ok(vq_core::train_on_summary(&vectors, &settings.observed(observer))?))?
            .into_pyarray(py))
    }
}
