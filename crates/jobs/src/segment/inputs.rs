//! A picture and the rasters that lie over it, from files or from anywhere else.

use ndarray::{Array3, Ix4};
use seg_core::tiles::Tiling;
use seg_core::{Picture, Shape, Window};
use vqseg_io::raster::{Layout, Mosaic, Patch, Scaling, SceneOptions, Source};
use vqseg_io::{Array, Notice, memory, typed};

use super::Options;
use super::layers::clip_on;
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
    /// The [bits](seg_core::line_bits) of lines that no region crosses.
    pub lines: Option<T>,
    /// An edge map.
    pub edges: Option<T>,
    /// Labels of which no region holds two.
    pub seeds: Option<T>,
    /// Rasters that are only measured.
    pub measures: Vec<T>,
}

impl<T> Rasters<T> {
    /// With nothing over the picture.
    pub fn new(picture: T) -> Self {
        let measures = Vec::new();
        Self { picture, mask: None, initial: None, boundaries: None, lines: None, edges: None, seeds: None, measures }
    }

    /// Makes something else of each.
    pub fn try_map<'a, U, E>(&'a self, make: impl Fn(&'a T) -> Result<U, E>) -> Result<Rasters<U>, E> {
        let of = |raster: &'a Option<T>| raster.as_ref().map(&make).transpose();
        Ok(Rasters {
            picture: make(&self.picture)?,
            mask: of(&self.mask)?,
            initial: of(&self.initial)?,
            boundaries: of(&self.boundaries)?,
            lines: of(&self.lines)?,
            edges: of(&self.edges)?,
            seeds: of(&self.seeds)?,
            measures: self.measures.iter().map(&make).collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn into_map<U>(self, make: impl Fn(T) -> U) -> Rasters<U> {
        Rasters {
            picture: make(self.picture),
            mask: self.mask.map(&make),
            initial: self.initial.map(&make),
            boundaries: self.boundaries.map(&make),
            lines: self.lines.map(&make),
            edges: self.edges.map(&make),
            seeds: self.seeds.map(&make),
            measures: self.measures.into_iter().map(&make).collect(),
        }
    }
}

/// What a job reads.
pub struct Inputs<'a> {
    pub(super) sources: Rasters<Box<dyn Source + 'a>>,
    pub(super) layout: Layout,
    /// For each of the sources' measures.
    pub(super) measured: Vec<Measured>,
    /// The row and column of the scene at which the layout begins, once it is clipped.
    pub(super) corner: [usize; 2],
}

pub(super) struct Measured {
    pub name: String,
    pub scalings: Vec<Scaling>,
}

impl<'a> Inputs<'a> {
    /// Each source must have the size of the layout, which the outputs get too.
    pub fn new(sources: Rasters<Box<dyn Source + 'a>>, layout: Layout) -> Self {
        Self { sources: Rasters { measures: Vec::new(), ..sources }, layout, measured: Vec::new(), corner: [0; 2] }
    }

    /// Adds a raster to be measured in each region.
    pub fn measuring(mut self, name: &str, source: Box<dyn Source + 'a>) -> Self {
        self.sources.measures.push(source);
        self.measured.push(Measured { name: name.into(), scalings: Vec::new() });
        self
    }

    /// The scene alone.
    pub(super) fn open(options: &Options, recipe: &seg_core::Recipe, context: &Context) -> Result<Self> {
        let how = SceneOptions {
            bands: recipe.bands.clone(),
            nodata: options.nodata,
            volume: recipe.volume == Some(true),
            colours: options.colors,
        };
        let area = options.clip.as_ref().map(|path| move |grid: &Layout| Ok(clip_on(path, grid)?.1));
        let scene = Mosaic::open(&options.inputs, &how, area.as_ref().map(|area| area as _))?;
        scene.notices().iter().for_each(|notice: &Notice| context.notice(notice.clone()));
        let layout = scene.layout().clone();
        Ok(Self::new(Rasters::new(Box::new(scene)), layout))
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
        let Rasters { picture, initial, boundaries, lines, edges, seeds, .. } = &self.sources;
        let labels = [initial, boundaries, seeds].into_iter().flatten().count();
        let values = [picture].into_iter().chain(lines).chain(edges);
        values.map(|source| source.bands() * source.number_type().size()).sum::<usize>()
            + size_of::<bool>()
            + labels * size_of::<u32>()
    }

    /// The rasters that merging needs.
    pub(super) fn borrowed(&self) -> Result<Rasters<&dyn Source>> {
        Ok(Rasters { measures: Vec::new(), ..self.sources.try_map(|source| Ok::<_, Error>(&**source as &dyn Source))? })
    }

    pub(super) fn read(&self, window: &Window) -> Result<Piece<'_>> {
        Piece::new(self.borrowed()?.try_map(|&source| source.read(window))?)
    }

    /// The valid values in a few small windows of a source.
    fn probe(&self, source: &dyn Source) -> Result<Vec<f32>> {
        /// Enough windows to tell what kind of values a raster holds.
        const WINDOWS: usize = 9;
        let windows = Tiling::new(self.shape(), None)?.samples().next().unwrap_or_default();
        let mut values = Vec::new();
        for window in windows.iter().step_by((windows.len() / WINDOWS) | 1) {
            values.extend(source.read(window)?.to_floats().into_iter().filter(|value| value.is_finite()));
        }
        Ok(values)
    }

    /// Whether the picture's values seem to be shares, as the floats of a photo are.
    pub(super) fn is_from_0_to_1(&self) -> bool {
        self.probe(&*self.sources.picture).is_ok_and(|values| values.iter().all(|value| (0.0..=1.0).contains(value)))
    }

    /// Whether an edge map with a band for each axis is mostly high, as only affinities are.
    pub(super) fn has_affinities(&self) -> Result<bool> {
        let map = self.sources.edges.as_ref().unwrap_or(&self.sources.picture);
        if map.bands() != if self.shape().depth > 1 { 3 } else { 2 } {
            return Ok(false);
        }
        let values = self.probe(&**map)?;
        let top = map.number_type().white() as f32;
        let high = values.iter().filter(|&&value| (top / 2.0..=top).contains(&value)).count();
        Ok(5 * high > 3 * values.len())
    }

    /// Tiles read the picture several times, which for a small compressed one is worth saving.
    pub(super) fn hold_if_small(&mut self) -> Result<()> {
        /// About what the strips of a large one take.
        const SMALL: u64 = 128 << 20;
        let picture = &self.sources.picture;
        let bytes = memory::product(&[self.shape().pixels(), picture.bands(), picture.number_type().size()]);
        if picture.block_rows().is_some_and(|rows| rows > 1) && bytes <= SMALL {
            self.sources.picture = Box::new(picture.read(&self.shape().whole())?.into_owned());
        }
        Ok(())
    }
}

/// One window of all the rasters, ready to be merged.
#[derive(Debug)]
pub struct Piece<'a> {
    pub(super) patch: Patch<'a>,
    initial: Option<Array3<u32>>,
    boundaries: Option<Array3<u32>>,
    lines: Option<Patch<'a>>,
    edges: Option<Array<'a>>,
    seeds: Option<Array3<u32>>,
}

