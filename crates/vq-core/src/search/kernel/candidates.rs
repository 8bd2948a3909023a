//! Codevectors in the form that the kernel reads.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::block::Block;
use super::registers::{Lanes, TILE, fill, lanes};
use super::scorer::Scorer;
use crate::search::arithmetic::{squared_distance, update_each};

/// Some codevectors in f32, relative to an origin, and padded to whole tiles.
#[derive(Default)]
pub(crate) struct Candidates {
    /// −2c for each codevector c, one after another.
    pub(super) rows: Vec<f32>,
    /// |c|² for each codevector c. The padding has infinity, so that it is nearest to nothing.
    pub(super) norms: Vec<f32>,
    /// Each candidate's row in the codebook.
    pub ids: Vec<u32>,
    pub(super) largest_norm: f32,
}

impl Candidates {
    /// Replaces the candidates by the rows `ids` of `codebook`, relative to `origin`.
    #[inline(always)]
    pub fn pack<S: Simd>(&mut self, simd: S, codebook: &[f32], origin: &[f32], ids: impl Iterator<Item = u32>) {
        let dims = origin.len();
        self.ids.clear();
        self.ids.extend(ids);
        let padded = self.ids.len().next_multiple_of(TILE);
        self.rows.resize(padded * dims, 0.0);
        self.rows[self.ids.len() * dims..].fill(0.0);
        self.norms.clear();
        for (&id, row) in self.ids.iter().zip(self.rows.chunks_exact_mut(dims)) {
            let codevector = &codebook[id as usize * dims..][..dims];
            update_each(row, codevector, origin, |_, value, origin| 2.0 * (origin - value));
            self.norms.push(squared_distance(simd, codevector, origin));
        }
        self.largest_norm = self.norms.iter().fold(0.0, |largest, &norm| if norm > largest { norm } else { largest });
        self.norms.resize(padded, f32::INFINITY);
    }

    /// A bound on the kernel's rounding error in a squared distance, for a vector of the given squared norm.
    #[inline(always)]
    pub fn rounding_error(&self, dims: usize, norm: f32, distance: f32) -> f32 {
        // Each of about dims + 8 roundings is relative to (|x| + |c|)². Beside a far outlier, |c| ≤ |x| + √distance is
        // the better bound.
        let by_largest = 2.0 * (norm + self.largest_norm);
        let by_distance = 6.0 * norm + 3.0 * distance.abs();
        let magnitude = if by_largest < by_distance { by_largest } else { by_distance };
        (dims + 8) as f32 * (0.55 * f32::EPSILON) * magnitude + 1e-30
    }
}

impl Scorer for Candidates {
    const IS_COARSE: bool = false;

    #[inline(always)]
    fn ids(&self) -> &[u32] {
        &self.ids
    }

    #[inline(always)]
    fn padded_len(&self) -> usize {
        self.norms.len()
    }

    #[inline(always)]
    fn prepare<S: Simd>(_: S, _: usize, _: &mut Block) {}

    #[inline(always)]
    fn score<S: Simd, T>(
        &self,
        simd: S,
        dims: usize,
        block: &Block,
        each_tile: impl Iterator<Item = T>,
        mut visit: impl FnMut(usize, [Lanes<S>; TILE], T),
    ) {
        let columns = block.columns(simd, dims);
        let tiles = self.rows.chunks_exact(TILE * dims).zip(self.norms.as_chunks::<TILE>().0);
        for (tile, ((rows, norms), item)) in tiles.zip(each_tile).enumerate() {
            let row = |index: usize| &rows[index * dims..][..dims];
            let rows: [&[f32]; TILE] = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TILE];
            for index in 0..TILE {
                sums[index] = [S::f32s::splat(simd, norms[index]); 2];
            }
            for (dim, column) in (0..dims).zip(columns.chunks_exact(lanes(simd))) {
                let column = fill(simd, column);
                for index in 0..TILE {
                    let value = S::f32s::splat(simd, rows[index][dim]);
                    sums[index] = [column[0].mul_add(value, sums[index][0]), column[1].mul_add(value, sums[index][1])];
                }
            }
            visit(tile * TILE, sums, item);
        }
    }

    #[inline(always)]
    fn error(&self, dims: usize, block: &Block, lane: usize, distance: f32) -> f32 {
        self.rounding_error(dims, block.norms[lane], distance)
    }
}
