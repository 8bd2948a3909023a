//! Which outputs a job can write.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Args;
use crate::usage::{ending_among, usage};

/// What an `-o` file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Labels,
    GeoPackage,
    GeoJson,
    Csv,
    Picture,
    Page,
}

const ENDINGS: [&str; 10] = ["tif", "tiff", "npy", "gpkg", "geojson", "csv", "png", "jpg", "jpeg", "html"];
const RASTER_ENDINGS: &[&str] = ENDINGS.split_at(3).0;

/// Checks the names of all outputs, and returns each `-o` file with what it holds.
pub fn kinds(args: &Args, volume: bool) -> Result<Vec<(&PathBuf, Kind)>> {
    if let Some(path) = &args.means {
        ending_among(path, RASTER_ENDINGS)?;
    }
    if let Some(path) = &args.class_map {
        ending_among(path, &[RASTER_ENDINGS, if volume { &[] } else { &["png"] }].concat())?;
    }
    if let Some(path) = &args.save_tree {
        ending_among(path, &["npz"])?;
    }
    args.outputs.iter().map(|path| Ok((path, kind(path, volume, args.tiled)?))).collect()
}

fn kind(path: &Path, volume: bool, tiled: bool) -> Result<Kind> {
    let kind = match ending_among(path, &ENDINGS)?.as_str() {
        "gpkg" => Kind::GeoPackage,
        "geojson" => Kind::GeoJson,
        "csv" => Kind::Csv,
        "png" | "jpg" | "jpeg" => Kind::Picture,
        "html" => Kind::Page,
        _ => Kind::Labels,
    };
    let refusal = match kind {
        Kind::Labels | Kind::Csv => return Ok(kind),
        _ if volume => "--volume writes labels (.tif, .npy) and attributes (.csv)",
        Kind::Picture | Kind::Page if tiled => "--tiled writes no pictures or pages",
        _ => return Ok(kind),
    };
    Err(usage(format!("{}: {refusal}", path.display())))
}
