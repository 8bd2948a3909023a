//! The hashes that tie a saved tree to its picture, and to the rasters that lie over it.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::machine::tasks::map_runs;
use crate::tree::level::renumber;
use crate::{EdgeMap, Error, Picture};

/// The number of pixels that are hashed together. Changing it would change the hashes in tree files.
const RUN: usize = 1 << 12;

/// A hash of a picture, and one of each raster that it has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Fingerprints {
    /// The hash of the shape, the valid pixels and their values, whatever their type. For a graph it is 0.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub picture: u64,
    initial: Option<u64>,
    boundaries: Option<u64>,
    lines: Option<u64>,
    seeds: Option<u64>,
    edge_map: Option<u64>,
}

impl Fingerprints {
    /// Hashes a picture and its rasters.
    pub fn of(picture: &Picture) -> Self {
        Self {
            picture: hash_of_values(picture),
            initial: picture.initial.as_deref().map(hash_of_partition),
            boundaries: picture.boundaries.as_deref().map(hash_of_partition),
            lines: picture.lines.as_deref().map(xxh3_64),
            seeds: picture.seeds.as_deref().map(hash),
            edge_map: picture.edges.as_ref().map(hash_of_edges),
        }
    }

    /// Whether the picture came with an edge map.
    pub fn has_edge_map(&self) -> bool {
        self.edge_map.is_some()
    }

    /// Whether the picture came with seeds.
    pub fn has_seeds(&self) -> bool {
        self.seeds.is_some()
    }

    /// Checks that `picture` is the one that was hashed. It may lack rasters, but each raster that it has must match
    /// its hash.
    pub fn check(&self, picture: &Picture) -> Result<(), Error> {
        let given = Self::of(picture);
        if given.picture != self.picture {
            return Err(Error::OtherPicture);
        }
        // The oldest tree files hold the hash of a partition's labels as they are, with nodata left at 0.
        let unless_hashed_plainly = |labels: Option<&[u32]>, given: Option<u64>, stored: Option<u64>| {
            if labels.map(hash) == stored { stored } else { given }
        };
        let initial = unless_hashed_plainly(picture.initial.as_deref(), given.initial, self.initial);
        let boundaries = unless_hashed_plainly(picture.boundaries.as_deref(), given.boundaries, self.boundaries);
        let rasters = [
            ("initial", initial, self.initial),
            ("boundaries", boundaries, self.boundaries),
            ("boundaries", given.lines, self.lines),
            ("seeds", given.seeds, self.seeds),
            ("edges", given.edge_map, self.edge_map),
        ];
        match rasters.into_iter().find(|(_, given, stored)| given.is_some() && given != stored) {
            Some((name, ..)) => Err(Error::Conflict(name.into())),
            None => Ok(()),
        }
    }

    /// Checks that refining `picture` will respect the boundaries, seeds and edges that merging did.
    pub fn check_refining(&self, picture: &Picture) -> Result<(), Error> {
        match self {
            Self { boundaries: Some(_), .. } if picture.boundaries.is_none() => Err(Error::NotGiven("boundaries")),
            Self { lines: Some(_), .. } if picture.lines.is_none() => Err(Error::NotGiven("boundaries")),
            Self { seeds: Some(_), .. } if picture.seeds.is_none() => Err(Error::NotGiven("seeds")),
            Self { edge_map: Some(_), .. } if picture.edges.is_none() => Err(Error::NotGiven("an edge map")),
            _ => Ok(()),
        }
    }
}

fn hash_of_values(picture: &Picture) -> u64 {
    let Picture { shape, bands, .. } = *picture;
    let zeros = vec![0.0; bands];
    let hash_run = |pixels: Range<usize>| {
        let mut wide = vec![0.0; pixels.len() * bands];
        for (pixel, out) in pixels.zip(wide.chunks_exact_mut(bands)) {
            if picture.is_valid(pixel) { picture.values.read(pixel, &zeros, out) } else { out.fill(f64::INFINITY) }
        }
        xxh3_64(bytemuck::cast_slice(&wide))
    };
    let mut hashes = map_runs(0..shape.pixels(), RUN, &hash_run);
    hashes.extend([shape.depth, shape.rows, shape.columns, bands].map(|size| size as u64));
    xxh3_64(bytemuck::cast_slice(&hashes))
}

fn hash_of_edges(map: &EdgeMap) -> u64 {
    xxh3_64(bytemuck::cast_slice(&map.strengths()))
}

/// A hash that is the same for any numbering of the labels, and whether or not one of them is marked as nodata.
fn hash_of_partition(labels: &[u32]) -> u64 {
    let mut labels: Vec<u32> = labels.iter().map(|label| label.saturating_add(1)).collect();
    renumber(&mut labels);
    hash(&labels)
}

fn hash(labels: &[u32]) -> u64 {
    xxh3_64(bytemuck::cast_slice(labels))
}