impl<'a> Piece<'a> {
    /// Applies the mask, and numbers the labels.
    pub fn new(rasters: Rasters<Patch<'a>>) -> Result<Self> {
        let Rasters { mut picture, mask, initial, boundaries, lines, edges, seeds, .. } = rasters;
        mask.iter().for_each(|mask| picture.mask_by(mask));
        let labels = |patch: Option<Patch>| patch.map(|patch| patch.to_labels()).transpose();
        Ok(Self {
            patch: picture.in_order(),
            initial: labels(initial)?,
            boundaries: labels(boundaries)?,
            lines: lines.map(Patch::in_order),
            edges: edges.map(|map| if map.valid.is_some() { map.to_floats().into() } else { map.in_order().values }),
            seeds: seeds.map(|seeds| seeds.to_seeds()).transpose()?,
        })
    }

    /// As the core takes it.
    pub fn picture(&self) -> Result<Picture<'_>> {
        let mut picture = picture_of(&self.patch)?;
        picture = self.initial.iter().try_fold(picture, Picture::with_initial)?;
        picture = self.boundaries.iter().try_fold(picture, Picture::with_boundaries)?;
        picture = self.seeds.iter().try_fold(picture, Picture::with_seeds)?;
        if let Some(Array::U8(lines)) = self.lines.as_ref().map(|lines| &lines.values) {
            picture = picture.with_lines(lines.as_slice().unwrap_or_default())?;
        }
        if let Some(map) = &self.edges {
            picture = typed!(map, |values| picture.with_edges(values.view().into_dimensionality::<Ix4>()?))?;
        }
        Ok(picture)
    }
}

pub(super) fn picture_of<'a>(patch: &'a Patch) -> Result<Picture<'a>, Error> {
    let picture = typed!(&patch.values, |values| Picture::volume(values.view().into_dimensionality::<Ix4>()?))?;
    Ok(patch.valid.iter().try_fold(picture, |picture, valid| picture.masked(valid.view()))?)
}
