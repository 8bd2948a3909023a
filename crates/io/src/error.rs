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
    /// It could be read in more than one way.
    #[error("{0}")]
    Ambiguous(String),
    /// The job would not fit in memory.
    #[error("this needs about {:.1} GiB of memory, but {:.1} GiB is available{advice}", gibibytes(*.needed), gibibytes(*.available))]
    Memory {
        /// In bytes.
        needed: u64,
        /// In bytes.
        available: u64,
        /// The way out, if there is one.
        advice: &'static str,
    },
    /// It exists, and may not be replaced.
    #[error("already exists; pass --overwrite to replace it")]
    Exists,
    /// An encoder failed.
    #[error("could not be written ({0})")]
    Write(String),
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
