//! The one SIMD kernel: squared distances from a block of vectors to a list of codevectors.
//!
//! Vectors lie across the lanes and codevectors are broadcast, so any list of candidates costs the same and no lanes
//! are ever summed. Everything here must be inlined into [`vectorized!`], which selects the instruction set.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, f32x4};

use crate::arithmetic::{squared_distance, update_each};

/// Codevectors scored together. With two registers of vectors that makes twelve accumulators, which AVX2 can hold.
const TILE: usize = 6;
/// The most vectors in a block, on any processor.
pub(crate) const MAX_LANES: usize = 32;

/// One value for each vector of a block.
pub(crate) type Lanes<S> = [<S as Simd>::f32s; 2];

/// Runs `$body` with the given SIMD level, and with a constant `$dims` where loops would be too short to pay.
macro_rules! vectorized {
    ($level:expr, $count:expr, |$simd:ident, $dims:ident| $body:expr) => {
        match $count {
            2 => fearless_simd::dispatch!($level, $simd => { let $dims = 2_usize; $body }),
            3 => fearless_simd::dispatch!($level, $simd => { let $dims = 3_usize; $body }),
            $dims => fearless_simd::dispatch!($level, $simd => $body),
        }
    };
}
pub(crate) use vectorized;

#[inline(always)]
pub(crate) fn lanes<S: Simd>(_: S) -> usize {
    2 * S::f32s::LEN
}

#[inline(always)]
pub(crate) fn spill<S: Simd>(values: Lanes<S>) -> [f32; MAX_LANES] {
    let mut out = [0.0; MAX_LANES];
    values[0].store_slice(&mut out[..S::f32s::LEN]);
    values[1].store_slice(&mut out[S::f32s::LEN..2 * S::f32s::LEN]);
    out
}

#[inline(always)]
fn fill<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    let len = S::f32s::LEN;
    [S::f32s::from_slice(simd, &values[..len]), S::f32s::from_slice(simd, &values[len..2 * len])]
}

/// Codevectors in the form that the kernel reads: -2c and |c|², relative to an origin, padded to whole tiles.
#[derive(Default)]
pub(crate) struct Candidates {
    rows: Vec<f32>,
    norms: Vec<f32>,
    pub ids: Vec<u32>,
    largest_norm: f32,
}

impl Candidates {
    /// Takes the rows `ids` of `codebook`.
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
        // Each of about dims + 8 roundings is relative to (|x| + |c|)². Beside a far outlier, |c| ≤ |x| + √distance is the better bound.
        let (by_largest, by_distance) = (2.0 * (norm + self.largest_norm), 6.0 * norm + 3.0 * distance.abs());
        (dims + 8) as f32 * (0.55 * f32::EPSILON) * if by_largest < by_distance { by_largest } else { by_distance }
            + 1e-30
    }

    pub fn padded_len(&self) -> usize {
        self.norms.len()
    }
}

/// For each vector of a block, the two least scores and the position of the least among the candidates.
pub(crate) struct BestTwo {
    pub best: [f32; MAX_LANES],
    pub second: [f32; MAX_LANES],
    position: [u32; MAX_LANES],
}

impl BestTwo {
    #[inline(always)]
    pub fn position(&self, lane: usize) -> usize {
        self.position[lane] as usize
    }
}

/// Up to [`lanes`] vectors, transposed.
#[derive(Default)]
pub(crate) struct Block {
    buffer: Vec<f32>,
    /// Where in the buffer the columns begin: at a cache line, so that no load spans two.
    start: usize,
    /// Each vector's squared distance from the origin.
    pub norms: [f32; MAX_LANES],
}

