//! Keeping one border for each pair of regions, as a mean along it needs.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Link, Rising};

/// Ends a list.
const END: u32 = u32::MAX;

/// Each region's borders. A border that was pooled into another is marked by having one region at both ends.
#[derive(Default)]
pub(super) struct Pool {
    /// The border of each pair of regions, the later region first.
    of_pairs: FxHashMap<(u32, u32), u32>,
    /// For each region, the first entry of its list. Border k has the entries 2k and 2k + 1, one for each end.
    firsts: Vec<u32>,
    /// For each entry, the next of its list.
    nexts: Vec<u32>,
}

impl Pool {
    /// Pools the stretches of each pair. The ends of all `links` must be roots.
    pub fn new<B: Rising>(regions: usize, links: &mut [Link<B>]) -> Self {
        let of_pairs = FxHashMap::with_capacity_and_hasher(links.len(), Default::default());
        let mut pool = Self { of_pairs, firsts: vec![END; regions], nexts: vec![END; 2 * links.len()] };
        for border in 0..links.len() as u32 {
            let (a, b, _) = links[border as usize];
            if a != b && pool.enter(border, links, |_, _| false) {
                pool.list(a, 2 * border);
                pool.list(b, 2 * border + 1);
            }
        }
        pool
    }

    /// Hands the borders of the region `absorbed` to the region `kept`.
    pub fn hand_over<B: Rising>(&mut self, kept: u32, absorbed: u32, links: &mut [Link<B>]) {
        let mut next = std::mem::replace(&mut self.firsts[absorbed as usize], END);
        while next != END {
            let entry = next;
            next = self.nexts[entry as usize];
            let (a, b, _) = &mut links[entry as usize / 2];
            if a == b {
                continue;
            }
            self.of_pairs.remove(&(*a.max(b), *a.min(b)));
            *(if *a == absorbed { &mut *a } else { &mut *b }) = kept;
            // The cheaper of two borders lives on, since its place in the queue is not too late for their mean.
            if a != b && self.enter(entry / 2, links, |own, other| own.key(1.0) < other.key(1.0)) {
                self.list(kept, entry);
            }
        }
    }

    /// Makes a border that of its pair. If the pair has one already, the two are pooled, and the newcomer lives on only
    /// if it `wins`. Returns whether it lives.
    #[inline(always)]
    fn enter<B: Rising>(&mut self, border: u32, links: &mut [Link<B>], wins: impl Fn(B, B) -> bool) -> bool {
        let (a, b, own) = links[border as usize];
        let mut entry = match self.of_pairs.entry((a.max(b), a.min(b))) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                entry.insert(border);
                return true;
            }
        };
        let other = links[*entry.get() as usize].2;
        let lives = wins(own, other);
        let pooled = if lives { entry.insert(border) } else { border };
        links[*entry.get() as usize].2 = own.plus(other);
        links[pooled as usize] = (a, a, own);
        lives
    }

    fn list(&mut self, region: u32, entry: u32) {
        self.nexts[entry as usize] = std::mem::replace(&mut self.firsts[region as usize], entry);
    }
}
