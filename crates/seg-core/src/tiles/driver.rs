//! The order of the steps of tiled merging, whoever does the work on the windows.

use std::ops::ControlFlow;
use std::sync::Arc;

use rayon::prelude::*;

use super::mosaic::Mosaic;
use super::planning::{is_enough, plan_from_samples};
use super::refinement::Refinement;
use super::round::{Made, Work};
use super::stitch::{Stitched, stitch};
use super::{Outcome, Plan, Round, Step, TiledLevel, Tiling, Workers};
use crate::machine::memory::keep_freed_memory;
use crate::{Cut, Error, MAX_PIXELS, Picture, Settings, Tree};

/// The tiles take about this share of the time, and stitching takes the rest. It only scales the progress that is
/// reported.
const TILES_SHARE: f64 = 0.9;

/// The regions that the tiles left, and their exact tree.
#[derive(Debug)]
pub struct TiledTree {
    plan: Plan,
    stitched: Stitched,
    /// Each pixel's leaf, counting from 1.
    leaves: Arc<Mosaic>,
    refined: bool,
}

impl TiledTree {
    /// Merges a picture in tiles, as far as suits the `cuts`. With `refined`, [`cut_levels`](Self::cut_levels) refines
    /// the levels.
    pub fn merge<W: Workers + ?Sized>(
        workers: &W,
        tiling: Tiling,
        settings: &Settings,
        cuts: &[Cut],
        refined: bool,
    ) -> Result<Self, W::Error> {
        keep_freed_memory();
        let samples = read_samples(workers, tiling, settings)?;
        let mut attempt = 0;
        loop {
            let plan = plan_from_samples(tiling, &samples, settings, cuts, attempt)?;
            workers.admit(&plan)?;
            let tree = Self::merge_by(plan, workers, settings, refined)?;
            if is_enough(&tree.plan, tree.tree(), cuts) {
                return Ok(tree);
            }
            attempt += 1;
        }
    }

    /// Merges every tile by the plan, and stitches the results.
    fn merge_by<W: Workers + ?Sized>(
        plan: Plan,
        workers: &W,
        settings: &Settings,
        refined: bool,
    ) -> Result<Self, W::Error> {
        let tiling = plan.tiling;
        let windows = (0..tiling.counts().pixels()).map(|tile| plan.window(tile)).collect();
        let step = Step(Work::Merge { plan: plan.clone(), for_refining: refined });
        let mut graphs = Vec::new();
        let mut tiles = Vec::new();
        for outcome in workers.run(&Round::new(&step, settings, windows, TILES_SHARE))? {
            let Outcome(Made::Merged(graph, labels)) = outcome else { return Err(Error::OtherStep.into()) };
            graphs.push(graph);
            tiles.push(labels);
        }

        let after_tiles = |done: f64| match settings.observer {
            Some(observer) => observer(TILES_SHARE + (1.0 - TILES_SHARE) * done),
            None => ControlFlow::Continue(()),
        };
        let stitched = stitch(&plan, graphs, &settings.observed(&after_tiles), refined)?;
        tiles.par_iter_mut().enumerate().for_each(|(tile, labels)| labels.relabel(&stitched.leaves_of(tile)));
        Ok(Self { plan, stitched, leaves: Mosaic { tiling, tiles }.into(), refined })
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
        if !self.refined {
            return Ok(cuts.iter().map(|&cut| self.cut(cut)).collect());
        }
        let (mut refinement, lookup) = Refinement::new(&self.plan, &self.stitched, cuts)?;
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
        let shape = self.plan.tiling.shape();
        if shape.pixels() > MAX_PIXELS {
            return Err(Error::TooManyPixels(shape.pixels()));
        }
        let numbers: Vec<u32> = (0..=self.tree().shape().pixels() as u32).collect();
        Ok(self.tree().over_pixels(shape, self.leaves.paint(&shape.whole(), &numbers)))
    }
}

/// The first set of samples that has a valid pixel.
fn read_samples<W: Workers + ?Sized>(
    workers: &W,
    tiling: Tiling,
    settings: &Settings,
) -> Result<Vec<Picture<'static>>, W::Error> {
    for windows in tiling.samples() {
        let mut samples = Vec::new();
        for outcome in workers.run(&Round::new(&Step(Work::Sample), settings, windows, 0.0))? {
            let Outcome(Made::Sample(sample)) = outcome else { return Err(Error::OtherStep.into()) };
            samples.push(sample);
        }
        if !samples.iter().all(Picture::is_blank) {
            return Ok(samples);
        }
    }
    Err(Error::NoPixels.into())
}
