//! A region's moments, the paper's M_i, as a run of numbers.

use super::{Criterion, Region};

/// The layout of a region as a run of numbers: its pixel count, its sums, then the criterion's own numbers.
pub(crate) struct State<'a, C> {
    criterion: &'a C,
    bands: usize,
}

impl<'a, C: Criterion> State<'a, C> {
    #[inline(always)]
    pub fn new(criterion: &'a C, bands: usize) -> Self {
        Self { criterion, bands }
    }

    /// How many numbers a state has.
    #[inline(always)]
    pub fn width(&self) -> usize {
        1 + self.bands + self.criterion.extra(self.bands)
    }

    #[inline(always)]
    pub fn view<'s>(&self, state: &'s [f64]) -> Region<'s> {
        let (sums, extra) = state[1..self.width()].split_at(self.bands);
        Region { pixels: state[0], sums, extra }
    }

    /// Writes the state of one pixel, whose values `read` fills in.
    #[inline(always)]
    pub fn of_pixel<'s>(&self, pixel: usize, read: impl FnOnce(&mut [f64]), state: &'s mut [f64]) -> Region<'s> {
        state[0] = 1.0;
        let (sums, extra) = state[1..self.width()].split_at_mut(self.bands);
        read(sums);
        self.criterion.start(pixel, sums, extra);
        Region { pixels: 1.0, sums, extra }
    }

    /// Writes the state of two regions together.
    #[inline(always)]
    pub fn combine(&self, a: Region, b: Region, border: C::Border, state: &mut [f64]) {
        state[0] = a.pixels + b.pixels;
        let (sums, extra) = state[1..self.width()].split_at_mut(self.bands);
        sums.iter_mut().zip(a.sums).zip(b.sums).for_each(|((sum, a), b)| *sum = a + b);
        self.criterion.join(a, b, border, extra);
    }

    /// Adds a part to a region, whose state is all zeros if it has no part yet. `spare` is room for one state.
    #[inline(always)]
    pub fn grow(&self, region: &mut [f64], part: &[f64], border: C::Border, spare: &mut [f64]) {
        if self.view(region).pixels == 0.0 {
            region.copy_from_slice(part);
        } else {
            self.combine(self.view(region), self.view(part), border, spare);
            region.copy_from_slice(spare);
        }
    }
}
