//! A picture's division into square or cubic tiles.

use crate::error::check_range;
use crate::picture::samples::samples;
use crate::{Error, Settings, Shape, Window};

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

    /// Like [`new`](Self::new), with a default that suits the criterion. Exact tiles are larger, since whatever is near
    /// a seam must wait for the next tiles.
    pub fn suiting(shape: Shape, side: Option<usize>, settings: &Settings) -> Result<Self, Error> {
        let for_exact_tiles = if shape.depth > 1 { 128 } else { 512 };
        Self::new(shape, side.or(settings.criterion.follows_edges().then_some(for_exact_tiles)))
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
        samples(self.shape)
    }

    /// 2 for a flat picture, and 3 for a volume.
    pub(super) fn dimensions(self) -> f64 {
        if self.shape.depth > 1 { 3.0 } else { 2.0 }
    }
}
