//! The whole job, from vectors to a codebook.

use std::sync::atomic::Ordering;

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::codebook::{checked_codebook, labels, to_array};
use crate::methods::gla::gla;
use crate::methods::realloc::reallocate;
use crate::methods::start::{distinct_vectors, in_order_of, random_codebook};
use crate::methods::{auto, hartigan, line};
use crate::partition::{Cells, Job};
use crate::run::Run;
use crate::search::frame::Frame;
use crate::sparse::{NARROW, Wide};
use crate::{Effort, Element, Error, MAX_MAGNITUDE, Method, Round, Settings, Vectors, nearest};

/// Whoever allows fewer steps than this wants those steps from the start, and no search.
const FEW_STEPS: usize = 10;
/// Up to so many values, one dimension is solved exactly at every effort.
const ALWAYS_EXACT: usize = 1 << 15;
/// So many vectors give the error to about 1%.
const ESTIMATED_FROM: usize = 2048;

/// A codebook, and the partition of its training vectors.
#[derive(Debug, Clone)]
pub struct Trained {
    /// One codevector a row. It has fewer rows than were asked for only if there are fewer distinct vectors.
    pub codebook: Array2<f64>,
    /// Each vector's nearest codevector. It is empty if the [settings](Settings::labels) let training skip them, and
    /// then the weights and errors are estimates.
    pub labels: Vec<u32>,
    /// Each cell's total weight: its number of vectors, if they have no weights.
    pub weights: Vec<f64>,
    /// Each cell's total squared error.
    pub distortions: Vec<f64>,
    /// The total squared error, divided by total weight × dimensions.
    pub mse: f64,
    /// How many steps of GLA ran on all the vectors.
    pub steps: usize,
    /// The error of the start, after each round, and at the end.
    pub history: Vec<Round>,
}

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
    if let Some(wide) = Wide::of(vectors)?.filter(|_| settings.method == Method::Auto) {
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
        (start, magnitude) = (Some(codebook), magnitude.max(start_magnitude));
    }
    let frame = Frame::of(vectors, magnitude);
    let job = Job { vectors, frame: &frame, run: &run };

    let distinct = distinct_vectors(vectors, settings.size.saturating_add(1));
    let has_few_values = distinct.len() / dims <= settings.size;
    let mut cells = match settings.method {
        _ if has_few_values => Cells::new(job, distinct)?,
        Method::Auto if settings.max_steps < FEW_STEPS => {
            let start = start.take().map_or_else(|| auto::draft(job, settings), Ok)?;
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
    // The paper's methods keep each codevector in its place by themselves.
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

/// The best of all codebooks, where there is one dimension and the effort allows.
fn exact_codebook(job: Job, settings: &Settings) -> Result<Option<Vec<f64>>, Error> {
    let is_hurried = matches!(settings.effort, Effort::Draft | Effort::Fast) && job.vectors.len() > ALWAYS_EXACT;
    if job.vectors.dimensions() > 1 || is_hurried { Ok(None) } else { line::best_codebook(job, settings.size) }
}

/// The partition of a finished codebook. Rounding it first saves a second pass.
fn stored_cells(job: Job, mut codebook: Vec<f64>) -> Result<Cells, Error> {
    job.vectors.round_as_stored(&mut codebook);
    let mut cells = Cells::new(job, codebook)?;
    cells.fill_empty_cells()?;
    Ok(cells)
}

/// A codebook with the figures that a few of the vectors give.
fn estimated(vectors: &Vectors, mut codebook: Vec<f64>) -> Result<Trained, Error> {
    vectors.round_as_stored(&mut codebook);
    let (rows, sample) = vectors.some(ESTIMATED_FROM);
    let scale = vectors.total_weight() / rows.iter().map(|&row| vectors.weight(row as usize)).sum::<f64>();
    let [mut weights, mut distortions] = [(); 2].map(|()| vec![0.0; codebook.len() / vectors.dimensions()]);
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

/// Trains a codebook of one dimension for each row of `values`, on all threads. `weights` has the same shape.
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
            Error::Value { row: column, value, .. } => Error::Value { row, column, value },
            other => other,
        })
    };
    (0..values.nrows()).into_par_iter().map(train_row).collect::<Vec<_>>().into_iter().collect()
}

impl Vectors<'_> {
    /// [`memory_needed`] for these vectors, which is less if they are wide and sparse.
    pub fn memory_to_train(&self, settings: &Settings) -> u64 {
        if self.sparse.is_none() || self.dimensions() <= NARROW || settings.method != Method::Auto {
            return memory_needed(self.len(), self.dimensions(), settings);
        }
        // The codebook is held up to four times in f64, and each vector has a few numbers.
        (32 * self.dimensions() as u64).saturating_mul(settings.size.min(self.len()) as u64) + 64 * self.len() as u64
    }
}

/// About how many bytes training takes at its peak, beyond the vectors themselves.
pub fn memory_needed(vectors: usize, dimensions: usize, settings: &Settings) -> u64 {
    let size = settings.size.min(vectors);
    let sampled = if settings.method == Method::Auto {
        auto::largest_sample(settings.effort, size, vectors, dimensions)
    } else {
        0
    };
    // A vector has its label and bounds, twice during a trial, and its label again in the result.
    let of_vectors = 28.0 * vectors as f64;
    // A sampled one has its f32 copy, its weight, its row, and a place in two cells' lists.
    let of_sample = sampled as f64 * (4 * dimensions + 32) as f64;
    // A codevector is held about ten times over, in tallies and trials.
    let of_codebook = size as f64 * (80 * dimensions) as f64;
    let bytes = of_vectors + of_sample + of_codebook;
    bytes as u64
}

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
