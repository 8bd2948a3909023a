//! What a raster is, apart from its values.

use rustc_hash::FxHashSet;
use seg_core::{Shape, Window};

use crate::geo::Georeference;

/// Two grids are one if their corners agree to this share of a pixel.
const SAME_PLACE: f64 = 0.01;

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
    /// Each band's name, which may be empty. The list is empty if no band has one.
    pub names: Vec<String>,
}

impl Layout {
    /// A plain grid of planes, rows and columns.
    pub fn new(size: [usize; 3]) -> Self {
        Self { size, volume: size[0] > 1, ..Self::default() }
    }

    /// The grid of a window.
    pub fn window(&self, window: &Window) -> Self {
        let georeference = self.georeference.moved([1, 2].map(|axis| window[axis].start as isize));
        Self { size: Shape::of(window).sizes(), georeference, ..self.clone() }
    }

    /// Why another raster's stored values cannot stand beside this one's, band for band, if they cannot.
    pub fn unlike_bands(&self, other: &Self) -> Option<String> {
        if self.scalings != other.scalings {
            return Some("has another scale or offset".into());
        }
        // Two lists that share no name may only be worded differently.
        let names: FxHashSet<&String> = self.names.iter().filter(|name| !name.is_empty()).collect();
        let is_same_wording = other.names.iter().any(|name| names.contains(name));
        let differing = self.names.iter().zip(&other.names).find(|(own, theirs)| own != theirs);
        differing
            .filter(|_| is_same_wording)
            .map(|(own, theirs)| format!("has the band {theirs:?} in place of {own:?}"))
    }

    fn corners_of(&self, other: &Self) -> Option<[[f64; 2]; 3]> {
        self.georeference.corners_of(&other.georeference, [other.size[1], other.size[2]])
    }

    /// The row and column of another raster's first pixel, and how many rows and columns each of its pixels covers.
    /// `None` if its pixels are not made of whole ones of these. Without a place on the map, it must have this size.
    pub(super) fn place_of(&self, other: &Self) -> Option<([isize; 2], [usize; 2])> {
        if !self.georeference.is_placed() || !other.georeference.is_placed() {
            return (self.size == other.size).then_some(([0; 2], [1; 2]));
        }
        let corners = self.corners_of(other)?;
        let [left, top] = corners[0].map(f64::round);
        let [_, rows, columns] = other.size.map(|size| size as f64);
        let [down, across] = [(corners[2][1] - top) / rows, (corners[1][0] - left) / columns].map(f64::round);
        let expected = [[left, top], [left + across * columns, top], [left, top + down * rows]];
        let agrees =
            corners.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() <= SAME_PLACE);
        let is_near = expected.as_flattened().iter().all(|place| place.abs() < f64::from(i32::MAX));
        let fits = agrees && is_near && down.min(across) >= 1.0 && self.size[0] == other.size[0];
        fits.then_some(([top as isize, left as isize], [down as usize, across as usize]))
    }

    /// Whether another raster in the same system shares less than half of the smaller one's ground with this.
    pub(super) fn lies_beside(&self, other: &Self) -> bool {
        let are_placed = self.georeference.is_placed() && other.georeference.is_placed();
        let Some([first, right, lower]) = self.corners_of(other).filter(|_| are_placed) else { return false };
        let spans = [(first[0], right[0], self.size[2] as f64), (first[1], lower[1], self.size[1] as f64)];
        let shared: f64 = spans.iter().map(|&(a, b, size)| (a.max(b).min(size) - a.min(b).max(0.0)).max(0.0)).product();
        let own: f64 = spans.iter().map(|span| span.2).product();
        let others: f64 = spans.iter().map(|(a, b, _)| (a - b).abs()).product();
        shared < own.min(others) / 2.0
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
