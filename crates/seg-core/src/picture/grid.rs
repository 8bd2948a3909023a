//! The pixel grid as a graph that stores no edges.

use std::ops::Range;

use crate::criterion::{Border, Side};
use crate::picture::step::{Step, window_direction};
use crate::{Connectivity, EdgeMap, Picture, Settings, Shape};

/// A set of steps, with one bit for each.
type Steps = u32;

/// Which pixels of a picture are neighbours, and what the sides between them hold.
pub(crate) struct Grid<'a> {
    pub shape: Shape,
    /// The steps to a pixel's neighbours, in raster order. There is room for every bit of a set, which spares a bounds
    /// check.
    steps: [Step; Steps::BITS as usize],
    /// The set of all steps that are in use.
    all: Steps,
    /// For each axis, the steps that leave the grid from its first and from its last place.
    leaving: [[Steps; 2]; 3],
    valid: Option<&'a [bool]>,
    boundaries: Option<&'a [u32]>,
    lines: Option<&'a [u8]>,
    /// Whether a step may be closed even for a pixel that is not on the grid's edge.
    pub has_barriers: bool,
    edges: Option<&'a EdgeMap<'a>>,
    softness: Option<&'a EdgeMap<'a>>,
}

impl<'a> Grid<'a> {
    /// The grid of a picture, which nodata and boundaries divide.
    pub fn of(picture: &'a Picture, settings: &Settings) -> Self {
        Self::of_part(picture, picture.shape, settings)
    }

    /// The grid of a window of a larger picture. A thin slice of a volume still has a volume's steps.
    pub fn of_part(picture: &'a Picture, whole: Shape, settings: &Settings) -> Self {
        let valid = picture.valid.as_deref();
        let boundaries = picture.boundaries.as_deref();
        let lines = picture.lines.as_deref();
        let has_barriers = valid.is_some() || boundaries.is_some() || lines.is_some();
        let edges = picture.edges.as_ref();
        let softness = picture.softness.as_ref();
        Self {
            valid,
            boundaries,
            lines,
            has_barriers,
            edges,
            softness,
            ..Self::open(picture.shape, whole.depth > 1, settings)
        }
    }

    /// A grid that nothing divides.
    pub fn open(shape: Shape, is_volume: bool, settings: &Settings) -> Self {
        let [depth, height, width] = settings.spacing.unwrap_or([1.0; 3]);
        let sides = if is_volume { [height * width, depth * width, depth * height] } else { [0.0, width, height] };
        let mut grid = Self {
            shape,
            steps: Default::default(),
            all: 0,
            leaving: [[0; 2]; 3],
            valid: None,
            boundaries: None,
            lines: None,
            has_barriers: is_volume && shape.depth == 1,
            edges: None,
            softness: None,
        };
        for direction in (0..27).map(window_direction).filter(|direction| direction[0] == 0 || is_volume) {
            let axes: Vec<usize> = (0..3).filter(|&axis| direction[axis] != 0).collect();
            let length = match axes[..] {
                [axis] => sides[axis] as f32,
                [_, _, ..] if settings.connectivity == Connectivity::Corners => 0.0,
                _ => continue,
            };
            let index = grid.all.count_ones();
            grid.steps[index as usize] = Step { direction, offset: grid.offset(direction) as i32, length };
            grid.all |= 1 << index;
            axes.iter().for_each(|&axis| grid.leaving[axis][usize::from(direction[axis] > 0)] |= 1 << index);
        }
        grid
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps[..self.all.count_ones() as usize]
    }

    /// The steps to earlier pixels. Between them they cover each adjacent pair once.
    pub fn backward_steps(&self) -> &[Step] {
        &self.steps()[..self.steps().len() / 2]
    }

    /// The numbers of all lines. A line is one row of one plane.
    pub fn lines(&self) -> Range<usize> {
        0..self.shape.depth * self.shape.rows
    }

    /// The columns of a line from which a step stays on the grid.
    #[inline(always)]
    pub fn takers(&self, step: Step, line: usize) -> Range<usize> {
        let stays =
            |axis: usize, at: usize| at.wrapping_add_signed(step.direction[axis].into()) < self.shape.sizes()[axis];
        let is_inside = stays(0, line / self.shape.rows) && stays(1, line % self.shape.rows);
        let columns = usize::from(step.direction[2] < 0)..self.shape.columns - usize::from(step.direction[2] > 0);
        if is_inside { columns } else { 0..0 }
    }

    /// Visits each adjacent pair once, open or not: line by line, as a step and a run of pixels that take it.
    #[inline(always)]
    pub fn for_each_pair(&self, visit: impl FnMut(Step, Range<usize>)) {
        self.for_each_pair_in(self.lines(), visit);
    }

    /// Like [`for_each_pair`](Self::for_each_pair), for the pairs whose later pixel lies in these lines.
    #[inline(always)]
    pub fn for_each_pair_in(&self, lines: Range<usize>, mut visit: impl FnMut(Step, Range<usize>)) {
        for line in lines {
            let start = line * self.shape.columns;
            for &step in self.backward_steps() {
                let columns = self.takers(step, line);
                if !columns.is_empty() {
                    visit(step, start + columns.start..start + columns.end);
                }
            }
        }
    }

