//! Moving border pixels between regions afterwards: the "gradient descent" that the paper suggests.

use petgraph::visit::{EdgeRef, IntoEdges, IntoNeighbors};
use rayon::prelude::*;

use crate::grid::{Grid, window_direction};
use crate::settings::report;
use crate::space::Space;
use crate::{Error, Level, Picture, Settings, Statistics};

const MAX_SWEEPS: usize = 40;
/// The place of the pixel itself in its 3×3×3 window.
const CENTRE: usize = 13;

/// Refines the finest of the levels, and makes the others follow.
pub(crate) fn refine(space: &Space, settings: &Settings, levels: Vec<Level>) -> Result<Vec<Level>, Error> {
    let Some(finest) = levels.iter().max_by_key(|level| level.regions) else { return Ok(levels) };
    let grid = Grid::new(finest.shape, space.picture.valid.as_deref(), settings);
    let parents: Vec<Vec<u32>> = levels.iter().map(|level| finest.parents(level)).collect();
    let mut refiner = Refiner::new(space, &grid, finest, &parents, settings)?;
    drop(levels);

    let labels = &refiner.labels;
    let on_border = |&pixel: &u32| grid.neighbors(pixel).any(|other| labels[other as usize] != labels[pixel as usize]);
    let mut active: Vec<u32> = (0..labels.len() as u32).into_par_iter().filter(on_border).collect();
    let mut is_next = vec![false; labels.len()];
    for _ in 0..MAX_SWEEPS {
        let mut next = Vec::new();
        for pixels in active.chunks(1 << 16) {
            report(settings.observer, 1.0)?;
            for &pixel in pixels.iter().filter(|&&pixel| refiner.try_move(pixel)) {
                next.extend(
                    grid.neighbors(pixel).filter(|&other| !std::mem::replace(&mut is_next[other as usize], true)),
                );
            }
        }
        next.sort_unstable();
        next.iter().for_each(|&pixel| is_next[pixel as usize] = false);
        active = next;
    }
    let follow = |parents: &Vec<u32>| refiner.labels.iter().map(|&label| parents[label as usize]).collect();
    parents.par_iter().map(|parents| Level::from_labels(grid.shape, follow(parents))).collect()
}

struct Refiner<'a> {
    picture: &'a Picture<'a>,
    weights: &'a [f64],
    grid: &'a Grid<'a>,
    labels: Vec<u32>,
    /// For each level, its label for each label of the finest.
    parents: &'a [Vec<u32>],
    /// By label.
    pixels: Vec<f64>,
    means: Vec<f64>,
    min_size: f64,
    /// The price of a unit of border.
    lambda: f64,
    /// For each place of the window, a bit for each place that is adjacent to it.
    adjacent: [u32; 27],
    zeros: Vec<f64>,
    value: Vec<f64>,
    /// The neighbouring labels of one pixel, with the length of border that it shares with each.
    around: Vec<(u32, f64)>,
}

impl<'a> Refiner<'a> {
    fn new(
        space: &'a Space,
        grid: &'a Grid,
        level: &Level,
        parents: &'a [Vec<u32>],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let (statistics, zeros) = (Statistics::of(&space.picture, level)?, vec![0.0; space.weights.len()]);
        let error: f64 =
            statistics.squared_errors().iter().zip(&space.weights).map(|(error, weight)| error * weight).sum();
        let labels = || 1..=level.regions as u32;
        let is_step = |from: usize, to: usize| {
            let direction = [0, 1, 2].map(|axis| window_direction(to)[axis] - window_direction(from)[axis]);
            grid.steps().iter().any(|step| step.direction == direction)
        };
        Ok(Self {
            picture: &space.picture,
            weights: &space.weights,
            grid,
            labels: level.labels.clone(),
            parents,
            pixels: [0.0].into_iter().chain(labels().map(|label| statistics.pixels(label) as f64)).collect(),
            means: zeros
                .iter()
                .copied()
                .chain(labels().flat_map(|label| statistics.bands_of(label).map(|band| band.mean)))
                .collect(),
            min_size: settings.min_size.max(1) as f64,
            // Outlines that are smooth already would fray at the usual price.
            lambda: if settings.criterion.measures_borders() { 2.0 } else { 1.0 } * error
                / statistics.total_pixels() as f64
                / grid.mean_side(),
            adjacent: std::array::from_fn(|from| (0..27).map(|to| u32::from(is_step(from, to)) << to).sum()),
            value: zeros.clone(),
            zeros,
            around: Vec::new(),
        })
    }

