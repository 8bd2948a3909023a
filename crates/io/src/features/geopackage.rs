//! GeoPackage, with a layer and a spatial index for each level.

use std::path::Path;

use geo_types::{Geometry, LineString, MultiPolygon};
use geopackage::core::types::{ColumnType, GeometryType};
use geopackage::{ColumnSpec, GeoPackage, GeometrySpec, NewFeature, Srs, TableSchemaBuilder, Value};
use seg_core::Column;

use super::Layer;
use crate::Cause;
use crate::geo::{Crs, Georeference};

/// The standard's number for an undefined Cartesian system.
const UNDEFINED: i32 = -1;
/// The number that is given here to a system without an EPSG code.
const CUSTOM: i32 = 100_000;

/// Writes the layers as `level_1`, `level_2` and so on.
pub fn write_geopackage(path: &Path, layers: &[Layer], georeference: &Georeference) -> Result<(), Cause> {
    write(path, layers, georeference).map_err(Cause::write)
}

fn write(path: &Path, layers: &[Layer], georeference: &Georeference) -> Result<(), geopackage::Error> {
    let package = GeoPackage::create(path)?;
    // The file is staged, so a crash can cost nothing that a journal would save.
    package.connection().execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    let system = add_system(&package, georeference.crs())?;
    for (level, layer) in (1..).zip(layers) {
        let kind = if layer.is_multipart { GeometryType::MultiPolygon } else { GeometryType::Polygon };
        let spec = |column: &Column| {
            ColumnSpec::new(&column.name, if column.is_integer { ColumnType::Integer } else { ColumnType::Double })
        };
        let table = TableSchemaBuilder::new(format!("level_{level}")).geometry(GeometrySpec::new(kind, system));
        let table = package.create_layer(&layer.columns.iter().map(spec).fold(table, TableSchemaBuilder::column))?;
        table.write_all(layer.map_rows(|row| feature(layer, row, georeference)), 0)?;
        package.connection().execute_batch(&as_in_version_1_3(level))?;
    }
    // With a fixed time, the same input gives the same bytes.
    package.connection().execute("UPDATE gpkg_contents SET last_change = '2000-01-01T00:00:00.000Z'", [])?;
    Ok(())
}

/// The SQL that takes a layer back to version 1.3 of the standard. Version 1.4 changed only the triggers of the spatial
/// index, and GDAL before 3.7 warns of it.
fn as_in_version_1_3(level: usize) -> String {
    let table = format!("level_{level}");
    let index = format!("rtree_{table}_geom");
    let has_shape = "NEW.geom NOTNULL AND NOT ST_IsEmpty(NEW.geom)";
    let insert = format!(
        "INSERT OR REPLACE INTO {index} VALUES (NEW.fid, ST_MinX(NEW.geom), ST_MaxX(NEW.geom), ST_MinY(NEW.geom), ST_MaxY(NEW.geom))"
    );
    format!(
        "DROP TRIGGER {index}_update5; DROP TRIGGER {index}_update6; DROP TRIGGER {index}_update7;
         CREATE TRIGGER {index}_update1 AFTER UPDATE OF geom ON {table} WHEN OLD.fid = NEW.fid AND ({has_shape})
         BEGIN {insert}; END;
         CREATE TRIGGER {index}_update3 AFTER UPDATE ON {table} WHEN OLD.fid != NEW.fid AND ({has_shape})
         BEGIN DELETE FROM {index} WHERE id = OLD.fid; {insert}; END;
         UPDATE gpkg_extensions SET definition = 'http://www.geopackage.org/spec130/#extension_rtree';
         PRAGMA user_version = 10300;"
    )
}

/// Adds a reference system to the package, and returns the number by which layers name it.
fn add_system(package: &GeoPackage, crs: &Crs) -> Result<i32, geopackage::Error> {
    let (srs_id, organization) = match crs {
        Crs::None | Crs::Unknown(_) => return Ok(UNDEFINED),
        Crs::Epsg(code) => ((*code).into(), "EPSG".into()),
        Crs::Wkt(_) => (CUSTOM, "NONE".into()),
    };
    let name = crs.to_string();
    // A code that is newer than the built-in tables gets a stand-in, since readers look the code up.
    let definition = crs.definition().unwrap_or_else(|| format!("LOCAL_CS[\"{name}\"]"));
    package.add_srs(&Srs {
        name,
        srs_id,
        organization,
        organization_coordsys_id: srs_id,
        definition,
        description: None,
        epoch: None,
        definition_wkt2: None,
    })?;
    Ok(srs_id)
}

fn feature(layer: &Layer, row: usize, georeference: &Georeference) -> NewFeature<Geometry> {
    let polygon = |rings: Vec<Vec<[f64; 2]>>| {
        let mut rings = rings.into_iter().map(LineString::from);
        geo_types::Polygon::new(rings.next().unwrap_or_else(LineString::empty), rings.collect())
    };
    let mut polygons: Vec<_> = layer.placed(row, georeference).into_iter().map(polygon).collect();
    let single = if layer.is_multipart { None } else { polygons.pop() };
    let geometry = match single {
        Some(polygon) => Geometry::Polygon(polygon),
        None => Geometry::MultiPolygon(MultiPolygon(polygons)),
    };
    let value = |column: &Column| match column.values[row] {
        value if value.is_nan() => Value::Null,
        value if column.is_integer => Value::Integer(value as i64),
        value => Value::Float(value),
    };
    NewFeature::new(geometry, layer.columns.iter().map(value).collect())
}
