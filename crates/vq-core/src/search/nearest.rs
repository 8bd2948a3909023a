//! Exact search for the nearest codevector. Whole numbers and f32 are filters, and f64 decides the close calls.

use std::borrow::Cow;

use fearless_simd::{Level, Simd, dispatch};

use crate::limits::is_usable;
use crate::search::arithmetic::{exact_distance, squared_distance};
use crate::search::frame::Frame;
use crate::search::kernel::single::Single;
use crate::search::kernel::{
    Block, Candidates, MAX_LANES, Minima, Rounded, Scorer, best_two, lanes, single, vectorized, whole,
};

/// A vector's cell, with bounds on distances in the frame's units.
#[derive(Clone, Copy, Default)]
pub(crate) struct Nearest {
    pub label: u32,
    /// An upper bound on the distance to the vector's own codevector.
    pub own: f32,
    /// A lower bound on the distance to every other codevector.
    pub rival: f32,
}

/// What a search found for one vector.
#[derive(Clone, Copy, Default)]
pub(crate) struct Found {
    pub nearest: Nearest,
    /// A lower bound on the distance to every candidate, the nearest included.
    pub least: f32,
}

/// The error for a vector that holds NaN, infinity or too large a value.
#[derive(Debug)]
pub(crate) struct Unusable;

/// A factor that keeps an upper bound true in spite of f32 rounding.
pub(crate) const UP: f32 = 1.0 + 4.0 * f32::EPSILON;
/// A factor that keeps a lower bound true in spite of f32 rounding.
pub(crate) const DOWN: f32 = 1.0 - 4.0 * f32::EPSILON;

/// The largest squared norm whose scores are trusted. A larger one may have overflowed in the kernel.
const MAX_NORM: f32 = 1e36;

/// The cost of loading a vector again for the f32 kernel, counted in contenders that f64 could decide instead. A larger
/// figure leaves more close calls to f64.
const FEW_CLOSE_CALLS: usize = 9;
/// About how many candidates the f32 kernel scores while f64 decides one. A larger figure leaves more close calls to
/// f32.
const F32_SPEED: usize = 8;

/// Buffers that one thread reuses.
#[derive(Default)]
pub(crate) struct Scratch {
    block: Block,
    /// The batch of vectors, in the frame's units.
    framed: Vec<f32>,
    /// The rows that the present filter has yet to see.
    open: Vec<u32>,
    /// The rows that the present filter leaves to the next.
    left: Vec<u32>,
    minima: Minima,
    contenders: Vec<usize>,
    single: Single,
}

/// A codebook in its own units and in the frame's.
pub(crate) struct Framed<'a> {
    level: Level,
    frame: Frame,
    pub codebook: Cow<'a, [f64]>,
    pub values: Vec<f32>,
    origin: Vec<f32>,
}

impl<'a> Framed<'a> {
    pub fn new(level: Level, frame: &Frame, codebook: Cow<'a, [f64]>, dims: usize) -> Self {
        let mut values = vec![0.0; codebook.len()];
        dispatch!(level, _ => frame.enter(&codebook, dims, &mut values));
        Self { level, frame: frame.clone(), codebook, values, origin: vec![0.0; dims] }
    }

    pub fn dims(&self) -> usize {
        self.origin.len()
    }

    pub fn size(&self) -> usize {
        self.values.len() / self.dims()
    }

    /// The squared distance between two codevectors, in the frame's units.
    #[inline]
    pub fn squared_distance(&self, a: u32, b: u32) -> f64 {
        let codevector = |id: u32| &self.codebook[id as usize * self.dims()..][..self.dims()];
        exact_distance(codevector(a), codevector(b)) * self.frame.scale * self.frame.scale
    }

