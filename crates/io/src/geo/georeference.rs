//! A transform with its reference system.

use super::Crs;
use super::keys::{GeoKeys, RASTER_TYPE};

/// The raster type under which coordinates are those of pixels' centres.
const PIXEL_IS_POINT: u16 = 2;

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

/// Whether a transform is finite, and gives pixels an area.
fn is_usable(&transform @ [_, a, b, _, d, e]: &[f64; 6]) -> bool {
    transform.iter().all(|value| value.is_finite()) && a * e != b * d
}

/// Where a raster lies, if that is known. A GeoTIFF's own tags are copied to raster outputs as they are, so any kind of
/// georeferencing survives.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Georeference {
    pub(crate) tags: GeoTags,
    transform: Option<[f64; 6]>,
    crs: Crs,
}

impl Georeference {
    /// Places a raster by GDAL's geotransform: the corner at (column, row) has x = t₀ + t₁·column + t₂·row and y = t₃ +
    /// t₄·column + t₅·row. A transform that is not finite or has no area places nothing.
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

    /// Sets the transform and returns `true`, unless the transform is not finite or has no area.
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

    /// The place on the map of a column and row.
    pub(crate) fn locate(&self, column: f64, row: f64) -> [f64; 2] {
        let t = self.transform();
        [t[0] + t[1] * column + t[2] * row, t[3] + t[4] * column + t[5] * row]
    }

    /// The column and row of a place on the map.
    pub(crate) fn pixel_at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [left, a, b, top, d, e] = self.transform();
        let [x, y] = [x - left, y - top];
        [(e * x - b * y) / (a * e - b * d), (a * y - d * x) / (a * e - b * d)]
    }

    pub(crate) fn without_crs(&self) -> Self {
        self.transform.map(|transform| Self::new(transform, Crs::None)).unwrap_or_default()
    }

    /// The georeference of a raster whose first pixel lies at this row and column of the present grid.
    pub(crate) fn moved(&self, [row, column]: [isize; 2]) -> Self {
        let mut moved = self.clone();
        if [row, column] != [0, 0] {
            let [x, y] = self.locate(column as f64, row as f64);
            let [_, a, b, _, d, e] = self.transform();
            moved.set_transform([x, a, b, y, d, e]);
        }
        moved
    }

    /// Where on this grid another raster's first, upper right and lower left corners lie, as columns and rows. `None`
    /// if the two are in different systems.
    pub(crate) fn corners_of(&self, other: &Self, [rows, columns]: [usize; 2]) -> Option<[[f64; 2]; 3]> {
        let has_same_keys = self.tags.keys == other.tags.keys && !self.tags.keys.directory.is_empty();
        let corner = |[column, row]: [usize; 2]| self.pixel_at(other.locate(column as f64, row as f64));
        (has_same_keys || self.crs.may_be(&other.crs)).then(|| [[0, 0], [columns, 0], [0, rows]].map(corner))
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
