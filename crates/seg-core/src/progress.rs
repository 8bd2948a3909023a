//! Telling the caller how far the work has come.

use std::ops::ControlFlow;

use crate::Error;

/// Called often, from any thread, with the share of the work done (0 to 1). `Break` interrupts the job.
pub type Observer<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// Tells the observer what share of the work is done, and fails if it interrupts.
pub(crate) fn report(observer: Option<Observer>, done: f64) -> Result<(), Error> {
    if observer.is_some_and(|observer| observer(done).is_break()) { Err(Error::Interrupted) } else { Ok(()) }
}
