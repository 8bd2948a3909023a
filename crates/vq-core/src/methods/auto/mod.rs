//! The default method: the paper's reallocation, carried further.
//!
//! It starts by splitting ([`split`]), settles by moving single vectors ([`moves`]) among neighbouring cells
//! ([`link`]), and reallocates many codevectors a round ([`rounds`]). All that is approximate and in f32, on a sample
//! where the data is large ([`sample`]). Exact GLA steps on all the data end it.

mod best;
mod draft;
mod gaps;
mod link;
mod moves;
mod rounds;
mod sample;
mod scan;
mod schedule;
mod search;
mod split;

use fastrand::Rng;
use rayon::prelude::*;

use self::best::keep_searching;
pub(crate) use self::draft::draft;
use self::gaps::Gaps;
use self::rounds::Reallocation;
use self::sample::Sample;
pub(crate) use self::schedule::largest_sample;
use self::schedule::{ATTEMPTS, FEW_CELLS, MAX_SWEEPS, Stage, stages};
use self::search::Search;
use crate::methods::gla::gla;
use crate::partition::{Cells, Job, put_on_sphere};
use crate::search::frame::Frame;
use crate::{Effort, Error, Settings};

/// An error this many times the sample's means heavy tails, which only a sample that favours far vectors sees.
const HEAVY_TAILS: f64 = 1.5;
/// The first round moves one codevector in so many, and a random round at most one in the second figure.
const FIRST_ROUND_ONE_IN: usize = 6;
const RANDOM_ROUND_ONE_IN: usize = 3;
/// With this much noise, a round's choice of cells is nearly all chance.
const RANDOM_NOISE: f64 = 16.0;
/// The exact steps at the end: the most, and the share of the error that one must gain in a large and a small codebook.
const LAST_STEPS: usize = 20;
const LAST_TOLERANCE: [f64; 2] = [2e-4, 3e-5];

/// A codebook, and its error on the sample.
type Outcome = (Vec<f64>, f64);

pub(crate) fn train<'a>(job: Job<'a>, settings: &Settings, start: Option<Vec<f64>>) -> Result<Cells<'a>, Error> {
    let size = settings.size;
    let mut rng = Rng::with_seed(settings.seed);
    let (mut first, mut second) = stages(settings.effort, size, job.vectors.len(), job.vectors.dimensions());
    if is_light(job, settings) {
        first = first.alone(size);
        second = None;
    }
    let is_given = start.is_some();
    let (mut cells, second) = match start {
        Some(start) => (Cells::new(job, start)?, second.or(Some(first))),
        None => {
            // A sample that would leave little out is not worth a second stage.
            let count = if job.vectors.len() < 2 * first.vectors { usize::MAX } else { first.vectors };
            let sample = Sample::by_weight(job, count, &mut rng);
            let search = Search::undivided(job, &sample);
            let (best, is_whole) = match first.condensed_to {
                Some(cells) => (best_arrangement(search, cells, size, first, &mut rng)?, false),
                None => (improve(search, size, first, &mut rng, Search::record)?, sample.is_whole),
            };
            let (codebook, sample_mse) = best;
            drop(sample);
            let cells = Cells::new(job, on_sphere(job, codebook))?;
            let for_tails = (cells.tally.mse() > HEAVY_TAILS * sample_mse).then_some(first.for_tails());
            (cells, second.or(for_tails).filter(|_| !is_whole))
        }
    };
    cells.fill_empty_cells()?;
    if let Some(gaps) = Gaps::of(&cells) {
        return train_across(&gaps, cells, settings, is_given);
    }
    job.run.advance(0.4)?;
    if let Some(stage) = second.filter(|_| size > 1 && !job.run.out_of_time()) {
        let sample = Sample::by_importance(&cells, stage.vectors, &mut rng);
        let (codebook, _) = improve(Search::following(&cells, &sample), size, stage, &mut rng, Search::record)?;
        drop(sample);
        cells.partition(codebook)?;
        // A far vector that the first sample missed may have hidden the gaps.
        if let Some(gaps) = Gaps::of(&cells) {
            return train_across(&gaps, cells, settings, true);
        }
    }
    finish(&mut cells, settings)?;
    if settings.effort == Effort::Best && size > 1 {
        keep_searching(&mut cells, settings, &mut rng)?;
    }
    Ok(cells)
}

