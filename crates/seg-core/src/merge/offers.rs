//! Finding a region's cheapest merge with an older neighbour: the paper's C_i.

use super::hub::{Hub, MANY_NEIGHBOURS};
use super::neighbours::Link;
use super::queue::{Key, Offer};
use super::regions::{Header, Place, Regions};
use super::{Adjacency, Merger};
use crate::criterion::{Border, Criterion};

/// A lone pixel's older neighbours are the lone pixels before it.
#[inline(always)]
pub(super) fn cheapest_for_lone<C: Criterion, const BANDS: usize>(
    graph: impl Adjacency,
    regions: &Regions<C, BANDS>,
    pixel: u32,
    spare: &mut [f64],
) -> Offer {
    let (own, spare) = spare.split_at_mut(regions.width());
    let (own, mut best) = (regions.lone(pixel, own), Offer::NONE.rank());
    for (other, length) in graph.links(pixel) {
        if other > pixel {
            break;
        }
        let cost = regions.criterion.cost(own, regions.lone(other, spare), Border::of_length(length));
        let offer = Offer { key: Key::of(cost), id: other, root: other }.rank();
        // Pricing a pixel that is no longer lone costs less than a mispredicted branch.
        best = best.min(std::hint::select_unpredictable(regions.place(other) == Place::LONE, offer, u128::MAX));
    }
    Offer::from_rank(best)
}

impl<G: Adjacency, C: Criterion, const BANDS: usize> Merger<'_, G, C, BANDS> {
    /// Gives a new region the resolved `links` as its neighbours, and queues its offer. `gone` is the name by which
    /// hubs knew the part that it has absorbed.
    #[inline(always)]
    pub(super) fn introduce(&mut self, root: u32, gone: u32, hub: Option<Box<Hub>>) {
        let is_hub = C::HAS_DRIFT && (hub.is_some() || self.links.as_slice().len() > MANY_NEIGHBOURS);
        if is_hub {
            self.become_hub(root, gone, hub);
        }
        let place = self.regions.place(root);
        let header = Header { neighbours: self.arena.store(&self.links), ..self.regions.header(place) };
        self.regions.set_header(place, header);
        let best = self.choose_partner(root);
        self.enqueue(header.id, root, best);
        if C::HAS_DRIFT && self.beside_hub && !is_hub {
            self.report_to_hubs(root, root, gone);
        }
    }

    #[inline(always)]
    pub(super) fn enqueue(&mut self, id: u32, root: u32, best: Offer) {
        if best != Offer::NONE {
            self.queue.push(Offer { key: best.key, id, root });
        }
    }

    /// Prices the neighbours that are older than the region, and notes the cheapest as its partner. Those are the
    /// ones unchanged since its list was written, so the list needs no resolving.
    #[inline(always)]
    pub(super) fn choose_partner(&mut self, root: u32) -> Offer {
        let Self { regions, by_kind: [lone, recorded], spare, size_limit, .. } = self;
        let place = regions.place(root);
        let (header, own) = regions.entry(place);
        let links = self.arena.get(header.neighbours);

        // Sorting the neighbours by kind first, without branches, lets each loop below run straight.
        if lone.len() < links.len() {
            lone.resize(links.len(), Link::default());
            recorded.resize(links.len(), Link::default());
        }
        let (lone, recorded) = (&mut lone[..links.len()], &mut recorded[..links.len()]);
        let (mut lone_count, mut recorded_count, mut beside_hub) = (0, 0, false);
        for &link in links {
            let place = regions.place(link.root);
            (lone[lone_count], recorded[recorded_count]) = (link, link);
            lone_count += usize::from(place == Place::LONE);
            recorded_count += usize::from(place.has_record());
            beside_hub |= C::HAS_DRIFT && place.is_hub();
        }

        let mut best = Offer::NONE.rank();
        for link in &lone[..lone_count] {
            let cost = regions.criterion.cost(own, regions.lone(link.root, spare), link.border);
            best = best.min(Offer { key: Key::of(cost), id: link.root, root: link.root }.rank());
        }
        for link in &recorded[..recorded_count] {
            let (Header { id, .. }, other) = regions.entry(regions.place(link.root));
            let offer = Offer { key: Key::of(regions.criterion.cost(own, other, link.border)), id, root: link.root };
            let may_merge = (id < header.id) & ((own.pixels < *size_limit) | (other.pixels < *size_limit));
            best = best.min(std::hint::select_unpredictable(may_merge, offer.rank(), u128::MAX));
        }
        let mut best = Offer::from_rank(best);
        if C::HAS_DRIFT
            && place.is_hub()
            && let Some(hub) = self.hubs.get_mut(&root)
        {
            best = hub.search(regions, own, *size_limit, best, spare);
        }
        regions.set_header(place, Header { partner: best.root, ..header });
        self.beside_hub = beside_hub;
        best
    }
}
