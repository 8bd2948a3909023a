//! The charts of a training job.

use ndarray::{Array1, Array2, Axis};
use vq_core::{Trained, Vectors};
use vqseg_io::plot::{Chart, Marks};

use crate::codebook::Trial;

/// The most vectors that are drawn. More show the clusters better, and make a larger and more crowded picture.
const DOTS: usize = 1500;
/// How many steps of the power method find a principal axis. More tell apart axes of nearly equal variance, and take
/// longer.
const STEPS: usize = 100;

fn chart(title: &str, axes: [&str; 2], marks: Marks) -> Chart {
    Chart { title: title.into(), axes: axes.map(Into::into), marks }
}

/// How the error fell, and how it is spread over the cells.
pub(super) fn of_training(trained: &Trained) -> [Chart; 2] {
    let errors = trained.history.iter().map(|round| (round.seconds, round.mse)).collect();
    [
        chart("Error against time", ["seconds", "MSE"], Marks::Line(errors)),
        chart("The cells' distortions", ["distortion", "cells"], Marks::Histogram(trained.distortions.clone(), 0.0)),
    ]
}

/// The error and the silhouette of each size in a range, with the `kept` size marked.
pub(super) fn of_sizes(trials: &[Trial], kept: usize) -> [Chart; 2] {
    let marks = |value: fn(&Trial) -> f64| {
        Marks::Choice(trials.iter().map(|trial| (trial.size as f64, value(trial))).collect(), kept as f64)
    };
    [
        chart("Error", ["clusters", "MSE"], marks(|trial| trial.mse)),
        chart("Silhouette (higher is better)", ["clusters", "silhouette"], marks(|trial| trial.silhouette)),
    ]
}

/// A scatter plot of the clusters. One or two columns are shown as they are, and more by two principal components.
pub(super) fn of_clusters(vectors: &Vectors, labels: &[u32], names: &[String], units: Option<&[f64]>) -> Chart {
    let (rows, values) = vectors.some(DOTS);
    let labels: Vec<usize> = rows.iter().map(|&row| labels[row as usize] as usize).collect();
    let name = |dim: usize| names.get(dim).cloned().unwrap_or_else(|| format!("column {}", dim + 1));
    let column = |dim: usize| (name(dim), &values.column(dim) * units.map_or(1.0, |units| units[dim]));
    let [(across, xs), (up, ys)] = match values.ncols() {
        1 => [column(0), ("cluster".into(), labels.iter().map(|&label| label as f64).collect())],
        2 => [column(0), column(1)],
        _ => principal_components(values.clone()).map(|Component { axis, share, along }| {
            let main = (0..axis.len()).max_by(|&a, &b| axis[a].abs().total_cmp(&axis[b].abs())).unwrap_or(0);
            (format!("{:.0}% of the variance, led by {}", 100.0 * share, name(main)), along)
        }),
    };
    let dots = xs.into_iter().zip(ys).zip(labels).collect();
    chart("The clusters", [&across, &up], Marks::Groups(dots))
}

/// A principal component of some rows.
struct Component {
    /// The direction, at unit length.
    axis: Array1<f64>,
    /// The share of the variance that lies along the axis.
    share: f64,
    /// Each row's place along the axis.
    along: Array1<f64>,
}

/// The first two principal components of the rows.
fn principal_components(mut values: Array2<f64>) -> [Component; 2] {
    values -= &(values.sum_axis(Axis(0)) / values.nrows() as f64);
    let total = values.pow2().sum().max(f64::MIN_POSITIVE);
    [(); 2].map(|()| {
        let mut axis: Array1<f64> = (1..=values.ncols()).map(|dim| (dim as f64).sqrt()).collect();
        for _ in 0..STEPS {
            axis = values.t().dot(&(values.dot(&axis) / total));
            axis /= axis.dot(&axis).sqrt().max(f64::MIN_POSITIVE);
        }
        // The axis is turned so that the column with the most weight in it grows along it.
        let leading = axis.iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()));
        axis *= leading.unwrap_or(1.0).signum();
        let along = values.dot(&axis);
        // With this component taken out of the rows, the next round finds the next one.
        values.outer_iter_mut().zip(&along).for_each(|(mut row, &place)| row.scaled_add(-place, &axis));
        Component { axis, share: along.dot(&along) / total, along }
    })
}
