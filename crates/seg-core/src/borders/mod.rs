//! The borders of a flat level: perimeters, neighbours and polygons. They are traced strip by strip, so the labels
//! need not all be in memory.

mod polygons;
mod shortcut;
mod smooth;
mod trace;

use rayon::prelude::*;

pub use self::polygons::{Outline, Polygon, Ring};
pub use self::smooth::{MAX_SMOOTHING, smooth};
use self::trace::{Chain, Stroke, Traced};
use crate::tasks::map_runs;
use crate::{Error, Level};

/// A strip has about this many pixels, and at least the second figure of rows. Thinner strips cut more outlines.
const STRIP_PIXELS: usize = 1 << 18;
const LEAST_ROWS: usize = 32;

/// Collects borders from rows of labels.
#[derive(Debug)]
pub struct BorderScan {
    columns: usize,
    strips: Vec<Traced>,
    /// The row above those that are not yet traced, and then those rows.
    waiting: Vec<u32>,
    rows_done: usize,
}

impl BorderScan {
    /// For rows of this length.
    pub fn new(columns: usize) -> Self {
        let columns = columns.max(1);
        Self { columns, strips: Vec::new(), waiting: vec![0; columns], rows_done: 0 }
    }

    /// Takes the next whole rows.
    pub fn add(&mut self, labels: &[u32]) {
        for labels in labels.chunks(8 * rayon::current_num_threads() * self.strip_rows() * self.columns) {
            self.waiting.extend_from_slice(labels);
            self.trace(self.ready_rows() / self.strip_rows() * self.strip_rows());
        }
    }

    fn strip_rows(&self) -> usize {
        (STRIP_PIXELS / self.columns).max(LEAST_ROWS)
    }

    /// A row can be traced once the row below it is known.
    fn ready_rows(&self) -> usize {
        (self.waiting.len() / self.columns).saturating_sub(2)
    }

    fn trace(&mut self, rows: usize) {
        let strips = map_runs(0..rows, self.strip_rows(), &|strip| {
            let with_margins = &self.waiting[strip.start * self.columns..(strip.end + 2) * self.columns];
            Traced::of(with_margins, self.columns, self.rows_done + strip.start)
        });
        self.strips.extend(strips);
        self.waiting.drain(..rows * self.columns);
        self.rows_done += rows;
    }

    /// Closes the picture, and sorts the outlines by region.
    pub fn finish(mut self) -> Borders {
        self.waiting.resize(self.waiting.len() + self.columns, 0);
        self.trace(self.ready_rows());
        let of_strip = |(strip, traced): (u32, &Traced)| -> Vec<Entry> {
            (0..).zip(&traced.chains).map(|(chain, &Chain { label, .. })| Entry { label, strip, chain }).collect()
        };
        let mut entries: Vec<Entry> = (0..).zip(&self.strips).flat_map(of_strip).collect();
        entries.par_sort_unstable();
        let mut starts = Vec::new();
        for (index, entry) in entries.iter().enumerate() {
            starts.resize(entry.label as usize + 1, index);
        }
        starts.push(entries.len());
        Borders { strips: self.strips, entries, starts, smooth: None }
    }
}

/// Where to find one of a region's chains.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    label: u32,
    strip: u32,
    chain: u32,
}

/// Each region's share of the borders. Methods take a label, from 1.
#[derive(Debug)]
pub struct Borders {
    strips: Vec<Traced>,
    entries: Vec<Entry>,
    /// Where each label's entries begin, and then their total.
    starts: Vec<usize>,
    /// Each region's polygons in half pixels, once they are [smoothed](smooth).
    smooth: Option<Vec<Vec<Polygon>>>,
}

/// The length of a region's outline, holes included, in pixel sides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Perimeter {
    /// Along rows.
    pub horizontal: u64,
    /// Along columns.
    pub vertical: u64,
}

/// A stretch of a region's outline.
struct Stretch<'a> {
    chain: &'a Chain,
    strokes: &'a [Stroke],
    neighbours: &'a [u32],
}

impl Borders {
    /// The borders of a level, which must be flat.
    pub fn of(level: &Level) -> Result<Self, Error> {
        if level.shape.depth > 1 {
            return Err(Error::Combination("outlines", "a volume"));
        }
        let mut scan = BorderScan::new(level.shape.columns);
        scan.add(&level.labels);
        Ok(scan.finish())
    }

    fn regions(&self) -> usize {
        self.starts.len().saturating_sub(2)
    }

    pub(crate) fn is_smooth(&self) -> bool {
        self.smooth.is_some()
    }

    fn stretches(&self, label: u32) -> impl Iterator<Item = Stretch<'_>> {
        let ends = self.starts.get(label as usize..label as usize + 2);
        let entries = ends.map_or(&[][..], |ends| &self.entries[ends[0]..ends[1]]);
        entries.iter().map(|entry| self.strips[entry.strip as usize].stretch(entry.chain as usize))
    }

    /// A region's perimeter.
    pub fn perimeter(&self, label: u32) -> Perimeter {
        let mut lengths = [0; 2];
        for stroke in self.stretches(label).flat_map(|stretch| stretch.strokes) {
            lengths[usize::from(stroke.heading().is_vertical())] += u64::from(stroke.length());
        }
        Perimeter { horizontal: lengths[0], vertical: lengths[1] }
    }

    /// The regions that share a side with this one, ascending.
    pub fn neighbours(&self, label: u32) -> Vec<u32> {
        let mut neighbours: Vec<u32> = self.stretches(label).flat_map(|stretch| stretch.neighbours).copied().collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        neighbours
    }
}
