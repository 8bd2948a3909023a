//! Merging the pixels of a picture.

use crate::criterion::{Border, Contact, Criterion, Gap, with_criterion};
use crate::merge::region_graph::{RegionGraph, rivals_of};
use crate::merge::rising::{Agglomeration, Rising, members_of, tree_of};
use crate::merge::{Limits, Nodes, merge_nodes};
use crate::picture::grid::Grid;
use crate::space::{Space, features};
use crate::start::{Zones, labelled, level_of_zones, seeds, with_zones};
use crate::tree::adjacency::borders;
use crate::{Connectivity, CriterionKind, Error, Picture, Settings, Shape, Tree};

/// Merges the cheapest adjacent regions until none are left. See the [crate's example](crate).
pub fn merge_tree(picture: &Picture, settings: &Settings) -> Result<Tree, Error> {
    merge_space(&Space::new(picture, settings)?, settings)
}

pub(crate) fn merge_space(space: &Space, settings: &Settings) -> Result<Tree, Error> {
    match settings.criterion {
        CriterionKind::Edges => merge_by_edges::<Contact>(&space.picture, settings),
        CriterionKind::WeakestEdge => merge_by_edges::<Gap>(&space.picture, settings),
        kind => with_criterion!(space.criterion(kind), |criterion| merge_grid(space, settings, &criterion)),
    }
}

fn merge_by_edges<B: Rising>(picture: &Picture, settings: &Settings) -> Result<Tree, Error> {
    let grid = &Grid::of(picture, settings);
    let level = labelled(picture, grid, settings).filter(|level| level.regions > 0).ok_or(Error::NoPixels)?;
    let mut held = seeds::of_regions(&level, picture);
    seeds::tell_markers_apart(&mut held);
    let members = members_of(&level, &held, |pixel| pixel as u64);
    let links = borders::<B>(grid, &level.labels, level.regions);
    let merges = Agglomeration::new(members, links).merge(&rivals_of(&level, picture), Limits::of(settings))?;
    Ok(tree_of::<B>(level.regions, &merges).over_pixels(picture.shape, level.labels))
}

/// Like [`merge_tree`], with a criterion of the caller's own in place of the settings' criterion and band weights.
pub fn merge_tree_with(picture: &Picture, settings: &Settings, criterion: &impl Criterion) -> Result<Tree, Error> {
    merge_grid(&Space::new(picture, settings)?, settings, criterion)
}

/// About how many bytes merging takes at its peak, beyond the picture itself. The figures are measured on noise.
/// A picture of very few values, with diagonal neighbours, can take three times as much.
pub fn memory_needed(shape: Shape, bands: usize, settings: &Settings) -> u64 {
    /// The bytes that the forest, the queue and the log take for each pixel.
    const FIXED: usize = 32;
    let bands = bands + features::weights(shape, settings).count();
    // The bands and edge maps that are computed first.
    let is_computed = settings.lab || settings.log || settings.computes_features();
    let computed = size_of::<f32>() * if is_computed { bands + 2 } else { 0 };
    // The bytes that the neighbour lists take for each pixel.
    let neighbours = match (shape.depth > 1, settings.connectivity) {
        (false, Connectivity::Sides) => 14,
        (false, Connectivity::Corners) => 24,
        (true, Connectivity::Sides) => 56,
        (true, Connectivity::Corners) => 200,
    };
    let lengths = if settings.criterion.measures_borders() { neighbours } else { 0 };
    let extra = match settings.criterion {
        CriterionKind::Variance | CriterionKind::MumfordShah | CriterionKind::Edges | CriterionKind::WeakestEdge => 0,
        CriterionKind::Baatz { .. } => 6 + bands,
        CriterionKind::Speckle => bands,
    };
    // Records peak near one for every four pixels.
    let records = size_of::<f64>() * (bands + extra) / 4;
    (shape.pixels() as u64).saturating_mul((FIXED + neighbours + lengths + records + computed) as u64)
}

fn merge_grid<C: Criterion>(space: &Space, settings: &Settings, criterion: &C) -> Result<Tree, Error> {
    settings.connectivity.check(C::Border::HAS_LENGTH)?;
    let picture = &space.picture;
    let grid = &Grid::of(picture, settings);
    let limits = Limits::of(settings);
    let level = labelled(picture, grid, settings);
    if const { C::Border::HAS_STRENGTH } {
        // Basins are far fewer than pixels, so their own graph is quicker to merge than the grid.
        let of_zones = |zones: Zones| level_of_zones(picture, grid, zones);
        let level = level.unwrap_or_else(|| with_zones(picture, None, settings.initial, false, of_zones));
        let mut graph = RegionGraph::of(picture, grid, &level, criterion, &space.origin::<C>()?, &|pixel| pixel);
        seeds::tell_markers_apart(&mut graph.seeds);
        return Ok(graph.merge(criterion, picture.bands, limits)?.over_pixels(picture.shape, level.labels));
    }
    let seeds = level.as_ref().filter(|_| picture.seeds.is_some()).map(|level| seeds::of_pixels(level, picture));
    let rivals: Vec<[u32; 2]> = picture.pairs_across_lines().map(|pair| pair.map(|pixel| pixel as u32)).collect();
    let nodes = Nodes {
        values: &picture.values,
        origin: space.origin::<C>()?,
        valid: picture.valid.as_deref(),
        seeds: seeds.as_deref().unwrap_or_default(),
        rivals: &rivals,
    };
    let tree = with_zones(picture, level.as_ref(), settings.initial, C::MERGES_FLAT_ZONES_FIRST, |zones| {
        // Each unrolled count is another copy of the loop to compile, so only the default criterion gets many.
        if const { C::IGNORES_OFFSETS && C::HAS_DRIFT && !C::Border::HAS_LENGTH } {
            match picture.bands {
                4 => return merge_nodes::<C, 4>(grid, nodes, zones, criterion, limits),
                6 => return merge_nodes::<C, 6>(grid, nodes, zones, criterion, limits),
                8 => return merge_nodes::<C, 8>(grid, nodes, zones, criterion, limits),
                _ => {}
            }
        }
        match picture.bands {
            1 => merge_nodes::<C, 1>(grid, nodes, zones, criterion, limits),
            3 => merge_nodes::<C, 3>(grid, nodes, zones, criterion, limits),
            _ => merge_nodes::<C, 0>(grid, nodes, zones, criterion, limits),
        }
    })?;
    Ok(tree.reshaped(picture.shape))
}
