//! A weighted sample of bounded size that stands for any number of vectors.
//!
//! The summary is a priority sample (Duffield, Lund and Thorup, 2007). A vector's claim to be kept is its weight,
//! raised by its squared distance from the mean of its part, so that far vectors are not missed.

use fastrand::Rng;
use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::search::arithmetic::exact_distance;
use crate::vectors::BATCHES_A_TASK;
use crate::{Effort, Error, Settings, Vectors};

/// How many vectors a summary holds for each codevector, where [`MOST_VALUES`] allows. More place the codevectors
/// better, and take more memory and time.
const VECTORS_A_CELL: usize = 512;
/// How many vectors a summary holds for each codevector of a draft, which would not sample many more.
const DRAFT_VECTORS_A_CELL: usize = 64;
/// The fewest vectors for each codevector, even beyond [`MOST_VALUES`]. Fewer would fit the codebook to chance.
const LEAST_VECTORS_A_CELL: usize = 32;
/// The smallest capacity, where [`MOST_VALUES`] allows. A small codebook gains from more vectors at little cost.
const LEAST_VECTORS: usize = 1 << 17;
/// The most values in a summary, which bounds its memory when vectors are long.
const MOST_VALUES: usize = 40 << 20;
/// How many of a part's vectors give its mean. The mean only shapes the claims, so a rough one is enough.
const TYPICAL: usize = 256;

/// Vectors from many parts, each of which is read once.
///
/// ```
/// use vq_core::ndarray::Array2;
/// use vq_core::{Settings, Summary, Vectors, train};
///
/// let settings = Settings::new(2);
/// let mut summary = Summary::new(Summary::capacity_for(&settings, 3), settings.seed);
/// for value in [1_u8, 9, 1] {
///     summary.add(&Vectors::new(Array2::from_elem((100, 3), value).view()))?;
/// }
/// assert_eq!(train(&summary.vectors(), &settings)?.weights, [200.0, 100.0]);
/// # Ok::<(), vq_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Summary {
    capacity: usize,
    rng: Rng,
    dims: usize,
    by_angle: bool,
    /// The values are in `narrow` for as long as f32 holds them all, and then in `wide`.
    narrow: Vec<f32>,
    wide: Vec<f64>,
    kept: Vec<Kept>,
    /// The priority that a vector must exceed to be kept.
    threshold: f64,
    /// The weight that each kept vector stands for.
    weights: Vec<f64>,
}

/// What a summary knows of a vector beside its values.
#[derive(Debug, Clone, Copy)]
struct Kept {
    weight: f64,
    /// The vector's weight, raised by its distance from the mean. See [`claims`].
    claim: f64,
    /// The claim, divided by a random number between 0 and 1.
    priority: f64,
}

impl Summary {
    /// How many vectors are enough to train with the given settings.
    pub fn capacity_for(settings: &Settings, dimensions: usize) -> usize {
        let a_cell = if settings.effort == Effort::Draft { DRAFT_VECTORS_A_CELL } else { VECTORS_A_CELL };
        let wanted = settings.size.saturating_mul(a_cell).max(LEAST_VECTORS);
        let affordable = MOST_VALUES / dimensions.max(1);
        let needed = settings.size.saturating_mul(LEAST_VECTORS_A_CELL);
        wanted.min(affordable).max(needed)
    }

    /// An empty summary, which keeps every vector until there are more than `capacity`.
    pub fn new(capacity: usize, seed: u64) -> Self {
        let (narrow, wide, kept, weights) = Default::default();
        let rng = Rng::with_seed(seed);
        Self { capacity, rng, dims: 0, by_angle: false, narrow, wide, kept, threshold: 0.0, weights }
    }

    /// Takes in one more part, which may have no vectors or no weight.
    pub fn add(&mut self, part: &Vectors) -> Result<(), Error> {
        match part.check_shape() {
            Err(Error::NoVectors | Error::NoWeight) => return Ok(()),
            checked => checked?,
        }
        if self.dims != 0 && self.dims != part.dimensions() {
            return Err(Error::PartDimensions { before: self.dims, part: part.dimensions() });
        }
        let claims = claims(part)?;
        (self.dims, self.by_angle) = (part.dimensions(), part.by_angle);
        let draw = |(row, claim): (usize, f64)| {
            (row as u32, Kept { weight: part.weight(row), claim, priority: claim / (1.0 - self.rng.f64()) })
        };
        let threshold = self.threshold;
        let mut drawn: Vec<_> =
            claims.into_iter().enumerate().map(draw).filter(|new| new.1.priority > threshold).collect();
        if self.kept.len() + drawn.len() > self.capacity {
            self.make_room(drawn.iter().map(|(_, new)| new.priority));
            drawn.retain(|(_, new)| new.priority > self.threshold);
        }

        let is_wide = !part.fits_f32 || !self.wide.is_empty();
        if is_wide {
            self.wide.extend(std::mem::take(&mut self.narrow).into_iter().map(f64::from));
        }
        for batch in drawn.chunks(part.batch()) {
            let values = part.gather(&batch.iter().map(|&(row, _)| row).collect::<Vec<_>>());
            let most = self.capacity.saturating_mul(self.dims);
            match is_wide {
                true => extend_within(&mut self.wide, values.into_iter(), most),
                false => extend_within(&mut self.narrow, values.into_iter().map(|value| value as f32), most),
            }
            self.kept.extend(batch.iter().map(|&(_, new)| new));
        }
        // A vector that was kept by chance also stands for the vectors that chance left out.
        let stands_for = |kept: &Kept| kept.weight * (self.threshold / kept.claim).max(1.0);
        self.weights.extend(self.kept[self.weights.len()..].iter().map(stands_for));
        Ok(())
    }

