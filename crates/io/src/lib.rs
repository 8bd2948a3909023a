//! The files of vqseg: from files to arrays, and from results to files. This crate runs no algorithm, and it
//! guesses nothing: it reports what a file says, and its caller decides how that is to be taken.
//!
//! Rasters are [sources](raster::Source) that are read by window, and [sinks](raster::RasterWriter) that are written by
//! strip. This writes a GeoTIFF, and reads part of it back:
//!
//! ```
//! use vqseg_io::geo::{Crs, Georeference};
//! use vqseg_io::raster::{Layout, RasterWriter, Scaling, open_one};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("ramp.tif");
//! let georeference = Georeference::new([500_000.0, 10.0, 0.0, 4_000_000.0, 0.0, -10.0], Crs::Epsg(32633));
//! let layout = Layout { georeference, ..Layout::new([1, 2, 3]) };
//! let mut writer = RasterWriter::create(&path, "tif", &layout, &[Scaling::default()])?;
//! writer.write(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
//! writer.finish()?;
//!
//! let raster = open_one(&path, false, None)?;
//! assert_eq!(raster.description.layout.georeference.crs(), &Crs::Epsg(32633));
//! assert_eq!(raster.read(&[0..1, 1..2, 1..3])?.values.to_f64().into_raw_vec_and_offset().0, [5.0, 6.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The cargo features `tiff`, `geopackage` and `plot` add those formats, and are on by default.

mod array;
pub mod bitmap;
pub mod compressed;
mod decode;
mod error;
pub mod features;
pub mod gdal;
pub mod geo;
mod mapped;
pub mod memory;
mod npy;
pub mod output;
pub mod palette;
pub mod plot;
pub mod raster;
pub mod shapes;
pub mod table;
pub mod text;
pub mod tree_file;
pub mod vectors;
pub mod view;

pub use array::{Array, Number, NumberType};
pub use error::{Cause, Error, Notice, Remedy};
pub use ndarray;

/// A path's ending in lower case, or nothing.
pub fn extension(path: &std::path::Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The README's example runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
