//! The one error type of the crate.

use crate::limits::{MAX_DIMENSIONS, MAX_MAGNITUDE, MAX_VECTORS, MAX_WEIGHT};

/// Why a job was refused or ended early. Rows and columns count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error("there are no vectors")]
    NoVectors,
    #[error("{0} vectors are more than the limit of {MAX_VECTORS}")]
    TooManyVectors(usize),
    #[error("vectors need 1 to {MAX_DIMENSIONS} dimensions, but these have {0}")]
    Dimensions(usize),
    #[error("the codebook size must be at least 1")]
    NoCodevectors,
    #[error(
        "row {row}, column {column} (counting from 0) holds {value:e}; \
         values must not be NaN or infinity, nor beyond ±{MAX_MAGNITUDE:e}"
    )]
    Value { row: usize, column: usize, value: f64 },
    #[error("row {row} (counting from 0) is all zeros, so it has no angle")]
    NoDirection { row: usize },
    #[error("there are {weights} weights for {vectors} vectors")]
    WeightCount { weights: usize, vectors: usize },
    #[error("weight {row} (counting from 0) is {value:e}; weights must be from 0 to {MAX_WEIGHT:e}")]
    Weight { row: usize, value: f64 },
    #[error("all weights are zero")]
    NoWeight,
    #[error("the codebook has {codebook} dimensions, but the vectors have {vectors}")]
    CodebookDimensions { codebook: usize, vectors: usize },
    #[error("these vectors have {part} dimensions, but those before have {before}")]
    PartDimensions { before: usize, part: usize },
    #[error("the starts, columns and values of the sparse vectors do not agree, or their columns do not ascend")]
    SparseLayout,
    #[error("the codebook is unusable: {0}")]
    Codebook(Box<Error>),
    #[error("the start has {start} codevectors, but the codebook size is {size}")]
    StartSize { start: usize, size: usize },
    #[error("{dimensions} dimensions do not divide into {subspaces} subspaces")]
    Subspaces { dimensions: usize, subspaces: usize },
    #[error("a product quantiser cannot be combined with {0}")]
    ProductWith(&'static str),
    #[error("unknown {what} '{name}'; choose from {choices}")]
    UnknownName { what: &'static str, name: String, choices: &'static str },
    #[error("the largest value is only {0:e}, and squares of such values vanish; scale the data up")]
    TooSmall(f64),
    #[error("the vectors are compared by angle, but the codebook was not prepared for that")]
    NotByAngle,
    #[error("interrupted")]
    Interrupted,
}
