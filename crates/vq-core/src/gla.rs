//! The generalised Lloyd algorithm.

use crate::Error;
use crate::cells::Cells;

/// Alternates the codebook step and the partition step until the error falls by no more than the share `tolerance`.
/// `report` sees the cells after each step.
pub(crate) fn gla(
    cells: &mut Cells,
    max_steps: usize,
    tolerance: f64,
    mut report: impl FnMut(&Cells, usize) -> Result<(), Error>,
) -> Result<(), Error> {
    for step in 0..max_steps {
        if cells.is_settled() || (step > 0 && cells.job.run.out_of_time()) {
            break;
        }
        let before = cells.tally.distortion();
        cells.step()?;
        report(cells, step)?;
        if before - cells.tally.distortion() <= tolerance * before {
            break;
        }
    }
    Ok(())
}
