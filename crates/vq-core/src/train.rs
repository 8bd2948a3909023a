//! The whole job, from vectors to a codebook.

use std::sync::atomic::Ordering;

use ndarray::{ArrayView2, Axis};
use rayon::prelude::*;

use crate::codebook::{checked_codebook, labels};
use crate::methods::gla::gla;
use crate::methods::realloc::reallocate;
use crate::methods::start::{distinct_vectors, in_order_of, random_codebook};
use crate::methods::{auto, hartigan, line};
use crate::partition::{Cells, Job};
use crate::run::Run;
use crate::search::frame::Frame;
use crate::values::to_array;
use crate::wide::Wide;
use crate::{Effort, Element, Error, MAX_MAGNITUDE, Method, Settings, Trained, Vectors, nearest};

/// A `max_steps` below this number is taken as a wish for plain steps of GLA, so the default method skips its search.
const FEW_STEPS: usize = 10;
/// The most values of one dimension that are solved exactly even at a low effort. For more, a sample is quicker.
const ALWAYS_EXACT: usize = 1 << 15;
/// How many vectors estimate the error when no labels are wanted. They give it to about 1%, and more would slow a
/// draft.
const ESTIMATED_FROM: usize = 2048;

/// Trains a codebook. See the [crate's example](crate).
pub fn train(vectors: &Vectors, settings: &Settings) -> Result<Trained, Error> {
    // From outside the pool, each of the many short parallel steps would have to wake a thread and wait for it.
    rayon::scope(|_| train_in_pool(vectors, settings))
}

fn train_in_pool(vectors: &Vectors, settings: &Settings) -> Result<Trained, Error> {
    let run = Run::new(settings.time_limit, settings.observer);
    if settings.size == 0 {
        return Err(Error::NoCodevectors);
    }
    if let Some(given) = settings.start.filter(|given| given.nrows() != settings.size) {
        return Err(Error::StartSize { start: given.nrows(), size: settings.size });
    }
    let wide = Wide::of(vectors)?;
    if let (Some(wide), Method::Auto) = (wide, settings.method) {
        let start = settings.start.map(|start| checked_codebook(vectors, start)).transpose()?;
        let start = start.map(|(values, _)| to_array(&values, vectors.dimensions()));
        return hartigan::train(&wide, settings, start.as_ref().map(|start| start.view()), run);
    }
    vectors.check_shape()?;
    let dims = vectors.dimensions();
    let mut magnitude = vectors.check_values()?;
    if magnitude > 0.0 && magnitude < MAX_MAGNITUDE.recip() {
        return Err(Error::TooSmall(magnitude));
    }
    let mut start = None;
    if let Some(given) = settings.start {
        let (codebook, start_magnitude) = checked_codebook(vectors, given)?;
        start = Some(codebook);
        magnitude = magnitude.max(start_magnitude);
    }
    let frame = Frame::of(vectors, magnitude);
    let job = Job { vectors, frame: &frame, run: &run };

    let distinct = distinct_vectors(vectors, settings.size.saturating_add(1));
    let has_few_values = distinct.len() / dims <= settings.size;
    let mut cells = match settings.method {
        _ if has_few_values => Cells::new(job, distinct)?,
        Method::Auto if settings.max_steps < FEW_STEPS => {
            let start = match start.take() {
                Some(given) => given,
                None => auto::draft(job, settings)?,
            };
            train_as_in_the_paper(job, settings, Some(start))?
        }
        Method::Auto => match exact_codebook(job, settings)? {
            Some(codebook) => stored_cells(job, codebook)?,
            None if settings.effort == Effort::Draft && start.is_none() => {
                let codebook = auto::draft(job, settings)?;
                if !settings.labels && vectors.len() > 2 * ESTIMATED_FROM {
                    let estimate = estimated(vectors, codebook)?;
                    return Ok(Trained { history: run.into_history(), ..estimate });
                }
                stored_cells(job, codebook)?
            }
            None => auto::train(job, settings, start.clone())?,
        },
        Method::Gla | Method::Realloc => train_as_in_the_paper(job, settings, start.take())?,
    };
    // Cells keep their numbers from a given start. Plain GLA does so by itself, and has taken `start` by now.
    if let Some(start) = start.filter(|_| cells.size() == settings.size) {
        cells.partition(in_order_of(&start, &cells.codebook, dims)?)?;
    }
    if vectors.fits_f32 {
        cells.round_to_f32()?;
    }
    let Cells { codebook, nearest, tally, .. } = cells;
    run.record(tally.mse());
    run.advance(1.0)?;
    Ok(Trained {
        codebook: to_array(&codebook, dims),
        labels: labels(&nearest),
        weights: tally.cells.iter().map(|cell| cell.weight).collect(),
        distortions: tally.cells.iter().map(|cell| cell.distortion).collect(),
        mse: tally.mse(),
        steps: run.steps.load(Ordering::Relaxed),
        history: run.into_history(),
    })
}

