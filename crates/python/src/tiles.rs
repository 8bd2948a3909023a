//! The steps of tiled merging, for Python. What passes between them is bytes, which any scheduler can move.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use seg_core::tiles::{Plan, TileLabels, Tiling, Window};
use seg_core::{Recipe, Settings};

use crate::error::Result;
use crate::pool::run;
use crate::regions::{Cuts, Image};

/// The first and the end row, then the first and the end column.
type Bounds = [usize; 4];

fn bounds([rows, columns]: Window) -> Bounds {
    [rows.start, rows.end, columns.start, columns.end]
}

fn settings<'a>(recipe: &str) -> Result<Settings<'a>> {
    Ok(serde_json::from_str::<Recipe>(recipe)?.settings(None, None)?)
}

/// The number of tiles across, each tile's core and window, and the sets of sample windows.
#[pyfunction]
#[allow(clippy::type_complexity, reason = "a plain tuple is what Python unpacks")]
pub fn tile_layout(size: [usize; 2], side: usize) -> Result<(usize, Vec<(Bounds, Bounds)>, Vec<Vec<Bounds>>)> {
    let tiling = Tiling::new(size, side)?;
    let tiles =
        (0..tiling.counts().iter().product()).map(|tile| (bounds(tiling.core(tile)), bounds(tiling.window(tile))));
    Ok((
        tiling.counts()[1],
        tiles.collect(),
        tiling.samples().map(|windows| windows.into_iter().map(bounds).collect()).collect(),
    ))
}

/// `None` if no sample has a valid pixel.
#[pyfunction]
pub fn plan_tiles(
    py: Python,
    size: [usize; 2],
    side: usize,
    samples: Vec<Image>,
    recipe: &str,
    cuts: Cuts,
) -> Result<Option<Vec<u8>>> {
    let samples = samples.iter().map(Image::picture).collect::<Result<Vec<_>>>()?;
    run(py, |_| {
        let samples = samples.into_iter().map(|picture| picture()).collect::<Result<Vec<_>>>()?;
        match Plan::new(Tiling::new(size, side)?, &samples, &settings(recipe)?, &cuts.list()) {
            Err(seg_core::Error::NoPixels) => Ok(None),
            plan => Ok(Some(postcard::to_stdvec(&plan?)?)),
        }
    })
}

/// The tile's graph and its own labels.
#[pyfunction]
pub fn merge_tile(py: Python, plan: &[u8], tile: usize, image: Image, recipe: &str) -> Result<(Vec<u8>, Vec<u8>)> {
    let picture = image.picture()?;
    run(py, |_| {
        let (graph, labels) = postcard::from_bytes::<Plan>(plan)?.merge_tile(tile, &picture()?, &settings(recipe)?)?;
        Ok((postcard::to_stdvec(&graph)?, postcard::to_stdvec(&labels)?))
    })
}

type Lookups<'py> = Vec<Vec<Bound<'py, PyArray1<u32>>>>;

/// A finer plan if the tiles must be merged again, each level's count, and for each tile its lookup at each level.
#[pyfunction]
pub fn stitch_tiles<'py>(
    py: Python<'py>,
    plan: &[u8],
    graphs: Vec<PyBackedBytes>,
    recipe: &str,
    cuts: Cuts,
) -> Result<(Option<Vec<u8>>, Vec<usize>, Lookups<'py>)> {
    let (finer, counts, lookups) = run(py, |observer| {
        let (plan, cuts) = (postcard::from_bytes::<Plan>(plan)?, cuts.list());
        let tiles = graphs.iter().map(|graph| postcard::from_bytes(graph)).collect::<postcard::Result<_>>()?;
        let stitched = plan.stitch(tiles, &Settings { observer: Some(observer), ..settings(recipe)? })?;
        let levels: Vec<_> = cuts.iter().map(|&cut| stitched.tree().cut(cut)).collect();
        let lookups: Vec<Vec<_>> =
            (0..graphs.len()).map(|tile| levels.iter().map(|level| stitched.lookup(tile, level)).collect()).collect();
        let finer = plan.finer(&stitched, &cuts).as_ref().map(postcard::to_stdvec).transpose()?;
        Ok((finer, levels.iter().map(|level| level.regions()).collect(), lookups))
    })?;
    Ok((
        finer,
        counts,
        lookups.into_iter().map(|tile| tile.into_iter().map(|lookup| lookup.into_pyarray(py)).collect()).collect(),
    ))
}

#[pyfunction]
pub fn paint_tile<'py>(
    py: Python<'py>,
    labels: &[u8],
    lookup: PyReadonlyArray1<u32>,
) -> Result<Bound<'py, PyArray1<u32>>> {
    let lookup = lookup.as_slice()?;
    Ok(py.detach(|| postcard::from_bytes::<TileLabels>(labels).map(|labels| labels.paint(lookup)))?.into_pyarray(py))
}
