//! Choosing how far all tiles merge, from a few samples.

use rayon::prelude::*;

use super::quick::{LAST_BUCKET, Metric, Reach};
use super::{Plan, Tiling};
use crate::merge::pixels::merge_space;
use crate::picture::samples::with_pixels;
use crate::space::{Space, margin};
use crate::start::labelled;
use crate::{CriterionKind, Cut, Error, Level, Picture, Settings, Tree};

/// The tiles leave this many regions for each region of the finest level. With fewer, what a tile decides on its own
/// would show in the result. With more, stitching takes more time and memory.
pub(super) const HEADROOM: f64 = 4.0;
/// The regions that the tiles leave average at most this many pixels. Larger ones would need a wider halo, and smaller
/// ones leave more to stitch.
const LARGEST_MEAN: f64 = 256.0;
/// The tiles need not leave fewer regions than this: stitching them takes less time than planning for fewer.
const FEW_REGIONS: f64 = 8192.0;
/// A halo is this many times as wide as a mean region that the tiles leave. A narrower halo is quicker, and leaves
/// more borders on seams.
const HALO: f64 = 1.5;
/// Each further attempt leaves this many times the regions. A smaller factor may need more attempts, and a larger one
/// leaves more to stitch.
const FINER: f64 = 4.0;
/// Tiles remove undersized regions only up to this size. A larger region may merely be cut short by the tile's edge.
const LARGEST_MINIMUM: usize = 64;

/// The mean size at which the quick stage hands its regions to the exact loop. A larger size is quicker, and lengthens
/// borders. The quick stage knows only squared error, so it stops sooner under a criterion that is further from that.
struct QuickSize {
    /// The size as a share of the mean size that the tiles should leave.
    share: f64,
    /// The most that the size may be, in pixels.
    most_pixels: f64,
}

/// Under `variance`, the quick stage prices merges as the criterion does.
const QUICK_VARIANCE: QuickSize = QuickSize { share: 1.0, most_pixels: 64.0 };
/// `mumford-shah` and `speckle` are akin to squared error.
const QUICK_AKIN: QuickSize = QuickSize { share: 0.5, most_pixels: 16.0 };
/// `baatz` also weighs shape, of which the quick stage knows nothing.
const QUICK_BAATZ: QuickSize = QuickSize { share: 0.25, most_pixels: 8.0 };

/// Makes a plan from the pictures of one set of [`Tiling::samples`], of which some must have a valid pixel. Band
/// weights and scales are taken from the samples too. `attempt` counts from 0; see [`is_enough`].
pub(super) fn plan_from_samples(
    tiling: Tiling,
    samples: &[Picture],
    settings: &Settings,
    cuts: &[Cut],
    attempt: u32,
) -> Result<Plan, Error> {
    settings.check(tiling.shape().depth > 1)?;
    let sampled: usize = samples.iter().map(|sample| sample.shape.pixels()).sum();
    let usable = with_pixels(samples);
    let (scales, spaces) = Space::of_samples(&usable, tiling.shape(), settings)?;
    let pictures: Vec<&Picture> = spaces.iter().map(|space| &space.picture).collect();
    let valid = pictures.iter().map(|picture| picture.valid_pixels()).sum::<usize>() as f64;
    let log_floor = (settings.criterion == CriterionKind::Speckle).then_some(scales.floor);
    let mut plan = Plan {
        tiling,
        metric: Metric::of(&pictures, &scales.weights, log_floor),
        scales,
        reach: Reach { buckets: 0, largest: u32::MAX },
        min_size: 0,
        max_cost: None,
        halo: 1,
        margin: margin(tiling.shape(), settings),
        mean_size: 1.0,
        valid_pixels: tiling.shape().pixels() as f64 * valid / sampled as f64,
    };
    let samples = Samples { spaces: &spaces, valid, settings, cuts };
    let finest = samples.finest_mean_size(&plan)?;
    let largest = (plan.valid_pixels / FEW_REGIONS).clamp(QUICK_VARIANCE.most_pixels, LARGEST_MEAN);
    let mean_size = (finest / HEADROOM).min(largest) / FINER.powi(attempt as i32);
    if mean_size > 1.0 {
        samples.aim_at(mean_size, &mut plan)?;
    }
    Ok(plan)
}

/// Whether the stitched tree can be cut at every count asked for, or no further attempt could help.
pub(super) fn is_enough(plan: &Plan, tree: &Tree, cuts: &[Cut]) -> bool {
    let removed_by_tiles = plan.min_size > 1;
    // Some headroom is required, since a level of just the regions that the tiles left would be their choice alone.
    let headroom = if removed_by_tiles { 1.0 } else { HEADROOM / 3.0 };
    let wanted = finest_count(cuts) as f64 * headroom;
    plan.mean_size <= 1.0 || *tree.counts().end() as f64 >= wanted
}

/// The samples in the working space, and the job that they are tried for.
struct Samples<'a> {
    spaces: &'a [Space<'a>],
    /// The number of valid pixels in all samples.
    valid: f64,
    settings: &'a Settings<'a>,
    cuts: &'a [Cut],
}

