//! Finding a region's cheapest merge with an older neighbour: the least of the paper's C_i.

use std::hint::select_unpredictable;

use super::Graph;
use super::neighbours::Link;
use super::queue::{Key, Offer};
use super::regions::{Header, Place, Regions};
use crate::criterion::{Border, Criterion};

/// Prices a region's neighbours, in buffers that are kept from one region to the next.
pub(super) struct Pricer<B> {
    /// A pair may merge only if one member has fewer pixels than this.
    pub size_limit: f64,
    /// Whether the list that was priced last holds a hub.
    pub saw_hub: bool,
    /// Room for the states of two lone nodes.
    spare: Vec<f64>,
    lone: Vec<Link<B>>,
    recorded: Vec<Link<B>>,
}

impl<B: Border> Pricer<B> {
    /// `width` is the length of a region's state.
    pub fn new(width: usize, min_size: usize) -> Self {
        Self {
            size_limit: if min_size > 1 { min_size as f64 } else { f64::INFINITY },
            saw_hub: false,
            spare: vec![0.0; 2 * width],
            lone: Vec::new(),
            recorded: Vec::new(),
        }
    }

    /// The cheapest merge of a lone node. Its older neighbours are the lone nodes before it.
    #[inline(always)]
    pub fn cheapest_for_lone<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        graph: &impl Graph<B>,
        regions: &Regions<C, BANDS>,
        node: u32,
    ) -> Offer {
        let (own, spare) = self.spare.split_at_mut(regions.width());
        let own = regions.lone(node, own);
        let mut best = Offer::NONE.rank();
        for (other, border) in graph.links(node) {
            if other > node {
                break;
            }
            let cost = regions.criterion.cost(own, regions.lone(other, spare), border);
            let offer = Offer { key: Key::of(cost), id: other, root: other }.rank();
            // Pricing a node that is no longer lone costs less than a mispredicted branch.
            best = best.min(select_unpredictable(regions.place(other) == Place::LONE, offer, u128::MAX));
        }
        Offer::from_rank(best)
    }

    /// The cheapest merge of a region that has a record. Its older neighbours are those that have not changed since its
    /// list of `links` was written, so the list needs no resolving.
    #[inline(always)]
    pub fn cheapest_of<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        links: &[Link<B>],
        regions: &Regions<C, BANDS>,
        place: Place,
    ) -> Offer {
        let (header, own) = regions.entry(place);
        let (lone, recorded) = self.sort_by_kind(links, regions);
        let mut best = Offer::NONE.rank();
        for link in &self.lone[..lone] {
            let cost = regions.criterion.cost(own, regions.lone(link.root, &mut self.spare), link.border);
            best = best.min(Offer { key: Key::of(cost), id: link.root, root: link.root }.rank());
        }
        for link in &self.recorded[..recorded] {
            let (Header { id, .. }, other) = regions.entry(regions.place(link.root));
            let offer = Offer { key: Key::of(regions.criterion.cost(own, other, link.border)), id, root: link.root };
            // Whether a pair may merge cannot be predicted, so every neighbour is priced and no branch is taken.
            let may_merge = (id < header.id) & ((own.pixels < self.size_limit) | (other.pixels < self.size_limit));
            best = best.min(select_unpredictable(may_merge, offer.rank(), u128::MAX));
        }
        Offer::from_rank(best)
    }

    /// Sorts the neighbours into lone nodes and regions with a record, so that neither pricing loop branches on the
    /// kind. Returns the number of each.
    #[inline(always)]
    fn sort_by_kind<C: Criterion, const BANDS: usize>(
        &mut self,
        links: &[Link<B>],
        regions: &Regions<C, BANDS>,
    ) -> (usize, usize) {
        if self.lone.len() < links.len() {
            self.lone.resize(links.len(), Link::default());
            self.recorded.resize(links.len(), Link::default());
        }
        let lone = &mut self.lone[..links.len()];
        let recorded = &mut self.recorded[..links.len()];
        let mut lone_count = 0;
        let mut recorded_count = 0;
        let mut saw_hub = false;
        // Each link is written to both lists, and only the right one's count moves on: there is no branch to mispredict.
        for &link in links {
            let place = regions.place(link.root);
            lone[lone_count] = link;
            recorded[recorded_count] = link;
            lone_count += usize::from(place == Place::LONE);
            recorded_count += usize::from(place.has_record());
            saw_hub |= C::HAS_DRIFT && place.is_hub();
        }
        self.saw_hub = saw_hub;
        (lone_count, recorded_count)
    }
}
