//! Polygons, lines and points.

use std::ops::Range;

/// A place as (column, row), where whole numbers are the corners of pixels.
pub(super) type Point = [f64; 2];

/// A polygon's rings, a line or a point, with the number of its feature, counting from 1.
#[derive(Debug, Clone)]
pub(super) struct Part {
    pub feature: u32,
    pub is_polygon: bool,
    pub paths: Vec<Vec<Point>>,
}

/// The geometries of a layer.
#[derive(Debug, Clone, Default)]
pub struct Shapes(pub(super) Vec<Part>);

impl Shapes {
    pub(super) fn points(&mut self) -> impl Iterator<Item = &mut Point> {
        self.0.iter_mut().flat_map(|part| part.paths.iter_mut().flatten())
    }

    /// The polygons, and the rest.
    pub fn split(self) -> [Self; 2] {
        let (polygons, others) = self.0.into_iter().partition(|part| part.is_polygon);
        [Self(polygons), Self(others)]
    }

    /// Whether there are no shapes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The rows and columns of a grid of this `size` that lie within the box of the shapes. One of the ranges may be empty.
    pub fn window(&self, size: [usize; 2]) -> [Range<usize>; 2] {
        window_of(self.0.iter().flat_map(|part| part.paths.iter().flatten()), size)
    }

    /// The number of features whose box misses a grid of this `size`, and the number of all.
    pub fn outside(&self, size: [usize; 2]) -> [usize; 2] {
        let features = self.0.chunk_by(|a, b| a.feature == b.feature);
        let misses = |parts: &&[Part]| {
            window_of(parts.iter().flat_map(|part| part.paths.iter().flatten()), size).iter().any(Range::is_empty)
        };
        [features.clone().filter(misses).count(), features.count()]
    }
}

fn window_of<'a>(points: impl Iterator<Item = &'a Point> + Clone, size: [usize; 2]) -> [Range<usize>; 2] {
    /// A box that was drawn on the pixels' own corners must not gain a row by rounding.
    const SLACK: f64 = 1e-6;
    [0, 1].map(|axis| {
        let places = points.clone().map(|point| point[1 - axis]);
        let first = (places.clone().fold(f64::INFINITY, f64::min) + SLACK).floor();
        let end = (places.fold(f64::NEG_INFINITY, f64::max) - SLACK).ceil().max(first + 1.0);
        (first as usize).min(size[axis])..(end as usize).min(size[axis])
    })
}
