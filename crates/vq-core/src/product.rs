//! Product quantisers: one codebook for each run of dimensions.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, Array3, ArrayView1, ArrayView3};
use rayon::prelude::*;

use crate::{Error, Settings, Trained, Vectors, assign, train};

/// A product quantiser, and the codes of its training vectors.
#[derive(Debug, Clone)]
pub struct ProductQuantizer {
    /// (subspaces, size, dimensions / subspaces). Repeats fill up a subspace with too few distinct vectors.
    pub codebooks: Array3<f64>,
    /// (vectors, subspaces).
    pub codes: Array2<u32>,
    /// The total squared error, divided by total weight × dimensions.
    pub mse: f64,
    /// The fewest distinct codevectors in any subspace.
    pub distinct: usize,
}

/// Trains a codebook for each of `subspaces` equal runs of dimensions. They share the time limit.
pub fn train_product(vectors: &Vectors, subspaces: usize, settings: &Settings) -> Result<ProductQuantizer, Error> {
    let width = subspace_width(vectors, subspaces)?;
    if settings.start.is_some() {
        return Err(Error::ProductWith("a given start"));
    }
    if settings.size > 1 << 16 {
        return Err(Error::ProductWith("more than 65536 codevectors"));
    }
    let done = AtomicUsize::new(0);
    let observer = |_: f64| {
        let share = done.load(Ordering::Relaxed) as f64 / subspaces as f64;
        settings.observer.map_or(ControlFlow::Continue(()), |observer| observer(share))
    };
    let time_limit = settings.time_limit.map(|limit| limit / subspaces as u32);
    let train_one = |subspace: usize| {
        let part = vectors.subspace(subspace * width..(subspace + 1) * width);
        let trained = train(&part, &Settings { time_limit, ..settings.observed(&observer) });
        done.fetch_add(1, Ordering::Relaxed);
        trained
    };
    // Small codebooks keep the threads busier side by side, but then they could not share a time limit fairly.
    let all: Vec<_> = if time_limit.is_none() && vectors.len() <= 1 << 20 {
        (0..subspaces).into_par_iter().map(train_one).collect()
    } else {
        (0..subspaces).map(train_one).collect()
    };
    let all: Vec<Trained> = all.into_iter().collect::<Result<_, _>>()?;
    let codevector = |(subspace, row, dim): (usize, usize, usize)| {
        all[subspace].codebook[[row % all[subspace].codebook.nrows(), dim]]
    };
    Ok(ProductQuantizer {
        codebooks: Array3::from_shape_fn((subspaces, settings.size, width), codevector),
        codes: Array2::from_shape_fn((vectors.len(), subspaces), |(row, subspace)| all[subspace].labels[row]),
        mse: all.iter().map(|trained| trained.mse).sum::<f64>() / subspaces as f64,
        distinct: all.iter().map(|trained| trained.codebook.nrows()).min().unwrap_or(0),
    })
}

/// Each vector's codes, as (vectors, subspaces), and the total squared error.
pub fn assign_product(vectors: &Vectors, codebooks: ArrayView3<f64>) -> Result<(Array2<u32>, f64), Error> {
    let (subspaces, _, width) = codebooks.dim();
    if subspaces * width != vectors.dimensions() {
        return Err(Error::CodebookDimensions { codebook: subspaces * width, vectors: vectors.dimensions() });
    }
    subspace_width(vectors, subspaces)?;
    let mut codes = Array2::zeros((vectors.len(), subspaces));
    let mut distortion = 0.0;
    for (subspace, codebook) in codebooks.outer_iter().enumerate() {
        let assignment = assign(&vectors.subspace(subspace * width..(subspace + 1) * width), codebook)?;
        codes.column_mut(subspace).assign(&ArrayView1::from(&assignment.labels));
        distortion += assignment.distortion;
    }
    Ok((codes, distortion))
}

fn subspace_width(vectors: &Vectors, subspaces: usize) -> Result<usize, Error> {
    vectors.check_shape()?;
    let dimensions = vectors.dimensions();
    if vectors.by_angle {
        return Err(Error::ProductWith("comparing by angle"));
    }
    if subspaces == 0 || !dimensions.is_multiple_of(subspaces) {
        return Err(Error::Subspaces { dimensions, subspaces });
    }
    Ok(dimensions / subspaces)
}
