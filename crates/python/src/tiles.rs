//! The steps of tiled merging, for Dask to schedule. What passes between them is bytes, which any scheduler can move.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use postcard::{from_bytes, to_stdvec};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use seg_core::tiles::{Plan, Refinement, TileLabels, Tiling};
use seg_core::{Settings, Window};
use vqseg_jobs::segment::{Options, Piece, unmet_cuts};

use crate::arrays::{Bounds, Image, Raster, bounds};
use crate::error::Result;
use crate::pool::run;

/// The number of tiles along each axis, and each tile's core and window.
type Tiles = ([usize; 3], Vec<(Bounds, Bounds)>);
type Lookup<'py> = Bound<'py, PyArray1<u32>>;

fn tiles(tiling: Tiling, window: impl Fn(usize) -> Window) -> Tiles {
    let each = (0..tiling.counts().pixels()).map(|tile| (bounds(tiling.core(tile)), bounds(window(tile))));
    (tiling.counts().sizes(), each.collect())
}

fn parse(options: &str) -> Result<Options> {
    let options: Options = serde_json::from_str(options)?;
    options.check()?;
    Ok(options)
}

fn all_from_bytes<T: serde::de::DeserializeOwned>(each: &[PyBackedBytes]) -> Result<Vec<T>> {
    Ok(each.iter().map(|bytes| from_bytes(bytes)).collect::<postcard::Result<_>>()?)
}

/// One of the ever denser sets of windows to plan from, or `None` after the last.
#[pyfunction]
pub fn sample_windows(size: [usize; 3], options: &str, set: usize) -> Result<Option<Vec<Bounds>>> {
    let windows = Tiling::new(size.into(), parse(options)?.tile_size)?.samples().nth(set);
    Ok(windows.map(|windows| windows.into_iter().map(bounds).collect()))
}

/// The plan and its tiles, or `None` if no sample has a valid pixel.
#[pyfunction]
pub fn plan_tiles(
    py: Python,
    size: [usize; 3],
    options: &str,
    samples: Vec<Image<Raster>>,
    attempt: u32,
) -> Result<Option<(Vec<u8>, Tiles)>> {
    let samples: Vec<_> = samples.iter().map(|image| image.rasters(Raster::patch)).collect();
    run(py, |_, _| {
        let options = parse(options)?;
        let pieces = samples.into_iter().map(Piece::new).collect::<vqseg_jobs::Result<Vec<_>>>()?;
        let pictures = pieces.iter().map(Piece::picture).collect::<vqseg_jobs::Result<Vec<_>>>()?;
        let tiling = Tiling::new(size.into(), options.tile_size)?;
        let plan = Plan::new(tiling, &pictures, &options.recipe.settings()?, &options.cuts, attempt)?;
        plan.map(|plan| Ok((to_stdvec(&plan)?, tiles(tiling, |tile| plan.window(tile))))).transpose()
    })
}

/// The tile's graph and its own labels.
#[pyfunction]
pub fn merge_tile(
    py: Python,
    plan: &[u8],
    options: &str,
    tile: usize,
    image: Image<Raster>,
) -> Result<(Vec<u8>, Vec<u8>)> {
    let rasters = image.rasters(Raster::patch);
    run(py, |_, _| {
        let options = parse(options)?;
        let piece = Piece::new(rasters)?;
        let plan: Plan = from_bytes(plan)?;
        let (graph, labels) =
            plan.merge_tile(tile, &piece.picture()?, &options.recipe.settings()?, options.refines())?;
        Ok((to_stdvec(&graph)?, to_stdvec(&labels)?))
    })
}

/// Whether the plan was fine enough, the notices, and the start of any refining.
type Outcome = (bool, Vec<String>, Option<Vec<u8>>);

