//! Merging one tile, and describing what is left for stitching.

use super::leaves::first_pixels;
use super::{Plan, TileLabels};
use crate::criterion::{Border, with_criterion};
use crate::merge::region_graph::RegionGraph;
use crate::picture::grid::Grid;
use crate::picture::shape::{overlap, within};
use crate::picture::step::window_direction;
use crate::space::Space;
use crate::start::{Zones, labelled, with_zones};
use crate::{Error, Level, Picture, Settings, Shape, Statistics, Window};

/// The pieces of regions in a tile's core, and how they meet each other and the next tiles.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct TileGraph {
    /// Each piece's first pixel, as an index in the whole picture.
    pub(super) firsts: Vec<u64>,
    pub(super) pieces: RegionGraph<f32>,
    pub(super) rims: Vec<Rim>,
    /// The value that lies furthest from zero, if it is of a type that could be out of range.
    pub(super) extreme: f64,
    /// For refining: the weighted squared error within the pieces.
    pub(super) error: f64,
}

impl TileGraph {
    /// Each piece's seed, or 0.
    pub(super) fn seeds(&self) -> impl Iterator<Item = u32> {
        self.pieces.seeds.iter().copied().chain(std::iter::repeat(0)).take(self.firsts.len())
    }

    /// Each piece's number of pixels, with which its state begins.
    pub(super) fn sizes(&self) -> impl Iterator<Item = f64> {
        // A blank tile has no pieces, and neither the divisor nor the step may be 0.
        let width = self.pieces.states.len() / self.firsts.len().max(1);
        self.pieces.states.iter().step_by(width.max(1)).copied()
    }
}

/// The pixels of a core from which one step leads into one other tile. The other tile lists the same pairs of pixels in
/// the same order.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Rim {
    /// The direction in which the other tile lies, in planes, rows and columns.
    pub towards: [i8; 3],
    /// The direction from a pixel to its partner in the other tile.
    pub step: [i8; 3],
    /// For each open pair, the length of the side between them.
    pub sides: Vec<f32>,
    /// For each open pair, the piece that holds the pixel in this tile.
    pub pieces: Vec<u32>,
    /// For each open pair, how closely this tile found its two pixels to belong together.
    pub bonds: Vec<Bond>,
}

/// How closely two pixels belong together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Bond {
    /// A line runs between the pixels.
    Rivals,
    /// The pixels are in different regions.
    Apart,
    /// Merging put the pixels in one region.
    Merged,
    /// The pixels start in one region.
    Initial,
}

