//! The formats that GDAL's `ogr2ogr` writes for us.

use std::path::{Path, PathBuf};

use super::{Layer, write_geopackage};
use crate::error::at;
use crate::gdal::{self, Scratch};
use crate::geo::Georeference;
use crate::output::Outputs;
use crate::{Error, extension};

/// Each ending, with GDAL's name for its format.
const DRIVERS: [(&str, &str); 4] =
    [("shp", "ESRI Shapefile"), ("fgb", "FlatGeobuf"), ("parquet", "Parquet"), ("geoparquet", "Parquet")];
/// A Shapefile's other files.
const COMPANIONS: [&str; 4] = ["shx", "dbf", "prj", "cpg"];

/// GDAL's name for the format of a file, if it is one of these.
pub fn driver_for(path: &Path) -> Option<&'static str> {
    DRIVERS.iter().find(|(ending, _)| *ending == extension(path)).map(|(_, driver)| *driver)
}

/// The files that are written beside this one.
pub fn companions(path: &Path) -> impl Iterator<Item = PathBuf> {
    COMPANIONS.iter().filter(|_| extension(path) == "shp").map(|ending| path.with_extension(ending))
}

/// Stages one layer that holds all the levels, with a `level` column.
pub fn write_converted(
    outputs: &Outputs,
    target: &Path,
    layers: &[Layer],
    georeference: &Georeference,
) -> Result<(), Error> {
    let staged = outputs.stage(target)?.with_extension(extension(target));
    at(target, || {
        let source = Scratch::named("regions.gpkg")?;
        write_geopackage(&source.path, layers, georeference)?;
        let names: Vec<String> = layers[0].columns.iter().map(|column| format!("\"{}\"", column.name)).collect();
        let of_level = |level: usize| format!("SELECT geom, {level} AS level, {} FROM level_{level}", names.join(", "));
        let query = (1..=layers.len()).map(of_level).collect::<Vec<_>>().join(" UNION ALL ");
        let kind = if layers[0].is_multipart { "MULTIPOLYGON" } else { "POLYGON" };
        let mut options =
            vec!["-f", driver_for(target).unwrap_or_default(), "-sql", &query, "-nln", "regions", "-nlt", kind];
        if extension(target) == "shp" {
            // With a fixed date, the same input gives the same bytes.
            options.extend([
                "-lco",
                "ENCODING=UTF-8",
                "-lco",
                "DBF_DATE_LAST_UPDATE=2000-01-01",
                "-lco",
                "2GB_LIMIT=YES",
            ]);
        }
        // GeoPackage's undefined system must not come out as a real one.
        if georeference.crs().definition().is_none() {
            options.extend(["-a_srs", "None"]);
        }
        gdal::convert(&source.path, &staged, &options)?;
        Ok(std::fs::rename(&staged, staged.with_extension(""))?)
    })?;
    for (made, companion) in companions(&staged).zip(companions(target)).filter(|(made, _)| made.exists()) {
        outputs.write(&companion, |path| Ok(std::fs::rename(made, path)?))?;
    }
    Ok(())
}
