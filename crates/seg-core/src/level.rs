//! One partition of a picture.

use petgraph::graph::UnGraph;
use petgraph::visit::{EdgeRef, IntoEdgeReferences};
use rustc_hash::FxHashMap;

use crate::error::check_length;
use crate::grid::Grid;
use crate::{Error, Settings, Shape};

/// A label for each pixel. Labels run from 1, in raster order of each region's first pixel, and 0 is nodata.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub(crate) shape: Shape,
    pub(crate) labels: Vec<u32>,
    pub(crate) regions: usize,
}

impl Level {
    /// From any labels in raster order, which are numbered anew. 0 stays nodata.
    pub fn from_labels(shape: Shape, mut labels: Vec<u32>) -> Result<Self, Error> {
        check_length("the label raster", labels.len(), shape.pixels())?;
        let mut numbers = FxHashMap::from_iter([(0, 0)]);
        for run in labels.chunk_by_mut(|a, b| a == b) {
            let next = numbers.len() as u32;
            run.fill(*numbers.entry(run[0]).or_insert(next));
        }
        Ok(Self { shape, labels, regions: numbers.len() - 1 })
    }

    /// The picture's size.
    pub fn shape(&self) -> Shape {
        self.shape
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
        for edge in Grid::new(self.shape, None, &Settings::default()).edge_references() {
            let (a, b) = (self.labels[edge.source() as usize], self.labels[edge.target() as usize]);
            if a != b && a.min(b) > 0 {
                let (low, high) = (a.min(b) - 1, a.max(b) - 1);
                let edge = *edges.entry((low, high)).or_insert_with(|| graph.add_edge(low.into(), high.into(), 0.0));
                graph[edge] += 1.0;
            }
        }
        graph
    }

    /// Splits each region of a flat level into the pieces that are connected through sides.
    pub(crate) fn pieces(&self) -> Self {
        let (labels, columns) = (&self.labels, self.shape.columns);
        let mut sets = petgraph::unionfind::UnionFind::<u32>::new(labels.len());
        for pixel in 0..labels.len() {
            for back in
                [(pixel % columns > 0).then_some(1), (pixel >= columns).then_some(columns)].into_iter().flatten()
            {
                if labels[pixel] == labels[pixel - back] {
                    sets.union((pixel - back) as u32, pixel as u32);
                }
            }
        }
        let (mut pieces, mut regions) = (vec![0; labels.len()], 0);
        for pixel in (0..labels.len()).filter(|&pixel| labels[pixel] > 0) {
            let set = sets.find_mut(pixel as u32) as usize;
            if pieces[set] == 0 {
                regions += 1;
                pieces[set] = regions;
            }
            pieces[pixel] = pieces[set];
        }
        Self { shape: self.shape, labels: pieces, regions: regions as usize }
    }
}
