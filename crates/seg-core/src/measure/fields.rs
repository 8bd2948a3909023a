//! Which regions of a level could be fields, as far as their shapes can tell.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::machine::forest::{find, join, lone_nodes};
use crate::machine::tasks::map_runs;
use crate::picture::grid::Grid;
use crate::tree::adjacency::borders_in;
use crate::{Settings, Shape, Window};

/// Smaller regions are specks: houses, trees and pieces of hedge. A higher limit loses small fields, and a lower one
/// keeps gardens.
pub const SMALLEST_FIELD: usize = 30;
/// Regions with fewer pixels than this for each side of their outline are tracks. It is a mean width of about two pixels.
const THINNEST: f64 = 0.9;
/// Regions below this size are gaps in a village or a wood, if they lie among specks.
const LARGEST_GAP: u64 = 100;
/// The share of its outline that such a gap has with specks. A lower share loses small fields between hedges.
const AMONG_SPECKS: f64 = 0.9;
/// Regions whose outline is this many times that of their box are ragged, as the patches of a wood are. A convex region
/// has 1, however it is turned. A lower limit loses fields with a bend.
const RAGGED: f64 = 1.22;
/// Ragged regions from this size on are kept, since a large field may well reach round a farm or a pond.
const LARGEST_PATCH: u64 = 1000;
/// The pixels in one task. Smaller tasks list more borders in parts, and larger ones share the work less evenly.
const TASK: usize = 1 << 20;

/// For each label of a flat level, and 0 for 0, its label among the fields, or 0 if it is none. A pinhole takes the label
/// of the field around it, unless it is `pinned`, as by a seed or a boundary. `pinned` has an entry for 0 and for each
/// label, and `labels` gives those of some whole rows.
pub fn fields(shape: Shape, pinned: &[bool], labels: &(dyn Fn(&Window) -> Vec<u32> + Sync)) -> Vec<u32> {
    let regions = pinned.len().saturating_sub(1);
    let (extents, borders) = extents_and_borders(shape, regions, labels);
    let pixels: Vec<u64> = extents.iter().map(|extent| extent.pixels.load(Relaxed)).collect();
    let both_ways = || borders.iter().flatten().flat_map(|&(a, b, length)| [(a, b, length), (b, a, length)]);
    let is_speck = |label: usize| label > 0 && pixels[label] < SMALLEST_FIELD as u64;
    let mut outlines = vec![Outline::default(); regions + 1];
    for (label, other, length) in both_ways() {
        outlines[label as usize].all += length;
        outlines[label as usize].with_specks += if is_speck(other as usize) { length } else { 0.0 };
    }
    let is_field = |(label, outline): (usize, &Outline)| {
        let is_track = (pixels[label] as f64) < THINNEST * f64::from(outline.all);
        let is_gap = pixels[label] < LARGEST_GAP && f64::from(outline.with_specks / outline.all) >= AMONG_SPECKS;
        let is_ragged = f64::from(outline.all) > RAGGED * extents[label].around_box(shape);
        let is_wood = is_ragged && pixels[label] < LARGEST_PATCH;
        label > 0 && !is_speck(label) && !is_track && !is_gap && !is_wood
    };
    let mut count = 0;
    let number = |is_field: bool| {
        count += u32::from(is_field);
        count * u32::from(is_field)
    };
    let mut lookup: Vec<u32> = outlines.iter().enumerate().map(is_field).map(number).collect();
    fill_pinholes(&mut lookup, &pixels, pinned, &borders);
    lookup
}

/// A region's outline, in sides of pixels.
#[derive(Clone, Copy, Default)]
struct Outline {
    all: f32,
    with_specks: f32,
}

/// For each task, some borders as (label, label, length). The label 0 stands for nodata, and for all beyond the picture.
type Borders = Vec<Vec<(u32, u32, f32)>>;

/// A region's size and box, which all tasks add to.
#[derive(Default)]
struct Extent {
    pixels: AtomicU64,
    /// How far the region reaches from the picture's bottom, top, right and left.
    reaches: [AtomicU32; 4],
}

