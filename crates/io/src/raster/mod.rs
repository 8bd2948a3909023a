//! Rasters: sources that are read by window, and sinks that are written by strip.

mod as_shown;
mod description;
mod file;
mod foreign;
mod layout;
mod metadata;
mod mosaic;
mod names;
mod part;
mod patch;
mod photo;
mod scene;
mod sidecar;
#[cfg(feature = "tiff")]
mod stack;
#[cfg(feature = "tiff")]
mod tiff;
mod write;

pub use as_shown::read_bitmap;
pub use file::check_band_axis;
pub use foreign::Area;
pub use layout::{Calibration, Layout, Scaling};
pub use mosaic::Mosaic;
pub use patch::{Patch, Source, check_seed_bands};
pub use scene::{Scene, SceneOptions};
pub use write::{RasterValue, RasterWriter};

/// The endings of the files that hold pictures.
pub const PICTURE_ENDINGS: [&str; 11] = ["tif", "tiff", "png", "jpg", "jpeg", "pgm", "ppm", "pbm", "pnm", "pam", "jp2"];
