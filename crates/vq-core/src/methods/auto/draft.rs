//! `Effort::Draft`: splitting and a few sweeps on a small sample, which is enough for a search index.

use fastrand::Rng;

use super::on_sphere;
use super::sample::Sample;
use super::search::Search;
use crate::partition::Job;
use crate::{Error, Settings};

/// With n vectors, chance adds about 1/n to a cell's error.
pub(super) const VECTORS_A_CELL: usize = 56;
const LEAST_SAMPLE: usize = 4096;
const SWEEPS: usize = 3;

pub(crate) fn draft(job: Job, settings: &Settings) -> Result<Vec<f64>, Error> {
    let mut rng = Rng::with_seed(settings.seed);
    let sample = Sample::by_weight(job, (VECTORS_A_CELL * settings.size).max(LEAST_SAMPLE), &mut rng);
    let mut search = Search::undivided(job, &sample);
    // An index scans whole lists, so long ones cost it more than their error shows.
    search.evenness = 1.0;
    search.split_up_to(settings.size, &mut rng)?;
    search.record();
    job.run.advance(0.3)?;
    search.settle(0.0, SWEEPS)?;
    search.record();
    Ok(on_sphere(job, search.codebook(settings.size)))
}
