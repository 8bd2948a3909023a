//! What went wrong, or is worth knowing. No message names an option: a front end words the [`Remedy`] in its own terms.

use std::path::{Path, PathBuf};

/// A file, and what went wrong with it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    /// The file.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: Cause,
}

/// What went wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The system could not read or write it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It breaks the rules of its format.
    #[error("damaged or cut off ({0})")]
    Damaged(String),
    /// It is sound, but not what the job needs.
    #[error("{0}")]
    Unsuitable(String),
    /// It cannot be read without a further choice.
    #[error("{0}")]
    Doubtful(String, Remedy),
    /// It is in a format, or a form of one, that only GDAL may read.
    #[error("{0}")]
    Foreign(String),
    /// The job would not fit in memory.
    #[error("this needs about {:.1} GiB of memory, but {:.1} GiB is available", gibibytes(*.needed), gibibytes(*.available))]
    Memory {
        /// In bytes.
        needed: u64,
        /// In bytes.
        available: u64,
        /// The way out, if there is one.
        remedy: Option<Remedy>,
    },
    /// It exists, and may not be replaced.
    #[error("already exists")]
    Exists,
    /// An encoder failed.
    #[error("could not be written ({0})")]
    Write(String),
}

/// The choice that gets past an error or a notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// Allow existing outputs to be replaced.
    Overwrite,
    /// Read pages as depth.
    Volume,
    /// Say which axis of an array holds the bands. Its last axis is this long.
    BandAxis(usize),
    /// List the band among those to use.
    UseBand,
    /// Take a palette's colours in place of its indices.
    Colours,
    /// Declare this value as nodata. It is given as its bits.
    Nodata(u64),
    /// Run one job for each input.
    OneByOne,
    /// Say whether several pictures are bands or more vectors.
    Combine,
    /// Merge in tiles.
    Tiled,
    /// Train on less at a time.
    Sample,
    /// Say that an edge map is high on borders.
    Affinities,
    /// Ask for longitude and latitude.
    LonLat,
    /// Say which columns to use.
    Columns,
    /// Give the decimal mark.
    Decimal,
    /// Say whether the first row is the header.
    Header,
    /// Leave out this line.
    Skip(usize),
    /// Leave out this line, or all that have empty cells.
    Missing(usize),
    /// Scale each column by its deviation.
    Standardize,
    /// Leave out this line, or say that the table has no totals.
    Totals(usize),
    /// Something to do that needs no option.
    Other(&'static str),
}

/// Something that the user should know, and that does not stop the job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notice {
    /// What happened.
    pub text: String,
    /// What would change it.
    pub remedy: Option<Remedy>,
}

impl Notice {
    /// With no remedy.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), remedy: None }
    }

    /// Adds what would change it.
    pub fn with(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Names the file.
    pub fn at(self, path: &Path) -> Self {
        Self { text: format!("{}: {}", path.display(), self.text), ..self }
    }
}

fn gibibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}

impl Cause {
    pub(crate) fn damaged(detail: impl ToString) -> Self {
        Self::Damaged(detail.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub(crate) fn write(detail: impl ToString) -> Self {
        Self::Write(detail.to_string())
    }

    /// The choice that gets past it, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        match *self {
            Self::Doubtful(_, remedy) => Some(remedy),
            Self::Memory { remedy, .. } => remedy,
            Self::Exists => Some(Remedy::Overwrite),
            _ => None,
        }
    }

    /// Names the file.
    pub fn at(self, path: &Path) -> Error {
        Error { path: path.into(), cause: self }
    }
}

/// Runs `work`, and names the file in its error.
pub(crate) fn at<T>(path: &Path, work: impl FnOnce() -> Result<T, Cause>) -> Result<T, Error> {
    work().map_err(|cause| cause.at(path))
}

/// Returns [`Cause::Unsuitable`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err($crate::Cause::Unsuitable(format!($($message)*))) };
}
pub(crate) use refuse;

/// Returns [`Cause::Doubtful`] with a remedy and a formatted message.
macro_rules! doubt {
    ($remedy:expr, $($message:tt)*) => { return Err($crate::Cause::Doubtful(format!($($message)*), $remedy)) };
}
pub(crate) use doubt;
