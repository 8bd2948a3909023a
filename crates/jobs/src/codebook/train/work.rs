//! What both ways of training are given, and what they return.

use ndarray::{Array2, ArrayView1};
use vqseg_io::plot::Chart;

use crate::codebook::Summary;
use crate::codebook::stored::Stored;

/// The contents of the small files that training reads, and the size that they and the options imply.
pub(super) struct Given {
    pub weights: Option<Vec<f64>>,
    /// The codebook to start from, in the input's own units.
    pub start: Option<Array2<f64>>,
    pub size: usize,
}

impl Given {
    /// The start, in the units that training uses.
    pub fn start_in(&self, units: Option<&[f64]>) -> Option<Array2<f64>> {
        let start = self.start.as_ref()?;
        match units {
            Some(units) if units.len() == start.ncols() => Some(start / &ArrayView1::from(units)),
            // A start of the wrong width is passed on, so that training refuses it with the numbers.
            _ => Some(start.clone()),
        }
    }
}

/// What is left to write once the labels are written.
pub(super) struct Outcome {
    pub codebook: Stored,
    /// Whether f32 holds the codebook without loss.
    pub is_single: bool,
    /// The fewest distinct codevectors in any subspace.
    pub distinct: usize,
    pub charts: Vec<Chart>,
    pub summary: Summary,
}
