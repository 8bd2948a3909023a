//! The segment job, for Python.

use std::sync::Arc;

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;
use vqseg_io::features::Layer;
use vqseg_io::geo::{Crs, Georeference};
use vqseg_jobs::Context;
use vqseg_jobs::segment::{self, AtHand, Cluster, Job, Labels};

use crate::arrays::{Arrays, Described};
use crate::error::Result;
use crate::options::parse;
use crate::pool::run;
use crate::tiles::{Dask, Tiles, tiles_of};
use crate::tree::Tree;

/// A job's options, and all that its names stand for beside files.
#[derive(FromPyObject)]
pub struct Request<'py> {
    /// The options as JSON.
    options: String,
    arrays: Vec<Described<'py>>,
    tree: Option<Bound<'py, Tree>>,
    /// For a Dask array: the function that has its scheduler work on a round of tiles.
    run_round: Option<Bound<'py, PyAny>>,
    overwrite: bool,
}

impl Request<'_> {
    fn run<T: Send>(&self, py: Python, work: impl FnOnce(&Job) -> vqseg_jobs::Result<T> + Send) -> Result<T> {
        let options = parse(&self.options)?;
        let arrays = Arrays::of(&self.arrays)?;
        let tree = self.tree.as_ref().map(|tree| &tree.get().0);
        let run_round = self.run_round.clone().map(|function| Arc::new(function.unbind()));
        let overwrite = self.overwrite;
        run(py, |_, caller| {
            let context = Context::new(overwrite, caller);
            let dask = run_round.map(|run_round| Dask { run_round, caller });
            let cluster = dask.as_ref().map(|dask| dask as &dyn Cluster);
            Ok(context.deliver(|| {
                arrays.lend(caller, |arrays| work(&Job::new(&options, AtHand { arrays, tree, cluster }, &context)?))
            })?)
        })
    }
}

/// A result's shape, the row and column of the scene at which it begins, its transform and its CRS.
type Grid = (Vec<usize>, [usize; 2], Option<[f64; 6]>, Option<String>);

fn grid_of(job: &Job) -> Grid {
    let georeference = &job.layout().georeference;
    let transform = georeference.is_placed().then(|| georeference.transform());
    (job.layout().shape().into(), job.corner(), transform, georeference.crs().definition())
}

#[pyfunction]
pub fn merge(py: Python, request: Request) -> Result<(Tree, Grid)> {
    request.run(py, |job| Ok((Tree(segment::to_saved(job, segment::merge(job)?)?), grid_of(job))))
}

/// Checks that the request's tree was made of its inputs, and gives their grid.
#[pyfunction]
pub fn check_tree(py: Python, request: Request) -> Result<Grid> {
    request.run(py, |job| segment::check_saved(job).map(|()| grid_of(job)))
}

type List<'py, T> = Bound<'py, PyArray1<T>>;
/// The levels' labels, either whole or in tiles. Then the class of each of the first level's labels, and their grid.
type Labelled<'py> = (Vec<List<'py, u32>>, Option<Tiles>, Option<List<'py, u32>>, Grid);

/// Cuts the levels, and writes any outputs. A Dask array's labels stay in their tiles, to be painted lazily.
#[pyfunction]
pub fn labels<'py>(py: Python<'py>, request: Request) -> Result<Labelled<'py>> {
    let is_lazy = request.run_round.is_some();
    let (whole, tiles, classes, grid) = request.run(py, |job| {
        let hierarchy = segment::merge(job)?;
        let mut cuts = segment::cut(job, &hierarchy)?;
        let classes = segment::classes(job, &hierarchy, &cuts)?;
        if job.has_outputs() {
            segment::write(job, hierarchy, &mut cuts)?;
        }
        let levels = cuts.levels;
        let tiled: Vec<_> = levels.iter().filter_map(Labels::in_tiles).collect();
        if is_lazy && !tiled.is_empty() {
            return Ok((Vec::new(), Some(tiles_of(&tiled)), classes, grid_of(job)));
        }
        let whole: Vec<_> = levels.into_iter().map(|level| level.into_vec(job.layout().size)).collect();
        Ok((whole, None, classes, grid_of(job)))
    })?;
    let to_array = |labels: Vec<u32>| labels.into_pyarray(py);
    Ok((whole.into_iter().map(to_array).collect(), tiles.transpose()?, classes.map(to_array), grid))
}

/// All corners, and where each ring, each polygon and each region ends, as Shapely takes them.
#[derive(Default)]
struct Ragged {
    corners: Vec<[f64; 2]>,
    ends: [Vec<i64>; 3],
}

impl Ragged {
    fn of(layer: &Layer, georeference: &Georeference) -> Self {
        let regions: Vec<_> = (0..layer.regions()).into_par_iter().map(|row| layer.placed(row, georeference)).collect();
        let mut corners = Vec::new();
        let [mut of_rings, mut of_polygons, mut of_regions] = [vec![0], vec![0], vec![0]];
        for polygons in regions {
            for rings in polygons {
                for ring in rings {
                    corners.extend(ring);
                    of_rings.push(corners.len() as i64);
                }
                of_polygons.push(of_rings.len() as i64 - 1);
            }
            of_regions.push(of_polygons.len() as i64 - 1);
        }
        Self { corners, ends: [of_rings, of_polygons, of_regions] }
    }
}

/// Each column's name, whether it holds whole numbers, and its values. Then the corners, the ends, and whether regions
/// may have several polygons.
type Table<'py> = (Vec<(String, bool, List<'py, f64>)>, Bound<'py, PyArray2<f64>>, [List<'py, i64>; 3], bool);

/// Each level's table, and the CRS.
#[pyfunction]
pub fn layers<'py>(py: Python<'py>, request: Request, polygons: bool) -> Result<(Vec<Table<'py>>, Option<String>)> {
    let (layers, crs) = request.run(py, |job| {
        let hierarchy = segment::merge(job)?;
        let georeference = &job.layout().georeference;
        let with_outlines =
            |layer: Layer| (if polygons { Ragged::of(&layer, georeference) } else { Ragged::default() }, layer);
        let layers: Vec<_> =
            segment::layers(job, &hierarchy, segment::cut(job, &hierarchy)?)?.into_iter().map(with_outlines).collect();
        Ok((layers, georeference.crs().clone()))
    })?;
    let table = |(ragged, layer): (Ragged, Layer)| {
        let columns =
            layer.columns.into_iter().map(|column| (column.name, column.is_integer, column.values.into_pyarray(py)));
        let corners = Array2::from(ragged.corners).into_pyarray(py);
        (columns.collect(), corners, ragged.ends.map(|ends| ends.into_pyarray(py)), layer.is_multipart)
    };
    let name = if let Crs::Epsg(_) = crs { Some(crs.to_string()) } else { crs.definition() };
    Ok((layers.into_iter().map(table).collect(), name))
}
