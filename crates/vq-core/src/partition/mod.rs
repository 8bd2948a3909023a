//! The middle layer: a codebook and its exact partition, kept up to date with a [search](crate::search).

mod job;
pub(crate) mod relabel;
pub(crate) mod tally;

use fearless_simd::Level;

pub(crate) use self::job::Job;
use crate::partition::relabel::{Drift, label_all, relabel};
use crate::partition::tally::Tally;

use crate::Error;
use crate::search::index::Index;
use crate::search::nearest::{Framed, Nearest};
use crate::values::{nearest_f32, put_on_sphere};

/// A codebook with its partition. Between calls, every label is that of the nearest codevector, and the tally is up to
/// date.
#[derive(Clone)]
pub(crate) struct Cells<'a> {
    pub job: Job<'a>,
    pub codebook: Vec<f64>,
    pub nearest: Vec<Nearest>,
    pub tally: Tally,
    /// For each cell, whether its codevector may differ from its centroid.
    off_centre: Vec<bool>,
}

impl<'a> Cells<'a> {
    pub fn new(job: Job<'a>, codebook: Vec<f64>) -> Result<Self, Error> {
        let dims = job.vectors.dimensions();
        let index = Index::new(Framed::new(Level::new(), job.frame, (&codebook).into(), dims), job.vectors.len());
        let nearest = label_all(job.vectors, &index, job.run)?;
        let tally = Tally::of(job.vectors, &codebook, &nearest);
        Ok(Self { job, off_centre: vec![true; codebook.len() / dims], codebook, nearest, tally })
    }

    pub fn size(&self) -> usize {
        self.tally.cells.len()
    }

    pub fn codevector(&self, cell: usize) -> &[f64] {
        let dims = self.job.vectors.dimensions();
        &self.codebook[cell * dims..][..dims]
    }

    /// The vector of a cell that lies furthest from the cell's codevector.
    pub fn furthest_vector(&self, cell: usize) -> Vec<f64> {
        self.job.vectors.gather(&[self.tally.cells[cell].furthest])
    }

    /// Whether every codevector is the centroid of its cell: GLA's fixed point.
    pub fn is_settled(&self) -> bool {
        !self.off_centre.contains(&true)
    }

    /// The codebook step: each cell's centroid.
    pub fn centroids(&self) -> Vec<f64> {
        let dims = self.job.vectors.dimensions();
        let mut codebook = self.codebook.clone();
        for (cell, codevector) in codebook.chunks_exact_mut(dims).enumerate() {
            let weight = self.tally.cells[cell].weight;
            if self.off_centre[cell] && weight > 0.0 {
                let offsets = &self.tally.offsets[cell * dims..];
                codevector.iter_mut().zip(offsets).for_each(|(value, offset)| *value += offset / weight);
            }
        }
        codebook
    }

    /// One step of GLA: the codebook step, then the partition step.
    pub fn step(&mut self) -> Result<(), Error> {
        let centroids = self.centroids();
        self.off_centre.fill(false);
        self.adopt(self.on_sphere(centroids))?;
        self.fill_empty_cells()
    }

    /// The partition step, for a new codebook with as many codevectors as the present one.
    pub fn partition(&mut self, codebook: Vec<f64>) -> Result<(), Error> {
        let codebook = self.on_sphere(codebook);
        self.replace(codebook)?;
        self.fill_empty_cells()
    }

    /// Rounds the codebook to f32 and partitions again, so that the labels are true of the stored codebook.
    pub fn round_to_f32(&mut self) -> Result<(), Error> {
        self.replace(self.codebook.iter().copied().map(nearest_f32).collect())?;
        self.fill_empty_cells()
    }

    /// One step of GLA that also rounds the codebook as it will be stored, which saves a pass when no other step
    /// follows.
    pub fn last_step(&mut self) -> Result<(), Error> {
        let mut centroids = self.centroids();
        self.job.vectors.round_as_stored(&mut centroids);
        self.partition(centroids)
    }

    /// Gives each empty cell the furthest vector of one of the worst cells.
    pub fn fill_empty_cells(&mut self) -> Result<(), Error> {
        let dims = self.job.vectors.dimensions();
        loop {
            let cells = &self.tally.cells;
            let empty: Vec<usize> = (0..cells.len()).filter(|&cell| cells[cell].weight == 0.0).collect();
            let mut worst: Vec<usize> = (0..cells.len()).filter(|&cell| cells[cell].distortion > 0.0).collect();
            if empty.is_empty() || worst.is_empty() {
                return Ok(());
            }
            worst.sort_by(|&a, &b| cells[b].distortion.total_cmp(&cells[a].distortion));
            let mut codebook = self.codebook.clone();
            for (&cell, &donor) in empty.iter().zip(&worst) {
                codebook[cell * dims..][..dims].copy_from_slice(&self.furthest_vector(donor));
            }
            self.replace(codebook)?;
        }
    }

    /// Scales the changed codevectors to unit length, if vectors are compared by angle. A codevector with no direction
    /// keeps its old value.
    fn on_sphere(&self, mut codebook: Vec<f64>) -> Vec<f64> {
        if self.job.vectors.by_angle {
            put_on_sphere(&mut codebook, &self.codebook, self.job.vectors.dimensions());
        }
        codebook
    }

    /// Adopts a codebook that need not be the centroids, and marks the cells whose codevector changes as off centre.
    fn replace(&mut self, codebook: Vec<f64>) -> Result<(), Error> {
        for (cell, codevector) in codebook.chunks_exact(self.job.vectors.dimensions()).enumerate() {
            self.off_centre[cell] |= codevector != self.codevector(cell);
        }
        self.adopt(codebook)
    }

    /// Takes a new codebook, and brings the labels and the tally up to date.
    fn adopt(&mut self, codebook: Vec<f64>) -> Result<(), Error> {
        if codebook == self.codebook {
            return Ok(());
        }
        let drift = Drift::between(&self.codebook, &codebook, self.job);
        self.codebook = codebook;
        let mut stale: Vec<bool> = drift.each.iter().map(|&drift| drift > 0.0).collect();
        for cell in relabel(self.job, &self.codebook, &drift, &mut self.nearest)? {
            stale[cell as usize] = true;
            self.off_centre[cell as usize] = true;
        }
        self.tally.recount(self.job.vectors, &self.codebook, &self.nearest, &stale);
        Ok(())
    }
}
