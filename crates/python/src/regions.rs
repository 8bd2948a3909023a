//! The segment job, for Python.

use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use rayon::prelude::*;
use serde_json::json;
use vqseg_io::features::Layer;
use vqseg_io::geo::{Crs, Georeference};
use vqseg_io::raster::{Layout, Source};
use vqseg_jobs::Context;
use vqseg_jobs::segment::{Inputs, Job, Options};

use crate::arrays::{AnyRaster, Image, Reader};
use crate::error::{Error, Result, invalid};
use crate::pool::run;
use crate::tree::Tree;

/// A job. Without an image, it reads the files that the options name.
#[derive(FromPyObject)]
pub struct Request<'py> {
    /// [`Options`] as JSON.
    options: String,
    image: Option<Image<AnyRaster<'py>>>,
    tree: Option<Bound<'py, Tree>>,
    transform: Option<[f64; 6]>,
    crs: Option<String>,
    overwrite: bool,
    measures: Vec<(String, AnyRaster<'py>)>,
}

impl Request<'_> {
    fn run<T: Send>(&self, py: Python, work: impl FnOnce(&Job) -> vqseg_jobs::Result<T> + Send) -> Result<T> {
        let options: Options = serde_json::from_str(&self.options)?;
        let rasters = self.image.as_ref().map(|image| image.rasters(AnyRaster::detached));
        let measures: Vec<_> = self.measures.iter().map(|(name, raster)| (name, raster.detached())).collect();
        let saved = self.tree.as_ref().map(|tree| &tree.get().0);
        let georeference = self.georeference()?;
        let overwrite = self.overwrite;
        run(py, |_, caller| {
            let context = Context::new(overwrite, caller);
            let inputs =
                rasters.as_ref().map(|rasters| {
                    let sources =
                        rasters.try_map(|raster| Ok::<Box<dyn Source>, Error>(Box::new(Reader(raster, caller))))?;
                    let volume = saved.map_or(&options.recipe, |saved| &saved.recipe).volume == Some(true);
                    let layout = Layout { volume, georeference, ..Layout::new(sources.picture.size()) };
                    let inputs = Inputs::new(sources, layout);
                    Ok::<_, Error>(measures.iter().fold(inputs, |inputs, (name, raster)| {
                        inputs.measuring(name, Box::new(Reader(raster, caller)))
                    }))
                });
            let job = Job::new(inputs.transpose()?, saved, &options, &context)?;
            Ok(context.deliver(|| work(&job))?)
        })
    }

    fn georeference(&self) -> Result<Georeference> {
        let crs = self.crs.as_deref().map_or(Crs::None, Crs::from_text);
        match (self.transform.map(|transform| Georeference::new(transform, crs.clone())), crs) {
            (_, Crs::Unknown(_)) => Err(invalid("crs must be an EPSG code, well-known text, or a CRS object")),
            (None, Crs::None) => Ok(Georeference::default()),
            (None, _) => Err(invalid("crs needs a transform too")),
            (Some(placed), _) if placed.is_placed() => Ok(placed),
            _ => Err(invalid("the transform must be finite, and give pixels an area")),
        }
    }
}

/// A result's shape, the row and column of the scene at which it begins, its transform and its CRS.
type Grid = (Vec<usize>, [usize; 2], Option<[f64; 6]>, Option<String>);

fn grid_of(job: &Job) -> Grid {
    let Layout { size, volume, georeference, .. } = job.layout();
    let transform = georeference.is_placed().then(|| georeference.transform());
    (size[usize::from(!volume)..].into(), job.corner(), transform, georeference.crs().definition())
}

#[pyfunction]
pub fn merge(py: Python, request: Request) -> Result<(Tree, Grid)> {
    request.run(py, |job| Ok((Tree(job.to_saved(job.merge()?)?), grid_of(job))))
}

/// The options with all that a preset and the picture fill in, for the steps that Dask runs.
#[pyfunction]
pub fn settle(py: Python, request: Request) -> Result<(String, Grid)> {
    request.run(py, |job| {
        let Options { recipe, refine, tiled, tile_size, .. } = job.options();
        let settled = json!({ "recipe": recipe, "cuts": job.planned_cuts(), "refine": refine, "tiled": tiled, "tile_size": tile_size });
        Ok((settled.to_string(), grid_of(job)))
    })
}

type List<'py, T> = Bound<'py, PyArray1<T>>;
/// Each level's labels, the class of each of the first level's, and their grid.
type Labelled<'py> = (Vec<List<'py, u32>>, Option<List<'py, u32>>, Grid);

/// It also writes any outputs.
#[pyfunction]
pub fn labels<'py>(py: Python<'py>, request: Request) -> Result<Labelled<'py>> {
    let (levels, classes, grid) = request.run(py, |job| {
        let hierarchy = job.merge()?;
        let levels = job.cut(&hierarchy)?;
        let classes = levels.first().map(|first| job.classes(&hierarchy, first)).transpose()?.flatten();
        if !job.options().files_written().is_empty() {
            job.write(hierarchy, &levels)?;
        }
        let levels: Vec<_> = levels.into_iter().map(|level| level.into_vec(job.layout().size)).collect();
        Ok((levels, classes, grid_of(job)))
    })?;
    let to_array = |labels: Vec<u32>| labels.into_pyarray(py);
    Ok((levels.into_iter().map(to_array).collect(), classes.map(to_array), grid))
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
        let hierarchy = job.merge()?;
        let georeference = &job.layout().georeference;
        let with_outlines =
            |layer: Layer| (if polygons { Ragged::of(&layer, georeference) } else { Ragged::default() }, layer);
        let layers: Vec<_> = job.layers(&hierarchy, &job.cut(&hierarchy)?)?.into_iter().map(with_outlines).collect();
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
