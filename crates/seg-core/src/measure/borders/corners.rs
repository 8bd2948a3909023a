//! Where the borders of a level turn and meet, which a smoothed border must not sweep over.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::scan::Borders;
use crate::{Error, Shape};

/// For each corner of the pixel grid at which a border turns or meets another, a bit for each direction that a border
/// leaves it in. A byte holds two corners.
pub(super) struct Corners {
    directions: Vec<AtomicU8>,
    /// The last column and row of corners.
    pub last: [i64; 2],
}

impl Corners {
    pub fn of(borders: &Borders, shape: Shape) -> Result<Self, Error> {
        let bytes = crate::machine::memory::filled(0, ((shape.rows + 1) * (shape.columns + 1)).div_ceil(2))?;
        let last = [shape.columns as i64, shape.rows as i64];
        let corners = Self { directions: bytes.into_iter().map(AtomicU8::new).collect(), last };
        let direction = |from: [u32; 2], to: [u32; 2]| {
            let axis = usize::from(from[0] == to[0]);
            1_u8 << (2 * axis + usize::from(to[axis] > from[axis]))
        };
        (1..borders.regions() as u32 + 1).into_par_iter().try_for_each(|label| {
            for ring in borders.rings(label) {
                for (at, &corner) in ring.iter().enumerate() {
                    let [before, after] = [at + ring.len() - 1, at + 1].map(|at| ring[at % ring.len()]);
                    let (byte, shift) = corners.place(corner.map(i64::from));
                    let byte = corners.directions.get(byte).ok_or(Error::OtherPicture)?;
                    byte.fetch_or((direction(corner, before) | direction(corner, after)) << shift, Relaxed);
                }
            }
            Ok(())
        })?;
        Ok(corners)
    }

    /// The byte that holds a corner's four bits, and how far they are shifted within it.
    #[inline(always)]
    fn place(&self, [column, row]: [i64; 2]) -> (usize, usize) {
        let index = (row * (self.last[0] + 1) + column) as usize;
        (index / 2, 4 * (index % 2))
    }

    /// A bit for each direction in which a border leaves the corner.
    #[inline(always)]
    pub fn directions(&self, corner: [i64; 2]) -> u8 {
        let (byte, shift) = self.place(corner);
        self.directions.get(byte).map_or(0, |byte| byte.load(Relaxed) >> shift & 0xF)
    }

    /// Whether borders meet at a corner. The picture's own four corners count too, so that the polygons still cover it.
    pub fn is_junction(&self, corner: [i64; 2]) -> bool {
        self.directions(corner).count_ones() > 2 || (0..2).all(|axis| [0, self.last[axis]].contains(&corner[axis]))
    }
}
