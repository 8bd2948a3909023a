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

/// A bound is lowered by this share, to stay true in spite of rounding. A larger share prices more neighbours again.
const MARGIN: f64 = 1e-12;
/// Once a hub's scale falls to this, its bounds would lose their precision, so all its neighbours are priced anew.
const LEAST_SCALE: f64 = 1e-30;

/// A neighbour's id and root, ordered so that a heap gives the oldest neighbour first.
type Member = Reverse<(u32, u32)>;

/// Neighbours that cost the same to merge with the hub.
struct Group<B> {
    /// The [height](Criterion::height) of the group's cost is at least the hub's scale × `bound` − the group's slope ×
    /// the hub's drift.
    bound: f64,
    /// Each member's border with the hub. If one has grown since it was queued, a newer entry has the true border.
    border: B,
    /// The oldest member.
    first: Member,
    others: BinaryHeap<Member>,
}

/// The neighbours of one region, queued by lower bounds on their costs.
#[derive(Default)]
pub(super) struct Hub<B> {
    /// The region's root when it became a hub. Other hubs know it by this name, since it does not tell them of every
    /// merge.
    pub name: u32,
    /// The hub's border with each neighbour, by the neighbour's root or name, if the criterion measures borders.
    pub borders: FxHashMap<u32, B>,
    /// Heap k holds the neighbours whose [slope](Criterion::slope) is at most 2^k.
    heaps: Vec<BinaryHeap<Group<B>>>,
    /// The product of the [shrinking](Criterion::shrink) of all the hub's merges.
    scale: f64,
    /// The drift of all the hub's merges together.
    drift: f64,
    /// Neighbours that changed since the hub's last merge.
    pub reported: Vec<u32>,
    /// Neighbours that may not merge with the hub while undersized regions are being merged away.
    parked: Vec<(usize, Group<B>)>,
    /// The groups that the current search has priced, each after its fingerprint and the number of its heap.
    priced: Vec<(u64, usize, Group<B>)>,
}

impl<B: Border> Hub<B> {
    pub fn named(name: u32) -> Self {
        Self { name, scale: 1.0, ..Self::default() }
    }

    pub fn entries(&self) -> usize {
        self.heaps.iter().map(BinaryHeap::len).sum()
    }

    /// Queues a neighbour, to be priced by the next search.
    pub fn add(&mut self, id: u32, root: u32, slope: f64, border: B) {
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

    /// Loosens the bounds after a merge, which leaves each height at least `shrink` × what it was − its slope ×
    /// `drift`.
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

    /// Queues the parked neighbours again, to be priced by the next search.
    pub fn unpark(&mut self) {
        for (class, group) in self.parked.drain(..) {
            self.heaps[class].push(Group { bound: f64::NEG_INFINITY, ..group });
        }
    }

    /// Every neighbour that the hub has heard of, some under old roots and some repeatedly. Each border counts once.
    pub fn into_links(self) -> Vec<(u32, B)> {
        let mut roots = Vec::new();
        for group in self.heaps.iter().flatten().chain(self.parked.iter().map(|(_, group)| group)) {
            roots.extend(group.others.iter().chain([&group.first]).map(|Reverse((_, root))| *root));
        }
        roots.extend(self.reported);
        roots.into_iter().map(|root| (root, B::default())).chain(self.borders).collect()
    }

    /// Returns the cheaper of `best` and the cheapest queued neighbour. A pair must have a member with fewer pixels
    /// than `size_limit`.
    pub fn search<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        regions: &Regions<C, BANDS>,
        root: u32,
        size_limit: f64,
        mut best: Offer,
        spare: &mut [f64],
        name_of: impl Fn(u32) -> u32,
    ) -> Offer {
        let own = regions.record(regions.place(root));
        let mut reach = if best == Offer::NONE { f64::INFINITY } else { regions.criterion.height(best.key.cost()) };
        while let Some((class, mut group)) = self.pop_within(reach) {
            // An outdated length only costs more than the newer entry, but an outdated strength may cost less.
            let strength = group.border.strength();
            let is_current =
                |other: u32| self.borders.get(&name_of(other)).is_some_and(|now| now.strength() == strength);
            let stands = |id, other| {
                regions.is_alive(id) && regions.apart.allows(root, other) && (!B::HAS_STRENGTH || is_current(other))
            };
            let Some((id, root)) = group.oldest_that(stands) else { continue };
            let other = regions.get(root, spare);
            if own.pixels.min(other.pixels) >= size_limit {
                self.parked.push((class, group));
                continue;
            }
            let cost = regions.criterion.cost(own, other, group.border);
            let offer = Offer { key: Key::of(cost), id, root };
            best = Offer::from_rank(best.rank().min(offer.rank()));
            let height = regions.criterion.height(cost);
            reach = reach.min(height);
            let raised = height + slope(class) * self.drift;
            group.bound = (raised - MARGIN * raised.abs()) / self.scale;
            let numbers = likeness(regions.criterion, other, group.border, size_limit);
            self.priced.push((fingerprint(numbers), class, group));
        }
        self.requeue(regions, size_limit, spare);
        best
    }

