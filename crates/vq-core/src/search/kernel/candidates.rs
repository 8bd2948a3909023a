//! Codevectors in the form that the kernel reads.

use fearless_simd::Simd;

use super::TILE;
use crate::search::arithmetic::{squared_distance, update_each};

/// −2c and |c|², relative to an origin, padded to whole tiles.
#[derive(Default)]
pub(crate) struct Candidates {
    pub(super) rows: Vec<f32>,
    /// Where the rows begin. Once rounded, that is at a cache line, so that no load spans two.
    pub(super) start: usize,
    pub(super) norms: Vec<f32>,
    pub ids: Vec<u32>,
    pub(super) largest_norm: f32,
    /// Once [rounded](super::whole): what 1 stands for in each row.
    pub(super) units: Vec<f32>,
    /// The largest share of its length by which rounding moved a row.
    pub(super) blur: f32,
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
        let by_largest = 2.0 * (norm + self.largest_norm);
        let by_distance = 6.0 * norm + 3.0 * distance.abs();
        (dims + 8) as f32 * (0.55 * f32::EPSILON) * if by_largest < by_distance { by_largest } else { by_distance }
            + 1e-30
    }

    pub fn padded_len(&self) -> usize {
        self.norms.len()
    }
}
