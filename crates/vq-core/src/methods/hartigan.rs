//! The default method for wide sparse vectors, such as texts: moving single vectors by Hartigan's rule.
//!
//! GLA stalls at once on such data, because a vector's own words make its own centroid seem nearest. Hartigan's rule
//! prices a move with the vector taken out. Cells are held as sums, so a move touches only the vector's entries.

use fastrand::Rng;
use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::run::Run;
use crate::values::normalise;
use crate::wide::{Columns, Wide};
use crate::{Effort, Error, Settings, Trained};

/// The most sweeps over the vectors, for data on which the tolerance is never reached.
const MAX_SWEEPS: usize = 100;
/// The most extra cells at the start, which otherwise has twice as many as are asked for. More miss fewer clusters, and
/// slow the first sweeps.
const MOST_SPARE: usize = 24;
/// How many sweeps the start gets before its extra cells are merged. More give better merges, and take longer.
const FIRST_SWEEPS: usize = 2;

/// The share of the error that a sweep must gain for another to follow.
fn tolerance(effort: Effort) -> f64 {
    match effort {
        Effort::Draft | Effort::Fast => 1e-3,
        Effort::Normal => 2e-4,
        Effort::Best => 0.0,
    }
}

/// A partition in which each cell is held as the sum of its vectors.
struct Sums<'a> {
    wide: &'a Wide<'a>,
    /// Each cell's weighted sum of vectors.
    sums: Columns,
    weights: Vec<f64>,
    counts: Vec<usize>,
    /// Each vector's cell. A vector has none before its first sweep, or if its weight is zero.
    labels: Vec<Option<u32>>,
}

/// Trains a codebook by sweeps of single moves, in a random order of the vectors.
pub(crate) fn train(
    wide: &Wide,
    settings: &Settings,
    start: Option<ArrayView2<f64>>,
    run: Run,
) -> Result<Trained, Error> {
    let vectors = wide.vectors;
    let mut order: Vec<usize> = (0..vectors.len()).filter(|&row| vectors.weight(row) > 0.0).collect();
    Rng::with_seed(settings.seed).shuffle(&mut order);
    let size = settings.size.min(order.len());
    let labels = match start.filter(|start| start.nrows() == size) {
        Some(start) => wide.nearest(&Columns::of(start)).0,
        None => first_labels(wide, &order, size, &run)?,
    };
    let mut cells = Sums::new(wide, size);
    order.iter().for_each(|&row| cells.shift(row, labels[row] as usize, 1.0, 0.0));
    cells.measure();
    let values = vectors.total_weight() * vectors.dimensions() as f64;
    let squares: f64 = order.iter().map(|&row| vectors.weight(row) * wide.norms[row]).sum();
    let mut before = f64::INFINITY;
    let mut steps = 0;
    while steps < MAX_SWEEPS.min(settings.max_steps).max(1) {
        cells.sweep(&order);
        steps += 1;
        let error = (squares - cells.explained()).max(0.0);
        run.record(error / values);
        run.advance(steps as f64 / (steps as f64 + 4.0))?;
        if before - error <= tolerance(settings.effort).max(settings.tolerance) * error || run.out_of_time() {
            break;
        }
        before = error;
    }

    let mut codebook = cells.centroids();
    let (mut labels, errors) = wide.nearest(&Columns::of(codebook.view()));
    // A repeated codevector wins no vector, and is dropped.
    let mut used: Vec<usize> = order.iter().map(|&row| labels[row] as usize).collect();
    used.sort_unstable();
    used.dedup();
    if used.len() < size {
        codebook = codebook.select(ndarray::Axis(0), &used);
        labels = wide.nearest(&Columns::of(codebook.view())).0;
    }
    let mut weights = vec![0.0; used.len()];
    let mut distortions = vec![0.0; used.len()];
    for &row in &order {
        weights[labels[row] as usize] += vectors.weight(row);
        distortions[labels[row] as usize] += errors[row];
    }
    let mse = distortions.iter().sum::<f64>() / values;
    run.record(mse);
    run.advance(1.0)?;
    Ok(Trained { codebook, labels, weights, distortions, mse, steps, history: run.into_history() })
}

