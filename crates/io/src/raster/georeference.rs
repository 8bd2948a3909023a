//! Where a raster lies on the earth.

use tiff_core::{Tag, TagValue};

use super::Crs;
use super::geokeys::{self, GeoKeys};

const PIXEL_SCALE: u16 = 33550;
const TIE_POINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const RPC: u16 = 50844;
const RASTER_TYPE: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;

/// A GeoTIFF's georeferencing, or none. Its tags are copied to raster outputs as they are, so any kind survives.
#[derive(Debug, Clone, Default)]
pub struct Georeference {
    pub(super) tags: Vec<Tag>,
    transform: Option<[f64; 6]>,
    crs: Crs,
}

impl Georeference {
    pub(super) fn from_tags(tags: &[Tag]) -> Self {
        let is_kept = |tag: &&Tag| {
            matches!(tag.code, PIXEL_SCALE | TIE_POINTS | TRANSFORMATION | geokeys::DIRECTORY..=geokeys::TEXT | RPC)
        };
        let tags: Vec<Tag> = tags.iter().filter(is_kept).cloned().collect();
        let numbers = |code: u16| {
            tags.iter().find(|tag| tag.code == code).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default()
        };
        let transform = match (&numbers(PIXEL_SCALE)[..], &numbers(TIE_POINTS)[..], &numbers(TRANSFORMATION)[..]) {
            // As in GDAL, rows run south whatever the sign of the scale.
            (&[width, height, ..], &[column, row, _, x, y, ..], _) if width * height != 0.0 => {
                Some([x - column * width, width, 0.0, y + row * height.abs(), 0.0, -height.abs()])
            }
            (_, _, &[a, b, _, x, d, e, _, y, ..]) if a * e != b * d => Some([x, a, b, y, d, e]),
            _ => None,
        };
        let keys = GeoKeys::from_tags(&tags);
        let shift = if keys.code(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 };
        let transform = transform.filter(|t| t.iter().all(|value| value.is_finite()));
        let transform = transform.map(|[x, a, b, y, d, e]| [x - shift * (a + b), a, b, y - shift * (d + e), d, e]);
        Self { crs: if transform.is_some() { keys.crs() } else { Crs::None }, tags, transform }
    }

    /// Takes a transform, and perhaps a reference system, from outside the file.
    pub(super) fn place(&mut self, transform: [f64; 6], crs: Option<Crs>) {
        let [x, a, b, y, d, e] = transform;
        self.tags.retain(|tag| !matches!(tag.code, PIXEL_SCALE | TIE_POINTS | TRANSFORMATION));
        if let Some(crs) = &crs {
            self.tags.retain(|tag| tag.code == RPC);
            self.tags.extend(crs.to_tags());
        }
        let shift = if GeoKeys::from_tags(&self.tags).code(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 };
        let matrix =
            [[a, b, 0.0, x + shift * (a + b)], [d, e, 0.0, y + shift * (d + e)], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
        self.tags.push(Tag::new(TRANSFORMATION, TagValue::Double(matrix.concat())));
        *self = Self::from_tags(&self.tags);
    }

    /// GDAL's geotransform. Without one, coordinates are columns and rows.
    pub fn transform(&self) -> [f64; 6] {
        self.transform.unwrap_or([0.0, 1.0, 0.0, 0.0, 0.0, 1.0])
    }

    /// The reference system of the transform's coordinates.
    pub fn crs(&self) -> &Crs {
        &self.crs
    }

    /// Whether the raster is placed only by control points or a sensor model, which polygons cannot carry.
    pub fn has_only_control_points(&self) -> bool {
        self.transform.is_none() && self.tags.iter().any(|tag| matches!(tag.code, TIE_POINTS | RPC))
    }

    pub(super) fn is_placed(&self) -> bool {
        self.transform.is_some()
    }

    pub(crate) fn locate(&self, column: f64, row: f64) -> [f64; 2] {
        let t = self.transform();
        [t[0] + t[1] * column + t[2] * row, t[3] + t[4] * column + t[5] * row]
    }

    /// Whether two rasters, of the given rows and columns, cover one extent to within a hundredth of a pixel.
    pub(super) fn covers_same_extent(&self, size: [usize; 2], other: &Self, other_size: [usize; 2]) -> bool {
        let pixel = self.transform()[1].hypot(self.transform()[4]);
        let corner_agrees = |(down, across): (usize, usize)| {
            let [x, y] = self.locate((across * size[1]) as f64, (down * size[0]) as f64);
            let [other_x, other_y] = other.locate((across * other_size[1]) as f64, (down * other_size[0]) as f64);
            (x - other_x).hypot(y - other_y) <= 0.01 * pixel
        };
        self.crs.may_equal(&other.crs) && [(0, 0), (0, 1), (1, 0)].into_iter().all(corner_agrees)
    }

    pub(super) fn describe(&self) -> String {
        match self.transform {
            Some([x, width, _, y, _, height]) => {
                format!("of {width} x {} from ({x}, {y}) in {}", height.abs(), self.crs)
            }
            None => "without georeferencing".into(),
        }
    }
}
