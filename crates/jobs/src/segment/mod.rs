//! Dividing a picture into regions.
//!
//! [`run`] does the whole job on files. For pixels from anywhere else, or for results in memory, make a [`Job`] and
//! call its steps:
//!
//! ```
//! use vqseg_jobs::io::ndarray::array;
//! use vqseg_jobs::io::raster::{Layout, Patch};
//! use vqseg_jobs::segment::{Inputs, Job, Options, Rasters};
//! use vqseg_jobs::{Context, Cut};
//!
//! let patch = Patch::new(array![[[[1_u8], [2], [9]]]].into_dyn())?;
//! let inputs = Inputs::new(Rasters::new(Box::new(patch)), Layout::new([1, 1, 3]));
//! let options = Options { cuts: vec![Cut::Count(2)], ..Options::default() };
//! let context = Context::default();
//! let job = Job::new(Some(inputs), None, &options, &context)?;
//! let mut levels = job.cut(&job.merge()?)?;
//! assert_eq!(levels.remove(0).into_vec([1, 1, 3]), [1, 1, 2]);
//! # Ok::<(), vqseg_jobs::Error>(())
//! ```

mod choice;
mod each;
mod hierarchy;
mod inputs;
mod layers;
mod measures;
mod notices;
mod options;
mod page;
mod preset;
mod rasters;
mod strips;
mod summary;
mod survey;
mod tables;

use std::borrow::Cow;

use seg_core::{CriterionKind, Cut, EdgeSource, SavedTree};
use vqseg_io::features::Layer;
use vqseg_io::raster::{Calibration, Layout};
use vqseg_io::{Notice, Remedy, tree_file};

pub use self::each::run_each;
pub use self::hierarchy::{Hierarchy, Labels};
pub use self::inputs::{Inputs, Piece, Rasters};
pub use self::notices::unmet_cuts;
use self::options::Kind;
pub use self::options::{Exclusion, Options};
pub use self::preset::{Choice, PRESETS, Preset};
pub use self::summary::{LevelSummary, Summary};
use self::survey::{Survey, Wishes};
use crate::{Context, Error, Phase, Result};

/// Segments the files that the options name, and writes all their outputs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    check(options, context)?;
    context.deliver(|| stage(options, context))
}

/// All the steps of a job that has been checked.
fn stage(options: &Options, context: &Context) -> Result<Summary> {
    let job = Job::checked(None, None, options, context)?;
    let hierarchy = job.merge()?;
    let levels = job.cut(&hierarchy)?;
    job.write(hierarchy, &levels)
}

/// Checked options with their inputs. The steps are [`merge`](Self::merge), [`cut`](Self::cut), and then
/// [`write`](Self::write) or [`layers`](Self::layers).
pub struct Job<'a> {
    inputs: Inputs<'a>,
    saved: Option<Cow<'a, SavedTree>>,
    /// With everything filled in: from the preset, the saved tree and the files.
    options: Options,
    /// What the preset chose.
    chosen: Vec<Choice>,
    context: &'a Context<'a>,
}

impl<'a> Job<'a> {
    /// On these inputs, or else on the scene that the options name, and with any layers that they name. `saved` is a
    /// tree that was made of all those earlier.
    pub fn new(
        inputs: Option<Inputs<'a>>,
        saved: Option<&'a SavedTree>,
        options: &Options,
        context: &'a Context,
    ) -> Result<Self> {
        check(options, context)?;
        Self::checked(inputs, saved, options, context)
    }

    fn checked(
        inputs: Option<Inputs<'a>>,
        saved: Option<&'a SavedTree>,
        options: &Options,
        context: &'a Context,
    ) -> Result<Self> {
        context.stage("Reading");
        let mut job = context.timed(Phase::Read, || -> Result<_> {
            let stored = options.tree.as_deref().map(|path| read_tree(path, options)).transpose()?;
            let saved = stored.map(Cow::Owned).or(saved.map(Cow::Borrowed));
            let recipe = saved.as_ref().map_or(&options.recipe, |saved| &saved.recipe);
            let inputs = inputs.map_or_else(|| Inputs::open(options, recipe, context), Ok)?;
            inputs.check()?;
            let mut inputs = inputs.with_layers(options, context)?;
            let (mut options, mut chosen) = options.filled(Some(&inputs))?;
            if let Some(saved) = &saved {
                options.recipe = saved.recipe.clone();
                options.tiled = None;
                options.tile_size = None;
                chosen.retain(|(name, _)| *name == "refine");
            }
            options.check_filled()?;
            if options.is_tiled() {
                inputs.hold_if_small()?;
            }
            Ok(Self { inputs, saved, options, chosen, context })
        })?;
        job.settle_spacing();
        job.settle_affinities()?;
        job.admit()?;
        Ok(job)
    }

    /// Refuses now what could not be written at the end.
    fn admit(&self) -> Result<()> {
        let options = &self.options;
        options.check_endings(self.layout().volume)?;
        options.shown_bands(self.inputs.bands())?;
        self.check_names()?;
        self.named(|| {
            let pixels = self.inputs.shape().pixels();
            let count = |cut: &Cut| if let Cut::Count(count) = *cut { count.min(pixels) } else { 0 };
            self.admit_regions(options.cuts.iter().map(count).sum(), options.wants_attributes())?;
            self.admit_tables()?;
            if options.is_tiled() && options.save_tree.is_some() { self.admit_saving() } else { Ok(()) }
        })
    }

