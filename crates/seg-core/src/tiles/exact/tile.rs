//! Merging one tile as far as the tile alone can tell.

use super::ExactPlan;
use super::pieces::{Pieces, Surroundings};
use super::remainder::{Record, Remainder};
use crate::criterion::{Contact, Gap};
use crate::machine::forest::{join, lone_nodes};
use crate::merge::Limits;
use crate::merge::rising::{Rising, members_of};
use crate::picture::grid::Grid;
use crate::picture::shape::within;
use crate::space::Space;
use crate::start::seeds;
use crate::tiles::TileLabels;
use crate::tiles::leaves::first_pixels;
use crate::tiles::tile::check_window;
use crate::tree::adjacency::borders;
use crate::{CriterionKind, Error, Level, Picture, Settings, Shape};

/// A merged tile. Its pieces are named by their labels less 1.
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::tiles) struct Tile<B> {
    /// Each piece's first pixel, as an index in the whole picture.
    pub(super) firsts: Vec<u64>,
    /// The number of valid pixels.
    pub(super) pixels: u64,
    pub(super) record: Record,
    pub(super) remainder: Remainder<B>,
}

impl<B> Tile<B> {
    /// Gives the pieces other names, in the merges and in the remainder.
    pub(super) fn rename(&mut self, new_name: impl Fn(u32) -> u32) {
        let merged = self.record.merges.iter_mut().flat_map(|merge| &mut merge.names);
        let waiting = self.remainder.members.iter_mut().map(|member| &mut member.name);
        merged.chain(waiting).for_each(|name| *name = new_name(*name));
    }
}

/// A tile under either criterion.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::tiles) enum AnyTile {
    Edges(Tile<Contact>),
    WeakestEdge(Tile<Gap>),
}

/// Merges one tile. `picture` holds the pixels of its [`window`](ExactPlan::window).
pub(in crate::tiles) fn merge_tile(
    plan: &ExactPlan,
    tile: usize,
    picture: &Picture,
    settings: &Settings,
) -> Result<(AnyTile, TileLabels), Error> {
    if settings.criterion == CriterionKind::WeakestEdge {
        merge_by(plan, tile, picture, settings).map(|(tile, labels)| (AnyTile::WeakestEdge(tile), labels))
    } else {
        merge_by(plan, tile, picture, settings).map(|(tile, labels)| (AnyTile::Edges(tile), labels))
    }
}

fn merge_by<B: Rising>(
    plan: &ExactPlan,
    tile: usize,
    picture: &Picture,
    settings: &Settings,
) -> Result<(Tile<B>, TileLabels), Error> {
    let whole = plan.tiling.shape();
    let core = plan.tiling.core(tile);
    let columns = core[2].len();
    check_window(picture, &plan.window(tile), plan.scales.bands)?;
    if picture.is_blank() {
        return Ok((Tile::default(), TileLabels::of(&vec![0; Shape::of(&core).pixels()], columns)));
    }
    let window = plan.tiling.window(tile, plan.halo);
    let picture = &Space::edges_of_window(picture, &plan.window(tile), &window, whole, settings, &plan.scales)?;
    let grid = &Grid::of_part(picture, whole, settings);
    let place = &|pixel: usize| whole.locate(&window, pixel) as u64;
    let surroundings = Surroundings { picture, grid, core: within(&core, &window), place };
    let Pieces { level, rims, bonds } = surroundings.pieces(settings, &plan.contested)?;

    let members = members_of(&level, &seeds::of_regions(&level, picture), place);
    let pixels = members.iter().map(|member| member.pixels as u64).sum();
    let initial = Remainder { members, links: borders(grid, &level.labels, level.regions), rims, bonds };
    let mut record = Record::default();
    let limits = Limits { observer: None, ..plan.limits(settings) };
    let remainder = initial.merged(whole, limits, plan.floor, &mut record)?;

    let lookup = joined(&level, &std::mem::take(&mut record.joins));
    let mut labels = picture.shape.crop(&level.labels, 1, &surroundings.core);
    labels.iter_mut().for_each(|label| *label = lookup[*label as usize]);
    let firsts = first_pixels(&labels).map(|pixel| whole.locate(&core, pixel) as u64).collect();
    let mut merged = Tile { firsts, pixels, record, remainder };
    merged.rename(|name| lookup[name as usize + 1] - 1);
    Ok((merged, TileLabels::of(&labels, columns)))
}

/// For each label of a level, and 0 for 0, its label once these pairs of regions are joined.
fn joined(level: &Level, joins: &[[u32; 2]]) -> Vec<u32> {
    let mut lookup = lone_nodes(level.regions + 1);
    joins.iter().for_each(|&[a, b]| _ = join(&mut lookup, a + 1, b + 1));
    // The forest becomes the labels in place, since a parent comes before its children.
    let mut count = 0;
    for label in 1..lookup.len() {
        let parent = lookup[label] as usize;
        count += u32::from(parent == label);
        lookup[label] = if parent == label { count } else { lookup[parent] };
    }
    lookup
}
