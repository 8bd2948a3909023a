//! One partition of a picture.

use ndarray::{ArrayView3, ArrayViewD, AsArray, Axis, Dimension};
use petgraph::graph::UnGraph;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::error::check_length;
use crate::picture::grid::Grid;
use crate::picture::on_grid;
use crate::tree::adjacency::borders;
use crate::{Error, Picture, Settings, Shape};

/// A label for each pixel. Labels run from 1, in raster order of each region's first pixel, and 0 is nodata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub(crate) shape: Shape,
    pub(crate) labels: Vec<u32>,
    pub(crate) regions: usize,
}

impl Level {
    /// A level from any labels in raster order, which are numbered anew. 0 stays nodata.
    pub fn from_labels(shape: Shape, mut labels: Vec<u32>) -> Result<Self, Error> {
        check_length("the label raster", labels.len(), shape.pixels())?;
        let regions = renumber(&mut labels).len() - 1;
        Ok(Self { shape, labels, regions })
    }

    /// A level from an array of any labels, which must have this shape. They are numbered anew, and 0 stays nodata.
    pub fn from_array<'a, D: Dimension>(shape: Shape, labels: impl AsArray<'a, u32, D>) -> Result<Self, Error> {
        Self::from_labels(shape, on_grid("the label raster", labels.into(), shape)?.into_owned())
    }

    /// The picture's size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The labels as (rows, columns), or for a volume as (depth, rows, columns).
    pub fn array(&self) -> ArrayViewD<'_, u32> {
        let array =
            ArrayView3::from_shape(self.shape.sizes(), &self.labels).expect("a level has a label for each pixel");
        if self.shape.depth == 1 { array.remove_axis(Axis(0)).into_dyn() } else { array.into_dyn() }
    }

    /// The labels in raster order.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// The labels in raster order.
    pub fn into_labels(self) -> Vec<u32> {
        self.labels
    }

    /// The number of regions, which is also the highest label.
    pub fn regions(&self) -> usize {
        self.regions
    }

    /// The level with each label replaced by its entry in `lookup`, which must keep the labels in raster order. An entry
    /// of 0 leaves a region out.
    pub fn relabelled(mut self, lookup: &[u32]) -> Self {
        self.labels.iter_mut().for_each(|label| *label = lookup[*label as usize]);
        Self { regions: lookup.iter().copied().max().unwrap_or(0) as usize, ..self }
    }

    /// For each label, and 0 for 0, the label that holds its region in a coarser level.
    pub fn parents(&self, coarser: &Self) -> Vec<u32> {
        let mut parents = vec![0; self.regions + 1];
        self.labels.iter().zip(&coarser.labels).for_each(|(&label, &parent)| parents[label as usize] = parent);
        parents
    }

    /// Which regions share a side. Node k has the label k + 1, and an edge holds the length of the border in pixels.
    pub fn adjacency(&self) -> UnGraph<u32, f64> {
        let mut graph = UnGraph::with_capacity(self.regions, 3 * self.regions);
        (1..=self.regions as u32).for_each(|label| _ = graph.add_node(label));
        let mut edges = FxHashMap::default();
        let grid = Grid::open(self.shape, self.shape.depth > 1, &Settings::default());
        for (high, low, length) in borders::<f32>(&grid, &self.labels, self.regions) {
            let edge = *edges.entry((low, high)).or_insert_with(|| graph.add_edge(low.into(), high.into(), 0.0));
            graph[edge] += f64::from(length);
        }
        graph
    }

    /// Checks that the level has the picture's shape, and labels no missing pixel.
    pub(crate) fn check_against(&self, picture: &Picture) -> Result<(), Error> {
        let labels_nodata = |valid: &[bool]| valid.iter().zip(&self.labels).any(|(&valid, &label)| !valid && label > 0);
        if self.shape != picture.shape {
            return Err(Error::Shape {
                what: "the level",
                found: self.shape.sizes().into(),
                expected: picture.shape.sizes().into(),
            });
        }
        if picture.valid.as_deref().is_some_and(labels_nodata) { Err(Error::OtherPicture) } else { Ok(()) }
    }

    /// A level from a union-find forest. Each pixel's entry is an earlier pixel of its region or, for a root, at least
    /// its own index.
    pub(crate) fn of_forest(picture: &Picture, forest: Vec<u32>) -> Self {
        // The forest becomes the labels in place: a parent's label is known before its children ask for it.
        let mut labels = forest;
        let mut regions = 0;
        for pixel in 0..labels.len() {
            let parent = (labels[pixel] as usize).min(pixel);
            let is_valid = picture.is_valid(pixel);
            regions += u32::from((parent == pixel) & is_valid);
            // Every pixel is labelled as if it were a root, and then copies its parent's label: no branch to
            // mispredict.
            labels[pixel] = regions * u32::from(is_valid);
            labels[pixel] = labels[parent];
        }
        Self { shape: picture.shape, labels, regions: regions as usize }
    }

    /// The connected pieces of equal label on a grid.
    pub(crate) fn pieces(grid: &Grid, labels: &[u32]) -> Self {
        // Runs along a line are far fewer than pixels, so runs are joined and not pixels.
        let mut runs = vec![0; labels.len()];
        let mut count = 0;
        for (labels, runs) in labels.chunks_exact(grid.shape.columns).zip(runs.chunks_exact_mut(grid.shape.columns)) {
            // The label before a line differs from its first, so that each line begins a new run.
            let mut before = !labels[0];
            for (&label, run) in labels.iter().zip(runs) {
                count += u32::from(label != before);
                before = label;
                *run = if label == 0 { 0 } else { count };
            }
        }
        let mut sets = UnionFind::<u32>::new(count as usize + 1);
        let mut meetings = vec![[0; 2]; grid.shape.columns + 1];
        grid.for_each_pair(|step, pixels| {
            if step.direction[..2] == [0, 0] {
                return;
            }
            let mut found = 0;
            let mut before = [0; 2];
            for pixel in pixels {
                let pair = [runs[pixel], runs[step.from(pixel)]];
                // Every pair is written down, and the count moves on only past a new meeting: no branch to mispredict.
                meetings[found] = pair;
                found += usize::from((labels[pixel] == labels[step.from(pixel)]) & (pair != before));
                before = pair;
            }
            meetings[..found].iter().for_each(|&[a, b]| _ = sets.union(a, b));
        });

        let mut numbers = vec![0; count as usize + 1];
        let mut regions = 0;
        for line in runs.chunks_exact_mut(grid.shape.columns) {
            for run in line.chunk_by_mut(|a, b| a == b).filter(|run| run[0] > 0) {
                let number = &mut numbers[sets.find_mut(run[0]) as usize];
                if *number == 0 {
                    regions += 1;
                    *number = regions;
                }
                run.fill(*number);
            }
        }
        Self { shape: grid.shape, labels: runs, regions: regions as usize }
    }
}

/// Numbers labels from 1 as they first appear, leaving 0 as it is. Returns the old label of each new one.
pub(crate) fn renumber(labels: &mut [u32]) -> Vec<u32> {
    let mut numbers = FxHashMap::from_iter([(0, 0)]);
    let mut old = vec![0];
    for run in labels.chunk_by_mut(|a, b| a == b) {
        let number = *numbers.entry(run[0]).or_insert_with(|| {
            old.push(run[0]);
            old.len() as u32 - 1
        });
        run.fill(number);
    }
    old
}