/// Trains again with the gaps closed, from these cells or from nothing.
fn train_across<'a>(gaps: &Gaps, cells: Cells<'a>, settings: &Settings, goes_on: bool) -> Result<Cells<'a>, Error> {
    let close = |values: &mut [f64]| gaps.close(values);
    let vectors = cells.job.vectors.changed(&close);
    let frame = Frame::of(&vectors, vectors.check_values()?);
    let mut start = cells.codebook.clone();
    gaps.close(&mut start);
    let job = Job { vectors: &vectors, frame: &frame, run: cells.job.run };
    let mut codebook = train(job, settings, goes_on.then_some(start))?.codebook;
    gaps.reopen(&mut codebook);
    let mut trial = Cells::new(cells.job, codebook)?;
    trial.fill_empty_cells()?;
    Ok(if trial.tally.distortion() <= cells.tally.distortion() { trial } else { cells })
}

/// Condenses the sample into small cells, and takes the best of several searches on those.
fn best_arrangement(
    mut search: Search,
    cells: usize,
    size: usize,
    stage: Stage,
    rng: &mut Rng,
) -> Result<Outcome, Error> {
    search.split_up_to(cells, rng)?;
    let job = search.job;
    let condensed = search.condensed();
    let attempt = |mut rng: Rng| improve(Search::undivided(job, &condensed), size, stage, &mut rng, |_| ());
    let rngs: Vec<Rng> = (0..ATTEMPTS).map(|_| rng.fork()).collect();
    rngs.into_par_iter()
        .map(attempt)
        .try_reduce(|| (Vec::new(), f64::INFINITY), |a, b| Ok(if a.1 <= b.1 { a } else { b }))
}

/// A product quantiser trains many codebooks. At normal effort each gets one stage, for 1% more error in a quarter of
/// the time.
fn is_light(job: Job, settings: &Settings) -> bool {
    job.vectors.is_subspace && settings.effort == Effort::Normal && settings.size > FEW_CELLS
}

fn on_sphere(job: Job, mut codebook: Vec<f64>) -> Vec<f64> {
    if job.vectors.by_angle {
        let any_direction = job.vectors.gather(&[0]).repeat(codebook.len() / job.vectors.dimensions());
        put_on_sphere(&mut codebook, &any_direction, job.vectors.dimensions());
    }
    codebook
}

/// Brings the search up to `size` cells, settles them, and reallocates while that pays.
fn improve<'a>(
    mut search: Search<'a>,
    size: usize,
    stage: Stage,
    rng: &mut Rng,
    record: fn(&Search<'a>),
) -> Result<Outcome, Error> {
    let run = search.job.run;
    search.split_up_to(size, rng)?;
    record(&search);
    search.settle(stage.tolerance, MAX_SWEEPS)?;
    record(&search);
    let mut best = search.duplicate();
    let mut count = size.div_ceil(FIRST_ROUND_ONE_IN);
    let mut shortfalls = 0;
    while size > 1 && !run.out_of_time() && (shortfalls < stage.patience || search.work < stage.least_work) {
        let mut noise = 0.0;
        if shortfalls >= stage.patience {
            count = rng.usize(1..=size.div_ceil(RANDOM_ROUND_ONE_IN));
            noise = RANDOM_NOISE;
        }
        let whole = search.reallocate(Reallocation { count, noise, tolerance: stage.tolerance }, rng)?;
        let gain = if whole { 1.0 - search.distortion() / best.distortion() } else { 0.0 };
        if gain > 0.0 {
            best.copy_from(&search);
            record(&best);
        } else {
            search.copy_from(&best);
        }
        if gain < stage.worthwhile || gain.is_nan() {
            // A small gain halves the next round, and none quarters it.
            count = count.div_ceil(if gain > 0.0 { 2 } else { 4 });
            shortfalls += 1;
        }
    }
    Ok((best.codebook(size), best.mse()))
}

/// Exact steps on all the data.
fn finish(cells: &mut Cells, settings: &Settings) -> Result<(), Error> {
    cells.job.run.record(cells.tally.mse());
    let by_angle = cells.job.vectors.by_angle;
    if !by_angle && (matches!(settings.effort, Effort::Draft | Effort::Fast) || is_light(cells.job, settings)) {
        return cells.last_step();
    }
    let is_small = !by_angle && cells.size() <= FEW_CELLS;
    let tolerance = LAST_TOLERANCE[usize::from(is_small)].max(settings.tolerance);
    gla(cells, LAST_STEPS.min(settings.max_steps), tolerance, |_, _| Ok(()))
}
