//! How far all tiles merge, judged from a few samples.

use rayon::prelude::*;

use super::Tiling;
use super::quick::{LAST_BUCKET, Metric, Reach, merge_quickly};
use crate::grid::Grid;
use crate::merge::Limits;
use crate::region_graph::RegionGraph;
use crate::segment::merge_space;
use crate::space::features::margin;
use crate::space::filter::REACH;
use crate::space::{BuiltIn, Scales, Space, with_criterion};
use crate::start::{labelled, level_of_zones, seeds, with_zones};
use crate::{CriterionKind, Cut, Error, Level, Picture, Settings, Tree, Window};

/// The tiles leave this many regions for each of the finest level. With fewer, what they decide on their own would show.
const HEADROOM: f64 = 4.0;
/// The regions that they leave average at most this many pixels. Larger ones would need a wider halo.
const LARGEST_MEAN: f64 = 256.0;
/// So many regions are stitched in less time than it takes to plan for fewer.
const FEW_REGIONS: f64 = 8192.0;
/// A halo is this many times as wide as those regions are. A narrower one is quicker, and leaves more borders on seams.
const HALO: f64 = 1.5;
/// The quick stage makes regions of this share of that size, and of at most this many pixels. It knows only squared
/// error, so it stops sooner under a criterion that is further from that. Going on is quicker, and lengthens borders.
const QUICK_VARIANCE: (f64, f64) = (1.0, 64.0);
const QUICK_AKIN: (f64, f64) = (0.5, 16.0);
const QUICK_BAATZ: (f64, f64) = (0.25, 8.0);
/// Each further attempt leaves this many times the regions.
const FINER: f64 = 4.0;
/// Tiles remove undersized regions only up to this size. A larger one may merely be cut short by the tile's edge.
const LARGEST_MINIMUM: usize = 64;
/// About what each region that the tiles leave costs while they are stitched: a fixed part, and one for each band.
const BYTES_A_REGION: [f64; 2] = [260.0, 24.0];

/// What all tiles must agree on.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Plan {
    pub(super) tiling: Tiling,
    pub(super) scales: Scales,
    metric: Metric,
    reach: Reach,
    /// After the quick stage, the exact loop removes regions under this size, and then merges up to this cost, if
    /// there is anything left for it to do.
    min_size: usize,
    max_cost: Option<f64>,
    pub(super) halo: usize,
    /// How far the filters reach that make edges and texture. A window has this much more around it.
    pub(super) margin: usize,
    /// The mean size of the regions that the tiles should leave.
    mean_size: f64,
    /// The number of valid pixels, as the samples suggest it.
    valid_pixels: f64,
}

impl Plan {
    /// From the pictures of one set of [`Tiling::samples`]. Band weights and scales are taken from them too.
    /// `attempt` counts from 0; see [`is_enough`](Self::is_enough). Returns `None` if no sample has a valid pixel.
    pub fn new(
        tiling: Tiling,
        samples: &[Picture],
        settings: &Settings,
        cuts: &[Cut],
        attempt: u32,
    ) -> Result<Option<Self>, Error> {
        settings.check_options(tiling.shape().depth > 1)?;
        let sampled: usize = samples.iter().map(|sample| sample.shape.pixels()).sum();
        let usable: Vec<&Picture> = samples.iter().filter(|sample| !sample.is_blank()).collect();
        if usable.is_empty() {
            return Ok(None);
        }
        let (scales, spaces) = Space::of_samples(&usable, tiling.shape(), settings)?;
        let pictures: Vec<&Picture> = spaces.iter().map(|space| &space.picture).collect();
        let valid = pictures.iter().map(|picture| picture.valid_pixels()).sum::<usize>() as f64;
        let log_floor = (settings.criterion == CriterionKind::Speckle).then_some(scales.floor);
        let mut plan = Self {
            tiling,
            metric: Metric::of(&pictures, &scales.weights, log_floor),
            scales,
            reach: Reach { buckets: 0, largest: u32::MAX },
            min_size: 0,
            max_cost: None,
            halo: 1 + basin_margin(settings),
            margin: margin(settings),
            mean_size: 1.0,
            valid_pixels: tiling.shape().pixels() as f64 * valid / sampled as f64,
        };
        let finest = plan.finest_mean_size(&spaces, valid, settings, cuts)?;
        let largest = (plan.valid_pixels / FEW_REGIONS).clamp(QUICK_VARIANCE.1, LARGEST_MEAN);
        let mean_size = (finest / HEADROOM).min(largest) / FINER.powi(attempt as i32);
        if mean_size > 1.0 {
            plan.aim_at(mean_size, &spaces, valid, settings, cuts)?;
        }
        Ok(Some(plan))
    }

