//! The labels of a large picture, held tile by tile in runs.

use rayon::prelude::*;

use super::Tiling;
use crate::{Shape, Window};

/// One tile's labels, as runs of equal label along each line.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TileLabels {
    /// Each run's label.
    labels: Vec<u32>,
    /// Each run's number of pixels.
    lengths: Vec<u8>,
    /// Where each line's runs begin, and then their total.
    lines: Vec<u32>,
}

impl TileLabels {
    /// Packs labels that are in raster order into runs.
    pub(super) fn of(labels: &[u32], columns: usize) -> Self {
        let mut runs = Self { lines: vec![0], ..Self::default() };
        let mut ends = vec![0; columns + 1];
        for line in labels.chunks_exact(columns) {
            // Every column is written down, and the count moves on only where a run ends: no branch to mispredict.
            let mut count = 0;
            for (pair, end) in line.windows(2).zip(1..) {
                ends[count] = end;
                count += usize::from(pair[0] != pair[1]);
            }
            ends[count] = columns;
            let mut start = 0;
            for &end in &ends[..=count] {
                for run in line[start..end].chunks(u8::MAX.into()) {
                    runs.labels.push(run[0]);
                    runs.lengths.push(run.len() as u8);
                }
                start = end;
            }
            runs.lines.push(runs.labels.len() as u32);
        }
        runs.labels.shrink_to_fit();
        runs.lengths.shrink_to_fit();
        runs
    }

    /// The tile's labels in raster order.
    pub fn paint(&self) -> Vec<u32> {
        let runs = self.labels.iter().zip(&self.lengths);
        runs.flat_map(|(&label, &length)| std::iter::repeat_n(label, length.into())).collect()
    }

    pub(super) fn relabel(&mut self, lookup: &[u32]) {
        self.labels.iter_mut().for_each(|label| *label = lookup[*label as usize]);
    }

    /// Fills `out` with part of a line, from column `skip` on, with each label replaced by its entry in `lookup`.
    fn paint_line(&self, line: usize, mut skip: usize, lookup: &[u32], mut out: &mut [u32]) {
        let runs = self.lines[line] as usize..self.lines[line + 1] as usize;
        for (&label, &length) in self.labels[runs.clone()].iter().zip(&self.lengths[runs]) {
            let skipped = skip.min(length.into());
            skip -= skipped;
            let (run, rest) = out.split_at_mut((usize::from(length) - skipped).min(out.len()));
            run.fill(lookup[label as usize]);
            out = rest;
        }
    }
}

/// The labels of all tiles.
#[derive(Debug)]
pub(super) struct Mosaic {
    pub tiling: Tiling,
    pub tiles: Vec<TileLabels>,
}

impl Mosaic {
    /// A window's labels in raster order, each replaced by its entry in `lookup`.
    pub fn paint(&self, window: &Window, lookup: &[u32]) -> Vec<u32> {
        /// The fewest pixels in one task. Smaller tasks cost more to hand out, and larger ones share the work less
        /// evenly.
        const TASK: usize = 1 << 19;
        let shape = Shape::of(window);
        let columns = &window[2];
        let mut labels = vec![0; shape.pixels()];
        if labels.is_empty() {
            return labels;
        }
        let lines = labels.par_chunks_exact_mut(shape.columns).with_min_len(TASK.div_ceil(shape.columns));
        lines.enumerate().for_each(|(line, out)| {
            let plane = window[0].start + line / shape.rows;
            let row = window[1].start + line % shape.rows;
            let mut column = columns.start;
            while column < columns.end {
                let tile = self.tiling.counts().index([plane, row, column].map(|at| self.tiling.place_of(at)));
                let core = self.tiling.core(tile);
                let end = core[2].end.min(columns.end);
                let line = (plane - core[0].start) * core[1].len() + row - core[1].start;
                let out = &mut out[column - columns.start..end - columns.start];
                self.tiles[tile].paint_line(line, column - core[2].start, lookup, out);
                column = end;
            }
        });
        labels
    }
}