impl Block {
    /// Takes the rows `ids` of `vectors`, relative to `origin`. Spare lanes repeat the last one.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, vectors: &[f32], origin: &[f32], ids: &[u32]) {
        let (dims, width) = (origin.len(), lanes(simd));
        self.buffer.resize(dims * width + 16, 0.0);
        self.start = self.buffer.as_ptr().align_offset(64).min(16);
        let columns = &mut self.buffer[self.start..][..dims * width];
        for first in (0..width).step_by(4) {
            let row = |lane: usize| &vectors[ids[(first + lane).min(ids.len() - 1)] as usize * dims..][..dims];
            let rows = [row(0), row(1), row(2), row(3)];
            for (quad, out) in columns.chunks_exact_mut(4 * width).enumerate().take(dims / 4) {
                let at = 4 * quad..4 * quad + 4;
                let (ac_low, ac_high) = f32x4::from_slice(simd, &rows[0][at.clone()])
                    .interleave(f32x4::from_slice(simd, &rows[2][at.clone()]));
                let (bd_low, bd_high) =
                    f32x4::from_slice(simd, &rows[1][at.clone()]).interleave(f32x4::from_slice(simd, &rows[3][at]));
                let (low, high) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
                for (dim, column) in [low.0, low.1, high.0, high.1].into_iter().enumerate() {
                    column.store_slice(&mut out[dim * width + first..][..4]);
                }
            }
            for dim in dims / 4 * 4..dims {
                let column = [rows[0][dim], rows[1][dim], rows[2][dim], rows[3][dim]];
                columns[dim * width + first..][..4].copy_from_slice(&column);
            }
        }
        let mut norms = [S::f32s::splat(simd, 0.0); 2];
        for (column, &origin) in columns.chunks_exact_mut(width).zip(origin) {
            for (norm, half) in norms.iter_mut().zip(column.chunks_exact_mut(width / 2)) {
                let values = S::f32s::from_slice(simd, half) - origin;
                values.store_slice(half);
                *norm = values.mul_add(values, *norm);
            }
        }
        self.norms = spill::<S>(norms);
    }

    /// Calls `visit` with each tile's first position and its candidates' |c|² − 2x·c: the squared distance less the vector's norm.
    #[inline(always)]
    fn score<S: Simd>(
        &self,
        simd: S,
        dims: usize,
        candidates: &Candidates,
        mut visit: impl FnMut(usize, [Lanes<S>; TILE]),
    ) {
        let columns = &self.buffer[self.start..][..dims * lanes(simd)];
        let tiles = candidates.rows.chunks_exact(TILE * dims).zip(candidates.norms.as_chunks::<TILE>().0);
        for (tile, (rows, norms)) in tiles.enumerate() {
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
            visit(tile * TILE, sums);
        }
    }

    /// The two least squared distances, each first multiplied by its candidate's factor if there are `factors`.
    ///
    /// Scores form a table with a row for each tile. The runner-up lies in another row or in another column than the
    /// best, so it is enough to rank the minima of rows and of columns, which takes half the operations.
    #[inline(always)]
    pub fn best_two<S: Simd>(&self, simd: S, dims: usize, candidates: &Candidates, factors: Option<&[f32]>) -> BestTwo {
        let norms = fill(simd, &self.norms);
        let (mut rows, mut columns) = ([Ranking::new(simd); 2], [[S::f32s::splat(simd, f32::INFINITY); 2]; TILE]);
        self.score(
            simd,
            dims,
            candidates,
            #[inline(always)]
            |first, mut scores| {
                for half in 0..2 {
                    for index in 0..TILE {
                        if let Some(factors) = factors {
                            scores[index][half] =
                                (scores[index][half] + norms[half]) * factors[first..first + TILE][index];
                        }
                        columns[index][half] = columns[index][half].min(scores[index][half]);
                    }
                    let pair = |index: usize| [scores[index][half], scores[index + 1][half]];
                    let [[a, b], [c, d], [e, f]] = [pair(0), pair(2), pair(4)];
                    rows[half].enter(simd, a.min(b).min(c.min(d)).min(e.min(f)), first);
                }
            },
        );
        let mut position = [0; MAX_LANES];
        for half in 0..2 {
            let mut by_column = Ranking::new(simd);
            for (index, column) in columns.iter().enumerate() {
                by_column.enter(simd, column[half], index);
            }
            rows[half].second = rows[half].second.min(by_column.second);
            if factors.is_none() {
                (rows[half].best, rows[half].second) = (rows[half].best + norms[half], rows[half].second + norms[half]);
            }
            // In a tie the row and the column may be those of different candidates.
            let at = (rows[half].position.to_bits() + by_column.position.to_bits())
                .min(S::u32s::splat(simd, candidates.ids.len().max(1) as u32 - 1));
            at.store_slice(&mut position[half * S::f32s::LEN..][..S::f32s::LEN]);
        }
        BestTwo {
            best: spill::<S>([rows[0].best, rows[1].best]),
            second: spill::<S>([rows[0].second, rows[1].second]),
            position,
        }
    }

    /// Lists, as (lane, id) in the candidates' order, the candidates within each lane's finite squared distance.
    #[inline(always)]
    pub fn within<S: Simd>(
        &self,
        simd: S,
        dims: usize,
        candidates: &Candidates,
        limits: &[f32],
        out: &mut Vec<(u32, u32)>,
    ) {
        let (limits, norms) = (fill(simd, limits), fill(simd, &self.norms));
        let limits = [limits[0] - norms[0], limits[1] - norms[1]];
        out.clear();
        self.score(
            simd,
            dims,
            candidates,
            #[inline(always)]
            |first, scores| {
                for (index, scores) in scores.into_iter().enumerate() {
                    let low = scores[0].simd_le(limits[0]).to_bitmask();
                    let mut hits = low | scores[1].simd_le(limits[1]).to_bitmask() << S::f32s::LEN;
                    while hits != 0 {
                        out.push((hits.trailing_zeros(), candidates.ids[first + index]));
                        hits &= hits - 1;
                    }
                }
            },
        );
    }
}

/// In each lane, the two least values so far and the position of the least.
#[derive(Clone, Copy)]
struct Ranking<S: Simd> {
    best: S::f32s,
    second: S::f32s,
    /// An integer's bits.
    position: S::f32s,
}

impl<S: Simd> Ranking<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let nothing = S::f32s::splat(simd, f32::INFINITY);
        Self { best: nothing, second: nothing, position: S::f32s::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn enter(&mut self, simd: S, values: S::f32s, position: usize) {
        self.position =
            values.simd_lt(self.best).select(S::f32s::splat(simd, f32::from_bits(position as u32)), self.position);
        self.second = self.second.min(self.best.max(values));
        self.best = self.best.min(values);
    }
}
