//! The centroid and distortion of some of the sample's vectors.

use fearless_simd::Simd;

use super::sample::Sample;
use crate::search::arithmetic::{add_offset, update_each};

/// How many vectors are summed in f32 before the sum is carried over to f64. More would lose precision and outgrow the
/// first cache, and fewer would carry more often.
pub(super) const AT_A_TIME: usize = 32;

/// Vectors with their centroid and distortion.
#[derive(Default)]
pub(super) struct Group {
    pub members: Vec<u32>,
    pub weight: f64,
    pub mean: Vec<f64>,
    pub distortion: f64,
}

impl Group {
    /// Sums up the members. `near` is any point close to them.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, sample: &Sample, members: Vec<u32>, near: &[f32]) -> Self {
        let mut sums = Sums::new(near.len());
        for some in members.chunks(AT_A_TIME) {
            sample.fetch(some, near.len());
            sums.add(simd, sample, some, near);
        }
        sums.into_group(members, near)
    }
}

/// Running sums of vectors. They are taken relative to `near`, a point close to the vectors, which keeps them precise.
pub(super) struct Sums {
    weight: f64,
    squares: f64,
    offsets: Vec<f64>,
    /// The f32 sums of the vectors that are being added.
    recent: Vec<f32>,
}

impl Sums {
    pub fn new(dims: usize) -> Self {
        Self { weight: 0.0, squares: 0.0, offsets: vec![0.0; dims], recent: vec![0.0; dims] }
    }

    /// Adds up to [`AT_A_TIME`] vectors.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, sample: &Sample, members: &[u32], near: &[f32]) {
        let dims = near.len();
        let recent = &mut self.recent[..dims];
        recent.fill(0.0);
        for &member in members {
            let share = sample.weights[member as usize];
            self.weight += f64::from(share);
            self.squares += f64::from(share * add_offset(simd, recent, share, sample.vector(member, dims), near));
        }
        update_each(&mut self.offsets[..dims], recent, recent, |total, sum, _| total + f64::from(sum));
    }

    pub fn into_group(self, members: Vec<u32>, near: &[f32]) -> Group {
        let Self { weight, squares: mut distortion, offsets: mut mean, .. } = self;
        for (mean, &near) in mean.iter_mut().zip(near) {
            let offset = *mean / weight.max(f64::MIN_POSITIVE);
            distortion -= weight * offset * offset;
            *mean = f64::from(near) + offset;
        }
        Group { members, weight, mean, distortion: distortion.max(0.0) }
    }
}
