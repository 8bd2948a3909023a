//! Loading what the coming merges will need. Each stage reads only what the stage before it asked for.

use super::memory::prefetch;
use super::queue::Offer;
use super::regions::Header;
use super::{Adjacency, Merger};
use crate::criterion::Criterion;
use crate::picture::typed;

/// The number of offers between two stages.
const GAP: usize = 3;

impl<G: Adjacency, C: Criterion, const BANDS: usize> Merger<'_, G, C, BANDS> {
    #[inline(always)]
    pub(super) fn look_ahead(&self) {
        let Some(upcoming) = self.queue.upcoming().first_chunk::<{ 6 * GAP }>() else { return };
        let regions = &self.regions;
        let root = |stage: usize| upcoming[stage * GAP - 1].root;
        let header = |root: u32| regions.place(root).has_record().then(|| regions.header(regions.place(root)));

        let (columns, bands) = (regions.picture.shape.columns, regions.bands());
        let around = |root: u32| {
            let rows = [(root as usize).wrapping_sub(columns), root as usize, root as usize + columns];
            rows.iter().for_each(|&pixel| prefetch(&regions.forest, pixel));
            typed!(&regions.picture.values, |values| rows
                .iter()
                .for_each(|pixel| prefetch(values, pixel.wrapping_mul(bands))));
        };
        around(root(6));
        regions.prefetch(root(5));
        if let Some(header) = header(root(4)) {
            self.arena.prefetch(header.neighbours);
            prefetch(&regions.forest, header.partner as usize);
        }
        let partner = |header: Header| Some(header.partner).filter(|&partner| partner != Offer::NONE.root);
        if let Some(partner) = header(root(3)).and_then(partner) {
            regions.prefetch(partner);
            around(partner);
        }
        if let Some(header) = header(root(2)).and_then(partner).and_then(header) {
            self.arena.prefetch(header.neighbours);
        }
        for header in [header(root(1)), header(root(1)).and_then(partner).and_then(header)].into_iter().flatten() {
            let first_few = self.arena.get(header.neighbours).iter().take(16);
            first_few.for_each(|link| prefetch(&regions.forest, link.root as usize));
        }
    }
}
