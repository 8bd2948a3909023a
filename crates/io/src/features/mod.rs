//! Regions as polygons with attributes: GeoPackage, GeoJSON and CSV, and through GDAL a few more.

mod converted;
#[cfg(feature = "geopackage")]
mod geopackage;
mod text;

use rayon::prelude::*;
use seg_core::{Borders, Column, Outline};

pub use self::converted::{SHAPEFILE_NAME, companions, driver_for, write_converted};
#[cfg(feature = "geopackage")]
pub use self::geopackage::write_geopackage;
pub use self::text::{to_longitude_and_latitude, write_csv, write_geojson};
use crate::geo::Georeference;

/// The most attributes of a layer. SQLite allows 2,000 columns, of which two are the key and the geometry.
pub const MAX_COLUMNS: usize = 1998;

/// The regions of one level. All layers of a file have the same columns.
#[derive(Debug)]
pub struct Layer {
    /// The table of the regions' attributes.
    pub columns: Vec<Column>,
    /// The outlines, which a volume does not have.
    borders: Option<Borders>,
    /// For each row of the table, its label in the outlines.
    labels: Vec<u32>,
    /// Whether a region can have several polygons.
    pub is_multipart: bool,
}

impl Layer {
    /// A layer in which row k of the table is the region with the label k + 1.
    pub fn new(columns: Vec<Column>, borders: Option<Borders>, is_multipart: bool) -> Self {
        let labels = (1..=columns.first().map_or(0, |column| column.values.len()) as u32).collect();
        Self { columns, borders, labels, is_multipart }
    }

    /// Keeps only the rows that pass.
    pub fn retain(&mut self, passes: impl Fn(usize) -> bool) {
        let rows: Vec<usize> = (0..self.regions()).filter(|&row| passes(row)).collect();
        self.labels = rows.iter().map(|&row| self.labels[row]).collect();
        for column in &mut self.columns {
            column.values = rows.iter().map(|&row| column.values[row]).collect();
        }
    }

    /// The number of regions.
    pub fn regions(&self) -> usize {
        self.labels.len()
    }

    /// Makes something of each row, in order, a batch at a time on all threads.
    fn map_rows<T: Send>(&self, make: impl Fn(usize) -> T + Sync) -> impl Iterator<Item = T> {
        /// The rows in a batch. Fewer would leave threads idle, and more would take more memory.
        const BATCH: usize = 1 << 12;
        let batch = move |first: usize| {
            (first..self.regions().min(first + BATCH)).into_par_iter().map(&make).collect::<Vec<T>>()
        };
        (0..self.regions()).step_by(BATCH).flat_map(batch)
    }

    /// A row's polygons in map coordinates, with outer rings anticlockwise.
    pub fn placed(&self, row: usize, georeference: &Georeference) -> Vec<Outline> {
        let place = |[column, row]: [f64; 2]| georeference.locate(column, row);
        let mut outlines =
            self.borders.as_ref().map(|borders| borders.outlines(self.labels[row], place)).unwrap_or_default();
        let t = georeference.transform();
        // A transform with a negative determinant mirrors the rings.
        if t[1] * t[5] < t[2] * t[4] {
            outlines.iter_mut().flatten().for_each(|ring| ring.reverse());
        }
        outlines
    }
}

/// Fails, since this build cannot write a GeoPackage.
#[cfg(not(feature = "geopackage"))]
pub fn write_geopackage(_: &std::path::Path, _: &[Layer], _: &Georeference) -> Result<(), crate::Cause> {
    Err(crate::Cause::NotBuilt("geopackage"))
}
