//! A raster that says how strong an edge lies between neighbouring pixels.

use fearless_simd::{Level, dispatch};

use crate::machine::memory::zeros;
use crate::machine::tasks::fill_runs;
use crate::picture::step::Step;
use crate::picture::values::{Values, typed};
use crate::{Element, Shape, Window};

/// An edge map. It has one band with a value on each pixel, or a band for each axis with a value on the side towards
/// the pixel before.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct EdgeMap<'a> {
    pub values: Values<'a>,
    pub bands: usize,
    /// If the values are affinities, which are high within objects: the value of perfect affinity.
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

    /// The two strengths that bear on the side which a step from this pixel crosses. With a band for each axis they are
    /// equal.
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
        /// The values in one task. Smaller tasks cost more to hand out, and larger ones share the work less evenly.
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
}

/// The edge strength that a stored value stands for. A missing value is no edge.
#[inline(always)]
fn strength(stored: f64, top: Option<f64>) -> f64 {
    let strength = top.map_or(stored, |top| top - stored);
    if strength.is_finite() { strength } else { 0.0 }
}
