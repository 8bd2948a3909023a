//! Vector layers as inputs: polygons, lines and points on a scene's grid.

mod burn;
mod geojson;
mod geometry;

use std::path::{Path, PathBuf};

pub use self::burn::{Burned, Paint};
use self::geometry::Point;
pub use self::geometry::Shapes;
use crate::decode::read_text;
use crate::error::{at, refuse};
use crate::geo::Georeference;
use crate::{Error, extension, gdal};

const ENDINGS: [&str; 14] = [
    "geojson", "json", "geojsonl", "gpkg", "shp", "shz", "zip", "fgb", "kml", "kmz", "gml", "parquet", "gdb", "sqlite",
];
/// The mark that comes between a file's name and its layer's, as in QGIS.
const LAYER_MARK: &str = "|layername=";

/// Whether a name is that of a vector layer, by its ending.
pub fn is_vector(path: &Path) -> bool {
    ENDINGS.contains(&extension(&file_and_layer(path).0).as_str())
}

/// The file that holds a layer, and the layer's name if it is given.
pub fn file_and_layer(path: &Path) -> (PathBuf, Option<&str>) {
    let parts = path.to_str().and_then(|text| text.split_once(LAYER_MARK)).filter(|_| !path.exists());
    parts.map_or((path.into(), None), |(file, layer)| (file.into(), Some(layer)))
}

/// Reads a layer onto a grid. GeoJSON in the grid's own system needs no GDAL.
pub fn read(path: &Path, grid: &Georeference) -> Result<Shapes, Error> {
    let (file, layer) = file_and_layer(path);
    at(path, || {
        if !gdal::is_special_name(&file) {
            file.metadata()?;
        }
        let is_geojson = ["geojson", "json"].contains(&extension(&file).as_str()) && file.is_file();
        let own = is_geojson.then(|| geojson::parse(&read_text(&file)?)).transpose()?;
        let mut shapes = match own.filter(|(_, crs)| grid.crs().may_be(crs)) {
            Some((shapes, _)) => shapes,
            None => geojson::parse(&String::from_utf8_lossy(&gdal::geometries(&file, layer, grid.crs())?))?.0,
        };
        if shapes.is_empty() {
            refuse!("holds no geometries");
        }
        shapes.points().for_each(|point| *point = grid.pixel_at(*point));
        Ok(shapes)
    })
}
