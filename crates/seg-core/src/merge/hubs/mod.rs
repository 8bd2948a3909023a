//! Hubs: regions with so many neighbours that pricing them all after each merge would be quadratic.
//!
//! A [`Hub`] takes most of its region's neighbours out of the ordinary list, and prices only those that could be the
//! cheapest. This module keeps the hubs up to date as regions merge. Hubs change no result, and there are none under a
//! criterion without a [drift](Criterion::drift).

mod hub;

use rustc_hash::FxHashMap;

use self::hub::Hub;
use super::Graph;
use super::neighbours::{Link, Links, Neighbours};
use super::queue::Offer;
use super::regions::Regions;
use crate::criterion::{Border, Criterion};

/// A region with more neighbours than this becomes a hub. Pricing fewer is quicker than keeping heaps of them.
const MANY_NEIGHBOURS: usize = 96;

/// The hub that passes from one of two merging regions to their union.
struct Inherited<B> {
    hub: Box<Hub<B>>,
    /// The root of the region that had the hub.
    owner: u32,
    /// The name by which hubs knew the other region.
    gone: u32,
}

/// The hubs of all live regions.
pub(super) struct Hubs<B> {
    by_root: FxHashMap<u32, Box<Hub<B>>>,
    inherited: Option<Inherited<B>>,
    /// Room for the states of two lone nodes.
    spare: Vec<f64>,
}

impl<B: Border> Hubs<B> {
    /// `width` is the length of a region's state.
    pub fn new(width: usize) -> Self {
        Self { by_root: FxHashMap::default(), inherited: None, spare: vec![0.0; 2 * width] }
    }

