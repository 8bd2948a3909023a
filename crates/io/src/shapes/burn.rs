//! Shapes as a raster. As in GDAL, a polygon holds the pixels whose centres it holds.

use std::ops::Range;

use rayon::prelude::*;
use seg_core::{Shape, Window, line_bits};

use super::{Point, Shapes};
use crate::raster::{Patch, Source};
use crate::{Array, Error, NumberType};

/// The edges are sorted into bands of this many rows, so that a window looks only at the edges near it. Taller bands
/// hold more edges that miss the window, and thinner ones repeat long edges more often.
const BAND_ROWS: usize = 64;
/// Every point is moved by this many columns and rows, so that no edge runs through a pixel's centre, and no point lies
/// between pixels.
const NUDGE: Point = [1.0e-6, 1.618e-6];

/// The value that a pixel gets from the shapes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Paint {
    /// 1 under any shape, and 0 elsewhere.
    Cover,
    /// The number of the last feature over the pixel. Pixels under no feature are missing.
    Numbers,
    /// A label for the set of polygons that hold the pixel.
    Zones,
    /// The [`line_bits`] of the lines that run beside the pixel.
    Lines,
}

#[derive(Clone, Copy)]
struct Edge {
    part: u32,
    ends: [Point; 2],
}

/// A source that draws shapes.
pub struct Burned {
    /// For each part, its feature and whether it is a polygon.
    parts: Vec<(u32, bool)>,
    /// For each band of rows, the edges that reach it, in order of part.
    bands: Vec<Vec<Edge>>,
    /// The window's rows and columns.
    size: [usize; 2],
    paint: Paint,
}

impl Burned {
    /// Prepares to draw the shapes in a window of the grid that they were read onto.
    pub fn new(shapes: &Shapes, window: &Window, paint: Paint) -> Self {
        let size = [window[1].len(), window[2].len()];
        let moved = |[x, y]: Point| [x + NUDGE[0] - window[2].start as f64, y + NUDGE[1] - window[1].start as f64];
        let mut bands = vec![Vec::new(); size[0].div_ceil(BAND_ROWS)];
        for (part, shape) in (0..).zip(&shapes.0) {
            for path in &shape.paths {
                // A ring is closed, and the last point of any other path is an edge of no length.
                let last = if shape.is_polygon { path.first() } else { path.last() };
                for (&from, &to) in path.iter().zip(path.iter().skip(1).chain(last)) {
                    let ends = [moved(from), moved(to)];
                    // A line marks the pixels on both of its sides, so it reaches a row further.
                    let first = (ends[0][1].min(ends[1][1]) - 1.0) as usize / BAND_ROWS;
                    let end = ((ends[0][1].max(ends[1][1]) + 2.0) as usize).div_ceil(BAND_ROWS);
                    bands.iter_mut().take(end).skip(first).for_each(|band| band.push(Edge { part, ends }));
                }
            }
        }
        Self { parts: shapes.0.iter().map(|part| (part.feature, part.is_polygon)).collect(), bands, size, paint }
    }

    /// Draws these rows and columns, which lie in one band, into `out`.
    fn draw(&self, rows: Range<usize>, columns: &Range<usize>, out: &mut [u32]) {
        let mut canvas = Canvas { rows, columns: columns.clone(), out, paint: self.paint };
        let mut crossings = Vec::new();
        for edges in self.bands[canvas.rows.start / BAND_ROWS].chunk_by(|a, b| a.part == b.part) {
            let (feature, is_polygon) = self.parts[edges[0].part as usize];
            if !is_polygon {
                edges.iter().for_each(|edge| canvas.line(edge.ends, feature));
                continue;
            }
            crossings.clear();
            for edge in edges {
                crossings.extend(centres_crossed(edge.ends, 1, &canvas.rows).map(|(row, x)| (row, next_pixel(x))));
            }
            crossings.sort_unstable();
            crossings.as_chunks().0.iter().for_each(|&[(row, from), (_, to)]| canvas.run(row, from..to, feature));
        }
    }
}

/// The first pixel whose centre lies beyond a place.
fn next_pixel(place: f64) -> isize {
    (place - 0.5).ceil() as isize
}

