//! The files of vqseg: from files to arrays, and from results to files. This crate runs no algorithms.

mod array;
pub mod bitmap;
pub mod compressed;
mod error;
pub mod features;
mod mapped;
pub mod memory;
mod npy;
pub mod output;
mod photo;
pub mod plot;
pub mod raster;
pub mod tree_file;
pub mod vectors;
pub mod view;

pub use array::{Array, Number, NumberType};
pub use error::{Cause, Error};

/// A path's ending in lower case, or nothing.
pub fn extension(path: &std::path::Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
