//! A picture's division into square or cubic tiles.

use crate::error::check_range;
use crate::{Error, Shape, Window};

/// Samples hold about this share of the pixels. Fewer would misjudge a varied picture, and more would show in the time.
const SAMPLED_SHARE: f64 = 0.03;
/// The side of a sample in a plane and in a volume: several of the regions that tiles leave, side by side.
const SAMPLE_SIDE: [usize; 2] = [48, 16];
/// The fewest and the most samples along an axis. Each row of samples costs the reading of a row of the file's blocks.
const SAMPLES_ALONG: [usize; 2] = [3, 6];

/// Tiles are numbered in raster order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tiling {
    shape: Shape,
    side: usize,
    /// The first tile along each axis is shorter by this much.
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

    /// Tiles whose seams run through the middle of these.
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

    /// Along any axis, the tile that holds a pixel.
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

    /// Sets of windows to make a plan from, each denser than the last. Use the first that has a valid pixel.
    pub fn samples(self) -> impl Iterator<Item = Vec<Window>> {
        let side = SAMPLE_SIDE[usize::from(self.shape.depth > 1)];
        let sizes = self.shape.sizes();
        let cells = sizes.map(|size| size.div_ceil(side));
        let wanted = SAMPLED_SHARE * cells.iter().product::<usize>() as f64;
        let down = (wanted.powf(self.dimensions().recip()) as usize).clamp(SAMPLES_ALONG[0], SAMPLES_ALONG[1]);
        // Within a row, more samples cost no more reading.
        let across = (wanted as usize / (down.min(cells[0]) * down.min(cells[1]))).clamp(SAMPLES_ALONG[0], 8 * down);
        let first = [down, down, across];
        let denser = move |counts: &[usize; 3]| {
            (0..3).any(|axis| counts[axis] < cells[axis]).then(|| counts.map(|count| 4 * count))
        };
        std::iter::successors(Some(first), denser).map(move |counts| {
            let counts = Shape::from([0, 1, 2].map(|axis| counts[axis].min(cells[axis])));
            let span = |axis: usize, index: usize| {
                let start = (2 * index + 1) * cells[axis] / (2 * counts.sizes()[axis]) * side;
                start..sizes[axis].min(start + side)
            };
            (0..counts.pixels()).map(|sample| [0, 1, 2].map(|axis| span(axis, counts.position(sample)[axis]))).collect()
        })
    }

    pub(super) fn dimensions(self) -> f64 {
        if self.shape.depth > 1 { 3.0 } else { 2.0 }
    }
}
