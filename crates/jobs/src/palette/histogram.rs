//! A picture's distinct colours.

use rustc_hash::FxHashMap;
use vqseg_io::bitmap::Bitmap;

use super::colour::Colour;
use crate::Result;

/// The number of pixels from which opaque colours are looked up in a table. The table is quicker than hashing, but
/// takes 64 MB, which a smaller picture does not repay.
const MANY_PIXELS: usize = 1 << 21;

/// Distinct colours, and how often each occurs.
#[derive(Default)]
pub(super) struct Counts {
    pub colours: Vec<Colour>,
    pub counts: Vec<f64>,
}

impl Counts {
    /// Counts the colours of several pictures together. Only one picture's histogram is held at a time.
    pub fn sum(pictures: impl Iterator<Item = Result<Histogram>>) -> Result<Self> {
        let mut sum = Self::default();
        let mut places = FxHashMap::<Colour, usize>::default();
        for picture in pictures {
            let Self { colours, counts } = picture?.all;
            for (colour, count) in colours.into_iter().zip(counts) {
                let place = *places.entry(colour).or_insert(sum.colours.len());
                if place == sum.colours.len() {
                    sum.colours.push(colour);
                    sum.counts.push(0.0);
                }
                sum.counts[place] += count;
            }
        }
        Ok(sum)
    }
}

/// A picture as its distinct colours, and each pixel's place among them.
pub(super) struct Histogram {
    pub all: Counts,
    /// Each pixel's place among the colours.
    pub pixels: Vec<u32>,
}

impl Histogram {
    pub fn of(bitmap: &Bitmap) -> Self {
        let count = bitmap.rows * bitmap.columns;
        let mut colours = Vec::new();
        let mut counts = Vec::new();
        // The table and the map hold a colour's place plus one, so that 0 means a new colour.
        let mut table = vec![0_u32; if count >= MANY_PIXELS { 1 << 24 } else { 0 }];
        let mut map = FxHashMap::<u32, u32>::with_capacity_and_hasher(count.min(MANY_PIXELS) / 8, Default::default());
        let place = |colour: Colour| {
            // With alpha inverted, the opaque colours are the numbers below 2^24.
            let key = u32::from_le_bytes(colour) ^ 0xFF00_0000;
            let slot = table.get_mut(key as usize).unwrap_or_else(|| map.entry(key).or_default());
            if *slot == 0 {
                colours.push(colour);
                counts.push(0.0);
                *slot = colours.len() as u32;
            }
            counts[*slot as usize - 1] += 1.0;
            *slot - 1
        };
        let pixels = bitmap.colours().map(place).collect();
        Self { all: Counts { colours, counts }, pixels }
    }
}