    /// Makes the recipe and the layout agree on a voxel's size.
    fn settle_spacing(&mut self) {
        let layout = &mut self.inputs.layout;
        let spacing = &mut self.options.recipe.spacing;
        if !layout.volume {
            return;
        }
        if let Some(Calibration { size, unit }) = &layout.calibration
            && spacing.is_none()
            && self.saved.is_none()
        {
            let text = format!("the file gives its voxels' depth, height and width as {size:?} {unit}");
            self.context.notice(Notice::new(text));
            *spacing = Some(*size);
        }
        if layout.calibration.as_ref().map(|calibration| calibration.size) != *spacing {
            layout.calibration = spacing.map(|size| Calibration { size, unit: "unit".into() });
        }
    }

    /// Networks give affinities, which are high within objects, as often as maps that are high on borders.
    fn settle_affinities(&mut self) -> Result<()> {
        let recipe = &mut self.options.recipe;
        let is_by_edges = recipe.settings()?.criterion == CriterionKind::Edges;
        let has_map =
            recipe.edges == Some(EdgeSource::Given) || (is_by_edges && recipe.edges != Some(EdgeSource::Auto));
        if has_map && recipe.affinities.is_none() && self.saved.is_none() && self.inputs.has_affinities()? {
            recipe.affinities = Some(true);
            let text = "the edge map is mostly high, so it is taken as affinities, which are low on borders";
            self.context.notice(Notice::new(text).with(Remedy::Affinities));
        }
        Ok(())
    }

    /// The options, with all that the preset, the saved tree and the files fill in.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The row and column of the scene at which the [layout](Self::layout) begins. They are 0 unless it is clipped.
    pub fn corner(&self) -> [usize; 2] {
        self.inputs.corner
    }

    /// The grid of the picture.
    pub fn layout(&self) -> &Layout {
        &self.inputs.layout
    }

    /// Measures the levels, and stages every output. [`Context::deliver`] moves them into place.
    pub fn write<'b>(&'b self, hierarchy: Hierarchy<'b>, levels: &[Labels]) -> Result<Summary> {
        let write = || {
            let first = levels.first().ok_or_else(|| Error::usage("a count, a cost or seeds are needed"))?;
            for target in self.options.paths(Kind::Page) {
                self.write_page(target, &hierarchy, first.regions())?;
            }
            let wishes = Wishes {
                attributes: self.options.wants_attributes(),
                pairs: false,
                label_files: self.options.paths(Kind::Labels).collect(),
                view_step: self.picture_step(),
            };
            let survey = self.survey(&hierarchy, levels, wishes)?;
            let summary = self.summary(&hierarchy, &survey.levels);
            self.context.stage("Writing");
            match &self.options.save_tree {
                Some(target) => {
                    let saved = self.to_saved(hierarchy)?;
                    self.context.outputs.write(target, |path| tree_file::write(path, &saved))?;
                }
                // Its memory is free for the other outputs.
                None => drop(hierarchy),
            }
            let Survey { levels: mut surveyed, view } = survey;
            let borders = self.take_borders(&mut surveyed)?;
            let measured = &surveyed[0].statistics;
            notices::undeclared_fill(measured).into_iter().for_each(|notice| self.context.notice(notice));
            let classes = self.classify(measured)?;
            let (rasters, tables) = rayon::join(
                || self.write_rasters(first, measured, view.as_ref(), classes.as_deref()),
                || self.write_tables(levels, &surveyed, borders, classes.as_deref()),
            );
            rasters.and(tables).map(|()| summary)
        };
        self.context.timed(Phase::Write, || self.named(write))
    }

    /// Each level's attributes and outlines, as the tables among the outputs would hold them.
    pub fn layers(&self, hierarchy: &Hierarchy, levels: &[Labels]) -> Result<Vec<Layer>> {
        let mut surveyed = self.survey(hierarchy, levels, Wishes { attributes: true, ..Wishes::default() })?.levels;
        let borders = self.take_borders(&mut surveyed)?;
        let classes = surveyed.first().map(|first| self.classify(&first.statistics)).transpose()?.flatten();
        Ok(self.to_layers(levels, &surveyed, borders, classes.as_deref()))
    }

    /// If the options ask for classes: for each of a level's labels, and 0 for 0, its class from 1.
    pub fn classes(&self, hierarchy: &Hierarchy, level: &Labels) -> Result<Option<Vec<u32>>> {
        if self.options.classes.is_none() {
            return Ok(None);
        }
        self.classify(&self.survey(hierarchy, std::slice::from_ref(level), Wishes::default())?.levels[0].statistics)
    }

    /// Names the first input in an error about the data that names no other file.
    fn named<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().map_err(|error| match self.options.inputs.first() {
            Some(path) if !error.is_usage() => error.at(path),
            _ => error,
        })
    }
}

fn check(options: &Options, context: &Context) -> Result<()> {
    options.check()?;
    if options.is_for_each() {
        return Err(Error::option("output", "holds {name}, but this is one job"));
    }
    Ok(context.outputs.check(&options.files_written(), &options.files_read())?)
}

/// A tree file, which must have been made with any options that are given too.
fn read_tree(path: &std::path::Path, options: &Options) -> Result<SavedTree> {
    let saved = tree_file::read(path)?;
    let mut asked = options.recipe.clone();
    // The rest of a preset depends on the picture and the count.
    asked.criterion = options.filled(None)?.0.recipe.criterion;
    asked.check_against(&saved.recipe).map_err(|error| Error::from(error).at(path))?;
    Ok(saved)
}
