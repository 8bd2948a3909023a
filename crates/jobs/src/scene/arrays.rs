//! Rasters that the caller holds, under names that options use in place of a file's.

use std::path::{Path, PathBuf};

use vqseg_io::geo::Georeference;
use vqseg_io::raster::{Band, Layout, PlaneAxis, Raster, Source};

/// An array, or any other source of pixels, with what it says of itself.
pub struct Array<'a> {
    /// What the options and the messages call the array.
    pub name: PathBuf,
    /// The pixels.
    pub source: &'a dyn Source,
    /// Where the pixels lie on the map.
    pub georeference: Georeference,
    /// What is known of each band. The list may be empty.
    pub bands: Vec<Band>,
}

impl<'a> Array<'a> {
    /// An array that says nothing of itself.
    pub fn new(name: impl Into<PathBuf>, source: &'a dyn Source) -> Self {
        Self { name: name.into(), source, georeference: Georeference::default(), bands: Vec::new() }
    }
}

/// The array with this name as a raster, if there is one.
pub(crate) fn held<'a>(arrays: &[Array<'a>], name: &Path, volume: bool) -> Option<Raster<'a>> {
    let array = arrays.iter().find(|array| array.name == name)?;
    let mut layout = Layout { georeference: array.georeference.clone(), ..Layout::new(array.source.size()) };
    if volume {
        layout.planes = Some(PlaneAxis::Depth);
    }
    Some(Raster::held(name, array.source, layout, array.bands.clone()))
}
