//! The pieces of the initial regions in one tile, and what ties them to other pieces.

use super::remainder::{Bond, Rim, Seam};
use crate::criterion::Border;
use crate::picture::grid::Grid;
use crate::picture::step::Step;
use crate::start::{level_of_zones, relief, watershed, with_zones};
use crate::tiles::leaves::first_pixels;
use crate::{Error, Level, Picture, Settings, Shape, Window};

/// A test of whether two adjacent pixels start in one region.
type Together<'a> = &'a (dyn Fn(u32, u32) -> bool + Sync);

/// A tile's core with its halo.
pub(super) struct Surroundings<'a> {
    pub picture: &'a Picture<'a>,
    pub grid: &'a Grid<'a>,
    /// The core, counted from the corner of `picture`.
    pub core: Window,
    /// Gives a pixel's index in the whole picture.
    pub place: &'a dyn Fn(usize) -> u64,
}

/// The pieces in a core. Piece k has the label k + 1, and the halo has the label 0.
pub(super) struct Pieces<B> {
    pub level: Level,
    pub rims: Vec<Rim<B>>,
    pub bonds: Vec<(u32, u32, Bond)>,
}

impl Surroundings<'_> {
    /// `contested` holds the first pixels of the pieces that are to start as single pixels.
    pub fn pieces<B: Border>(&self, settings: &Settings, contested: &[u64]) -> Result<Pieces<B>, Error> {
        let mut in_core = vec![false; self.picture.shape.pixels()];
        self.picture.shape.lines(&self.core).for_each(|line| in_core[line].fill(true));
        let core = self.picture.borrowed().masked(&in_core)?;
        let Some(edges) = relief(self.picture, settings) else {
            let of_zones = |zones: Option<Together>| self.of_zones(&core, zones.unwrap_or(&|_, _| false), contested);
            return Ok(with_zones(self.picture, None, settings.initial, false, of_zones));
        };
        let mut ways = watershed::ways(self.picture, self.grid, edges, settings);
        let drains = |a: u32, b: u32| ways[a as usize] == b || ways[b as usize] == a;
        if self.picture.seeds.is_some() {
            return Ok(self.of_zones(&core, &drains, contested));
        }
        let rims = self.rims(&drains);
        // A piece ends where its way leaves the core.
        for (way, pixel) in ways.iter_mut().zip(0..) {
            *way = if in_core[pixel as usize] & in_core[*way as usize] { *way } else { pixel };
        }
        // Within the core, a way never leads from one piece to another.
        Ok(self.completed(watershed::basins(ways, &core), rims, &|_, _| false))
    }

    /// The pieces of zones. Each piece has one seed on all its pixels, or none on any.
    fn of_zones<B: Border>(&self, core: &Picture, together: Together, contested: &[u64]) -> Pieces<B> {
        let seed = |pixel: u32| self.picture.seeds.as_ref().map(|seeds| seeds[pixel as usize]);
        let level_of = |together: Together| {
            let are_in_core = |a: u32, b: u32| core.is_valid(a as usize) && core.is_valid(b as usize);
            level_of_zones(core, self.grid, Some(&|a, b| are_in_core(a, b) && together(a, b) && seed(a) == seed(b)))
        };
        let level = level_of(together);
        if contested.is_empty() {
            return self.completed(level, self.rims(together), together);
        }
        let is_listed = |first: usize| contested.binary_search(&(self.place)(first)).is_ok();
        let by_label: Vec<bool> = [false].into_iter().chain(first_pixels(&level.labels).map(is_listed)).collect();
        let is_contested = |pixel: u32| by_label[level.labels[pixel as usize] as usize];
        let still_together = |a: u32, b: u32| together(a, b) && !is_contested(a) && !is_contested(b);
        self.completed(level_of(&still_together), self.rims(&still_together), &still_together)
    }

    /// Names the pieces on the rims, and lists the bonds within the core.
    fn completed<B>(&self, level: Level, mut rims: Vec<Rim<B>>, together: Together) -> Pieces<B> {
        let labels = &level.labels;
        rims.iter_mut().flat_map(|rim| &mut rim.members).for_each(|pixel| *pixel = labels[*pixel as usize] - 1);
        let mut bonds = Vec::new();
        let mut add = |a: usize, b: usize| {
            if labels[a] != labels[b] && labels[a].min(labels[b]) > 0 {
                let bond = self.bond(a, b, together);
                bonds.extend(bond.is_any().then_some((labels[a] - 1, labels[b] - 1, bond)));
            }
        };
        if self.picture.seeds.is_some() {
            self.grid.for_each_pair(|step, pixels| pixels.for_each(|pixel| add(pixel, step.from(pixel))));
        } else {
            self.picture.pairs_across_lines().for_each(|[a, b]| add(a, b));
        }
        Pieces { level, rims, bonds }
    }

    fn bond(&self, a: usize, b: usize, together: Together) -> Bond {
        let may_join = self.grid.may_start_together(a, b);
        let have_one_seed = |seeds: &[u32]| seeds[a] != 0 && seeds[a] == seeds[b];
        Bond {
            in_one_zone: may_join && together(a as u32, b as u32),
            in_one_patch: may_join && self.picture.seeds.as_deref().is_some_and(have_one_seed),
            are_rivals: self.grid.has_line_between(a, b),
        }
    }

    /// The rims on all seams. Their members are still pixels, and not yet pieces.
    fn rims<B: Border>(&self, together: Together) -> Vec<Rim<B>> {
        let rims = self.grid.steps().iter().filter_map(|&step| self.rim(step, together));
        rims.filter(|rim| !rim.members.is_empty()).collect()
    }

    fn rim<B: Border>(&self, step: Step, together: Together) -> Option<Rim<B>> {
        let shape: Shape = self.picture.shape;
        let axis = step.axis();
        let is_backward = step.direction[axis] < 0;
        // The seam runs before this plane, row or column.
        let seam = if is_backward { self.core[axis].start } else { self.core[axis].end };
        if seam == 0 || seam == shape.sizes()[axis] {
            return None;
        }
        let mut face = self.core.clone();
        face[axis] = seam..seam + 1;
        let corner = (self.place)(shape.index(face.each_ref().map(|range| range.start)));
        let mut rim = Rim { seam: Seam { corner, axis }, members: Vec::new(), sides: Vec::new() };
        for later in shape.lines(&face).flatten() {
            let earlier = later - step.offset.unsigned_abs() as usize;
            let are_rivals = self.grid.are_valid(later, earlier) && self.grid.has_line_between(later, earlier);
            if !self.grid.is_open(later, earlier) && !are_rivals {
                continue;
            }
            rim.members.push(if is_backward { later } else { earlier } as u32);
            if is_backward {
                rim.sides.push((self.grid.side(later, step), self.bond(later, earlier, together)));
            }
        }
        Some(rim)
    }
}
