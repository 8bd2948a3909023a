//! Part III of the paper: finding the cheapest pair of regions, and merging it.

use super::hubs::Hubs;
use super::input::{Graph, Limits, Nodes};
use super::log::Log;
use super::lookahead::prefetch_for_coming_merges;
use super::neighbours::Neighbours;
use super::offers::Pricer;
use super::queue::{Key, Offer, Queue};
use super::regions::{Place, Regions};
use crate::criterion::Criterion;
use crate::progress::report;
use crate::{Error, Observer, Tree};

/// Parts I and II take about this share of a tree's time. It only scales the progress that is reported.
pub(super) const START_SHARE: f64 = 0.08;
/// The offers handled between two reports of progress: about a millisecond's work. More would delay an interruption,
/// and fewer would spend more time on reports.
const REPORT_EVERY: u32 = 1 << 10;

/// Two adjacent regions, by their roots, and what merging them costs.
#[derive(Clone, Copy)]
struct Pair {
    m: u32,
    n: u32,
    key: Key,
}

/// The state of the merge loop. `BANDS` is the number of bands, or 0 if that is only known at run time.
pub(super) struct Merger<'a, G, C: Criterion, const BANDS: usize> {
    /// The paper's M_i.
    pub regions: Regions<'a, C, BANDS>,
    /// The paper's B_i.
    pub neighbours: Neighbours<'a, G, C::Border>,
    /// The least of each of the paper's C_i.
    pub queue: Queue,
    pricer: Pricer<C::Border>,
    hubs: Hubs<C::Border>,
    log: Log,
    /// The number of initial regions.
    pub initial: usize,
    offers_seen: u32,
    observer: Option<Observer<'a>>,
}

impl<'a, G: Graph<C::Border>, C: Criterion, const BANDS: usize> Merger<'a, G, C, BANDS> {
    pub fn new(graph: &'a G, nodes: Nodes<'a>, criterion: &'a C, limits: Limits<'a>) -> Result<Self, Error> {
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
    pub fn merge_all(mut self, limits: Limits) -> Result<Tree, Error> {
        let mut forced = 0;
        if limits.min_size > 1 {
            self.merge_up_to(f64::INFINITY)?;
            forced = self.log.len();
            self.lift_size_limit();
        }
        self.merge_up_to(limits.max_cost)?;
        self.into_tree(forced)
    }

    /// Part III: merges the cheapest pair again and again, until it costs more than `max_cost`.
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
                let merged_share = (1.0 - START_SHARE) * self.log.len() as f64 / self.initial as f64;
                self.pause(START_SHARE + merged_share)?;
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
    pub fn introduce(&mut self, root: u32, absorbed: u32) {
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

    /// Removes the gathered neighbours that a seed or a line keeps apart from a new region.
    #[inline(never)]
    fn drop_forbidden_neighbours(&mut self, root: u32, absorbed: u32) {
        let mut apart = std::mem::take(&mut self.regions.apart);
        if apart.unite(root, absorbed, &mut |node| self.regions.find(node)) {
            self.neighbours.gathered.retain(|link| apart.allows(root, link.root));
        }
        self.regions.apart = apart;
    }

    /// Returns the partner's root if the offer still stands. Otherwise the region makes a new offer.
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

    /// Allows every pair to merge, once no undersized region can. Every region then makes a new offer.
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
    pub fn pause(&mut self, done: f64) -> Result<(), Error> {
        self.regions.make_room()?;
        self.neighbours.make_room()?;
        report(self.observer, done)
    }

    fn into_tree(self, forced: usize) -> Result<Tree, Error> {
        drop((self.neighbours, self.hubs, self.queue));
        self.log.into_tree(self.regions.into_parents(), forced)
    }
}
