//! Refining in tiles.
//!
//! Each tile moves its own pixels, but not those in its first plane, row or column. Two pixels that move in different
//! tiles are then never adjacent, so regions stay connected. A second pass, on tiles shifted by half a side, takes up
//! the pixels that were held still.

use super::stitch::Stitched;
use super::tile::check_window;
use super::{Plan, TileLabels, Tiling};
use crate::criterion::{Criterion, State, Variance};
use crate::error::check_length;
use crate::picture::shape::within;
use crate::space::Space;
use crate::tree::level::renumber;
use crate::tree::refine::{Refiner, Regions};
use crate::{Cut, Error, Level, Picture, Settings, Shape, Window};

/// What all tiles share during a pass of refining. Regions are known by their labels in the finest level.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Refinement {
    plan: Plan,
    passes_done: usize,
    /// For each label, its number of pixels and its sums.
    sums: Vec<f64>,
    /// The mean weighted squared error of a pixel, over the whole picture.
    mean_error: f64,
    /// For each level, its label for each label of the finest level.
    parents: Vec<Vec<u32>>,
    /// For each label, its first pixel.
    firsts: Vec<u64>,
}

/// What one tile did to the regions that it holds.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Moves {
    /// The labels of the regions in the tile's window.
    labels: Vec<u32>,
    /// For each of `labels`, the change in the region's number of pixels and in its sums.
    changes: Vec<f64>,
    /// For each of `labels`, the region's first pixel in the tile's core, as an index in the whole picture.
    firsts: Vec<u64>,
}

/// Stands for the first pixel of a region that has not been met.
const NOWHERE: u64 = u64::MAX;

impl Refinement {
    /// Prepares the first pass. Also returns each leaf's label in the finest level, with leaves counted from 1.
    pub fn new(plan: &Plan, stitched: &Stitched, cuts: &[Cut]) -> Result<(Self, Vec<u32>), Error> {
        let levels: Vec<Level> = cuts.iter().map(|&cut| stitched.tree().cut(cut)).collect();
        let finest = levels.iter().max_by_key(|level| level.regions).ok_or(Error::Combination("refining", "no cut"))?;
        let variance = Variance { weights: plan.scales.weights.clone() };
        let state = State::new(&variance, plan.scales.weights.len());
        check_length("the leaves' sums", stitched.sums.len(), finest.labels.len() * state.width())?;
        let mut sums = vec![0.0; (finest.regions + 1) * state.width()];
        let mut spare = vec![0.0; state.width()];
        let mut error = stitched.error;
        let mut pixels = 0.0;
        for (&label, leaf) in finest.labels.iter().zip(stitched.sums.chunks_exact(state.width())) {
            let region = &mut sums[label as usize * state.width()..][..state.width()];
            if state.view(region).pixels > 0.0 {
                error += variance.cost(state.view(region), state.view(leaf), ());
            }
            pixels += state.view(leaf).pixels;
            state.grow(region, leaf, (), &mut spare);
        }
        let refinement = Self {
            plan: plan.clone(),
            passes_done: 0,
            sums,
            mean_error: error / pixels,
            parents: levels.iter().map(|level| finest.parents(level)).collect(),
            firsts: vec![NOWHERE; finest.regions + 1],
        };
        Ok((refinement, [&[0], finest.labels()].concat()))
    }

    /// The tiles of the coming pass, or `None` after the last.
    pub fn tiling(&self) -> Option<Tiling> {
        match self.passes_done {
            0 => Some(self.plan.tiling),
            1 => Some(self.plan.tiling.shifted()),
            _ => None,
        }
    }

    /// The pixels that a tile of the coming pass reads.
    pub fn window(&self, tiling: Tiling, tile: usize) -> Window {
        tiling.window(tile, 1 + self.plan.margin)
    }

    /// Refines a tile, given the pixels and the labels of its [`window`](Self::window). Returns its core's labels.
    pub fn refine_tile(
        &self,
        tile: usize,
        picture: &Picture,
        mut labels: Vec<u32>,
        settings: &Settings,
    ) -> Result<(Moves, TileLabels), Error> {
        let tiling = self.tiling().ok_or(Error::Combination("refining", "a third pass"))?;
        settings.check_refining()?;
        let window = self.window(tiling, tile);
        let core = tiling.core(tile);
        let inner = within(&core, &window);
        let shape = picture.shape;
        check_window(picture, &window, self.plan.scales.bands)?;
        check_length("the label raster", labels.len(), shape.pixels())?;
        let global = renumber(&mut labels);
        if global.iter().any(|&label| label as usize >= self.firsts.len()) {
            return Err(Error::OtherPicture);
        }
        let mut regions = self.regions(&global, &shape.crop(&labels, 1, &inner), settings.min_size);
        if !picture.is_blank() {
            let space = Space::of_window(picture, &window, tiling.shape(), settings, &self.plan.scales)?;
            let grid = self.plan.grid(&space.picture, settings);
            let may_move = mark(&window, |axis, at| core[axis].contains(&at) && !tiling.is_seam(at));
            let was_free = mark(&window, |_, at| self.passes_done > 0 && !self.plan.tiling.is_seam(at));
            let mut refiner = Refiner::new(
                &space.picture,
                &space.weights,
                &grid,
                settings,
                self.mean_error,
                &mut regions,
                &mut labels,
            );
            refiner.sweep(|pixel| !was_free[pixel as usize], |pixel| may_move[pixel as usize], None)?;
        }

        let labels = shape.crop(&labels, 1, &inner);
        let mut firsts = vec![NOWHERE; global.len()];
        let mut pixel = 0;
        for run in labels.chunk_by(|a, b| a == b) {
            if firsts[run[0] as usize] == NOWHERE {
                firsts[run[0] as usize] = tiling.shape().locate(&core, pixel) as u64;
            }
            pixel += run.len();
        }
        let mut runs = TileLabels::of(&labels, core[2].len());
        runs.relabel(&global);
        Ok((Moves { changes: self.changes(&global, &regions), labels: global, firsts }, runs))
    }

