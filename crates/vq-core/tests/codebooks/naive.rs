//! The paper, written as plainly as possible, and what every result must satisfy.

use fastrand::Rng;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use vq_core::{Element, Method, Settings, Trained, Vectors, assign, train};

pub const METHODS: [Method; 3] = [Method::Auto, Method::Gla, Method::Realloc];

/// Vectors scattered by up to `spread` around `clusters` points of the unit cube.
pub fn blobs(seed: u64, count: usize, dims: usize, clusters: usize, spread: f64) -> Array2<f64> {
    let mut rng = Rng::with_seed(seed);
    let centres = Array2::from_shape_simple_fn((clusters, dims), || rng.f64());
    Array2::from_shape_fn((count, dims), |(row, dim)| centres[[row % clusters, dim]] + spread * (rng.f64() - rng.f64()))
}

fn distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}

/// Each vector's label and squared error.
pub fn partition(data: ArrayView2<f64>, codebook: ArrayView2<f64>) -> (Vec<u32>, Vec<f64>) {
    let nearest = |vector| {
        let all = codebook.outer_iter().map(|codevector| distance(vector, codevector));
        (0..).zip(all).min_by(|a, b| a.1.total_cmp(&b.1)).unwrap()
    };
    data.outer_iter().map(nearest).unzip()
}

fn members(labels: &[u32], cells: &[usize]) -> Vec<usize> {
    (0..labels.len()).filter(|&row| cells.contains(&(labels[row] as usize))).collect()
}

/// GLA until no label changes. Returns `None` if a cell empties, which the paper does not cover.
pub fn gla(data: ArrayView2<f64>, mut codebook: Array2<f64>) -> Option<Array2<f64>> {
    loop {
        let (labels, _) = partition(data, codebook.view());
        for (cell, mut codevector) in codebook.outer_iter_mut().enumerate() {
            codevector.assign(&data.select(Axis(0), &members(&labels, &[cell])).mean_axis(Axis(0))?);
        }
        if partition(data, codebook.view()).0 == labels {
            return Some(codebook);
        }
    }
}

/// The paper's reallocation: merges two cells, splits the worst and runs GLA, until the error no longer falls.
pub fn reallocate(data: ArrayView2<f64>, start: Array2<f64>) -> Option<Array2<f64>> {
    let mut codebook = gla(data, start)?;
    loop {
        let (labels, errors) = partition(data, codebook.view());
        let together = |cells: &[usize]| data.select(Axis(0), &members(&labels, cells));
        let distortion =
            |cells: &[usize]| together(cells).var_axis(Axis(0), 0.0).sum() * together(cells).nrows() as f64;
        let size = codebook.nrows();
        let worst = (0..size).max_by(|&a, &b| distortion(&[a]).total_cmp(&distortion(&[b])))?;
        let pairs = (0..size).flat_map(|a| (0..a).map(move |b| [a, b])).filter(|pair| !pair.contains(&worst));
        let pair = pairs.min_by(|a, b| distortion(a).total_cmp(&distortion(b)))?;
        let furthest = members(&labels, &[worst]).into_iter().max_by(|&a, &b| errors[a].total_cmp(&errors[b]))?;

        let mut trial = codebook.clone();
        trial.row_mut(pair[0]).assign(&together(&pair).mean_axis(Axis(0))?);
        trial.row_mut(pair[1]).assign(&data.row(furthest));
        let trial = gla(data, trial)?;
        if partition(data, trial.view()).1.iter().sum::<f64>() >= errors.iter().sum::<f64>() * (1.0 - 1e-12) {
            return Some(codebook);
        }
        codebook = trial;
    }
}

/// Trains, and checks that labels and error are true, that no cell is empty, and that assigning agrees.
pub fn checked<T: Element>(data: ArrayView2<T>, settings: &Settings) -> Trained {
    let trained = train(&Vectors::new(data), settings).unwrap();
    let (labels, errors) = partition(data.mapv(T::to_f64).view(), trained.codebook.view());
    assert_eq!(trained.labels, labels);
    assert_close(trained.mse, errors.iter().sum::<f64>() / data.len() as f64);
    assert!(trained.weights.iter().all(|&weight| weight > 0.0));
    assert_eq!(assign(&Vectors::new(data), trained.codebook.view()).unwrap().labels, labels);
    assert_eq!(vq_core::nearest(&Vectors::new(data), trained.codebook.view(), None).unwrap(), labels);
    assert!(!T::FITS_F32 || trained.codebook.iter().all(|&value| f64::from(value as f32) == value));
    trained
}

pub fn with(method: Method, size: usize) -> Settings<'static> {
    Settings { method, ..Settings::new(size) }
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{found} is not {expected}");
}
