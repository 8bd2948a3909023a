//! A tree with what is needed to use it again later.

use crate::{Error, Picture, Recipe, Tree};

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
    /// Checks that the tree was made from this picture, and with each label raster that is given.
    pub fn check(&self, picture: &Picture, initial: Option<&[u32]>, boundaries: Option<&[u32]>) -> Result<(), Error> {
        if self.picture != picture.fingerprint() {
            return Err(Error::OtherPicture);
        }
        Recipe::default().with_rasters(initial, boundaries).check_against(&self.recipe)
    }

    /// Checks that refining will respect the boundaries that merging did.
    pub fn check_refining(&self, boundaries: Option<&[u32]>) -> Result<(), Error> {
        if self.recipe.boundaries.is_some() && boundaries.is_none() { Err(Error::NoBoundaries) } else { Ok(()) }
    }
}
