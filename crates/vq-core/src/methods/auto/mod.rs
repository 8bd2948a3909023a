//! The default method: the paper's reallocation, carried further.
//!
//! The search starts by splitting ([`split`]), settles by moving single vectors ([`moves`]) among neighbouring cells
//! ([`link`]), and reallocates many codevectors a round ([`rounds`]). The search is approximate and in f32, on a sample
//! where the data is large ([`sample`]). Exact steps of GLA on all the data follow.

mod best;
mod draft;
mod gaps;
mod group;
mod link;
mod moves;
mod rounds;
mod sample;
mod scan;
pub(crate) mod schedule;
mod search;
mod split;

use fastrand::Rng;
use rayon::prelude::*;

use self::best::keep_searching;
pub(crate) use self::draft::draft;
use self::gaps::Gaps;
use self::moves::settle;
use self::rounds::{Reallocation, reallocate};
use self::sample::Sample;

use self::schedule::{ATTEMPTS, FEW_CELLS, MAX_SWEEPS, Stage, stages};
use self::search::Search;
use self::split::split_up_to;
use crate::methods::gla::gla;
use crate::partition::{Cells, Job};
use crate::search::frame::Frame;
use crate::{Effort, Error, Settings};

/// The ratio of the error on all vectors to the sample's that shows heavy tails, and so earns a second stage that
/// favours far vectors. A lower ratio misses fewer tails, and spends that stage more often.
const HEAVY_TAILS: f64 = 1.5;
/// The first round moves one codevector in `FIRST_ROUND_ONE_IN`. A larger round gains more if it succeeds, and fails
/// more often.
const FIRST_ROUND_ONE_IN: usize = 6;
/// A random round moves at most one codevector in `RANDOM_ROUND_ONE_IN`. A larger round reaches arrangements that are
/// further away, and takes longer to settle.
const RANDOM_ROUND_ONE_IN: usize = 3;
/// The [noise](Reallocation::noise) of a random round, which leaves its choice of cells nearly all to chance.
const RANDOM_NOISE: f64 = 16.0;
/// The most exact steps at the end. Each gains less than the one before, and reads all the vectors.
const LAST_STEPS: usize = 20;
/// The share of the error that an exact step must gain for another to follow. A smaller share takes more steps.
const LAST_TOLERANCE: f64 = 2e-4;
/// [`LAST_TOLERANCE`] for a small codebook, whose steps are cheap and whose few large cells creep to their places.
const LAST_TOLERANCE_IF_SMALL: f64 = 3e-5;

/// A codebook, and its error on the sample.
type Outcome = (Vec<f64>, f64);

/// Searches a small sample, or takes the given start; then searches a large sample; and ends with exact steps.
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
        // A given start takes the place of the first stage, but is searched even at an effort that has only one.
        Some(start) => (Cells::new(job, start)?, Some(second.unwrap_or(first))),
        None => first_stage(job, size, first, second, &mut rng)?,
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

/// Searches from one undivided cell. Returns the partition of all the vectors, and the stage that should follow, which
/// may differ from the `planned` one.
fn first_stage<'a>(
    job: Job<'a>,
    size: usize,
    stage: Stage,
    planned: Option<Stage>,
    rng: &mut Rng,
) -> Result<(Cells<'a>, Option<Stage>), Error> {
    // A sample that would leave little out takes all the vectors, which saves a second stage.
    let count = if job.vectors.len() < 2 * stage.vectors { usize::MAX } else { stage.vectors };
    let sample = Sample::by_weight(job, count, rng);
    let saw_every_vector = sample.is_whole && stage.condensed_to.is_none();
    let search = Search::undivided(job, &sample);
    let (codebook, sample_mse) = match stage.condensed_to {
        Some(cells) => best_arrangement(search, cells, size, stage, rng)?,
        None => improve(search, size, stage, rng, Search::record)?,
    };
    drop(sample);
    let cells = Cells::new(job, job.on_sphere(codebook))?;
    if saw_every_vector {
        return Ok((cells, None));
    }
    let has_heavy_tails = cells.tally.mse() > HEAVY_TAILS * sample_mse;
    if planned.is_none() && has_heavy_tails {
        return Ok((cells, Some(stage.for_tails())));
    }
    Ok((cells, planned))
}

/// Trains again with the gaps closed, and returns the better of the result and `cells`. With `goes_on`, training starts
/// from the codebook of `cells`, and otherwise from nothing.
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

/// Condenses the sample into `cells` small cells, and takes the best of several searches on their centroids.
fn best_arrangement(
    mut search: Search,
    cells: usize,
    size: usize,
    stage: Stage,
    rng: &mut Rng,
) -> Result<Outcome, Error> {
    split_up_to(&mut search, cells, rng)?;
    let job = search.job;
    let condensed = search.condensed();
    let attempt = |mut rng: Rng| improve(Search::undivided(job, &condensed), size, stage, &mut rng, |_| ());
    let rngs: Vec<Rng> = (0..ATTEMPTS).map(|_| rng.fork()).collect();
    rngs.into_par_iter()
        .map(attempt)
        .try_reduce(|| (Vec::new(), f64::INFINITY), |a, b| Ok(if a.1 <= b.1 { a } else { b }))
}

/// Whether the codebook gets only one stage at normal effort. A product quantiser trains many codebooks, and one stage
/// gives 1% more error in a quarter of the time.
fn is_light(job: Job, settings: &Settings) -> bool {
    job.vectors.is_subspace && settings.effort == Effort::Normal && settings.size > FEW_CELLS
}

/// Brings the search up to `size` cells, settles them, and reallocates while that pays. `record` sees each improvement.
fn improve<'a>(
    mut search: Search<'a>,
    size: usize,
    stage: Stage,
    rng: &mut Rng,
    record: fn(&Search<'a>),
) -> Result<Outcome, Error> {
    let run = search.job.run;
    split_up_to(&mut search, size, rng)?;
    record(&search);
    settle(&mut search, stage.tolerance, MAX_SWEEPS)?;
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
        let kept_size = reallocate(&mut search, Reallocation { count, noise, tolerance: stage.tolerance }, rng)?;
        let gain = if kept_size { 1.0 - search.distortion() / best.distortion() } else { 0.0 };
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

/// Ends training with exact steps of GLA on all the data.
fn finish(cells: &mut Cells, settings: &Settings) -> Result<(), Error> {
    cells.job.run.record(cells.tally.mse());
    let by_angle = cells.job.vectors.by_angle;
    if !by_angle && (matches!(settings.effort, Effort::Draft | Effort::Fast) || is_light(cells.job, settings)) {
        return cells.last_step();
    }
    let is_small = !by_angle && cells.size() <= FEW_CELLS;
    let usual = if is_small { LAST_TOLERANCE_IF_SMALL } else { LAST_TOLERANCE };
    let tolerance = usual.max(settings.tolerance);
    gla(cells, LAST_STEPS.min(settings.max_steps), tolerance, |_, _| Ok(()))
}
