//! Regions as polygons that are valid by the rules of Simple Features.

use rustc_hash::FxHashMap;

use super::trace::Stretch;

/// A closed ring of pixel corners, as (column, row). The last corner repeats the first.
pub type Ring = Vec<[u32; 2]>;

/// A polygon's outer ring, then its holes. The outer ring has positive area in (column, row) coordinates. Neighbouring
/// polygons have the same corners along the border that they share.
pub type Polygon = Vec<Ring>;

/// A polygon's rings, with corners anywhere.
pub type Outline = Vec<Vec<[f64; 2]>>;

/// Closes a region's rings, and groups them into one polygon for each piece that is connected through sides.
pub(super) fn polygons_of(mut rings: Vec<Ring>) -> Vec<Polygon> {
    for ring in &mut rings {
        let first = (0..ring.len()).min_by_key(|&at| raster_order(ring[at])).unwrap_or(0);
        ring.rotate_left(first);
        ring.push(ring[0]);
    }
    rings.sort_unstable_by_key(|ring| (raster_order(ring[0]), !is_outer(ring)));
    if rings.iter().filter(|ring| is_outer(ring)).count() == 1 { vec![rings] } else { group_by_piece(rings) }
}

/// Joins a region's stretches into simple rings, not yet closed.
pub(super) fn rings_of(mut stretches: Vec<Stretch>) -> Vec<Ring> {
    let beginning = |stretch: &Stretch| (stretch.chain.start, stretch.chain.first_heading);
    stretches.sort_unstable_by_key(beginning);
    let mut is_used = vec![false; stretches.len()];
    let mut rings = Vec::new();
    for first in 0..stretches.len() {
        let mut ring = Vec::new();
        let mut is_pinched = false;
        let mut at = first;
        while !is_used[at] {
            is_used[at] = true;
            let Stretch { chain, strokes, .. } = stretches[at];
            let mut corner = chain.start;
            ring.reserve(strokes.len() + 1);
            for stroke in strokes {
                let step = stroke.heading().step();
                corner = [0, 1].map(|axis| corner[axis].wrapping_add_signed(step[axis] * i32::from(stroke.length())));
                if stroke.ends_at_vertex() {
                    ring.push(corner);
                }
            }
            is_pinched |= chain.is_pinched;
            at = stretches.partition_point(|next| beginning(next) < (corner, chain.next_heading));
        }
        if is_pinched {
            split_loops(ring, &mut rings);
        } else if !ring.is_empty() {
            rings.push(ring);
        }
    }
    rings
}

fn raster_order([column, row]: [u32; 2]) -> [u32; 2] {
    [row, column]
}

/// Whether a ring that starts at its first corner in raster order is an outer one. Those head east, and holes south.
fn is_outer(ring: &Ring) -> bool {
    ring[0][1] == ring[1][1]
}

/// Cuts a ring that passes a corner twice into rings that only touch there.
fn split_loops(ring: Ring, rings: &mut Vec<Ring>) {
    let mut open: Ring = Vec::with_capacity(ring.len());
    let mut places = FxHashMap::with_capacity_and_hasher(ring.len(), Default::default());
    for corner in ring {
        // A corner is passed twice at most, so none of a loop that is cut off comes again.
        if let Some(earlier) = places.insert(corner, open.len()).filter(|&earlier| open.get(earlier) == Some(&corner)) {
            rings.push(open.split_off(earlier));
        }
        open.push(corner);
    }
    rings.push(open);
}

/// Gives each hole to the outer ring around it. The rings are in raster order of their first corners.
fn group_by_piece(rings: Vec<Ring>) -> Vec<Polygon> {
    // The left end of each of the region's runs of pixels, as (row, column, ring).
    let mut left_ends = Vec::new();
    for (index, ring) in rings.iter().enumerate() {
        for side in ring.windows(2) {
            left_ends.extend((side[1][1]..side[0][1]).map(|row| (row, side[0][0], index)));
        }
    }
    left_ends.sort_unstable();
    let mut polygons: Vec<Polygon> = Vec::new();
    let mut owners = Vec::new();
    for ring in rings {
        if is_outer(&ring) {
            owners.push(polygons.len());
            polygons.push(vec![ring]);
            continue;
        }
        // The pixel above a hole's first lies in its piece, in a run that starts at a ring which came earlier.
        let [column, row] = ring[0];
        let run = left_ends.partition_point(|&(end_row, end_column, _)| (end_row, end_column) <= (row - 1, column)) - 1;
        let owner = owners[left_ends[run].2];
        owners.push(owner);
        polygons[owner].push(ring);
    }
    polygons
}
