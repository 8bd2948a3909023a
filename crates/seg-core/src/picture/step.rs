//! The way from a pixel to one of its neighbours.

use crate::Window;

/// A step from a pixel to one of its neighbours.
#[derive(Clone, Copy, Default)]
pub(crate) struct Step {
    /// How far the step moves in planes, rows and columns.
    pub direction: [i8; 3],
    /// How far the step moves in raster order.
    pub offset: i32,
    /// The size of the side that the two pixels share: 0 if they only touch.
    pub length: f32,
}

impl Step {
    /// The pixel that the step leads to from `pixel`.
    #[inline(always)]
    pub fn from(self, pixel: usize) -> usize {
        pixel.wrapping_add_signed(self.offset as isize)
    }

    /// The first axis along which the step moves.
    #[inline(always)]
    pub fn axis(self) -> usize {
        self.direction.iter().position(|&along| along != 0).unwrap_or(0)
    }

    /// The pixels from which this step lands in the window.
    pub fn into_window(self, window: &Window) -> Window {
        let back = |axis: usize, at: usize| at.saturating_add_signed(-isize::from(self.direction[axis]));
        [0, 1, 2].map(|axis| back(axis, window[axis].start)..back(axis, window[axis].end))
    }
}

/// The direction of one of the 27 places of a 3×3×3 window, in raster order.
pub(crate) fn window_direction(place: usize) -> [i8; 3] {
    [place / 9, place / 3 % 3, place % 3].map(|index| index as i8 - 1)
}
