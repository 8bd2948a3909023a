//! The rasters of a job, and one window of them as the core takes it.

use ndarray::{Array3, Ix4};
use seg_core::Picture;
use vqseg_io::raster::Patch;
use vqseg_io::{Array, typed};

use crate::Result;

/// Something for each raster of a job.
#[derive(Debug, Clone)]
pub struct Rasters<T> {
    /// The values.
    pub picture: T,
    /// A raster that is 0 where pixels are left out.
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
    /// The numbers of the features in a vector layer of boundaries, which are only measured.
    pub features: Option<T>,
    /// Rasters that are only measured.
    pub measures: Vec<T>,
}

impl<T> Rasters<T> {
    /// A picture with nothing over it.
    pub fn new(picture: T) -> Self {
        let measures = Vec::new();
        Self {
            picture,
            mask: None,
            initial: None,
            boundaries: None,
            lines: None,
            edges: None,
            seeds: None,
            features: None,
            measures,
        }
    }

    /// Makes something else of each raster.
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
            features: of(&self.features)?,
            measures: self.measures.iter().map(&make).collect::<Result<_, _>>()?,
        })
    }
}

/// One window of all the rasters, ready to be merged.
#[derive(Debug)]
pub struct Piece<'a> {
    pub patch: Patch<'a>,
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
            edges: edges
                .map(|map| if map.valid.is_some() { map.to_floats::<f32>().into() } else { map.in_order().values }),
            seeds: seeds.map(|seeds| seeds.to_seeds()).transpose()?,
        })
    }

    /// The window as the core takes it.
    pub fn picture(&self) -> Result<Picture<'_>> {
        let mut picture = picture_of(&self.patch)?;
        picture = self.initial.iter().try_fold(picture, Picture::with_initial)?;
        picture = self.boundaries.iter().try_fold(picture, Picture::with_boundaries)?;
        picture = self.seeds.iter().try_fold(picture, Picture::with_seeds)?;
        if let Some(Array::U8(lines)) = self.lines.as_ref().map(|lines| &lines.values) {
            picture = picture.with_lines(lines.as_slice().expect("the lines were put in standard order"))?;
        }
        if let Some(map) = &self.edges {
            picture = typed!(map, |values| picture.with_edges(values.view().into_dimensionality::<Ix4>()?))?;
        }
        Ok(picture)
    }
}

/// A patch as the core takes it.
pub fn picture_of<'a>(patch: &'a Patch) -> Result<Picture<'a>> {
    let picture = typed!(&patch.values, |values| Picture::volume(values.view().into_dimensionality::<Ix4>()?))?;
    Ok(patch.valid.iter().try_fold(picture, |picture, valid| picture.masked(valid.view()))?)
}
