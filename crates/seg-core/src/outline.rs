//! Regions as polygons that are valid by the rules of Simple Features.

use crate::borders::Edge;
use crate::{Borders, Level};

/// Pixel corners as (column, row). The last repeats the first.
pub type Ring = Vec<[u32; 2]>;

/// The outer ring, then the holes. The outer ring has positive area in (column, row) coordinates. Neighbouring
/// polygons have the same corners along the border that they share.
pub type Polygon = Vec<Ring>;

impl Borders {
    /// The polygon of a region that is connected through sides.
    pub fn polygon(&self, label: u32) -> Polygon {
        let key = |[column, row]: [u32; 2]| u64::from(row) << 32 | u64::from(column);
        let mut edges: Vec<Edge> = self.edges(label).collect();
        // The first corner in raster order is on the outer ring.
        edges.sort_unstable_by_key(|edge| key(edge.from));
        let mut is_used = vec![false; edges.len()];
        let mut rings = Vec::new();
        for first in 0..edges.len() {
            let (mut ring, mut at) = (Vec::new(), first);
            while !std::mem::replace(&mut is_used[at], true) {
                let edge = edges[at];
                ring.push(edge.from);
                at = edges.partition_point(|next| key(next.from) < key(edge.to));
                // Where the region touches itself at a corner, turning away from it keeps each ring simple.
                if edges.get(at + 1).is_some_and(|other| other.from == edge.to && turns_outward(edge, *other)) {
                    at += 1;
                }
            }
            if let Some(&start) = ring.first() {
                ring.push(start);
                rings.push(ring);
            }
        }
        rings
    }
}

fn turns_outward(before: Edge, after: Edge) -> bool {
    let direction = |edge: Edge| [0, 1].map(|axis| (i64::from(edge.to[axis]) - i64::from(edge.from[axis])).signum());
    let (before, after) = (direction(before), direction(after));
    before[0] * after[1] < before[1] * after[0]
}

/// The polygons of regions whose pieces may touch only at corners.
pub struct Outlines {
    borders: Borders,
    pieces: Vec<Vec<u32>>,
}

impl Outlines {
    /// For a flat level.
    pub fn of(level: &Level) -> Self {
        let split = level.pieces();
        let mut pieces = vec![Vec::new(); level.regions + 1];
        (0..).zip(split.parents(level)).for_each(|(piece, label)| pieces[label as usize].push(piece));
        Self { borders: Borders::of(&split), pieces }
    }

    /// One polygon for each piece of a region.
    pub fn polygons(&self, label: u32) -> Vec<Polygon> {
        self.pieces[label as usize].iter().map(|&piece| self.borders.polygon(piece)).collect()
    }
}
