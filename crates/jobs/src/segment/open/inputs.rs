//! A picture and the rasters that lie over it, all on one grid.

use seg_core::tiles::Tiling;
use seg_core::{Shape, Window};
use vqseg_io::memory;
use vqseg_io::raster::{Band, Layout, Source};

use super::{Piece, Rasters};
use crate::Result;
use crate::scene::Reading;

/// What a job reads.
pub struct Inputs<'a> {
    pub sources: Rasters<Box<dyn Source + 'a>>,
    pub layout: Layout,
    /// What is known of each band in use.
    pub bands: Vec<Band>,
    /// How the picture is read, with what was decided of it.
    pub reading: Reading,
    /// The name and the bands of each of the sources' measures.
    pub measured: Vec<Measured>,
    /// The row and column of the scene at which the layout begins, once it is clipped.
    pub corner: [usize; 2],
}

pub struct Measured {
    pub name: String,
    pub bands: Vec<Band>,
}

impl Inputs<'_> {
    pub fn shape(&self) -> Shape {
        self.layout.size.into()
    }

    /// The bytes that a pixel takes once it is read.
    pub fn pixel_bytes(&self) -> usize {
        let Rasters { picture, initial, boundaries, lines, edges, seeds, .. } = &self.sources;
        let labels = [initial, boundaries, seeds].into_iter().flatten().count();
        let values = [picture].into_iter().chain(lines).chain(edges);
        let of_values: usize = values.map(|source| source.bands() * source.number_type().size()).sum();
        of_values + size_of::<bool>() + labels * size_of::<u32>()
    }

    /// All the rasters.
    pub fn all(&self) -> Rasters<&dyn Source> {
        let Ok(all) = self.sources.try_map(|source| Ok::<_, std::convert::Infallible>(&**source as &dyn Source));
        all
    }

    /// The rasters that merging needs.
    pub fn for_merging(&self) -> Rasters<&dyn Source> {
        Rasters { measures: Vec::new(), features: None, ..self.all() }
    }

    /// The raster that tells in which feature of the boundaries, or else of the initial partition, a pixel lies.
    pub fn features(&self) -> Option<&dyn Source> {
        let Rasters { features, boundaries, initial, .. } = self.all();
        features.or(boundaries).or(initial).filter(|labels| labels.bands() == 1)
    }

    pub fn read(&self, window: &Window) -> Result<Piece<'_>> {
        Piece::new(self.for_merging().try_map(|&source| source.read(window))?)
    }

    /// A source's valid values in a few small windows, where the picture's mask leaves them in.
    pub fn probe(&self, source: &dyn Source) -> Result<Vec<f32>> {
        /// The windows with values that are enough to tell what kind of values a raster holds.
        const WINDOWS: usize = 9;
        let mut values = Vec::new();
        for (density, windows) in Tiling::new(self.shape(), None)?.samples().enumerate() {
            // A denser set is needed only where few windows have values, so then all of them are looked at.
            let step = if density == 0 { (windows.len() / WINDOWS) | 1 } else { 1 };
            for window in windows.iter().step_by(step) {
                let mut patch = source.read(window)?;
                if let Some(mask) = &self.sources.mask {
                    patch.mask_by(&mask.read(window)?);
                }
                values.extend(patch.to_floats::<f32>().into_iter().filter(|value| value.is_finite()));
            }
            if !values.is_empty() {
                break;
            }
        }
        Ok(values)
    }

    /// Decodes a small compressed picture once, since tiles would read it several times.
    pub fn hold_if_small(&mut self) -> Result<()> {
        /// The most bytes that are held. The strips of a large picture take about as many.
        const SMALL: u64 = 128 << 20;
        let picture = &self.sources.picture;
        let bytes = memory::product(&[self.shape().pixels(), picture.bands(), picture.number_type().size()]);
        if picture.block_rows().is_some_and(|rows| rows > 1) && bytes <= SMALL {
            self.sources.picture = Box::new(picture.read(&self.shape().whole())?.into_owned());
        }
        Ok(())
    }
}
