//! Splitting cells in two, which both starts the search and spends the codevectors that reallocation frees.

use std::hint::select_unpredictable;

use fastrand::Rng;
use fearless_simd::{Level, Simd};
use rayon::prelude::*;

use super::group::{AT_A_TIME, Group, Sums};
use super::sample::Sample;
use super::search::Search;
use crate::Error;
use crate::search::arithmetic::{add_offset, projection, squared_distance};
use crate::search::kernel::vectorized;

/// How many 2-means steps fit the dividing plane. More give a better split, and take longer.
const STEPS: usize = 3;
/// The most vectors to which the plane is fitted, beyond two for each dimension. More give a better split, and take
/// longer.
const PROBE: usize = 48;
/// The length from which a vector is added only to the sum of its own side. A shorter one is added to both sums, once
/// with no weight, which is quicker than waiting to learn its side.
const SHORT: usize = 32;

/// A planned division of one cell.
pub(super) struct Split {
    cell: u32,
    /// The fall in error, scaled by the search's [evenness](Search::evenness).
    pub gain: f64,
    halves: [Group; 2],
}

/// Splits the cells that gain most until there are `size`, or until none can be split.
pub(super) fn split_up_to(search: &mut Search, size: usize, rng: &mut Rng) -> Result<(), Error> {
    let mut fresh: Vec<u32> = search.live().collect();
    let mut count = fresh.len();
    let mut planned = Vec::new();
    while count < size {
        search.job.run.check()?;
        planned.extend(plan_splits(search, &fresh, rng));
        planned.sort_by(|a, b| a.gain.total_cmp(&b.gain));
        let Some(best) = planned.last() else { break };
        // Splitting a batch at a time keeps the threads busy. The batch takes the splits that gain at least half as
        // much as the best, which is about what the best one's halves will offer.
        let share = 0.5_f64.powf(1.0 + search.evenness);
        let worthwhile = planned.iter().rev().take_while(|split| split.gain >= share * best.gain).count();
        let wanted = worthwhile.max(count / 16);
        // Half of the missing cells are left for the splits that this batch's halves will offer.
        let allowed = (size - count).div_ceil(2);
        let batch = wanted.min(allowed).min(planned.len());
        fresh = split(search, planned.split_off(planned.len() - batch));
        count += batch;
    }
    Ok(())
}

/// Finds a split for each of the cells that has one.
pub(super) fn plan_splits(search: &mut Search, cells: &[u32], rng: &mut Rng) -> Vec<Split> {
    let seed = rng.u64(..);
    let vectors: usize = cells.iter().map(|&cell| search.members[cell as usize].len()).sum();
    search.work += (16 * vectors * (search.sample.dims + 8)) as u64;
    let plan = |&cell: &u32| {
        let members = &search.members[cell as usize];
        let mut rng = Rng::with_seed(seed ^ u64::from(cell) << 32);
        let halves = vectorized!(Level::new(), search.sample.dims, |simd, dims| {
            bisect(simd, search.sample, members, search.centre(cell, dims), &mut rng)
        })?;
        let [a, b] = &halves;
        let apart: f64 = a.mean.iter().zip(&b.mean).map(|(a, b)| (a - b) * (a - b)).sum();
        let weight = a.weight + b.weight;
        Some(Split { cell, gain: apart * a.weight * b.weight / weight * weight.powf(search.evenness), halves })
    };
    cells.par_iter().with_min_len(search.cells_per_task()).filter_map(plan).collect()
}

/// Carries out splits, and returns the cells that they made.
pub(super) fn split(search: &mut Search, splits: Vec<Split>) -> Vec<u32> {
    let mut made = Vec::new();
    let mut free = 0;
    for Split { cell, halves: [first, second], .. } in splits {
        while free < search.cells.len() && search.is_live(free as u32) {
            free += 1;
        }
        search.place(cell as usize, first);
        search.place(free, second);
        search.neighbours[free] = search.neighbours[cell as usize].clone();
        made.extend([cell, free as u32]);
    }
    made
}

/// One side of a plane: the points x with (x − centre) · normal > offset.
struct Side<'a> {
    centre: &'a [f32],
    normal: Vec<f32>,
    offset: f32,
}

impl<'a> Side<'a> {
    /// The side that holds `vector`. Its plane lies at the share `at` of the way from the centre to `vector`.
    #[inline(always)]
    fn towards<S: Simd>(simd: S, centre: &'a [f32], vector: &[f32], at: f32) -> Self {
        let normal = vector.iter().zip(centre).map(|(value, centre)| value - centre).collect();
        Self { centre, normal, offset: at * squared_distance(simd, vector, centre) }
    }

