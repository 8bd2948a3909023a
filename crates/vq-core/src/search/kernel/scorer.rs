//! What the kernel needs of its candidates, in either kind of arithmetic.

use fearless_simd::Simd;

use super::block::Block;
use super::registers::{Lanes, TILE};

/// Candidates that can be scored against a block of vectors.
///
/// A score is |c|² − 2x·c, which is the squared distance less the vector's squared norm.
pub(crate) trait Scorer {
    /// Whether a finer scorer exists, to which a vector with many close calls can be left.
    const IS_COARSE: bool;

    /// Each candidate's row in the codebook.
    fn ids(&self) -> &[u32];

    /// The number of candidates, with the padding that fills up the last tile.
    fn padded_len(&self) -> usize;

    /// Brings a block that has just been loaded into the form that [`score`](Self::score) reads.
    fn prepare<S: Simd>(simd: S, dims: usize, block: &mut Block);

    /// Calls `visit` with each tile's first position, its scores, and its item of `each_tile`.
    fn score<S: Simd, T>(
        &self,
        simd: S,
        dims: usize,
        block: &Block,
        each_tile: impl Iterator<Item = T>,
        visit: impl FnMut(usize, [Lanes<S>; TILE], T),
    );

    /// A bound on the error in a squared distance that was scored for one lane of the block.
    fn error(&self, dims: usize, block: &Block, lane: usize, distance: f32) -> f32;
}
