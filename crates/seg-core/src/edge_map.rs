//! A raster that says how strong an edge lies between neighbouring pixels.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::grid::{Grid, Step};
use crate::merge::memory::zeros;
use crate::tasks::fill_runs;
use crate::values::{Values, typed};
use crate::{Element, Shape, Window};

/// One band with a value on each pixel, or one for each axis with a value on the side towards the pixel before.
#[derive(Clone)]
pub(crate) struct EdgeMap<'a> {
    pub values: Values<'a>,
    pub bands: usize,
    /// If the values are affinities, which are high within objects: that of perfect affinity.
    pub top: Option<f64>,
}

impl EdgeMap<'_> {
    pub fn of_pixels(values: Vec<f32>) -> Self {
        Self { values: Values::F32(values.into()), bands: 1, top: None }
    }

    pub fn borrowed(&self) -> EdgeMap<'_> {
        EdgeMap { values: self.values.borrowed(), ..*self }
    }

    pub fn crop<'b>(&self, shape: Shape, window: &Window) -> EdgeMap<'b> {
        EdgeMap { values: self.values.crop(shape, self.bands, window), ..*self }
    }

    /// The two values that bear on the side which a step from this pixel crosses. They may be one and the same.
    #[inline(always)]
    pub fn across(&self, pixel: usize, step: Step) -> [f64; 2] {
        let other = step.from(pixel);
        // In a flat picture the first band is for rows, and in a volume for planes.
        let of_axis = || pixel.max(other) * self.bands + self.bands + step.axis() - 3;
        let places = if self.bands == 1 { [pixel, other] } else { [of_axis(); 2] };
        typed!(&self.values, |values| places.map(|at| strength(values[at].wide(), self.top)))
    }

    /// All the strengths, in the order of the values.
    pub fn strengths(&self) -> Vec<f32> {
        /// So many values are worth a task of their own.
        const TASK: usize = 1 << 16;
        typed!(&self.values, |values| {
            let mut strengths: Vec<f32> = zeros(values.len());
            fill_runs(&mut strengths, TASK, &|first, run| {
                let top = self.top;
                let pairs = run.iter_mut().zip(&values[first..]);
                dispatch!(Level::new(), _ => pairs.for_each(|(out, value)| *out = strength(value.wide(), top) as f32))
            });
            strengths
        })
    }

    /// One value for each pixel: its own, or the mean of its sides'.
    pub fn heights(&self, grid: &Grid) -> Vec<f32> {
        let strengths = self.strengths();
        if self.bands == 1 {
            return strengths;
        }
        let columns = grid.shape.columns;
        let mut heights: Vec<f32> = zeros(grid.shape.pixels());
        heights.par_chunks_exact_mut(columns).enumerate().for_each_init(Vec::new, |sides, (line, heights)| {
            sides.clear();
            sides.resize(columns, 0.0);
            for &step in grid.steps() {
                let band = self.bands + step.axis() - 3;
                for column in grid.takers(step, line) {
                    let pixel = line * columns + column;
                    heights[column] += strengths[pixel.max(step.from(pixel)) * self.bands + band];
                    sides[column] += 1.0_f32;
                }
            }
            heights.iter_mut().zip(sides).for_each(|(height, sides)| *height /= sides.max(1.0));
        });
        heights
    }
}

/// A missing value is no edge.
#[inline(always)]
fn strength(stored: f64, top: Option<f64>) -> f64 {
    let strength = top.map_or(stored, |top| top - stored);
    if strength.is_finite() { strength } else { 0.0 }
}