    /// Moves the pixel to the neighbouring region where it gains most, if there is one.
    fn try_move(&mut self, pixel: u32) -> bool {
        let from = self.labels[pixel as usize];
        self.around.clear();
        self.around.push((from, 0.0));
        for edge in self.grid.edges(pixel) {
            let (label, length) = (self.labels[edge.target() as usize], f64::from(*edge.weight()));
            match self.around.iter_mut().find(|(other, _)| *other == label) {
                Some((_, shared)) => *shared += length,
                None => self.around.push((label, length)),
            }
        }
        if self.around.len() == 1 || self.pixels[from as usize] <= self.min_size {
            return false;
        }
        self.picture.read(pixel as usize, &self.zeros, &mut self.value);
        let price = |&(label, shared): &(u32, f64)| {
            let pixels = self.pixels[label as usize];
            let change = if label == from { -1.0 } else { 1.0 };
            (label, pixels / (pixels + change) * self.distance_to(label) - self.lambda * shared)
        };
        let to = self.around.iter().map(price).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(from, |(label, _)| label);
        let holds =
            |parents: &Vec<u32>| parents[from as usize] == parents[to as usize] || self.stays_connected(pixel, parents);
        if to == from || !self.parents.iter().all(holds) {
            return false;
        }
        self.labels[pixel as usize] = to;
        for (label, change) in [(from as usize, -1.0), (to as usize, 1.0)] {
            self.pixels[label] += change;
            let means = &mut self.means[label * self.value.len()..];
            let share = change / self.pixels[label];
            means.iter_mut().zip(&self.value).for_each(|(mean, value)| *mean += share * (value - *mean));
        }
        true
    }

    fn distance_to(&self, label: u32) -> f64 {
        let means = &self.means[label as usize * self.value.len()..];
        self.value
            .iter()
            .zip(means)
            .zip(self.weights)
            .map(|((value, mean), weight)| weight * (value - mean).powi(2))
            .sum()
    }

    /// Whether the pixel's neighbours in its own region still reach each other without it, within its window.
    fn stays_connected(&self, pixel: u32, parents: &[u32]) -> bool {
        let (shape, position) = (self.grid.shape, self.grid.position(pixel));
        let region = |pixel: usize| parents[self.labels[pixel] as usize];
        let mut own = 0_u32;
        for place in if shape.depth > 1 { 0..27 } else { 9..18 } {
            let direction = window_direction(place);
            let sizes = [shape.depth, shape.rows, shape.columns];
            let is_inside =
                (0..3).all(|axis| (position[axis].wrapping_add_signed(direction[axis].into()) as usize) < sizes[axis]);
            if place != CENTRE && is_inside {
                own |= u32::from(
                    region((pixel as usize).wrapping_add_signed(self.grid.offset(direction))) == region(pixel as usize),
                ) << place;
            }
        }
        let neighbours = own & self.adjacent[CENTRE];
        let (mut reached, mut frontier) = (0, neighbours & neighbours.wrapping_neg());
        while frontier != 0 {
            let place = frontier.trailing_zeros();
            reached |= 1 << place;
            frontier = (frontier | self.adjacent[place as usize] & own) & !reached;
        }
        neighbours & !reached == 0
    }
}
