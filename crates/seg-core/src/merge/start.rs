//! Parts I and II of the paper: the initial regions, and their first offers.

use rayon::prelude::*;

use super::offers::cheapest_for_lone;
use super::queue::Offer;
use super::regions::{Place, Regions, Span};
use super::{Adjacency, Merger, Task};
use crate::criterion::{Border, Criterion};
use crate::picture::typed;
use crate::settings::report;
use crate::{Element, Error};

/// The start's share of a tree's time.
pub(super) const SHARE: f64 = 0.08;
/// Pixels handled between two reports, and by one thread at a time.
const WAVE: usize = 1 << 18;
const CHUNK: usize = 1 << 13;

/// What the initial regions are.
#[derive(Clone, Copy)]
pub(crate) enum Start<'a> {
    Pixels,
    /// Connected pixels that differ by at most this.
    Tolerance(f64),
    /// Connected pixels with one label.
    Labels(&'a [u32]),
    /// Each node of a graph, holding this many pixels (default: 1) whose mean is its value.
    Nodes(Option<&'a [f64]>),
    /// Each node of a graph, with its whole state given.
    States(&'a [f64]),
}

impl<G: Adjacency, C: Criterion, const BANDS: usize> Merger<'_, G, C, BANDS> {
    /// Returns the number of initial regions.
    pub(super) fn start(&mut self, task: &Task) -> Result<usize, Error> {
        let bands = if BANDS > 0 { BANDS } else { task.picture.bands };
        let roots = match task.start {
            Start::Pixels => Vec::new(),
            Start::Nodes(sizes) => self.record_nodes(|regions, node, state| {
                regions.lone(node, state);
                let size = sizes.map_or(1.0, |sizes| sizes[node as usize]);
                state[..=bands].iter_mut().for_each(|value| *value *= size);
            }),
            Start::States(states) => self.record_nodes(|_, node, state| {
                state.copy_from_slice(&states[node as usize * state.len()..][..state.len()])
            }),
            Start::Labels(labels) => self.find_zones(task, &|a, b| labels[a as usize] == labels[b as usize])?,
            Start::Tolerance(tolerance) => typed!(&task.picture.values, |values| {
                let pixel = |index: u32| &values[index as usize * bands..][..bands];
                self.find_zones(task, &|a, b| {
                    pixel(a).iter().zip(pixel(b)).all(|(a, b)| (a.wide() - b.wide()).abs() <= tolerance)
                })?
            }),
        };
        for roots in roots.chunks(CHUNK) {
            report(task.observer, SHARE / 2.0)?;
            for &root in roots {
                self.links.clear();
                self.take_neighbours(root);
                self.links.resolve(root, root, |pixel| self.regions.find(pixel));
                self.introduce(root, root, None);
            }
        }
        Ok(roots.len() + self.offer_lone_pixels(task)?)
    }

    fn record_nodes(&mut self, fill: impl Fn(&Regions<C, BANDS>, u32, &mut [f64])) -> Vec<u32> {
        let nodes: Vec<u32> = (0..self.regions.forest.len() as u32)
            .filter(|&node| self.regions.picture.is_valid(node as usize))
            .collect();
        for &node in &nodes {
            self.links.clear();
            let valid = self.graph.links(node).filter(|&(other, _)| self.regions.picture.is_valid(other as usize));
            valid.for_each(|(other, length)| self.links.push(other, Border::of_length(length)));
            fill(&self.regions, node, &mut self.spare[..self.regions.width()]);
            self.regions.create(node, &self.spare, self.arena.store(&self.links));
        }
        nodes
    }

    /// Makes a region of each connected set of two or more pixels that belong `together`, and returns their roots.
    fn find_zones(&mut self, task: &Task, together: &(impl Fn(u32, u32) -> bool + Sync)) -> Result<Vec<u32>, Error> {
        let graph = self.graph;
        let pixels = self.regions.forest.len();
        let mut roots = Vec::new();
        let mut stack = Vec::new();
        for first in (0..pixels).step_by(WAVE) {
            report(task.observer, SHARE / 2.0 * first as f64 / pixels as f64)?;
            let forest = &self.regions.forest;
            let may_lead = |&pixel: &u32| {
                forest[pixel as usize] == Place::LONE.0
                    && graph.links(pixel).any(|(other, _)| other > pixel && together(pixel, other))
            };
            let leads: Vec<u32> = (first as u32..pixels.min(first + WAVE) as u32)
                .into_par_iter()
                .with_min_len(CHUNK)
                .filter(may_lead)
                .collect();
            for pixel in leads {
                if self.regions.place(pixel) == Place::LONE {
                    self.flood(pixel, together, &mut stack);
                    roots.push(pixel);
                }
            }
        }
        Ok(roots)
    }

    /// Gathers the zone that starts at `root`, with a list of the pixels around it.
    fn flood(&mut self, root: u32, together: &dyn Fn(u32, u32) -> bool, stack: &mut Vec<u32>) {
        const WAITING: u32 = Place::LONE.0 - 1;
        let Self { regions, links, .. } = self;
        let (mut zone, spare) = self.spare.split_at_mut(regions.width());
        let (mut grown, spare) = spare.split_at_mut(regions.width());
        links.clear();
        stack.push(root);
        while let Some(pixel) = stack.pop() {
            let mut border = C::Border::default();
            for (other, length) in self.graph.links(pixel) {
                match regions.forest[other as usize] {
                    entry if entry == root => border = border.plus(Border::of_length(length)),
                    WAITING => {}
                    entry if entry == Place::LONE.0 && together(pixel, other) => {
                        regions.forest[other as usize] = WAITING;
                        stack.push(other);
                    }
                    _ => links.push(other, Border::of_length(length)),
                }
            }
            regions.forest[pixel as usize] = root;
            if pixel == root {
                regions.lone(pixel, zone);
            } else {
                regions.state().combine(regions.state().view(zone), regions.lone(pixel, spare), border, grown);
                std::mem::swap(&mut zone, &mut grown);
            }
        }
        let neighbours: Span = self.arena.store(links);
        regions.create(root, zone, neighbours);
    }

    /// Returns the number of lone pixels.
    fn offer_lone_pixels(&mut self, task: &Task) -> Result<usize, Error> {
        let graph = self.graph;
        let regions = &self.regions;
        let pixels = self.regions.forest.len();
        let mut count = 0;
        let offers_from = |first: usize| {
            let mut spare = vec![0.0; 2 * regions.width()];
            let is_lone =
                |&pixel: &u32| regions.place(pixel) == Place::LONE && regions.picture.is_valid(pixel as usize);
            let offer =
                |pixel| Offer { key: cheapest_for_lone(graph, regions, pixel, &mut spare).key, id: pixel, root: pixel };
            (first as u32..pixels.min(first + CHUNK) as u32).filter(is_lone).map(offer).collect()
        };
        for first in (0..pixels).step_by(WAVE) {
            report(task.observer, SHARE / 2.0 * (1.0 + first as f64 / pixels as f64))?;
            let wave: Vec<Vec<Offer>> =
                (first..pixels.min(first + WAVE)).into_par_iter().step_by(CHUNK).map(offers_from).collect();
            count += wave.iter().map(Vec::len).sum::<usize>();
            wave.into_iter()
                .flatten()
                .filter(|offer| offer.key != Offer::NONE.key)
                .for_each(|offer| self.queue.push(offer));
        }
        Ok(count)
    }
}
