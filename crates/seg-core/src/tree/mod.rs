//! The record of all merges, and cuts through it.

pub(crate) mod adjacency;
pub(crate) mod cut;
pub(crate) mod level;
pub(crate) mod refine;

use crate::machine::memory::{with_huge_pages, zeros};
use crate::{Error, Level, MAX_PIXELS, Shape};

/// The parent of a nodata pixel.
pub(crate) const NODATA: u32 = u32::MAX;

/// A tree as plain arrays, for storing it. A region is named by its first pixel in raster order.
#[derive(Debug, Clone, PartialEq)]
pub struct TreeParts {
    /// The picture's size.
    pub shape: Shape,
    /// For each pixel that names a region, the region that absorbed it: always an earlier pixel. The entry is the pixel
    /// itself if nothing absorbed it, and `u32::MAX` for nodata. Within an initial region, it is that region's name.
    pub parents: Vec<u32>,
    /// For each pixel, the merge at which its parent absorbed it, counting from 1. The step is 0 within the initial
    /// partition.
    pub steps: Vec<u32>,
    /// The cost of each merge, in order.
    pub costs: Vec<f64>,
    /// How many of the first merges every cut includes, because they remove undersized regions.
    pub forced: usize,
}

/// Where to cut a tree.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Cut {
    /// The level with this many regions, or with the nearest count that the tree has.
    Count(usize),
    /// The level before the first merge that costs more than this limit.
    MaxCost(f64),
}

/// One merge. Initial regions are numbered from 0 in raster order, and each merge makes the next number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Merge {
    /// The two regions.
    pub regions: [u32; 2],
    /// The cost of the merge.
    pub cost: f64,
}

/// Every merge, from the initial partition to one region for each island. Costs do not always rise along it.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    parts: TreeParts,
    islands: usize,
}

impl Tree {
    /// A tree of arrays that are known to be sound.
    pub(crate) fn assemble(parts: TreeParts) -> Self {
        let islands = (0..).zip(&parts.parents).filter(|(pixel, parent)| pixel == *parent).count();
        Self { parts, islands }
    }

    /// The tree with its nodes laid out as the pixels of a picture.
    pub(crate) fn reshaped(mut self, shape: Shape) -> Self {
        self.parts.shape = shape;
        self
    }

    /// Turns a tree of one row of regions into a tree over pixels. `labels` count the regions from 1, in raster order.
    pub(crate) fn over_pixels(&self, shape: Shape, labels: Vec<u32>) -> Self {
        let mut parents = labels;
        let mut steps = zeros(parents.len());
        // The first pixel of each label that has been met.
        let mut firsts = vec![NODATA];
        for (pixel, entry) in parents.iter_mut().enumerate() {
            let label = *entry as usize;
            if label < firsts.len() {
                *entry = firsts[label];
            } else {
                // A region's first pixel stands for it, and so takes its step and its parent.
                firsts.push(pixel as u32);
                steps[pixel] = self.parts.steps[label - 1];
                *entry = firsts[self.parts.parents[label - 1] as usize + 1];
            }
        }
        let parts = TreeParts { shape, parents, steps, costs: self.parts.costs.clone(), forced: self.parts.forced };
        Self { parts, islands: self.islands }
    }

    /// Checks stored arrays, and makes a tree of them.
    pub fn from_parts(parts: TreeParts) -> Result<Self, Error> {
        let TreeParts { shape, parents, steps, costs, forced } = &parts;
        if [parents.len(), steps.len()] != [shape.pixels(); 2] || shape.pixels() > MAX_PIXELS || *forced > costs.len() {
            return Err(Error::DamagedTree("its arrays differ in size"));
        }
        let is_absorbed = |pixel: usize| (parents[pixel] as usize) < pixel;
        let mut seen = vec![false; costs.len()];
        for (pixel, (&parent, &step)) in parents.iter().zip(steps).enumerate() {
            let parent_was_a_region = || match parent as usize {
                parent if is_absorbed(parent) => steps[parent] > step,
                parent => parents[parent] != NODATA,
            };
            let mut claim_step = || match seen.get_mut(step as usize - 1) {
                Some(seen) => !std::mem::replace(seen, true),
                None => false,
            };
            // Each merge must absorb exactly one region.
            let is_sound = if is_absorbed(pixel) {
                parent_was_a_region() && (step == 0 || claim_step())
            } else {
                step == 0 && (parent == NODATA || parent as usize == pixel)
            };
            if !is_sound {
                return Err(Error::DamagedTree("a merge is out of order"));
            }
        }
        if seen.contains(&false) {
            return Err(Error::DamagedTree("a merge is missing"));
        }
        let tree = Self::assemble(parts);
        if tree.islands > 0 { Ok(tree) } else { Err(Error::NoPixels) }
    }