    /// The mean size of the finest level's regions. For a cut by cost, and for seeds, the samples' exact trees tell it.
    fn finest_mean_size(&self, samples: &[Space], valid: f64, settings: &Settings, cuts: &[Cut]) -> Result<f64, Error> {
        let by_count = self.valid_pixels / finest_count(cuts) as f64;
        let has_seeds = samples[0].picture.seeds.is_some();
        let Some(cost) = least_cost(cuts).or(has_seeds.then_some(f64::MAX)) else { return Ok(by_count) };
        let exact = Settings { observer: None, ..settings.clone() };
        let count = |sample: &Space| match merge_space(sample, &exact) {
            Err(Error::TooSmall(_)) => Ok(0),
            // A sample's edges cut regions, which counting one less roughly makes up for.
            tree => Ok(tree?.count_at(Cut::MaxCost(cost)) - 1),
        };
        let regions = samples.par_iter().map(count).sum::<Result<usize, Error>>()?;
        Ok(by_count.min(valid / regions.max(1) as f64))
    }

    /// Sets both stages' thresholds, so that the samples' regions would average `mean_size` pixels.
    fn aim_at(
        &mut self,
        mean_size: f64,
        samples: &[Space],
        valid: f64,
        settings: &Settings,
        cuts: &[Cut],
    ) -> Result<(), Error> {
        self.mean_size = mean_size;
        self.min_size = settings.min_size.min(LARGEST_MINIMUM);
        self.halo = self.halo.max((HALO * mean_size.powf(self.tiling.dimensions().recip())).ceil() as usize);

        let (share, most) = match settings.criterion {
            CriterionKind::Variance => QUICK_VARIANCE,
            CriterionKind::MumfordShah | CriterionKind::Speckle => QUICK_AKIN,
            CriterionKind::Baatz { .. } => QUICK_BAATZ,
            CriterionKind::Edges => (0.0, 0.0),
        };
        let quick_size = (share * mean_size).min(most);
        if let CriterionKind::Baatz { .. } = settings.criterion {
            // Its shape part keeps even a flat area in small regions.
            self.reach.largest = (4.0 * quick_size) as u32;
        }
        if quick_size > 1.0 {
            self.reach.buckets = LAST_BUCKET + 1;
            let counts: Vec<Vec<usize>> =
                samples.par_iter().map(|sample| self.start(&sample.picture, settings).1).collect();
            let left_after = |bucket: usize| counts.iter().map(|counts| counts[bucket]).sum::<usize>() as f64;
            let fewest = (valid / quick_size).max(left_after(LAST_BUCKET) + samples.len() as f64);
            self.reach.buckets = (1..=LAST_BUCKET).find(|&bucket| left_after(bucket) < fewest).unwrap_or(1);
        }

        if quick_size == mean_size && self.min_size <= 1 && samples[0].picture.lines.is_none() {
            return Ok(());
        }
        let to_the_end = |Space { picture, .. }: &Space| {
            self.merge_exactly(picture, settings, &self.start(picture, settings).0, f64::INFINITY)
        };
        let trees = samples.par_iter().map(to_the_end);
        let trees: Vec<Tree> = trees.collect::<Result<_, _>>()?;
        let mut thresholds: Vec<f64> = trees.iter().flat_map(least_thresholds).collect();
        thresholds.sort_unstable_by(|a, b| b.total_cmp(a));
        let first_not_made = thresholds.get((valid / mean_size) as usize).or(thresholds.last());
        let threshold = first_not_made.map_or(0.0, |cost| cost.next_down().max(cost.min(0.0)));
        self.max_cost = Some(threshold.min(least_cost(cuts).unwrap_or(f64::MAX)));
        Ok(())
    }

    /// The division into tiles.
    pub fn tiling(&self) -> Tiling {
        self.tiling
    }

    /// The pixels that a tile reads: its core and the halo around it.
    pub fn window(&self, tile: usize) -> Window {
        self.tiling.window(tile, self.halo + self.margin)
    }

    /// Whether the stitched tree can be cut at every count asked for, or no further attempt could help.
    pub fn is_enough(&self, tree: &Tree, cuts: &[Cut]) -> bool {
        let removed_by_tiles = self.min_size > 1;
        // Just enough regions would all be the tiles' own choice.
        let wanted = finest_count(cuts) as f64 * if removed_by_tiles { 1.0 } else { HEADROOM / 3.0 };
        self.mean_size <= 1.0 || *tree.counts().end() as f64 >= wanted
    }

    /// About how many bytes merging takes on this many threads, with the tiles' labels held in memory.
    pub fn memory_needed(&self, threads: usize) -> u64 {
        let bands = self.scales.weights.len() as f64;
        let a_region = BYTES_A_REGION[0] + BYTES_A_REGION[1] * bands;
        let stitching = self.valid_pixels / self.mean_size * a_region;
        // A run of labels takes 5 bytes, and is about half a region's side long.
        let labels = self.valid_pixels * 5.0 / (self.mean_size.powf(self.tiling.dimensions().recip()) / 2.0).max(1.0);
        // In a tile, a pixel has its mean, its edges, its labels and a share of the regions.
        let a_pixel = 4.0 * bands + 48.0 + a_region / self.mean_size.min(8.0);
        let tiles = threads.min(self.tiling.counts().pixels()) as f64;
        (stitching + labels + tiles * crate::Shape::of(&self.window(0)).pixels() as f64 * a_pixel) as u64
    }

