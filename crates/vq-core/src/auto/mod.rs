//! The default method: the paper's reallocation, carried further.
//!
//! It starts by splitting ([`split`]), settles by moving single vectors ([`moves`]) among neighbouring cells
//! ([`link`]), and reallocates many codevectors a round ([`rounds`]). All that is approximate and in f32, on a sample
//! where the data is large ([`sample`]). Exact GLA steps on all the data end it.

mod link;
mod moves;
mod rounds;
mod sample;
mod search;
mod split;

use fastrand::Rng;

use self::rounds::Reallocation;
use self::sample::Sample;
use self::search::Search;
use crate::cells::{Cells, Job, put_on_sphere};
use crate::gla::gla;
use crate::realloc::reallocate;
use crate::{Effort, Error, Settings};

/// Up to this size a codebook counts as small.
const FEW_CELLS: usize = 32;
/// The work that a round costs beyond its multiplications.
const ROUND_OVERHEAD: u64 = 1 << 18;

/// How hard one sample is searched.
#[derive(Clone, Copy)]
struct Stage {
    /// The size of the sample.
    vectors: usize,
    /// Settling ends when a sweep gains less than this share of the error.
    tolerance: f64,
    /// A round that gains less than this share halves the number of codevectors that the next one moves.
    worthwhile: f64,
    /// How many rounds may fall short of that.
    patience: usize,
    /// Random rounds follow until this much work is done, which lets small jobs try other arrangements.
    least_work: u64,
}

/// The first stage works on a small sample, and the second, if the first left vectors out, on a large one.
fn stages(effort: Effort, size: usize, count: usize, dims: usize) -> (Stage, Option<Stage>) {
    let vectors = (size * (8 * dims).clamp(48, 256)).max(4096);
    if effort == Effort::Fast {
        // Sweeps gain less in many dimensions, where most of the error is beyond any codebook's reach.
        let tolerance = if dims > 32 { 5e-4 } else { 3e-3 };
        return (Stage { vectors, tolerance, worthwhile: 1.0, patience: 1, least_work: 0 }, None);
    }
    let large =
        Stage { vectors: (size * 1024).max(1 << 16), tolerance: 1e-4, worthwhile: 1e-3, patience: 2, least_work: 0 };
    if size > FEW_CELLS {
        let first = Stage {
            vectors,
            tolerance: if dims > 32 { 5e-4 } else { 1.5e-3 },
            worthwhile: 1.5e-2,
            patience: 1,
            least_work: 0,
        };
        return (first, Some(large));
    }
    // A few large cells creep to their places, and their arrangements differ little in error.
    let least_work = (9 * size.min(8) * count.min(1 << 15) * (size + 8) * (dims + 8).min(32)) as u64;
    let first =
        Stage { vectors: (count / 16).clamp(4096, 16384), tolerance: 3e-4, worthwhile: 1e-3, patience: 1, least_work };
    (first, Some(Stage { tolerance: 2e-5, patience: 1, ..large }))
}

pub(crate) fn largest_sample(effort: Effort, size: usize, count: usize, dims: usize) -> usize {
    let (first, second) = stages(effort, size, count, dims);
    if effort == Effort::Best {
        count
    } else {
        count.min((2 * first.vectors).max(second.map_or(0, |stage| stage.vectors)))
    }
}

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
            let sample = Sample::by_weight(
                job,
                if job.vectors.len() < 2 * first.vectors { usize::MAX } else { first.vectors },
                &mut rng,
            );
            let (codebook, sample_mse) = improve(Search::undivided(job, &sample), size, first, &mut rng)?;
            let is_whole = sample.is_whole;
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
        let (codebook, _) = improve(Search::following(&cells, &sample), size, stage, &mut rng)?;
        drop(sample);
        cells.partition(codebook)?;
    }
    finish(&mut cells, settings)?;
    if settings.effort == Effort::Best && size > 1 {
        keep_searching(&mut cells, settings, &mut rng)?;
    }
    Ok(cells)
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

/// Brings the search up to `size` cells, settles them, and reallocates while that pays. Returns the codebook and its
/// error on the sample.
fn improve(mut search: Search, size: usize, stage: Stage, rng: &mut Rng) -> Result<(Vec<f64>, f64), Error> {
    let run = search.job.run;
    search.split_up_to(size, rng)?;
    search.record();
    search.settle(stage.tolerance, 100)?;
    search.record();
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
            best.record();
        } else {
            search.copy_from(&best);
        }
        if gain < stage.worthwhile || gain.is_nan() {
            (count, shortfalls) = (count.div_ceil(if gain > 0.0 { 2 } else { 4 }), shortfalls + 1);
        }
        search.work += ROUND_OVERHEAD;
    }
    Ok((best.codebook(size), best.mse()))
}

/// Exact steps on all the data.
fn finish(cells: &mut Cells, settings: &Settings) -> Result<(), Error> {
    cells.job.run.record(cells.tally.mse());
    let (steps, tolerance) = match settings.effort {
        _ if cells.job.vectors.by_angle => (20, 2e-4),
        _ if is_light(cells.job, settings) => (1, 0.0),
        Effort::Fast => (1, 0.0),
        Effort::Normal | Effort::Best => (20, if cells.size() > FEW_CELLS { 2e-4 } else { 3e-5 }),
    };
    gla(cells, steps, tolerance, |_, _| Ok(()))?;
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

/// `Effort::Best`: small random rounds, which may go a little uphill. The exact result is only ever replaced by a
/// better one, at points that do not depend on the clock, so more time never gives a worse codebook.
fn keep_searching(cells: &mut Cells, settings: &Settings, rng: &mut Rng) -> Result<(), Error> {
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
        search.work += ROUND_OVERHEAD;
    }
}
