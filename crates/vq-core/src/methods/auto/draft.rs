//! `Effort::Draft`: splitting and a few sweeps on a small sample, which is enough for a search index.

use fastrand::Rng;

use super::moves::settle;
use super::sample::Sample;
use super::schedule::DRAFT_VECTORS_A_CELL;
use super::search::Search;
use super::split::split_up_to;
use crate::partition::Job;
use crate::{Error, Settings};

/// The fewest vectors in the sample. A small codebook gains from more vectors at little cost.
const LEAST_SAMPLE: usize = 4096;
/// How many sweeps follow the splitting. More lower the error a little, and slow the draft.
const SWEEPS: usize = 3;

/// Trains a draft's codebook, without a pass over all the vectors to label them.
pub(crate) fn draft(job: Job, settings: &Settings) -> Result<Vec<f64>, Error> {
    let mut rng = Rng::with_seed(settings.seed);
    let sample = Sample::by_weight(job, (DRAFT_VECTORS_A_CELL * settings.size).max(LEAST_SAMPLE), &mut rng);
    let mut search = Search::undivided(job, &sample);
    // A search index scans whole cells, so large cells cost it more than their error shows.
    search.evenness = 1.0;
    split_up_to(&mut search, settings.size, &mut rng)?;
    search.record();
    job.run.advance(0.3)?;
    settle(&mut search, 0.0, SWEEPS)?;
    search.record();
    Ok(job.on_sphere(search.codebook(settings.size)))
}
