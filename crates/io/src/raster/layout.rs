//! A raster's grid: its axes, and where they lie.

use std::path::Path;

use seg_core::{Shape, Window};

use crate::Cause;
use crate::geo::Georeference;

/// Two grids are one if their corners agree to this share of a pixel.
const SAME_PLACE: f64 = 0.01;

/// The grid that a raster is read from or written on.
#[derive(Debug, Clone, Default)]
pub struct Layout {
    /// Planes, rows and columns.
    pub size: [usize; 3],
    /// What the planes are, even if there is only one. A flat picture has no such axis.
    pub planes: Option<PlaneAxis>,
    /// Where the rows and columns lie on the map, and in which unit.
    pub georeference: Georeference,
    /// A microscope's scale.
    pub calibration: Option<Calibration>,
}

/// What changes from one plane of a raster to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlaneAxis {
    /// The planes are the slices of a volume.
    Depth,
    /// The planes are moments.
    Time,
}

impl Layout {
    /// A plain grid of planes, rows and columns.
    pub fn new(size: [usize; 3]) -> Self {
        Self { size, planes: (size[0] > 1).then_some(PlaneAxis::Depth), ..Self::default() }
    }

    /// Whether the grid has a third axis.
    pub fn is_volume(&self) -> bool {
        self.planes.is_some()
    }

    /// The lengths of the axes that the grid has.
    pub fn shape(&self) -> &[usize] {
        &self.size[usize::from(!self.is_volume())..]
    }

    /// The grid of a window.
    pub fn window(&self, window: &Window) -> Self {
        let georeference = self.georeference.moved([1, 2].map(|axis| window[axis].start as isize));
        Self { size: Shape::of(window).sizes(), georeference, ..self.clone() }
    }

    fn corners_of(&self, other: &Self) -> Option<[[f64; 2]; 3]> {
        self.georeference.corners_of(&other.georeference, [other.size[1], other.size[2]])
    }

    /// The row and column of another raster's first pixel, and how many rows and columns each of its pixels covers.
    /// `None` if its pixels are not made of whole ones of these. Without a place on the map, it must have this size.
    pub fn place_of(&self, other: &Self) -> Option<([isize; 2], [usize; 2])> {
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

    /// How many of this grid's rows and columns each of another raster's pixels covers, if the two have one extent.
    pub fn repeats_of(&self, other: &Self) -> Option<[usize; 2]> {
        let (corner, repeat) = self.place_of(other)?;
        let covered = [other.size[1] * repeat[0], other.size[2] * repeat[1]];
        (corner == [0, 0] && covered == self.size[1..]).then_some(repeat)
    }

    /// The error for a raster on the grid `other`, which does not fit this grid. `whose` names this grid's raster.
    pub(super) fn misfit(&self, other: &Self, whose: &Path) -> Cause {
        let describe = |Self { size: [planes, rows, columns], georeference, .. }: &Self| {
            let depth = if *planes > 1 { format!(" x {planes}") } else { String::new() };
            format!("{columns} x {rows}{depth} pixels {}", georeference.describe())
        };
        let [own, others] = [self, other].map(describe);
        Cause::Unsuitable(format!("its grid ({others}) does not fit that of {} ({own})", whose.display()))
    }

    /// Whether another raster in the same system shares less than half of the smaller one's ground with this.
    pub fn lies_beside(&self, other: &Self) -> bool {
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
