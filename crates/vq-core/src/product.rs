//! Product quantisers: one codebook for each run of dimensions.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, Array3, ArrayView1, ArrayView3};
use rayon::prelude::*;

use crate::search::kernel::across::Transposed;
use crate::{Codebook, Error, Settings, Trained, Vectors, train};

/// The fewest codes that one task finds. A few vectors then stay on one thread, where smaller tasks would cost more to
/// hand out than to do.
const VECTORS_A_TASK: usize = 2048;
/// The most values in a subspace that are scored vector by vector. For more, the block kernel is quicker.
const FEW_VALUES: usize = 256;
/// The most vectors for which subspaces are trained side by side. That keeps the threads busier, but holds the working
/// memory of several subspaces at once.
const MOST_SIDE_BY_SIDE: usize = 1 << 20;

/// A product quantiser, and the codes of its training vectors.
#[derive(Debug, Clone)]
pub struct ProductQuantizer {
    /// The codevectors, in the shape (subspaces, size, dimensions / subspaces). Repeats fill up a subspace with too few
    /// distinct vectors.
    pub codebooks: Array3<f64>,
    /// Each vector's label in each subspace, in the shape (vectors, subspaces).
    pub codes: Array2<u32>,
    /// The total squared error, divided by total weight × dimensions.
    pub mse: f64,
    /// The fewest distinct codevectors in any subspace.
    pub distinct: usize,
}

/// Trains a codebook for each of `subspaces` equal runs of dimensions. The subspaces share the time limit.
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
        let trained = train(&part, &Settings { time_limit, labels: true, ..settings.observed(&observer) });
        done.fetch_add(1, Ordering::Relaxed);
        trained
    };
    // Subspaces that are trained side by side could not share a time limit fairly.
    let all: Vec<_> = if time_limit.is_none() && vectors.len() <= MOST_SIDE_BY_SIDE {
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

/// A product quantiser's codebooks, checked and packed once, to be searched often and from any thread.
#[derive(Debug)]
pub struct ProductCodebook {
    subspaces: Vec<Codebook>,
    /// The codebooks laid out for searching a few vectors, or `None` if f32 does not hold their values.
    transposed: Option<Vec<Transposed>>,
}

impl ProductCodebook {
    /// Prepares codebooks of the shape (subspaces, size, dimensions / subspaces).
    pub fn new(codebooks: ArrayView3<f64>) -> Result<Self, Error> {
        Ok(Self {
            subspaces: codebooks.outer_iter().map(Codebook::new).collect::<Result<_, _>>()?,
            transposed: codebooks.outer_iter().map(Transposed::of).collect(),
        })
    }

    /// Each vector's codes, as (vectors, subspaces), and the total squared error.
    pub fn assign(&self, vectors: &Vectors) -> Result<(Array2<u32>, f64), Error> {
        let assign: Search = |codebook, part| codebook.assign(part).map(|found| (found.labels, found.distortion));
        self.search(vectors, self.checked_width(vectors)?, assign)
    }

    /// Like [`assign`](Self::assign), but quicker, since the error is not added up.
    pub fn nearest(&self, vectors: &Vectors) -> Result<Array2<u32>, Error> {
        let width = self.checked_width(vectors)?;
        if let Some(codes) = self.codes_of_few(vectors, width) {
            return Ok(codes);
        }
        let nearest: Search = |codebook, part| Ok((codebook.nearest(part, None)?, 0.0));
        let (codes, _) = self.search(vectors, width, nearest)?;
        Ok(codes)
    }

    /// The shortcut for a few queries. Returns `None` for more vectors, for a close call, and for values that f32 does
    /// not hold, all of which need the usual search.
    fn codes_of_few(&self, vectors: &Vectors, width: usize) -> Option<Array2<u32>> {
        let transposed = self.transposed.as_ref().filter(|_| vectors.len() * width <= FEW_VALUES)?;
        let values = vectors.gather(&(0..vectors.len() as u32).collect::<Vec<_>>());
        let rounded: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        // Unlike `all`, a fold has no early exit, so the compiler can vectorise it.
        if !values.iter().zip(&rounded).fold(true, |all, (&value, &rounded)| all & (f64::from(rounded) == value)) {
            return None;
        }
        let mut codes = vec![0; vectors.len() * transposed.len()];
        dispatch!(Level::new(), simd => {
            // One subspace is searched at a time, so that its codebook stays in the first cache.
            for (subspace, codebook) in transposed.iter().enumerate() {
                for at in (subspace..codes.len()).step_by(transposed.len()) {
                    codes[at] = codebook.nearest(simd, &rounded[at * width..][..width])?;
                }
            }
            Some(())
        })?;
        let shape = (vectors.len(), transposed.len());
        Some(Array2::from_shape_vec(shape, codes).expect("the codes were allocated in this shape"))
    }

    fn checked_width(&self, vectors: &Vectors) -> Result<usize, Error> {
        let dimensions = self.subspaces.iter().map(Codebook::dimensions).sum();
        if dimensions != vectors.dimensions() {
            return Err(Error::CodebookDimensions { codebook: dimensions, vectors: vectors.dimensions() });
        }
        subspace_width(vectors, self.subspaces.len())
    }

    fn search(&self, vectors: &Vectors, width: usize, search: Search) -> Result<(Array2<u32>, f64), Error> {
        let search = |(index, codebook)| search(codebook, &vectors.subspace(index * width..(index + 1) * width));
        let subspaces = self.subspaces.par_iter().enumerate().with_min_len(VECTORS_A_TASK.div_ceil(vectors.len()));
        let mut codes = Array2::zeros((vectors.len(), self.subspaces.len()));
        let mut distortion = 0.0;
        for (mut column, found) in codes.columns_mut().into_iter().zip(subspaces.map(search).collect::<Vec<_>>()) {
            let (labels, error) = found?;
            column.assign(&ArrayView1::from(&labels));
            distortion += error;
        }
        Ok((codes, distortion))
    }
}

/// A search of one subspace, which returns the labels and their total squared error.
type Search = fn(&Codebook, &Vectors) -> Result<(Vec<u32>, f64), Error>;

/// [`ProductCodebook::assign`], for codebooks that are used once.
pub fn assign_product(vectors: &Vectors, codebooks: ArrayView3<f64>) -> Result<(Array2<u32>, f64), Error> {
    ProductCodebook::new(codebooks)?.assign(vectors)
}

/// Checks that the vectors suit a product quantiser, and returns the dimensions of one subspace.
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
