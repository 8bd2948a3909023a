//! Estimates of the memory that training takes.

use crate::methods::auto::schedule::largest_sample;
use crate::{Method, Settings};

/// About how many bytes training takes at its peak, beyond the vectors themselves.
pub fn memory_needed(vectors: usize, dimensions: usize, settings: &Settings) -> u64 {
    let size = settings.size.min(vectors);
    let sampled =
        if settings.method == Method::Auto { largest_sample(settings.effort, size, vectors, dimensions) } else { 0 };
    // A vector has its label and bounds, twice during a trial, and its label again in the result.
    let of_vectors = 28.0 * vectors as f64;
    // A sampled vector has its f32 copy, its weight, its row, and a place in two cells' lists.
    let of_sample = sampled as f64 * (4 * dimensions + 32) as f64;
    // A codevector is held about ten times over, in tallies and trials.
    let of_codebook = size as f64 * (80 * dimensions) as f64;
    let bytes = of_vectors + of_sample + of_codebook;
    bytes as u64
}

/// [`memory_needed`] for the default method on wide sparse vectors.
pub(crate) fn memory_needed_if_wide(vectors: usize, dimensions: usize, settings: &Settings) -> u64 {
    let size = settings.size.min(vectors);
    // The codebook is held up to four times in f64, and each vector has a few numbers.
    let of_codebook = (32 * dimensions as u64).saturating_mul(size as u64);
    of_codebook + 64 * vectors as u64
}
