//! Why a job failed.

use std::path::{Path, PathBuf};

use vqseg_io::{Cause, Remedy};

/// What a job returns.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job failed. No message names an option in a front end's own spelling.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options ask for something that cannot be done.
    #[error("{0}")]
    Usage(String),
    /// One option does not fit.
    #[error("{name} {problem}")]
    Option {
        /// The option's name, with underscores.
        name: &'static str,
        /// What is wrong with its value.
        problem: String,
    },
    /// The data does not suit, or reading or writing failed.
    #[error(transparent)]
    Data(#[from] Cause),
    /// Merging failed.
    #[error(transparent)]
    Regions(#[from] seg_core::Error),
    /// Training or assigning failed.
    #[error(transparent)]
    Vectors(#[from] vq_core::Error),
    /// Another error, and the file that it is about.
    #[error("{}: {}", .0.display(), .1)]
    In(PathBuf, Box<Self>),
}

impl Error {
    pub(crate) fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    pub(crate) fn option(name: &'static str, problem: impl ToString) -> Self {
        Self::Option { name, problem: problem.to_string() }
    }

    pub(crate) fn unsuitable(message: impl ToString) -> Self {
        Cause::Unsuitable(message.to_string()).into()
    }

    pub(crate) fn doubtful(message: impl ToString, remedy: Remedy) -> Self {
        Cause::Doubtful(message.to_string(), remedy).into()
    }

    /// Names the file, unless one is named already.
    pub(crate) fn at(self, path: &Path) -> Self {
        if let Self::In(..) = self { self } else { Self::In(path.into(), self.into()) }
    }

    /// The error without the name of its file.
    pub fn root(&self) -> &Self {
        if let Self::In(_, inner) = self { inner.root() } else { self }
    }

    /// Whether the options are at fault, and not the data.
    pub fn is_usage(&self) -> bool {
        matches!(self.root(), Self::Usage(_) | Self::Option { .. } | Self::Data(Cause::Doubtful(_, Remedy::Combine)))
    }

    /// The choice that gets past the error, if there is one.
    pub fn remedy(&self) -> Option<Remedy> {
        match self.root() {
            Self::Data(cause) => cause.remedy(),
            Self::Regions(seg_core::Error::Memory) => Some(Remedy::Tiled),
            Self::Regions(seg_core::Error::MostlyNegative) => Some(Remedy::turn_on("decibels", "for that")),
            _ => None,
        }
    }
}

impl From<vqseg_io::Error> for Error {
    fn from(error: vqseg_io::Error) -> Self {
        Self::Data(error.cause).at(&error.path)
    }
}

impl From<ndarray::ShapeError> for Error {
    fn from(error: ndarray::ShapeError) -> Self {
        Self::unsuitable(error)
    }
}

/// The path's ending, which must be one of `allowed`.
pub(crate) fn ending_among(path: &Path, allowed: &[&str]) -> Result<String> {
    let ending = vqseg_io::extension(path);
    if allowed.contains(&ending.as_str()) {
        return Ok(ending);
    }
    Err(Error::usage(format!("the name must end in .{}", allowed.join(", ."))).at(path))
}
