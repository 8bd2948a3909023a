//! What the merge loop is given: a graph, what its nodes hold, and when to stop.

use crate::criterion::Border;
use crate::picture::grid::Grid;
use crate::picture::values::Values;
use crate::{Observer, Settings};

/// Nodes, numbered from 0, and the borders between them.
pub(crate) trait Graph<B>: Sync {
    fn nodes(&self) -> usize;

    /// A node's neighbours, each with their border. They must ascend if any node starts alone.
    fn links(&self, node: u32) -> impl Iterator<Item = (u32, B)>;

    /// How far from a node, in number, its distant neighbours usually are. The stride only guides prefetching.
    fn stride(&self) -> usize {
        0
    }
}

impl<B: Border> Graph<B> for Grid<'_> {
    fn nodes(&self) -> usize {
        self.shape.pixels()
    }

    #[inline(always)]
    fn links(&self, pixel: u32) -> impl Iterator<Item = (u32, B)> {
        Grid::links(self, pixel)
    }

    fn stride(&self) -> usize {
        self.shape.columns
    }
}

/// A graph as one list of links, grouped by node.
pub(crate) struct StoredGraph<B> {
    /// Where each node's links begin, and then their total.
    starts: Vec<usize>,
    links: Vec<(u32, B)>,
}

impl<B: Border> StoredGraph<B> {
    /// Builds the graph from a list of (node, node, border). A pair of nodes may come more than once.
    pub fn new(nodes: usize, borders: &[(u32, u32, B)]) -> Self {
        // A counting sort: each entry counts down from the end of its node's links to their start.
        let mut starts = vec![0; nodes + 1];
        for &(a, b, _) in borders {
            starts[a as usize] += 1;
            starts[b as usize] += 1;
        }
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        let mut links = vec![(0, B::default()); starts[nodes]];
        for &(a, b, border) in borders {
            for (from, to) in [(a, b), (b, a)] {
                starts[from as usize] -= 1;
                links[starts[from as usize]] = (to, border);
            }
        }
        Self { starts, links }
    }
}

impl<B: Border> Graph<B> for StoredGraph<B> {
    fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    fn links(&self, node: u32) -> impl Iterator<Item = (u32, B)> {
        self.links[self.starts[node as usize]..self.starts[node as usize + 1]].iter().copied()
    }
}

/// What the nodes hold.
pub(crate) struct Nodes<'a> {
    /// A row of values for each node. There are none where merging starts from whole [states](super::merge_regions).
    pub values: &'a Values<'a>,
    /// For each band, what its sums are measured from.
    pub origin: Vec<f64>,
    /// False for nodes that take no part. The graph must have no links to them.
    pub valid: Option<&'a [bool]>,
    /// For each node, the seed of its initial region, or 0. The list is empty if there are no seeds.
    pub seeds: &'a [u32],
    /// Pairs of nodes that no region may hold both of. Each must be an initial region.
    pub rivals: &'a [[u32; 2]],
}

impl<'a> Nodes<'a> {
    /// Nodes for a start from whole states, which needs no values.
    pub fn without_values(bands: usize, valid: Option<&'a [bool]>) -> Self {
        static NOTHING: Values = Values::U8(std::borrow::Cow::Borrowed(&[]));
        Self { values: &NOTHING, origin: vec![0.0; bands], valid, seeds: &[], rivals: &[] }
    }

    #[inline(always)]
    pub fn is_valid(&self, node: u32) -> bool {
        self.valid.is_none_or(|valid| valid[node as usize])
    }
}

/// When merging stops, and who hears of its progress.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    /// Regions with fewer pixels than this are merged away first, whatever that costs.
    pub min_size: usize,
    /// After the undersized regions are gone, merging ends before the first merge that costs more than this.
    pub max_cost: f64,
    pub observer: Option<Observer<'a>>,
}

impl<'a> Limits<'a> {
    /// The limits for merging to the end.
    pub fn of(settings: &Settings<'a>) -> Self {
        Self { min_size: settings.min_size, max_cost: f64::INFINITY, observer: settings.observer }
    }
}
