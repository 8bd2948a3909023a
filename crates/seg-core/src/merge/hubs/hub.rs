//! One hub's neighbours.
//!
//! A hub changes little at each merge, so a neighbour's old cost, less the [drift](Criterion::drift) since then, is a
//! lower bound on its cost now. The hub keeps its neighbours in heaps by that bound, and prices again only those whose
//! bound has run out. Neighbours that are alike share an entry. A neighbour that changes reports to the hub, which
//! queues it anew at its next merge.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};

use crate::criterion::{Border, Criterion, Region};
use crate::merge::queue::{Key, Offer};
use crate::merge::regions::Regions;

/// A bound is lowered by this share, to stay true in spite of rounding.
const MARGIN: f64 = 1e-12;
/// Bounds that have shrunk below this share would lose their precision, so they are dropped.
const LEAST_SCALE: f64 = 1e-30;

/// (id, root), oldest first.
type Member = Reverse<(u32, u32)>;

/// Neighbours that cost the same.
struct Group {
    /// Its [height](Criterion::height) is now at least the hub's scale × this − its slope × the hub's drift.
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
    /// Heap k holds the neighbours whose [slope](Criterion::slope) is at most 2^k.
    heaps: Vec<BinaryHeap<Group>>,
    /// The shrinking and the drift of all its merges together.
    scale: f64,
    drift: f64,
    /// Neighbours that changed since the hub's last merge.
    pub reported: Vec<u32>,
    /// Neighbours that may not merge with the hub while undersized regions are being merged away.
    parked: Vec<(usize, Group)>,
    priced: Vec<(u64, usize, Group)>,
}

impl Hub {
    pub fn named(name: u32) -> Self {
        Self { name, scale: 1.0, ..Self::default() }
    }

    pub fn entries(&self) -> usize {
        self.heaps.iter().map(BinaryHeap::len).sum()
    }

    /// Queues a neighbour, to be priced by the next search.
    pub fn add(&mut self, id: u32, root: u32, slope: f64, border: f32) {
        let class = (slope.ceil() as u64).next_power_of_two().ilog2() as usize;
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

    /// Accounts for a merge, after which each height is at least `shrink` × what it was − its slope × `drift`.
    pub fn loosen(&mut self, shrink: f64, drift: f64) {
        self.scale *= shrink;
        self.drift = self.drift * shrink + drift;
        if self.scale > LEAST_SCALE && self.drift.is_finite() {
            return;
        }
        for heap in &mut self.heaps {
            *heap = heap.drain().map(|group| Group { bound: f64::NEG_INFINITY, ..group }).collect();
        }
        self.scale = 1.0;
        self.drift = 0.0;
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
        let mut reach = if best == Offer::NONE { f64::INFINITY } else { regions.criterion.height(best.key.cost()) };
        while let Some((class, mut group)) = self.pop_within(reach) {
            let Some((id, root)) = group.oldest_alive(|id| regions.is_alive(id)) else { continue };
            let other = regions.get(root, spare);
            if own.pixels.min(other.pixels) >= size_limit {
                self.parked.push((class, group));
                continue;
            }
            let cost = regions.criterion.cost(own, other, Border::of_length(group.border));
            best = Offer::from_rank(best.rank().min(Offer { key: Key::of(cost), id, root }.rank()));
            let height = regions.criterion.height(cost);
            reach = reach.min(height);
            let raised = height + slope(class) * self.drift;
            group.bound = (raised - MARGIN * raised.abs()) / self.scale;
            self.priced.push((fingerprint(other, regions.criterion.telling(other.extra), group.border), class, group));
        }
        self.requeue(regions, spare);
        best
    }

    /// The group with the least bound, if that is within `reach`.
    fn pop_within(&mut self, reach: f64) -> Option<(usize, Group)> {
        let bound = |(class, heap): (usize, &BinaryHeap<Group>)| {
            Some((class, self.scale * heap.peek()?.bound - slope(class) * self.drift))
        };
        let (class, least) = self.heaps.iter().enumerate().filter_map(bound).min_by(|a, b| a.1.total_cmp(&b.1))?;
        if least > reach { None } else { Some((class, self.heaps[class].pop()?)) }
    }

    /// Puts the priced groups back, joining those that are alike.
    fn requeue<C: Criterion, const BANDS: usize>(&mut self, regions: &Regions<C, BANDS>, spare: &mut [f64]) {
        self.priced.sort_unstable_by_key(|priced| priced.0);
        let (spare, other_spare) = spare.split_at_mut(regions.width());
        while let Some((fingerprint, class, mut group)) = self.priced.pop() {
            while let Some((.., twin)) = self.priced.pop_if(|(other_fingerprint, _, other)| {
                (*other_fingerprint, other.border) == (fingerprint, group.border) && {
                    let a = regions.get(group.first.0.1, spare);
                    let b = regions.get(other.first.0.1, other_spare);
                    let telling = |extra| regions.criterion.telling(extra);
                    (a.pixels, a.sums, telling(a.extra)) == (b.pixels, b.sums, telling(b.extra))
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

fn fingerprint(region: Region, extra: &[f64], border: f32) -> u64 {
    let mut hasher = FxHasher::default();
    // Round numbers differ only in their top bits, and this hash mixes upwards.
    let numbers = region.sums.iter().chain([&region.pixels]).chain(extra);
    numbers.for_each(|value| hasher.write_u64(value.to_bits().rotate_left(32)));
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
