//! The borders of a flat level, as straight runs between two labels. They are found row by row, so the labels need
//! not all be in memory.

use crate::Level;

/// A straight run along pixel sides, as (column, row) of two corners. It ends wherever a third label touches it.
#[derive(Clone, Copy)]
struct Run {
    from: [u32; 2],
    to: [u32; 2],
    /// The label whose outline travels from `from` to `to`, and the one whose outline travels back.
    labels: [u32; 2],
}

/// Collects borders from rows of labels.
pub struct BorderScan {
    runs: Vec<Run>,
    row: u32,
    /// The row before, with nodata at both ends.
    above: Vec<u32>,
    below: Vec<u32>,
    /// For each column of corners, the row at which its open vertical run began.
    open_since: Vec<u32>,
}

impl BorderScan {
    /// For rows of this length.
    pub fn new(columns: usize) -> Self {
        let row = vec![0; columns + 2];
        Self { runs: Vec::new(), row: 0, above: row.clone(), below: row.clone(), open_since: row }
    }

    /// Takes the next whole rows.
    pub fn add(&mut self, labels: &[u32]) {
        let columns = self.above.len() - 2;
        for row in labels.chunks_exact(columns.max(1)) {
            self.below[1..=columns].copy_from_slice(row);
            self.scan_corners();
            std::mem::swap(&mut self.above, &mut self.below);
            self.row += 1;
        }
    }

    /// Visits the corners between two rows, and ends the runs that do not pass straight through.
    fn scan_corners(&mut self) {
        let (y, mut open_since) = (self.row, 0);
        for (x, (above, below)) in (0..).zip(self.above.windows(2).zip(self.below.windows(2))) {
            let upright_passes = above == below;
            let level_passes = (above[0] == above[1]) & (below[0] == below[1]);
            if upright_passes | level_passes {
                continue;
            }
            if above[0] != above[1] {
                self.runs.push(Run {
                    from: [x, self.open_since[x as usize]],
                    to: [x, y],
                    labels: [above[0], above[1]],
                });
            }
            if above[0] != below[0] {
                self.runs.push(Run { from: [open_since, y], to: [x, y], labels: [below[0], above[0]] });
            }
            (self.open_since[x as usize], open_since) = (y, x);
        }
    }

    /// Closes the picture, and sorts the runs by region.
    pub fn finish(mut self) -> Borders {
        self.below.fill(0);
        self.scan_corners();
        let labels = || self.runs.iter().flat_map(|run| run.labels);
        let mut starts = vec![0; labels().max().unwrap_or(0) as usize + 3];
        labels().for_each(|label| starts[label as usize + 2] += 1);
        (1..starts.len()).for_each(|label| starts[label] += starts[label - 1]);
        let mut sides = vec![0; 2 * self.runs.len()];
        for (side, label) in labels().enumerate() {
            sides[starts[label as usize + 1]] = side;
            starts[label as usize + 1] += 1;
        }
        Borders { runs: self.runs, sides, starts }
    }
}

/// Each region's share of the borders. Methods take a label, from 1.
pub struct Borders {
    runs: Vec<Run>,
    /// Twice a run's index plus the side, grouped by label.
    sides: Vec<usize>,
    starts: Vec<usize>,
}

/// The length of a region's outline, holes included, in pixel sides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Perimeter {
    /// Along rows.
    pub horizontal: u64,
    /// Along columns.
    pub vertical: u64,
}

/// A run as one region's outline travels it.
#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: [u32; 2],
    pub to: [u32; 2],
    neighbour: u32,
}

impl Borders {
    /// The borders of a flat level.
    pub fn of(level: &Level) -> Self {
        let mut scan = BorderScan::new(level.shape.columns);
        scan.add(&level.labels);
        scan.finish()
    }

    pub(crate) fn edges(&self, label: u32) -> impl Iterator<Item = Edge> {
        let sides = self.starts.get(label as usize..label as usize + 2).map_or(&[][..], |at| &self.sides[at[0]..at[1]]);
        sides.iter().map(|&side| match (self.runs[side / 2], side % 2) {
            (Run { from, to, labels }, 0) => Edge { from, to, neighbour: labels[1] },
            (Run { from, to, labels }, _) => Edge { from: to, to: from, neighbour: labels[0] },
        })
    }

    /// A region's perimeter.
    pub fn perimeter(&self, label: u32) -> Perimeter {
        self.edges(label).fold(Perimeter::default(), |sum, Edge { from, to, .. }| Perimeter {
            horizontal: sum.horizontal + u64::from(from[0].abs_diff(to[0])),
            vertical: sum.vertical + u64::from(from[1].abs_diff(to[1])),
        })
    }

    /// The regions that share a side with this one, ascending.
    pub fn neighbours(&self, label: u32) -> Vec<u32> {
        let mut neighbours: Vec<u32> =
            self.edges(label).map(|edge| edge.neighbour).filter(|&other| other != 0).collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        neighbours
    }
}
