//! `Effort::Best`: small random rounds, which may go a little uphill.

use fastrand::Rng;

use super::moves::settle;
use super::rounds::{Reallocation, reallocate};
use super::sample::Sample;
use super::schedule::{MAX_SWEEPS, OVERHEAD};
use super::search::Search;
use super::split::split_up_to;
use crate::partition::Cells;
use crate::{Error, Settings};

/// The budget of work without a time limit, in sweeps of the sample. More lower the error a little, and take longer.
const SWEEPS: usize = 500;
/// The least budget of work, in passes over the data, so that a small job gets many rounds.
const PASSES: u64 = 4000;
/// The most work that one of the [`PASSES`] counts for, so that they do not prolong a large job.
const SMALL_PASS: u64 = 1 << 24;
/// The work between two trials of the best codebook on all the data under a time limit, in passes. Rarer trials leave
/// more time for the search, but more of its last gains are lost when the time is up.
const PASSES_AN_OFFER: u64 = 10;
/// A round moves up to one codevector in `ROUND_ONE_IN`. Smaller rounds succeed more often, and gain less.
const ROUND_ONE_IN: usize = 64;
/// The [noise](Reallocation::noise) of a round. More tries a wider choice of cells, and fails more often.
const NOISE: f64 = 1.5;
/// The [tolerance](Reallocation::tolerance) of a round. A smaller one shows smaller gains, and takes more sweeps.
const TOLERANCE: f64 = 2e-5;
/// The mean rise in error that a round may cause and still be kept, as a share of one cell's error. More escapes deeper
/// minima, and strays further from the best codebook.
const UPHILL: f64 = 0.01;

/// Runs random rounds until the time or the budget of work is used up. `cells` is only ever replaced by a better
/// partition, at points that do not depend on the clock, so more time never gives a worse codebook.
pub(super) fn keep_searching(cells: &mut Cells, settings: &Settings, rng: &mut Rng) -> Result<(), Error> {
    let job = cells.job;
    let size = cells.size();
    let sample = Sample::by_importance(cells, usize::MAX, rng);
    let mut search = Search::following(cells, &sample);
    split_up_to(&mut search, size, rng)?;
    settle(&mut search, 1e-6, MAX_SWEEPS)?;
    // A failed round goes back to `held`, which may lie a little uphill of `best`.
    let mut held = search.duplicate();
    let mut best = search.duplicate();
    let pass = (job.vectors.len() * (size + OVERHEAD * OVERHEAD) * (sample.dims + OVERHEAD)) as u64;
    let sweep = sample.len() * (search.most_neighbours() + OVERHEAD) * (sample.dims + OVERHEAD);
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
        let kept_size = reallocate(&mut search, Reallocation { count, noise: NOISE, tolerance: TOLERANCE }, rng)?;
        // The allowed rise is drawn from an exponential distribution, as in simulated annealing.
        let uphill = UPHILL / size as f64 * -(1.0 - rng.f64()).ln();
        if kept_size && search.distortion() < held.distortion() * (1.0 + uphill) {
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
