//! What another machine must know to work on one window of a job.

use std::path::PathBuf;

use seg_core::Settings;
use seg_core::tiles::{Outcome, Step, Task};
use serde::{Deserialize, Serialize};
use vqseg_io::raster::Layout;

use super::Options;
use super::open::open;
use crate::scene::{Array, Opener, held};
use crate::{Context, Result};

/// How a job reads its arrays and merges them. Nothing is left to decide.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Errand {
    /// The options that name what merging reads.
    options: Options,
    settings: Settings<'static>,
}

impl Errand {
    /// The errand for a job, if all that its merging reads is arrays on the picture's own grid.
    pub(super) fn of(options: &Options, settings: &Settings<'static>, arrays: &[Array], grid: &Layout) -> Option<Self> {
        let mut options = Options { measures: Vec::new(), ..options.clone() };
        options.files().written.into_iter().for_each(|path| path.clear());
        let is_on_grid = |name: &PathBuf| {
            held(arrays, name, grid.is_volume())
                .is_some_and(|array| grid.repeats_of(&array.description.layout) == Some([1, 1]))
        };
        options.files_read().iter().all(is_on_grid).then(|| Self { options, settings: settings.clone() })
    }

    /// The names of the arrays that [`run`](Self::run) needs.
    pub fn names(&self) -> Vec<PathBuf> {
        self.options.files_read()
    }

    /// Does one task of a step. Each of the `arrays` holds just the task's window.
    pub fn run(&self, step: &Step, task: &Task, arrays: &[Array]) -> Result<Outcome> {
        let inputs = open(&self.options, &self.options.reading, Opener { arrays, context: &Context::default() })?;
        let piece = inputs.read(&inputs.shape().whole())?;
        Ok(step.run(task, &piece.picture()?, &self.settings)?)
    }
}
