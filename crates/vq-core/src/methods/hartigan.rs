//! The default method for wide sparse vectors, such as texts: moving single vectors by Hartigan's rule.
//!
//! GLA stalls at once on such data, because a vector's own words make its own centroid seem nearest. Hartigan's rule
//! prices a move with the vector taken out. Cells are held as sums, so a move touches only the vector's entries.

use fastrand::Rng;
use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView2};

use crate::run::Run;
use crate::sparse::{Columns, Wide};
use crate::vectors::normalise;
use crate::{Effort, Error, Settings, Trained};

const MAX_SWEEPS: usize = 100;

/// Sweeps end when one gains less than this share of the error.
fn tolerance(effort: Effort) -> f64 {
    match effort {
        Effort::Draft | Effort::Fast => 1e-3,
        Effort::Normal => 2e-4,
        Effort::Best => 0.0,
    }
}

struct Sums<'a> {
    wide: &'a Wide<'a>,
    /// Each cell's weighted sum of vectors.
    sums: Columns,
    weights: Vec<f64>,
    counts: Vec<usize>,
    labels: Vec<Option<u32>>,
}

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
    let mut cells = Sums::new(wide, size);
    let mut products = vec![0.0; size];
    // Without a start the cells begin empty. Joining an empty cell costs nothing, so the first vectors found them.
    if let Some(start) = start.filter(|start| start.nrows() == size) {
        let (labels, _) = wide.nearest(&Columns::of(start));
        for &row in &order {
            wide.dot(row, &cells.sums, &mut products);
            cells.shift(row, labels[row] as usize, 1.0, &products);
        }
    }
    let values = vectors.total_weight() * vectors.dimensions() as f64;
    let squares: f64 = order.iter().map(|&row| vectors.weight(row) * wide.norms[row]).sum();
    let mut before = f64::INFINITY;
    let mut steps = 0;
    while steps < MAX_SWEEPS.min(settings.max_steps).max(1) {
        dispatch!(Level::new(), _ => for &row in &order { cells.offer_move(row, &mut products) });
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
    let [mut weights, mut distortions] = [(); 2].map(|()| vec![0.0; used.len()]);
    for &row in &order {
        weights[labels[row] as usize] += vectors.weight(row);
        distortions[labels[row] as usize] += errors[row];
    }
    let mse = distortions.iter().sum::<f64>() / values;
    run.record(mse);
    run.advance(1.0)?;
    Ok(Trained { codebook, labels, weights, distortions, mse, steps, history: run.into_history() })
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
            own.into_iter().for_each(|own| self.shift(row, own, -1.0, products));
            self.shift(row, best, 1.0, products);
        }
    }

    /// A vector joins a cell (`sign` 1) or leaves it (−1). `products` are its own with the sums before that.
    fn shift(&mut self, row: usize, cell: usize, sign: f64, products: &[f64]) {
        let weight = sign * self.wide.vectors.weight(row);
        for (dim, value) in self.wide.entries(row) {
            self.sums.values[dim * self.sums.size + cell] += weight * value;
        }
        self.sums.norms[cell] += weight * (2.0 * products[cell] + weight * self.wide.norms[row]);
        self.weights[cell] += weight;
        self.counts[cell] = self.counts[cell].saturating_add_signed(sign as isize);
        self.labels[row] = Some(cell as u32);
    }

    /// Summed anew, since the moves have left their rounding in the sums.
    fn centroids(&self) -> Array2<f64> {
        let vectors = self.wide.vectors;
        let mut codebook = Array2::zeros((self.sums.size, vectors.dimensions()));
        for (row, cell) in self.labels.iter().enumerate().filter_map(|(row, label)| Some((row, (*label)? as usize))) {
            let share = vectors.weight(row) / self.weights[cell];
            self.wide.entries(row).for_each(|(dim, value)| codebook[[cell, dim]] += share * value);
        }
        for codevector in codebook.as_slice_mut().unwrap_or_default().chunks_exact_mut(vectors.dimensions()) {
            if vectors.by_angle && codevector.iter().any(|&value| value != 0.0) {
                normalise(codevector);
            }
            if vectors.fits_f32 {
                codevector.iter_mut().for_each(|value| *value = f64::from(*value as f32));
            }
        }
        codebook
    }
}
