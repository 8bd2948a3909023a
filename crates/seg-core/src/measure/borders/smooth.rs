//! Outlines without stairs.
//!
//! A border runs from one junction to the next. It is simplified as Douglas and Peucker do, but its new corners are the
//! middles of its steps, which lie on the line that the stairs stand for. A shortcut is taken only if no corner of any
//! other border lies between it and the stairs that it replaces. No two shortcuts can then cross, so each border is
//! simplified on its own, both of its regions get the same line, and every polygon stays valid.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::corners::Corners;
use super::polygons::{Polygon, Ring};
use super::scan::Borders;
use super::shortcut::{Point, Shortcut};
use crate::error::check_range;
use crate::{Error, Shape};

/// A turn between two straight runs of at least this many half pixels is a true corner, and no stair. A larger number
/// rounds off small rectangles, and a smaller one keeps stairs.
const TRUE_CORNER: i64 = 6;
/// The greatest tolerance of smoothing, in pixels. The work for each pixel of border grows with the tolerance.
pub const MAX_SMOOTHING: f64 = 100.0;

/// Smooths the outlines of nested levels, so that they stay within `tolerance` pixels of the pixels' own. A border that
/// several levels have is the same in all.
pub fn smooth(levels: &mut [Borders], shape: Shape, tolerance: f64) -> Result<(), Error> {
    check_range("smoothing", "from 0 to 100 pixels", tolerance, (0.0..=MAX_SMOOTHING).contains(&tolerance))?;
    levels.iter_mut().for_each(|level| level.smooth = None);
    let Some(finest) = (0..levels.len()).max_by_key(|&level| levels[level].regions()) else { return Ok(()) };
    let corners = Corners::of(&levels[finest], shape)?;
    let mut smoother = Smoother { corners, reach: 2.0 * tolerance, twins: FxHashSet::default(), is_finest: true };
    let (mut polygons, straight): (Vec<_>, Vec<_>) = smoother.regions(&levels[finest]).unzip();

    // Two borders between the same junctions must not both become the straight line, or what lies between would vanish.
    let mut straight: Vec<Straight> = straight.concat();
    straight.par_sort_unstable();
    let mut affected = Vec::new();
    for same in straight.chunk_by(|a, b| a.ends == b.ends) {
        // A border is listed once for each of its regions, so only different second corners show two borders.
        if same[0].second == same[same.len() - 1].second {
            continue;
        }
        smoother.twins.extend(same.iter().map(|border| (border.ends, border.second)));
        affected.extend(same.iter().map(|border| border.label));
    }
    affected.sort_unstable();
    affected.dedup();
    let again: Vec<_> = affected.par_iter().map(|&label| smoother.region(&levels[finest], label).0).collect();
    affected.into_iter().zip(again).for_each(|(label, again)| polygons[label as usize - 1] = again);

    levels[finest].smooth = Some(polygons);
    smoother.is_finest = false;
    for level in levels.iter_mut().filter(|level| level.smooth.is_none()) {
        level.smooth = Some(smoother.regions(level).map(|(polygons, _)| polygons).collect());
    }
    Ok(())
}

/// A border that became one straight line. Its second corner tells it from another with the same ends.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Straight {
    ends: [[u32; 2]; 2],
    second: [u32; 2],
    label: u32,
}

struct Smoother {
    corners: Corners,
    /// The tolerance in half pixels.
    reach: f64,
    /// Whether the level at hand is the one whose corners are known. Its rings then have all their junctions.
    is_finest: bool,
    /// The ends and the second corner of each border that must keep a bend.
    twins: FxHashSet<([[u32; 2]; 2], [u32; 2])>,
}

impl Smoother {
    fn regions(&self, borders: &Borders) -> impl IndexedParallelIterator<Item = (Vec<Polygon>, Vec<Straight>)> {
        (1..borders.regions() as u32 + 1).into_par_iter().map(move |label| self.region(borders, label))
    }

    /// A region's smooth polygons, and those of its borders that became one straight line.
    fn region(&self, borders: &Borders, label: u32) -> (Vec<Polygon>, Vec<Straight>) {
        let mut polygons = borders.polygons(label);
        let mut straight = Vec::new();
        polygons.iter_mut().flatten().for_each(|ring| *ring = self.ring(ring, label, &mut straight));
        (polygons, straight)
    }

