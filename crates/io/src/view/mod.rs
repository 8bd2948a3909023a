//! Regions as something to look at: pictures and the interactive page.

mod page;

use rayon::prelude::*;

pub use self::page::{MAX_PAGE_PIXELS, MAX_PAGE_REGIONS, Page};
use crate::bitmap::Bitmap;
use crate::raster::{Patch, Source};
use crate::{Number, NumberType, typed};

/// How regions are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Style {
    /// Borders over the picture.
    #[default]
    Outlines,
    /// Each region in its mean colour.
    Means,
    /// Each region in a colour of its own.
    Colors,
}

/// The colour of borders: yellow.
const OUTLINE: [u8; 3] = [255, 230, 0];
/// About how many pixels decide the stretch. More would steady its percentiles, and take longer to sort.
const PROBES: usize = 100_000;
/// Values from this size on can only be fill values, and have no say in the stretch.
const FILL: f64 = 1e30;

/// A flat scene, with a way of showing its values as colours.
pub struct View<'a> {
    scene: Patch<'a>,
    rgb: [usize; 3],
    /// For each channel, the values that are black and full.
    stretch: [(f64, f64); 3],
}

impl<'a> View<'a> {
    /// Shows the bands `rgb`, counting from 0, which the scene must have. Any scene but an 8-bit photo is stretched from
    /// its 2nd to its 98th percentile.
    pub fn new(scene: &'a Patch, rgb: [usize; 3]) -> Self {
        let values = typed!(&scene.values, |values| Number::wrap(values.as_standard_layout()));
        let mut view = Self { scene: Patch { values, valid: None }, rgb, stretch: [(0.0, 255.0); 3] };
        let (rows, columns) = view.size();
        if scene.number_type() != NumberType::U8 || scene.bands() > 3 {
            let is_valid =
                |&pixel: &usize| scene.valid.as_ref().is_none_or(|valid| valid[[0, pixel / columns, pixel % columns]]);
            let probes: Vec<usize> =
                (0..rows * columns).filter(is_valid).step_by((rows * columns / PROBES) | 1).collect();
            view.stretch = rgb.map(|band| {
                let mut values: Vec<f64> = probes.iter().map(|&pixel| view.value(pixel, band)).collect();
                let has_others = values.iter().any(|value| value.abs() < FILL);
                values.retain(|value| value.is_finite() && (value.abs() < FILL || !has_others));
                values.sort_unstable_by(f64::total_cmp);
                let at =
                    |percent: usize| values.get(values.len().saturating_sub(1) * percent / 100).copied().unwrap_or(0.0);
                if at(2) < at(98) { (at(2), at(98)) } else { (at(0), at(100)) }
            });
        }
        view
    }

    fn size(&self) -> (usize, usize) {
        (self.scene.values.shape()[1], self.scene.values.shape()[2])
    }

    fn value(&self, pixel: usize, band: usize) -> f64 {
        typed!(&self.scene.values, |values| {
            let in_order = values.as_slice().expect("a view's values are in standard order");
            in_order[pixel * values.shape()[3] + band].wide()
        })
    }

    /// The colour of a pixel whose bands have these values.
    pub fn colour(&self, value: impl Fn(usize) -> f64) -> [u8; 3] {
        std::array::from_fn(|channel| {
            let (black, full) = self.stretch[channel];
            ((value(self.rgb[channel]) - black) * 255.0 / (full - black) + 0.5) as u8
        })
    }

    /// Fills a picture with the colour of each row and column.
    fn paint(&self, colour: impl Fn(usize, usize) -> [u8; 3] + Sync) -> Bitmap {
        let (rows, columns) = self.size();
        let mut values = vec![0; rows * columns * 3];
        values.par_chunks_mut(columns * 3).enumerate().for_each(|(row, out)| {
            out.as_chunks_mut().0.iter_mut().enumerate().for_each(|(column, out)| *out = colour(row, column));
        });
        Bitmap { columns, rows, channels: 3, values, profile: None }
    }

    /// Draws regions. `mean` gives a label's mean in a band. Nodata is black, and so is ground without a region
    /// under any style but outlines.
    pub fn draw(&self, style: Style, labels: &[u32], mean: impl Fn(u32, usize) -> f64 + Sync) -> Bitmap {
        let (rows, columns) = self.size();
        let valid = self.scene.valid.as_ref().and_then(|valid| valid.as_slice());
        let is_finite =
            |pixel: usize| (0..self.scene.values.shape()[3]).all(|band| self.value(pixel, band).is_finite());
        let is_seen = |pixel: usize| labels[pixel] > 0 || (valid.is_none_or(|valid| valid[pixel]) && is_finite(pixel));
        let is_border = |row: usize, column: usize| {
            let pixel = row * columns + column;
            let differs = |step: usize| labels[pixel] != labels[pixel + step] && is_seen(pixel + step);
            (column + 1 < columns && differs(1)) || (row + 1 < rows && differs(columns))
        };
        self.paint(|row, column| match (labels[row * columns + column], style) {
            (0, _) if style != Style::Outlines || !is_seen(row * columns + column) => [0; 3],
            (label, Style::Means) => self.colour(|band| mean(label, band)),
            (label, Style::Colors) => {
                // The top bytes of multiples of the golden ratio differ widely. No colour is so dark as to look like nodata.
                let [.., red, green, blue] = u64::from(label).wrapping_mul(0x9E37_79B9_7F4A_7C15).to_le_bytes();
                [red, green, blue].map(|channel| 48 + channel / 5 * 4)
            }
            _ if is_border(row, column) => OUTLINE,
            _ => self.colour(|band| self.value(row * columns + column, band)),
        })
    }
}