impl Extent {
    fn add_run(&self, row: usize, columns: Range<usize>, shape: Shape) {
        self.pixels.fetch_add(columns.len() as u64, Relaxed);
        let reaches = [shape.rows - row, row + 1, shape.columns - columns.start, columns.end].map(|reach| reach as u32);
        // Reading first spares most of the slow atomic writes.
        for (most, reach) in self.reaches.iter().zip(reaches).filter(|(most, reach)| most.load(Relaxed) < *reach) {
            most.fetch_max(reach, Relaxed);
        }
    }

    /// The perimeter of the box.
    fn around_box(&self, shape: Shape) -> f64 {
        let reaches: f64 = self.reaches.iter().map(|reach| f64::from(reach.load(Relaxed))).sum();
        2.0 * (reaches - (shape.rows + shape.columns) as f64)
    }
}

/// Each label's extent, and all borders.
fn extents_and_borders(
    shape: Shape,
    regions: usize,
    labels: &(dyn Fn(&Window) -> Vec<u32> + Sync),
) -> (Vec<Extent>, Borders) {
    let extents: Vec<Extent> = (0..=regions).map(|_| Extent::default()).collect();
    // One more row lies below the picture, for the borders on its lower edge.
    let borders = map_runs(0..shape.rows + 1, TASK.div_ceil(shape.columns), &|rows| {
        let held = rows.start.saturating_sub(1)..rows.end.min(shape.rows);
        let lines = labels(&[0..1, held.clone(), 0..shape.columns]);
        // The strip gets the row above it and a frame. Labels go up by 1, so that nodata has borders too.
        let framed = Shape::plane(rows.len() + 1, shape.columns + 2);
        let mut raised = vec![1; framed.pixels()];
        for (row, line) in held.zip(lines.chunks_exact(shape.columns)) {
            let out = &mut raised[framed.index([0, row + 1 - rows.start, 1])..];
            out.iter_mut().zip(line).for_each(|(out, label)| *out = label + 1);
            let mut column = 0;
            for run in line.chunk_by(|a, b| a == b).filter(|_| row >= rows.start) {
                extents[run[0] as usize].add_run(row, column..column + run.len(), shape);
                column += run.len();
            }
        }
        let grid = Grid::open(framed, false, &Settings::default());
        borders_in(&grid, &raised, regions * rows.len() / shape.rows, 1..framed.rows)
    });
    (extents, borders)
}

/// Gives each small group of left-out regions that one field encloses to that field.
fn fill_pinholes(lookup: &mut [u32], pixels: &[u64], pinned: &[bool], borders: &Borders) {
    /// Marks a group that has more than one field around it.
    const OPEN: u32 = u32::MAX;
    let pairs = || borders.iter().flatten().map(|&(a, b, _)| (a, b));
    let is_left_out = |label: u32| lookup[label as usize] == 0;
    let mut groups = lone_nodes(lookup.len());
    pairs().filter(|&(a, b)| is_left_out(a) && is_left_out(b)).for_each(|(a, b)| _ = join(&mut groups, a, b));

    let mut around = vec![0; lookup.len()];
    // The first group holds nodata and the outside.
    around[0] = OPEN;
    (0..).zip(pinned).filter(|(_, is)| **is).for_each(|(label, _)| around[find(&mut groups, label) as usize] = OPEN);
    for (a, b) in pairs().filter(|&(a, b)| is_left_out(a) != is_left_out(b)) {
        let (hole, field) = if is_left_out(a) { (a, lookup[b as usize]) } else { (b, lookup[a as usize]) };
        let known = &mut around[find(&mut groups, hole) as usize];
        *known = if [0, field].contains(known) { field } else { OPEN };
    }
    let mut sizes = vec![0; lookup.len()];
    (0..).zip(pixels).for_each(|(label, pixels)| sizes[find(&mut groups, label) as usize] += pixels);
    for (label, entry) in (0..).zip(lookup).filter(|(_, entry)| **entry == 0) {
        let group = find(&mut groups, label) as usize;
        if around[group] != OPEN && sizes[group] < SMALLEST_FIELD as u64 {
            *entry = around[group];
        }
    }
}
