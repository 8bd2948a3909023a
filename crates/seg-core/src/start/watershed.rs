//! The basins of an edge map: the pixels from which the steepest way down ends at one minimum.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::dispatch;
use rayon::prelude::*;

use crate::machine::memory::zeros;
use crate::picture::grid::Grid;
use crate::picture::step::Step;
use crate::space::filter::blur;
use crate::{EdgeMap, Level, Picture, Settings};

/// The pixels in one task. Smaller tasks cost more to hand out, and larger ones share the work less evenly.
const TASK: usize = 1 << 15;

/// For each pixel, its way down the blurred edge map: the lowest of itself and its neighbours.
pub(crate) fn ways(picture: &Picture, grid: &Grid, edges: &EdgeMap, settings: &Settings) -> Vec<u32> {
    let raw = heights(edges, grid);
    let heights = blur(&raw, picture, settings.sigmas(settings.blur()));
    // The raw heights' memory is used again, since fresh memory would cost as much as finding the ways does.
    let mut ways: Vec<u32> = bytemuck::cast_vec(raw);
    find_lowest_neighbours(&heights, grid, &mut ways);
    ways
}

/// The basins in which the ways end, as a partition.
pub(crate) fn basins(ways: Vec<u32>, picture: &Picture) -> Level {
    let ways: Vec<AtomicU32> = ways.into_iter().map(AtomicU32::new).collect();
    follow_to_the_end(&ways);
    number_basins(ways.into_iter().map(AtomicU32::into_inner).collect(), picture)
}

/// The map's height at each pixel: the pixel's own strength, or the mean of its sides' strengths.
fn heights(edges: &EdgeMap, grid: &Grid) -> Vec<f32> {
    let strengths = edges.strengths();
    if edges.bands == 1 {
        return strengths;
    }
    let columns = grid.shape.columns;
    let mut heights: Vec<f32> = zeros(grid.shape.pixels());
    heights.par_chunks_exact_mut(columns).enumerate().for_each_init(Vec::new, |sides, (line, heights)| {
        sides.clear();
        sides.resize(columns, 0.0);
        for &step in grid.steps() {
            let band = edges.bands + step.axis() - 3;
            for column in grid.takers(step, line) {
                let pixel = line * columns + column;
                heights[column] += strengths[pixel.max(step.from(pixel)) * edges.bands + band];
                sides[column] += 1.0_f32;
            }
        }
        heights.iter_mut().zip(sides).for_each(|(height, sides)| *height /= sides.max(1.0));
    });
    heights
}

/// Points each pixel's way at the lowest of itself and its neighbours. Among equals the earliest counts as the lowest,
/// so a plateau drains too, and no way leads in a circle.
fn find_lowest_neighbours(heights: &[f32], grid: &Grid, ways: &mut [u32]) {
    let columns = grid.shape.columns;
    let lines = ways.par_chunks_exact_mut(columns).enumerate().with_min_len(TASK.div_ceil(columns));
    let scratch = || vec![0.0; columns];
    lines.for_each_init(
        scratch,
        |least, (line, ways)| dispatch!(fearless_simd::Level::new(), _ => descend(heights, grid, line, least, ways)),
    );
}

/// Finds the ways of one line. `least` is room for the lowest height that each of its pixels has seen.
#[inline(always)]
fn descend(heights: &[f32], grid: &Grid, line: usize, least: &mut [f32], ways: &mut [u32]) {
    let start = line * grid.shape.columns;
    least.copy_from_slice(&heights[start..][..least.len()]);
    ways.iter_mut().zip(start as u32..).for_each(|(way, pixel)| *way = pixel);
    let (backward, forward) = grid.steps().split_at(grid.steps().len() / 2);
    for step in forward {
        try_step(heights, grid, line, *step, least, ways, |height, least| height < least);
    }
    for step in backward.iter().rev() {
        try_step(heights, grid, line, *step, least, ways, |height, least| height <= least);
    }
}

/// Points the ways of one line along `step`, wherever that leads lower than they do so far.
#[inline(always)]
fn try_step(
    heights: &[f32],
    grid: &Grid,
    line: usize,
    step: Step,
    least: &mut [f32],
    ways: &mut [u32],
    is_lower: impl Fn(f32, f32) -> bool,
) {
    let columns = grid.takers(step, line);
    if columns.is_empty() {
        return;
    }
    let first = line * grid.shape.columns + columns.start;
    let beside = &heights[step.from(first)..][..columns.len()];
    let least = &mut least[columns.clone()];
    let ways = &mut ways[columns];
    for at in 0..beside.len() {
        let other = step.from(first + at);
        // Both entries are always written, so that the loop has no branch and can be vectorised.
        let takes =
            is_lower(beside[at], least[at]) & (!grid.has_barriers || grid.may_start_together(first + at, other));
        least[at] = if takes { beside[at] } else { least[at] };
        ways[at] = if takes { other as u32 } else { ways[at] };
    }
}

/// Points each pixel at its minimum. Each round at least halves every way. Whether or not a thread sees another's
/// shortcut, the ways end at the same minima.
fn follow_to_the_end(ways: &[AtomicU32]) {
    let shorten = |task: &&[AtomicU32]| {
        let mut changes = 0;
        for way in *task {
            let next = ways[way.load(Relaxed) as usize].load(Relaxed);
            let after_next = ways[next as usize].load(Relaxed);
            changes |= next ^ after_next;
            way.store(after_next, Relaxed);
        }
        changes != 0
    };
    let mut unfinished: Vec<&[AtomicU32]> = ways.chunks(TASK).collect();
    while !unfinished.is_empty() {
        unfinished = unfinished.into_par_iter().filter(shorten).collect();
    }
}

/// Turns each pixel's minimum into its label.
fn number_basins(mut minima: Vec<u32>, picture: &Picture) -> Level {
    /// Marks an entry that holds a label already. A minimum gets its label when its basin is first met.
    const LABELLED: u32 = 1 << 31;
    let mut regions = 0;
    for pixel in 0..minima.len() {
        let minimum = if minima[pixel] < LABELLED { minima[pixel] as usize } else { pixel };
        if minima[minimum] < LABELLED {
            regions += u32::from(picture.is_valid(pixel));
            minima[minimum] = LABELLED | if picture.is_valid(pixel) { regions } else { 0 };
        }
        minima[pixel] = minima[minimum];
    }
    minima.iter_mut().for_each(|label| *label -= LABELLED);
    Level { shape: picture.shape, labels: minima, regions: regions as usize }
}