/// Merges one tile. `picture` holds the pixels of its [`window`](Plan::window). With `for_refining`, the graph also
/// holds what a [`Refinement`](super::refinement::Refinement) needs.
pub(super) fn merge_tile(
    plan: &Plan,
    tile: usize,
    picture: &Picture,
    settings: &Settings,
    for_refining: bool,
) -> Result<(TileGraph, TileLabels), Error> {
    let window = plan.window(tile);
    let core = plan.tiling.core(tile);
    let columns = core[2].len();
    check_window(picture, &window, plan.scales.bands)?;
    if picture.is_blank() {
        return Ok((TileGraph::default(), TileLabels::of(&vec![0; Shape::of(&core).pixels()], columns)));
    }
    let whole = plan.tiling.shape();
    let space = Space::of_window(picture, &window, whole, settings, &plan.scales)?;

    // What lies beyond the halo served only the filters.
    let filtered = window;
    let window = plan.tiling.window(tile, plan.halo);
    let merged = within(&window, &filtered);
    let picture = if plan.margin > 0 { space.picture.crop(&merged) } else { space.picture.borrowed() };
    let picture = &picture;
    let grid = plan.grid(picture, settings);
    let initial = labelled(picture, &grid, settings);
    let regions = plan.regions_of(picture, initial.as_ref(), settings)?;

    // A region that leaves the core and comes back is in several pieces.
    let inner = within(&core, &window);
    let core_picture = picture.crop(&inner);
    let core_grid = plan.grid(&core_picture, settings);
    let pieces = Level::pieces(&core_grid, &picture.shape.crop(&regions, 1, &inner));
    let flat = settings.criterion.merges_flat_zones_first();
    let place = |pixel: usize| whole.locate(&core, pixel);
    let mut graph = TileGraph {
        firsts: first_pixels(&pieces.labels).map(|pixel| place(pixel) as u64).collect(),
        pieces: with_criterion!(plan.criterion(settings.criterion, whole.columns), |criterion| {
            let zeros = vec![0.0; picture.bands];
            let RegionGraph { states, borders, seeds, rivals } =
                RegionGraph::of(&core_picture, &core_grid, &pieces, &criterion, &zeros, &place);
            let borders = borders.iter().map(|&(a, b, border)| (a, b, border.length())).collect();
            RegionGraph { states, borders, seeds, rivals }
        }),
        rims: with_zones(picture, initial.as_ref(), settings.initial, flat, |zones| {
            rims(&grid, &inner, zones, &regions, &pieces)
        }),
        extreme: space.doubtful_extreme()?,
        error: 0.0,
    };
    if for_refining {
        let errors = Statistics::of(&core_picture, &pieces)?.squared_errors();
        graph.error = errors.iter().zip(&plan.scales.weights).map(|(error, weight)| error * weight).sum();
    }
    Ok((graph, TileLabels::of(&pieces.labels, columns)))
}

/// Checks that a picture has the size of the window, and this number of bands.
pub(super) fn check_window(picture: &Picture, window: &Window, bands: usize) -> Result<(), Error> {
    let found = [&picture.shape.sizes()[..], &[picture.bands]].concat();
    let expected = [&Shape::of(window).sizes()[..], &[bands]].concat();
    if found == expected { Ok(()) } else { Err(Error::Shape { what: "the tile's window", found, expected }) }
}

/// The rims of a tile. `regions` covers the grid of the whole window, and `pieces` only its `core`.
fn rims(grid: &Grid, core: &Window, zones: Zones, regions: &[u32], pieces: &Level) -> Vec<Rim> {
    let mut rims = Vec::new();
    for towards in (0..27).map(window_direction).filter(|&towards| towards != [0; 3]) {
        let beyond = [0, 1, 2].map(|axis| match towards[axis] {
            0 => core[axis].clone(),
            1 => core[axis].end..grid.shape.sizes()[axis],
            _ => 0..core[axis].start,
        });
        for &step in grid.steps() {
            let edge = overlap(core, &step.into_window(&beyond));
            let pixels = grid.shape.lines(&edge).flatten().zip(pieces.shape.lines(&within(&edge, core)).flatten());
            // A pair across a line is not open, but is listed so that its pieces can be kept apart.
            let is_faced =
                |a: usize, b: usize| step.length > 0.0 && grid.are_valid(a, b) && grid.has_line_between(a, b);
            let open =
                pixels.filter(|&(pixel, _)| grid.is_open(pixel, step.from(pixel)) || is_faced(pixel, step.from(pixel)));
            let end = |(pixel, in_core): (usize, usize)| {
                let bond = match step.from(pixel) {
                    other if grid.has_line_between(pixel, other) => Bond::Rivals,
                    other if zones.is_some_and(|together| together(pixel as u32, other as u32)) => Bond::Initial,
                    other if regions[pixel] == regions[other] => Bond::Merged,
                    _ => Bond::Apart,
                };
                (pieces.labels[in_core] - 1, (bond, grid.side::<f32>(pixel, step)))
            };
            let (pieces, (bonds, sides)): (Vec<u32>, _) = open.map(end).unzip();
            if !pieces.is_empty() {
                rims.push(Rim { towards, step: step.direction, sides, pieces, bonds });
            }
        }
    }
    rims
}
