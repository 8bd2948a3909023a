//! The order of the steps of tiled merging, whoever does the work on the windows.

use std::ops::ControlFlow;
use std::sync::Arc;

use rayon::prelude::*;

use super::exact::{ExactPlan, Finished, finish};
use super::mosaic::Mosaic;
use super::planning::{is_enough, plan_from_samples};
use super::refinement::Refinement;
use super::round::{Made, Work};
use super::stitch::{Stitched, stitch};
use super::{Outcome, Plan, Round, Step, TileLabels, TiledLevel, Tiling, Workers};
use crate::machine::memory::keep_freed_memory;
use crate::picture::samples::first_enough;
use crate::{Cut, Error, MAX_PIXELS, Picture, Settings, Tree};

/// The tiles take about this share of the time, and stitching takes the rest. It only scales the progress that is
/// reported.
const TILES_SHARE: f64 = 0.9;

/// The regions that the tiles left, and their exact tree.
#[derive(Debug)]
pub struct TiledTree {
    stitched: Stitched,
    /// Each pixel's leaf, counting from 1.
    leaves: Arc<Mosaic>,
    /// The plan of the tiles, if the levels are to be refined.
    refining: Option<Plan>,
}

impl TiledTree {
    /// Merges a picture in tiles, as far as suits the `cuts`. With `refined`, [`cut_levels`](Self::cut_levels) refines
    /// the levels.
    ///
    /// Under the criteria of edges, the `cuts` and all levels between them are those of the whole picture's tree. With a
    /// count, so are all coarser levels. With no cuts, or with a count that no tree reaches, the tree has every level.
    pub fn merge<W: Workers + ?Sized>(
        workers: &W,
        tiling: Tiling,
        settings: &Settings,
        cuts: &[Cut],
        refined: bool,
    ) -> Result<Self, W::Error> {
        if refined {
            settings.check_refining()?;
        }
        keep_freed_memory();
        let samples = read_samples(workers, tiling, settings)?;
        if settings.criterion.follows_edges() {
            return Self::merge_exactly(ExactPlan::new(tiling, &samples, settings, cuts)?, workers, settings, cuts);
        }
        let mut attempt = 0;
        loop {
            let plan = plan_from_samples(tiling, &samples, settings, cuts, attempt)?;
            workers.admit(&plan.demand())?;
            let tree = Self::merge_by(&plan, workers, settings, refined)?;
            if is_enough(&plan, tree.tree(), cuts) {
                return Ok(Self { refining: refined.then_some(plan), ..tree });
            }
            attempt += 1;
        }
    }

    /// Merges every tile by the plan, and stitches the results.
    fn merge_by<W: Workers + ?Sized>(
        plan: &Plan,
        workers: &W,
        settings: &Settings,
        refined: bool,
    ) -> Result<Self, W::Error> {
        let windows = (0..plan.tiling.counts().pixels()).map(|tile| plan.window(tile)).collect();
        let step = Step(Work::Merge { plan: plan.clone(), for_refining: refined });
        let mut graphs = Vec::new();
        let mut tiles = Vec::new();
        for outcome in workers.run(&Round::new(&step, settings, windows, TILES_SHARE))? {
            let Outcome(Made::Merged(graph, labels)) = outcome else { return Err(Error::OtherStep.into()) };
            graphs.push(graph);
            tiles.push(labels);
        }
        let stitched = stitch(plan, graphs, &settings.observed(&after_tiles(settings)), refined)?;
        Ok(Self::of(stitched, plan.tiling, tiles))
    }

    /// Merges in exact tiles. They are merged again if seeds contest a region, or if the plan's floor was too high.
    fn merge_exactly<W: Workers + ?Sized>(
        mut plan: ExactPlan,
        workers: &W,
        settings: &Settings,
        cuts: &[Cut],
    ) -> Result<Self, W::Error> {
        loop {
            workers.admit(&plan.demand())?;
            let windows = (0..plan.tiling.counts().pixels()).map(|tile| plan.window(tile)).collect();
            let step = Step(Work::MergeExactly(plan.clone()));
            let mut merged = Vec::new();
            let mut tiles = Vec::new();
            for outcome in workers.run(&Round::new(&step, settings, windows, TILES_SHARE))? {
                let Outcome(Made::MergedExactly(tile, labels)) = outcome else { return Err(Error::OtherStep.into()) };
                merged.push(tile);
                tiles.push(labels);
            }
            match finish(&plan, merged, &settings.observed(&after_tiles(settings)))? {
                // Single pixels cannot be contested, unless the picture has changed.
                Finished::Contested(_) if !plan.contested.is_empty() => return Err(Error::OtherPicture.into()),
                Finished::Contested(pieces) => plan.contested = pieces,
                Finished::Tree(stitched) if !plan.is_enough(stitched.tree(), cuts) => plan.floor = None,
                Finished::Tree(stitched) => return Ok(Self::of(stitched, plan.tiling, tiles)),
            }
        }
    }

