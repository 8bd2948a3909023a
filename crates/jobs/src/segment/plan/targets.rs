//! The files that a job writes, and what each holds.

use std::path::{Path, PathBuf};

use vqseg_io::extension;
use vqseg_io::features::driver_for;
use vqseg_io::view::Style;

use crate::error::ending_among;
use crate::{Error, Result};

const RASTER_ENDINGS: &[&str] = &["tif", "tiff", "npy"];
const TABLE_ENDINGS: &[&str] = &["gpkg", "geojson", "shp", "fgb", "parquet", "geoparquet", "csv"];
const VIEW_ENDINGS: &[&str] = &["png", "jpg", "jpeg", "html"];

/// What one of the outputs holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Labels,
    GeoPackage,
    GeoJson,
    /// Polygons in a format that GDAL writes.
    Converted,
    Csv,
    Picture,
    Page,
}

impl Kind {
    fn of(path: &Path) -> Self {
        match extension(path).as_str() {
            "gpkg" => Self::GeoPackage,
            "geojson" => Self::GeoJson,
            "csv" => Self::Csv,
            "png" | "jpg" | "jpeg" => Self::Picture,
            "html" => Self::Page,
            _ if driver_for(path).is_some() => Self::Converted,
            _ => Self::Labels,
        }
    }
}

/// The outputs of a job. The fields mean what the options of these names do.
#[derive(Debug, Clone, PartialEq)]
pub struct Targets {
    pub outputs: Vec<PathBuf>,
    pub means: Option<PathBuf>,
    pub class_map: Option<PathBuf>,
    pub save_tree: Option<PathBuf>,
    pub lonlat: bool,
    pub style: Style,
    /// The bands that are shown as red, green and blue, counting from 0.
    pub rgb: [usize; 3],
    pub command: Vec<String>,
}

impl Targets {
    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty() && [&self.means, &self.class_map, &self.save_tree].iter().all(|path| path.is_none())
    }

    pub fn paths(&self, wanted: Kind) -> impl Iterator<Item = &Path> {
        self.outputs.iter().map(PathBuf::as_path).filter(move |path| Kind::of(path) == wanted)
    }

    pub fn wants(&self, kind: Kind) -> bool {
        self.paths(kind).next().is_some()
    }

    pub fn wants_polygons(&self) -> bool {
        [Kind::GeoPackage, Kind::GeoJson, Kind::Converted].into_iter().any(|kind| self.wants(kind))
    }

    pub fn wants_attributes(&self) -> bool {
        self.wants_polygons() || self.wants(Kind::Csv)
    }

    /// Checks that each file has an ending that suits a flat picture, or a `volume`.
    pub(super) fn check(&self, volume: bool) -> Result<()> {
        if self.lonlat && !self.wants(Kind::GeoJson) {
            return Err(Error::option("lonlat", "applies only to .geojson"));
        }
        let of_class_map = [RASTER_ENDINGS, if volume { &[] } else { &["png"] }].concat();
        let singles = [(&self.means, RASTER_ENDINGS), (&self.class_map, &of_class_map), (&self.save_tree, &["npz"])];
        for (path, endings) in singles {
            path.as_deref().map(|path| ending_among(path, endings)).transpose()?;
        }
        for path in &self.outputs {
            ending_among(path, &[RASTER_ENDINGS, TABLE_ENDINGS, VIEW_ENDINGS].concat())?;
            if volume && !matches!(Kind::of(path), Kind::Labels | Kind::Csv) {
                return Err(Error::usage("a volume gives labels (.tif, .npy) and attributes (.csv)").at(path));
            }
        }
        Ok(())
    }
}

/// The bands to show, counting from 0, of a picture with this number of `bands`. `rgb` counts from 1, or is empty.
pub(super) fn shown_bands(rgb: &[usize], bands: usize) -> Result<[usize; 3]> {
    match *rgb {
        [] if bands >= 3 => Ok([0, 1, 2]),
        [] => Ok([0, bands - 1, 0]),
        [red, green, blue] if rgb.iter().all(|band| (1..=bands).contains(band)) => Ok([red - 1, green - 1, blue - 1]),
        _ => Err(Error::option("rgb", format!("needs three band numbers from 1 to {bands}"))),
    }
}
