//! What the merge loop is given: a graph, what its nodes hold, and when to stop.

use crate::Observer;
use crate::criterion::Border;
use crate::values::Values;

/// Nodes, numbered from 0, and the borders between them.
pub(crate) trait Graph<B>: Sync {
    fn nodes(&self) -> usize;

    /// A node's neighbours, each with their border. They must ascend if any node starts alone.
    fn links(&self, node: u32) -> impl Iterator<Item = (u32, B)>;

    /// How far from a node, in number, its distant neighbours usually are. It only guides prefetching.
    fn stride(&self) -> usize {
        0
    }
}

/// A graph as one list of links, grouped by node.
pub(crate) struct StoredGraph<B> {
    /// Where each node's links begin, and then their total.
    starts: Vec<usize>,
    links: Vec<(u32, B)>,
}

impl<B: Border> StoredGraph<B> {
    /// From (node, node, border). A pair may come more than once.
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
    /// A row for each node. It is empty where the start gives whole [states](super::merge_regions).
    pub values: &'a Values<'a>,
    /// For each band, what its sums are measured from.
    pub origin: Vec<f64>,
    /// False for nodes that take no part. The graph must have no links to them.
    pub valid: Option<&'a [bool]>,
    /// For each node, the seed of its initial region, or 0. It is empty if there are none.
    pub seeds: &'a [u32],
    /// Pairs of nodes that no region may hold both of. Each must be an initial region.
    pub rivals: &'a [[u32; 2]],
}

impl<'a> Nodes<'a> {
    /// For a start from states.
    pub fn without_values(bands: usize, valid: Option<&'a [bool]>) -> Self {
        static NOTHING: Values = Values::U8(std::borrow::Cow::Borrowed(&[]));
        Self { values: &NOTHING, origin: vec![0.0; bands], valid, seeds: &[], rivals: &[] }
    }

    #[inline(always)]
    pub fn is_valid(&self, node: u32) -> bool {
        self.valid.is_none_or(|valid| valid[node as usize])
    }
}

/// When to stop, and whom to tell.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    /// Smaller regions are merged away first, whatever that costs.
    pub min_size: usize,
    /// Merging then ends before the first merge that costs more.
    pub max_cost: f64,
    pub observer: Option<Observer<'a>>,
}
