//! The size of a picture, and boxes within it.

use std::ops::Range;

/// Some planes, rows and columns of a picture.
pub type Window = [Range<usize>; 3];

/// The size of a picture. A plane has depth 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Shape {
    /// The number of planes.
    pub depth: usize,
    /// The number of rows.
    pub rows: usize,
    /// The number of columns.
    pub columns: usize,
}

impl From<[usize; 3]> for Shape {
    fn from([depth, rows, columns]: [usize; 3]) -> Self {
        Self { depth, rows, columns }
    }
}

impl Shape {
    /// The shape of a flat picture.
    pub fn plane(rows: usize, columns: usize) -> Self {
        Self { depth: 1, rows, columns }
    }

    /// The shape of a window.
    pub fn of(window: &Window) -> Self {
        window.each_ref().map(Range::len).into()
    }

    /// The numbers of planes, rows and columns.
    pub fn sizes(self) -> [usize; 3] {
        [self.depth, self.rows, self.columns]
    }

    /// The number of pixels, valid or not.
    pub fn pixels(self) -> usize {
        self.depth.saturating_mul(self.rows).saturating_mul(self.columns)
    }

    /// The axes that the picture has: rows and columns, after planes if there are several.
    pub(crate) fn axes(self) -> Range<usize> {
        usize::from(self.depth == 1)..3
    }

    /// The window that holds everything.
    pub fn whole(self) -> Window {
        self.sizes().map(|size| 0..size)
    }

    /// The place in raster order of a plane, row and column.
    #[inline(always)]
    pub(crate) fn index(self, [plane, row, column]: [usize; 3]) -> usize {
        (plane * self.rows + row) * self.columns + column
    }

    /// The plane, row and column of a place in raster order.
    #[inline(always)]
    pub(crate) fn position(self, index: usize) -> [usize; 3] {
        let line = index / self.columns;
        [line / self.rows, line % self.rows, index % self.columns]
    }

    /// The places in raster order of each of a window's lines.
    pub(crate) fn lines(self, window: &Window) -> impl Iterator<Item = Range<usize>> + use<> {
        let [planes, rows, columns] = window.clone();
        let starts = planes.flat_map(move |plane| rows.clone().map(move |row| self.index([plane, row, 0])));
        starts.map(move |start| start + columns.start..start + columns.end)
    }

    /// Copies a window out of a raster of this shape that has `each` values a pixel.
    pub(crate) fn crop<T: Copy>(self, raster: &[T], each: usize, window: &Window) -> Vec<T> {
        let mut part = Vec::with_capacity(Self::of(window).pixels() * each);
        for line in self.lines(window) {
            part.extend_from_slice(&raster[line.start * each..line.end * each]);
        }
        part
    }

    /// The place in raster order, within this shape, of the pixel at `index` of a window.
    pub(crate) fn locate(self, window: &Window, index: usize) -> usize {
        let position = Self::of(window).position(index);
        self.index([0, 1, 2].map(|axis| window[axis].start + position[axis]))
    }
}

/// The window `inner`, counted from the corner of the window `outer` that holds it.
pub fn within(inner: &Window, outer: &Window) -> Window {
    [0, 1, 2].map(|axis| inner[axis].start - outer[axis].start..inner[axis].end - outer[axis].start)
}

/// What two windows share.
pub(crate) fn overlap(a: &Window, b: &Window) -> Window {
    [0, 1, 2].map(|axis| {
        let start = a[axis].start.max(b[axis].start);
        start..a[axis].end.min(b[axis].end).max(start)
    })
}
