//! A tree with what is needed to use it again later.

use xxhash_rust::xxh3::xxh3_64;

use crate::level::renumber;
use crate::{EdgeMap, Error, Picture, Recipe, Tree};

/// What a tree file holds.
#[derive(Debug, Clone, PartialEq)]
pub struct SavedTree {
    /// The merges.
    pub tree: Tree,
    /// The [`fingerprint`](Picture::fingerprint) of its picture, or 0 for a graph.
    pub picture: u64,
    /// How it was made.
    pub recipe: Recipe,
}

impl SavedTree {
    /// Ties a tree to its picture, and to the rasters that lie over it.
    pub fn new(tree: Tree, picture: &Picture, recipe: Recipe) -> Self {
        let initial = picture.initial.as_deref().map(fingerprint_of_partition);
        let boundaries = picture.boundaries.as_deref().map(fingerprint_of_partition);
        let lines = picture.lines.as_deref().map(xxh3_64);
        let seeds = picture.seeds.as_deref().map(hash);
        let edge_map = picture.edges.as_ref().map(fingerprint_of_edges);
        Self {
            tree,
            picture: picture.fingerprint(),
            recipe: Recipe { initial, boundaries, lines, seeds, edge_map, ..recipe },
        }
    }

    /// Checks that the tree was made from this picture, and with each label raster that the picture has.
    pub fn check(&self, picture: &Picture) -> Result<(), Error> {
        if self.picture != picture.fingerprint() {
            return Err(Error::OtherPicture);
        }
        let rasters = [
            ("initial", &picture.initial, self.recipe.initial),
            ("boundaries", &picture.boundaries, self.recipe.boundaries),
        ];
        for (name, labels, stored) in rasters {
            // A file may also hold the hash of the labels with nodata left at 0.
            let fits = |labels: &[u32]| [fingerprint_of_partition(labels), hash(labels)].map(Some).contains(&stored);
            if !labels.as_deref().is_none_or(fits) {
                return Err(Error::Conflict(name));
            }
        }
        let others = [
            ("boundaries", picture.lines.as_deref().map(xxh3_64), self.recipe.lines),
            ("seeds", picture.seeds.as_deref().map(hash), self.recipe.seeds),
            ("edges", picture.edges.as_ref().map(fingerprint_of_edges), self.recipe.edge_map),
        ];
        let conflict = others.into_iter().find(|(_, given, stored)| given.is_some() && given != stored);
        conflict.map_or(Ok(()), |(name, ..)| Err(Error::Conflict(name)))
    }

    /// Checks that refining this picture will respect the boundaries, seeds and edges that merging did.
    pub fn check_refining(&self, picture: &Picture) -> Result<(), Error> {
        match &self.recipe {
            Recipe { boundaries: Some(_), .. } if picture.boundaries.is_none() => Err(Error::NotGiven("boundaries")),
            Recipe { lines: Some(_), .. } if picture.lines.is_none() => Err(Error::NotGiven("boundaries")),
            Recipe { seeds: Some(_), .. } if picture.seeds.is_none() => Err(Error::NotGiven("seeds")),
            Recipe { edge_map: Some(_), .. } if picture.edges.is_none() => Err(Error::NotGiven("an edge map")),
            _ => Ok(()),
        }
    }
}

fn fingerprint_of_edges(map: &EdgeMap) -> u64 {
    xxh3_64(bytemuck::cast_slice(&map.strengths()))
}

/// The same for any numbering, and whether or not one label is marked as nodata.
fn fingerprint_of_partition(labels: &[u32]) -> u64 {
    let mut labels: Vec<u32> = labels.iter().map(|label| label.saturating_add(1)).collect();
    renumber(&mut labels);
    hash(&labels)
}

fn hash(labels: &[u32]) -> u64 {
    xxh3_64(bytemuck::cast_slice(labels))
}
