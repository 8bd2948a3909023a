//! The one merge loop: part III of the paper.
//!
//! The paper keeps a cost for every adjacent pair, and so does [`stepwise`](crate::stepwise). Here each region makes
//! one offer, when it is born: its cheapest merge with an older neighbour. Every pair is thus covered by its younger
//! member, and a merge writes to no neighbour. When an offer comes up, its region may be gone (drop it), or its partner
//! may be (make a new offer, which cannot be cheaper). Otherwise it is the cheapest pair of all.

mod apart;
mod chunked;
mod hubs;
mod input;
mod log;
mod lookahead;
pub(crate) mod memory;
mod neighbours;
mod offers;
mod queue;
mod regions;
mod start;

use self::hubs::Hubs;
pub(crate) use self::input::{Graph, Limits, Nodes, StoredGraph};
use self::log::Log;
use self::lookahead::prefetch_for_coming_merges;
use self::neighbours::Neighbours;
use self::offers::Pricer;
pub(crate) use self::queue::Key;
use self::queue::{Offer, Queue};
use self::regions::{Place, Regions};
use crate::criterion::Criterion;
use crate::settings::report;
use crate::start::Zones;
use crate::{Error, Observer, Tree};

/// Parts I and II take about this share of a tree's time.
const START_SHARE: f64 = 0.08;
/// So many offers are handled between two reports, which is about a millisecond.
const REPORT_EVERY: u32 = 1 << 10;

/// Merges a graph whose nodes start alone, or in `zones`. The tree is that of one row of nodes.
///
/// `BANDS` is the number of bands, for loops to be unrolled, or 0 for any number.
pub(crate) fn merge_nodes<C: Criterion, const BANDS: usize>(
    graph: &impl Graph<C::Border>,
    nodes: Nodes,
    zones: Zones,
    criterion: &C,
    limits: Limits,
) -> Result<Tree, Error> {
    let mut merger = Merger::<_, C, BANDS>::new(graph, nodes, criterion, limits)?;
    merger.start_from_zones(zones)?;
    merger.merge_all(limits)
}

/// The same where each node is a region already, with its whole [state](crate::criterion::State) given.
pub(crate) fn merge_regions<C: Criterion, const BANDS: usize>(
    graph: &impl Graph<C::Border>,
    nodes: Nodes,
    states: &[f64],
    criterion: &C,
    limits: Limits,
) -> Result<Tree, Error> {
    let mut merger = Merger::<_, C, BANDS>::new(graph, nodes, criterion, limits)?;
    merger.start_from_states(states)?;
    merger.merge_all(limits)
}

/// Two adjacent regions, by their roots, and what merging them costs.
#[derive(Clone, Copy)]
struct Pair {
    m: u32,
    n: u32,
    key: Key,
}

struct Merger<'a, G, C: Criterion, const BANDS: usize> {
    /// The paper's M_i.
    regions: Regions<'a, C, BANDS>,
    /// The paper's B_i.
    neighbours: Neighbours<'a, G, C::Border>,
    /// The least of each of the paper's C_i.
    queue: Queue,
    pricer: Pricer<C::Border>,
    hubs: Hubs<C::Border>,
    log: Log,
    /// The number of initial regions.
    initial: usize,
    offers_seen: u32,
    observer: Option<Observer<'a>>,
}

impl<'a, G: Graph<C::Border>, C: Criterion, const BANDS: usize> Merger<'a, G, C, BANDS> {
    fn new(graph: &'a G, nodes: Nodes<'a>, criterion: &'a C, limits: Limits<'a>) -> Result<Self, Error> {
        let regions = Regions::new(graph.nodes(), nodes, criterion)?;
        Ok(Self {
            neighbours: Neighbours::new(graph)?,
            queue: Queue::new(graph.nodes()),
            pricer: Pricer::new(regions.width(), limits.min_size),
            hubs: Hubs::new(regions.width()),
            log: Log::new(),
            initial: 0,
            offers_seen: 0,
            observer: limits.observer,
            regions,
        })
    }

    /// Merges the undersized regions away, and then the others.
    fn merge_all(mut self, limits: Limits) -> Result<Tree, Error> {
        let mut forced = 0;
        if limits.min_size > 1 {
            self.merge_up_to(f64::INFINITY)?;
            forced = self.log.len();
            self.lift_size_limit();
        }
        self.merge_up_to(limits.max_cost)?;
        self.into_tree(forced)
    }

    /// Part III.
    fn merge_up_to(&mut self, max_cost: f64) -> Result<(), Error> {
        let max_key = Key::of(max_cost);
        while let Some(pair) = self.cheapest_pair(max_key)? {
            self.merge(pair);
        }
        Ok(())
    }

