//! What is known of a file before its pixels are read.

use super::Layout;
use crate::error::refuse;
use crate::{Cause, Notice, NumberType, memory};

/// The most pixels of any raster, the most along one side, and the most bands.
const MAX_PIXELS: u64 = 1 << 38;
const MAX_SIDE: usize = 1 << 30;
const MAX_BANDS: usize = 1 << 14;

#[derive(Clone)]
pub(super) struct Description {
    pub layout: Layout,
    pub bands: usize,
    pub number_type: NumberType,
    pub alpha: Option<usize>,
    /// For each band, the value of missing pixels.
    pub nodata: Vec<Option<f64>>,
    /// A pixel is missing if every band has its value here.
    pub nodata_together: Option<Vec<f64>>,
    /// Reads are quickest at multiples of this many rows.
    pub block_rows: usize,
    pub appearance: Appearance,
    pub notices: Vec<Notice>,
}

/// How a viewer turns the stored values into colours.
#[derive(Clone, Default)]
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
    pub fn plain([planes, rows, columns, bands]: [usize; 4], number_type: NumberType) -> Result<Self, Cause> {
        let size = [planes, rows, columns];
        if !(1..=MAX_PIXELS).contains(&memory::product(&size)) || rows.max(columns) > MAX_SIDE {
            refuse!(
                "claims {planes} x {rows} x {columns} pixels; the limits are {MAX_PIXELS} in all and {MAX_SIDE} a side"
            );
        }
        if !(1..=MAX_BANDS).contains(&bands) {
            refuse!("has {bands} bands; the limit is {MAX_BANDS}");
        }
        Ok(Self {
            layout: Layout {
                scalings: vec![Default::default(); bands],
                names: vec![String::new(); bands],
                ..Layout::new(size)
            },
            bands,
            number_type,
            alpha: None,
            nodata: vec![None; bands],
            nodata_together: None,
            block_rows: 1,
            appearance: Appearance::default(),
            notices: Vec::new(),
        })
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notices.push(Notice::new(text));
    }
}
