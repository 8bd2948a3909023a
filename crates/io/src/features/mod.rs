//! Regions as polygons with attributes: GeoPackage, GeoJSON and CSV.

mod geopackage;
mod text;

use rayon::prelude::*;
use seg_core::{Column, Polygon};

pub use self::geopackage::write_geopackage;
pub use self::text::{write_csv, write_geojson};
use crate::raster::Georeference;

/// The regions of one level. All layers of a file have the same columns.
pub struct Layer<'a> {
    /// The table.
    pub columns: Vec<Column>,
    /// The polygons of the region in each row of the table.
    pub polygons: Box<dyn Fn(usize) -> Vec<Polygon> + Sync + 'a>,
    /// Whether a region can have several polygons.
    pub is_multipart: bool,
}

impl Layer<'_> {
    fn len(&self) -> usize {
        self.columns.first().map_or(0, |column| column.values.len())
    }

    /// Makes something of each row, in order, a batch at a time on all threads.
    fn map_rows<T: Send>(&self, make: impl Fn(usize) -> T + Sync) -> impl Iterator<Item = T> {
        const BATCH: usize = 1 << 12;
        let batch =
            move |first: usize| (first..self.len().min(first + BATCH)).into_par_iter().map(&make).collect::<Vec<T>>();
        (0..self.len()).step_by(BATCH).flat_map(batch)
    }

    /// A row's polygons in map coordinates, with outer rings anticlockwise.
    fn placed(&self, row: usize, georeference: &Georeference) -> Vec<Vec<Vec<[f64; 2]>>> {
        let t = georeference.transform();
        let place = |mut ring: Vec<[u32; 2]>| {
            if t[1] * t[5] < t[2] * t[4] {
                ring.reverse();
            }
            ring.into_iter().map(|[column, row]| georeference.locate(column.into(), row.into())).collect()
        };
        (self.polygons)(row).into_iter().map(|rings| rings.into_iter().map(place).collect()).collect()
    }
}
