//! One dimension, sparse vectors, summaries and drafts.

use fastrand::Rng;
use ndarray::{Array2, Axis};
use vq_core::{Effort, Error, Settings, Silhouette, SparseRows, Summary, Vectors, assign, cell_sums, distances, train};

use crate::naive::{self, assert_close, blobs, checked};

/// The least error of `size` runs of the sorted (value, weight) points, by the textbook's table.
fn least_error(points: &[(f64, f64)], size: usize) -> f64 {
    let error = |run: &[(f64, f64)]| {
        let mean = run.iter().map(|(x, w)| x * w).sum::<f64>() / run.iter().map(|(_, w)| w).sum::<f64>();
        run.iter().map(|(x, w)| w * (x - mean).powi(2)).sum::<f64>()
    };
    let mut least = vec![f64::INFINITY; points.len() + 1];
    least[0] = 0.0;
    for _ in 0..size {
        let up_to =
            |end: usize| (0..end).map(|start| least[start] + error(&points[start..end])).fold(least[end], f64::min);
        least = (0..=points.len()).map(up_to).collect();
    }
    least[points.len()]
}

#[test]
fn one_dimension_is_solved_exactly() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let (count, size) = (rng.usize(2..40), rng.usize(1..14));
        // Evenly spaced values of equal weight tie in every way.
        let point = |index: usize| match seed % 3 {
            0 => (index as f64, 1.0),
            1 => (f64::from(rng.u8(..20)), f64::from(rng.u8(1..4))),
            _ => (rng.f64().powi(4) * 100.0, 0.1 + rng.f64()),
        };
        let mut points: Vec<(f64, f64)> = (0..count).map(point).collect();
        let values = Array2::from_shape_fn((count, 1), |(row, _)| points[row].0);
        let weights: Vec<f64> = points.iter().map(|point| point.1).collect();
        let trained = train(&Vectors::new(values.view()).weighted(&weights), &Settings::new(size)).unwrap();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (found, least) = (trained.distortions.iter().sum::<f64>(), least_error(&points, size));
        assert!((found - least).abs() <= 1e-9 * (1.0 + least), "seed {seed}: {found} against {least}");
    }
}

#[test]
fn sparse_vectors_give_what_their_dense_form_gives() {
    for (seed, dims) in (0..12).zip([5, 300, 700].into_iter().cycle()) {
        let mut rng = Rng::with_seed(seed);
        let topic_has = |row: usize, dim: usize| dim % 4 == row % 4;
        let dense = Array2::from_shape_fn((120, dims), |(row, dim)| {
            if topic_has(row, dim) && (dim < 4 || rng.u8(..4) == 0) { 1.0 + rng.f64() } else { 0.0 }
        });
        let entries = || dense.indexed_iter().filter(|entry| *entry.1 != 0.0);
        let starts: Vec<usize> = (0..=120).map(|end| entries().filter(|((row, _), _)| *row < end).count()).collect();
        let (columns, values): (Vec<u32>, Vec<f64>) = entries().map(|((_, dim), value)| (dim as u32, *value)).unzip();
        let rows = SparseRows { dimensions: dims, starts: &starts, columns: &columns, values: &values };
        let weights: Vec<f64> = (0..120).map(|_| f64::from(rng.u8(..3))).collect();
        let prepare = |vectors| if seed % 2 == 0 { Vectors::by_angle(vectors) } else { vectors }.weighted(&weights);
        let (sparse, plain) = (prepare(Vectors::sparse(rows, false).unwrap()), prepare(Vectors::new(dense.view())));

        let trained = train(&sparse, &Settings::new(4)).unwrap();
        let codebook = trained.codebook.view();
        let expected = assign(&plain, codebook).unwrap();
        assert_eq!(trained.labels, expected.labels);
        assert_close(trained.distortions.iter().sum(), expected.distortion);
        assert!(trained.mse < 1.001 * train(&plain, &Settings::new(4)).unwrap().mse, "seed {seed}");
        let apart = distances::<f64>(&sparse, codebook).unwrap() - distances::<f64>(&plain, codebook).unwrap();
        let offsets = cell_sums(&sparse, codebook).unwrap().offsets - cell_sums(&plain, codebook).unwrap().offsets;
        assert!(apart.iter().chain(&offsets).all(|difference| difference.abs() < 1e-9));
        assert_eq!(Vectors::sparse(SparseRows { dimensions: 2, ..rows }, false).unwrap_err(), Error::SparseLayout);
    }
}

#[test]
fn a_summary_keeps_the_weight_of_every_part_and_its_far_vectors() {
    let mut summary = Summary::new(4000, 0);
    for part in 0..20_u8 {
        let mut values = blobs(part.into(), 3000, 2, 1, 0.1).mapv(|value| value as f32 + f32::from(part / 10) * 100.0);
        values[[17, 1]] += if part == 3 { 1e5 } else { 0.0 };
        summary.add(&Vectors::new(values.view())).unwrap();
    }
    let (vectors, weights) = summary.to_arrays();
    assert!((3000..=4000).contains(&vectors.nrows()));
    let of_first_half: f64 = vectors.column(0).iter().zip(&weights).filter(|(x, _)| **x < 50.0).map(|(_, w)| w).sum();
    assert!(
        (of_first_half / 30_000.0 - 1.0).abs() < 0.08 && (weights.iter().sum::<f64>() / 60_000.0 - 1.0).abs() < 0.05
    );
    let far = vectors.column(1).iter().position(|&y| y > 1e4).unwrap();
    assert_eq!(weights[far], 1.0);
    let other = summary.add(&Vectors::new(Array2::<f32>::zeros((1, 3)).view()));
    assert_eq!(other, Err(Error::PartDimensions { before: 2, part: 3 }));
}

#[test]
fn a_draft_without_labels_is_the_same_codebook_with_an_estimate() {
    let data = blobs(0, 20_000, 20, 50, 0.5);
    let settings = Settings { effort: Effort::Draft, ..Settings::new(100) };
    let exact = checked(data.view(), &settings);
    let estimated = train(&Vectors::new(data.view()), &Settings { labels: false, ..settings }).unwrap();
    assert_eq!((&estimated.codebook, estimated.labels.len()), (&exact.codebook, 0));
    assert!((estimated.mse / exact.mse - 1.0).abs() < 0.03);
    assert!(exact.mse < 1.15 * checked(data.view(), &Settings::new(100)).mse);
}

#[test]
fn the_silhouette_and_the_deviations_are_the_textbooks() {
    let data = blobs(1, 60, 3, 3, 0.4);
    let vectors = Vectors::new(data.view());
    let labels = naive::partition(data.view(), data.select(Axis(0), &[0, 1, 2]).view()).0;
    let own_score = |row: usize| {
        let mean_to = |cell: u32| {
            let others = (0..60).filter(|&other| other != row && labels[other] == cell);
            let lengths: Vec<f64> =
                others.map(|other| (&data.row(row) - &data.row(other)).pow2().sum().sqrt()).collect();
            lengths.iter().sum::<f64>() / lengths.len() as f64
        };
        let beside = (0..3).filter(|&cell| cell != labels[row]).map(mean_to).fold(f64::MAX, f64::min);
        (beside - mean_to(labels[row])) / beside.max(mean_to(labels[row]))
    };
    assert_close(Silhouette::new(&vectors).unwrap().score(&labels), (0..60).map(own_score).sum::<f64>() / 60.0);
    for (found, expected) in vectors.deviations().unwrap().into_iter().zip(data.std_axis(Axis(0), 0.0)) {
        assert_close(found, expected);
    }
}
