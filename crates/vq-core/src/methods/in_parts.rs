//! Training on a set that is held in parts, such as on several machines.

use std::ops::ControlFlow;

use ndarray::{Array2, Axis};

use super::gla::{Partition, gla};
use crate::values::{nearest_f32, put_on_sphere};
use crate::{CellSums, Effort, Error, Method, Settings, Vectors, train};

/// The share of the error that a pass must gain, unless the settings give one. A smaller share gives a slightly better
/// codebook, but each further pass reads all the parts.
const TOLERANCE: f64 = 1.5e-3;
/// The most passes over the parts, unless the settings give a limit.
const MAX_PASSES: usize = 50;

/// What [`train_in_parts`] returns.
#[derive(Debug, Clone)]
pub struct TrainedInParts {
    /// One codevector a row.
    pub codebook: Array2<f64>,
    /// The total squared error.
    pub distortion: f64,
    /// How many times all the parts were read.
    pub passes: usize,
}

/// The codebook for the set that a [summary](crate::Summary) stands for.
pub fn train_on_summary(summary: &Vectors, settings: &Settings) -> Result<Array2<f64>, Error> {
    let is_thorough = settings.method == Method::Auto && settings.effort == Effort::Normal;
    let has_two_stages = is_thorough && settings.start.is_none() && settings.time_limit.is_none();
    let first = train(summary, &Settings { labels: false, ..*settings })?.codebook;
    if !has_two_stages || first.nrows() < settings.size {
        return Ok(first);
    }
    // A summary is so small that training gives it only one stage. The large set behind it deserves the closer search
    // of a second stage, which a given start brings about.
    let observer = |_: f64| settings.observer.map_or(ControlFlow::Continue(()), |observer| observer(1.0));
    Ok(train(summary, &Settings { start: Some(first.view()), ..settings.observed(&observer) })?.codebook)
}

/// Trains on a [summary](crate::Summary) of all parts, and then runs GLA on the parts themselves.
///
/// `pass` must return the [`cell_sums`](crate::cell_sums) of all parts, added up. With `in_f32`, codevectors are
/// rounded to f32.
pub fn train_in_parts<E: From<Error>>(
    summaries: &Vectors,
    settings: &Settings,
    in_f32: bool,
    mut pass: impl FnMut(&Array2<f64>) -> Result<CellSums, E>,
) -> Result<TrainedInParts, E> {
    let codebook = rounded(train_on_summary(summaries, settings)?, in_f32);
    let sums = pass(&codebook)?;
    let mut parts = Parts { codebook, sums, pass, in_f32, by_angle: summaries.by_angle, passes: 1 };
    let passes = match (settings.max_steps, settings.effort) {
        (usize::MAX, Effort::Draft) => 1,
        (usize::MAX, Effort::Fast) => 2,
        (usize::MAX, _) => MAX_PASSES,
        (given, _) => given,
    };
    let tolerance = if settings.tolerance > 0.0 { settings.tolerance } else { TOLERANCE };
    gla(&mut parts, passes.saturating_sub(1), tolerance, |_, _| Ok(()))?;
    Ok(TrainedInParts { codebook: parts.codebook, distortion: parts.sums.distortion, passes: parts.passes })
}

/// A codebook whose partition is known only by the sums that `pass` returns.
struct Parts<F> {
    codebook: Array2<f64>,
    sums: CellSums,
    pass: F,
    in_f32: bool,
    by_angle: bool,
    passes: usize,
}

impl<E, F: FnMut(&Array2<f64>) -> Result<CellSums, E>> Partition for Parts<F> {
    type Error = E;

    fn distortion(&self) -> f64 {
        self.sums.distortion
    }

    fn may_step(&self, _: usize) -> bool {
        self.sums.offsets.dim() == self.codebook.dim()
    }

    fn step(&mut self) -> Result<(), E> {
        let before = self.codebook.as_standard_layout();
        let mut centroids = before.to_owned();
        let cells = centroids.axis_iter_mut(Axis(0)).zip(self.sums.offsets.rows()).zip(&self.sums.weights);
        for ((mut codevector, offsets), &weight) in cells.filter(|(_, weight)| **weight > 0.0) {
            codevector.scaled_add(weight.recip(), &offsets);
        }
        if self.by_angle {
            let new = centroids.as_slice_mut().expect("a copy of an array in standard layout is contiguous");
            let old = before.as_slice().expect("an array in standard layout is contiguous");
            put_on_sphere(new, old, before.ncols());
        }
        self.codebook = rounded(centroids, self.in_f32);
        self.sums = (self.pass)(&self.codebook)?;
        self.passes += 1;
        Ok(())
    }
}

fn rounded(codebook: Array2<f64>, in_f32: bool) -> Array2<f64> {
    if in_f32 { codebook.mapv_into(nearest_f32) } else { codebook }
}
