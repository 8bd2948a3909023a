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
    /// The system could not read or write the file.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file breaks the rules of its format.
    #[error("damaged or cut off ({0})")]
    Damaged(String),
    /// The file is sound, but not what the job needs.
    #[error("{0}")]
    Unsuitable(String),
    /// The file cannot be read without a further choice.
    #[error("{0}")]
    Doubtful(String, Remedy),
    /// The file is in none of the formats that are read without GDAL.
    #[error("is not a TIFF, PNG, JPEG, PNM or .npy file")]
    UnknownFormat,
    /// The file is a form of TIFF that only GDAL may read.
    #[error("{0}")]
    Foreign(String),
    /// One of GDAL's programs failed.
    #[error("{need} failed; {program} said: {said}")]
    Gdal {
        /// What the program was run for.
        need: String,
        /// The program's name.
        program: String,
        /// The start of its message.
        said: String,
    },
    /// The format needs a cargo feature that this build lacks.
    #[error("this build of vqseg lacks the cargo feature '{0}'")]
    NotBuilt(&'static str),
    /// A layer shares no ground with its scene.
    #[error("lies wholly outside the scene; is its CRS right?")]
    Outside,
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
    /// The file exists, and may not be replaced.
    #[error("already exists")]
    Exists,
    /// An encoder failed.
    #[error("could not be written ({0})")]
    Write(String),
}

/// The choice that gets past an error or a notice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Set an option.
    Pass {
        /// The option's name, with underscores.
        option: &'static str,
        /// The value to give it. Without one, a switch is turned on.
        value: Option<&'static str>,
        /// The end of the sentence, such as "to replace it".
        purpose: &'static str,
    },
    /// Say which axis of an array holds the bands. The number is the length of its last axis.
    BandAxis(usize),
    /// Declare a value as nodata. The number is that value's bits.
    Nodata(u64),
    /// Run one job for each input.
    OneByOne,
    /// Say whether several pictures are bands or more vectors.
    Combine,
    /// Merge in tiles.
    Tiled,
    /// Train on less at a time.
    Sample,
    /// Say which columns to use.
    Columns,
    /// Give the decimal mark.
    Decimal,
    /// Say whether the first row is the header.
    Header,
    /// Give a table's separator, decimal mark or header.
    TableForm,
    /// Leave out the line with this number.
    Skip(usize),
    /// Leave out the line with this number, or all that have empty cells.
    Missing(usize),
    /// Scale each column by its deviation.
    Standardize,
    /// Leave out the line with this number, or say that the table has no totals.
    Totals(usize),
    /// Something to do that needs no option.
    Other(&'static str),
}

impl Remedy {
    /// Read pages as depth.
    pub const VOLUME: Self = Self::turn_on("volume", "to read it as a volume");

    /// Turn a switch on.
    pub const fn turn_on(option: &'static str, purpose: &'static str) -> Self {
        Self::Pass { option, value: None, purpose }
    }

    /// Give an option a value.
    pub const fn set(option: &'static str, value: &'static str, purpose: &'static str) -> Self {
        Self::Pass { option, value: Some(value), purpose }
    }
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
    /// A notice with no remedy.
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

    /// The choice that gets past the error, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        match *self {
            Self::Doubtful(_, remedy) => Some(remedy),
            Self::Memory { remedy, .. } => remedy,
            Self::Exists => Some(Remedy::turn_on("overwrite", "to replace it")),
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
