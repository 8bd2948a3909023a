//! A picture's division into square or cubic tiles.

use crate::error::check_range;
use crate::{Error, Shape, Window};

/// Samples hold about this share of the pixels. Fewer would misjudge a varied picture, and more would show in the time.
const SAMPLED_SHARE: f64 = 0.03;
/// The side of a sample in a plane, in pixels. A smaller one would not hold several of the regions that tiles leave
/// side by side, and a larger one would leave room for fewer samples.
const PLANE_SAMPLE_SIDE: usize = 48;
/// The side of a sample in a volume, in voxels. It trades the regions in each sample against the number of samples.
const VOLUME_SAMPLE_SIDE: usize = 16;
/// The fewest samples along an axis. Fewer would misjudge a varied picture, and more would slow a small one.
const FEWEST_SAMPLES_ALONG: usize = 3;
/// The most rows, or planes, of samples. Each row of samples costs the reading of a row of the file's blocks.
const MOST_SAMPLES_DOWN: usize = 6;

/// A picture's division into tiles, which are numbered in raster order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tiling {
    shape: Shape,
    side: usize,
    /// The first tile along each axis is shorter than the others by this many pixels.
    shift: usize,
}

impl Tiling {
    /// Tiles of `side` pixels. The default is 512 in a plane and 64 in a volume, with which a tile's work stays in the
    /// cache while its halo adds little. A small picture gets smaller ones, so that several threads can share it.
    pub fn new(shape: Shape, side: Option<usize>) -> Result<Self, Error> {
        let side = side.unwrap_or(match shape.pixels() {
            _ if shape.depth > 1 => 64,
            pixels if pixels < 2 * 512 * 512 => 256,
            _ => 512,
        });
        let (range, most) = if shape.depth > 1 { ("from 32 to 512", 512) } else { ("from 32 to 16384", 16384) };
        check_range("the tile size", range, side as f64, (32..=most).contains(&side))?;
        if shape.pixels() == 0 { Err(Error::NoPixels) } else { Ok(Self { shape, side, shift: 0 }) }
    }

    /// The tiling whose seams run through the middle of this tiling's tiles.
    pub(super) fn shifted(self) -> Self {
        Self { shift: self.side / 2, ..self }
    }

    /// The picture's size.
    pub fn shape(self) -> Shape {
        self.shape
    }

    /// The number of tiles along each axis.
    pub fn counts(self) -> Shape {
        self.shape.sizes().map(|size| self.place_of(size - 1) + 1).into()
    }

    /// The place, along any axis, of the tile that holds the pixel `at` along that axis.
    pub(super) fn place_of(self, at: usize) -> usize {
        (at + self.shift) / self.side
    }

    /// Whether a pixel is the first of its tile along an axis, with another tile before it.
    pub(super) fn is_seam(self, at: usize) -> bool {
        at > 0 && (at + self.shift).is_multiple_of(self.side)
    }

    /// The pixels that a tile labels.
    pub fn core(self, tile: usize) -> Window {
        let place = self.counts().position(tile);
        let start =
            |axis: usize, place: usize| (place * self.side).saturating_sub(self.shift).min(self.shape.sizes()[axis]);
        [0, 1, 2].map(|axis| start(axis, place[axis])..start(axis, place[axis] + 1))
    }

    /// A tile's core, and `halo` pixels around it.
    pub(super) fn window(self, tile: usize, halo: usize) -> Window {
        let core = self.core(tile);
        [0, 1, 2].map(|axis| core[axis].start.saturating_sub(halo)..self.shape.sizes()[axis].min(core[axis].end + halo))
    }

    /// Sets of windows to make a plan from, each denser than the last. Use the first set that has a valid pixel.
    pub fn samples(self) -> impl Iterator<Item = Vec<Window>> {
        let side = if self.shape.depth > 1 { VOLUME_SAMPLE_SIDE } else { PLANE_SAMPLE_SIDE };
        let sizes = self.shape.sizes();
        let cells = sizes.map(|size| size.div_ceil(side));
        let wanted = SAMPLED_SHARE * cells.iter().product::<usize>() as f64;
        let down = (wanted.powf(self.dimensions().recip()) as usize).clamp(FEWEST_SAMPLES_ALONG, MOST_SAMPLES_DOWN);
        // Within a row, more samples cost no more reading.
        let rows_of_samples = down.min(cells[0]) * down.min(cells[1]);
        let across = (wanted as usize / rows_of_samples).clamp(FEWEST_SAMPLES_ALONG, 8 * down);
        let first = [down, down, across];
        let denser = move |counts: &[usize; 3]| {
            (0..3).any(|axis| counts[axis] < cells[axis]).then(|| counts.map(|count| 4 * count))
        };
        std::iter::successors(Some(first), denser).map(move |counts| {
            let counts = Shape::from([0, 1, 2].map(|axis| counts[axis].min(cells[axis])));
            // Each sample lies in the middle of its equal share of the axis.
            let span = |axis: usize, index: usize| {
                let start = (2 * index + 1) * cells[axis] / (2 * counts.sizes()[axis]) * side;
                start..sizes[axis].min(start + side)
            };
            (0..counts.pixels()).map(|sample| [0, 1, 2].map(|axis| span(axis, counts.position(sample)[axis]))).collect()
        })
    }

    /// 2 for a flat picture, and 3 for a volume.
    pub(super) fn dimensions(self) -> f64 {
        if self.shape.depth > 1 { 3.0 } else { 2.0 }
    }
}
