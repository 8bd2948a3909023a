//! GeoJSON and CSV. A `level` column, counting from 1, tells the levels apart.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use seg_core::Column;
use serde_json::json;

use super::Layer;
use crate::Cause;
use crate::geo::{Crs, Georeference};

/// Writes the regions' attributes as CSV, without their outlines.
pub fn write_csv(path: &Path, layers: &[Layer]) -> Result<(), Cause> {
    let mut file = BufWriter::new(File::create(path)?);
    let names: Vec<&str> =
        layers.iter().take(1).flat_map(|layer| &layer.columns).map(|column| column.name.as_str()).collect();
    writeln!(file, "level,{}", names.join(","))?;
    for (level, layer) in (1..).zip(layers) {
        let line = |row: usize| -> std::io::Result<Vec<u8>> {
            let mut line = format!("{level}").into_bytes();
            for column in &layer.columns {
                line.push(b',');
                if !column.values[row].is_nan() {
                    write_number(&mut line, column, row)?;
                }
            }
            line.push(b'\n');
            Ok(line)
        };
        layer.map_rows(line).try_for_each(|line| file.write_all(&line?))?;
    }
    Ok(file.flush()?)
}

/// Writes one feature collection, in the input's own coordinates.
pub fn write_geojson(path: &Path, layers: &[Layer], georeference: &Georeference) -> Result<(), Cause> {
    let mut file = BufWriter::new(File::create(path)?);
    let name = match georeference.crs() {
        Crs::Epsg(4326) => "urn:ogc:def:crs:OGC:1.3:CRS84".into(),
        Crs::Epsg(code) => format!("urn:ogc:def:crs:EPSG::{code}"),
        Crs::Wkt(text) => text.clone(),
        // Readers would take a file that names no system for longitude and latitude.
        Crs::None | Crs::Unknown(_) => r#"LOCAL_CS["Undefined Cartesian SRS",UNIT["unknown",1]]"#.into(),
    };
    write!(
        file,
        r#"{{"type":"FeatureCollection","crs":{},"features":["#,
        json!({"type": "name", "properties": {"name": name}})
    )?;
    let mut separator = "\n";
    let mut first = 1;
    for (level, layer) in (1..).zip(layers) {
        for feature in layer.map_rows(|row| feature(layer, level, row, first + row, georeference)) {
            file.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
            file.write_all(&feature?)?;
        }
        first += layer.regions();
    }
    writeln!(file, "\n]}}")?;
    Ok(file.flush()?)
}

/// Converts a file from [`write_geojson`] to WGS 84 in place, with GDAL's `ogr2ogr` from the PATH.
pub fn to_longitude_and_latitude(path: &Path) -> Result<(), Cause> {
    let converted = path.with_added_extension("geojson");
    // Nine decimals of a degree are a tenth of a millimetre.
    let options = "-f GeoJSON -preserve_fid -nln regions -lco RFC7946=YES -lco COORDINATE_PRECISION=9";
    crate::gdal::convert(path, &converted, &options.split(' ').collect::<Vec<_>>())?;
    Ok(std::fs::rename(converted, path)?)
}

/// The GeoJSON text of one region.
fn feature(
    layer: &Layer,
    level: usize,
    row: usize,
    number: usize,
    georeference: &Georeference,
) -> std::io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(2048);
    // Ids repeat from level to level, so each feature also gets a number of its own.
    write!(text, r#"{{"type":"Feature","id":{number},"properties":{{"level":{level}"#)?;
    for column in &layer.columns {
        write!(text, r#","{}":"#, column.name)?;
        write_number(&mut text, column, row)?;
    }
    let polygons = layer.placed(row, georeference);
    let kind = if layer.is_multipart { "MultiPolygon" } else { "Polygon" };
    write!(text, r#"}},"geometry":{{"type":"{kind}","coordinates":"#)?;
    if layer.is_multipart {
        serde_json::to_writer(&mut text, &polygons)
    } else {
        serde_json::to_writer(&mut text, &polygons.first())
    }?;
    text.extend(b"}}");
    Ok(text)
}

fn write_number(text: &mut Vec<u8>, column: &Column, row: usize) -> serde_json::Result<()> {
    let value = column.values[row];
    if column.is_integer && !value.is_nan() {
        serde_json::to_writer(text, &(value as i64))
    } else {
        serde_json::to_writer(text, &value)
    }
}
