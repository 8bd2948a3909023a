//! Rasters in and out, by strips of whole rows.

mod bitmap;
mod crs;
mod file;
mod geokeys;
mod georeference;
mod part;
mod scene;
pub(crate) mod sidecar;
mod stack;
mod tiff;
mod write;

pub use bitmap::read_bitmap;
pub use crs::Crs;
pub use georeference::Georeference;
pub use scene::{Scene, SceneOptions, Strip};
pub use stack::Voxel;
pub use write::{RasterLayout, RasterValue, RasterWriter};

/// The endings of the files that hold pictures.
pub const PICTURE_ENDINGS: [&str; 11] = ["tif", "tiff", "png", "jpg", "jpeg", "pgm", "ppm", "pbm", "pnm", "pam", "jp2"];
