//! The geometries of a GeoJSON text.

use geojson::{GeoJson, GeometryValue, JsonObject, Position};

use super::geometry::{Part, Point, Shapes};
use crate::Cause;
use crate::geo::Crs;

/// The shapes in the file's own coordinates, and their system.
pub(super) fn parse(text: &str) -> Result<(Shapes, Crs), Cause> {
    let root = text.parse().map_err(|error| Cause::damaged(format!("it is not GeoJSON: {error}")))?;
    let (features, members) = match root {
        GeoJson::FeatureCollection(all) => {
            (all.features.into_iter().map(|feature| feature.geometry).collect(), all.foreign_members)
        }
        GeoJson::Feature(feature) => (vec![feature.geometry], feature.foreign_members),
        GeoJson::Geometry(mut geometry) => {
            let members = geometry.foreign_members.take();
            (vec![Some(geometry)], members)
        }
    };
    let mut shapes = Shapes::default();
    for (feature, geometry) in (1..).zip(&features) {
        geometry.iter().try_for_each(|geometry| add(&geometry.value, feature, &mut shapes.0))?;
    }

    // The standard says longitude and latitude, but shapely and others write any coordinates without a word.
    let could_be_degrees = shapes.points().all(|[x, y]| x.abs() <= 360.0 && y.abs() <= 90.0);
    let unnamed = if could_be_degrees { Crs::Epsg(4326) } else { Crs::None };
    Ok((shapes, members.as_ref().and_then(named_crs).unwrap_or(unnamed)))
}

/// The system in the `crs` member, which the first version of GeoJSON had and GDAL still writes.
fn named_crs(members: &JsonObject) -> Option<Crs> {
    Some(match members.get("crs")?["properties"]["name"].as_str()? {
        name if name.ends_with("CRS84") => Crs::Epsg(4326),
        name if name.starts_with("LOCAL_CS") => Crs::None,
        name => Crs::from_text(&name.replace("urn:ogc:def:crs:", "").replace("::", ":")),
    })
}

fn add(geometry: &GeometryValue, feature: u32, parts: &mut Vec<Part>) -> Result<(), Cause> {
    use std::slice::from_ref;
    let mut push = |is_polygon: bool, paths: &[Vec<Position>]| {
        let paths = paths.iter().map(|path| path.iter().map(point).collect()).collect::<Result<Vec<Vec<_>>, _>>()?;
        if paths.iter().any(|path| !path.is_empty()) {
            parts.push(Part { feature, is_polygon, paths });
        }
        Ok(())
    };
    match geometry {
        // This is how an empty point is written.
        GeometryValue::Point { coordinates } if coordinates.is_empty() => Ok(()),
        GeometryValue::Point { coordinates } => push(false, &[vec![coordinates.clone()]]),
        GeometryValue::MultiPoint { coordinates } => {
            coordinates.iter().try_for_each(|position| push(false, &[vec![position.clone()]]))
        }
        GeometryValue::LineString { coordinates } => push(false, from_ref(coordinates)),
        GeometryValue::MultiLineString { coordinates } => {
            coordinates.iter().try_for_each(|line| push(false, from_ref(line)))
        }
        GeometryValue::Polygon { coordinates } => push(true, coordinates),
        GeometryValue::MultiPolygon { coordinates } => coordinates.iter().try_for_each(|rings| push(true, rings)),
        GeometryValue::GeometryCollection { geometries } => {
            geometries.iter().try_for_each(|inner| add(&inner.value, feature, parts))
        }
    }
}

fn point(position: &Position) -> Result<Point, Cause> {
    match *position.as_slice() {
        [x, y, ..] => Ok([x, y]),
        _ => Err(Cause::damaged("a position is not two numbers")),
    }
}
