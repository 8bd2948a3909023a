//! The one SIMD kernel: squared distances from a block of vectors to a list of codevectors.
//!
//! Vectors lie across the lanes and codevectors are broadcast, so any list of candidates costs the same and no lanes
//! are ever summed. Everything here must be inlined into [`vectorized!`], which selects the instruction set.

pub(crate) mod across;
mod block;
mod candidates;
pub(crate) mod single;
pub(crate) mod whole;

use fearless_simd::Simd;
use fearless_simd::prelude::*;

pub(crate) use self::block::Block;
pub(crate) use self::candidates::Candidates;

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
    store::<S>(values, &mut out);
    out
}

#[inline(always)]
fn store<S: Simd>(values: Lanes<S>, out: &mut [f32]) {
    values[0].store_slice(&mut out[..S::f32s::LEN]);
    values[1].store_slice(&mut out[S::f32s::LEN..2 * S::f32s::LEN]);
}

#[inline(always)]
fn fill<S: Simd>(simd: S, values: &[f32]) -> Lanes<S> {
    let len = S::f32s::LEN;
    [S::f32s::from_slice(simd, &values[..len]), S::f32s::from_slice(simd, &values[len..2 * len])]
}

/// The positions of a mask's set bits, ascending.
#[inline(always)]
pub(crate) fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

/// a·b + sum. With `WHOLE`, each word of `a` and `b` holds two i16, and each of `sum` an i32.
#[inline(always)]
fn multiply_add<S: Simd, const WHOLE: bool>(a: S::f32s, b: S::f32s, sum: S::f32s) -> S::f32s {
    if WHOLE {
        (a.bitcast::<S::i16s>().pairwise_dot_product(b.bitcast::<S::i16s>()) + sum.bitcast::<S::i32s>()).bitcast()
    } else {
        a.mul_add(b, sum)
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

/// The least score of each row and column of a block's [table](Block::best_two). They locate any score below a limit.
#[derive(Default)]
pub(crate) struct Minima {
    rows: Vec<f32>,
    columns: [[f32; MAX_LANES]; TILE],
}

impl Minima {
    /// Lists ascending positions, among them every candidate whose score in this lane is at most `limit`.
    #[inline(always)]
    pub fn contenders<S: Simd>(&self, simd: S, lane: usize, limit: f32, out: &mut Vec<usize>) {
        out.clear();
        for (tile, _) in self.rows.chunks_exact(lanes(simd)).enumerate().filter(|(_, row)| row[lane] <= limit) {
            out.extend((0..TILE).filter(|&index| self.columns[index][lane] <= limit).map(|index| tile * TILE + index));
        }
    }
}

impl Block {
    /// Calls `visit` with each tile's first position, its candidates' |c|² − 2x·c (the squared distance less the
    /// vector's norm), and its item of `each_tile`. With `WHOLE`, both sides have been rounded to [`whole`] numbers.
    #[inline(always)]
    fn score<S: Simd, const WHOLE: bool, T>(
        &self,
        simd: S,
        dims: usize,
        candidates: &Candidates,
        each_tile: impl Iterator<Item = T>,
        mut visit: impl FnMut(usize, [Lanes<S>; TILE], T),
    ) {
        let words = if WHOLE { dims.div_ceil(2) } else { dims };
        let columns = &self.buffer[self.start..][..words * lanes(simd)];
        let tiles =
            candidates.rows[candidates.start..].chunks_exact(TILE * words).zip(candidates.norms.as_chunks::<TILE>().0);
        for (tile, ((rows, norms), item)) in tiles.zip(each_tile).enumerate() {
            let row = |index: usize| &rows[index * words..][..words];
            let rows: [&[f32]; TILE] = [row(0), row(1), row(2), row(3), row(4), row(5)];
            let mut sums = [[S::f32s::splat(simd, 0.0); 2]; TILE];
            for index in 0..TILE {
                sums[index] = [S::f32s::splat(simd, if WHOLE { 0.0 } else { norms[index] }); 2];
            }
            for (word, column) in (0..words).zip(columns.chunks_exact(lanes(simd))) {
                let column = fill(simd, column);
                for index in 0..TILE {
                    let value = S::f32s::splat(simd, rows[index][word]);
                    sums[index] = [
                        multiply_add::<S, WHOLE>(column[0], value, sums[index][0]),
                        multiply_add::<S, WHOLE>(column[1], value, sums[index][1]),
                    ];
                }
            }
            if WHOLE {
                let own_units = fill(simd, &self.units);
                let units = &candidates.units[tile * TILE..][..TILE];
                for index in 0..TILE {
                    for half in 0..2 {
                        let product = sums[index][half].bitcast::<S::i32s>().to_float::<S::f32s>() * units[index];
                        sums[index][half] = product.mul_add(own_units[half], norms[index]);
                    }
                }
            }
            visit(tile * TILE, sums, item);
        }
    }

    /// The two least squared distances, each first multiplied by its candidate's factor if there are `factors`.
    ///
    /// Scores form a table with a row for each tile. The runner-up lies in another row or in another column than the
    /// best, so it is enough to rank the minima of rows and of columns, which takes half the operations.
    #[inline(always)]
    pub fn best_two<S: Simd, const WHOLE: bool>(
        &self,
        simd: S,
        dims: usize,
        candidates: &Candidates,
        factors: Option<&[f32]>,
        minima: &mut Minima,
    ) -> BestTwo {
        let norms = fill(simd, &self.norms);
        let mut columns = [[S::f32s::splat(simd, f32::INFINITY); 2]; TILE];
        minima.rows.resize(candidates.padded_len() / TILE * lanes(simd), 0.0);
        self.score::<S, WHOLE, _>(
            simd,
            dims,
            candidates,
            minima.rows.chunks_exact_mut(lanes(simd)),
            #[inline(always)]
            |first, mut scores, row| {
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
                    a.min(b).min(c.min(d)).min(e.min(f)).store_slice(&mut row[half * S::f32s::LEN..][..S::f32s::LEN]);
                }
            },
        );
        for (kept, column) in minima.columns.iter_mut().zip(columns) {
            store::<S>(column, kept);
        }
        // A loop of its own, because the one above has no registers to spare.
        let mut rows = [Ranking::new(simd); 2];
        for (tile, row) in minima.rows.chunks_exact(lanes(simd)).enumerate() {
            let row = fill(simd, row);
            rows[0].enter(simd, row[0], tile * TILE);
            rows[1].enter(simd, row[1], tile * TILE);
        }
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
        let limits = fill(simd, limits);
        let norms = fill(simd, &self.norms);
        let limits = [limits[0] - norms[0], limits[1] - norms[1]];
        out.clear();
        self.score::<S, false, _>(
            simd,
            dims,
            candidates,
            std::iter::repeat(()),
            #[inline(always)]
            |first, scores, ()| {
                for (index, scores) in scores.into_iter().enumerate() {
                    let low = scores[0].simd_le(limits[0]).to_bitmask();
                    let hits = low | scores[1].simd_le(limits[1]).to_bitmask() << S::f32s::LEN;
                    for lane in set_bits(hits as u32) {
                        out.push((lane as u32, candidates.ids[first + index]));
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
