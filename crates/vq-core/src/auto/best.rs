//! `Effort::Best`: small random rounds, which may go a little uphill.

use fastrand::Rng;

use super::rounds::Reallocation;
use super::sample::Sample;
use super::search::Search;
use crate::cells::Cells;
use crate::{Error, Settings};

/// The exact result is only ever replaced by a better one, at points that do not depend on the clock, so more time
/// never gives a worse codebook.
pub(super) fn keep_searching(cells: &mut Cells, settings: &Settings, rng: &mut Rng) -> Result<(), Error> {
    let (job, size) = (cells.job, cells.size());
    let sample = Sample::by_importance(cells, usize::MAX, rng);
    let mut search = Search::following(cells, &sample);
    search.split_up_to(size, rng)?;
    search.settle(1e-6, 100)?;
    let (mut held, mut best) = (search.duplicate(), search.duplicate());
    let pass = (job.vectors.len() * (size + 64) * (sample.dims + 8)) as u64;
    let budget = (500 * (sample.len() * (search.reach() + 8) * (sample.dims + 8)) as u64).max(4000 * pass.min(1 << 24));
    let (mut offered, mut next_offer) = (f64::INFINITY, 0);
    loop {
        let done = job.run.share_of_time().unwrap_or(search.work as f64 / budget as f64);
        let is_due = if settings.time_limit.is_some() { done < 1.0 && search.work >= next_offer } else { done >= 1.0 };
        if is_due && best.distortion() < offered {
            let mut trial = cells.clone();
            trial.partition(best.codebook(size))?;
            trial.step()?;
            if trial.tally.distortion() < cells.tally.distortion() {
                *cells = trial;
            }
            (offered, next_offer) = (best.distortion(), search.work + 10 * pass);
        }
        if done >= 1.0 {
            return Ok(());
        }
        job.run.advance(done)?;
        let count = rng.usize(1..=(size / 64).max(2).min(size));
        let whole = search.reallocate(Reallocation { count, noise: 1.5, tolerance: 2e-5 }, rng)?;
        let uphill = 0.01 / size as f64 * -(1.0 - rng.f64()).ln();
        if whole && search.distortion() < held.distortion() * (1.0 + uphill) {
            held.copy_from(&search);
            if search.distortion() < best.distortion() * (1.0 - 1e-7) {
                best.copy_from(&search);
                best.record();
            }
        } else {
            search.copy_from(&held);
        }
    }
}
