//! Pictures too large for one exact tree, merged in tiles without seams.
//!
//! 1. A [`Plan`] takes one cost threshold from a few sample windows.
//! 2. [`Plan::merge_tile`] merges each tile, with a halo, up to that cost, and keeps its core.
//! 3. [`Plan::stitch`] joins pixels across a seam where both tiles put them in one region, and merges the graph of all
//!    these regions with the same loop as ever.
//! 4. [`TileLabels::paint`] gives a tile's final labels.
//!
//! The steps are plain functions of plain data, so a caller can run them on threads or on other machines.

mod stitch;
mod tile;

use std::ops::Range;

use rayon::prelude::*;

pub use self::stitch::Stitched;
pub use self::tile::{TileGraph, TileLabels};
use crate::error::check_range;
use crate::space::{BuiltIn, Space};
use crate::{BandWeights, Connectivity, CriterionKind, Cut, Error, Initial, Picture, Settings, Statistics, Tree};

const HALO: usize = 16;
const SAMPLE_SIDE: usize = 128;
/// Tiles merge until regions average this many pixels, or up to the second figure where they would be too many.
const MEAN_SIZE: [f64; 2] = [16.0, 256.0];
const COMFORTABLE_REGIONS: f64 = 8e6;
/// About what each region that the tiles leave costs while they are stitched, apart from its bands.
const BYTES_A_REGION: f64 = 300.0;

/// Rows and columns of a picture.
pub type Window = [Range<usize>; 2];

/// A picture's division into square tiles, numbered in raster order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tiling {
    size: [usize; 2],
    side: usize,
}

impl Tiling {
    /// The side that suits most jobs: a tile's merging then stays in the cache.
    pub const DEFAULT_SIDE: usize = 512;

    /// Tiles of `side` pixels over a picture of the given rows and columns.
    pub fn new(size: [usize; 2], side: usize) -> Result<Self, Error> {
        check_range("the tile size", "from 32 to 16384", side as f64, (32..=16384).contains(&side))?;
        if size.contains(&0) { Err(Error::NoPixels) } else { Ok(Self { size, side }) }
    }

    /// The number of tiles down and across.
    pub fn counts(self) -> [usize; 2] {
        self.size.map(|size| size.div_ceil(self.side))
    }

    /// The pixels that a tile labels.
    pub fn core(self, tile: usize) -> Window {
        let place = [tile / self.counts()[1], tile % self.counts()[1]];
        [0, 1].map(|axis| place[axis] * self.side..self.size[axis].min((place[axis] + 1) * self.side))
    }

    /// The pixels that a tile reads: its core and the halo around it.
    pub fn window(self, tile: usize) -> Window {
        let core = self.core(tile);
        [0, 1].map(|axis| core[axis].start.saturating_sub(HALO)..self.size[axis].min(core[axis].end + HALO))
    }

    /// Sets of windows to make a plan from, each denser than the last. Use the first that has a valid pixel.
    pub fn samples(self) -> impl Iterator<Item = Vec<Window>> {
        let cells = self.size.map(|size| size.div_ceil(SAMPLE_SIDE));
        let spread = move |axis: usize, wanted: usize| {
            let count = wanted.min(cells[axis]);
            let first = move |index: usize| (2 * index + 1) * cells[axis] / (2 * count) * SAMPLE_SIDE;
            (0..count).map(move |index| first(index)..self.size[axis].min(first(index) + SAMPLE_SIDE))
        };
        let densities =
            std::iter::successors(Some(4), move |&down| (down < cells[0] || 2 * down < cells[1]).then_some(4 * down));
        densities.map(move |down| {
            spread(0, down).flat_map(|rows| spread(1, 2 * down).map(move |columns| [rows.clone(), columns])).collect()
        })
    }

    /// About how many bytes stitching takes, with the tiles' labels held in memory.
    pub fn memory_needed(self, bands: usize, cuts: &[Cut]) -> u64 {
        let pixels = self.pixels();
        (pixels / self.mean_size(cuts) * (BYTES_A_REGION + 32.0 * bands as f64) + pixels) as u64
    }

    fn pixels(self) -> f64 {
        self.size[0] as f64 * self.size[1] as f64
    }

    fn mean_size(self, cuts: &[Cut]) -> f64 {
        let usual = (self.pixels() / COMFORTABLE_REGIONS).clamp(MEAN_SIZE[0], MEAN_SIZE[1]);
        usual.min(self.pixels() / (4.0 * finest_count(cuts) as f64)).max(1.0)
    }
}

