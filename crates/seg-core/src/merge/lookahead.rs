//! Loading what the coming merges will need. Each stage reads only what the stage before it asked for.

use super::Graph;
use super::neighbours::Neighbours;
use super::queue::Offer;
use super::regions::{Header, Regions};
use crate::criterion::Criterion;
use crate::machine::memory::prefetch;
use crate::picture::values::typed;

/// The loads that depend on each other: from an offer's root, through its record and its partner, to their neighbours.
const STAGES: usize = 6;
/// The number of offers between two stages. With fewer, memory has not answered in time. With more, the last offers of
/// each bucket go longer without prefetching.
const GAP: usize = 3;
/// The most neighbours of one region that are prefetched. More loads at once would only wait for each other.
const NEIGHBOURS_LOADED: usize = 16;

/// Starts loading the records and neighbour lists of the `upcoming` offers. Nothing changes but the cache.
#[inline(always)]
pub(super) fn prefetch_for_coming_merges<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
    upcoming: &[Offer],
    regions: &Regions<C, BANDS>,
    neighbours: &Neighbours<G, C::Border>,
) {
    let Some(upcoming) = upcoming.first_chunk::<{ STAGES * GAP }>() else { return };
    let root = |stage: usize| upcoming[stage * GAP - 1].root;
    let header = |root: u32| regions.place(root).has_record().then(|| regions.header(regions.place(root)));
    let partner = |header: Header| Some(header.partner).filter(|&partner| partner != Offer::NONE.root);
    let stride = neighbours.graph.stride();
    let around = |root: u32| {
        let near = [(root as usize).wrapping_sub(stride), root as usize, root as usize + stride];
        near.iter().for_each(|&node| prefetch(&regions.forest, node));
        typed!(regions.nodes.values, |values| for node in near {
            prefetch(values, node.wrapping_mul(regions.bands()));
        });
    };

    // The further off an offer is, the earlier the stage that it is in.
    around(root(6));
    regions.prefetch(root(5));
    if let Some(header) = header(root(4)) {
        neighbours.prefetch(header.neighbours);
        prefetch(&regions.forest, header.partner as usize);
    }
    if let Some(partner) = header(root(3)).and_then(partner) {
        regions.prefetch(partner);
        around(partner);
    }
    if let Some(header) = header(root(2)).and_then(partner).and_then(header) {
        neighbours.prefetch(header.neighbours);
    }
    for header in [header(root(1)), header(root(1)).and_then(partner).and_then(header)].into_iter().flatten() {
        let first_few = neighbours.of(header.neighbours).iter().take(NEIGHBOURS_LOADED);
        first_few.for_each(|link| prefetch(&regions.forest, link.root as usize));
    }
}