    /// The tree's arrays.
    pub fn parts(&self) -> &TreeParts {
        &self.parts
    }

    /// The picture's size.
    pub fn shape(&self) -> Shape {
        self.parts.shape
    }

    /// The number of valid pixels.
    pub fn pixels(&self) -> u64 {
        self.parts.parents.iter().filter(|&&parent| parent != NODATA).count() as u64
    }

    /// The cost of each merge, in order.
    pub fn costs(&self) -> &[f64] {
        &self.parts.costs
    }

    /// The fewest and the most regions that a cut can have.
    pub fn counts(&self) -> std::ops::RangeInclusive<usize> {
        self.islands..=self.islands + self.parts.costs.len() - self.parts.forced
    }

    /// The number of regions at a cut.
    pub fn count_at(&self, cut: Cut) -> usize {
        let (fewest, most) = self.counts().into_inner();
        match cut {
            Cut::Count(count) => count.clamp(fewest, most),
            Cut::MaxCost(limit) => {
                most - self.parts.costs[self.parts.forced..].iter().take_while(|&&cost| cost <= limit).count()
            }
        }
    }

    /// The regions at a cut, in one pass over the pixels.
    pub fn cut(&self, cut: Cut) -> Level {
        self.after(self.merges_before(cut))
    }

    /// The initial partition, before any merge.
    pub fn initial(&self) -> Level {
        self.after(0)
    }

    /// The regions after the first `merges` merges.
    fn after(&self, merges: usize) -> Level {
        let TreeParts { shape, parents, steps, .. } = &self.parts;
        // A cut cannot fail, so if no room can be reserved the list grows in the ordinary way.
        let mut labels: Vec<u32> = with_huge_pages(parents.len()).unwrap_or_default();
        let mut regions = 0;
        for (&parent, &step) in parents.iter().zip(steps) {
            // Only earlier pixels have a label yet, so a root and nodata find none.
            let label = match labels.get(parent as usize) {
                Some(&label) if step as usize <= merges => label,
                _ if parent == NODATA => 0,
                _ => {
                    regions += 1;
                    regions
                }
            };
            labels.push(label);
        }
        Level { shape: *shape, labels, regions: regions as usize }
    }

    /// The merges in order. Region k of them has the label k + 1 in [`initial`](Self::initial).
    pub fn merges(&self) -> Vec<Merge> {
        self.merges_after(0)
    }

    /// The merges that follow a cut. Region k of them has the label k + 1 in that cut.
    pub fn merges_above(&self, cut: Cut) -> Vec<Merge> {
        self.merges_after(self.merges_before(cut))
    }

    fn merges_before(&self, cut: Cut) -> usize {
        self.parts.costs.len() - (self.count_at(cut) - self.islands)
    }

    /// For each merge after the first `done`, in order, the pixel that names the region which it absorbed.
    pub(crate) fn absorbed_after(&self, done: usize) -> Vec<usize> {
        let mut absorbed = vec![0; self.parts.costs.len() - done];
        for (pixel, &step) in self.parts.steps.iter().enumerate().filter(|&(_, &step)| step as usize > done) {
            absorbed[step as usize - done - 1] = pixel;
        }
        absorbed
    }

    fn merges_after(&self, done: usize) -> Vec<Merge> {
        let TreeParts { parents, costs, .. } = &self.parts;
        let Level { labels: mut numbers, regions: mut next, .. } = self.after(done);
        let merge = |(pixel, &cost): (usize, &f64)| {
            next += 1;
            let kept = std::mem::replace(&mut numbers[parents[pixel] as usize], next as u32);
            Merge { regions: [kept - 1, numbers[pixel] - 1], cost }
        };
        self.absorbed_after(done).into_iter().zip(&costs[done..]).map(merge).collect()
    }
}