/// The labels to start from. The vectors are put into too many cells, and the pairs that cost least are merged, so that
/// chance leaves no cluster without a cell.
fn first_labels(wide: &Wide, order: &[usize], size: usize, run: &Run) -> Result<Vec<u32>, Error> {
    let count = order.len().min(size + size.min(MOST_SPARE));
    // Joining an empty cell costs nothing, so each of the first vectors starts a cell.
    let mut cells = Sums::new(wide, count);
    for _ in 0..FIRST_SWEEPS {
        run.check()?;
        cells.sweep(order);
    }
    let label = |row: usize| cells.labels[row].unwrap_or(0) as usize;
    // The dot products between the cells' sums.
    let mut between = Array2::<f64>::zeros((count, count));
    let mut products = vec![0.0; count];
    dispatch!(Level::new(), _ => for &row in order {
        wide.dot(row, &cells.sums, &mut products);
        between.row_mut(label(row)).scaled_add(wide.vectors.weight(row), &ArrayView1::from(&products));
    });
    let mut weights = cells.weights.clone();
    let mut live: Vec<usize> = (0..count).collect();
    // For each cell, the live cell that it has been merged into.
    let mut heirs = live.clone();
    while live.len() > size {
        let loss = |&(a, b): &(usize, usize)| {
            let apart = between[[a, a]] / weights[a] + between[[b, b]] / weights[b];
            let together = (between[[a, a]] + 2.0 * between[[a, b]] + between[[b, b]]) / (weights[a] + weights[b]);
            (apart - together).max(0.0).to_bits()
        };
        let pairs = live.iter().enumerate().flat_map(|(rank, &a)| live[rank + 1..].iter().map(move |&b| (a, b)));
        let Some((kept, freed)) = pairs.min_by_key(loss) else { break };
        (0..count).for_each(|other| between[[kept, other]] += between[[freed, other]]);
        (0..count).for_each(|other| between[[other, kept]] += between[[other, freed]]);
        weights[kept] += weights[freed];
        live.retain(|&cell| cell != freed);
        heirs.iter_mut().filter(|heir| **heir == freed).for_each(|heir| *heir = kept);
    }
    // The live cells are numbered anew from 0.
    let final_label = |row: usize| live.partition_point(|&cell| cell < heirs[label(row)]) as u32;
    Ok((0..wide.vectors.len()).map(final_label).collect())
}

impl<'a> Sums<'a> {
    fn new(wide: &'a Wide<'a>, size: usize) -> Self {
        let sums = Columns { size, values: vec![0.0; size * wide.vectors.dimensions()], norms: vec![0.0; size] };
        Self { wide, sums, weights: vec![0.0; size], counts: vec![0; size], labels: vec![None; wide.vectors.len()] }
    }

    /// How much of the sum of squares the centroids explain.
    fn explained(&self) -> f64 {
        self.sums.norms.iter().zip(&self.weights).map(|(norm, weight)| norm / weight.max(f64::MIN_POSITIVE)).sum()
    }

    /// Computes each sum's squared length from its values.
    fn measure(&mut self) {
        self.sums.norms.fill(0.0);
        for values in self.sums.values.chunks_exact(self.sums.size) {
            self.sums.norms.iter_mut().zip(values).for_each(|(norm, value)| *norm += value * value);
        }
    }

    fn sweep(&mut self, order: &[usize]) {
        let mut products = vec![0.0; self.sums.size];
        dispatch!(Level::new(), _ => for &row in order {
            self.offer_move(row, &mut products);
        });
    }

    /// Moves a vector to the cell where it adds the least error.
    #[inline(always)]
    fn offer_move(&mut self, row: usize, products: &mut [f64]) {
        let own = self.labels[row].map(|label| label as usize);
        if own.is_some_and(|own| self.counts[own] == 1) {
            return;
        }
        self.wide.dot(row, &self.sums, products);
        let weight = self.wide.vectors.weight(row);
        let cost = |cell: usize, sign: f64| {
            let total = self.weights[cell];
            let spread = total * self.wide.norms[row] - 2.0 * products[cell] + self.sums.norms[cell] / total;
            if total > 0.0 { spread / (total + sign * weight) } else { 0.0 }
        };
        // The margin keeps rounding from moving a vector to and fro.
        let mut least = own.map_or(f64::INFINITY, |own| 0.999_999 * cost(own, -1.0));
        let mut best = None;
        for cell in (0..self.sums.size).filter(|&cell| Some(cell) != own) {
            let cost = cost(cell, 1.0);
            if cost < least {
                (least, best) = (cost, Some(cell));
            }
        }
        if let Some(best) = best {
            if let Some(own) = own {
                self.shift(row, own, -1.0, products[own]);
            }
            self.shift(row, best, 1.0, products[best]);
        }
    }

    /// Adds a vector to a cell (`sign` 1) or takes it out (−1). `product` is the dot product of the vector with the
    /// cell's sum before the change.
    fn shift(&mut self, row: usize, cell: usize, sign: f64, product: f64) {
        let weight = sign * self.wide.vectors.weight(row);
        for (dim, value) in self.wide.entries(row) {
            self.sums.values[dim * self.sums.size + cell] += weight * value;
        }
        self.sums.norms[cell] += weight * (2.0 * product + weight * self.wide.norms[row]);
        self.weights[cell] += weight;
        self.counts[cell] = self.counts[cell].saturating_add_signed(sign as isize);
        self.labels[row] = Some(cell as u32);
    }

    /// The cells' centroids. They are summed anew, since the moves have left rounding errors in the sums.
    fn centroids(&self) -> Array2<f64> {
        let vectors = self.wide.vectors;
        let mut codebook = Array2::zeros((self.sums.size, vectors.dimensions()));
        for (row, &label) in self.labels.iter().enumerate() {
            let Some(label) = label else { continue };
            let cell = label as usize;
            let share = vectors.weight(row) / self.weights[cell];
            self.wide.entries(row).for_each(|(dim, value)| codebook[[cell, dim]] += share * value);
        }
        let values = codebook.as_slice_mut().expect("a new array is contiguous");
        for codevector in values.chunks_exact_mut(vectors.dimensions()) {
            if vectors.by_angle && codevector.iter().any(|&value| value != 0.0) {
                normalise(codevector);
            }
            vectors.round_as_stored(codevector);
        }
        codebook
    }
}
