//! Parts I and II of the paper: the initial regions, and their first offers.

use std::ops::Range;

use super::input::Graph;
use super::merger::{Merger, START_SHARE};
use super::neighbours::Neighbours;
use super::offers::Pricer;
use super::queue::Offer;
use super::regions::{Place, Regions};
use crate::Error;
use crate::criterion::{Border, Criterion};
use crate::machine::tasks::map_runs;
use crate::start::Zones;

/// The nodes handled between two reports of progress. More would delay an interruption, and with fewer the threads
/// would wait for each other more often.
const WAVE: usize = 1 << 18;
/// The nodes in one task. Smaller tasks cost more to hand out, and larger ones share the work less evenly.
const TASK: usize = 1 << 13;

/// Parts I and II from nodes. Part I finds the moments and the neighbours of each zone. A lone node needs neither
/// stored.
pub(super) fn start_from_zones<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
    merger: &mut Merger<G, C, BANDS>,
    zones: Zones,
) -> Result<(), Error> {
    let roots = if let Some(together) = zones { find_zones(merger, together)? } else { Vec::new() };
    introduce_all(merger, &roots)?;
    merger.initial = roots.len() + offer_lone_nodes(merger)?;
    Ok(())
}

/// Part II from whole states, for which the caller has done part I.
pub(super) fn start_from_states<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
    merger: &mut Merger<G, C, BANDS>,
    states: &[f64],
) -> Result<(), Error> {
    let roots = record_states(merger, states)?;
    merger.initial = roots.len();
    introduce_all(merger, &roots)
}

/// Part II: the costs of the regions that have a record.
fn introduce_all<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
    merger: &mut Merger<G, C, BANDS>,
    roots: &[u32],
) -> Result<(), Error> {
    for roots in roots.chunks(TASK) {
        merger.pause(START_SHARE / 2.0)?;
        for &root in roots {
            merger.neighbours.gathered.clear();
            merger.neighbours.gather(root, &merger.regions);
            merger.neighbours.resolve(root, root, &mut merger.regions);
            merger.introduce(root, root);
        }
    }
    Ok(())
}

/// Gives each valid node a record with its state and its neighbours, and returns these nodes.
fn record_states<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
    merger: &mut Merger<G, C, BANDS>,
    states: &[f64],
) -> Result<Vec<u32>, Error> {
    let mut roots = Vec::new();
    for (node, state) in (0..).zip(states.chunks_exact(merger.regions.width())) {
        if (node as usize).is_multiple_of(TASK) {
            merger.pause(0.0)?;
        }
        if merger.regions.nodes.is_valid(node) {
            merger.neighbours.gathered.clear();
            merger.neighbours.gather(node, &merger.regions);
            merger.regions.create(node, state);
            merger.regions.set_neighbours(node, merger.neighbours.store());
            roots.push(node);
        }
    }
    Ok(roots)
}

/// Makes a region of each connected set of two or more nodes that belong `together`, and returns their roots.
fn find_zones<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
    merger: &mut Merger<G, C, BANDS>,
    together: &(dyn Fn(u32, u32) -> bool + Sync),
) -> Result<Vec<u32>, Error> {
    let graph = merger.neighbours.graph;
    let mut roots = Vec::new();
    let mut flood = Flood::new(merger.regions.width());
    for first in (0..graph.nodes()).step_by(WAVE) {
        merger.pause(START_SHARE / 2.0 * first as f64 / graph.nodes() as f64)?;
        // The threads find the nodes at which a zone may begin. The zones are then flooded in order.
        let may_lead = |&node: &u32| {
            // Only a region with a list of neighbours can drop those of another seed.
            let is_seeded = merger.regions.apart.seed(node) != 0;
            merger.regions.place(node) == Place::LONE
                && (is_seeded || graph.links(node).any(|(other, _)| other > node && together(node, other)))
        };
        let leads_among = |nodes: Range<usize>| (nodes.start as u32..nodes.end as u32).filter(may_lead).collect();
        let leads: Vec<Vec<u32>> = map_runs(first..graph.nodes().min(first + WAVE), TASK, &leads_among);
        for node in leads.into_iter().flatten() {
            if merger.regions.place(node) == Place::LONE {
                flood.make_zone(node, together, &mut merger.regions, &mut merger.neighbours);
                roots.push(node);
            }
        }
    }
    Ok(roots)
}

/// Part II for the lone nodes: queues the offer of each. Returns the number of lone nodes.
fn offer_lone_nodes<G: Graph<C::Border>, C: Criterion, const BANDS: usize>(
    merger: &mut Merger<G, C, BANDS>,
) -> Result<usize, Error> {
    let graph = merger.neighbours.graph;
    let mut count = 0;
    for first in (0..graph.nodes()).step_by(WAVE) {
        merger.pause(START_SHARE / 2.0 * (1.0 + first as f64 / graph.nodes() as f64))?;
        let regions = &merger.regions;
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
            merger.queue.offer(offer.id, offer.root, offer);
            count += 1;
        }
    }
    Ok(count)
}

/// Room for gathering one zone.
struct Flood {
    /// The nodes of the zone whose neighbours have not been looked at yet.
    waiting: Vec<u32>,
    /// The state of the zone so far.
    zone: Vec<f64>,
    /// Room for the state of the zone with one more node.
    grown: Vec<f64>,
    /// Room for the state of that one node.
    node: Vec<f64>,
}

impl Flood {
    /// The forest's entry for a node that is waiting.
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
