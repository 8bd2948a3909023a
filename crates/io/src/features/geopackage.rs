//! GeoPackage, with a layer and a spatial index for each level.

use std::path::Path;

use geo_types::{Geometry, LineString, MultiPolygon};
use geopackage::core::types::{ColumnType, GeometryType};
use geopackage::{ColumnSpec, GeoPackage, GeometrySpec, NewFeature, Srs, TableSchemaBuilder, Value};
use seg_core::Column;

use super::Layer;
use crate::Cause;
use crate::raster::{Crs, Georeference};

/// The standard's number for an undefined Cartesian system, and ours for one without a code.
const UNDEFINED: i32 = -1;
const CUSTOM: i32 = 100_000;

/// Writes the layers as `level_1`, `level_2` and so on.
pub fn write_geopackage(path: &Path, layers: &[Layer], georeference: &Georeference) -> Result<(), Cause> {
    write(path, layers, georeference).map_err(Cause::write)
}

fn write(path: &Path, layers: &[Layer], georeference: &Georeference) -> Result<(), geopackage::Error> {
    let package = GeoPackage::create(path)?;
    let system = add_system(&package, georeference.crs())?;
    for (level, layer) in (1..).zip(layers) {
        let kind = if layer.is_multipart { GeometryType::MultiPolygon } else { GeometryType::Polygon };
        let spec = |column: &Column| {
            ColumnSpec::new(&column.name, if column.is_integer { ColumnType::Integer } else { ColumnType::Double })
        };
        let table = TableSchemaBuilder::new(format!("level_{level}")).geometry(GeometrySpec::new(kind, system));
        let table = package.create_layer(&layer.columns.iter().map(spec).fold(table, TableSchemaBuilder::column))?;
        table.write_all(layer.map_rows(|row| feature(layer, row, georeference)), 0)?;
    }
    // A fixed time, so that the same input gives the same bytes.
    package.connection().execute("UPDATE gpkg_contents SET last_change = '2000-01-01T00:00:00.000Z'", [])?;
    Ok(())
}

fn add_system(package: &GeoPackage, crs: &Crs) -> Result<i32, geopackage::Error> {
    let (srs_id, organization, definition) = match crs {
        Crs::None | Crs::Unknown => return Ok(UNDEFINED),
        Crs::Epsg(code) if package.add_epsg_srs((*code).into()).is_ok() => return Ok((*code).into()),
        // Readers look up a code that is newer than our tables.
        Crs::Epsg(code) => ((*code).into(), "EPSG", "undefined".into()),
        Crs::Wkt(text) => (CUSTOM, "NONE", text.clone()),
    };
    let (name, organization) = (crs.to_string(), organization.into());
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
    let geometry =
        polygons.pop_if(|_| !layer.is_multipart).map_or_else(|| MultiPolygon(polygons).into(), Geometry::Polygon);
    let value = |column: &Column| match column.values[row] {
        value if value.is_nan() => Value::Null,
        value if column.is_integer => Value::Integer(value as i64),
        value => Value::Float(value),
    };
    NewFeature::new(geometry, layer.columns.iter().map(value).collect())
}