    #[inline(always)]
    fn holds<S: Simd>(&self, simd: S, vector: &[f32]) -> bool {
        projection(simd, vector, self.centre, &self.normal) > self.offset
    }

    /// One 2-means step: moves the plane to midway between the means of the two sides.
    #[inline(always)]
    fn refit<S: Simd>(&mut self, simd: S, sample: &Sample, dims: usize, probe: &[u32], sums: &mut [f32]) {
        let mut inside_weight = 0.0;
        let mut total_weight = 0.0;
        sums.fill(0.0);
        let (outside, inside) = sums[..2 * dims].split_at_mut(dims);
        for &member in probe {
            let vector = sample.vector(member, dims);
            let weight = sample.weights[member as usize];
            let is_inside = self.holds(simd, vector);
            let share = weight * f32::from(u8::from(is_inside));
            if dims < SHORT {
                // Both sums are updated, one with no weight, so that no addition waits to learn its vector's side.
                add_offset(simd, inside, share, vector, self.centre);
                add_offset(simd, outside, weight - share, vector, self.centre);
            } else {
                add_offset(
                    simd,
                    select_unpredictable(is_inside, &mut *inside, &mut *outside),
                    weight,
                    vector,
                    self.centre,
                );
            }
            (inside_weight, total_weight) = (inside_weight + share, total_weight + weight);
        }
        if inside_weight > 0.0 && total_weight > inside_weight {
            self.offset = 0.0;
            for ((normal, outside), inside) in self.normal.iter_mut().zip(outside).zip(inside) {
                let from = *outside / (total_weight - inside_weight);
                let to = *inside / inside_weight;
                *normal = to - from;
                self.offset += 0.5 * (to - from) * (to + from);
            }
        }
    }

    /// Divides the members into the outside and the inside, or returns `None` if either is empty. Each vector is read
    /// from memory once.
    #[inline(always)]
    fn divide<S: Simd>(&self, simd: S, sample: &Sample, dims: usize, members: &[u32]) -> Option<[Group; 2]> {
        let mut halves = [(); 2].map(|()| (Vec::with_capacity(members.len() / 2 + AT_A_TIME), Sums::new(dims)));
        for some in members.chunks(AT_A_TIME) {
            sample.fetch(some, dims);
            // Each member is written to both sides, but counted on one, which takes no branch.
            let [mut outside, mut inside] = [[0; AT_A_TIME]; 2];
            let mut count = 0;
            for (seen, &member) in some.iter().enumerate() {
                (inside[count], outside[seen - count]) = (member, member);
                count += usize::from(self.holds(simd, sample.vector(member, dims)));
            }
            for ((all, sums), new) in halves.iter_mut().zip([&outside[..some.len() - count], &inside[..count]]) {
                all.extend_from_slice(new);
                if !new.is_empty() {
                    sums.add(simd, sample, new, sample.vector(all[0], dims));
                }
            }
        }
        let [outside, inside] = halves.map(|(all, sums)| {
            let near = sample.vector(*all.first()?, dims);
            Some(sums.into_group(all, near))
        });
        Some([outside?, inside?])
    }
}

/// Divides a cell's members in two, or returns `None` if no plane is found between them.
#[inline(always)]
fn bisect<S: Simd>(simd: S, sample: &Sample, members: &[u32], centre: &[f32], rng: &mut Rng) -> Option<[Group; 2]> {
    let dims = centre.len();
    if members.len() < 2 {
        return None;
    }
    let few: [u32; 4] = std::array::from_fn(|_| members[rng.usize(..members.len())]);
    let mut side = Side::towards(simd, centre, furthest(simd, sample, &few, centre), 0.0);
    let probe: Vec<u32> = members.iter().copied().step_by(members.len().div_ceil(PROBE + 2 * dims)).collect();
    sample.fetch(&probe, dims);
    let mut sums = vec![0.0; 2 * dims];
    for _ in 0..STEPS {
        side.refit(simd, sample, dims, &probe, &mut sums);
    }
    let mut halves = side.divide(simd, sample, dims, members);
    if halves.is_none() {
        // The probe missed the few vectors that differ.
        side = Side::towards(simd, centre, furthest(simd, sample, members, centre), 0.5);
        halves = side.divide(simd, sample, dims, members);
    }
    halves
}

/// The member that lies furthest from `centre`.
#[inline(always)]
fn furthest<'a, S: Simd>(simd: S, sample: &'a Sample, members: &[u32], centre: &[f32]) -> &'a [f32] {
    let mut furthest = members[0];
    let mut reach = 0.0;
    for &member in members {
        let distance = squared_distance(simd, sample.vector(member, centre.len()), centre);
        if distance > reach {
            (furthest, reach) = (member, distance);
        }
    }
    sample.vector(furthest, centre.len())
}
