//! The libraries' errors as ordinary Python exceptions, with the same messages.

use pyo3::PyErr;
use pyo3::exceptions::{PyFileExistsError, PyMemoryError, PyValueError};
use vqseg_io::{Cause, Remedy};

pub struct Error(pub PyErr);

pub type Result<T> = std::result::Result<T, Error>;

pub fn invalid(message: impl ToString) -> Error {
    Error(PyValueError::new_err(message.to_string()))
}

macro_rules! conversions {
    ($convert:expr, $($type:ty),*) => {$(
        impl From<$type> for Error {
            fn from(error: $type) -> Self {
                $convert(error)
            }
        }
    )*};
}
conversions!(invalid, serde_json::Error, postcard::Error, numpy::AsSliceError, ndarray::ShapeError);
conversions!(exception, vqseg_jobs::Error, vq_core::Error, seg_core::Error, vqseg_io::Error, Cause);

fn exception(error: impl Into<vqseg_jobs::Error>) -> Error {
    use vqseg_jobs::Error::{Data, Regions};
    let error = error.into();
    let message = with_remedy(error.to_string(), error.remedy());
    match error.root() {
        Data(Cause::Io(error)) => Error(std::io::Error::new(error.kind(), message).into()),
        Data(Cause::Memory { .. }) | Regions(seg_core::Error::Memory) => Error(PyMemoryError::new_err(message)),
        Data(Cause::Exists) => Error(PyFileExistsError::new_err(message)),
        _ => invalid(message),
    }
}

/// A message with its remedy in the package's own words.
pub fn with_remedy(text: String, remedy: Option<Remedy>) -> String {
    let advice = match remedy {
        Some(Remedy::Pass { option, value: None, purpose }) => format!("pass {option}=True {purpose}"),
        Some(Remedy::Pass { option, value: Some("no"), purpose }) => format!("pass {option}=False {purpose}"),
        Some(Remedy::Pass { option, value: Some(value), purpose }) => format!("pass {option}={value:?} {purpose}"),
        Some(Remedy::BandAxis(_)) => "load the array, and pass channel_axis or volume=True".into(),
        Some(Remedy::Nodata(bits)) => format!("pass nodata={:?} to leave them out", f64::from_bits(bits)),
        Some(Remedy::OneByOne) => "call it once for each to run them one by one".into(),
        Some(Remedy::Tiled) => "pass tiled=True to vqseg.segment".into(),
        Some(Remedy::Sample) => "pass a Dask array".into(),
        Some(Remedy::Other(advice)) => advice.into(),
        // The rest are for files of vectors, which the package does not read.
        _ => return text,
    };
    format!("{text}; {advice}")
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
