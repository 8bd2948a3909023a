//! The whole job, from vectors to a codebook.

use ndarray::Array2;

use crate::codebook::{checked_codebook, labels, to_array};
use crate::methods::auto;
use crate::methods::gla::gla;
use crate::methods::realloc::reallocate;
use crate::methods::start::{distinct_vectors, in_order_of, random_codebook};
use crate::partition::{Cells, Job};
use crate::run::Run;
use crate::search::frame::Frame;
use crate::{Error, MAX_MAGNITUDE, Method, Round, Settings, Vectors};

/// A codebook, and the partition of its training vectors.
#[derive(Debug, Clone)]
pub struct Trained {
    /// One codevector a row. It has fewer rows than were asked for only if there are fewer distinct vectors.
    pub codebook: Array2<f64>,
    /// Each vector's nearest codevector.
    pub labels: Vec<u32>,
    /// Each cell's total weight: its number of vectors, if they have no weights.
    pub weights: Vec<f64>,
    /// Each cell's total squared error.
    pub distortions: Vec<f64>,
    /// The total squared error, divided by total weight × dimensions.
    pub mse: f64,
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
    vectors.check_shape()?;
    if settings.size == 0 {
        return Err(Error::NoCodevectors);
    }
    let dims = vectors.dimensions();
    let mut magnitude = vectors.check_values()?;
    if magnitude > 0.0 && magnitude < MAX_MAGNITUDE.recip() {
        return Err(Error::TooSmall(magnitude));
    }
    let mut start = None;
    if let Some(given) = settings.start {
        if given.nrows() != settings.size {
            return Err(Error::StartSize { start: given.nrows(), size: settings.size });
        }
        let (codebook, start_magnitude) = checked_codebook(vectors, given)?;
        (start, magnitude) = (Some(codebook), magnitude.max(start_magnitude));
    }
    let frame = Frame::of(vectors, magnitude);
    let job = Job { vectors, frame: &frame, run: &run };

    let distinct = distinct_vectors(vectors, settings.size.saturating_add(1));
    let has_few_values = distinct.len() / dims <= settings.size;
    let mut cells = match settings.method {
        _ if has_few_values => Cells::new(job, distinct)?,
        Method::Auto => auto::train(job, settings, start.clone())?,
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
        history: run.into_history(),
    })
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
    let share = if settings.method == Method::Gla { 1.0 } else { 0.5 };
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
