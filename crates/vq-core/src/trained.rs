//! The result of training.

use ndarray::Array2;

use crate::Round;

/// A codebook, and the partition of its training vectors.
#[derive(Debug, Clone)]
pub struct Trained {
    /// One codevector a row. There are fewer rows than were asked for only if there are fewer distinct vectors.
    pub codebook: Array2<f64>,
    /// Each vector's nearest codevector. The list is empty if the [settings](crate::Settings::labels) let training skip
    /// the labels, and then the weights and errors are estimates.
    pub labels: Vec<u32>,
    /// Each cell's total weight: its number of vectors, if they have no weights.
    pub weights: Vec<f64>,
    /// Each cell's total squared error.
    pub distortions: Vec<f64>,
    /// The total squared error, divided by total weight × dimensions.
    pub mse: f64,
    /// How many steps of GLA ran on all the vectors.
    pub steps: usize,
    /// The error of the start, after each round, and at the end.
    pub history: Vec<Round>,
}