    /// A region's number of pixels and its sums, as they were when the pass began.
    fn sums_of(&self, label: u32) -> (f64, &[f64]) {
        let width = 1 + self.plan.scales.weights.len();
        let sums = &self.sums[label as usize * width..][..width];
        (sums[0], &sums[1..])
    }

    /// The regions with the labels `global`, for refining one tile. Of the pixels that a region can spare, the tile may
    /// take the share that its core holds.
    fn regions(&self, global: &[u32], in_core: &[u32], min_size: usize) -> Regions {
        let mut held = vec![0; global.len()];
        in_core.chunk_by(|a, b| a == b).for_each(|run| held[run[0] as usize] += run.len());
        let here = |parents: &Vec<u32>| global.iter().map(|&label| parents[label as usize]).collect();
        let mut regions = Regions::new(self.plan.scales.weights.len(), self.parents.iter().map(here).collect());
        for (&label, &held) in global.iter().zip(&held).skip(1) {
            let (pixels, sums) = self.sums_of(label);
            let spare = ((pixels - min_size.max(1) as f64) * held as f64 / pixels).floor();
            regions.push(pixels, spare, sums.iter().map(|sum| sum / pixels));
        }
        regions
    }

    /// For each of the labels `global`, how refining changed the region's number of pixels and its sums.
    fn changes(&self, global: &[u32], regions: &Regions) -> Vec<f64> {
        let mut changes = Vec::new();
        let means = regions.means.chunks_exact(self.plan.scales.weights.len());
        for ((&label, &pixels), means) in global.iter().zip(&regions.pixels).zip(means) {
            let (old_pixels, old_sums) = self.sums_of(label);
            changes.push(pixels - old_pixels);
            changes.extend(means.iter().zip(old_sums).map(|(mean, old)| mean * pixels - old));
        }
        changes
    }

    /// Ends a pass, given what each of its tiles did, in order.
    pub fn finish_pass(&mut self, tiles: &[Moves]) {
        let width = 1 + self.plan.scales.weights.len();
        self.firsts.fill(NOWHERE);
        for moves in tiles {
            for ((&label, changes), &first) in
                moves.labels.iter().zip(moves.changes.chunks_exact(width)).zip(&moves.firsts)
            {
                let sums = &mut self.sums[label as usize * width..][..width];
                sums.iter_mut().zip(changes).for_each(|(sum, change)| *sum += change);
                self.firsts[label as usize] = first.min(self.firsts[label as usize]);
            }
        }
        self.passes_done += 1;
    }

    /// The tables that turn the tiles' labels into those wanted: one for the next pass or, after the last pass, one for
    /// each level.
    pub fn lookups(&self) -> Vec<Vec<u32>> {
        if self.tiling().is_some() {
            return vec![(0..self.firsts.len() as u32).collect()];
        }
        let mut order: Vec<usize> = (1..self.firsts.len()).collect();
        order.sort_unstable_by_key(|&label| (self.firsts[label], label));
        let lookup = |parents: &Vec<u32>| {
            let mut in_order: Vec<u32> = order.iter().map(|&label| parents[label]).collect();
            renumber(&mut in_order);
            let mut lookup = vec![0; parents.len()];
            order.iter().zip(in_order).for_each(|(&label, number)| lookup[label] = number);
            lookup
        };
        self.parents.iter().map(lookup).collect()
    }
}

/// For each pixel of a window, whether its place along every axis passes the test.
fn mark(window: &Window, test: impl Fn(usize, usize) -> bool) -> Vec<bool> {
    let [planes, rows, columns] =
        [0, 1, 2].map(|axis| window[axis].clone().map(|at| test(axis, at)).collect::<Vec<bool>>());
    let mut marks = Vec::with_capacity(Shape::of(window).pixels());
    for line in planes.iter().flat_map(|plane| rows.iter().map(move |row| plane & row)) {
        marks.extend(columns.iter().map(|column| line & column));
    }
    marks
}
