//! Keeping apart the regions that hold different seeds, or that face each other across a line.
//!
//! Two such regions can never merge again, so they simply stop being neighbours.

use rustc_hash::FxHashMap;

use crate::start::seeds::agree;

/// The seeds and the rivals of the live regions. Two regions are rivals if they face each other across a line.
#[derive(Default)]
pub(super) struct Apart {
    /// For each root, its region's seed or 0. The list is empty if there are no seeds.
    seeds: Vec<u32>,
    /// For the root of each region beside a line, its rivals. They are sorted, and named by the roots that they had
    /// when the region was born.
    rivals: FxHashMap<u32, Vec<u32>>,
}

impl Apart {
    pub fn new(seeds: Vec<u32>, pairs: &[[u32; 2]]) -> Self {
        let mut rivals = FxHashMap::<u32, Vec<u32>>::default();
        for &[a, b] in pairs {
            rivals.entry(a).or_default().push(b);
            rivals.entry(b).or_default().push(a);
        }
        rivals.values_mut().for_each(|list| list.sort_unstable());
        Self { seeds, rivals }
    }

    /// Whether there are any seeds or rivals.
    #[inline(always)]
    pub fn is_needed(&self) -> bool {
        !self.seeds.is_empty() || !self.rivals.is_empty()
    }

    pub fn seed(&self, root: u32) -> u32 {
        self.seeds.get(root as usize).copied().unwrap_or(0)
    }

    /// Gives a new region the seed and the rivals of its two parts. `find` gives the root of a node's region.
    /// Returns `true` if the new region has a seed or a rival.
    pub fn unite(&mut self, kept: u32, absorbed: u32, find: &mut dyn FnMut(u32) -> u32) -> bool {
        if self.seed(absorbed) != 0 {
            self.seeds[kept as usize] = self.seed(absorbed);
        }
        let both = [kept, absorbed].into_iter().filter_map(|root| self.rivals.remove(&root));
        let mut rivals: Vec<u32> = both.flatten().map(find).collect();
        if rivals.is_empty() {
            return self.seed(kept) != 0;
        }
        rivals.sort_unstable();
        rivals.dedup();
        self.rivals.insert(kept, rivals);
        true
    }

    /// Whether the region at `root` may merge with an `older` one.
    #[inline(always)]
    pub fn allows(&self, root: u32, older: u32) -> bool {
        let is_rival = || self.rivals.get(&root).is_some_and(|rivals| rivals.binary_search(&older).is_ok());
        !self.is_needed() || (agree(self.seed(root), self.seed(older)) && !is_rival())
    }
}
