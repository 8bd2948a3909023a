//! Keeping the [`Hub`]s up to date as regions merge.

use super::hub::Hub;
use super::neighbours::Link;
use super::regions::Place;
use super::{Adjacency, Merger};
use crate::criterion::{Border, Criterion};

/// The hub that a merged region takes over.
pub(super) struct Inherited {
    pub hub: Box<Hub>,
    /// The root of the region that had it.
    pub heir: u32,
    /// The name by which hubs knew the other region.
    pub gone: u32,
}

impl<G: Adjacency, C: Criterion, const BANDS: usize> Merger<'_, G, C, BANDS> {
    /// Takes over the larger hub of two regions, and lists the neighbours that it must price anew. Their borders are
    /// only what the other region adds.
    #[inline(never)]
    pub(super) fn inherit_hub(&mut self, a: u32, b: u32) -> Option<Inherited> {
        let mut hubs = [a, b].map(|root| {
            let (hub, first) = (self.hubs.remove(&root), self.links.as_slice().len());
            self.take_neighbours(root);
            if hub.is_some() {
                self.links.as_mut_slice()[first..].iter_mut().for_each(|link| link.border = C::Border::default());
            }
            (root, hub)
        });
        hubs.sort_by_key(|(_, hub)| hub.as_ref().map(|hub| hub.entries()));
        let [(other, smaller), (heir, Some(mut hub))] = hubs else { return None };
        let gone = smaller.as_ref().map_or(other, |smaller| smaller.name);
        hub.borders.remove(&gone);
        let dissolved = smaller.into_iter().flat_map(|smaller| smaller.into_links());
        for (root, length) in dissolved.chain(hub.reported.drain(..).map(|root| (root, 0.0))) {
            self.links.push(root, Border::of_length(length));
        }
        Some(Inherited { hub, heir, gone })
    }

    /// Moves the region's neighbours from `links` into its hub. Larger hubs stay in the list: they count on this
    /// region to report its changes, while it cannot count on them.
    #[inline(never)]
    pub(super) fn become_hub(&mut self, root: u32, gone: u32, inherited: Option<Box<Hub>>) {
        let mut hub = inherited.unwrap_or_else(|| Hub::named(root).into());
        if C::Border::HAS_LENGTH {
            self.add_borders(&mut hub);
        }
        self.report_to_hubs(root, hub.name, gone);
        let (regions, place) = (&self.regions, self.regions.place(root));
        let (own_id, own_pixels) = (regions.header(place).id, regions.record(place).pixels);
        self.links.retain(|Link { root: other, border }| {
            let (id, place) = (regions.id(other), regions.place(other));
            let pixels = if place == Place::LONE { 1.0 } else { regions.record(place).pixels };
            if place.is_hub() && pixels >= own_pixels {
                return true;
            }
            if id < own_id {
                hub.add(id, other, pixels, border.length())
            } else {
                hub.reported.push(other)
            }
            false
        });
        self.regions.forest[root as usize] = place.as_hub().0;
        self.hubs.insert(root, hub);
    }

    /// Adds the links' borders to the hub's, and gives each link the whole length.
    fn add_borders(&mut self, hub: &mut Hub) {
        for link in self.links.as_mut_slice() {
            let name = self.hubs.get(&link.root).map_or(link.root, |other| other.name);
            let length = hub.borders.entry(name).or_default();
            *length += link.border.length();
            link.border = Border::of_length(*length);
        }
    }

    /// Tells the hubs among the `links` that a region, which they know as `name`, has changed.
    #[inline(never)]
    pub(super) fn report_to_hubs(&mut self, root: u32, name: u32, gone: u32) {
        for link in self.links.as_slice().iter().filter(|link| self.regions.place(link.root).is_hub()) {
            let Some(hub) = self.hubs.get_mut(&link.root) else { continue };
            if hub.reported.last() != Some(&root) {
                hub.reported.push(root);
            }
            if C::Border::HAS_LENGTH {
                hub.borders.remove(&gone);
                hub.borders.insert(name, link.border.length());
            }
        }
    }
}
