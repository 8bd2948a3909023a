//! The state of the search: a partition of the sample, in which every codevector is its cell's centroid.

use fearless_simd::Level;
use rayon::prelude::*;

use super::group::Group;
use super::sample::Sample;
use crate::partition::{Cells, Job};

use crate::search::kernel::vectorized;

/// What the search knows of a cell, beside its members and its centroid.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub weight: f64,
    pub distortion: f64,
    /// How much the error would rise if the cell's vectors had to go to other cells, as of its last scan.
    pub loss: f64,
    /// When the centroid last moved far enough to matter, on the search's clock.
    pub moved: u32,
    /// When the cell's vectors were last offered moves.
    pub scanned: u32,
    /// When the cell's list of neighbours was last made.
    pub linked: u32,
}

/// A partition of the sample. Cells live in slots, and a slot without members is free.
pub(super) struct Search<'a> {
    pub job: Job<'a>,
    pub sample: &'a Sample,
    pub cells: Vec<Cell>,
    /// Each cell's vectors, as indices into the sample.
    pub members: Vec<Vec<u32>>,
    /// Each cell's nearest other cells, nearest first. A vector can move only to a neighbour of its cell.
    pub neighbours: Vec<Vec<u32>>,
    /// The centroids, one after another, in the frame's units.
    pub means: Vec<f64>,
    /// `means` in f32, for the kernel.
    pub centres: Vec<f32>,
    /// Where each centre was when it last counted as having moved.
    pub anchors: Vec<f32>,
    /// A counter that puts moves, scans and links in order, so that cells with unchanged surroundings can be skipped.
    pub clock: u32,
    /// A count of the multiplications so far. Unlike time, it measures effort alike on every run.
    pub work: u64,
    /// The power of a cell's weight by which the gain of splitting it is multiplied. Above 0, cells come out of more
    /// even size.
    pub evenness: f64,
}

impl<'a> Search<'a> {
    fn empty(job: Job<'a>, sample: &'a Sample) -> Self {
        let (cells, members, neighbours, means, centres, anchors) = Default::default();
        Self { job, sample, cells, members, neighbours, means, centres, anchors, clock: 1, work: 0, evenness: 0.0 }
    }

    /// One cell that holds the whole sample.
    pub fn undivided(job: Job<'a>, sample: &'a Sample) -> Self {
        let mut search = Self::empty(job, sample);
        let all = (0..sample.len() as u32).collect();
        let origin = vec![0.0; sample.dims];
        search.place(
            0,
            vectorized!(Level::new(), sample.dims, |simd, dims| Group::of(simd, sample, all, &origin[..dims])),
        );
        search
    }

    /// A sample [by importance](Sample::by_importance), divided as in `cells`.
    pub fn following(cells: &Cells<'a>, sample: &'a Sample) -> Self {
        // The sample is sorted by cell, so each cell's members are one run of it.
        let start =
            |cell: usize| sample.rows.partition_point(|&row| cells.nearest[row as usize].label < cell as u32) as u32;
        let group = |cell: usize| {
            let members: Vec<u32> = (start(cell)..start(cell + 1)).collect();
            let first = *members.first()?;
            Some(vectorized!(Level::new(), sample.dims, |simd, dims| Group::of(
                simd,
                sample,
                members,
                sample.vector(first, dims)
            )))
        };
        let groups: Vec<Group> = (0..cells.size()).into_par_iter().filter_map(group).collect();
        let mut search = Self::empty(cells.job, sample);
        groups.into_iter().enumerate().for_each(|(slot, group)| search.place(slot, group));
        search
    }

    /// The cells as a sample of their own: each centroid, with its cell's weight.
    pub fn condensed(&self) -> Sample {
        let dims = self.sample.dims;
        let live: Vec<u32> = self.live().collect();
        Sample {
            dims,
            values: live.iter().flat_map(|&cell| self.centre(cell, dims)).copied().collect(),
            weights: live.iter().map(|&cell| self.cells[cell as usize].weight as f32).collect(),
            rows: live.iter().map(|&cell| self.sample.rows[self.members[cell as usize][0] as usize]).collect(),
            is_whole: false,
        }
    }

