//! One self-contained page with a slider through the hierarchy.

use base64::Engine;
use serde::Serialize;

use super::View;
use crate::Cause;

/// The most regions of a page, whose labels have 16 bits.
pub const MAX_PAGE_REGIONS: usize = 65_535;
/// The most pixels in a page's picture. A browser draws this many without delay, and fewer show less detail.
pub const MAX_PAGE_PIXELS: usize = 2_500_000;

/// The hierarchy above one level. Lists by region are in order of label.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Page {
    /// The heading.
    pub title: String,
    /// The words of the command that exports a level, up to its `-n`. The page quotes them for its reader's system.
    pub command: Vec<String>,
    /// Whether the exporting command refines.
    pub is_refined: bool,
    /// The number of the scene's bands.
    pub bands: usize,
    /// The count that the slider starts at.
    pub start: usize,
    /// The count of the finest level that the tree has, which may be more than the page holds.
    pub finest: usize,
    /// The view holds every `step`th row and column of the scene.
    pub step: usize,
    /// Each region's number of pixels.
    pub pixels: Vec<u64>,
    /// Each region's mean in the first few bands.
    pub means: Vec<Vec<f64>>,
    /// Each region's mean colour.
    pub colours: Vec<[u8; 3]>,
    /// Pairs of regions, numbered from 0. Each merge makes the next number.
    pub merges: Vec<[u32; 2]>,
    /// The mean squared error before any of the merges, and after each.
    pub errors: Vec<f64>,
    /// The scores by which the count was chosen, if it was.
    pub scores: Vec<seg_core::Score>,
}

impl View<'_> {
    /// The page's HTML. `labels` are those of the page's finest level.
    pub fn page(&self, page: &Page, labels: &[u32]) -> Result<String, Cause> {
        let columns = self.size().1;
        let shown =
            |pixel: usize| if labels[pixel] == 0 { [0; 3] } else { self.colour(|band| self.value(pixel, band)) };
        let picture = self.paint(|row, column| shown(row * columns + column));
        // The labels are not stored as an image, since browsers may alter the pixels that a script reads back from one.
        let sampled = labels.iter().map(|&label| label as u16);
        let mut deflater = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(6));
        std::io::Write::write_all(&mut deflater, &sampled.flat_map(u16::to_le_bytes).collect::<Vec<u8>>())?;
        let base64 = base64::engine::general_purpose::STANDARD;
        let data = serde_json::json!({
            "page": page,
            "picture": format!("data:image/jpeg;base64,{}", base64.encode(picture.encode("jpg")?)),
            "labels": base64.encode(deflater.finish()?),
        });
        // With no '<' left, nothing in a file name can end the script element.
        let data = data.to_string().replace('<', "\\u003c");
        Ok(include_str!("page.html").replace("/* script */", include_str!("page.js")).replacen("/* data */", &data, 1))
    }
}