    /// Gathers the neighbours of two merging regions, except those that stay in a hub. Returns the two roots, beginning
    /// with a region whose links hold the whole border between the two.
    #[inline(always)]
    pub fn gather<G: Graph<B>, C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        m: u32,
        n: u32,
        regions: &Regions<C, BANDS>,
        neighbours: &mut Neighbours<G, B>,
    ) -> [u32; 2] {
        neighbours.gathered.clear();
        if C::HAS_DRIFT && (regions.place(m).is_hub() | regions.place(n).is_hub()) {
            return self.inherit(m, n, regions, neighbours);
        }
        neighbours.gather(m, regions);
        neighbours.gather(n, regions);
        [m, n]
    }

    /// Sets the larger of two merging regions' hubs aside for their union, and gathers the neighbours that this hub
    /// must price anew. The gathered borders are only those that the other region adds.
    #[inline(never)]
    fn inherit<G: Graph<B>, C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        m: u32,
        n: u32,
        regions: &Regions<C, BANDS>,
        neighbours: &mut Neighbours<G, B>,
    ) -> [u32; 2] {
        let mut hubs = [m, n].map(|root| {
            let hub = self.by_root.remove(&root);
            let first = neighbours.gathered.as_slice().len();
            neighbours.gather(root, regions);
            if hub.is_some() {
                // The hub's own table has the up-to-date borders, which must not be counted twice.
                neighbours.gathered.as_mut_slice()[first..]
                    .iter_mut()
                    .for_each(|link| link.border = Default::default());
            }
            (root, hub)
        });
        let entries = hubs.each_ref().map(|(_, hub)| hub.as_ref().map(|hub| hub.entries()));
        if entries[0] > entries[1] {
            hubs.swap(0, 1);
        }
        let [(other, smaller), (owner, Some(mut hub))] = hubs else { return [m, n] };
        let gone = smaller.as_ref().map_or(other, |smaller| smaller.name);
        hub.borders.remove(&gone);
        for (root, border) in smaller.map_or(Vec::new(), |smaller| smaller.into_links()) {
            neighbours.gathered.push(root, border);
        }
        hub.reported.drain(..).for_each(|root| neighbours.gathered.push(root, B::default()));
        self.inherited = Some(Inherited { hub, owner, gone });
        [other, owner]
    }

    /// Loosens an inherited hub's bounds by how much its region has just changed.
    #[inline(always)]
    pub fn note_growth<C: Criterion<Border = B>, const BANDS: usize>(&mut self, regions: &Regions<C, BANDS>) {
        if C::HAS_DRIFT
            && let Some(Inherited { hub, owner, .. }) = &mut self.inherited
        {
            let before = regions.record(regions.place(*owner));
            hub.loosen(
                regions.criterion.shrink(before, regions.combined()),
                regions.criterion.drift(before, regions.combined()),
            );
        }
    }

    /// Makes a new region a hub if it has inherited one or has many `links`. Returns `true` if the region is now a hub.
    #[inline(always)]
    pub fn take_if_crowded<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        root: u32,
        absorbed: u32,
        regions: &mut Regions<C, BANDS>,
        links: &mut Links<B>,
    ) -> bool {
        let is_crowded = C::HAS_DRIFT && (self.inherited.is_some() || links.as_slice().len() > MANY_NEIGHBOURS);
        if is_crowded {
            self.take(root, absorbed, regions, links);
        }
        is_crowded
    }

    /// Moves the region's neighbours from `links` into its hub. Two kinds stay in the list: those for which the drift
    /// does not hold, and larger hubs. A larger hub relies on the region's reports, but sends none in return.
    #[inline(never)]
    fn take<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        root: u32,
        absorbed: u32,
        regions: &mut Regions<C, BANDS>,
        links: &mut Links<B>,
    ) {
        let (mut hub, gone) = match self.inherited.take() {
            Some(Inherited { hub, gone, .. }) => (hub, gone),
            None => (Hub::named(root).into(), absorbed),
        };
        if B::HAS_LENGTH {
            self.add_borders(&mut hub, links);
        }
        self.report(root, hub.name, gone, regions, links);
        let (header, own) = regions.entry(regions.place(root));
        links.retain(|Link { root: neighbour, border }| {
            let other = regions.get(neighbour, &mut self.spare);
            let is_larger_hub = regions.place(neighbour).is_hub() && other.pixels >= own.pixels;
            if is_larger_hub || !regions.criterion.drift_holds(own, other) {
                return true;
            }
            match regions.id(neighbour) {
                id if id < header.id => hub.add(id, neighbour, regions.criterion.slope(other, border), border),
                _ => hub.reported.push(neighbour),
            }
            false
        });
        regions.forest[root as usize] = regions.place(root).as_hub().0;
        self.by_root.insert(root, hub);
    }

    /// Adds the links' borders to the hub's, and gives each link the whole border.
    fn add_borders(&self, hub: &mut Hub<B>, links: &mut Links<B>) {
        for link in links.as_mut_slice() {
            let whole = hub.borders.entry(name_of(&self.by_root, link.root)).or_default();
            *whole = whole.plus(link.border);
            link.border = *whole;
        }
    }

    /// Tells the hubs among the `links` that a region, which they know as `name`, has absorbed the one named `gone`.
    #[inline(never)]
    pub fn report<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        root: u32,
        name: u32,
        gone: u32,
        regions: &Regions<C, BANDS>,
        links: &Links<B>,
    ) {
        for link in links.as_slice().iter().filter(|link| regions.place(link.root).is_hub()) {
            let Some(hub) = self.by_root.get_mut(&link.root) else { continue };
            if hub.reported.last() != Some(&root) {
                hub.reported.push(root);
            }
            if B::HAS_LENGTH {
                hub.borders.remove(&gone);
                hub.borders.insert(name, link.border);
            }
        }
    }

    /// The cheaper of `best` and the cheapest neighbour in a region's hub.
    #[inline(never)]
    pub fn search<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        root: u32,
        regions: &Regions<C, BANDS>,
        size_limit: f64,
        best: Offer,
    ) -> Offer {
        let Some(mut hub) = self.by_root.remove(&root) else { return best };
        let best = hub.search(regions, root, size_limit, best, &mut self.spare, |other| name_of(&self.by_root, other));
        self.by_root.insert(root, hub);
        best
    }

    /// Lets every hub price the neighbours that were too large while undersized regions were being merged away.
    pub fn lift_size_limit(&mut self) {
        self.by_root.values_mut().for_each(|hub| hub.unpark());
    }
}

/// The name by which hubs know a region.
fn name_of<B>(hubs: &FxHashMap<u32, Box<Hub<B>>>, root: u32) -> u32 {
    hubs.get(&root).map_or(root, |hub| hub.name)
}