fn finest_count(cuts: &[Cut]) -> usize {
    cuts.iter().map(|&cut| if let Cut::Count(count) = cut { count } else { 1 }).max().unwrap_or(1)
}

/// What all tiles must agree on.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Plan {
    tiling: Tiling,
    /// Tiles stop before the first merge that costs more. The rest are finer thresholds to fall back on.
    thresholds: Vec<f64>,
    weights: Vec<f64>,
    origin: Vec<f64>,
    floor: f64,
}

impl Plan {
    /// From the pictures of one set of [`Tiling::samples`]. Standardized band weights are taken from them too.
    /// Fails with [`Error::NoPixels`] if none has a valid pixel.
    pub fn new(tiling: Tiling, samples: &[Picture], settings: &Settings, cuts: &[Cut]) -> Result<Self, Error> {
        Self::check(settings)?;
        let usable = samples.iter().filter(|sample| sample.range().is_ok());
        let mut spaces = usable.map(|sample| Space::new(sample, settings)).collect::<Result<Vec<_>, _>>()?;
        let first = &spaces.first().ok_or(Error::NoPixels)?.picture;
        let (origin, mut whole) = (first.medians()?, Statistics::new(1, first.bands));
        let mut floor: f64 = 0.0;
        for space in &spaces {
            whole.add(&space.picture, &space.picture.whole_labels(), 0)?;
            floor = floor.max(space.floor);
        }
        let weights = settings.band_weights.resolve(&whole);
        spaces.iter_mut().for_each(|space| (space.weights, space.floor) = (weights.clone(), floor));
        let trees = spaces.par_iter().map(|space| space.merge(&Self::for_tiles(settings), f64::INFINITY));
        let trees: Vec<Tree> = trees.collect::<Result<_, _>>()?;

        // A merge happens under a threshold if neither it nor an earlier one costs more.
        let running_maxima = |tree: &Tree| {
            tree.parts()
                .costs
                .iter()
                .scan(f64::MIN, |most, &cost| {
                    *most = cost.max(*most);
                    Some(*most)
                })
                .collect::<Vec<f64>>()
        };
        let mut levels: Vec<f64> = trees.iter().flat_map(running_maxima).collect();
        levels.sort_unstable_by(|a, b| b.total_cmp(a));
        let least_asked = cuts
            .iter()
            .fold(f64::MAX, |least, &cut| if let Cut::MaxCost(cost) = cut { least.min(cost) } else { least });
        let sizes =
            std::iter::successors(Some(tiling.mean_size(cuts)), |size| Some(size / 4.0)).take_while(|&size| size > 1.0);
        let threshold = |size: f64| {
            let level = levels.get((whole.total_pixels() as f64 / size) as usize).or(levels.last());
            level.map_or(0.0, |level| level.next_down()).min(least_asked)
        };
        Ok(Self { tiling, thresholds: sizes.map(threshold).chain([f64::MIN]).collect(), weights, origin, floor })
    }

    /// Refuses the settings that tiles cannot honour.
    pub fn check(settings: &Settings) -> Result<(), Error> {
        let refused = match settings {
            Settings { connectivity: Connectivity::Corners, .. } => "a connectivity of 8",
            Settings { initial: Initial::Labels(_), .. } => "an initial partition",
            Settings { boundaries: Some(_), .. } => "boundaries",
            Settings { spacing: Some(_), .. } => "a spacing",
            _ => return Ok(()),
        };
        Err(Error::Combination("tiled merging", refused))
    }

    /// The division into tiles.
    pub fn tiling(&self) -> Tiling {
        self.tiling
    }

    /// A plan with a lower threshold, if the tiles left fewer regions than were asked for and that could help.
    pub fn finer(&self, stitched: &Stitched, cuts: &[Cut]) -> Option<Self> {
        (stitched.tile_regions() < finest_count(cuts) && self.thresholds.len() > 1)
            .then(|| Self { thresholds: self.thresholds[1..].to_vec(), ..self.clone() })
    }

    /// The minimum size is left to the stitched graph, where no region is cut short by a tile's edge.
    fn for_tiles<'a>(settings: &Settings<'a>) -> Settings<'a> {
        Settings { min_size: 0, observer: None, band_weights: BandWeights::Equal, ..settings.clone() }
    }

    fn criterion(&self, criterion: CriterionKind) -> BuiltIn {
        BuiltIn::new(criterion, self.weights.clone(), self.floor, self.tiling.size[1])
    }
}
