//! The crate's one error type.

use crate::{MAX_BANDS, MAX_MAGNITUDE, MAX_PIXELS};

/// Why a job was refused or ended early.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Error {
    #[error("the picture has no valid pixel")]
    NoPixels,
    #[error("{0} pixels are more than the limit of {MAX_PIXELS} for one exact tree")]
    TooManyPixels(usize),
    #[error("a picture needs 1 to {MAX_BANDS} bands, but this one has {0}")]
    Bands(usize),
    #[error("{what} has {found} values where {expected} are needed")]
    Length { what: &'static str, found: usize, expected: usize },
    #[error("{what} has shape {found:?}, but the picture has {expected:?}")]
    Shape { what: &'static str, found: Vec<usize>, expected: Vec<usize> },
    #[error("the value {0:e} is beyond ±{MAX_MAGNITUDE:e}; if it marks missing data, declare it as nodata")]
    Magnitude(f64),
    #[error("{what} must be {range}, not {value}")]
    Range { what: &'static str, range: &'static str, value: f64 },
    #[error("{0} cannot be combined with {1}")]
    Combination(&'static str, &'static str),
    #[error("the connectivity of a {kind} is {choices}, not {found}")]
    Connectivity { kind: &'static str, choices: &'static str, found: usize },
    #[error("CIELAB needs three bands (red, green and blue), but there are {0}")]
    LabBands(usize),
    #[error("CIELAB needs 8-bit or 16-bit unsigned values, or floats from 0 to 1, but there is a value of {0}")]
    LabRange(f64),
    #[error("speckle needs intensities, but there is a value of {0}; for decibels use the preset radar")]
    Decibels(f64),
    #[error("most values are negative, so they are no intensities; if they are decibels, say so")]
    MostlyNegative,
    #[error("unknown criterion '{0}'; choose from variance, mumford-shah, baatz, speckle, edges, weakest-edge")]
    UnknownCriterion(String),
    #[error("this is not a valid tree: {0}")]
    DamagedTree(&'static str),
    #[error("the tree was made with another setting of '{0}'; leave that option out, or merge anew")]
    Conflict(String),
    #[error("the tree was made from another picture, or with another nodata value or mask")]
    OtherPicture,
    #[error("the tree was made with {0}, which refining needs too")]
    NotGiven(&'static str),
    #[error(
        "an edge map has one band, or one for each of the {axes} axes, but this has {found}; for a picture, have its edges computed"
    )]
    EdgeBands { found: usize, axes: usize },
    #[error("the largest value is only {0:e}, and squares of such values vanish; scale the data up")]
    TooSmall(f64),
    #[error("a worker returned the result of another step")]
    OtherStep,
    #[error("the memory ran out while merging")]
    Memory,
    #[error("interrupted")]
    Interrupted,
}

pub(crate) fn check_length(what: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected { Ok(()) } else { Err(Error::Length { what, found, expected }) }
}

/// Fails unless `holds`, with a message that `what` must be within `range`.
pub(crate) fn check_range(what: &'static str, range: &'static str, value: f64, holds: bool) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Range { what, range, value }) }
}
