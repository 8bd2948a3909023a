//! What every step of training is given.

use crate::Vectors;
use crate::run::Run;
use crate::search::frame::Frame;
use crate::values::put_on_sphere;

/// What stays fixed while a codebook is trained.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub vectors: &'a Vectors<'a>,
    pub frame: &'a Frame,
    pub run: &'a Run<'a>,
}

impl Job<'_> {
    /// Scales a new codebook to unit length, if the vectors are compared by angle.
    pub fn on_sphere(self, mut codebook: Vec<f64>) -> Vec<f64> {
        if self.vectors.by_angle {
            let dims = self.vectors.dimensions();
            // A codevector of length zero has no direction, and takes that of the first vector.
            let fallback = self.vectors.gather(&[0]).repeat(codebook.len() / dims);
            put_on_sphere(&mut codebook, &fallback, dims);
        }
        codebook
    }
}
