//! The libraries' errors as ordinary Python exceptions, with the same messages.

use pyo3::PyErr;
use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyValueError};
use vqseg_io::Cause;

pub struct Error(pub PyErr);

pub type Result<T> = std::result::Result<T, Error>;

pub fn invalid(message: impl ToString) -> Error {
    Error(PyValueError::new_err(message.to_string()))
}

macro_rules! value_errors {
    ($($type:ty),*) => {$(
        impl From<$type> for Error {
            fn from(error: $type) -> Self {
                invalid(error)
            }
        }
    )*};
}
value_errors!(
    vq_core::Error,
    seg_core::Error,
    serde_json::Error,
    postcard::Error,
    numpy::AsSliceError,
    ndarray::ShapeError
);

fn exception(cause: &Cause, message: String) -> Error {
    match cause {
        Cause::Io(error) => Error(std::io::Error::new(error.kind(), message).into()),
        Cause::Memory { .. } => Error(PyMemoryError::new_err(message)),
        Cause::Exists => Error(PyFileExistsError::new_err(message.replace("--overwrite", "overwrite=True"))),
        _ => invalid(message),
    }
}

impl From<vqseg_io::Error> for Error {
    fn from(error: vqseg_io::Error) -> Self {
        exception(&error.cause, error.to_string())
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        exception(&cause, cause.to_string())
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}
