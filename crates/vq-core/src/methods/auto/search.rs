//! The state of the search: a partition of the sample, in which every codevector is its cell's centroid.

use fearless_simd::{Level, Simd};
use rayon::prelude::*;

use super::sample::Sample;
use crate::partition::{Cells, Job};
use crate::search::arithmetic::{add_offset, update_each};
use crate::search::kernel::vectorized;

/// So many vectors stay in the first cache, and add up in f32 with no loss that matters.
pub(super) const AT_A_TIME: usize = 32;

/// Vectors with their centroid and distortion.
#[derive(Default)]
pub(super) struct Group {
    pub members: Vec<u32>,
    pub weight: f64,
    pub mean: Vec<f64>,
    pub distortion: f64,
}

impl Group {
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, sample: &Sample, members: Vec<u32>, near: &[f32]) -> Self {
        let mut sums = Sums::new(near.len());
        for some in members.chunks(AT_A_TIME) {
            sample.fetch(some, near.len());
            sums.add(simd, sample, some, near);
        }
        sums.into_group(members, near)
    }
}

/// Sums relative to `near`, a point close to the vectors, which keeps them precise.
pub(super) struct Sums {
    weight: f64,
    squares: f64,
    offsets: Vec<f64>,
    recent: Vec<f32>,
}

impl Sums {
    pub fn new(dims: usize) -> Self {
        Self { weight: 0.0, squares: 0.0, offsets: vec![0.0; dims], recent: vec![0.0; dims] }
    }

    /// Adds up to [`AT_A_TIME`] vectors.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, sample: &Sample, members: &[u32], near: &[f32]) {
        let dims = near.len();
        let recent = &mut self.recent[..dims];
        recent.fill(0.0);
        for &member in members {
            let share = sample.weights[member as usize];
            self.weight += f64::from(share);
            self.squares += f64::from(share * add_offset(simd, recent, share, sample.vector(member, dims), near));
        }
        update_each(&mut self.offsets[..dims], recent, recent, |total, sum, _| total + f64::from(sum));
    }

    pub fn into_group(self, members: Vec<u32>, near: &[f32]) -> Group {
        let Self { weight, squares: mut distortion, offsets: mut mean, .. } = self;
        for (mean, &near) in mean.iter_mut().zip(near) {
            let offset = *mean / weight.max(f64::MIN_POSITIVE);
            distortion -= weight * offset * offset;
            *mean = f64::from(near) + offset;
        }
        Group { members, weight, mean, distortion: distortion.max(0.0) }
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub weight: f64,
    pub distortion: f64,
    /// What the error would gain if its vectors had to go to other cells, as of its last scan.
    pub loss: f64,
    /// Times on the search's clock.
    pub moved: u32,
    pub scanned: u32,
    pub linked: u32,
}

/// Cells live in slots; a slot without members is free.
pub(super) struct Search<'a> {
    pub job: Job<'a>,
    pub sample: &'a Sample,
    pub cells: Vec<Cell>,
    pub members: Vec<Vec<u32>>,
    /// The nearest other cells, nearest first. Only they are considered when a vector might move.
    pub neighbours: Vec<Vec<u32>>,
    pub means: Vec<f64>,
    /// `means` in f32, for the kernel.
    pub centres: Vec<f32>,
    /// Where each centre was when it last counted as having moved.
    pub anchors: Vec<f32>,
    pub clock: u32,
    /// A count of the multiplications so far, by which effort is measured the same on every run.
    pub work: u64,
    /// A split's gain is multiplied by its cell's weight to this power. Above 0, cells come out of more even size.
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
        let (dims, live): (usize, Vec<u32>) = (self.sample.dims, self.live().collect());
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

    /// Takes the other's partition, reusing this one's memory. Work done stays counted.
    pub fn copy_from(&mut self, other: &Self) {
        self.cells.clone_from(&other.cells);
        self.members.clone_from(&other.members);
        self.neighbours.clone_from(&other.neighbours);
        self.means.clone_from(&other.means);
        self.centres.clone_from(&other.centres);
        self.anchors.clone_from(&other.anchors);
        self.clock = other.clock;
    }

    /// Puts a group into a slot, which may be the first new one.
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

    /// Whether the cell or one of its neighbours has moved at or after `time`.
    pub fn stirred_since(&self, cell: u32, time: u32) -> bool {
        let moved = |cell: &u32| self.cells[*cell as usize].moved >= time;
        moved(&cell) || self.neighbours[cell as usize].iter().any(moved)
    }

    pub fn distortion(&self) -> f64 {
        self.cells.iter().map(|cell| cell.distortion).sum()
    }

    pub fn record(&self) {
        self.job.run.record(self.mse());
    }

    /// On the sample, in the data's own units.
    pub fn mse(&self) -> f64 {
        let weight: f64 = self.cells.iter().map(|cell| cell.weight).sum();
        let scale = self.job.frame.scale;
        self.distortion() / scale / scale / (weight * self.sample.dims as f64)
    }

    /// The centroids in the data's own units, filled up to `size` with repeats.
    pub fn codebook(&self, size: usize) -> Vec<f64> {
        let (dims, live): (usize, Vec<u32>) = (self.sample.dims, self.live().collect());
        let mean = |&cell: &u32| self.job.frame.leave(&self.means[cell as usize * dims..][..dims]);
        live.iter().cycle().take(size).flat_map(mean).collect()
    }

    /// How many cells make a task that is worth handing to another thread.
    pub fn cells_per_task(&self) -> usize {
        (4096 * self.cells.len() / (self.sample.len() * (self.sample.dims + 8))).max(1)
    }
}
