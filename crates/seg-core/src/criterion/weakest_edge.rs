//! The criterion that parts regions only by an unbroken line.

use super::{Criterion, Gap, Region};

/// The weakest side of the shared border, times a power of the paper's size factor n_i·n_j / (n_i + n_j).
///
/// Two regions that look alike stay apart as long as a line runs all the way between them. The size factor lets specks
/// merge across a line that large regions would not cross.
#[derive(Debug, Clone)]
pub struct WeakestEdge;

impl WeakestEdge {
    /// The root that is taken of the size factor. With a higher root, specks outlast fields. With a lower one, small
    /// fields merge before the halves of a large one do.
    pub(crate) const ROOT: i32 = 10;
}

impl Criterion for WeakestEdge {
    type Border = Gap;

    fn cost(&self, a: Region, b: Region, gap: Gap) -> f64 {
        gap.weakest() * size_factor(a.pixels, b.pixels).powf(f64::from(Self::ROOT).recip())
    }
}

/// The paper's N_i·N_j / (N_i + N_j).
#[inline(always)]
pub(crate) fn size_factor(pixels: f64, other_pixels: f64) -> f64 {
    pixels * other_pixels / (pixels + other_pixels)
}
