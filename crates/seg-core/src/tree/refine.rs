//! Moving border pixels between regions afterwards: the "gradient descent" that the paper suggests.

use rayon::prelude::*;

use crate::picture::grid::Grid;
use crate::picture::step::window_direction;
use crate::progress::report;
use crate::space::Space;
use crate::{Error, Level, Observer, Picture, Settings, Statistics};

/// The most sweeps over the border pixels. Later sweeps take time, and move next to nothing.
const MAX_SWEEPS: usize = 40;
/// The pixels tried between two reports. More would delay an interruption, and fewer would spend more time on reports.
const REPORT_EVERY: usize = 1 << 16;
/// The place of the pixel itself in its 3×3×3 window.
const CENTRE: usize = 13;

/// Refines the finest of the levels, and makes the others follow.
pub(crate) fn refine_levels(space: &Space, settings: &Settings, levels: Vec<Level>) -> Result<Vec<Level>, Error> {
    let Some(finest) = levels.iter().max_by_key(|level| level.regions) else { return Ok(levels) };
    settings.check_refining()?;
    let grid = Grid::of(&space.picture, settings);
    let statistics = Statistics::of(&space.picture, finest)?;
    let error: f64 = statistics.squared_errors().iter().zip(&space.weights).map(|(error, weight)| error * weight).sum();
    let mut regions = Regions::new(space.picture.bands, levels.iter().map(|level| finest.parents(level)).collect());
    for label in 1..=finest.regions as u32 {
        let pixels = statistics.pixels(label) as f64;
        regions.push(
            pixels,
            pixels - settings.min_size.max(1) as f64,
            statistics.bands_of(label).map(|band| band.mean),
        );
    }
    let mut labels = finest.labels.clone();
    drop(levels);

    let mean_error = error / statistics.total_pixels() as f64;
    let mut refiner =
        Refiner::new(&space.picture, &space.weights, &grid, settings, mean_error, &mut regions, &mut labels);
    refiner.sweep(|_| true, |_| true, settings.observer)?;
    let follow = |parents: &Vec<u32>| labels.iter().map(|&label| parents[label as usize]).collect();
    regions.parents.par_iter().map(|parents| Level::from_labels(grid.shape, follow(parents))).collect()
}

/// What refining knows of each region, by label.
pub(crate) struct Regions {
    pub pixels: Vec<f64>,
    pub means: Vec<f64>,
    /// How many pixels each region may still lose.
    spare: Vec<f64>,
    /// For each level, its label for each of the regions.
    parents: Vec<Vec<u32>>,
}

impl Regions {
    /// A table that holds only the label 0, which is nodata.
    pub fn new(bands: usize, parents: Vec<Vec<u32>>) -> Self {
        Self { pixels: vec![0.0], means: vec![0.0; bands], spare: vec![0.0], parents }
    }

    /// Adds the region with the next label.
    pub fn push(&mut self, pixels: f64, spare: f64, means: impl Iterator<Item = f64>) {
        self.pixels.push(pixels);
        self.spare.push(spare);
        self.means.extend(means);
    }
}

/// Moves border pixels while that lowers squared error plus λ × border length.
pub(crate) struct Refiner<'a> {
    picture: &'a Picture<'a>,
    weights: &'a [f64],
    grid: &'a Grid<'a>,
    labels: &'a mut [u32],
    regions: &'a mut Regions,
    /// The price of a unit of border.
    lambda: f64,
    /// For each place of a 3×3×3 window, a bit for each place that is adjacent to it.
    adjacent: [u32; 27],
    zeros: Vec<f64>,
    /// The values of the pixel that is being tried.
    value: Vec<f64>,
    /// The neighbouring labels of one pixel, with the length of border that it shares with each.
    around: Vec<(u32, f64)>,
}

impl<'a> Refiner<'a> {
    /// Prepares to refine `labels`. `mean_error` is the mean squared error of a pixel of the whole picture.
    pub fn new(
        picture: &'a Picture,
        weights: &'a [f64],
        grid: &'a Grid,
        settings: &Settings,
        mean_error: f64,
        regions: &'a mut Regions,
        labels: &'a mut [u32],
    ) -> Self {
        let is_step = |from: usize, to: usize| {
            let direction = [0, 1, 2].map(|axis| window_direction(to)[axis] - window_direction(from)[axis]);
            grid.steps().iter().any(|step| step.direction == direction)
        };
        // Outlines that are smooth already would fray at the usual price.
        let factor = if settings.criterion.measures_borders() { 2.0 } else { 1.0 };
        Self {
            picture,
            weights,
            grid,
            labels,
            regions,
            lambda: factor * mean_error / grid.mean_side(),
            adjacent: std::array::from_fn(|from| (0..27).map(|to| u32::from(is_step(from, to)) << to).sum()),
            zeros: vec![0.0; picture.bands],
            value: vec![0.0; picture.bands],
            around: Vec::new(),
        }
    }

