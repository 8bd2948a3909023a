//! The method exactly as the paper gives it: a region adjacency graph, and a priority queue of every C_ij.
//!
//! Read this first. [`merge_tree`](crate::merge_tree) makes the same merges several times as fast, and is tested
//! against it.
//!
//! ```
//! use ndarray::array;
//! use seg_core::criterion::Variance;
//! use seg_core::stepwise::Stepwise;
//! use seg_core::{Level, Picture, Settings};
//!
//! let grey = array![[0_u8, 10, 1]];
//! let picture = Picture::grey(grey.view())?;
//! let pixels = Level::from_labels(picture.shape(), vec![1, 2, 3])?;
//! let criterion = Variance { weights: vec![1.0] };
//! let mut merges = Stepwise::new(&picture, &pixels, &Settings::default(), &criterion)?;
//! assert_eq!(merges.costs(), [([0, 1], 50.0), ([1, 2], 40.5)]);
//! assert_eq!(merges.next().map(|merge| merge.regions), Some([1, 2]));
//! # Ok::<(), seg_core::Error>(())
//! ```

use std::cmp::Reverse;

use petgraph::stable_graph::{EdgeIndex, NodeIndex, StableUnGraph};
use petgraph::visit::EdgeRef;
use priority_queue::PriorityQueue;

use crate::criterion::{Border, Criterion, State};
use crate::merge::Key;
use crate::merge::region_graph::RegionGraph;
use crate::picture::grid::Grid;
use crate::space::Space;
use crate::{Error, Level, Merge, Picture, Settings};

/// The paper's segment P_i.
struct Segment {
    /// The segment's number, as in [`Merge`].
    number: u32,
    /// M_i: the number of pixels, the sums, and the criterion's own numbers.
    moments: Vec<f64>,
}

/// The order of merging. Pairs with an undersized member come first, then the cheapest, then by the [tie
/// rule](crate#ties).
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    both_are_large: bool,
    cost: Key,
    /// For the younger segment and then the older: whether it has several pixels, and its number.
    ages: [(bool, u32); 2],
}

/// An iterator over the merges.
pub struct Stepwise<'a, C: Criterion> {
    criterion: &'a C,
    state: State<'a, C>,
    min_size: f64,
    /// An edge for each P_j in B_i.
    graph: StableUnGraph<Segment, C::Border>,
    /// C_ij for each edge.
    costs: PriorityQueue<EdgeIndex, Reverse<Rank>>,
    next_number: u32,
}

impl<'a, C: Criterion> Stepwise<'a, C> {
    /// Parts I and II, from the partition P⁰. `criterion` takes the place of the settings' criterion and band weights.
    pub fn new(picture: &Picture, initial: &Level, settings: &Settings, criterion: &'a C) -> Result<Self, Error> {
        initial.check_against(picture)?;
        settings.connectivity.check(C::Border::HAS_LENGTH)?;
        if picture.seeds.is_some() || picture.lines.is_some() {
            return Err(Error::Combination("the paper's method", "seeds or lines"));
        }
        let space = Space::new(picture, settings)?;
        let grid = Grid::of(&space.picture, settings);
        let mut method = Self {
            criterion,
            state: State::new(criterion, space.picture.bands),
            min_size: settings.min_size as f64,
            graph: StableUnGraph::default(),
            costs: PriorityQueue::new(),
            next_number: 0,
        };
        // I-1 and I-2: the moments M_i and the neighbours B_i.
        let measured =
            RegionGraph::of(&space.picture, &grid, initial, criterion, &space.origin::<C>()?, &|pixel| pixel);
        for moments in measured.states.chunks_exact(method.state.width()) {
            method.add_segment(moments.into());
        }
        // II: the costs C_ij.
        for (i, j, border) in measured.borders {
            method.add_border(i.into(), j.into(), border);
        }
        Ok(method)
    }

    /// Every C_ij as it stands, in order of i and j.
    pub fn costs(&self) -> Vec<([u32; 2], f64)> {
        let entry = |(_, Reverse(rank)): (_, &Reverse<Rank>)| (sorted(rank.ages.map(|age| age.1)), rank.cost.cost());
        let mut costs: Vec<_> = self.costs.iter().map(entry).collect();
        costs.sort_unstable_by_key(|&(pair, _)| pair);
        costs
    }

    fn add_segment(&mut self, moments: Vec<f64>) -> NodeIndex {
        self.next_number += 1;
        self.graph.add_node(Segment { number: self.next_number - 1, moments })
    }

    /// Makes two segments neighbours, or lengthens their border, and calculates their cost.
    fn add_border(&mut self, i: NodeIndex, j: NodeIndex, more: C::Border) {
        // The edge is looked for among j's, since i may be a ground with thousands of neighbours.
        let border = self.graph.find_edge(j, i).map_or(more, |edge| self.graph[edge].plus(more));
        let edge = self.graph.update_edge(j, i, border);
        let age = |segment: &Segment| (self.state.view(&segment.moments).pixels > 1.0, segment.number);
        let [of_i, of_j] = [&self.graph[i], &self.graph[j]];
        let pair = if age(of_i) > age(of_j) { [of_i, of_j] } else { [of_j, of_i] };
        let [a, b] = pair.map(|segment| self.state.view(&segment.moments));
        let rank = Rank {
            both_are_large: a.pixels.min(b.pixels) >= self.min_size,
            cost: Key::of(self.criterion.cost(a, b, border)),
            ages: pair.map(age),
        };
        self.costs.push(edge, Reverse(rank));
    }
}

impl<C: Criterion> Iterator for Stepwise<'_, C> {
    type Item = Merge;

    /// One iteration of part III. The merge names the lower number first.
    fn next(&mut self) -> Option<Merge> {
        // III-2: find m and n such that C_mn is the least.
        let (edge, Reverse(rank)) = self.costs.pop()?;
        let (m, n) = self.graph.edge_endpoints(edge)?;
        let border = self.graph.remove_edge(edge)?;

        // III-3: define P_v, the fusion of P_m and P_n.
        let mut moments = vec![0.0; self.state.width()];
        let [of_m, of_n] = [m, n].map(|segment| self.state.view(&self.graph[segment].moments));
        self.state.combine(of_m, of_n, border, &mut moments);
        let v = self.add_segment(moments);
        let edges = self.graph.edges(m).chain(self.graph.edges(n));
        let neighbours: Vec<_> = edges.map(|edge| (edge.id(), edge.target(), *edge.weight())).collect();

        // III-4: remove P_m and P_n, and their costs.
        self.graph.remove_node(m);
        self.graph.remove_node(n);
        for (edge, ..) in &neighbours {
            self.costs.remove(edge);
        }

        // III-5: make P_v a neighbour of each P_j in B_v, and calculate C_vj.
        for (_, j, border) in neighbours {
            self.add_border(v, j, border);
        }
        Some(Merge { regions: sorted(rank.ages.map(|age| age.1)), cost: rank.cost.cost() })
    }
}

fn sorted([a, b]: [u32; 2]) -> [u32; 2] {
    [a.min(b), a.max(b)]
}
