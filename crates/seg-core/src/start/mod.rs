//! The initial partition: the paper's P⁰.

pub(crate) mod seeds;
pub(crate) mod watershed;
mod zones;

pub(crate) use self::zones::{Zones, level_of_zones, with_zones};
use crate::picture::grid::Grid;
use crate::{EdgeMap, Initial, Level, Picture, Settings};

/// The edge map whose basins are the initial regions, if that is how the picture starts.
pub(crate) fn relief<'a>(picture: &'a Picture, settings: &Settings) -> Option<&'a EdgeMap<'a>> {
    let is_left_open = picture.initial.is_none() && settings.initial == Initial::FlatZones;
    picture.edges.as_ref().filter(|_| settings.criterion.follows_edges() && is_left_open)
}

/// The initial partition under a criterion of edges, or with seeds. Otherwise `None`, since comparing neighbours is
/// enough to tell it.
pub(crate) fn labelled(picture: &Picture, grid: &Grid, settings: &Settings) -> Option<Level> {
    let level = match relief(picture, settings) {
        Some(edges) => watershed::basins(watershed::ways(picture, grid, edges, settings), picture),
        None if settings.criterion.follows_edges() || picture.seeds.is_some() => {
            let flat = settings.criterion.merges_flat_zones_first();
            with_zones(picture, None, settings.initial, flat, |zones| level_of_zones(picture, grid, zones))
        }
        None => return None,
    };
    Some(if picture.seeds.is_some() { seeds::fit_to_seeds(&level, picture, grid) } else { level })
}