/// Where an edge crosses the centre lines of these pixels along an axis: the pixel, and the place along the other axis.
fn centres_crossed(
    [a, b]: [Point; 2],
    axis: usize,
    within: &Range<usize>,
) -> impl Iterator<Item = (isize, f64)> + use<> {
    let first = next_pixel(a[axis].min(b[axis])).max(within.start as isize);
    let end = next_pixel(a[axis].max(b[axis])).min(within.end as isize);
    let slope = (b[1 - axis] - a[1 - axis]) / (b[axis] - a[axis]);
    (first..end).map(move |pixel| (pixel, a[1 - axis] + slope * (pixel as f64 + 0.5 - a[axis])))
}

struct Canvas<'a> {
    rows: Range<usize>,
    columns: Range<usize>,
    out: &'a mut [u32],
    paint: Paint,
}

impl Canvas<'_> {
    /// Paints some columns of one row. `mark` is a feature's number, or bits of lines.
    fn run(&mut self, row: isize, columns: Range<isize>, mark: u32) {
        /// The number of zone labels: a prime, which scatters the labels of overlaps, below 2²⁴, where f32 holds every
        /// whole number.
        const ZONES: u64 = 16_777_213;
        let Some(row) = usize::try_from(row).ok().filter(|row| self.rows.contains(row)) else { return };
        let within =
            |column: isize| (column.max(0) as usize).clamp(self.columns.start, self.columns.end) - self.columns.start;
        let line = &mut self.out[(row - self.rows.start) * self.columns.len()..];
        let pixels = &mut line[within(columns.start)..within(columns.end)];
        match self.paint {
            Paint::Cover => pixels.fill(1),
            Paint::Numbers => pixels.fill(mark),
            Paint::Zones => pixels
                .iter_mut()
                .for_each(|zone| *zone = ((u64::from(*zone) * 0x9E_3779 + u64::from(mark)) % ZONES) as u32),
            Paint::Lines => pixels.iter_mut().for_each(|bits| *bits |= mark),
        }
    }

    fn pixel(&mut self, [column, row]: [isize; 2], mark: u32) {
        self.run(row, column..column.saturating_add(1), mark);
    }

    /// Paints the pixels that an edge passes through or, for [`Paint::Lines`], between.
    fn line(&mut self, ends: [Point; 2], feature: u32) {
        if self.paint != Paint::Lines {
            self.pixel(ends[0].map(|place| place.floor() as isize), feature);
        }
        for (axis, within, bit) in
            [(0, self.columns.clone(), line_bits::ABOVE), (1, self.rows.clone(), line_bits::LEFT)]
        {
            for (along, place) in centres_crossed(ends, axis, &within) {
                let at = |across: isize| if axis == 0 { [along, across] } else { [across, along] };
                if self.paint == Paint::Lines {
                    self.pixel(at(next_pixel(place)), (bit | line_bits::BESIDE).into());
                    self.pixel(at(next_pixel(place).saturating_sub(1)), line_bits::BESIDE.into());
                } else {
                    self.pixel(at(place.floor() as isize), feature);
                }
            }
        }
    }
}

impl Source for Burned {
    fn size(&self) -> [usize; 3] {
        [1, self.size[0], self.size[1]]
    }

    fn bands(&self) -> usize {
        1
    }

    fn number_type(&self) -> NumberType {
        if matches!(self.paint, Paint::Cover | Paint::Lines) { NumberType::U8 } else { NumberType::F32 }
    }

    fn block_rows(&self) -> Option<usize> {
        Some(BAND_ROWS)
    }

    fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let [_, rows, columns] = window;
        let bands = rows.start / BAND_ROWS..rows.end.min(self.size[0]).div_ceil(BAND_ROWS);
        let of_band = |band: usize| {
            let rows = rows.start.max(band * BAND_ROWS)..rows.end.min((band + 1) * BAND_ROWS);
            let mut out = vec![0; rows.len() * columns.len()];
            self.draw(rows, columns, &mut out);
            out
        };
        let shape = [&Shape::of(window).sizes()[..], &[1]].concat();
        let drawn = bands.into_par_iter().map(of_band);
        let values = if self.number_type() == NumberType::U8 {
            Array::from_values(
                &shape,
                drawn.map(|out| out.iter().map(|&mark| mark as u8).collect()).collect::<Vec<Vec<_>>>().concat(),
            )
        } else {
            let is_missing = |mark: u32| mark == 0 && self.paint == Paint::Numbers;
            let number = |&mark: &u32| if is_missing(mark) { f32::NAN } else { mark as f32 };
            Array::from_values(
                &shape,
                drawn.map(|out| out.iter().map(number).collect()).collect::<Vec<Vec<_>>>().concat(),
            )
        };
        Ok(Patch { values, valid: None })
    }
}
