//! Loading what the coming merges will need. Each stage reads only what the stage before it asked for.

use super::memory::prefetch;
use super::regions::Place;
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

        let (columns, bands) = (regions.picture.shape.columns, regions.picture.bands);
        let far = root(6) as usize;
        for pixel in [far.wrapping_sub(columns), far, far + columns] {
            prefetch(&regions.forest, pixel);
            typed!(&regions.picture.values, |values| prefetch(values, pixel.wrapping_mul(bands)));
        }
        regions.prefetch(root(5));
        if let Some(header) = header(root(4)) {
            self.arena.prefetch(header.neighbours);
            prefetch(&regions.forest, header.partner as usize);
        }
        if crate::knob() > 0
            && let Some(header) = header(root(3))
            && (header.partner as usize) < regions.forest.len()
        {
            regions.prefetch(header.partner);
            if crate::knob() > 1 {
                for link in self.arena.get(header.neighbours) {
                    prefetch(&regions.forest, link.root as usize);
                }
            }
        }
        if crate::knob() > 2 {
            if let Some(h) = header(root(2)) {
                if (h.partner as usize) < regions.forest.len()
                    && let Some(p) = header(h.partner)
                {
                    self.arena.prefetch(p.neighbours);
                }
                if crate::knob() > 3 {
                    for link in self.arena.get(h.neighbours) {
                        regions.prefetch(link.root);
                    }
                }
            } else if crate::knob() > 4 && regions.place(root(2)) == Place::LONE {
                for (p, _) in self.graph.links(root(2)) {
                    regions.prefetch(p);
                }
            }
        }
    }
}