    /// Prepares the codevectors `ids` for searching. The ids must ascend, so that ties go to the lowest.
    pub fn searcher(&self, ids: impl Iterator<Item = u32>) -> Searcher {
        let mut candidates = Candidates::default();
        dispatch!(self.level, simd => candidates.pack(simd, &self.values, &self.origin, ids));
        if whole::pays(self.dims(), candidates.ids.len()) {
            Searcher::Rounded(dispatch!(self.level, simd => Rounded::of(simd, candidates, self.dims())))
        } else {
            Searcher::Plain(candidates)
        }
    }

    /// Finds each row's nearest candidate on its own. Rows that are too large for f32 stay in `scratch.left`.
    #[inline(always)]
    fn one_by_one<S: Simd>(
        &self,
        simd: S,
        rounded: &Rounded,
        vectors: &[f64],
        scratch: &mut Scratch,
        found: &mut [Found],
    ) {
        scratch.left.clear();
        let rows = scratch.framed.chunks_exact(self.dims()).zip(vectors.chunks_exact(self.dims()));
        for (row, (framed, vector)) in rows.enumerate() {
            if squared_distance(simd, framed, &self.origin) < MAX_NORM {
                let contenders = scratch.single.contenders(simd, framed, &self.origin, rounded);
                found[row] = self.decide(vector, rounded.ids(), &contenders);
            } else {
                scratch.left.push(row as u32);
            }
        }
    }

    /// Finds the nearest candidate of the rows in `scratch.left`. A coarse scorer leaves a row there if the row has so
    /// many close calls that f32 is quicker.
    #[inline(always)]
    fn filter<S: Simd, C: Scorer>(
        &self,
        simd: S,
        dims: usize,
        candidates: &C,
        vectors: &[f64],
        scratch: &mut Scratch,
        found: &mut [Found],
    ) -> Result<(), Unusable> {
        let Scratch { block, framed, open, left, minima, contenders, .. } = scratch;
        std::mem::swap(open, left);
        left.clear();
        for rows in open.chunks(lanes(simd)) {
            block.load(simd, framed, &self.origin[..dims], rows);
            C::prepare(simd, dims, block);
            let two = best_two(simd, dims, block, candidates, None, minima);
            let error = |lane: usize, distance: f32| candidates.error(dims, block, lane, distance);
            let [mut least, mut own, mut rival] = [[0.0; MAX_LANES]; 3];
            for lane in 0..lanes(simd) {
                let best = two.best[lane];
                let second = two.second[lane].min(MAX_NORM);
                least[lane] = (best - error(lane, best)).max(0.0).sqrt();
                own[lane] = (best + error(lane, best)).sqrt();
                rival[lane] = (second - error(lane, second)).max(0.0).sqrt();
            }
            for (lane, &row) in rows.iter().enumerate() {
                let in_range = block.norms[lane] < MAX_NORM;
                if in_range && own[lane] < rival[lane] {
                    let label = candidates.ids()[two.position(lane)];
                    let nearest = Nearest { label, own: own[lane], rival: rival[lane] };
                    found[row as usize] = Found { nearest, least: least[lane] };
                    continue;
                }
                let vector = &vectors[row as usize * dims..][..dims];
                if in_range {
                    let limit = two.best[lane] + 3.0 * error(lane, two.best[lane]);
                    minima.contenders(simd, lane, limit - block.norms[lane], contenders);
                } else if vector.iter().all(|&value| is_usable(value)) {
                    *contenders = (0..candidates.ids().len()).collect();
                } else {
                    return Err(Unusable);
                }
                if C::IS_COARSE && contenders.len() > FEW_CLOSE_CALLS + candidates.ids().len() / F32_SPEED {
                    left.push(row);
                } else {
                    found[row as usize] = self.decide(vector, candidates.ids(), contenders);
                }
            }
        }
        Ok(())
    }

    /// Decides a close call in f64, among the given positions in `ids`. Positions in the padding are skipped.
    #[inline(always)]
    fn decide(&self, vector: &[f64], ids: &[u32], positions: &[usize]) -> Found {
        let mut label = 0;
        let mut least = f64::INFINITY;
        for &id in positions.iter().filter_map(|&position| ids.get(position)) {
            let distance = exact_distance(vector, &self.codebook[id as usize * vector.len()..][..vector.len()]);
            if distance < least {
                (label, least) = (id, distance);
            }
        }
        let length = (least.sqrt() * self.frame.scale) as f32;
        Found {
            nearest: Nearest { label, own: length.next_up(), rival: length.next_down() },
            least: length.next_down(),
        }
    }
}

