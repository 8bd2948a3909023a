//! The sums from which a step of GLA is taken when the vectors are held in parts.

use ndarray::Array2;

/// What one part of a data set adds to a GLA step. Once the sums of all parts are added up, a codevector moves by its
/// `offsets / weights`.
#[derive(Debug, Clone)]
pub struct CellSums {
    /// Each cell's total weight.
    pub weights: Vec<f64>,
    /// Each cell's weighted sum of (vector − codevector).
    pub offsets: Array2<f64>,
    /// The total squared error.
    pub distortion: f64,
}

impl std::ops::AddAssign for CellSums {
    /// Adds the sums of another part. Both parts must have been summed against one codebook.
    fn add_assign(&mut self, more: Self) {
        self.weights.iter_mut().zip(more.weights).for_each(|(weight, more)| *weight += more);
        self.offsets.iter_mut().zip(more.offsets).for_each(|(offset, more)| *offset += more);
        self.distortion += more.distortion;
    }
}
