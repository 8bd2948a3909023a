//! One run's clock, history and link to its observer.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::time::{Duration, Instant};

use crate::Error;

/// A function that is called often, from any thread, with the share of the work done (0 to 1). Returning `Break`
/// interrupts the job.
pub type Observer<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// The error at one moment of training.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Round {
    /// Time since training began.
    pub seconds: f64,
    /// Mean squared error. While [`Method::Auto`](crate::Method::Auto) works on a sample, it is the sample's.
    pub mse: f64,
}

/// The state that all threads of one job share.
pub(crate) struct Run<'a> {
    began: Instant,
    time_limit: Option<Duration>,
    observer: Option<Observer<'a>>,
    /// The largest share of the work that has been reported, so that progress never goes back.
    done: Mutex<f64>,
    history: Mutex<Vec<Round>>,
    /// How many steps of GLA there have been.
    pub steps: AtomicUsize,
}

impl<'a> Run<'a> {
    pub fn new(time_limit: Option<Duration>, observer: Option<Observer<'a>>) -> Self {
        let (done, history, steps) = Default::default();
        Self { began: Instant::now(), time_limit, observer, done, history, steps }
    }

    pub fn out_of_time(&self) -> bool {
        self.share_of_time().is_some_and(|share| share >= 1.0)
    }

    /// The share of the time limit that has passed, or `None` without a limit.
    pub fn share_of_time(&self) -> Option<f64> {
        self.time_limit.map(|limit| self.began.elapsed().as_secs_f64() / limit.as_secs_f64().max(1e-9))
    }

    /// Tells the observer that at least `share` of the work is done.
    pub fn advance(&self, share: f64) -> Result<(), Error> {
        let Some(observer) = self.observer else { return Ok(()) };
        let done = self.done.lock().map_or(share, |mut done| {
            *done = done.max(share).min(1.0);
            *done
        });
        if observer(done).is_break() { Err(Error::Interrupted) } else { Ok(()) }
    }

    /// Gives the observer a chance to interrupt.
    pub fn check(&self) -> Result<(), Error> {
        self.advance(0.0)
    }

    /// Adds the present error to the history.
    pub fn record(&self, mse: f64) {
        if let Ok(mut history) = self.history.lock() {
            history.push(Round { seconds: self.began.elapsed().as_secs_f64(), mse });
        }
    }

    pub fn into_history(self) -> Vec<Round> {
        self.history.into_inner().expect("nothing panics while the history is locked")
    }
}