/// The outcome, and for each tile its lookup at each level, or the one that refining starts from.
#[pyfunction]
pub fn stitch_tiles<'py>(
    py: Python<'py>,
    plan: &[u8],
    options: &str,
    graphs: Vec<PyBackedBytes>,
) -> Result<(Outcome, Vec<Vec<Lookup<'py>>>)> {
    let (outcome, lookups) = run(py, |observer, _| {
        let Options { recipe, cuts, refine, .. } = parse(options)?;
        let refine = refine == Some(true);
        let plan: Plan = from_bytes(plan)?;
        let settings = Settings { observer: Some(observer), ..recipe.settings()? };
        let stitched = plan.stitch(all_from_bytes(&graphs)?, &settings, refine)?;
        let tree = stitched.tree();
        let (refinement, of_leaves) = if refine {
            let (refinement, lookup) = Refinement::new(&plan, &stitched, &cuts)?;
            (Some(to_stdvec(&refinement)?), vec![lookup])
        } else {
            (None, cuts.iter().map(|&cut| [&[0], tree.cut(cut).labels()].concat()).collect())
        };
        let of_tile = |tile: usize| -> Vec<Vec<u32>> {
            let leaves = stitched.leaves_of(tile);
            of_leaves.iter().map(|labels| leaves.iter().map(|&leaf| labels[leaf as usize]).collect()).collect()
        };
        let notices = unmet_cuts(tree, &cuts).into_iter().map(|notice| notice.text).collect();
        Ok(((plan.is_enough(tree, &cuts), notices, refinement), (0..graphs.len()).map(of_tile).collect::<Vec<_>>()))
    })?;
    Ok((outcome, lookups.into_iter().map(|tile| to_arrays(py, tile)).collect()))
}

/// The tiles of the coming pass, or `None` after the last.
#[pyfunction]
pub fn refining_tiles(refinement: &[u8]) -> Result<Option<Tiles>> {
    let refinement: Refinement = from_bytes(refinement)?;
    Ok(refinement.tiling().map(|tiling| tiles(tiling, |tile| refinement.window(tiling, tile))))
}

/// The tile's moves and its new labels.
#[pyfunction]
pub fn refine_tile(
    py: Python,
    refinement: &[u8],
    options: &str,
    tile: usize,
    image: Image<Raster>,
    labels: PyReadonlyArray1<u32>,
) -> Result<(Vec<u8>, Vec<u8>)> {
    let rasters = image.rasters(Raster::patch);
    let labels = labels.as_slice()?.to_vec();
    run(py, |_, _| {
        let settings = parse(options)?.recipe.settings()?;
        let refinement: Refinement = from_bytes(refinement)?;
        let (moves, labels) = refinement.refine_tile(tile, &Piece::new(rasters)?.picture()?, labels, &settings)?;
        Ok((to_stdvec(&moves)?, to_stdvec(&labels)?))
    })
}

/// The refinement after a pass, and the lookups for that pass's labels: one for the next pass, or one for each level.
#[pyfunction]
pub fn finish_pass<'py>(
    py: Python<'py>,
    refinement: &[u8],
    moves: Vec<PyBackedBytes>,
) -> Result<(Vec<u8>, Vec<Lookup<'py>>)> {
    let mut refinement: Refinement = from_bytes(refinement)?;
    refinement.finish_pass(&all_from_bytes(&moves)?);
    Ok((to_stdvec(&refinement)?, to_arrays(py, refinement.lookups())))
}

#[pyfunction]
pub fn paint_tile<'py>(py: Python<'py>, labels: &[u8], lookup: PyReadonlyArray1<u32>) -> Result<Lookup<'py>> {
    let lookup = lookup.as_slice()?;
    Ok(py.detach(|| from_bytes::<TileLabels>(labels).map(|labels| labels.paint(lookup)))?.into_pyarray(py))
}

fn to_arrays(py: Python<'_>, lookups: Vec<Vec<u32>>) -> Vec<Lookup<'_>> {
    lookups.into_iter().map(|lookup| lookup.into_pyarray(py)).collect()
}
