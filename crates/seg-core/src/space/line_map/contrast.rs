//! How much a band varies from field to field around each place.
//!
//! The contrast is the square of the mean root of the differences between pixels that lie far apart. Unlike a deviation,
//! it is swayed little by a cloud or a shore. It is found for blocks that are fixed in the whole picture, so every tile
//! finds the same.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::Tone;
use crate::picture::values::typed;
use crate::{Element, Picture, Window};

/// The side of a block, in pixels. Larger blocks would show in the map, and smaller ones take longer.
pub(super) const BLOCK: usize = 16;
/// The step between the rows, and the columns, that are looked at. A longer one is quicker, and less sure.
const STEP: usize = 4;
/// How far apart the compared pixels lie. Nearer ones are often in one field, and further ones need a wider margin.
const LAG: usize = 64;
/// How many blocks on each side count for a block's contrast. With fewer, a large field sets its own contrast, and falls
/// apart. More need a wider margin.
const BLOCKS_AROUND: usize = 4;
/// What is added to the square of a contrast, so that the noise of open water does not become edges.
const FAINT: f32 = 2e-4;
/// How many pixels around a pixel its contrast depends on.
pub(super) const MARGIN: usize = (BLOCKS_AROUND + 1) * BLOCK + LAG / 2;

/// The probes along a block's side.
const PROBES: usize = BLOCK / STEP;

/// A total of roots of differences, and their number.
type Sum = [f32; 2];

/// For each block that a window meets, one over the square of its contrast.
pub(super) struct Contrasts {
    /// The row and the column, in blocks of the whole picture, of the first block.
    corner: [usize; 2],
    columns: usize,
    factors: Vec<f32>,
}

impl Contrasts {
    /// Measures one band of a picture that holds the pixels of `window`.
    pub fn of(picture: &Picture, window: &Window, band: usize, tone: Tone) -> Self {
        let blocks = [&window[1], &window[2]].map(|pixels| pixels.start / BLOCK..pixels.end.div_ceil(BLOCK));
        let columns = blocks[1].len();
        let mut logs = probes(picture, window, &blocks, band);
        let sums = dispatch!(Level::new(), _ => {
            logs.iter_mut().for_each(|value| *value = if value.is_nan() { f32::NAN } else { tone.log(*value) });
            summed_around(&sums_of_blocks(&logs, columns), columns)
        });
        let factor = |[total, count]: Sum| {
            let contrast = if count > 0.0 { (total / count).powi(2) } else { Tone::USUAL_CONTRAST };
            (contrast * contrast + FAINT).recip()
        };
        Self { corner: blocks.map(|blocks| blocks.start), columns, factors: sums.into_iter().map(factor).collect() }
    }

    /// Fills `out` with the factors of some columns of one row of the whole picture.
    pub fn fill_factors(&self, row: usize, columns: Range<usize>, out: &mut [f32]) {
        let factors = &self.factors[(row / BLOCK - self.corner[0]) * self.columns..];
        out.iter_mut().zip(columns).for_each(|(out, column)| *out = factors[column / BLOCK - self.corner[1]]);
    }
}

/// The values at every [`STEP`]th row and column of these rows and columns of blocks. They are NaN where a pixel is
/// missing, or beyond the window.
fn probes(picture: &Picture, window: &Window, blocks: &[Range<usize>; 2], band: usize) -> Vec<f32> {
    let [height, width] = blocks.each_ref().map(|blocks| blocks.len() * PROBES);
    let [top, left] = blocks.each_ref().map(|blocks| blocks.start * BLOCK);
    let [first_row, first_column] = [window[1].start, window[2].start].map(|start| start.next_multiple_of(STEP));
    let mut probes = vec![f32::NAN; height * width];
    typed!(&picture.values, |values| for row in (first_row..window[1].end).step_by(STEP) {
        let start = (row - window[1].start) * picture.shape.columns;
        let pixels = (start + first_column - window[2].start..start + picture.shape.columns).step_by(STEP);
        let line = &mut probes[(row - top) / STEP * width + (first_column - left) / STEP..];
        for (out, pixel) in line.iter_mut().zip(pixels).filter(|&(_, pixel)| picture.is_valid(pixel)) {
            *out = values[pixel * picture.bands + band].wide() as f32;
        }
    });
    probes
}

/// Each block's sum over the pairs of probes whose middle it holds. A row has `columns` blocks.
#[inline(always)]
fn sums_of_blocks(logs: &[f32], columns: usize) -> Vec<Sum> {
    const HALF: usize = LAG / STEP / 2;
    let width = columns * PROBES;
    let line = |row: usize| logs.get(row * width..(row + 1) * width).unwrap_or_default();
    let mut sums = Vec::with_capacity(logs.len() / PROBES.pow(2));
    for first in (0..logs.len() / width).step_by(PROBES) {
        let mut of_columns = vec![[0.0; 2]; width];
        for row in first..first + PROBES {
            if let Some(later) = line(row).get(2 * HALF..) {
                add_roots(&mut of_columns[HALF..], line(row), later);
            }
            if row >= HALF {
                add_roots(&mut of_columns, line(row - HALF), line(row + HALF));
            }
        }
        sums.extend(of_columns.chunks_exact(PROBES).map(|block| block.iter().copied().fold([0.0; 2], plus)));
    }
    sums
}

#[inline(always)]
fn add_roots(sums: &mut [Sum], earlier: &[f32], later: &[f32]) {
    for ((sum, earlier), later) in sums.iter_mut().zip(earlier).zip(later) {
        let root = (later - earlier).abs().sqrt();
        *sum = plus(*sum, [if root.is_nan() { 0.0 } else { root }, f32::from(!root.is_nan())]);
    }
}

/// For each block, the sum of those around it. A row has `columns` blocks.
#[inline(always)]
fn summed_around(sums: &[Sum], columns: usize) -> Vec<Sum> {
    let around = |place: usize, count: usize| place.saturating_sub(BLOCKS_AROUND)..count.min(place + BLOCKS_AROUND + 1);
    let rows = sums.len() / columns;
    let mut all = Vec::with_capacity(sums.len());
    for row in 0..rows {
        let mut down = vec![[0.0; 2]; columns];
        for other in around(row, rows) {
            down.iter_mut().zip(&sums[other * columns..]).for_each(|(sum, &more)| *sum = plus(*sum, more));
        }
        all.extend((0..columns).map(|column| down[around(column, columns)].iter().copied().fold([0.0; 2], plus)));
    }
    all
}

#[inline(always)]
fn plus(a: Sum, b: Sum) -> Sum {
    [a[0] + b[0], a[1] + b[1]]
}
