//! The geometries of a GeoJSON text.

use serde::Deserialize;

use super::{Part, Point, Shapes};
use crate::Cause;
use crate::error::refuse;
use crate::geo::Crs;

/// A collection, a feature or a geometry.
#[derive(Deserialize)]
struct Object {
    r#type: String,
    #[serde(default, alias = "geometries")]
    features: Vec<Object>,
    geometry: Option<Box<Object>>,
    coordinates: Option<Nested>,
    #[serde(default)]
    crs: serde_json::Value,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Nested {
    Number(f64),
    List(Vec<Nested>),
}

impl Nested {
    fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    fn point(&self) -> Result<Point, Cause> {
        match *self.items() {
            [Self::Number(x), Self::Number(y), ..] => Ok([x, y]),
            _ => Err(Cause::damaged("a position is not two numbers")),
        }
    }

    fn path(&self) -> Result<Vec<Point>, Cause> {
        self.items().iter().map(Self::point).collect()
    }
}

/// The shapes in the file's own coordinates, and their system.
pub(super) fn parse(text: &[u8]) -> Result<(Shapes, Crs), Cause> {
    let text = String::from_utf8_lossy(text);
    let root: Object = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| Cause::damaged(format!("it is not GeoJSON: {error}")))?;
    let mut shapes = Shapes::default();
    let features = if root.r#type == "FeatureCollection" { &root.features[..] } else { std::slice::from_ref(&root) };
    (1..).zip(features).try_for_each(|(number, feature)| add(feature, number, &mut shapes.0))?;

    let could_be_degrees = shapes.points().all(|[x, y]| x.abs() <= 360.0 && y.abs() <= 90.0);
    let crs = match root.crs["properties"]["name"].as_str() {
        Some(name) if name.ends_with("CRS84") => Crs::Epsg(4326),
        Some(name) if name.starts_with("LOCAL_CS") => Crs::None,
        Some(name) => Crs::from_text(&name.replace("urn:ogc:def:crs:", "").replace("::", ":")),
        // The standard says longitude and latitude, but shapely and others write any coordinates without a word.
        None if could_be_degrees => Crs::Epsg(4326),
        None => Crs::None,
    };
    Ok((shapes, crs))
}

fn add(object: &Object, feature: u32, parts: &mut Vec<Part>) -> Result<(), Cause> {
    let Some(coordinates) = &object.coordinates else {
        return object
            .geometry
            .as_deref()
            .into_iter()
            .chain(&object.features)
            .try_for_each(|inner| add(inner, feature, parts));
    };
    let (kind, singles) = match object.r#type.strip_prefix("Multi") {
        Some(kind) => (kind, coordinates.items()),
        None => (object.r#type.as_str(), std::slice::from_ref(coordinates)),
    };
    for single in singles.iter().filter(|single| !single.items().is_empty()) {
        let paths = match kind {
            "Point" => vec![vec![single.point()?]],
            "LineString" => vec![single.path()?],
            "Polygon" => single.items().iter().map(Nested::path).collect::<Result<_, _>>()?,
            other => refuse!("holds a geometry of the type {other}, which GeoJSON does not have"),
        };
        parts.push(Part { feature, is_polygon: kind == "Polygon", paths });
    }
    Ok(())
}
