//! What `--plot` shows.

use ndarray::{Array1, Array2, Axis};
use vq_core::{Trained, Vectors};
use vqseg_io::plot::{Chart, Marks};

use crate::codebook::Trial;

/// So many vectors are drawn.
const DOTS: usize = 1500;
/// So many steps of the power method find a principal axis well enough for a picture.
const STEPS: usize = 100;

fn chart(title: &str, axes: [&str; 2], marks: Marks) -> Chart {
    Chart { title: title.into(), axes: axes.map(Into::into), marks }
}

pub(super) fn of_training(trained: &Trained) -> [Chart; 2] {
    let errors = trained.history.iter().map(|round| (round.seconds, round.mse)).collect();
    [
        chart("Error against time", ["seconds", "MSE"], Marks::Line(errors)),
        chart("The cells' distortions", ["distortion", "cells"], Marks::Histogram(trained.distortions.clone(), 0.0)),
    ]
}

pub(super) fn of_sizes(trials: &[Trial], kept: usize) -> [Chart; 2] {
    let marks = |value: fn(&Trial) -> f64| {
        Marks::Choice(trials.iter().map(|trial| (trial.size as f64, value(trial))).collect(), kept as f64)
    };
    [
        chart("Error", ["clusters", "MSE"], marks(|trial| trial.mse)),
        chart("Silhouette (higher is better)", ["clusters", "silhouette"], marks(|trial| trial.silhouette)),
    ]
}

/// One or two columns are shown as they are, and more by their two principal components.
pub(super) fn of_clusters(vectors: &Vectors, labels: &[u32], names: &[String], units: Option<&[f64]>) -> Chart {
    let (rows, values) = vectors.some(DOTS);
    let labels: Vec<usize> = rows.iter().map(|&row| labels[row as usize] as usize).collect();
    let name = |dim: usize| names.get(dim).cloned().unwrap_or_else(|| format!("column {}", dim + 1));
    let column = |dim: usize| (name(dim), &values.column(dim) * units.map_or(1.0, |units| units[dim]));
    let [(across, xs), (up, ys)] = match values.ncols() {
        1 => [column(0), ("cluster".into(), labels.iter().map(|&label| label as f64).collect())],
        2 => [column(0), column(1)],
        _ => principal_components(values.clone()).map(|(axis, share, along)| {
            let main = (0..axis.len()).max_by(|&a, &b| axis[a].abs().total_cmp(&axis[b].abs())).unwrap_or(0);
            (format!("{:.0}% of the variance, led by {}", 100.0 * share, name(main)), along)
        }),
    };
    let dots = xs.into_iter().zip(ys).zip(labels).collect();
    chart("The clusters", [&across, &up], Marks::Groups(dots))
}

/// For the first two: the axis, its share of the variance, and each row's place along it.
fn principal_components(mut values: Array2<f64>) -> [(Array1<f64>, f64, Array1<f64>); 2] {
    values -= &(values.sum_axis(Axis(0)) / values.nrows() as f64);
    let total = values.pow2().sum().max(f64::MIN_POSITIVE);
    [(); 2].map(|()| {
        let mut axis: Array1<f64> = (1..=values.ncols()).map(|dim| (dim as f64).sqrt()).collect();
        for _ in 0..STEPS {
            axis = values.t().dot(&(values.dot(&axis) / total));
            axis /= axis.dot(&axis).sqrt().max(f64::MIN_POSITIVE);
        }
        // Its leading column then grows along it.
        axis *= axis.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(1.0).signum();
        let along = values.dot(&axis);
        values.outer_iter_mut().zip(&along).for_each(|(mut row, &place)| row.scaled_add(-place, &axis));
        (axis, along.dot(&along) / total, along)
    })
}
