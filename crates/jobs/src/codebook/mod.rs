//! Training and assigning, and what they share.

pub mod assign;
mod input;
mod inputs;
mod labels;
mod open;
mod options;
mod prepared;
mod stored;
mod table;
pub mod train;

use ndarray::Ix2;
use vq_core::Vectors;
use vqseg_io::compressed::MAX_BLOCK_SIDE;
use vqseg_io::{Array, typed};

pub use self::options::{Combine, Training, VectorOptions};
pub use self::prepared::Prepared;
pub use self::table::TableOptions;
use crate::{Error, Result};

/// What a codebook made of some vectors.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The number of vectors.
    pub vectors: usize,
    /// The length of each.
    pub dimensions: usize,
    /// The number of codevectors, in each subspace if there are several.
    pub size: usize,
    /// Of a product quantiser, the number of subspaces.
    pub subspaces: Option<usize>,
    /// The mean squared error of one value.
    pub mse: f64,
    /// Whether the error is that of a sample.
    pub is_estimated: bool,
    /// Of a table with a header, the columns that were used.
    pub columns: Vec<String>,
    /// Of such a table, the other columns.
    pub left_out: Vec<String>,
    /// How many rows were left out for their empty cells.
    pub incomplete: usize,
    /// Each size of a range.
    pub trials: Vec<Trial>,
}

/// How well one size fits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trial {
    /// The number of codevectors.
    pub size: usize,
    /// The mean squared error of one value.
    pub mse: f64,
    /// See [`vq_core::Silhouette`].
    pub silhouette: f64,
}

impl Summary {
    fn count(&mut self, batch: &input::Batch) {
        self.vectors += batch.vectors.shape()[0];
        self.dimensions = batch.vectors.shape()[1];
        self.incomplete += batch.complete.iter().flatten().filter(|&&is_complete| !is_complete).count();
    }
}

pub(crate) fn check_block(block: [usize; 2]) -> Result<()> {
    if block.iter().all(|side| (1..=MAX_BLOCK_SIDE).contains(side)) {
        return Ok(());
    }
    Err(Error::option("block", format!("must have sides from 1 to {MAX_BLOCK_SIDE}")))
}

fn vectors<'a>(array: &'a Array, by_angle: bool) -> Result<Vectors<'a>> {
    let vectors = typed!(array, |array| Vectors::new(array.view().into_dimensionality::<Ix2>()?));
    Ok(if by_angle { vectors.by_angle() } else { vectors })
}

/// Counts an error's row from `first` instead of from 0, where `first` may be negative.
fn renumber(mut error: vq_core::Error, first: isize) -> vq_core::Error {
    if let vq_core::Error::Value { row, .. } | vq_core::Error::NoDirection { row } = &mut error {
        *row = row.saturating_add_signed(first);
    }
    error
}
