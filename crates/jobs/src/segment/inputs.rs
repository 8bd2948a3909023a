//! A picture and the rasters that lie over it, from files or from anywhere else.

use std::path::PathBuf;

use ndarray::{Array3, Ix4};
use seg_core::{Picture, Recipe, Shape, Window};
use vqseg_io::raster::{Layout, Patch, Scene, SceneOptions, Source};
use vqseg_io::{Notice, memory, typed};

use super::Options;
use crate::{Context, Error, Result};

/// Something for each raster of a job.
#[derive(Debug, Clone)]
pub struct Rasters<T> {
    /// The values.
    pub picture: T,
    /// Pixels are left out where it is 0.
    pub mask: Option<T>,
    /// Labels to start from. Missing pixels start alone.
    pub initial: Option<T>,
    /// Labels whose borders no region crosses.
    pub boundaries: Option<T>,
}

impl<T> Rasters<T> {
    /// With nothing over the picture.
    pub fn new(picture: T) -> Self {
        Self { picture, mask: None, initial: None, boundaries: None }
    }

    /// Makes something else of each.
    pub fn try_map<'a, U, E>(&'a self, make: impl Fn(&'a T) -> Result<U, E>) -> Result<Rasters<U>, E> {
        Ok(Rasters {
            picture: make(&self.picture)?,
            mask: self.mask.as_ref().map(&make).transpose()?,
            initial: self.initial.as_ref().map(&make).transpose()?,
            boundaries: self.boundaries.as_ref().map(&make).transpose()?,
        })
    }
}

/// What a job reads.
pub struct Inputs<'a> {
    /// Each must have the layout's size.
    pub sources: Rasters<Box<dyn Source + 'a>>,
    /// The grid, which the outputs get too.
    pub layout: Layout,
}

impl Inputs<'_> {
    pub(super) fn open(options: &Options, recipe: &Recipe, context: &Context) -> Result<Self> {
        let how = SceneOptions {
            bands: recipe.bands.clone(),
            nodata: options.nodata,
            volume: recipe.volume == Some(true),
            colours: options.colors,
        };
        let scene = Scene::open(&options.inputs, &how)?;
        let report = |notices: &[Notice]| notices.iter().for_each(|notice| context.notice(notice.clone()));
        report(scene.notices());
        let overlay = |path: &Option<PathBuf>| -> Result<Option<Box<dyn Source>>> {
            let Some(path) = path else { return Ok(None) };
            let overlay = scene.overlay(path)?;
            report(overlay.notices());
            Ok(Some(Box::new(overlay)))
        };
        Ok(Self {
            layout: scene.layout().clone(),
            sources: Rasters {
                mask: overlay(&options.mask)?,
                initial: overlay(&options.initial)?,
                boundaries: overlay(&options.boundaries)?,
                picture: if options.tiled { held_if_small(scene)? } else { Box::new(scene) },
            },
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        let expected = self.layout.size;
        let fits = |source: &dyn Source| match source.size() {
            found if found == expected => Ok(()),
            found => Err(seg_core::Error::Shape { what: "a raster", found: found.into(), expected: expected.into() }),
        };
        self.sources.try_map(|source| fits(&**source))?;
        match self.bands() {
            _ if self.shape().pixels() == 0 => Err(seg_core::Error::NoPixels.into()),
            1..=seg_core::MAX_BANDS => Ok(()),
            bands => Err(seg_core::Error::Bands(bands).into()),
        }
    }

    pub(super) fn shape(&self) -> Shape {
        self.layout.size.into()
    }

    pub(super) fn bands(&self) -> usize {
        self.sources.picture.bands()
    }

    /// The bytes that a pixel takes once it is read.
    pub(super) fn pixel_bytes(&self) -> usize {
        let labels = [&self.sources.initial, &self.sources.boundaries].into_iter().flatten().count();
        self.bands() * self.sources.picture.number_type().size() + size_of::<bool>() + labels * size_of::<u32>()
    }

    pub(super) fn read(&self, window: &Window) -> Result<Piece<'_>> {
        Piece::new(self.sources.try_map(|source| source.read(window))?)
    }
}

/// Tiles read the picture several times, which for a small compressed one is worth saving.
fn held_if_small(scene: Scene) -> Result<Box<dyn Source>> {
    /// About what the strips of a large one take.
    const SMALL: u64 = 128 << 20;
    let shape = Shape::from(scene.size());
    let bytes = memory::product(&[shape.pixels(), scene.bands(), scene.number_type().size()]);
    let is_compressed = scene.block_rows().is_some_and(|rows| rows > 1);
    Ok(if is_compressed && bytes <= SMALL {
        Box::new(scene.read(&shape.whole())?.into_owned())
    } else {
        Box::new(scene)
    })
}

/// One window of all the rasters, ready to be merged.
#[derive(Debug)]
pub struct Piece<'a> {
    pub(super) patch: Patch<'a>,
    initial: Option<Array3<u32>>,
    boundaries: Option<Array3<u32>>,
}

impl<'a> Piece<'a> {
    /// Applies the mask, and numbers the labels.
    pub fn new(Rasters { mut picture, mask, initial, boundaries }: Rasters<Patch<'a>>) -> Result<Self> {
        mask.iter().for_each(|mask| picture.mask_by(mask));
        let labels = |patch: Option<Patch>| patch.map(|patch| patch.to_labels()).transpose();
        Ok(Self { patch: picture.in_order(), initial: labels(initial)?, boundaries: labels(boundaries)? })
    }

    /// As the core takes it.
    pub fn picture(&self) -> Result<Picture<'_>> {
        let mut picture = picture_of(&self.patch)?;
        picture = self.initial.iter().try_fold(picture, Picture::with_initial)?;
        Ok(self.boundaries.iter().try_fold(picture, Picture::with_boundaries)?)
    }
}

pub(super) fn picture_of<'a>(patch: &'a Patch) -> Result<Picture<'a>, Error> {
    let picture = typed!(&patch.values, |values| Picture::volume(values.view().into_dimensionality::<Ix4>()?))?;
    Ok(patch.valid.iter().try_fold(picture, |picture, valid| picture.masked(valid.view()))?)
}
