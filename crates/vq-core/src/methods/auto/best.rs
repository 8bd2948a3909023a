//! `Effort::Best`: small random rounds, which may go a little uphill.

use fastrand::Rng;

use super::rounds::Reallocation;
use super::sample::Sample;
use super::schedule::{MAX_SWEEPS, OVERHEAD};
use super::search::Search;
use crate::partition::Cells;
use crate::{Error, Settings};

/// The work is that of so many sweeps of the sample, or for a small job of so many passes over the data.
const SWEEPS: usize = 500;
const PASSES: u64 = 4000;
const SMALL_PASS: u64 = 1 << 24;
/// Under a time limit, the best codebook is tried on all the data after the work of so many passes.
const PASSES_AN_OFFER: u64 = 10;
/// A round moves up to one codevector in so many. Small rounds succeed more often.
const ROUND_ONE_IN: usize = 64;
const ROUND: Reallocation = Reallocation { count: 1, noise: 1.5, tolerance: 2e-5 };
/// On average, a round is kept if it adds less than this share of one cell's error.
const UPHILL: f64 = 0.01;

/// The exact result is only ever replaced by a better one, at points that do not depend on the clock, so more time
/// never gives a worse codebook.
pub(super) fn keep_searching(cells: &mut Cells, settings: &Settings, rng: &mut Rng) -> Result<(), Error> {
    let job = cells.job;
    let size = cells.size();
    let sample = Sample::by_importance(cells, usize::MAX, rng);
    let mut search = Search::following(cells, &sample);
    search.split_up_to(size, rng)?;
    search.settle(1e-6, MAX_SWEEPS)?;
    let mut held = search.duplicate();
    let mut best = search.duplicate();
    let pass = (job.vectors.len() * (size + OVERHEAD * OVERHEAD) * (sample.dims + OVERHEAD)) as u64;
    let sweep = sample.len() * (search.reach() + OVERHEAD) * (sample.dims + OVERHEAD);
    let budget = ((SWEEPS * sweep) as u64).max(PASSES * pass.min(SMALL_PASS));
    let mut offered = f64::INFINITY;
    let mut next_offer = 0;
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
            offered = best.distortion();
            next_offer = search.work + PASSES_AN_OFFER * pass;
        }
        if done >= 1.0 {
            return Ok(());
        }
        job.run.advance(done)?;
        let count = rng.usize(1..=(size / ROUND_ONE_IN).max(2).min(size));
        let whole = search.reallocate(Reallocation { count, ..ROUND }, rng)?;
        let uphill = UPHILL / size as f64 * -(1.0 - rng.f64()).ln();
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
