//! The record of the merges so far.

use super::chunked::Chunked;
use super::queue::Key;
use crate::machine::memory::{filled, with_huge_pages};
use crate::{Error, Shape, Tree, TreeParts};

/// One merge, by the roots of its two regions.
struct Step {
    key: Key,
    kept: u32,
    absorbed: u32,
}

pub(super) struct Log(Chunked<Step>);

impl Log {
    pub fn new() -> Self {
        Self(Chunked::new())
    }

    #[inline(always)]
    pub fn push(&mut self, kept: u32, absorbed: u32, key: Key) {
        self.0.push(Step { key, kept, absorbed });
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Makes the tree of the logged merges. `parents` must give each node's root within the initial regions. The first
    /// `forced` merges removed undersized regions.
    pub fn into_tree(self, mut parents: Vec<u32>, forced: usize) -> Result<Tree, Error> {
        let mut steps = filled(0, parents.len())?;
        let mut costs = with_huge_pages(self.len())?;
        for Step { key, kept, absorbed } in self.0.into_chunks().flatten() {
            costs.push(key.cost());
            parents[absorbed as usize] = kept;
            steps[absorbed as usize] = costs.len() as u32;
        }
        Ok(Tree::assemble(TreeParts { shape: Shape::plane(1, parents.len()), parents, steps, costs, forced }))
    }
}
