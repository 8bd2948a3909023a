//! Hubs: regions with so many neighbours that pricing them all after each merge would be quadratic.
//!
//! A hub's mean moves little, so an old cost less the drift since then is a lower bound on the cost now. The hub keeps
//! its neighbours in heaps by that bound, and prices again only those whose bound has run out. Neighbours with the
//! same state and border share an entry. A neighbour that changes reports to the hub, which queues it anew at its next merge.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};

use super::queue::{Key, Offer};
use super::regions::Regions;
use crate::criterion::{Border, Criterion, Region};

/// A region with more neighbours than this becomes a hub.
pub(super) const MANY_NEIGHBOURS: usize = 96;

/// (id, root), oldest first.
type Member = Reverse<(u32, u32)>;

/// Neighbours with one state.
struct Group {
    /// √cost when last priced, plus the slope × the hub's total drift at that time.
    bound: f64,
    /// If it has grown since, a newer entry has the true length and the lower cost.
    border: f32,
    first: Member,
    others: BinaryHeap<Member>,
}

#[derive(Default)]
pub(super) struct Hub {
    /// Its root when it became a hub. Other hubs know it by this, since it does not tell them of every merge.
    pub name: u32,
    /// If the criterion measures borders: the length of each, by the neighbour's root or name.
    pub borders: FxHashMap<u32, f32>,
    /// Heap k holds neighbours of up to 4^k pixels a unit of border, whose √cost falls by at most 2^k for each unit of drift.
    heaps: Vec<BinaryHeap<Group>>,
    pub drift: f64,
    /// Neighbours that changed since the hub's last merge.
    pub reported: Vec<u32>,
    /// Neighbours that may not merge with the hub while undersized regions are being merged away.
    parked: Vec<(usize, Group)>,
    priced: Vec<(u64, usize, Group)>,
}

impl Hub {
    pub fn named(name: u32) -> Self {
        Self { name, ..Self::default() }
    }
    pub fn entries(&self) -> usize {
        self.heaps.iter().map(BinaryHeap::len).sum()
    }

    /// Queues a neighbour, to be priced by the next search.
    pub fn add(&mut self, id: u32, root: u32, pixels: f64, border: f32) {
        let class = ((pixels / f64::from(border)).ceil() as u64).next_power_of_two().ilog2().div_ceil(2) as usize;
        if self.heaps.len() <= class {
            self.heaps.resize_with(class + 1, BinaryHeap::new);
        }
        self.heaps[class].push(Group {
            bound: f64::NEG_INFINITY,
            border,
            first: Reverse((id, root)),
            others: BinaryHeap::new(),
        });
    }

    pub fn unpark(&mut self) {
        for (class, group) in self.parked.drain(..) {
            self.heaps[class].push(Group { bound: f64::NEG_INFINITY, ..group });
        }
    }

    /// Every neighbour that the hub has heard of, some under old roots and some repeatedly. Each border counts once.
    pub fn into_links(self) -> impl Iterator<Item = (u32, f32)> {
        let groups = self.heaps.into_iter().flatten().chain(self.parked.into_iter().map(|(_, group)| group));
        let members = groups.flat_map(|group| group.others.into_iter().chain([group.first]));
        members.map(|Reverse((_, root))| root).chain(self.reported).map(|root| (root, 0.0)).chain(self.borders)
    }

    /// Lowers `best` to the cheapest queued neighbour. A pair must have a member with fewer pixels than `size_limit`.
    pub fn search<C: Criterion, const BANDS: usize>(
        &mut self,
        regions: &Regions<C, BANDS>,
        own: Region,
        size_limit: f64,
        mut best: Offer,
        spare: &mut [f64],
    ) -> Offer {
        let mut reach = if best == Offer::NONE { f64::INFINITY } else { best.key.cost().sqrt() };
        while let Some((class, mut group)) = self.pop_within(reach) {
            let Some((id, root)) = group.oldest_alive(|id| regions.is_alive(id)) else { continue };
            let other = regions.get(root, spare);
            if own.pixels.min(other.pixels) >= size_limit {
                self.parked.push((class, group));
                continue;
            }
            let cost = regions.criterion.cost(own, other, Border::of_length(group.border));
            best = Offer::from_rank(best.rank().min(Offer { key: Key::of(cost), id, root }.rank()));
            reach = reach.min(cost.sqrt());
            group.bound = (cost.sqrt() + slope(class) * self.drift) * (1.0 - 1e-12);
            self.priced.push((fingerprint(other, group.border), class, group));
        }
        self.requeue(regions, spare);
        best
    }

    /// The group with the least bound, if that is within `reach`.
    fn pop_within(&mut self, reach: f64) -> Option<(usize, Group)> {
        let bound =
            |(class, heap): (usize, &BinaryHeap<Group>)| Some((class, heap.peek()?.bound - slope(class) * self.drift));
        let (class, least) = self.heaps.iter().enumerate().filter_map(bound).min_by(|a, b| a.1.total_cmp(&b.1))?;
        if least > reach { None } else { Some((class, self.heaps[class].pop()?)) }
    }

    /// Puts the priced groups back, joining those that have the same state.
    fn requeue<C: Criterion, const BANDS: usize>(&mut self, regions: &Regions<C, BANDS>, spare: &mut [f64]) {
        self.priced.sort_unstable_by_key(|priced| priced.0);
        let (spare, other_spare) = spare.split_at_mut(regions.width());
        while let Some((fingerprint, class, mut group)) = self.priced.pop() {
            while let Some((.., twin)) = self.priced.pop_if(|(other_fingerprint, _, other)| {
                (*other_fingerprint, other.border) == (fingerprint, group.border) && {
                    let a = regions.get(group.first.0.1, spare);
                    let b = regions.get(other.first.0.1, other_spare);
                    (a.pixels, a.sums, a.extra) == (b.pixels, b.sums, b.extra)
                }
            }) {
                group.absorb(twin);
            }
            self.heaps[class].push(group);
        }
    }
}

fn slope(class: usize) -> f64 {
    (1_u64 << class) as f64
}

fn fingerprint(region: Region, border: f32) -> u64 {
    let mut hasher = FxHasher::default();
    region.sums.iter().chain([&region.pixels]).for_each(|value| hasher.write_u64(value.to_bits().rotate_left(32)));
    hasher.write_u32(border.to_bits());
    hasher.finish()
}

impl Group {
    fn oldest_alive(&mut self, is_alive: impl Fn(u32) -> bool) -> Option<(u32, u32)> {
        while !is_alive(self.first.0.0) {
            self.first = self.others.pop()?;
        }
        Some(self.first.0)
    }

    fn absorb(&mut self, mut twin: Self) {
        if twin.others.len() > self.others.len() {
            std::mem::swap(&mut self.others, &mut twin.others);
        }
        twin.others.into_iter().for_each(|member| self.others.push(member));
        if twin.first != self.first {
            self.others.push(self.first.min(twin.first));
            self.first = self.first.max(twin.first);
        }
    }
}

/// The least bound comes first.
impl Ord for Group {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl PartialOrd for Group {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Group {}