    /// The side that a step from this pixel crosses, as a border.
    #[inline(always)]
    pub fn side<B: Border>(&self, pixel: usize, step: Step) -> B {
        let mut side = Side { length: step.length, strength: 0.0 };
        if let Some(softness) = self.softness.filter(|_| B::HAS_LENGTH) {
            let [a, b] = softness.across(pixel, step);
            side.length *= (a * b) as f32;
        }
        if let Some(edges) = self.edges.filter(|_| B::HAS_STRENGTH) {
            let [a, b] = edges.across(pixel, step);
            side.strength = (a + b) / 2.0;
        }
        B::of_side(side)
    }

    /// Whether two adjacent pixels are both valid, with no boundary between them.
    #[inline(always)]
    pub fn is_open(&self, a: usize, b: usize) -> bool {
        self.are_valid(a, b) & !self.is_parted(a, b)
    }

    /// Whether two adjacent pixels may start in one region. A region might reach round the end of a line, so the pixels
    /// beside one start alone.
    #[inline(always)]
    pub fn may_start_together(&self, a: usize, b: usize) -> bool {
        let are_in_one_zone = self.boundaries.is_none_or(|zones| zones[a] == zones[b]);
        self.are_valid(a, b) & are_in_one_zone & self.lines.is_none_or(|lines| lines[a] | lines[b] == 0)
    }

    /// Whether a boundary or a line runs between two adjacent pixels.
    #[inline(always)]
    pub fn is_parted(&self, a: usize, b: usize) -> bool {
        self.boundaries.is_some_and(|zones| zones[a] != zones[b]) || self.has_line_between(a, b)
    }

    #[inline(always)]
    pub fn has_line_between(&self, a: usize, b: usize) -> bool {
        self.lines.is_some_and(|lines| crate::picture::lines::parts(lines, self.shape.columns, a, b))
    }

    #[inline(always)]
    pub fn are_valid(&self, a: usize, b: usize) -> bool {
        self.valid.is_none_or(|valid| valid[a] & valid[b])
    }

    /// The mean size of a pixel's sides.
    pub fn mean_side(&self) -> f64 {
        let sides: Vec<f64> = self.steps().iter().map(|step| step.length.into()).filter(|&side| side > 0.0).collect();
        sides.iter().sum::<f64>() / sides.len() as f64
    }

    /// How far a step in this direction moves in raster order.
    pub fn offset(&self, [plane, row, column]: [i8; 3]) -> isize {
        (plane as isize * self.shape.rows as isize + row as isize) * self.shape.columns as isize + column as isize
    }

    /// The steps that stay on the grid and are open.
    fn open_steps(&self, source: usize, position: [u32; 3]) -> Steps {
        let mut steps = self.all;
        for (axis, size) in self.shape.sizes().into_iter().enumerate() {
            if position[axis] == 0 {
                steps &= !self.leaving[axis][0];
            }
            if position[axis] as usize + 1 == size {
                steps &= !self.leaving[axis][1];
            }
        }
        // Whether a step is open cannot be predicted, so the closed ones are collected as bits, without a branch.
        let closed =
            members(steps).map(|index| Steps::from(!self.is_open(source, self.steps[index].from(source))) << index);
        steps ^ closed.sum::<Steps>()
    }

    /// A pixel's open neighbours in raster order, each with the side that they share.
    #[inline(always)]
    pub fn links<B: Border>(&self, source: u32) -> impl Iterator<Item = (u32, B)> {
        let position @ [plane, row, column] = self.position(source);
        // Place 0 wraps round to the largest number, so one comparison finds both ends.
        let is_end = |at: u32, size: usize| at.wrapping_sub(1) as usize >= size.saturating_sub(2);
        let Shape { depth, rows, columns } = self.shape;
        let is_on_edge = is_end(row, rows) || is_end(column, columns) || (depth > 1 && is_end(plane, depth));
        let steps = if self.has_barriers || is_on_edge { self.open_steps(source as usize, position) } else { self.all };
        members(steps).map(
            #[inline(always)]
            move |index| {
                (source.wrapping_add_signed(self.steps[index].offset), self.side(source as usize, self.steps[index]))
            },
        )
    }

    /// A pixel's plane, row and column. Dividing is quicker in 32 bits.
    #[inline(always)]
    pub fn position(&self, pixel: u32) -> [u32; 3] {
        let line = pixel / self.shape.columns as u32;
        let column = pixel % self.shape.columns as u32;
        let rows = self.shape.rows as u32;
        if self.shape.depth > 1 { [line / rows, line % rows, column] } else { [0, line, column] }
    }
}

/// The positions of the set bits, ascending.
#[inline(always)]
fn members(mut steps: Steps) -> impl Iterator<Item = usize> {
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let lowest = (steps != 0).then_some(steps.trailing_zeros() as usize)?;
            // Subtracting 1 flips the lowest set bit and all below it.
            steps &= steps - 1;
            Some(lowest)
        },
    )
}
