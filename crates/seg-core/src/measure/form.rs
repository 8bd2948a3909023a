//! The size and form of a flat region, from its outline.

use crate::{Borders, Shape};

/// A linear map of the plane. Its rows give x and y from a step in columns and rows.
pub type Stretch = [[f64; 2]; 2];

/// The area of what a pixel becomes.
pub(super) fn area_of([[a, b], [c, d]]: Stretch) -> f64 {
    (a * d - b * c).abs()
}

/// The length of what a step in columns and rows becomes.
pub(super) fn length_of([[a, b], [c, d]]: Stretch, [across, down]: [f64; 2]) -> f64 {
    ((a * across + b * down).powi(2) + (c * across + d * down).powi(2)).sqrt()
}

/// A region's moments, in pixels.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Form {
    pub area: f64,
    /// The column and row of the centre of the area.
    centre: [f64; 2],
    /// The variance along columns, the covariance, and the variance along rows.
    spread: [f64; 3],
    pub is_on_edge: bool,
}

impl Form {
    /// Sums the triangles between the outline's sides and a point `near` it, by which the sums keep their digits.
    pub fn of(borders: &Borders, label: u32, near: [f64; 2], shape: Shape) -> Self {
        let mut sums = [0.0; 6];
        let mut is_on_edge = false;
        borders.for_each_side(label, |ends| {
            let [column, row] = ends[0];
            is_on_edge |= column == 0.0 || row == 0.0 || column == shape.columns as f64 || row == shape.rows as f64;
            let [[x, y], [u, v]] = ends.map(|[column, row]| [column - near[0], row - near[1]]);
            let triangle = (x * v - u * y) / 2.0;
            let [xx, yy] = [x * x + x * u + u * u, y * y + y * v + v * v];
            let xy = x * y + u * v + (x * v + u * y) / 2.0;
            // These are the triangle's means of 1, x, y, x², xy and y².
            let means = [1.0, (x + u) * (1.0 / 3.0), (y + v) * (1.0 / 3.0), xx * SIXTH, xy * SIXTH, yy * SIXTH];
            sums.iter_mut().zip(means).for_each(|(sum, mean)| *sum += triangle * mean);
        });
        let [_, x, y, xx, xy, yy] = sums.map(|sum| sum / sums[0]);
        Self {
            area: sums[0],
            centre: [near[0] + x, near[1] + y],
            spread: [xx - x * x, xy - x * y, yy - y * y],
            is_on_edge,
        }
    }

    /// The long and the short side of the rectangle that has the same second moments, once both are stretched.
    pub fn sides(&self, [to_x, to_y]: Stretch) -> [f64; 2] {
        /// Squares of sides are rounded to this share of a pixel, so that a rectangle gets exactly its own.
        const GRAIN: f64 = 1.0 / (1 << 24) as f64;
        // A side of length 1 has the variance 1/12.
        let [xx, xy, yy] = self.spread.map(|moment| (12.0 * moment / GRAIN).round() * GRAIN);
        let covariance = |[a, b]: [f64; 2], [c, d]: [f64; 2]| a * c * xx + (a * d + b * c) * xy + b * d * yy;
        let [xx, xy, yy] = [covariance(to_x, to_x), covariance(to_x, to_y), covariance(to_y, to_y)];
        let middle = (xx + yy) / 2.0;
        let apart = ((xx - yy) / 2.0).hypot(xy);
        [middle + apart, middle - apart].map(|square| square.max(0.0).sqrt())
    }

    /// The area on the ground. A pixel's area is averaged over four points that have the region's centre and variances,
    /// which holds even for a region across which it changes.
    pub fn area_on(&self, ground: impl Fn([f64; 2]) -> Stretch) -> f64 {
        let [column, row] = self.centre;
        let [across, down] = [self.spread[0], self.spread[2]].map(|variance| variance.max(0.0).sqrt());
        let points =
            [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].map(|[x, y]| [column + x * across, row + y * down]);
        self.area * points.into_iter().map(|point| area_of(ground(point))).sum::<f64>() / points.len() as f64
    }
}

const SIXTH: f64 = 1.0 / 6.0;
