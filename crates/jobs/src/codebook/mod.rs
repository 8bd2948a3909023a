//! Training and assigning, and what they share.

pub mod assign;
mod input;
mod labels;
pub mod train;

use std::time::Duration;

use ndarray::Ix2;
use vq_core::{Effort, Method, Settings, Vectors};
use vqseg_io::compressed::MAX_BLOCK_SIDE;
use vqseg_io::{Array, typed};

pub use self::input::{Combine, VectorOptions};
use crate::{Error, Result};

/// How a codebook is trained, wherever one is. See [`Settings`].
#[derive(Debug, Clone, Copy, Default)]
#[allow(missing_docs, reason = "as in the settings")]
pub struct Training {
    pub method: Method,
    pub effort: Effort,
    pub time_limit: Option<Duration>,
    pub seed: u64,
}

impl Training {
    /// For a codebook of this size.
    pub fn settings<'a>(&self, size: usize) -> Settings<'a> {
        let Self { method, effort, time_limit, seed } = *self;
        Settings { method, effort, time_limit, seed, ..Settings::new(size) }
    }
}

/// What a codebook made of some vectors.
#[derive(Debug, Clone, PartialEq)]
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
