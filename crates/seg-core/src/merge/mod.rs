//! The one merge loop: part III of the paper.
//!
//! The paper keeps a cost for every adjacent pair. Here each region makes one offer, when it is born: its cheapest
//! merge with an older neighbour. Every pair is thus covered by its younger member, and a merge writes to no
//! neighbour. When an offer comes up, its region may be gone (drop it), or its partner may be (make a new offer,
//! which cannot be cheaper). Otherwise it is the cheapest pair in the whole picture.

mod chunked;
mod hub;
mod hub_upkeep;
mod lookahead;
pub(crate) mod memory;
mod neighbours;
mod offers;
mod queue;
mod regions;
mod start;

use petgraph::visit::{EdgeRef, IntoEdges, NodeIndexable};
use rustc_hash::FxHashMap;

use self::chunked::Chunked;
use self::hub::Hub;
use self::hub_upkeep::Inherited;
use self::neighbours::{Arena, Link, Links};
use self::queue::{Key, Offer, Queue};
use self::regions::{Place, Regions, Span};
pub(crate) use self::start::Start;
use crate::criterion::{Border, Criterion};
use crate::settings::report;
use crate::tree::NODATA;
use crate::{BorderLength, Error, Observer, Picture, Tree, TreeParts};

/// A graph whose nodes are the pixels of a picture, by index.
pub(crate) trait Adjacency: IntoEdges<EdgeWeight: BorderLength> + NodeIndexable + Sync {
    #[inline(always)]
    fn links(self, pixel: u32) -> impl Iterator<Item = (u32, f32)> {
        let edges = self.edges(self.from_index(pixel as usize));
        edges.map(
            #[inline(always)]
            move |edge| (self.to_index(edge.target()) as u32, edge.weight().length()),
        )
    }
}

impl<G: IntoEdges<EdgeWeight: BorderLength> + NodeIndexable + Sync> Adjacency for G {}

pub(crate) struct Task<'a> {
    pub picture: &'a Picture<'a>,
    pub start: Start<'a>,
    pub min_size: usize,
    /// Merging ends before the first merge that costs more.
    pub max_cost: f64,
    pub observer: Option<Observer<'a>>,
}

/// `BANDS` is the number of bands, for loops to be unrolled, or 0 for any number.
pub(crate) fn merge_all<C: Criterion, const BANDS: usize>(
    graph: impl Adjacency,
    criterion: &C,
    task: &Task,
) -> Result<Tree, Error> {
    let mut origin = task.picture.medians()?;
    if !C::IGNORES_OFFSETS {
        origin.fill(0.0);
    }
    let mut merger = Merger::<_, C, BANDS>::new(graph, Regions::new(task.picture, origin, criterion), task);
    let initial = merger.start(task)?;
    if task.min_size > 1 {
        merger.run(f64::INFINITY, initial, task.observer)?;
        merger.lift_size_limit();
    }
    let forced = if task.min_size > 1 { merger.log.len() } else { 0 };
    merger.run(task.max_cost, initial, task.observer)?;
    Ok(merger.into_tree(forced))
}

/// One step of the tree, by the roots of its two regions.
struct Step {
    key: Key,
    kept: u32,
    absorbed: u32,
}

struct Merger<'a, G, C: Criterion, const BANDS: usize> {
    graph: G,
    regions: Regions<'a, C, BANDS>,
    arena: Arena<C::Border>,
    hubs: FxHashMap<u32, Box<Hub>>,
    queue: Queue,
    log: Chunked<Step>,
    /// A pair may merge only if one member has fewer pixels than this.
    size_limit: f64,
    links: Links<C::Border>,
    /// Room for the states of three regions.
    spare: Vec<f64>,
    by_kind: [Vec<Link<C::Border>>; 2],
    /// Whether the list that was priced last holds a hub.
    beside_hub: bool,
}

impl<'a, G: Adjacency, C: Criterion, const BANDS: usize> Merger<'a, G, C, BANDS> {
    fn new(graph: G, regions: Regions<'a, C, BANDS>, task: &Task) -> Self {
        let pixels = regions.forest.len();
        Self {
            graph,
            arena: Arena::new(pixels),
            hubs: FxHashMap::default(),
            queue: Queue::new(pixels),
            log: Chunked::new(),
            size_limit: if task.min_size > 1 { task.min_size as f64 } else { f64::INFINITY },
            links: Links::new(),
            spare: vec![0.0; 3 * regions.width()],
            by_kind: Default::default(),
            beside_hub: false,
            regions,
        }
    }

