//! The generalised Lloyd algorithm.

use std::sync::atomic::Ordering;

use crate::Error;
use crate::partition::Cells;

/// A codebook with the partition that it makes.
pub(crate) trait Partition {
    type Error;

    fn distortion(&self) -> f64;

    /// Whether another step is worth taking, once `steps` steps are done.
    fn may_step(&self, steps: usize) -> bool;

    /// The codebook step, then the partition step.
    fn step(&mut self) -> Result<(), Self::Error>;
}

/// Alternates the codebook step and the partition step until the error falls by no more than the share `tolerance`.
/// `report` sees the cells after each step.
pub(crate) fn gla<P: Partition>(
    cells: &mut P,
    max_steps: usize,
    tolerance: f64,
    mut report: impl FnMut(&P, usize) -> Result<(), P::Error>,
) -> Result<(), P::Error> {
    for step in 0..max_steps {
        if !cells.may_step(step) {
            break;
        }
        let before = cells.distortion();
        cells.step()?;
        report(cells, step)?;
        if before - cells.distortion() <= tolerance * before {
            break;
        }
    }
    Ok(())
}

impl Partition for Cells<'_> {
    type Error = Error;

    fn distortion(&self) -> f64 {
        self.tally.distortion()
    }

    fn may_step(&self, steps: usize) -> bool {
        !self.is_settled() && (steps == 0 || !self.job.run.out_of_time())
    }

    fn step(&mut self) -> Result<(), Error> {
        self.job.run.steps.fetch_add(1, Ordering::Relaxed);
        Cells::step(self)
    }
}
