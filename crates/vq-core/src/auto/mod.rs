//! The default method: the paper's reallocation, carried further.
//!
//! It starts by splitting ([`split`]), settles by moving single vectors ([`moves`]) among neighbouring cells
//! ([`link`]), and reallocates many codevectors a round ([`rounds`]). All that is approximate and in f32, on a sample
//! where the data is large ([`sample`]). Exact GLA steps on all the data end it.

mod best;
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
use self::rounds::Reallocation;
use self::sample::Sample;
pub(crate) use self::schedule::largest_sample;
use self::schedule::{ATTEMPTS, FEW_CELLS, Stage, stages};
use self::search::Search;
use crate::cells::{Cells, Job, put_on_sphere};
use crate::gla::gla;
use crate::realloc::reallocate;
use crate::{Effort, Error, Settings};

/// A codebook, and its error on the sample.
type Outcome = (Vec<f64>, f64);

pub(crate) fn train<'a>(job: Job<'a>, settings: &Settings, start: Option<Vec<f64>>) -> Result<Cells<'a>, Error> {
    let (size, mut rng) = (settings.size, Rng::with_seed(settings.seed));
    let (mut first, mut second) = stages(settings.effort, size, job.vectors.len(), job.vectors.dimensions());
    if is_light(job, settings) {
        (first.vectors, first.tolerance, second) = (first.vectors.max(128 * size), 2e-3, None);
    }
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
            // An error far above the sample's means heavy tails, which only a sample that favours far vectors sees.
            let for_tails = (cells.tally.mse() > 1.5 * sample_mse).then_some(Stage { worthwhile: 2e-2, ..first });
            (cells, second.or(for_tails).filter(|_| !is_whole))
        }
    };
    cells.fill_empty_cells()?;
    job.run.advance(0.4)?;
    if let Some(stage) = second.filter(|_| size > 1 && !job.run.out_of_time()) {
        let sample = Sample::by_importance(&cells, stage.vectors, &mut rng);
        let (codebook, _) = improve(Search::following(&cells, &sample), size, stage, &mut rng, Search::record)?;
        drop(sample);
        cells.partition(codebook)?;
    }
    finish(&mut cells, settings)?;
    if settings.effort == Effort::Best && size > 1 {
        keep_searching(&mut cells, settings, &mut rng)?;
    }
    Ok(cells)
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
    let (job, condensed) = (search.job, search.condensed());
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
    search.settle(stage.tolerance, 100)?;
    record(&search);
    let mut best = search.duplicate();
    let (mut count, mut shortfalls) = (size.div_ceil(6), 0);
    while size > 1 && !run.out_of_time() && (shortfalls < stage.patience || search.work < stage.least_work) {
        let mut noise = 0.0;
        if shortfalls >= stage.patience {
            (count, noise) = (rng.usize(1..=size.div_ceil(3)), 16.0);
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
            (count, shortfalls) = (count.div_ceil(if gain > 0.0 { 2 } else { 4 }), shortfalls + 1);
        }
    }
    Ok((best.codebook(size), best.mse()))
}

/// Exact steps on all the data.
fn finish(cells: &mut Cells, settings: &Settings) -> Result<(), Error> {
    cells.job.run.record(cells.tally.mse());
    let by_angle = cells.job.vectors.by_angle;
    if !by_angle && (settings.effort == Effort::Fast || is_light(cells.job, settings)) {
        cells.last_step()?;
    } else {
        gla(cells, 20, if by_angle || cells.size() > FEW_CELLS { 2e-4 } else { 3e-5 }, |_, _| Ok(()))?;
    }
    if f32_blurs_cells(cells) {
        gla(cells, settings.max_steps, 1e-6, |_, _| Ok(()))?;
        reallocate(cells, &Settings { tolerance: 1e-6, ..*settings })?;
    }
    Ok(())
}

/// Whether some cells are so tight and so far from the rest that the f32 search could not see into them.
fn f32_blurs_cells(cells: &Cells) -> bool {
    let blur = |cell: usize| {
        let tally = &cells.tally.cells[cell];
        let rounding = cells.job.frame.squared_norm(cells.codevector(cell)) * f64::from(f32::EPSILON).powi(2);
        tally.distortion.min(tally.weight * rounding)
    };
    (0..cells.size()).map(blur).sum::<f64>() > 1e-2 * cells.tally.distortion()
}