    /// Step III-2: finds m and n such that C_mn is the least.
    #[inline(always)]
    fn cheapest_pair(&mut self, max_key: Key) -> Result<Option<Pair>, Error> {
        while let Some(offer) = self.queue.pop(&self.regions.gone) {
            prefetch_for_coming_merges(self.queue.upcoming(), &self.regions, &self.neighbours);
            self.offers_seen = self.offers_seen.wrapping_add(1);
            if self.offers_seen.is_multiple_of(REPORT_EVERY) {
                self.pause(START_SHARE + (1.0 - START_SHARE) * self.log.len() as f64 / self.initial as f64)?;
            }
            if offer.key > max_key {
                break;
            }
            if self.regions.is_alive(offer.id)
                && let Some(partner) = self.confirm(offer)
            {
                return Ok(Some(Pair { m: offer.root, n: partner, key: offer.key }));
            }
        }
        Ok(None)
    }

    /// Steps III-3 to III-5: makes the region v of m and n.
    #[inline(always)]
    fn merge(&mut self, Pair { m, n, key }: Pair) {
        let v = m.min(n);
        self.log.push(v, m.max(n), key);

        // III-3: B_v is B_m and B_n without m and n, and M_v is the sum of M_m and M_n.
        let [from, to] = self.hubs.gather(m, n, &self.regions, &mut self.neighbours);
        let border = self.neighbours.resolve(from, to, &mut self.regions);
        self.regions.combine(m, n, border);
        self.hubs.note_growth(&self.regions);

        // III-4: m and n are removed.
        self.regions.replace(m, n);

        // III-5: C_v is calculated.
        self.introduce(v, m.max(n));
    }

    /// Gives a new region the neighbours that were just gathered, and queues its offer.
    #[inline(never)]
    fn introduce(&mut self, root: u32, absorbed: u32) {
        if self.regions.apart.is_needed() {
            self.drop_forbidden_neighbours(root, absorbed);
        }
        let is_hub = self.hubs.take_if_crowded(root, absorbed, &mut self.regions, &mut self.neighbours.gathered);
        self.regions.set_neighbours(root, self.neighbours.store());
        let best = self.choose_partner(root);
        self.queue.offer(self.regions.id(root), root, best);
        if C::HAS_DRIFT && self.pricer.saw_hub && !is_hub {
            self.hubs.report(root, root, absorbed, &self.regions, &self.neighbours.gathered);
        }
    }

    #[inline(never)]
    fn drop_forbidden_neighbours(&mut self, root: u32, absorbed: u32) {
        let mut apart = std::mem::take(&mut self.regions.apart);
        if apart.unite(root, absorbed, &mut |node| self.regions.find(node)) {
            self.neighbours.gathered.retain(|link| apart.allows(root, link.root));
        }
        self.regions.apart = apart;
    }

    /// The partner's root, if the offer still stands. If not, the region makes a new one.
    #[inline(always)]
    fn confirm(&mut self, offer: Offer) -> Option<u32> {
        let place = self.regions.place(offer.root);
        let best = if place == Place::LONE {
            self.pricer.cheapest_for_lone(self.neighbours.graph, &self.regions, offer.root)
        } else {
            let partner = self.regions.header(place).partner;
            let is_unchanged = self.regions.place(partner).is_root() && self.regions.id(partner) < offer.id;
            if is_unchanged {
                return Some(partner);
            }
            self.choose_partner(offer.root)
        };
        if best.key == offer.key {
            return Some(best.root);
        }
        self.queue.offer(offer.id, offer.root, best);
        None
    }

    /// Finds and notes the cheapest older neighbour of a region that has a record.
    #[inline(never)]
    fn choose_partner(&mut self, root: u32) -> Offer {
        let place = self.regions.place(root);
        let listed = self.neighbours.of(self.regions.header(place).neighbours);
        let mut best = self.pricer.cheapest_of(listed, &self.regions, place);
        if C::HAS_DRIFT && place.is_hub() {
            best = self.hubs.search(root, &self.regions, self.pricer.size_limit, best);
        }
        self.regions.set_partner(place, best.root);
        best
    }

    /// Once no undersized region can merge, any pair may, so every region makes a new offer.
    fn lift_size_limit(&mut self) {
        self.pricer.size_limit = f64::INFINITY;
        self.queue = Queue::new(self.initial - self.log.len());
        self.hubs.lift_size_limit();
        for root in 0..self.regions.forest.len() as u32 {
            if self.regions.place(root).has_record() {
                let best = self.choose_partner(root);
                self.queue.offer(self.regions.id(root), root, best);
            }
        }
    }

    /// Reports progress, and grows the two large stores ahead of need, where a failure can still be an error.
    #[cold]
    fn pause(&mut self, done: f64) -> Result<(), Error> {
        self.regions.make_room()?;
        self.neighbours.make_room()?;
        report(self.observer, done)
    }

    fn into_tree(self, forced: usize) -> Result<Tree, Error> {
        drop((self.neighbours, self.hubs, self.queue));
        self.log.into_tree(self.regions.into_parents(), forced)
    }
}