    fn of(stitched: Stitched, tiling: Tiling, mut tiles: Vec<TileLabels>) -> Self {
        tiles.par_iter_mut().enumerate().for_each(|(tile, labels)| labels.relabel(&stitched.leaves_of(tile)));
        Self { stitched, leaves: Mosaic { tiling, tiles }.into(), refining: None }
    }

    /// The tree of the leaves, as one row.
    pub fn tree(&self) -> &Tree {
        self.stitched.tree()
    }

    /// The number of valid pixels.
    pub fn pixels(&self) -> u64 {
        self.stitched.pixels
    }

    /// The regions at a cut, unrefined.
    pub fn cut(&self, cut: Cut) -> TiledLevel {
        TiledLevel { mosaic: self.leaves.clone(), lookup: [&[0], self.tree().cut(cut).labels()].concat() }
    }

    /// Nested levels in the order asked, as from [`cut_levels`](crate::cut_levels).
    pub fn cut_levels<W: Workers + ?Sized>(
        &self,
        workers: &W,
        settings: &Settings,
        cuts: &[Cut],
    ) -> Result<Vec<TiledLevel>, W::Error> {
        let Some(plan) = &self.refining else { return Ok(cuts.iter().map(|&cut| self.cut(cut)).collect()) };
        let (mut refinement, lookup) = Refinement::new(plan, &self.stitched, cuts)?;
        let mut levels = vec![TiledLevel { mosaic: self.leaves.clone(), lookup }];
        while let Some(tiling) = refinement.tiling() {
            let windows = (0..tiling.counts().pixels()).map(|tile| refinement.window(tiling, tile)).collect();
            let step = Step(Work::Refine(refinement.clone()));
            let mut moves = Vec::new();
            let mut tiles = Vec::new();
            for outcome in workers.run(&Round::new(&step, settings, windows, 1.0).starting_from(&levels[0]))? {
                let Outcome(Made::Refined(moved, labels)) = outcome else { return Err(Error::OtherStep.into()) };
                moves.push(moved);
                tiles.push(labels);
            }
            refinement.finish_pass(&moves);
            let mosaic = Arc::new(Mosaic { tiling, tiles });
            let lookups = refinement.lookups().into_iter();
            levels = lookups.map(|lookup| TiledLevel { mosaic: mosaic.clone(), lookup }).collect();
        }
        Ok(levels)
    }

    /// The tree over the picture's pixels, with the leaves as its initial partition.
    pub fn to_tree(&self) -> Result<Tree, Error> {
        let shape = self.leaves.tiling.shape();
        if shape.pixels() > MAX_PIXELS {
            return Err(Error::TooManyPixels(shape.pixels()));
        }
        let numbers: Vec<u32> = (0..=self.tree().shape().pixels() as u32).collect();
        Ok(self.tree().over_pixels(shape, self.leaves.paint(&shape.whole(), &numbers)))
    }
}

/// An observer that tells the settings' own of the progress after the tiles.
fn after_tiles(settings: &Settings) -> impl Fn(f64) -> ControlFlow<()> + Sync {
    |done| match settings.observer {
        Some(observer) => observer(TILES_SHARE + (1.0 - TILES_SHARE) * done),
        None => ControlFlow::Continue(()),
    }
}

/// The samples that a plan is made from.
fn read_samples<W: Workers + ?Sized>(
    workers: &W,
    tiling: Tiling,
    settings: &Settings,
) -> Result<Vec<Picture<'static>>, W::Error> {
    first_enough(tiling.shape(), settings, |windows| {
        let outcomes = workers.run(&Round::new(&Step(Work::Sample), settings, windows, 0.0))?;
        let sample_of = |outcome: Outcome| match outcome.0 {
            Made::Sample(sample) => Ok(sample),
            _ => Err(Error::OtherStep.into()),
        };
        outcomes.into_iter().map(sample_of).collect()
    })
}
