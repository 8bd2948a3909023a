//! Vector layers as inputs: polygons, lines and points on a scene's grid.

mod burn;
mod geojson;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use self::burn::{Burned, Paint};
use crate::error::{at, refuse};
use crate::geo::Georeference;
use crate::mapped::map;
use crate::{Error, extension, gdal};

const ENDINGS: [&str; 14] = [
    "geojson", "json", "geojsonl", "gpkg", "shp", "shz", "zip", "fgb", "kml", "kmz", "gml", "parquet", "gdb", "sqlite",
];
/// As in QGIS, this comes between a file's name and its layer's.
const LAYER_MARK: &str = "|layername=";

/// (column, row), where whole numbers are the corners of pixels.
type Point = [f64; 2];

/// A polygon's rings, a line or a point, with the number of its feature, counting from 1.
#[derive(Debug, Clone)]
struct Part {
    feature: u32,
    is_polygon: bool,
    paths: Vec<Vec<Point>>,
}

/// The geometries of a layer.
#[derive(Debug, Clone, Default)]
pub struct Shapes(Vec<Part>);

/// Whether a name is that of a vector layer, by its ending.
pub fn is_vector(path: &Path) -> bool {
    ENDINGS.contains(&extension(&file_and_layer(path).0).as_str())
}

/// The file that holds a layer, and the layer's name if it is given.
pub fn file_and_layer(path: &Path) -> (PathBuf, Option<&str>) {
    let parts = path.to_str().and_then(|text| text.split_once(LAYER_MARK)).filter(|_| !path.exists());
    parts.map_or((path.into(), None), |(file, layer)| (file.into(), Some(layer)))
}

impl Shapes {
    /// Reads a layer onto a grid. GeoJSON in the grid's own system needs no GDAL.
    pub fn read(path: &Path, grid: &Georeference) -> Result<Self, Error> {
        let (file, layer) = file_and_layer(path);
        at(path, || {
            if !gdal::is_special_name(&file) {
                file.metadata()?;
            }
            let is_geojson = ["geojson", "json"].contains(&extension(&file).as_str()) && file.is_file();
            let own = is_geojson.then(|| geojson::parse(&map(&file)?)).transpose()?;
            let mut shapes = match own.filter(|(_, crs)| grid.crs().may_be(crs)) {
                Some((shapes, _)) => shapes,
                None => geojson::parse(&gdal::geometries(&file, layer, grid.crs())?)?.0,
            };
            if shapes.0.is_empty() {
                refuse!("holds no geometries");
            }
            shapes.points().for_each(|point| *point = grid.pixel_at(*point));
            Ok(shapes)
        })
    }

    fn points(&mut self) -> impl Iterator<Item = &mut Point> {
        self.0.iter_mut().flat_map(|part| part.paths.iter_mut().flatten())
    }

    /// The polygons, and the rest.
    pub fn split(self) -> [Self; 2] {
        let (polygons, others) = self.0.into_iter().partition(|part| part.is_polygon);
        [Self(polygons), Self(others)]
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The rows and columns, of a grid with so many, that lie within their box. One of the ranges may be empty.
    pub fn window(&self, size: [usize; 2]) -> [Range<usize>; 2] {
        window_of(self.0.iter().flat_map(|part| part.paths.iter().flatten()), size)
    }

    /// The number of features whose box misses a grid with so many rows and columns, and the number of all.
    pub fn outside(&self, size: [usize; 2]) -> [usize; 2] {
        let features = self.0.chunk_by(|a, b| a.feature == b.feature);
        let misses = |parts: &&[Part]| {
            window_of(parts.iter().flat_map(|part| part.paths.iter().flatten()), size).iter().any(Range::is_empty)
        };
        [features.clone().filter(misses).count(), features.count()]
    }
}

fn window_of<'a>(points: impl Iterator<Item = &'a Point> + Clone, size: [usize; 2]) -> [Range<usize>; 2] {
    /// A box that was drawn on the pixels' own corners must not gain a row by rounding.
    const SLACK: f64 = 1e-6;
    [0, 1].map(|axis| {
        let places = points.clone().map(|point| point[1 - axis]);
        let first = (places.clone().fold(f64::INFINITY, f64::min) + SLACK).floor();
        let end = (places.fold(f64::NEG_INFINITY, f64::max) - SLACK).ceil().max(first + 1.0);
        (first as usize).min(size[axis])..(end as usize).min(size[axis])
    })
}
