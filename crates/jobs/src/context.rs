//! What every job works with.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use vqseg_io::Notice;
use vqseg_io::output::Outputs;

use crate::Result;

/// Hears of a job while it runs, from any thread.
pub trait Reporter: Sync {
    /// A stage begins. With `has_progress`, it will tell how far it has come.
    fn stage(&self, _name: &'static str, _has_progress: bool) {}

    /// The share `done` of the stage is finished. `Break` interrupts the job.
    fn progress(&self, _done: f64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// There is something that the user should know.
    fn notice(&self, _notice: &Notice) {}
}

impl Reporter for () {}

/// The parts into which a job's time is divided.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub enum Phase {
    Read,
    Compute,
    Write,
}

/// A job's link to its caller. The default replaces no file and reports to nobody.
pub struct Context<'a> {
    pub(crate) outputs: Arc<Outputs>,
    reporter: &'a dyn Reporter,
    seconds: Mutex<[f64; 3]>,
    notices: Mutex<Vec<Notice>>,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self::new(false, &())
    }
}

impl fmt::Debug for Context<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Context").field("outputs", &self.outputs).finish_non_exhaustive()
    }
}

impl<'a> Context<'a> {
    /// With `overwrite`, existing files other than inputs may be replaced.
    pub fn new(overwrite: bool, reporter: &'a dyn Reporter) -> Self {
        Self { outputs: Outputs::new(overwrite).into(), reporter, seconds: Mutex::default(), notices: Mutex::default() }
    }

    /// A context that stages its outputs with this one, but keeps its notices and progress to itself.
    pub(crate) fn silent(&self) -> Context<'static> {
        Context { outputs: Arc::clone(&self.outputs), ..Context::default() }
    }

    /// The files that are being written.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// All notices so far.
    pub fn notices(&self) -> Vec<Notice> {
        lock(&self.notices).clone()
    }

    /// The time spent in a phase so far.
    pub fn seconds(&self, phase: Phase) -> f64 {
        lock(&self.seconds)[phase as usize]
    }

    /// Runs `work`, and then moves its outputs into place, or deletes them if it failed.
    pub fn deliver<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = work().and_then(|result| Ok(self.outputs.commit().map(|()| result)?));
        self.outputs.abandon(|| result)
    }

    pub(crate) fn timed<T>(&self, phase: Phase, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        lock(&self.seconds)[phase as usize] += began.elapsed().as_secs_f64();
        result
    }

    pub(crate) fn stage(&self, name: &'static str) {
        self.reporter.stage(name, false);
    }

    /// Begins a stage, and returns the observer of its progress.
    pub(crate) fn progress(&self, name: &'static str) -> impl Fn(f64) -> ControlFlow<()> + Sync + use<'_> {
        self.reporter.stage(name, true);
        |done| self.reporter.progress(done)
    }

    /// Records a notice, and passes it on to the reporter.
    pub fn notice(&self, notice: Notice) {
        self.reporter.notice(&notice);
        lock(&self.notices).push(notice);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
