//! Parts I and II of the paper: the initial regions, and their first offers.

use std::ops::Range;

use super::neighbours::Neighbours;
use super::offers::Pricer;
use super::queue::Offer;
use super::regions::{Place, Regions};
use super::{Graph, Merger, START_SHARE};
use crate::Error;
use crate::criterion::{Border, Criterion};
use crate::start::Zones;
use crate::tasks::map_runs;

/// So many nodes are handled between two reports.
const WAVE: usize = 1 << 18;
/// So many nodes are worth a task of their own.
const TASK: usize = 1 << 13;

impl<G: Graph<C::Border>, C: Criterion, const BANDS: usize> Merger<'_, G, C, BANDS> {
    /// Part I finds the moments and the neighbours of each zone. A lone node needs neither stored.
    pub(super) fn start_from_zones(&mut self, zones: Zones) -> Result<(), Error> {
        let roots = if let Some(together) = zones { self.find_zones(together)? } else { Vec::new() };
        self.introduce_all(&roots)?;
        self.initial = roots.len() + self.offer_lone_nodes()?;
        Ok(())
    }

    /// Part I has been done by the caller.
    pub(super) fn start_from_states(&mut self, states: &[f64]) -> Result<(), Error> {
        let roots = self.record_states(states)?;
        self.initial = roots.len();
        self.introduce_all(&roots)
    }

    /// Part II: the costs of the regions that have a record.
    fn introduce_all(&mut self, roots: &[u32]) -> Result<(), Error> {
        for roots in roots.chunks(TASK) {
            self.pause(START_SHARE / 2.0)?;
            for &root in roots {
                self.neighbours.gathered.clear();
                self.neighbours.gather(root, &self.regions);
                self.neighbours.resolve(root, root, &mut self.regions);
                self.introduce(root, root);
            }
        }
        Ok(())
    }

    fn record_states(&mut self, states: &[f64]) -> Result<Vec<u32>, Error> {
        let mut roots = Vec::new();
        for (node, state) in (0..).zip(states.chunks_exact(self.regions.width())) {
            if (node as usize).is_multiple_of(TASK) {
                self.pause(0.0)?;
            }
            if self.regions.nodes.is_valid(node) {
                self.neighbours.gathered.clear();
                self.neighbours.gather(node, &self.regions);
                self.regions.create(node, state);
                self.regions.set_neighbours(node, self.neighbours.store());
                roots.push(node);
            }
        }
        Ok(roots)
    }

    /// Makes a region of each connected set of two or more nodes that belong `together`, and returns their roots.
    fn find_zones(&mut self, together: &(dyn Fn(u32, u32) -> bool + Sync)) -> Result<Vec<u32>, Error> {
        let graph = self.neighbours.graph;
        let mut roots = Vec::new();
        let mut flood = Flood::new(self.regions.width());
        for first in (0..graph.nodes()).step_by(WAVE) {
            self.pause(START_SHARE / 2.0 * first as f64 / graph.nodes() as f64)?;
            let may_lead = |&node: &u32| {
                // Only a region with a list of neighbours can drop those of another seed.
                let is_seeded = self.regions.apart.seed(node) != 0;
                self.regions.place(node) == Place::LONE
                    && (is_seeded || graph.links(node).any(|(other, _)| other > node && together(node, other)))
            };
            let leads_among = |nodes: Range<usize>| (nodes.start as u32..nodes.end as u32).filter(may_lead).collect();
            let leads: Vec<Vec<u32>> = map_runs(first..graph.nodes().min(first + WAVE), TASK, &leads_among);
            for node in leads.into_iter().flatten() {
                if self.regions.place(node) == Place::LONE {
                    flood.make_zone(node, together, &mut self.regions, &mut self.neighbours);
                    roots.push(node);
                }
            }
        }
        Ok(roots)
    }

    /// Returns the number of lone nodes.
    fn offer_lone_nodes(&mut self) -> Result<usize, Error> {
        let graph = self.neighbours.graph;
        let mut count = 0;
        for first in (0..graph.nodes()).step_by(WAVE) {
            self.pause(START_SHARE / 2.0 * (1.0 + first as f64 / graph.nodes() as f64))?;
            let regions = &self.regions;
            let offers_of = |nodes: Range<usize>| {
                let mut pricer = Pricer::new(regions.width(), 0);
                let mut offers = Vec::with_capacity(nodes.len());
                for node in nodes.start as u32..nodes.end as u32 {
                    if regions.place(node) == Place::LONE && regions.nodes.is_valid(node) {
                        offers.push(Offer { id: node, root: node, ..pricer.cheapest_for_lone(graph, regions, node) });
                    }
                }
                offers
            };
            let offers = map_runs(first..graph.nodes().min(first + WAVE), TASK, &offers_of);
            for offer in offers.into_iter().flatten() {
                self.queue.offer(offer.id, offer.root, offer);
                count += 1;
            }
        }
        Ok(count)
    }
}

/// Room for gathering one zone.
struct Flood {
    waiting: Vec<u32>,
    zone: Vec<f64>,
    grown: Vec<f64>,
    node: Vec<f64>,
}

impl Flood {
    /// In the forest, this marks a node that is on the stack.
    const WAITING: u32 = Place::LONE.0 - 1;

    fn new(width: usize) -> Self {
        Self { waiting: Vec::new(), zone: vec![0.0; width], grown: vec![0.0; width], node: vec![0.0; width] }
    }

    /// Records the zone that starts at `root`, with a list of the nodes around it.
    fn make_zone<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
        &mut self,
        root: u32,
        together: &dyn Fn(u32, u32) -> bool,
        regions: &mut Regions<C, BANDS>,
        neighbours: &mut Neighbours<G, C::Border>,
    ) {
        let state = regions.state();
        neighbours.gathered.clear();
        self.waiting.push(root);
        while let Some(node) = self.waiting.pop() {
            let mut shared = C::Border::default();
            for (other, border) in neighbours.graph.links(node) {
                match regions.forest[other as usize] {
                    entry if entry == root => shared = shared.plus(border),
                    Self::WAITING => {}
                    entry if entry == Place::LONE.0 && together(node, other) => {
                        regions.forest[other as usize] = Self::WAITING;
                        self.waiting.push(other);
                    }
                    _ => neighbours.gathered.push(other, border),
                }
            }
            regions.forest[node as usize] = root;
            if node == root {
                regions.lone(node, &mut self.zone);
            } else {
                state.combine(state.view(&self.zone), regions.lone(node, &mut self.node), shared, &mut self.grown);
                std::mem::swap(&mut self.zone, &mut self.grown);
            }
        }
        regions.create(root, &self.zone);
        regions.set_neighbours(root, neighbours.store());
    }
}
