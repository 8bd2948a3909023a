//! The initial partition: the paper's P⁰.

pub(crate) mod seeds;
mod watershed;
mod zones;

pub(crate) use self::zones::{Zones, level_of_zones, with_zones};
use crate::picture::grid::Grid;
use crate::{CriterionKind, Initial, Level, Picture, Settings};

/// The initial partition under `edges` or with seeds. Otherwise `None`, since comparing neighbours is enough to tell
/// it.
pub(crate) fn labelled(picture: &Picture, grid: &Grid, settings: &Settings) -> Option<Level> {
    let is_by_edges = settings.criterion == CriterionKind::Edges;
    let is_left_open = picture.initial.is_none() && settings.initial == Initial::FlatZones;
    let level = match &picture.edges {
        Some(edges) if is_by_edges && is_left_open => watershed::basins(picture, grid, edges, settings),
        _ if is_by_edges || picture.seeds.is_some() => {
            let flat = settings.criterion.merges_flat_zones_first();
            with_zones(picture, None, settings.initial, flat, |zones| level_of_zones(picture, grid, zones))
        }
        _ => return None,
    };
    let level = if picture.seeds.is_some() { seeds::fit_to_seeds(&level, picture, grid) } else { level };
    if picture.lines.is_none() {
        return Some(level);
    }
    Some(with_zones(picture, Some(&level), settings.initial, false, |zones| level_of_zones(picture, grid, zones)))
}
