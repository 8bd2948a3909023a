//! Lines that no region may cross, such as roads and rivers. They run between pixels, and need not enclose anything.

/// The bits that [`Picture::with_lines`](crate::Picture::with_lines) takes for a pixel: a line runs between it and the
/// one above, or the one to its left, or along any of its four sides.
#[allow(missing_docs, reason = "the module's text names them")]
pub mod bits {
    pub const ABOVE: u8 = 1;
    pub const LEFT: u8 = 2;
    pub const BESIDE: u8 = 4;
}

/// Whether a line parts two adjacent pixels of a picture with so many columns.
#[inline(always)]
pub(crate) fn parts(lines: &[u8], columns: usize, a: usize, b: usize) -> bool {
    match a.abs_diff(b) {
        apart if apart == columns => lines[a.max(b)] & bits::ABOVE != 0,
        1 if !a.max(b).is_multiple_of(columns) => lines[a.max(b)] & bits::LEFT != 0,
        // A diagonal step beside a line might cross it.
        _ => lines[a] | lines[b] != 0,
    }
}

/// The pairs of valid pixels that face each other across a line.
pub(crate) fn facing<'a>(picture: &'a crate::Picture) -> impl Iterator<Item = [usize; 2]> + 'a {
    let columns = picture.shape.columns;
    let marked = picture.lines.as_deref().unwrap_or_default().iter().enumerate().filter(|(_, marks)| **marks != 0);
    let pairs = marked.flat_map(move |(pixel, &marks)| {
        let above = (marks & bits::ABOVE != 0 && pixel >= columns).then(|| [pixel - columns, pixel]);
        let left = (marks & bits::LEFT != 0 && pixel % columns > 0).then(|| [pixel - 1, pixel]);
        above.into_iter().chain(left)
    });
    pairs.filter(|&[a, b]| picture.is_valid(a) && picture.is_valid(b))
}