    /// Smooths a ring that is in whole pixels, and gives it in half pixels.
    fn ring(&self, ring: &Ring, label: u32, straight: &mut Vec<Straight>) -> Ring {
        // A finer level's junctions may lie along a straight side of this one.
        let mut corners: Vec<(Point, bool)> = Vec::with_capacity(2 * ring.len());
        for side in ring.array_windows::<2>() {
            let [mut at, end] = side.map(|corner| corner.map(i64::from));
            let step = [0, 1].map(|axis| (end[axis] - at[axis]).signum());
            while at != end {
                if self.corners.directions(at) != 0 {
                    corners.push((at.map(|place| 2 * place), self.corners.is_junction(at)));
                }
                at = if self.is_finest { end } else { [at[0] + step[0], at[1] + step[1]] };
            }
        }
        // An island has no junction. Both of its rings start at the same corner, which then stands in for one.
        let first = corners.iter().position(|&(_, is_junction)| is_junction).unwrap_or(0);
        corners.rotate_left(first);
        corners.push((corners[0].0, true));

        let mut smooth = Vec::with_capacity(corners.len());
        smooth.push(narrow(corners[0].0));
        let mut border = Vec::with_capacity(corners.len());
        border.push(corners[0].0);
        let mut points = Vec::with_capacity(3 * corners.len());
        let mut spans = Vec::new();
        for &(corner, is_junction) in &corners[1..] {
            border.push(corner);
            if !is_junction {
                continue;
            }
            // The region on the other side comes the other way, and must get the same line.
            let is_backwards = border.iter().rev().lt(border.iter());
            if is_backwards {
                border.reverse();
            }
            let ends = [border[0], border[border.len() - 1]].map(narrow);
            let second = narrow(border[1]);
            // A closed border needs two bends to enclose anything, and a twin needs one.
            let bends = if ends[0] == ends[1] { 2 } else { u32::from(self.twins.contains(&(ends, second))) };
            let done = smooth.len();
            with_middles(&border, &mut points);
            self.simplify(&points, bends, &mut spans, &mut smooth);
            if smooth.len() == done {
                straight.push(Straight { ends, second, label });
            }
            if is_backwards {
                smooth[done..].reverse();
            }
            smooth.push(narrow(corner));
            border.clear();
            border.push(corner);
        }
        smooth.shrink_to_fit();
        smooth
    }

    /// Adds to `kept` the points that remain between a border's two ends. For the first `bends` levels of splitting, no
    /// shortcut is taken. `spans` is room for the spans that are still to do, the next one last.
    fn simplify(&self, points: &[(Point, bool)], bends: u32, spans: &mut Vec<(usize, usize, u32)>, kept: &mut Ring) {
        spans.push((0, points.len() - 1, bends));
        while let Some((from, to, bends)) = spans.pop() {
            let shortcut = Shortcut::new(&points[from..=to]);
            let Some(split) = shortcut.split(self.reach, bends > 0, &self.corners) else {
                // The end of the last span is the border's own end, which the caller adds.
                if !spans.is_empty() {
                    kept.push(narrow(points[to].0));
                }
                continue;
            };
            let bends = bends.saturating_sub(1);
            spans.extend([(from + split, to, bends), (from, from + split, bends)]);
        }
    }
}

/// Fills `points` with a border's corners, and the middles of the pixel sides next to each stair. The flag marks the
/// points that make good corners of a smooth line.
fn with_middles(border: &[Point], points: &mut Vec<(Point, bool)>) {
    let length = |a: Point, b: Point| (a[0] - b[0]).abs() + (a[1] - b[1]).abs();
    let towards = |from: Point, to: Point| [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]).signum());
    points.clear();
    points.push((border[0], true));
    for &[before, corner, after] in border.array_windows() {
        if length(before, corner).min(length(corner, after)) >= TRUE_CORNER {
            points.push((corner, true));
        } else {
            points.extend([(towards(corner, before), true), (corner, false), (towards(corner, after), true)]);
        }
    }
    points.push((border[border.len() - 1], true));
    points.dedup();
}

fn narrow(point: Point) -> [u32; 2] {
    point.map(|at| at as u32)
}
