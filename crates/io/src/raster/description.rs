//! What is known of a raster before its pixels are read.

use super::{Band, Layout};
use crate::error::refuse;
use crate::{Cause, Notice, NumberType, memory};

/// The most pixels of any raster. A header that claims more is damaged.
const MAX_PIXELS: u64 = 1 << 38;
/// The most pixels along one side.
const MAX_SIDE: usize = 1 << 30;
/// The most bands of a file.
const MAX_BANDS: usize = 1 << 14;

/// What a raster says of itself, whether it is a file or an array. None of it is guessed.
#[derive(Debug, Clone)]
pub struct Description {
    /// The axes, their units and their place on the map.
    pub layout: Layout,
    /// Every band, with alpha.
    pub bands: Vec<Band>,
    /// The type in which the values are read.
    pub number_type: NumberType,
    /// The band that is tagged as alpha.
    pub alpha: Option<usize>,
    /// What the raster says that cannot be used.
    pub notices: Vec<Notice>,
    /// A pixel is missing if every band has its value in this list.
    pub(super) nodata_together: Option<Vec<f64>>,
    /// Reads are quickest at multiples of this number of rows. With `None`, the pixels are in memory.
    pub(super) block_rows: Option<usize>,
    pub(super) appearance: Appearance,
}

/// How a viewer turns the stored values into colours.
#[derive(Debug, Clone, Default)]
pub(super) struct Appearance {
    /// The stored value of full brightness, if it is not the type's largest.
    pub white: Option<f64>,
    /// Whether 0 is white.
    pub is_inverted: bool,
    pub is_premultiplied: bool,
    /// For each index, its red, green, blue and alpha.
    pub palette: Option<Vec<[u8; 4]>>,
    /// EXIF's number for how the picture must be turned, or 0 if that is done.
    pub orientation: u8,
    pub profile: Option<Vec<u8>>,
}

impl Description {
    /// A raster of (planes, rows, columns, bands) that says nothing more.
    pub(super) fn plain([planes, rows, columns, bands]: [usize; 4], number_type: NumberType) -> Result<Self, Cause> {
        let size = [planes, rows, columns];
        if !(1..=MAX_PIXELS).contains(&memory::product(&size)) || rows.max(columns) > MAX_SIDE {
            refuse!(
                "claims {planes} x {rows} x {columns} pixels; the limits are {MAX_PIXELS} in all and {MAX_SIDE} a side"
            );
        }
        if !(1..=MAX_BANDS).contains(&bands) {
            refuse!("has {bands} bands; the limit is {MAX_BANDS}");
        }
        Ok(Self::new(Layout::new(size), vec![Band::default(); bands], number_type))
    }

    pub(super) fn new(layout: Layout, bands: Vec<Band>, number_type: NumberType) -> Self {
        Self {
            layout,
            bands,
            number_type,
            alpha: None,
            notices: Vec::new(),
            nodata_together: None,
            block_rows: Some(1),
            appearance: Appearance::default(),
        }
    }

    /// Whether the raster's one band holds the indices of a palette.
    pub fn has_palette(&self) -> bool {
        self.appearance.palette.is_some() && self.bands.len() == 1
    }

    pub(super) fn note(&mut self, text: impl Into<String>) {
        self.notices.push(Notice::new(text));
    }
}