    pub fn duplicate(&self) -> Self {
        let mut copy = Self::empty(self.job, self.sample);
        copy.copy_from(self);
        copy
    }

    /// Copies the partition of `other` into the memory that is already held. The count of work is not copied, so that
    /// undone work stays counted.
    pub fn copy_from(&mut self, other: &Self) {
        self.cells.clone_from(&other.cells);
        self.members.clone_from(&other.members);
        self.neighbours.clone_from(&other.neighbours);
        self.means.clone_from(&other.means);
        self.centres.clone_from(&other.centres);
        self.anchors.clone_from(&other.anchors);
        self.clock = other.clock;
    }

    /// Puts a group into a slot. A slot just past the last one is added.
    pub fn place(&mut self, slot: usize, group: Group) {
        let dims = self.sample.dims;
        if slot == self.cells.len() {
            self.cells.push(Cell::default());
            self.members.push(Vec::new());
            self.neighbours.push(Vec::new());
            self.means.resize((slot + 1) * dims, 0.0);
            self.centres.resize((slot + 1) * dims, 0.0);
            self.anchors.resize((slot + 1) * dims, 0.0);
        }
        self.cells[slot] =
            Cell { weight: group.weight, distortion: group.distortion, moved: self.clock, ..Cell::default() };
        self.members[slot] = group.members;
        for (at, mean) in (slot * dims..).zip(group.mean) {
            (self.means[at], self.centres[at], self.anchors[at]) = (mean, mean as f32, mean as f32);
        }
    }

    #[inline(always)]
    pub fn is_live(&self, cell: u32) -> bool {
        self.cells[cell as usize].weight > 0.0
    }

    pub fn live(&self) -> impl Iterator<Item = u32> {
        (0..self.cells.len() as u32).filter(|&cell| self.is_live(cell))
    }

    #[inline(always)]
    pub fn centre(&self, cell: u32, dims: usize) -> &[f32] {
        &self.centres[cell as usize * dims..][..dims]
    }

    /// How many neighbours each cell keeps. More cells touch each other in more dimensions.
    pub fn most_neighbours(&self) -> usize {
        match self.sample.dims {
            1 => 6,
            2 => 12,
            3..=4 => 18,
            5..=32 => 24,
            _ => 30,
        }
    }

    /// Whether the cell or one of its neighbours has moved at or after `time`.
    pub fn stirred_since(&self, cell: u32, time: u32) -> bool {
        let moved = |cell: &u32| self.cells[*cell as usize].moved >= time;
        moved(&cell) || self.neighbours[cell as usize].iter().any(moved)
    }

    pub fn distortion(&self) -> f64 {
        self.cells.iter().map(|cell| cell.distortion).sum()
    }

    /// Adds the sample's error to the run's history.
    pub fn record(&self) {
        self.job.run.record(self.mse());
    }

    /// The mean squared error on the sample, in the data's own units.
    pub fn mse(&self) -> f64 {
        let weight: f64 = self.cells.iter().map(|cell| cell.weight).sum();
        let scale = self.job.frame.scale;
        self.distortion() / scale / scale / (weight * self.sample.dims as f64)
    }

    /// The centroids in the data's own units, filled up to `size` with repeats.
    pub fn codebook(&self, size: usize) -> Vec<f64> {
        let dims = self.sample.dims;
        let live: Vec<u32> = self.live().collect();
        let mean = |&cell: &u32| self.job.frame.leave(&self.means[cell as usize * dims..][..dims]);
        live.iter().cycle().take(size).flat_map(mean).collect()
    }

    /// How many cells make a task that is worth handing to another thread.
    pub fn cells_per_task(&self) -> usize {
        (4096 * self.cells.len() / (self.sample.len() * (self.sample.dims + 8))).max(1)
    }
}
