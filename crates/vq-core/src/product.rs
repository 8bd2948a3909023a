//! Product quantisers: one codebook for each run of dimensions.

use ndarray::{Array2, Array3, ArrayView1, ArrayView3, Axis};

use crate::{Error, Settings, Vectors, assign, train};

/// A product quantiser, and the codes of its training vectors.
#[derive(Debug, Clone)]
pub struct ProductQuantiser {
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
pub fn train_product(vectors: &Vectors, subspaces: usize, settings: &Settings) -> Result<ProductQuantiser, Error> {
    let width = subspace_width(vectors, subspaces)?;
    if settings.start.is_some() {
        return Err(Error::ProductWith("a given start"));
    }
    let mut quantiser = ProductQuantiser {
        codebooks: Array3::zeros((subspaces, settings.size, width)),
        codes: Array2::zeros((vectors.len(), subspaces)),
        mse: 0.0,
        distinct: settings.size,
    };
    for subspace in 0..subspaces {
        let observer = |done: f64| {
            let done = (subspace as f64 + done) / subspaces as f64;
            settings.observer.map_or(std::ops::ControlFlow::Continue(()), |observer| observer(done))
        };
        let time_limit = settings.time_limit.map(|limit| limit / subspaces as u32);
        let part = vectors.subspace(subspace * width..(subspace + 1) * width);
        let trained = train(&part, &Settings { time_limit, observer: Some(&observer), start: None, ..*settings })?;
        quantiser.codebooks.index_axis_mut(Axis(0), subspace).assign(&trained.padded_codebook(settings.size));
        quantiser.codes.column_mut(subspace).assign(&ArrayView1::from(&trained.labels));
        quantiser.mse += trained.mse / subspaces as f64;
        quantiser.distinct = quantiser.distinct.min(trained.codebook.nrows());
    }
    Ok(quantiser)
}

/// Each vector's codes, as (vectors, subspaces), and the total squared error.
pub fn assign_product(vectors: &Vectors, codebooks: ArrayView3<f64>) -> Result<(Array2<u32>, f64), Error> {
    let (subspaces, _, width) = codebooks.dim();
    if subspaces * width != vectors.dimensions() {
        return Err(Error::CodebookDimensions { codebook: subspaces * width, vectors: vectors.dimensions() });
    }
    subspace_width(vectors, subspaces)?;
    let (mut codes, mut distortion) = (Array2::zeros((vectors.len(), subspaces)), 0.0);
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
