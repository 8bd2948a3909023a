//! Where a raster lies on the earth.
//!
//! A reference system is never guessed. Where a file says more than is understood here, it is [`Crs::Unknown`].
#![cfg_attr(not(feature = "tiff"), allow(dead_code, reason = "only TIFF has keys to read"))]

mod crs;
mod definition;
mod georeference;
mod ground;
mod keys;
mod wkt;

pub use crs::Crs;
#[cfg(feature = "tiff")]
pub(crate) use georeference::GeoTags;
pub use georeference::Georeference;
pub use ground::Ground;
#[cfg(feature = "tiff")]
pub(crate) use keys::GeoKeys;