/// The codebook of least error, or `None` unless there is one dimension and the effort allows solving it exactly.
fn exact_codebook(job: Job, settings: &Settings) -> Result<Option<Vec<f64>>, Error> {
    let is_hurried = matches!(settings.effort, Effort::Draft | Effort::Fast) && job.vectors.len() > ALWAYS_EXACT;
    if job.vectors.dimensions() > 1 || is_hurried { Ok(None) } else { line::best_codebook(job, settings.size) }
}

/// The partition of a finished codebook. The codebook is first rounded as it will be stored, which saves a second pass.
fn stored_cells(job: Job, mut codebook: Vec<f64>) -> Result<Cells, Error> {
    job.vectors.round_as_stored(&mut codebook);
    let mut cells = Cells::new(job, codebook)?;
    cells.fill_empty_cells()?;
    Ok(cells)
}

/// A result without labels, whose weights and errors are estimated from a sample of the vectors.
fn estimated(vectors: &Vectors, mut codebook: Vec<f64>) -> Result<Trained, Error> {
    vectors.round_as_stored(&mut codebook);
    let (rows, sample) = vectors.some(ESTIMATED_FROM);
    let scale = vectors.total_weight() / rows.iter().map(|&row| vectors.weight(row as usize)).sum::<f64>();
    let size = codebook.len() / vectors.dimensions();
    let mut weights = vec![0.0; size];
    let mut distortions = vec![0.0; size];
    let codebook = to_array(&codebook, vectors.dimensions());
    let labels = nearest(&Vectors::new(sample.view()), codebook.view(), None)?;
    for ((row, vector), label) in rows.into_iter().zip(sample.outer_iter()).zip(labels) {
        let weight = scale * vectors.weight(row as usize);
        weights[label as usize] += weight;
        distortions[label as usize] += weight * (&vector - &codebook.row(label as usize)).pow2().sum();
    }
    let mse = distortions.iter().sum::<f64>() / (vectors.total_weight() * vectors.dimensions() as f64);
    Ok(Trained { codebook, labels: Vec::new(), weights, distortions, mse, steps: 0, history: Vec::new() })
}

/// Trains a codebook of one dimension for each row of `values`, on all threads. `weights` must have the shape of
/// `values`.
pub fn train_each_row<T: Element>(
    values: ArrayView2<T>,
    weights: Option<ArrayView2<f64>>,
    settings: &Settings,
) -> Result<Vec<Trained>, Error> {
    if let Some(weights) = weights.filter(|weights| weights.dim() != values.dim()) {
        return Err(Error::WeightCount { weights: weights.len(), vectors: values.len() });
    }
    let train_row = |row: usize| {
        let weights = weights.map(|weights| weights.row(row).to_vec());
        let vectors = Vectors::new(values.row(row).insert_axis(Axis(1)));
        let vectors = if let Some(weights) = &weights { vectors.weighted(weights) } else { vectors };
        train(&vectors, settings).map_err(|error| match error {
            // A row of `values` was trained on as a column, so the error's row is the caller's column.
            Error::Value { row: column, value, .. } => Error::Value { row, column, value },
            other => other,
        })
    };
    // All results are gathered first, so that the error is that of the first bad row, whatever the thread count.
    let results: Vec<_> = (0..values.nrows()).into_par_iter().map(train_row).collect();
    results.into_iter().collect()
}

/// Runs GLA from `start` or from random vectors, and then reallocates if the method says so.
fn train_as_in_the_paper<'a>(job: Job<'a>, settings: &Settings, start: Option<Vec<f64>>) -> Result<Cells<'a>, Error> {
    let start = start.unwrap_or_else(|| random_codebook(job.vectors, settings.size, settings.seed));
    let mut cells = Cells::new(job, start)?;
    job.run.record(cells.tally.mse());
    cells.fill_empty_cells()?;
    let share = if settings.method == Method::Realloc { 0.5 } else { 1.0 };
    gla(&mut cells, settings.max_steps, settings.tolerance, |cells, step| {
        job.run.record(cells.tally.mse());
        // The number of steps is unknown, so progress only approaches its end.
        job.run.advance(share * step as f64 / (step as f64 + 20.0))
    })?;
    if settings.method == Method::Realloc {
        reallocate(&mut cells, settings)?;
    }
    Ok(cells)
}
