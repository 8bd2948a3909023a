//! Rasters: sources that are read by window, and sinks that are written by strip.
//!
//! [`open`] gives a [`Raster`] with its [`Description`]. The caller decides which bands of which rasters make a
//! [`Scene`], and which scenes make a [`Mosaic`].

mod as_shown;
mod band;
mod cover;
mod description;
mod file;
mod layer;
mod layout;
mod metadata;
mod mosaic;
mod open;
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
pub use band::{Band, Scaling, unlike_bands};
pub use description::Description;
pub use file::Raster;
pub use layer::{lay_over, open_layer};
pub use layout::{Calibration, Layout, PlaneAxis};
pub use mosaic::Mosaic;
pub use open::{Area, Member, Opened, PICTURE_ENDINGS, is_raster, open, open_one};
pub use part::Part;
pub use patch::{Patch, Source, check_seed_bands};
pub use scene::Scene;
pub use write::{RasterValue, RasterWriter};