/// Some or all of a codebook, ready to be searched.
pub(crate) enum Searcher {
    /// Filters in f32.
    Plain(Candidates),
    /// Filters in whole numbers, and then in f32 what is left.
    Rounded(Rounded),
}

impl Searcher {
    /// Finds the nearest candidate of each vector. `framed` must be the codebook that made this searcher.
    pub fn search(
        &self,
        framed: &Framed,
        vectors: &[f64],
        scratch: &mut Scratch,
        found: &mut [Found],
    ) -> Result<(), Unusable> {
        let level = framed.level;
        let dims = framed.dims();
        scratch.framed.resize(vectors.len(), 0.0);
        vectorized!(level, dims, |_simd, dims| framed.frame.enter(vectors, dims, &mut scratch.framed));
        scratch.left.clear();
        scratch.left.extend(0..found.len() as u32);
        let candidates = match self {
            Self::Plain(candidates) => candidates,
            Self::Rounded(rounded) => {
                if single::pays(found.len(), dims) {
                    dispatch!(level, simd => framed.one_by_one(simd, rounded, vectors, scratch, found));
                }
                dispatch!(level, simd => framed.filter(simd, dims, rounded, vectors, scratch, found))?;
                &rounded.plain
            }
        };
        vectorized!(level, dims, |simd, dims| framed.filter(simd, dims, candidates, vectors, scratch, found))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn levels() -> Vec<Level> {
        let best = Level::new();
        let mut levels = vec![best, Level::baseline()];
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        levels.extend([best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)].into_iter().flatten());
        levels.dedup_by_key(|level| format!("{level:?}"));
        levels
    }

    #[test]
    fn labels_are_the_nearest_and_bounds_hold_at_every_simd_level() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let dims = [1, 2, 3, 4, 7, 16, 35, 130][rng.usize(..8)];
            let (count, size) = (rng.usize(1..[4, 70][seed as usize % 2]), rng.usize(1..100));
            // Few values make ties; a far offset on some vectors leaves f32 unable to tell them apart.
            let (values, offset) = ([3, 1000][rng.usize(..2)], [0.0, 1e4, 1e12][rng.usize(..3)]);
            let mut draw = |count: usize| -> Vec<f64> {
                let shifts: Vec<f64> = (0..count).map(|_| f64::from(rng.u8(..2)) * offset).collect();
                (0..count * dims).map(|at| f64::from(rng.u32(..values)) + shifts[at / dims]).collect()
            };
            let (vectors, codebook) = (draw(count), draw(size));
            let frame = Frame::new(&codebook, dims, codebook.iter().fold(0.0, |a, &b| b.max(a)));
            for level in levels() {
                let mut found = vec![Found::default(); count];
                let framed = Framed::new(level, &frame, (&codebook).into(), dims);
                framed.searcher(0..size as u32).search(&framed, &vectors, &mut Scratch::default(), &mut found).unwrap();
                for (vector, Found { nearest: found, least }) in vectors.chunks(dims).zip(found) {
                    let all: Vec<f64> = codebook.chunks(dims).map(|other| exact_distance(vector, other)).collect();
                    let nearest = (0..size).min_by(|&a, &b| all[a].total_cmp(&all[b])).unwrap();
                    assert_eq!(found.label as usize, nearest, "seed {seed} at {level:?}");
                    let length = |id: usize| all[id].sqrt() * frame.scale;
                    assert!((f64::from(least)..=f64::from(found.own)).contains(&length(nearest)));
                    assert!((0..size).all(|id| id == nearest || length(id) >= f64::from(found.rival)));
                }
            }
        }
    }
}
