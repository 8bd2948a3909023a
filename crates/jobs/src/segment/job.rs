//! A job whose inputs are open and whose plan is made.

use std::borrow::Cow;
use std::path::PathBuf;

use seg_core::tiles::Workers;
use vqseg_io::raster::{Calibration, Layout};

use super::errand::Errand;
use super::open::{Inputs, open};
use super::plan::{Known, Plan, reading_for};
use super::{Options, SavedTree};
use crate::scene::{Array, Opener, held};
use crate::{Context, Error, Phase, Result};

/// What a caller has at hand beside the options. The default is nothing, for a job on files.
#[derive(Default)]
pub struct AtHand<'a> {
    /// The arrays that names in the options stand for.
    pub arrays: Vec<Array<'a>>,
    /// A tree that was made of the same inputs earlier.
    pub tree: Option<&'a SavedTree>,
    /// Other machines. If all that merging reads is arrays on one grid, they work on the tiles.
    pub cluster: Option<&'a dyn Cluster>,
}

/// Machines that have the arrays of a job, and run an [`Errand`] on windows of them.
pub trait Cluster: Sync {
    /// The workers for a job that is to be merged by this errand.
    fn workers<'a>(&'a self, errand: &'a Errand) -> Box<dyn Workers<Error = Error> + 'a>;
}

/// The steps that follow are [`merge`](super::merge), [`cut`](super::cut), and then [`write`](super::write) or
/// [`layers`](super::layers).
pub struct Job<'a> {
    pub(super) inputs: Inputs<'a>,
    pub(super) plan: Plan,
    pub(super) saved: Option<Cow<'a, SavedTree>>,
    /// The cluster, with what it must do, if it can work on the tiles.
    pub(super) remote: Option<(&'a dyn Cluster, Errand)>,
    /// The first input, unless it is an array.
    pub(super) name: Option<PathBuf>,
    /// The file that is at fault if the saved tree is not of these inputs. Without one, they cannot have changed.
    pub(super) doubted: Option<PathBuf>,
    pub(super) context: &'a Context<'a>,
}

impl<'a> Job<'a> {
    /// Checks the options and the outputs, opens the inputs, and makes the plan.
    pub fn new(options: &Options, at_hand: AtHand<'a>, context: &'a Context) -> Result<Self> {
        check(options, at_hand.tree)?;
        if options.is_for_each() {
            return Err(Error::option("output", "holds {name}, but this is one job"));
        }
        context.outputs.check(&options.files_written(), &options.files_read())?;
        Self::checked(options, at_hand, context)
    }

    /// Opens and plans a job whose outputs have been checked.
    pub(super) fn checked(options: &Options, at_hand: AtHand<'a>, context: &'a Context) -> Result<Self> {
        context.stage("Reading");
        context.timed(Phase::Read, || Self::open_and_plan(options, at_hand, context))
    }

    fn open_and_plan(options: &Options, at_hand: AtHand<'a>, context: &'a Context) -> Result<Self> {
        let AtHand { arrays, tree, cluster } = at_hand;
        let is_file = |path: &PathBuf| held(&arrays, path, false).is_none();
        let name = options.inputs.first().cloned().filter(is_file);
        let stored = options.tree.as_deref().map(SavedTree::read).transpose()?;
        let saved = stored.map(Cow::Owned).or(tree.map(Cow::Borrowed));
        let origin = saved.as_ref().map(|saved| &saved.origin);
        let blame_tree = |error: Error| match (&options.tree, &error) {
            (Some(path), Error::Regions(seg_core::Error::Conflict(_))) => error.at(path),
            _ => error,
        };
        let reading = origin.map(|origin| reading_for(origin, &options.reading, name.is_some()));
        let reading = reading.transpose().map_err(blame_tree)?.unwrap_or_else(|| options.reading.clone());

        let mut inputs = open(options, &reading, Opener { arrays: &arrays, context })?;
        let known = Known { inputs: Some(&inputs), saved: origin, has_workers: cluster.is_some(), context };
        let plan = Plan::new(options, known).map_err(blame_tree)?;
        calibrate(&mut inputs.layout, plan.settings.spacing);
        let errand = Errand::of(options, &plan.settings, &arrays, &inputs.layout);
        let remote = cluster.zip(errand);
        if plan.is_tiled() && remote.is_none() {
            inputs.hold_if_small()?;
        }
        let doubted = options.tree.clone().or(options.files_read().into_iter().find(is_file));
        Ok(Self { inputs, plan, saved, remote, name, doubted, context })
    }

    /// The grid of the picture.
    pub fn layout(&self) -> &Layout {
        &self.inputs.layout
    }

    /// The row and column of the scene at which the [layout](Self::layout) begins. They are 0 unless it is clipped.
    pub fn corner(&self) -> [usize; 2] {
        self.inputs.corner
    }

    /// Whether the job writes any file.
    pub fn has_outputs(&self) -> bool {
        !self.plan.targets.is_empty()
    }

    /// Runs `work`, and names the first input in an error about the data that names no other file.
    pub(super) fn named<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().map_err(|error| match &self.name {
            Some(path) if !error.is_usage() => error.at(path),
            _ => error,
        })
    }
}

/// The checks that need no file. With a tree file they wait, since it fills in what the options lack.
pub(super) fn check(options: &Options, tree: Option<&SavedTree>) -> Result<()> {
    if options.tree.is_none() {
        let saved = tree.map(|tree| &tree.origin);
        Plan::new(options, Known { inputs: None, saved, has_workers: false, context: &Context::default() })?;
    }
    Ok(())
}

/// Gives the outputs of a volume the spacing that it is merged with.
fn calibrate(layout: &mut Layout, spacing: Option<[f64; 3]>) {
    if layout.is_volume() && layout.calibration.as_ref().map(|calibration| calibration.size) != spacing {
        layout.calibration = spacing.map(|size| Calibration { size, unit: "unit".into() });
    }
}