impl Samples<'_> {
    /// The mean size of the finest level's regions. For a cut by cost, and for seeds, the samples' exact trees tell it.
    fn finest_mean_size(&self, plan: &Plan) -> Result<f64, Error> {
        let by_count = plan.valid_pixels / finest_count(self.cuts) as f64;
        let cost = match least_cost(self.cuts) {
            Some(cost) => cost,
            // Seeds keep regions apart at any cost.
            None if self.spaces[0].picture.seeds.is_some() => f64::MAX,
            None => return Ok(by_count),
        };
        let exact = Settings { observer: None, ..self.settings.clone() };
        let count = |sample: &Space| match merge_space(sample, &exact) {
            Err(Error::TooSmall(_)) => Ok(0),
            // A sample's edges cut regions, which counting one less roughly makes up for.
            tree => Ok(tree?.count_at(Cut::MaxCost(cost)) - 1),
        };
        let regions = self.spaces.par_iter().map(count).sum::<Result<usize, Error>>()?;
        Ok(by_count.min(self.valid / regions.max(1) as f64))
    }

    /// Sets both stages' thresholds, so that the samples' regions would average `mean_size` pixels.
    fn aim_at(&self, mean_size: f64, plan: &mut Plan) -> Result<(), Error> {
        plan.mean_size = mean_size;
        plan.min_size = self.settings.min_size.min(LARGEST_MINIMUM);
        plan.halo = plan.halo.max((HALO * plan.mean_side()).ceil() as usize);

        let quick_size = self.aim_quick_stage(plan);
        let has_lines = self.spaces[0].picture.lines.is_some();
        let needs_exact_stage = quick_size != mean_size || plan.min_size > 1 || has_lines;
        if needs_exact_stage {
            let finest_cut = least_cost(self.cuts).unwrap_or(f64::MAX);
            plan.max_cost = Some(self.exact_threshold(plan)?.min(finest_cut));
        }
        Ok(())
    }

    /// Sets the plan's reach. Returns the mean size of region that the quick stage aims at.
    fn aim_quick_stage(&self, plan: &mut Plan) -> f64 {
        let QuickSize { share, most_pixels } = match self.settings.criterion {
            CriterionKind::MumfordShah | CriterionKind::Speckle => QUICK_AKIN,
            CriterionKind::Baatz { .. } => QUICK_BAATZ,
            _ => QUICK_VARIANCE,
        };
        let quick_size = (share * plan.mean_size).min(most_pixels);
        if let CriterionKind::Baatz { .. } = self.settings.criterion {
            // The shape part of Baatz's criterion keeps even a flat area in small regions.
            plan.reach.largest = (4.0 * quick_size) as u32;
        }
        if quick_size > 1.0 {
            // The samples are merged through all buckets. The tiles stop before the first that leaves too few regions.
            plan.reach.buckets = LAST_BUCKET + 1;
            let counts: Vec<Vec<usize>> =
                self.spaces.par_iter().map(|sample| self.merge_quickly(sample, plan).1).collect();
            let left_after = |bucket: usize| counts.iter().map(|counts| counts[bucket]).sum::<usize>() as f64;
            let fewest = (self.valid / quick_size).max(left_after(LAST_BUCKET) + self.spaces.len() as f64);
            plan.reach.buckets = (1..=LAST_BUCKET).find(|&bucket| left_after(bucket) < fewest).unwrap_or(1);
        }
        quick_size
    }

    /// The cost up to which the exact loop must merge the samples, to leave regions of the plan's mean size.
    fn exact_threshold(&self, plan: &Plan) -> Result<f64, Error> {
        let merge_to_the_end = |sample: &Space| {
            let (level, _) = self.merge_quickly(sample, plan);
            plan.merge_exactly(&sample.picture, self.settings, &level, f64::INFINITY)
        };
        let trees: Vec<Tree> = self.spaces.par_iter().map(merge_to_the_end).collect::<Result<_, _>>()?;
        Ok(threshold_leaving(&trees, (self.valid / plan.mean_size) as usize))
    }

    /// Runs the quick stage on one sample, from its initial partition.
    fn merge_quickly(&self, sample: &Space, plan: &Plan) -> (Level, Vec<usize>) {
        let grid = plan.grid(&sample.picture, self.settings);
        let initial = labelled(&sample.picture, &grid, self.settings);
        plan.merge_quickly(&sample.picture, initial.as_ref(), self.settings)
    }
}

/// The cost up to which some trees must be merged, to leave about this many regions in all.
pub(super) fn threshold_leaving(trees: &[Tree], regions: usize) -> f64 {
    let mut thresholds: Vec<f64> = trees.iter().flat_map(least_thresholds).collect();
    thresholds.sort_unstable_by(|a, b| b.total_cmp(a));

    // Each merge that is not made leaves one more region, and the dearest merges come first in the list.
    let Some(&first_not_made) = thresholds.get(regions).or(thresholds.last()) else { return 0.0 };
    if first_not_made > 0.0 {
        // Stopping just below the cost also leaves out all the merges that tie with this one.
        first_not_made.next_down()
    } else {
        // Merges that cost nothing, or less, are made even where they tie.
        first_not_made
    }
}

/// For each merge that is not forced, the least threshold under which it happens: neither it nor an earlier merge may
/// cost more.
fn least_thresholds(tree: &Tree) -> impl Iterator<Item = f64> {
    tree.costs()[tree.parts().forced..].iter().scan(f64::MIN, |most, &cost| {
        *most = cost.max(*most);
        Some(*most)
    })
}

/// The greatest count among the cuts, and at least 1.
pub(super) fn finest_count(cuts: &[Cut]) -> usize {
    let counts = cuts.iter().filter_map(|&cut| if let Cut::Count(count) = cut { Some(count) } else { None });
    counts.fold(1, usize::max)
}

/// The least cost among the cuts, if any is by cost.
pub(super) fn least_cost(cuts: &[Cut]) -> Option<f64> {
    cuts.iter().filter_map(|&cut| if let Cut::MaxCost(cost) = cut { Some(cost) } else { None }).reduce(f64::min)
}
