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
//! let inputs = Inputs { sources: Rasters::new(Box::new(patch)), layout: Layout::new([1, 1, 3]) };
//! let options = Options { cuts: vec![Cut::Count(2)], ..Options::default() };
//! let context = Context::default();
//! let job = Job::new(inputs, None, &options, &context)?;
//! let mut levels = job.cut(&job.merge()?)?;
//! assert_eq!(levels.remove(0).into_vec([1, 1, 3]), [1, 1, 2]);
//! # Ok::<(), vqseg_jobs::Error>(())
//! ```

mod each;
mod hierarchy;
mod inputs;
mod notices;
mod options;
mod page;
mod rasters;
mod strips;
mod summary;
mod survey;
mod tables;

use std::borrow::Cow;

use seg_core::{Cut, Recipe, SavedTree};
use vqseg_io::features::Layer;
use vqseg_io::raster::{Calibration, Layout};
use vqseg_io::{Notice, tree_file};

pub use self::each::run_each;
pub use self::hierarchy::{Hierarchy, Labels};
pub use self::inputs::{Inputs, Piece, Rasters};
pub use self::notices::unmet_counts;
use self::options::Kind;
pub use self::options::Options;
pub use self::summary::{LevelSummary, Summary};
use self::survey::Wishes;
use crate::{Context, Error, Phase, Result};

/// Segments the files that the options name, and writes all their outputs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    check(options, context)?;
    context.deliver(|| stage(options, context))
}

/// All the steps of a job that has been checked.
fn stage(options: &Options, context: &Context) -> Result<Summary> {
    let job = Job::open_checked(options, context)?;
    let hierarchy = job.merge()?;
    let levels = job.cut(&hierarchy)?;
    job.write(hierarchy, &levels)
}

/// Checked options with their inputs. The steps are [`merge`](Self::merge), [`cut`](Self::cut), and then
/// [`write`](Self::write) or [`layers`](Self::layers).
pub struct Job<'a> {
    inputs: Inputs<'a>,
    saved: Option<Cow<'a, SavedTree>>,
    /// That of the options or of the saved tree, with the file's own voxel size filled in.
    recipe: Recipe,
    options: &'a Options,
    context: &'a Context<'a>,
}

impl<'a> Job<'a> {
    /// On the files that the options name.
    pub fn open(options: &'a Options, context: &'a Context) -> Result<Self> {
        check(options, context)?;
        Self::open_checked(options, context)
    }

    fn open_checked(options: &'a Options, context: &'a Context) -> Result<Self> {
        context.stage("Reading");
        let (inputs, saved) = context.timed(Phase::Read, || -> Result<_> {
            let saved = options.tree.as_deref().map(tree_file::read).transpose()?;
            if let Some((saved, path)) = saved.as_ref().zip(options.tree.as_ref()) {
                options.recipe.check_against(&saved.recipe).map_err(|error| Error::from(error).at(path))?;
            }
            let recipe = saved.as_ref().map_or(&options.recipe, |saved| &saved.recipe);
            Ok((Inputs::open(options, recipe, context)?, saved))
        })?;
        Self::admitted(inputs, saved.map(Cow::Owned), options, context)
    }

    /// On other inputs, with the tree that was made of them earlier if there is one.
    pub fn new(
        inputs: Inputs<'a>,
        saved: Option<&'a SavedTree>,
        options: &'a Options,
        context: &'a Context,
    ) -> Result<Self> {
        check(options, context)?;
        inputs.check()?;
        Self::admitted(inputs, saved.map(Cow::Borrowed), options, context)
    }

    /// Refuses now what could not be written at the end.
    fn admitted(
        inputs: Inputs<'a>,
        saved: Option<Cow<'a, SavedTree>>,
        options: &'a Options,
        context: &'a Context,
    ) -> Result<Self> {
        let recipe = saved.as_ref().map_or(&options.recipe, |saved| &saved.recipe).clone();
        let mut job = Self { inputs, saved, recipe, options, context };
        options.check_endings(job.layout().volume)?;
        options.shown_bands(job.inputs.bands())?;
        job.settle_spacing();
        job.named(|| {
            let pixels = job.inputs.shape().pixels();
            let count = |cut: &Cut| if let Cut::Count(count) = *cut { count.min(pixels) } else { 0 };
            job.admit_regions(options.cuts.iter().map(count).sum(), options.wants_attributes())?;
            job.admit_tables()?;
            if options.tiled && options.save_tree.is_some() { job.admit_saving() } else { Ok(()) }
        })?;
        Ok(job)
    }

    /// Makes the recipe and the layout agree on a voxel's size.
    fn settle_spacing(&mut self) {
        let layout = &mut self.inputs.layout;
        if !layout.volume {
            return;
        }
        if let Some(Calibration { size, unit }) = &layout.calibration
            && self.recipe.spacing.is_none()
            && self.saved.is_none()
        {
            let text = format!("the file gives its voxels' depth, height and width as {size:?} {unit}");
            self.context.notice(Notice::new(text));
            self.recipe.spacing = Some(*size);
        }
        if layout.calibration.as_ref().map(|calibration| calibration.size) != self.recipe.spacing {
            layout.calibration = self.recipe.spacing.map(|size| Calibration { size, unit: "unit".into() });
        }
    }

    /// The grid of the picture.
    pub fn layout(&self) -> &Layout {
        &self.inputs.layout
    }

    /// Measures the levels, and stages every output. [`Context::deliver`] moves them into place.
    pub fn write<'b>(&'b self, hierarchy: Hierarchy<'b>, levels: &[Labels]) -> Result<Summary> {
        let write = || {
            let first = levels.first().ok_or_else(|| Error::usage("a count or a cost to cut at is needed"))?;
            for target in self.options.paths(Kind::Page) {
                self.write_page(target, &hierarchy, first.regions())?;
            }
            let wishes = Wishes {
                borders: self.options.wants_attributes(),
                label_files: self.options.paths(Kind::Labels).collect(),
                view_step: self.picture_step(),
            };
            let survey = self.survey(&hierarchy, levels, wishes)?;
            self.context.stage("Writing");
            match &self.options.save_tree {
                Some(target) => {
                    let saved = self.to_saved(hierarchy)?;
                    self.context.outputs.write(target, |path| tree_file::write(path, &saved))?;
                }
                // Its memory is free for the other outputs.
                None => drop(hierarchy),
            }
            let measured = &survey.statistics[0];
            notices::undeclared_fill(measured).into_iter().for_each(|notice| self.context.notice(notice));
            let classes = self.classify(measured)?;
            let (rasters, tables) = rayon::join(
                || self.write_rasters(first, measured, survey.view.as_ref(), classes.as_deref()),
                || self.write_tables(levels, &survey.statistics, survey.borders, classes.as_deref()),
            );
            rasters.and(tables).map(|()| self.summary(&survey.statistics))
        };
        self.context.timed(Phase::Write, || self.named(write))
    }

    /// Each level's attributes and outlines, as the tables among the outputs would hold them.
    pub fn layers(&self, hierarchy: &Hierarchy, levels: &[Labels]) -> Result<Vec<Layer>> {
        let survey = self.survey(hierarchy, levels, Wishes { borders: true, ..Wishes::default() })?;
        let classes = survey.statistics.first().map(|first| self.classify(first)).transpose()?.flatten();
        Ok(self.to_layers(levels, &survey.statistics, survey.borders, classes.as_deref()))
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
    Ok(context.outputs.check(options.files_written(), options.files_read())?)
}
