//! What a raster is, apart from its values.

use crate::geo::Georeference;

/// The grid that a raster is read from or written on.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// Planes, rows and columns.
    pub size: [usize; 3],
    /// Whether it has depth, even if only of one plane.
    pub volume: bool,
    /// Whether its planes are moments, and not depths.
    pub is_time_series: bool,
    /// Where it lies.
    pub georeference: Georeference,
    /// A microscope's scale.
    pub calibration: Option<Calibration>,
    /// For each band, how its values become physical ones. It is empty if no band says.
    pub scalings: Vec<Scaling>,
}

impl Layout {
    /// A plain grid of planes, rows and columns.
    pub fn new(size: [usize; 3]) -> Self {
        Self { size, volume: size[0] > 1, ..Self::default() }
    }
}

/// The size of a pixel or voxel.
#[derive(Debug, Clone, PartialEq)]
pub struct Calibration {
    /// Depth, height and width.
    pub size: [f64; 3],
    /// Such as `micron`.
    pub unit: String,
}

/// A physical value is the stored one × `scale` + `offset`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaling {
    /// The factor.
    pub scale: f64,
    /// What is added.
    pub offset: f64,
}

impl Default for Scaling {
    fn default() -> Self {
        Self { scale: 1.0, offset: 0.0 }
    }
}
