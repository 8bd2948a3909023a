//! One tile's work.

use rustc_hash::FxHashMap;

use super::Plan;
use crate::criterion::{Border, Criterion, State};
use crate::error::check_length;
use crate::space::{Space, with_criterion};
use crate::{Cut, Error, Level, Picture, Settings, Shape};

/// The regions in a tile's core, and how they meet each other and the next tiles.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TileGraph {
    /// Each region's first pixel, as an index in the whole picture.
    pub(super) firsts: Vec<u64>,
    pub(super) states: Vec<f64>,
    /// (label, label, length of border).
    pub(super) borders: Vec<(u32, u32, f32)>,
    /// Along the top, left, bottom and right: each pixel's label, and whether the pixel beyond it was in its region.
    pub(super) rims: [Vec<(u32, bool)>; 4],
}

/// A tile's own labels, in runs.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TileLabels {
    labels: Vec<u32>,
    lengths: Vec<u8>,
}

impl TileLabels {
    fn of(labels: &[u32]) -> Self {
        let runs = labels.chunk_by(|a, b| a == b).flat_map(|run| run.chunks(u8::MAX.into()));
        let (mut labels, mut lengths): (Vec<u32>, Vec<u8>) = runs.map(|run| (run[0], run.len() as u8)).unzip();
        labels.shrink_to_fit();
        lengths.shrink_to_fit();
        Self { labels, lengths }
    }

    /// The core's final labels in raster order, given this tile's [`Stitched::lookup`](super::Stitched::lookup).
    pub fn paint(&self, lookup: &[u32]) -> Vec<u32> {
        let mut painted = Vec::new();
        for (&label, &length) in self.labels.iter().zip(&self.lengths) {
            painted.resize(painted.len() + usize::from(length), lookup.get(label as usize).copied().unwrap_or(0));
        }
        painted
    }
}

impl Plan {
    /// Merges one tile. `picture` holds the pixels of its [`window`](super::Tiling::window).
    pub fn merge_tile(
        &self,
        tile: usize,
        picture: &Picture,
        settings: &Settings,
    ) -> Result<(TileGraph, TileLabels), Error> {
        let ([rows, columns], core) = (self.tiling.window(tile), self.tiling.core(tile));
        check_length("the tile's window", picture.shape.pixels(), rows.len() * columns.len())?;
        let shape = Shape::plane(core[0].len(), core[1].len());
        let settings = Self::for_tiles(settings);
        if picture.valid.as_ref().is_some_and(|valid| !valid.contains(&true)) {
            return Ok((TileGraph::default(), TileLabels::of(&vec![0; shape.pixels()])));
        }
        let space = Space { weights: self.weights.clone(), floor: self.floor, ..Space::new(picture, &settings)? };
        let merged = space.merge(&settings, self.thresholds[0])?.cut(Cut::Count(1)).labels;

        let in_window = |row: usize, column: usize| (row - rows.start) * columns.len() + column - columns.start;
        let in_core = core[0].clone().flat_map(|row| &merged[in_window(row, core[1].start)..][..shape.columns]);
        // A region that leaves the core and comes back is in several pieces.
        let level = Level { shape, labels: in_core.copied().collect(), regions: 0 }.pieces();
        let rim = |(row, column): (usize, usize), [down, across]: [isize; 2]| {
            let beyond = (row.wrapping_add_signed(down), column.wrapping_add_signed(across));
            let is_joined = rows.contains(&beyond.0)
                && columns.contains(&beyond.1)
                && merged[in_window(row, column)] == merged[in_window(beyond.0, beyond.1)];
            (level.labels[(row - core[0].start) * shape.columns + column - core[1].start], is_joined)
        };
        let along_row = |row: usize, down: isize| core[1].clone().map(|column| rim((row, column), [down, 0])).collect();
        let along_column =
            |column: usize, across: isize| core[0].clone().map(|row| rim((row, column), [0, across])).collect();
        let rims = [
            along_row(core[0].start, -1),
            along_column(core[1].start, -1),
            along_row(core[0].end - 1, 1),
            along_column(core[1].end - 1, 1),
        ];
        let graph = with_criterion!(self.criterion(settings.criterion), |criterion| self.measure(
            &criterion,
            tile,
            &space.picture,
            &level
        ));
        Ok((TileGraph { rims, ..graph }, TileLabels::of(&level.labels)))
    }

    /// Each region's state and borders, in the whole picture's coordinates.
    fn measure<C: Criterion>(&self, criterion: &C, tile: usize, picture: &Picture, level: &Level) -> TileGraph {
        let ([rows, columns], core, state) =
            (self.tiling.window(tile), self.tiling.core(tile), State::new(criterion, picture.bands));
        let origin = if C::IGNORES_OFFSETS { self.origin.clone() } else { vec![0.0; picture.bands] };
        let mut graph = TileGraph::default();
        let mut lengths = FxHashMap::default();
        let across = level.shape.columns;
        let (mut pixel_state, mut grown) = (vec![0.0; state.width()], vec![0.0; state.width()]);
        for (index, &label) in level.labels.iter().enumerate().filter(|&(_, &label)| label > 0) {
            let (row, column) = (core[0].start + index / across, core[1].start + index % across);
            let position = row * self.tiling.size[1] + column;
            let read = |values: &mut [f64]| {
                picture.read((row - rows.start) * columns.len() + column - columns.start, &origin, values)
            };
            let pixel = state.of_pixel(position, read, &mut pixel_state);
            let mut shared = 0.0;
            for back in
                [(column > core[1].start).then_some(1), (index >= across).then_some(across)].into_iter().flatten()
            {
                match level.labels[index - back] {
                    0 => {}
                    other if other == label => shared += 1.0,
                    other => *lengths.entry((label.min(other), label.max(other))).or_insert(0.0) += 1.0,
                }
            }
            if label as usize > graph.firsts.len() {
                graph.firsts.push(position as u64);
                graph.states.extend(&pixel_state);
            } else {
                let region = &mut graph.states[(label as usize - 1) * state.width()..][..state.width()];
                state.combine(state.view(region), pixel, Border::of_length(shared), &mut grown);
                region.copy_from_slice(&grown);
            }
        }
        graph.states.shrink_to_fit();
        graph.borders = lengths.into_iter().map(|((a, b), length)| (a, b, length)).collect();
        graph
    }
}
