//! Lines that no region may cross, such as roads and rivers. They run between pixels, and need not enclose anything.

/// The bits that [`Picture::with_lines`](crate::Picture::with_lines) takes for a pixel.
pub mod bits {
    /// A line runs between the pixel and the one above it.
    pub const ABOVE: u8 = 1;
    /// A line runs between the pixel and the one to its left.
    pub const LEFT: u8 = 2;
    /// A line runs along any of the pixel's four sides.
    pub const BESIDE: u8 = 4;
}

/// Whether a line parts two adjacent pixels of a picture that is `columns` wide.
#[inline(always)]
pub(crate) fn parts(lines: &[u8], columns: usize, a: usize, b: usize) -> bool {
    match a.abs_diff(b) {
        apart if apart == columns => lines[a.max(b)] & bits::ABOVE != 0,
        1 if !a.max(b).is_multiple_of(columns) => lines[a.max(b)] & bits::LEFT != 0,
        // A diagonal step beside a line might cross it.
        _ => lines[a] | lines[b] != 0,
    }
}

/// The pairs of pixels that face each other across a line.
pub(crate) fn facing(lines: &[u8], columns: usize) -> impl Iterator<Item = [usize; 2]> {
    let marked = lines.iter().enumerate().filter(|(_, marks)| **marks != 0);
    marked.flat_map(move |(pixel, &marks)| {
        let above = (marks & bits::ABOVE != 0 && pixel >= columns).then(|| [pixel - columns, pixel]);
        let left = (marks & bits::LEFT != 0 && pixel % columns > 0).then(|| [pixel - 1, pixel]);
        above.into_iter().chain(left)
    })
}
