//! Codevectors in [whole numbers](super::whole), in the form that the kernel reads.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::block::Block;
use super::candidates::Candidates;
use super::registers::{Lanes, MAX_LANES, TILE, fill, lanes, to_cache_line};
use super::scorer::Scorer;
use super::whole::{Pair, Rounder, TINY, multiply_add};

/// Candidates together with their rounded form.
pub(crate) struct Rounded {
    /// The candidates in f32.
    pub plain: Candidates,
    /// The rounded rows of `plain`, from `start` on.
    buffer: Vec<Pair>,
    start: usize,
    /// What 1 stands for in each row.
    pub(super) units: Vec<f32>,
    /// The largest share of its length by which rounding moved a row.
    blur: f32,
}

impl Rounded {
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, plain: Candidates, dims: usize) -> Self {
        // All the room is reserved at once, so that the buffer does not move away from its cache line.
        let mut buffer: Vec<Pair> = Vec::with_capacity(plain.padded_len() * dims.div_ceil(2) + 2 * MAX_LANES);
        let start = to_cache_line(&buffer);
        buffer.resize(start, 0);
        let mut units = Vec::new();
        let mut blur = 0.0_f32;
        let mut rounder = Rounder::new(dims);
        for (row, &norm) in plain.rows.chunks_exact(dims).zip(&plain.norms) {
            // A row is −2c, so its squared norm is 4|c|².
            let (unit, own_blur) = rounder.round(simd, row, 4.0 * norm, &mut buffer);
            units.push(unit);
            blur = blur.max(own_blur);
        }
        // Scoring a single vector loads whole registers, which reach beyond the last row.
        buffer.resize(buffer.len() + MAX_LANES, 0);
        Self { plain, buffer, start, units, blur }
    }

    /// The rounded rows, one after another, and then some zeros.
    #[inline(always)]
    pub(super) fn rows(&self) -> &[Pair] {
        &self.buffer[self.start..]
    }

    /// A bound on what rounding to whole numbers adds to the [error](Candidates::rounding_error) in a squared distance.
    /// The vector has the squared norm `norm`, and rounding moved it by the share `blur` of its length.
    #[inline(always)]
    pub fn blur_error(&self, norm: f32, blur: f32, distance: f32) -> f32 {
        // 2|x||c| is bounded by the largest candidate, and also by the distance, which is better beside a far outlier.
        let norm = norm + TINY;
        let by_largest = 2.0 * norm.sqrt() * (self.plain.largest_norm + TINY).sqrt();
        let by_distance = 3.0 * norm + distance.abs();
        let magnitude = if by_largest < by_distance { by_largest } else { by_distance };
        1.03 * (blur + self.blur) * magnitude
    }
}

impl Scorer for Rounded {
    const IS_COARSE: bool = true;

    #[inline(always)]
    fn ids(&self) -> &[u32] {
        &self.plain.ids
    }

    #[inline(always)]
    fn padded_len(&self) -> usize {
        self.plain.padded_len()
    }

    #[inline(always)]
    fn prepare<S: Simd>(simd: S, dims: usize, block: &mut Block) {
        block.round(simd, dims);
    }

    #[inline(always)]
    fn score<S: Simd, T>(
        &self,
        simd: S,
        dims: usize,
        block: &Block,
        each_tile: impl Iterator<Item = T>,
        mut visit: impl FnMut(usize, [Lanes<S>; TILE], T),
    ) {
        let len = S::u32s::LEN;
        let pairs = dims.div_ceil(2);
        let columns = block.rounded_columns(simd, dims);
        let tiles = self.rows().chunks_exact(TILE * pairs).zip(self.plain.norms.as_chunks::<TILE>().0);
        for (tile, ((rows, norms), item)) in tiles.zip(each_tile).enumerate() {
            let row = |index: usize| &rows[index * pairs..][..pairs];
            let rows: [&[Pair]; TILE] = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [[S::i32s::splat(simd, 0); 2]; TILE];
            for (pair, column) in (0..pairs).zip(columns.chunks_exact(lanes(simd))) {
                let column =
                    [S::u32s::from_slice(simd, &column[..len]), S::u32s::from_slice(simd, &column[len..2 * len])];
                for index in 0..TILE {
                    let value = S::u32s::splat(simd, rows[index][pair]);
                    sums[index] = [
                        multiply_add::<S>(column[0], value, sums[index][0]),
                        multiply_add::<S>(column[1], value, sums[index][1]),
                    ];
                }
            }
            let block_units = fill(simd, &block.units);
            let units = &self.units[tile * TILE..][..TILE];
            let mut scores = [[S::f32s::splat(simd, 0.0); 2]; TILE];
            for index in 0..TILE {
                for half in 0..2 {
                    let product = sums[index][half].to_float::<S::f32s>() * units[index];
                    scores[index][half] = product.mul_add(block_units[half], norms[index]);
                }
            }
            visit(tile * TILE, scores, item);
        }
    }

    #[inline(always)]
    fn error(&self, dims: usize, block: &Block, lane: usize, distance: f32) -> f32 {
        let norm = block.norms[lane];
        self.plain.rounding_error(dims, norm, distance) + self.blur_error(norm, block.blurs[lane], distance)
    }
}
