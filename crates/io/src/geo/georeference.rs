//! A transform with its reference system.

use super::Crs;
use super::keys::{GeoKeys, RASTER_TYPE};

/// The raster type under which coordinates are those of pixels' centres.
const PIXEL_IS_POINT: u16 = 2;
/// Two grids are one if their corners agree to this share of a pixel.
const SAME_PLACE: f64 = 0.01;

/// The contents of a GeoTIFF's georeferencing tags.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct GeoTags {
    pub scale: Vec<f64>,
    pub tie_points: Vec<f64>,
    pub matrix: Vec<f64>,
    pub sensor_model: Vec<f64>,
    pub keys: GeoKeys,
}

impl GeoTags {
    /// How far the tags' origin lies from the first pixel's corner, in pixels.
    fn shift(&self) -> f64 {
        if self.keys.code(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 }
    }

    fn transform(&self) -> Option<[f64; 6]> {
        let [x, a, b, y, d, e] = match (&self.scale[..], &self.tie_points[..], &self.matrix[..]) {
            // As in GDAL, rows run south whatever the sign of the scale.
            (&[width, height, ..], &[column, row, _, x, y, ..], _) if width * height != 0.0 => {
                [x - column * width, width, 0.0, y + row * height.abs(), 0.0, -height.abs()]
            }
            (_, _, &[a, b, _, x, d, e, _, y, ..]) => [x, a, b, y, d, e],
            _ => return None,
        };
        Some([x - self.shift() * (a + b), a, b, y - self.shift() * (d + e), d, e]).filter(is_usable)
    }
}

fn is_usable(&transform @ [_, a, b, _, d, e]: &[f64; 6]) -> bool {
    transform.iter().all(|value| value.is_finite()) && a * e != b * d
}

/// Where a raster lies, or nowhere. A GeoTIFF's own tags are copied to raster outputs as they are, so any kind survives.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Georeference {
    pub(crate) tags: GeoTags,
    transform: Option<[f64; 6]>,
    crs: Crs,
}

impl Georeference {
    /// From GDAL's geotransform: the corner at (column, row) has x = t₀ + t₁·column + t₂·row and
    /// y = t₃ + t₄·column + t₅·row. One that is not finite or has no area places nothing.
    pub fn new(transform: [f64; 6], crs: Crs) -> Self {
        let mut georeference = Self::default();
        georeference.set_transform(transform);
        georeference.set_crs(crs);
        georeference
    }

    #[cfg(feature = "tiff")]
    pub(crate) fn from_tags(tags: GeoTags) -> Self {
        Self { transform: tags.transform(), crs: tags.keys.crs(), tags }
    }

    /// Returns whether it is one that places a raster.
    pub(crate) fn set_transform(&mut self, transform @ [x, a, b, y, d, e]: [f64; 6]) -> bool {
        if is_usable(&transform) {
            let shift = self.tags.shift();
            let rows =
                [[a, b, 0.0, x + shift * (a + b)], [d, e, 0.0, y + shift * (d + e)], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
            self.tags =
                GeoTags { scale: Vec::new(), tie_points: Vec::new(), matrix: rows.concat(), ..self.tags.clone() };
            self.transform = Some(transform);
        }
        is_usable(&transform)
    }

    pub(crate) fn set_crs(&mut self, crs: Crs) {
        self.tags.keys = GeoKeys::of(&crs);
        self.crs = crs;
        // The old keys may have put the origin at a pixel's centre.
        if let Some(transform) = self.transform {
            self.set_transform(transform);
        }
    }

    /// GDAL's geotransform. Without one, coordinates are columns and rows.
    pub fn transform(&self) -> [f64; 6] {
        self.transform.unwrap_or([0.0, 1.0, 0.0, 0.0, 0.0, 1.0])
    }

    /// The reference system of the transform's coordinates.
    pub fn crs(&self) -> &Crs {
        if self.is_placed() { &self.crs } else { &Crs::None }
    }

    /// Whether the raster is placed only by control points or a sensor model, which polygons cannot carry.
    pub fn has_only_control_points(&self) -> bool {
        let has_points = !self.tags.tie_points.is_empty() || !self.tags.sensor_model.is_empty();
        has_points && !self.is_placed()
    }

    /// Whether there is a transform.
    pub fn is_placed(&self) -> bool {
        self.transform.is_some()
    }

    pub(crate) fn locate(&self, column: f64, row: f64) -> [f64; 2] {
        let t = self.transform();
        [t[0] + t[1] * column + t[2] * row, t[3] + t[4] * column + t[5] * row]
    }

    /// Whether two rasters, of the given rows and columns, cover one extent. One without a system may be in any.
    pub(crate) fn covers_same_extent(&self, size: [usize; 2], other: &Self, other_size: [usize; 2]) -> bool {
        let pixel = self.transform()[1].hypot(self.transform()[4]);
        let corner_agrees = |(down, across): (usize, usize)| {
            let [x, y] = self.locate((across * size[1]) as f64, (down * size[0]) as f64);
            let [other_x, other_y] = other.locate((across * other_size[1]) as f64, (down * other_size[0]) as f64);
            (x - other_x).hypot(y - other_y) <= SAME_PLACE * pixel
        };
        let has_same_keys = self.tags.keys == other.tags.keys && !self.tags.keys.directory.is_empty();
        let is_one_system =
            [&self.crs, &other.crs].contains(&&Crs::None) || has_same_keys || self.crs.is_same_as(&other.crs);
        is_one_system && [(0, 0), (0, 1), (1, 0)].into_iter().all(corner_agrees)
    }

    pub(crate) fn describe(&self) -> String {
        match self.transform {
            Some([x, width, _, y, _, height]) => {
                format!("of {width} x {} from ({x}, {y}) in {}", height.abs(), self.crs)
            }
            None => "without georeferencing".into(),
        }
    }
}
