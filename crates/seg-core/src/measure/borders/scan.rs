//! Collecting the traced strips of a level, and looking up each region's share of them.

use rayon::prelude::*;

use super::polygons::{Outline, Polygon, Ring, polygons_of, rings_of};
use super::trace::{Chain, Stretch, Traced};
use crate::machine::tasks::map_runs;
use crate::{Error, Level};

/// A strip has about this many pixels. Smaller strips cut more outlines, and larger ones share the work less evenly.
const STRIP_PIXELS: usize = 1 << 18;
/// The fewest rows in a strip. Thinner strips cut more outlines, and thicker ones hold more labels in memory.
const LEAST_ROWS: usize = 32;

/// Collects borders from rows of labels.
#[derive(Debug)]
pub struct BorderScan {
    columns: usize,
    strips: Vec<Traced>,
    /// The labels of the last row that was traced, and then of the rows that are not yet traced.
    waiting: Vec<u32>,
    rows_done: usize,
}

impl BorderScan {
    /// A scan of a picture with this many columns.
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

    /// The number of waiting rows that can be traced. A row can be traced once the row below it is known.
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
    /// Each region's polygons in half pixels, once they are [smoothed](crate::smooth).
    pub(super) smooth: Option<Vec<Vec<Polygon>>>,
}

/// The length of a region's outline, holes included, in pixel sides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Perimeter {
    /// The number of sides that run along rows.
    pub horizontal: u64,
    /// The number of sides that run along columns.
    pub vertical: u64,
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

    pub(super) fn regions(&self) -> usize {
        self.starts.len().saturating_sub(2)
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

    /// The regions that share a side with the region `label`, ascending.
    pub fn neighbours(&self, label: u32) -> Vec<u32> {
        let mut neighbours: Vec<u32> = self.stretches(label).flat_map(|stretch| stretch.neighbours).copied().collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        neighbours
    }

    /// A region's polygons as they are to be drawn: smooth, if they were [smoothed](crate::smooth). `place` is given
    /// each corner's column and row.
    pub fn outlines(&self, label: u32, place: impl Fn([f64; 2]) -> [f64; 2]) -> Vec<Outline> {
        let placed = |polygons: &[Polygon], unit: f64| {
            let of_ring =
                |ring: &Ring| ring.iter().map(|corner| place(corner.map(|at| unit * f64::from(at)))).collect();
            polygons.iter().map(|rings| rings.iter().map(of_ring).collect()).collect()
        };
        let region = (label as usize).checked_sub(1);
        if let (Some(smooth), Some(region)) = (&self.smooth, region)
            && let Some(polygons) = smooth.get(region)
        {
            // Smooth polygons are in half pixels.
            return placed(polygons, 0.5);
        }
        placed(&self.polygons(label), 1.0)
    }

    /// Visits the two ends, as columns and rows, of each straight side of a region's outlines as they are to be drawn.
    pub(crate) fn for_each_side(&self, label: u32, mut visit: impl FnMut([[f64; 2]; 2])) {
        if let Some(smooth) = &self.smooth {
            let sides = smooth[label as usize - 1].iter().flatten().flat_map(|ring| ring.array_windows::<2>());
            return sides.for_each(|ends| visit(ends.map(|corner| corner.map(|halves| f64::from(halves) / 2.0))));
        }
        for Stretch { chain, strokes, .. } in self.stretches(label) {
            let mut from = chain.start.map(f64::from);
            for stroke in strokes {
                let step = stroke.heading().step();
                let to = [0, 1].map(|axis| from[axis] + f64::from(step[axis]) * f64::from(stroke.length()));
                visit([from, to]);
                from = to;
            }
        }
    }

    /// A region's polygons: one for each piece that is connected through sides.
    pub fn polygons(&self, label: u32) -> Vec<Polygon> {
        polygons_of(self.rings(label))
    }

    /// A region's simple rings, not yet closed.
    pub(super) fn rings(&self, label: u32) -> Vec<Ring> {
        rings_of(self.stretches(label).collect())
    }
}
