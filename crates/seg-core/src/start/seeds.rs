//! Seeds: labels on a few pixels, of which no region may hold two.

use super::level_of_zones;
use crate::picture::grid::Grid;
use crate::{Level, Picture};

/// Whether regions with these seeds may merge. 0 stands for none.
#[inline(always)]
pub(crate) fn agree(a: u32, b: u32) -> bool {
    a == b || a == 0 || b == 0
}

/// Fits a partition to the picture's seeds. Each connected patch of one seed takes, whole, the regions that no other
/// patch touches. A region that several patches touch falls into single pixels, so that merging decides how to share
/// it.
pub(super) fn fit_to_seeds(level: &Level, picture: &Picture, grid: &Grid) -> Level {
    /// Marks a region that several patches touch.
    const CONTESTED: u32 = u32::MAX;
    let seeds = picture.seeds.as_deref().expect("only a picture with seeds is fitted to them");
    let same_seed = |a: u32, b: u32| seeds[a as usize] != 0 && seeds[a as usize] == seeds[b as usize];
    let patches = level_of_zones(picture, grid, Some(&same_seed)).labels;

    let mut claims = vec![0; level.regions + 1];
    for pixel in (0..seeds.len()).filter(|&pixel| seeds[pixel] != 0) {
        let claim = &mut claims[level.labels[pixel] as usize];
        *claim = if agree(*claim, patches[pixel]) { patches[pixel] } else { CONTESTED };
    }
    let owner = |pixel: u32| match claims[level.labels[pixel as usize] as usize] {
        CONTESTED => patches[pixel as usize],
        claim => claim,
    };
    let together = |a: u32, b: u32| match [owner(a), owner(b)] {
        [0, 0] => level.labels[a as usize] == level.labels[b as usize],
        [of_a, of_b] => of_a == of_b,
    };
    level_of_zones(picture, grid, Some(&together))
}

/// Each region's seed, by its label less 1. The list is empty if the picture has no seeds.
pub(crate) fn of_regions(level: &Level, picture: &Picture) -> Vec<u32> {
    let Some(seeds) = &picture.seeds else { return Vec::new() };
    let mut held = vec![0; level.regions];
    for (&label, &seed) in level.labels.iter().zip(seeds.iter()).filter(|&(&label, &seed)| label != 0 && seed != 0) {
        held[label as usize - 1] = seed;
    }
    held
}

/// For each pixel, the seed of its region.
pub(crate) fn of_pixels(level: &Level, picture: &Picture) -> Vec<u32> {
    let mut held = of_regions(level, picture);
    tell_markers_apart(&mut held);
    let seed_of = |label: u32| if label == 0 { 0 } else { held[label as usize - 1] };
    level.labels.iter().map(|&label| seed_of(label)).collect()
}

/// Gives each seeded region a seed that no other region has.
pub(crate) fn tell_apart(held: &mut [u32]) {
    for (number, seed) in (1..).zip(held) {
        if *seed != 0 {
            *seed = number;
        }
    }
}

/// Gives each seeded region a seed of its own if all seeds have one label. Such seeds are a mask of markers.
pub(crate) fn tell_markers_apart(held: &mut [u32]) {
    let first = held.iter().copied().find(|&seed| seed != 0).unwrap_or(0);
    if held.iter().all(|&seed| agree(seed, first)) {
        tell_apart(held);
    }
}
