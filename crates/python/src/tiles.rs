//! Tiles on Dask. The library drives the steps, and what it sends and gets back is bytes, which any scheduler can move.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use postcard::{from_bytes, to_stdvec};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use seg_core::tiles::{Outcome, Round, TileLabels, TiledLevel, Workers};
use vqseg_io::Cause;
use vqseg_jobs::segment::{Cluster, Errand};

use crate::arrays::{Arrays, Bounds, Described, bounds};
use crate::error::Result;
use crate::pool::{Caller, run};

/// A Python function that has a round worked on, and the caller who can call it.
pub struct Dask<'a> {
    pub run_round: Arc<Py<PyAny>>,
    pub caller: &'a Caller,
}

struct OnErrand<'a>(&'a Dask<'a>, &'a Errand);

impl Cluster for Dask<'_> {
    fn workers<'a>(&'a self, errand: &'a Errand) -> Box<dyn Workers<Error = vqseg_jobs::Error> + 'a> {
        Box::new(OnErrand(self, errand))
    }
}

impl OnErrand<'_> {
    fn send(&self, round: &Round) -> Result<Vec<Outcome>> {
        let Self(dask, errand) = self;
        let task = |(index, window)| Ok((bounds(Clone::clone(window)), to_stdvec(&round.task(index))?));
        let tasks = round.windows().iter().enumerate().map(task).collect::<Result<Vec<_>>>()?;
        let names: Vec<String> = errand.names().iter().map(|name| name.to_string_lossy().into()).collect();
        let arguments = (serde_json::to_string(errand)?, names, to_stdvec(round.step())?, tasks);
        let run_round = Arc::clone(&dask.run_round);
        let outcomes: Vec<PyBackedBytes> = dask.caller.call(move |py| run_round.call1(py, arguments)?.extract(py))?;
        outcomes.iter().map(|bytes| Ok(from_bytes(bytes)?)).collect()
    }
}

impl Workers for OnErrand<'_> {
    type Error = vqseg_jobs::Error;

    fn run(&self, round: &Round) -> vqseg_jobs::Result<Vec<Outcome>> {
        // The caller raises an exception of Dask's itself.
        self.send(round).map_err(|_| Cause::Unsuitable("the tiles did not come back".into()).into())
    }
}

/// Does one task of a round, given the windows of the arrays that the errand names.
#[pyfunction]
pub fn work_on_window(py: Python, errand: &str, step: &[u8], task: &[u8], arrays: Vec<Described>) -> Result<Vec<u8>> {
    let arrays = Arrays::of(&arrays)?;
    run(py, |_, caller| {
        let errand: Errand = serde_json::from_str(errand)?;
        let (step, task) = (from_bytes(step)?, from_bytes(task)?);
        Ok(to_stdvec(&arrays.lend(caller, |arrays| errand.run(&step, &task, &arrays))?)?)
    })
}

/// The number of tiles along each axis, and for each tile its core and the bytes that [`paint_tile`] takes.
pub type Tiles = ([usize; 3], Vec<(Bounds, Vec<u8>)>);

/// Some levels that were cut together, of which there must be at least one, tile by tile.
pub fn tiles_of(levels: &[&TiledLevel]) -> Result<Tiles> {
    let tiling = levels[0].tiling();
    let of_tile = |tile: usize| {
        let labels: Vec<TileLabels> = levels.iter().map(|level| level.tile(tile)).collect();
        Ok((bounds(tiling.core(tile)), to_stdvec(&labels)?))
    };
    Ok((tiling.counts().sizes(), (0..tiling.counts().pixels()).map(of_tile).collect::<Result<_>>()?))
}

/// A tile's labels in each level.
#[pyfunction]
pub fn paint_tile<'py>(py: Python<'py>, labels: &[u8]) -> Result<Vec<Bound<'py, PyArray1<u32>>>> {
    let levels: Vec<TileLabels> = from_bytes(labels)?;
    let painted: Vec<Vec<u32>> = py.detach(|| levels.iter().map(TileLabels::paint).collect());
    Ok(painted.into_iter().map(|labels| labels.into_pyarray(py)).collect())
}
