//! A picture's distinct colours.

use rustc_hash::FxHashMap;
use vqseg_io::bitmap::Bitmap;

use super::Colour;

/// From this many pixels on, a table of all opaque colours is quicker than hashing.
const MANY_PIXELS: usize = 1 << 21;

pub(super) struct Histogram {
    /// All clear pixels count as one colour.
    pub colours: Vec<Colour>,
    pub counts: Vec<f64>,
    /// Each pixel's place in `colours`.
    pub pixels: Vec<u32>,
}

impl Histogram {
    pub fn of(bitmap: &Bitmap) -> Self {
        let count = bitmap.rows * bitmap.columns;
        let mut colours = Vec::new();
        let mut counts = Vec::new();
        // Both hold a colour's place plus one.
        let mut table = vec![0_u32; if count >= MANY_PIXELS { 1 << 24 } else { 0 }];
        let mut map = FxHashMap::<u32, u32>::with_capacity_and_hasher(count.min(MANY_PIXELS) / 8, Default::default());
        let place = |pixel: &[u8]| {
            let colour = match *pixel {
                [grey] => [grey, grey, grey, 255],
                [red, green, blue] => [red, green, blue, 255],
                [red, green, blue, alpha] if alpha > 0 => [red, green, blue, alpha],
                _ => [0; 4],
            };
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
        let pixels = bitmap.values.chunks_exact(bitmap.channels).map(place).collect();
        Self { colours, counts, pixels }
    }
}
