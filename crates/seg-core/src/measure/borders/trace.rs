//! Following outlines along pixel sides, as far as they stay within a strip of rows.
//!
//! An outline goes round its region clockwise as the picture is shown, so the region lies to its right.

/// East, south, west or north, counting from 0. A pixel's top side heads east.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Heading(u8);

impl Heading {
    /// The heading of a pixel's top side.
    const EAST: Self = Self(0);

    fn right(self) -> Self {
        Self((self.0 + 1) % 4)
    }

    fn left(self) -> Self {
        Self((self.0 + 3) % 4)
    }

    pub fn is_vertical(self) -> bool {
        self.0 % 2 == 1
    }

    /// One step in this heading, in columns and rows.
    pub fn step(self) -> [i32; 2] {
        [[1, 0], [0, 1], [-1, 0], [0, -1]][usize::from(self.0 % 4)]
    }

    /// The corner of its pixel at which a side with this heading begins.
    fn first_corner(self) -> [usize; 2] {
        [[0, 0], [1, 0], [1, 1], [0, 1]][usize::from(self.0 % 4)]
    }
}

/// A straight run of sides, in one byte: two bits of heading, one for whether it ends at a vertex, and its length.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stroke(u8);

impl Stroke {
    /// The greatest length that a stroke's five bits can hold.
    const LONGEST: u8 = 31;

    fn new(heading: Heading, ends_at_vertex: bool, length: u8) -> Self {
        Self(heading.0 | u8::from(ends_at_vertex) << 2 | length << 3)
    }

    pub fn heading(self) -> Heading {
        Heading(self.0 % 4)
    }

    /// Whether the stroke ends where the outline turns, or where its neighbour changes.
    pub fn ends_at_vertex(self) -> bool {
        self.0 & 1 << 2 != 0
    }

    pub fn length(self) -> u8 {
        self.0 >> 3
    }
}

/// A connected part of an outline, within one strip. Another chain, or the same one, begins where it ends.
#[derive(Debug)]
pub(super) struct Chain {
    pub label: u32,
    /// The column and row of the chain's first corner.
    pub start: [u32; 2],
    pub first_heading: Heading,
    /// The heading of the side that follows the chain's last.
    pub next_heading: Heading,
    /// Whether the chain passes a corner at which the region touches itself.
    pub is_pinched: bool,
    /// Where the chain's strokes and its neighbours end in the strip's lists.
    ends: [usize; 2],
}

/// A chain with its strokes, and the regions that lie beside it.
pub(super) struct Stretch<'a> {
    pub chain: &'a Chain,
    pub strokes: &'a [Stroke],
    pub neighbours: &'a [u32],
}

/// The chains of one strip.
#[derive(Debug, Default)]
pub(super) struct Traced {
    pub chains: Vec<Chain>,
    strokes: Vec<Stroke>,
    neighbours: Vec<u32>,
}

/// A strip's labels with a margin of one pixel all round.
struct Tracer {
    labels: Vec<u32>,
    width: usize,
    first_row: usize,
    /// For each pixel, a bit for each side that is traced or belongs to another strip.
    done: Vec<u8>,
    traced: Traced,
}

impl Traced {
    /// Traces a strip that begins at row `first_row` of the picture. `rows` holds its labels, with one more row above
    /// and one below.
    pub fn of(rows: &[u32], columns: usize, first_row: usize) -> Self {
        let width = columns + 2;
        let height = rows.len() / columns;
        let mut labels = vec![0; height * width];
        for (padded, row) in labels.chunks_exact_mut(width).zip(rows.chunks_exact(columns)) {
            padded[1..=columns].copy_from_slice(row);
        }
        let mut done = vec![u8::MAX; labels.len()];
        done[width..(height - 1) * width].fill(0);
        let mut tracer = Tracer { labels, width, first_row, done, traced: Self::default() };
        // An outline that crosses into the strip does so in its first or last row, and any other has a top side.
        for row in [1, height - 2] {
            (0..4).for_each(|heading| tracer.start_in_row(row, Heading(heading)));
        }
        (2..height - 2).for_each(|row| tracer.start_in_row(row, Heading::EAST));
        let mut traced = tracer.traced;
        traced.chains.shrink_to_fit();
        traced.strokes.shrink_to_fit();
        traced.neighbours.shrink_to_fit();
        traced
    }

    pub fn stretch(&self, index: usize) -> Stretch<'_> {
        let starts = index.checked_sub(1).map_or([0; 2], |before| self.chains[before].ends);
        let chain = &self.chains[index];
        Stretch {
            chain,
            strokes: &self.strokes[starts[0]..chain.ends[0]],
            neighbours: &self.neighbours[starts[1]..chain.ends[1]],
        }
    }
}

impl Tracer {
    #[inline(always)]
    fn beside(&self, pixel: usize, heading: Heading) -> usize {
        let [across, down] = heading.step();
        pixel.wrapping_add_signed(across as isize + down as isize * self.width as isize)
    }

    #[inline(always)]
    fn is_done(&self, pixel: usize, heading: Heading) -> bool {
        self.done[pixel] & 1 << heading.0 != 0
    }

    fn start_in_row(&mut self, row: usize, heading: Heading) {
        for pixel in row * self.width + 1..(row + 1) * self.width - 1 {
            let label = self.labels[pixel];
            let is_outline = (label != self.labels[self.beside(pixel, heading.left())]) & (label != 0);
            if is_outline & !self.is_done(pixel, heading) {
                self.follow(pixel, heading);
            }
        }
    }

    /// Makes a chain, from the side of `pixel` that has `first_heading` up to a side that is done.
    fn follow(&mut self, mut pixel: usize, first_heading: Heading) {
        let label = self.labels[pixel];
        let [across, down] = first_heading.first_corner();
        let start = [pixel % self.width - 1 + across, self.first_row + pixel / self.width - 1 + down];
        let mut heading = first_heading;
        let mut neighbour = self.labels[self.beside(pixel, heading.left())];
        let mut noted = 0;
        let mut length = 0;
        let mut is_pinched = false;
        while !self.is_done(pixel, heading) {
            self.done[pixel] |= 1 << heading.0;
            length += 1;
            if neighbour != noted && neighbour != 0 {
                self.traced.neighbours.push(neighbour);
                noted = neighbour;
            }
            let ahead = self.beside(pixel, heading);
            let diagonal = self.beside(ahead, heading.left());
            // The outline turns right where the region ends ahead, and left where the region also holds the diagonal.
            let (next_pixel, next_heading, next_neighbour) = match [self.labels[ahead], self.labels[diagonal]] {
                [other, _] if other != label => (pixel, heading.right(), other),
                [_, other] if other != label => (ahead, heading, other),
                _ => (diagonal, heading.left(), neighbour),
            };
            is_pinched |= (self.labels[ahead] != label) & (self.labels[diagonal] == label);
            let is_vertex = (next_heading != heading) | (next_neighbour != neighbour);
            if is_vertex || length == Stroke::LONGEST || self.is_done(next_pixel, next_heading) {
                self.traced.strokes.push(Stroke::new(heading, is_vertex, length));
                length = 0;
            }
            pixel = next_pixel;
            heading = next_heading;
            neighbour = next_neighbour;
        }
        self.traced.chains.push(Chain {
            label,
            start: start.map(|at| at as u32),
            first_heading,
            next_heading: heading,
            is_pinched,
            ends: [self.traced.strokes.len(), self.traced.neighbours.len()],
        });
    }
}