    /// Takes out the group with the least bound, and gives the number of its heap, unless that bound is beyond `reach`.
    fn pop_within(&mut self, reach: f64) -> Option<(usize, Group<B>)> {
        let bound = |(class, heap): (usize, &BinaryHeap<Group<B>>)| {
            Some((class, self.scale * heap.peek()?.bound - slope(class) * self.drift))
        };
        let (class, least) = self.heaps.iter().enumerate().filter_map(bound).min_by(|a, b| a.1.total_cmp(&b.1))?;
        if least > reach { None } else { Some((class, self.heaps[class].pop()?)) }
    }

    fn sort_priced(&mut self) {
        self.priced.sort_unstable_by_key(|&(fingerprint, ..)| fingerprint);
    }

    /// Puts the priced groups back, joining those that are alike.
    fn requeue<C: Criterion<Border = B>, const BANDS: usize>(
        &mut self,
        regions: &Regions<C, BANDS>,
        size_limit: f64,
        spare: &mut [f64],
    ) {
        self.sort_priced();
        let (spare, other_spare) = spare.split_at_mut(regions.width());
        while let Some((fingerprint, class, mut group)) = self.priced.pop() {
            // Sorting put groups with one fingerprint side by side. Only a full comparison proves that they are alike.
            while let Some((other_fingerprint, _, other)) = self.priced.last() {
                if *other_fingerprint != fingerprint {
                    break;
                }
                let region = regions.get(group.oldest_root(), spare);
                let other_region = regions.get(other.oldest_root(), other_spare);
                let numbers = likeness(regions.criterion, region, group.border, size_limit);
                let other_numbers = likeness(regions.criterion, other_region, other.border, size_limit);
                if !numbers.eq(other_numbers) {
                    break;
                }
                let (.., twin) = self.priced.pop().expect("the last group was just compared");
                group.absorb(twin);
            }
            self.heaps[class].push(group);
        }
    }
}

/// The greatest slope of the neighbours in the heap numbered `class`.
fn slope(class: usize) -> f64 {
    (1_u64 << class) as f64
}

/// The numbers that two neighbours must share to cost the same, and to be undersized or not together.
fn likeness<'a, C: Criterion>(
    criterion: &C,
    region: Region<'a>,
    border: C::Border,
    size_limit: f64,
) -> impl Iterator<Item = f64> + use<'a, C> {
    let (own, lists): ([f64; 2], [&[f64]; 2]) = if C::Border::HAS_STRENGTH {
        ([border.strength(), f64::from(region.pixels < size_limit)], [&[], &[]])
    } else {
        ([border.length().into(), region.pixels], [region.sums, criterion.telling(region.extra)])
    };
    own.into_iter().chain(lists.into_iter().flatten().copied())
}

fn fingerprint(numbers: impl Iterator<Item = f64>) -> u64 {
    let mut hasher = FxHasher::default();
    // Round numbers differ only in their top bits, and this hash mixes upwards.
    numbers.for_each(|value| hasher.write_u64(value.to_bits().rotate_left(32)));
    hasher.finish()
}

impl<B> Group<B> {
    fn oldest_root(&self) -> u32 {
        let Reverse((_, root)) = self.first;
        root
    }

    /// Returns the id and the root of the oldest member for which `stands` holds, and drops the members before it.
    fn oldest_that(&mut self, stands: impl Fn(u32, u32) -> bool) -> Option<(u32, u32)> {
        while !stands(self.first.0.0, self.first.0.1) {
            self.first = self.others.pop()?;
        }
        Some(self.first.0)
    }

    /// Takes in the members of a group that costs the same.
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
impl<B> Ord for Group<B> {
    fn cmp(&self, other: &Self) -> Ordering {
        other.bound.total_cmp(&self.bound)
    }
}

impl<B> PartialOrd for Group<B> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<B> PartialEq for Group<B> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<B> Eq for Group<B> {}