    /// Raises the threshold until an eighth of the room is free, so that the values move only now and then.
    fn make_room(&mut self, coming: impl Iterator<Item = f64>) {
        let mut priorities: Vec<f64> = self.kept.iter().map(|kept| kept.priority).chain(coming).collect();
        let staying = self.capacity - self.capacity / 8;
        let (_, first_to_go, _) = priorities.select_nth_unstable_by(staying, |a, b| b.total_cmp(a));
        self.threshold = *first_to_go;
        let stays: Vec<bool> = self.kept.iter().map(|kept| kept.priority > self.threshold).collect();
        retain_rows(&mut self.narrow, self.dims, &stays);
        retain_rows(&mut self.wide, self.dims, &stays);
        retain_rows(&mut self.kept, 1, &stays);
        self.weights.clear();
    }

    /// The kept vectors with their weights, ready to be trained on.
    pub fn vectors(&self) -> Vectors<'_> {
        fn rows<T: crate::Element>(values: &[T], dims: usize) -> Vectors<'_> {
            let array = ArrayView2::from_shape((values.len() / dims.max(1), dims), values);
            Vectors::new(array.expect("the values are whole rows"))
        }
        let vectors = if self.wide.is_empty() { rows(&self.narrow, self.dims) } else { rows(&self.wide, self.dims) };
        let vectors = if self.threshold == 0.0 && self.weights.iter().all(|&weight| weight == 1.0) {
            vectors
        } else {
            vectors.weighted(&self.weights)
        };
        if self.by_angle { vectors.by_angle() } else { vectors }
    }

    /// The vectors and their weights, to be stored or sent.
    pub fn to_arrays(&self) -> (Array2<f64>, Vec<f64>) {
        let values = self.narrow.iter().map(|&value| f64::from(value)).chain(self.wide.iter().copied()).collect();
        let array = Array2::from_shape_vec((self.kept.len(), self.dims), values);
        (array.expect("each kept vector has a row of values"), self.weights.clone())
    }
}

/// Each vector's claim to be kept: weight × (1 + d² / the mean of d²), where d is the distance from the part's mean.
fn claims(part: &Vectors) -> Result<Vec<f64>, Error> {
    part.check_values()?;
    let dims = part.dimensions();
    let typical = part.gather(&part.spaced_rows(TYPICAL));
    let count = (typical.len() / dims) as f64;
    let mean: Vec<f64> = (0..dims).map(|dim| typical[dim..].iter().step_by(dims).sum::<f64>() / count).collect();
    let rows: Vec<u32> = (0..part.len() as u32).collect();
    let mut squares = vec![0.0; part.len()];
    let batches = squares.par_chunks_mut(part.batch()).zip(rows.par_chunks(part.batch())).with_min_len(BATCHES_A_TASK);
    batches.for_each_init(Vec::new, |values, (squares, rows)| {
        part.read(rows, values);
        dispatch!(Level::new(), _ => for (square, vector) in squares.iter_mut().zip(values.chunks_exact(dims)) {
            *square = exact_distance(vector, &mean);
        });
    });
    let total: f64 = squares.iter().enumerate().map(|(row, square)| part.weight(row) * square).sum();
    let usual = (total / part.total_weight()).max(f64::MIN_POSITIVE);
    Ok(squares.iter().enumerate().map(|(row, square)| part.weight(row) * (1.0 + square / usual)).collect())
}

/// Appends to `values`, which grows by doubling as any `Vec` does, but reserves no room beyond `most` items.
fn extend_within<T>(values: &mut Vec<T>, more: impl ExactSizeIterator<Item = T>, most: usize) {
    if values.capacity() < values.len() + more.len() {
        let room = most.saturating_sub(values.len());
        let growth = values.len().min(room);
        values.reserve_exact(growth.max(more.len()));
    }
    values.extend(more);
}

/// Keeps the rows of `width` values for which `stays` is true.
fn retain_rows<T: Copy>(values: &mut Vec<T>, width: usize, stays: &[bool]) {
    let mut len = 0;
    for row in (0..values.len() / width).filter(|&row| stays[row]) {
        values.copy_within(row * width..(row + 1) * width, len);
        len += width;
    }
    values.truncate(len);
}