    /// Tries the border pixels for which `comes_first` holds, and then the neighbours of each pixel that moved, until
    /// none moves.
    pub fn sweep(
        &mut self,
        comes_first: impl Fn(u32) -> bool,
        may_move: impl Fn(u32) -> bool,
        observer: Option<Observer>,
    ) -> Result<(), Error> {
        let mut is_next = vec![false; self.labels.len()];
        self.grid.for_each_pair(|step, pixels| {
            for pixel in pixels {
                let differs = self.labels[pixel] != self.labels[step.from(pixel)];
                is_next[pixel] |= differs;
                is_next[step.from(pixel)] |= differs;
            }
        });
        let mut active: Vec<u32> = (0..is_next.len() as u32).filter(|&pixel| is_next[pixel as usize]).collect();
        is_next.fill(false);
        active.retain(|&pixel| comes_first(pixel));
        for _ in 0..MAX_SWEEPS {
            let mut next = Vec::new();
            for pixels in active.chunks(REPORT_EVERY) {
                report(observer, 1.0)?;
                for &pixel in pixels {
                    if may_move(pixel) && self.try_move(pixel) {
                        for (other, ()) in self.grid.links::<()>(pixel) {
                            if !is_next[other as usize] {
                                is_next[other as usize] = true;
                                next.push(other);
                            }
                        }
                    }
                }
            }
            next.sort_unstable();
            next.iter().for_each(|&pixel| is_next[pixel as usize] = false);
            active = next;
        }
        Ok(())
    }

    /// Moves the pixel to the neighbouring region where it gains most. Returns `true` if the pixel moved.
    #[inline(always)]
    fn try_move(&mut self, pixel: u32) -> bool {
        let from = self.labels[pixel as usize];
        self.around.clear();
        self.around.push((from, 0.0));
        for (other, length) in self.grid.links::<f32>(pixel) {
            let label = self.labels[other as usize];
            match self.around.iter_mut().find(|(other, _)| *other == label) {
                Some((_, shared)) => *shared += f64::from(length),
                None => self.around.push((label, length.into())),
            }
        }
        if self.around.len() == 1 || self.picture.is_pinned(pixel as usize) || self.regions.spare[from as usize] < 1.0 {
            return false;
        }
        self.picture.values.read(pixel as usize, &self.zeros, &mut self.value);
        // A pixel adds n / (n ± 1) × its squared distance from the mean to the error of a region of n pixels.
        let price = |&(label, shared): &(u32, f64)| {
            let pixels = self.regions.pixels[label as usize];
            let change = if label == from { -1.0 } else { 1.0 };
            (label, pixels / (pixels + change) * self.distance_to(label) - self.lambda * shared)
        };
        let to = self.around.iter().map(price).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(from, |(label, _)| label);
        let holds =
            |parents: &Vec<u32>| parents[from as usize] == parents[to as usize] || self.stays_connected(pixel, parents);
        if to == from || !self.regions.parents.iter().all(holds) {
            return false;
        }
        self.labels[pixel as usize] = to;
        for (label, change) in [(from as usize, -1.0), (to as usize, 1.0)] {
            self.regions.pixels[label] += change;
            self.regions.spare[label] += change;
            let means = &mut self.regions.means[label * self.value.len()..];
            let share = change / self.regions.pixels[label];
            means.iter_mut().zip(&self.value).for_each(|(mean, value)| *mean += share * (value - *mean));
        }
        true
    }

    /// The weighted squared distance from the pixel that is being tried to a region's mean.
    #[inline(always)]
    fn distance_to(&self, label: u32) -> f64 {
        let means = &self.regions.means[label as usize * self.value.len()..];
        let bands = self.value.iter().zip(means).zip(self.weights);
        bands.map(|((value, mean), weight)| weight * (value - mean).powi(2)).sum()
    }

    /// Whether the pixel's neighbours in its own region still reach each other without it, within its window.
    fn stays_connected(&self, pixel: u32, parents: &[u32]) -> bool {
        let sizes = self.grid.shape.sizes();
        let position = self.grid.position(pixel);
        let region = |pixel: usize| parents[self.labels[pixel] as usize];
        // Sets of places in the window have a bit for each. A flat picture has only the middle nine.
        let mut own = 0_u32;
        for place in if sizes[0] > 1 { 0..27 } else { 9..18 } {
            let direction = window_direction(place);
            let is_inside =
                (0..3).all(|axis| (position[axis].wrapping_add_signed(direction[axis].into()) as usize) < sizes[axis]);
            if place != CENTRE && is_inside {
                let other = (pixel as usize).wrapping_add_signed(self.grid.offset(direction));
                own |= u32::from(region(other) == region(pixel as usize)) << place;
            }
        }
        let neighbours = own & self.adjacent[CENTRE];
        let mut reached = 0;
        // The flood starts from one neighbour: a number and its negative share only their lowest set bit.
        let mut frontier = neighbours & neighbours.wrapping_neg();
        while frontier != 0 {
            let place = frontier.trailing_zeros();
            reached |= 1 << place;
            frontier = (frontier | self.adjacent[place as usize] & own) & !reached;
        }
        neighbours & !reached == 0
    }
}
