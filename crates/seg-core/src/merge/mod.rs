//! The merge loop: part III of the paper.
//!
//! The paper keeps a cost for every adjacent pair, and so does [`stepwise`](crate::stepwise). Here each region makes
//! one offer, when it is born: its cheapest merge with an older neighbour. Every pair is thus covered by its younger
//! member, and a merge writes to no neighbour. When an offer comes up, its region may be gone (drop it), or its partner
//! may be (make a new offer, which cannot be cheaper). Otherwise it is the cheapest pair of all.
//!
//! `start.rs` has parts I and II, which make the initial regions and their offers, and `merger.rs` has the loop.
//! The criteria of edges allow a simpler one, which is in `rising`.

mod apart;
mod chunked;
mod hubs;
mod input;
mod log;
mod lookahead;
mod merger;
mod neighbours;
pub(crate) mod nodes;
mod offers;
pub(crate) mod pixels;
mod queue;
pub(crate) mod region_graph;
mod regions;
pub(crate) mod rising;
mod start;
pub mod stepwise;

pub(crate) use self::input::{Graph, Limits, Nodes, StoredGraph};
use self::merger::Merger;
pub(crate) use self::queue::Key;
use self::start::{start_from_states, start_from_zones};
use crate::criterion::Criterion;
use crate::start::Zones;
use crate::{Error, Tree};

/// Merges a graph whose nodes start alone, or in `zones`. The tree is that of one row of nodes.
///
/// `BANDS` is the number of bands, for loops to be unrolled, or 0 for any number.
pub(crate) fn merge_nodes<C: Criterion, const BANDS: usize>(
    graph: &impl Graph<C::Border>,
    nodes: Nodes,
    zones: Zones,
    criterion: &C,
    limits: Limits,
) -> Result<Tree, Error> {
    let mut merger = Merger::<_, C, BANDS>::new(graph, nodes, criterion, limits)?;
    start_from_zones(&mut merger, zones)?;
    merger.merge_all(limits)
}

/// Merges a graph whose nodes are regions already, each with its whole [state](crate::criterion::State) given.
pub(crate) fn merge_regions<C: Criterion, const BANDS: usize>(
    graph: &impl Graph<C::Border>,
    nodes: Nodes,
    states: &[f64],
    criterion: &C,
    limits: Limits,
) -> Result<Tree, Error> {
    let mut merger = Merger::<_, C, BANDS>::new(graph, nodes, criterion, limits)?;
    start_from_states(&mut merger, states)?;
    merger.merge_all(limits)
}
