//! Picking candidates by their scores: the best two, or all within a limit.

use fearless_simd::Simd;
use fearless_simd::prelude::*;

use super::block::Block;
use super::candidates::Candidates;
use super::ranking::Ranking;
use super::registers::{MAX_LANES, TILE, fill, lanes, set_bits, spill, store};
use super::scorer::Scorer;

/// For each vector of a block, the two least squared distances and the position of the least among the candidates.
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

/// The least score of each row and column of a block's [table](best_two). The minima locate any score below a limit.
#[derive(Default)]
pub(crate) struct Minima {
    rows: Vec<f32>,
    columns: [[f32; MAX_LANES]; TILE],
}

impl Minima {
    /// Lists, in ascending order, the position of every candidate whose score in `lane` is at most `limit`, and perhaps
    /// some more.
    #[inline(always)]
    pub fn contenders<S: Simd>(&self, simd: S, lane: usize, limit: f32, out: &mut Vec<usize>) {
        out.clear();
        for (tile, _) in self.rows.chunks_exact(lanes(simd)).enumerate().filter(|(_, row)| row[lane] <= limit) {
            out.extend((0..TILE).filter(|&index| self.columns[index][lane] <= limit).map(|index| tile * TILE + index));
        }
    }
}

/// Finds each vector's two least squared distances. With `factors`, each distance is first multiplied by its
/// candidate's factor.
///
/// Scores form a table with a row for each tile. The runner-up lies in another row or in another column than the best,
/// so it is enough to rank the minima of rows and of columns, which takes half the operations.
#[inline(always)]
pub(crate) fn best_two<S: Simd>(
    simd: S,
    dims: usize,
    block: &Block,
    candidates: &impl Scorer,
    factors: Option<&[f32]>,
    minima: &mut Minima,
) -> BestTwo {
    let norms = fill(simd, &block.norms);
    let mut columns = [[S::f32s::splat(simd, f32::INFINITY); 2]; TILE];
    minima.rows.resize(candidates.padded_len() / TILE * lanes(simd), 0.0);
    candidates.score(
        simd,
        dims,
        block,
        minima.rows.chunks_exact_mut(lanes(simd)),
        #[inline(always)]
        |first, mut scores, row| {
            for half in 0..2 {
                for index in 0..TILE {
                    if let Some(factors) = factors {
                        scores[index][half] = (scores[index][half] + norms[half]) * factors[first..first + TILE][index];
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
    // The rows are ranked in a loop of their own, because scoring has no registers to spare.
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
        // In a tie, the row and the column may belong to different candidates, and point into the padding.
        let at = (rows[half].position.to_bits() + by_column.position.to_bits())
            .min(S::u32s::splat(simd, candidates.ids().len().max(1) as u32 - 1));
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
pub(crate) fn within<S: Simd>(
    simd: S,
    dims: usize,
    block: &Block,
    candidates: &Candidates,
    limits: &[f32],
    out: &mut Vec<(u32, u32)>,
) {
    let limits = fill(simd, limits);
    let norms = fill(simd, &block.norms);
    let limits = [limits[0] - norms[0], limits[1] - norms[1]];
    out.clear();
    candidates.score(
        simd,
        dims,
        block,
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
