//! The formats that are written through GDAL's `ogr2ogr`: Shapefile, FlatGeobuf and Parquet.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::{Layer, write_geopackage};
use crate::error::at;
use crate::gdal::{self, Scratch};
use crate::geo::Georeference;
use crate::output::Outputs;
use crate::{Error, extension};

/// Each ending, with GDAL's name for its format.
const DRIVERS: [(&str, &str); 4] =
    [("shp", "ESRI Shapefile"), ("fgb", "FlatGeobuf"), ("parquet", "Parquet"), ("geoparquet", "Parquet")];
/// The endings of the other files that make up a Shapefile.
const COMPANIONS: [&str; 4] = ["shx", "dbf", "prj", "cpg"];
/// The most bytes in the name of a Shapefile's column.
pub const SHAPEFILE_NAME: usize = 10;

/// GDAL's name for the format of a file, if that format is written through `ogr2ogr`.
pub fn driver_for(path: &Path) -> Option<&'static str> {
    DRIVERS.iter().find(|(ending, _)| *ending == extension(path)).map(|(_, driver)| *driver)
}

/// The files that are written beside `path`. Only a Shapefile has any.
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
        let names: Vec<&str> = layers[0].columns.iter().map(|column| column.name.as_str()).collect();
        let room = if extension(target) == "shp" { SHAPEFILE_NAME } else { usize::MAX };
        let renamed = names.iter().zip(shortened(&names, room)).map(|(name, new)| format!("\"{name}\" AS \"{new}\""));
        let columns = renamed.collect::<Vec<_>>().join(", ");
        let of_level = |level: usize| format!("SELECT geom, {level} AS level, {columns} FROM level_{level}");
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

/// Distinct names of at most `room` bytes. GDAL would cut their ends, which alone tell a mean from a deviation.
fn shortened(names: &[&str], room: usize) -> Vec<String> {
    let mut taken: FxHashSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
    let mut shorten = |name: &str| {
        if name.len() <= room {
            return name.into();
        }
        // The end that is kept is the statistic's name and any band's number, as in `_mean_2`.
        let is_figure = |&at: &usize| name[at + 1..].starts_with(char::is_alphabetic);
        let figure_start = name.rmatch_indices('_').map(|(at, _)| at).find(is_figure);
        let (stem, figure) = name.split_at(figure_start.unwrap_or(name.len()));
        let with_mark = |mark: String| {
            let kept = stem.floor_char_boundary(room.saturating_sub(mark.len() + figure.len()));
            format!("{}{mark}{figure}", &stem[..kept])
        };
        let marks = std::iter::once(String::new()).chain((2_usize..).map(|number| number.to_string()));
        let unused = marks.map(with_mark).find(|short| taken.insert(short.to_lowercase()));
        unused.expect("there are more marks than names")
    };
    names.iter().map(|name| shorten(name)).collect()
}