    /// `columns` is the width of the picture whose pixels the criterion will be shown.
    pub(super) fn criterion(&self, kind: CriterionKind, columns: usize) -> BuiltIn {
        BuiltIn::new(kind, self.scales.weights.clone(), self.scales.floor, columns)
    }

    pub(super) fn grid<'a>(&self, window: &'a Picture, settings: &Settings) -> Grid<'a> {
        Grid::of_part(window, self.tiling.shape(), settings)
    }

    /// The quick stage for a sample.
    fn start(&self, window: &Picture, settings: &Settings) -> (Level, Vec<usize>) {
        self.merge_quickly(window, labelled(window, &self.grid(window, settings), settings).as_ref(), settings)
    }

    fn merge_quickly(&self, window: &Picture, initial: Option<&Level>, settings: &Settings) -> (Level, Vec<usize>) {
        let grid = self.grid(window, settings);
        // The first bucket holds the edges of no cost, so flat zones need finding only if none is opened.
        let flat = self.reach.buckets == 0 && settings.criterion.merges_flat_zones_first();
        with_zones(window, initial, settings.initial, flat, |zones| match self.reach.buckets {
            0 => (initial.cloned().unwrap_or_else(|| level_of_zones(window, &grid, zones)), Vec::new()),
            _ => merge_quickly(window, &grid, zones, &self.metric, self.reach),
        })
    }

    /// Two large regions are never joined within a tile or across a seam. A window may hold only part of each, and of
    /// their border, so their cost is for the stitched graph to tell.
    pub(super) fn may_join(&self, pixels: f64, other_pixels: f64) -> bool {
        pixels.min(other_pixels) <= self.mean_size
    }

    /// Each pixel's region after both stages, for a window in the working space. A region may be in several pieces.
    pub(super) fn regions_of(
        &self,
        window: &Picture,
        initial: Option<&Level>,
        settings: &Settings,
    ) -> Result<Vec<u32>, Error> {
        let (level, _) = self.merge_quickly(window, initial, settings);
        let Some(max_cost) = self.max_cost else { return Ok(level.labels) };
        let tree = self.merge_exactly(window, settings, &level, max_cost)?;
        let mut sizes = vec![0_u32; level.regions + 1];
        level.labels.iter().for_each(|&label| sizes[label as usize] += 1);
        let mut lookup: Vec<u32> = (0..=level.regions as u32).collect();
        for region in tree.absorbed_after(0) {
            let label = region + 1;
            let kept = tree.parts().parents[region] as usize + 1;
            if self.may_join(sizes[kept].into(), sizes[label].into()) {
                lookup[label] = kept as u32;
            }
            sizes[kept] += sizes[label];
        }
        // A parent comes before its children.
        (0..lookup.len()).for_each(|label| lookup[label] = lookup[lookup[label] as usize]);
        let mut regions = level.labels;
        regions.iter_mut().for_each(|label| *label = lookup[*label as usize]);
        Ok(regions)
    }

    /// The exact merges of the quick stage's regions.
    fn merge_exactly(
        &self,
        window: &Picture,
        settings: &Settings,
        level: &Level,
        max_cost: f64,
    ) -> Result<Tree, Error> {
        let limits = Limits { min_size: self.min_size, max_cost, observer: None };
        let zeros = vec![0.0; window.bands];
        with_criterion!(self.criterion(settings.criterion, window.shape.columns), |criterion| {
            let mut graph =
                RegionGraph::of(window, &self.grid(window, settings), level, &criterion, &zeros, &|pixel| pixel);
            // Only the whole picture tells whether two patches with one label are one seed.
            seeds::tell_apart(&mut graph.seeds);
            graph.merge(&criterion, window.bands, limits)
        })
    }
}

/// For each merge that is not forced, the least threshold under which it happens: neither it nor an earlier one may
/// cost more.
fn least_thresholds(tree: &Tree) -> impl Iterator<Item = f64> {
    tree.costs()[tree.parts().forced..].iter().scan(f64::MIN, |most, &cost| {
        *most = cost.max(*most);
        Some(*most)
    })
}

/// Two tiles agree on the way down from a pixel if they agree on the blurred map around it.
fn basin_margin(settings: &Settings) -> usize {
    if settings.criterion == CriterionKind::Edges { (REACH * settings.blur()).ceil() as usize + 1 } else { 0 }
}

fn finest_count(cuts: &[Cut]) -> usize {
    cuts.iter().map(|&cut| if let Cut::Count(count) = cut { count } else { 1 }).max().unwrap_or(1).max(1)
}

fn least_cost(cuts: &[Cut]) -> Option<f64> {
    cuts.iter().filter_map(|&cut| if let Cut::MaxCost(cost) = cut { Some(cost) } else { None }).reduce(f64::min)
}