    fn run(&mut self, max_cost: f64, initial: usize, observer: Option<Observer>) -> Result<(), Error> {
        let (max_key, mut popped) = (Key::of(max_cost), 0_u32);
        while let Some(offer) = self.queue.pop(|id| self.regions.is_alive(id)) {
            self.look_ahead();
            popped = popped.wrapping_add(1);
            if popped.is_multiple_of(1 << 10) {
                report(observer, start::SHARE + (1.0 - start::SHARE) * self.log.len() as f64 / initial as f64)?;
            }
            if offer.key > max_key {
                break;
            }
            if self.regions.is_alive(offer.id)
                && let Some(partner) = self.confirm(offer)
            {
                self.merge(offer.root, partner, offer.key);
            }
        }
        Ok(())
    }

    /// The partner's root, if the offer still stands. If not, the region makes a new one.
    #[inline(always)]
    fn confirm(&mut self, offer: Offer) -> Option<u32> {
        let place = self.regions.place(offer.root);
        let best = if place == Place::LONE {
            offers::cheapest_for_lone(self.graph, &self.regions, offer.root, &mut self.spare)
        } else {
            let partner = self.regions.header(place).partner;
            if self.regions.place(partner).is_root() && self.regions.id(partner) < offer.id {
                return Some(partner);
            }
            self.choose_partner(offer.root)
        };
        if best.key == offer.key {
            return Some(best.root);
        }
        self.enqueue(offer.id, offer.root, best);
        None
    }

    /// Steps III-3 to III-5: makes one region of two, and its offer.
    #[inline(always)]
    fn merge(&mut self, a: u32, b: u32, key: Key) {
        let (kept, absorbed) = (a.min(b), a.max(b));
        self.log.push(Step { key, kept, absorbed });
        self.links.clear();
        let inherited = if C::HAS_DRIFT && (self.regions.place(a).is_hub() | self.regions.place(b).is_hub()) {
            self.inherit_hub(a, b)
        } else {
            self.take_neighbours(a);
            self.take_neighbours(b);
            None
        };
        let heir = inherited.as_ref().map_or(b, |inherited| inherited.heir);
        let border = self.links.resolve(
            if heir == b { a } else { b },
            heir,
            #[inline(always)]
            |pixel| {
                let root = self.regions.find(pixel);
                self.regions.prefetch(root);
                root
            },
        );

        let (merged, spare) = self.spare.split_at_mut(self.regions.width());
        let (spare_a, spare_b) = spare.split_at_mut(self.regions.width());
        let regions = [self.regions.get(a, spare_a), self.regions.get(b, spare_b)];
        self.regions.state().combine(regions[0], regions[1], border, merged);
        let (hub, gone) = inherited.map_or((None, absorbed), |Inherited { mut hub, gone, .. }| {
            hub.drift +=
                self.regions.criterion.drift(regions[usize::from(heir == b)], self.regions.state().view(merged));
            (Some(hub), gone)
        });

        self.regions.retire(a);
        self.regions.retire(b);
        self.regions.forest[absorbed as usize] = kept;
        self.regions.create(kept, merged, Span::default());
        self.introduce(kept, gone, hub);
    }

    #[inline(always)]
    fn take_neighbours(&mut self, root: u32) {
        match self.regions.place(root) {
            Place::LONE => {
                for (pixel, length) in self.graph.links(root) {
                    self.links.push(pixel, Border::of_length(length));
                }
            }
            place => self.arena.take(self.regions.header(place).neighbours, &mut self.links),
        }
    }

    /// Once no undersized region can merge, any pair may, so every region makes a new offer.
    fn lift_size_limit(&mut self) {
        self.size_limit = f64::INFINITY;
        self.queue = Queue::new(self.regions.forest.len() / 16);
        self.hubs.values_mut().for_each(|hub| hub.unpark());
        for root in 0..self.regions.forest.len() as u32 {
            if self.regions.place(root).has_record() {
                let best = self.choose_partner(root);
                self.enqueue(self.regions.id(root), root, best);
            }
        }
    }

    fn into_tree(self, forced: usize) -> Tree {
        let (picture, log) = (self.regions.picture, self.log);
        let mut regions = self.regions;
        let mut parents = std::mem::take(&mut regions.forest);
        drop((regions, self.arena, self.hubs, self.queue));
        for (pixel, parent) in (0..).zip(&mut parents) {
            *parent = if picture.is_valid(pixel as usize) { pixel.min(*parent) } else { NODATA };
        }
        let mut steps = memory::filled(0, parents.len());
        let mut costs = memory::with_huge_pages(log.len());
        for Step { key, kept, absorbed } in log.into_chunks().flatten() {
            costs.push(key.cost());
            (parents[absorbed as usize], steps[absorbed as usize]) = (kept, costs.len() as u32);
        }
        Tree::assemble(TreeParts { shape: picture.shape, parents, steps, costs, forced })
    }
}
