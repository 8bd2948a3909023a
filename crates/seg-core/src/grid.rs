//! The pixel grid as a petgraph graph that stores no edges.

use petgraph::visit::{Data, EdgeRef, GraphBase, IntoEdgeReferences, IntoEdges, IntoNeighbors, NodeIndexable};

use crate::{Connectivity, Settings, Shape};

#[derive(Clone, Copy, Default)]
pub(crate) struct Step {
    /// In planes, rows and columns.
    pub direction: [i8; 3],
    offset: i32,
    /// The size of the side that the two pixels share: 0 if they only touch.
    length: f32,
}

pub(crate) struct Grid<'a> {
    pub shape: Shape,
    steps: [Step; 32],
    /// One bit for each step: all in use, and those that leave the grid from the first and last place of each axis.
    all: u32,
    leaving: [[u32; 2]; 3],
    valid: Option<&'a [bool]>,
    boundaries: Option<&'a [u32]>,
    has_barriers: bool,
}

impl<'a> Grid<'a> {
    pub fn new(shape: Shape, valid: Option<&'a [bool]>, settings: &Settings<'a>) -> Self {
        let [depth, height, width] = settings.spacing.unwrap_or([1.0; 3]);
        let sides =
            if shape.depth > 1 { [height * width, depth * width, depth * height] } else { [0.0, width, height] };
        let mut grid = Self {
            shape,
            steps: [Step::default(); 32],
            all: 0,
            leaving: [[0; 2]; 3],
            valid,
            boundaries: settings.boundaries,
            has_barriers: valid.is_some() || settings.boundaries.is_some(),
        };
        let directions = (0..27).map(window_direction).filter(|direction| direction[0] == 0 || shape.depth > 1);
        for direction in directions {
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

    /// The mean size of a pixel's sides.
    pub fn mean_side(&self) -> f64 {
        let sides: Vec<f64> = self.steps().iter().map(|step| step.length.into()).filter(|&side| side > 0.0).collect();
        sides.iter().sum::<f64>() / sides.len() as f64
    }

    pub fn offset(&self, [plane, row, column]: [i8; 3]) -> isize {
        (plane as isize * self.shape.rows as isize + row as isize) * self.shape.columns as isize + column as isize
    }

    /// The steps that stay on the grid, on valid pixels and on one side of every boundary.
    fn open_steps(&self, source: u32, position: [u32; 3]) -> u32 {
        let mut steps = self.all;
        for (axis, size) in [self.shape.depth, self.shape.rows, self.shape.columns].into_iter().enumerate() {
            steps &= !if position[axis] == 0 { self.leaving[axis][0] } else { 0 };
            steps &= !if position[axis] as usize + 1 == size { self.leaving[axis][1] } else { 0 };
        }
        let (source, mut unchecked) = (source as usize, steps);
        while unchecked != 0 {
            let index = unchecked.trailing_zeros();
            let target = source.wrapping_add_signed(self.steps[index as usize].offset as isize);
            let is_open = self.valid.is_none_or(|valid| valid[target] & valid[source])
                & self.boundaries.is_none_or(|zones| zones[target] == zones[source]);
            steps ^= u32::from(!is_open) << index;
            unchecked &= unchecked - 1;
        }
        steps
    }

    /// A pixel's plane, row and column.
    #[inline(always)]
    pub fn position(&self, pixel: u32) -> [u32; 3] {
        let (rows, columns) = (self.shape.rows as u32, self.shape.columns as u32);
        let (line, column) = (pixel / columns, pixel % columns);
        if self.shape.depth > 1 { [line / rows, line % rows, column] } else { [0, line, column] }
    }
}

/// The direction of one of the 27 places of a 3×3×3 window, in raster order.
pub(crate) fn window_direction(place: usize) -> [i8; 3] {
    [place / 9, place / 3 % 3, place % 3].map(|index| index as i8 - 1)
}

#[derive(Clone, Copy)]
pub(crate) struct GridEdge {
    source: u32,
    target: u32,
    length: f32,
}

impl EdgeRef for GridEdge {
    type NodeId = u32;
    type EdgeId = (u32, u32);
    type Weight = f32;

    #[inline(always)]
    fn source(&self) -> u32 {
        self.source
    }

    #[inline(always)]
    fn target(&self) -> u32 {
        self.target
    }

    fn weight(&self) -> &f32 {
        &self.length
    }

    fn id(&self) -> (u32, u32) {
        (self.source.min(self.target), self.source.max(self.target))
    }
}

/// A pixel's edges, by ascending target.
pub(crate) struct GridEdges<'g> {
    grid: &'g Grid<'g>,
    source: u32,
    steps: u32,
}

impl Iterator for GridEdges<'_> {
    type Item = GridEdge;

    #[inline(always)]
    fn next(&mut self) -> Option<GridEdge> {
        if self.steps == 0 {
            return None;
        }
        let step = &self.grid.steps[self.steps.trailing_zeros() as usize];
        self.steps &= self.steps - 1;
        Some(GridEdge {
            source: self.source,
            target: self.source.wrapping_add_signed(step.offset),
            length: step.length,
        })
    }
}

impl GraphBase for Grid<'_> {
    type NodeId = u32;
    type EdgeId = (u32, u32);
}

impl Data for Grid<'_> {
    type NodeWeight = ();
    type EdgeWeight = f32;
}

impl NodeIndexable for Grid<'_> {
    fn node_bound(&self) -> usize {
        self.shape.pixels()
    }

    fn to_index(&self, pixel: u32) -> usize {
        pixel as usize
    }

    fn from_index(&self, index: usize) -> u32 {
        index as u32
    }
}

impl<'g> IntoEdges for &'g Grid<'g> {
    type Edges = GridEdges<'g>;

    #[inline(always)]
    fn edges(self, source: u32) -> GridEdges<'g> {
        let ([plane, row, column], mut steps) = (self.position(source), self.all);
        let is_edge = |at: u32, size: usize| at.wrapping_sub(1) as usize >= size.saturating_sub(2);
        let Shape { depth, rows, columns } = self.shape;
        if self.has_barriers || is_edge(row, rows) || is_edge(column, columns) || (depth > 1 && is_edge(plane, depth)) {
            steps = self.open_steps(source, [plane, row, column]);
        }
        GridEdges { grid: self, source, steps }
    }
}

impl<'g> IntoNeighbors for &'g Grid<'g> {
    type Neighbors = std::iter::Map<GridEdges<'g>, fn(GridEdge) -> u32>;

    fn neighbors(self, pixel: u32) -> Self::Neighbors {
        self.edges(pixel).map(|edge| edge.target)
    }
}

impl<'g> IntoEdgeReferences for &'g Grid<'g> {
    type EdgeRef = GridEdge;
    type EdgeReferences = Box<dyn Iterator<Item = GridEdge> + 'g>;

    fn edge_references(self) -> Self::EdgeReferences {
        let backward = move |pixel| self.edges(pixel).take_while(move |edge| edge.target < pixel);
        Box::new((0..self.shape.pixels() as u32).flat_map(backward))
    }
}
