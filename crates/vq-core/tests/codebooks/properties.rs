//! What must hold of every codebook, checked on seeded random data.

use std::ops::ControlFlow;

use fastrand::Rng;
use ndarray::{Array2, Array3, Axis, s};
use vq_core::{
    Effort, Error, Method, ProductCodebook, Settings, Vectors, assign, assign_product, cell_sums, distances, train,
    train_product,
};

use crate::naive::{self, METHODS, assert_close, blobs, checked, with};

#[test]
fn the_papers_methods_equal_their_naive_versions() {
    let mut compared = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let (dims, size) = ([1, 2, 3, 5, 16, 21][rng.usize(..6)], rng.usize(3..20));
        let data = blobs(seed, rng.usize(100..300), dims, 7, 0.2);
        let start = data.slice(s![..size, ..]);
        let references = [naive::gla(data.view(), start.to_owned()), naive::reallocate(data.view(), start.to_owned())];
        for (method, reference) in [Method::Gla, Method::Realloc].into_iter().zip(references) {
            let trained = checked(data.view(), &Settings { start: Some(start), ..with(method, size) });
            let Some(reference) = reference else { continue };
            let error: f64 = naive::partition(data.view(), reference.view()).1.iter().sum();
            assert_close(trained.distortions.iter().sum(), error);
            compared += 1;
        }
    }
    assert!(compared > 90);
}

#[test]
fn every_method_gives_full_cells_and_true_labels_on_tied_data() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (dims, size, values) = (rng.usize(1..12), rng.usize(1..60), rng.u8(2..9));
        let data = Array2::from_shape_simple_fn((rng.usize(1..400), dims), || rng.u8(..values));
        let distinct: std::collections::HashSet<_> = data.outer_iter().collect();
        let effort = [Effort::Fast, Effort::Normal][rng.usize(..2)];
        let trained = checked(data.view(), &Settings { seed, effort, ..with(METHODS[seed as usize % 3], size) });
        assert_eq!(trained.codebook.nrows(), size.min(distinct.len()));
    }
}

#[test]
fn shortlists_change_no_label() {
    for seed in 0..8 {
        let (dims, values) = (1 + seed as usize % 4, [1e6, 40.0][seed as usize / 4]);
        let data = blobs(seed, 9000, dims, 5, 0.3).mapv(|value| (value.powi(3) * values).round());
        let codebook = data.slice(s![..800, ..]);
        assert!(
            assign(&Vectors::new(data.view()), codebook).unwrap().labels == naive::partition(data.view(), codebook).0
        );
    }
    // The bounds that shortlists leave must hold through later steps.
    checked(blobs(9, 22_000, 2, 5, 0.3).view(), &Settings { max_steps: 4, ..with(Method::Gla, 800) });
}

#[test]
fn auto_finds_the_clusters_that_gla_misses() {
    let data = blobs(1, 20_000, 4, 50, 0.01);
    for seed in 0..5 {
        let trained = checked(data.view(), &Settings { seed, ..Settings::new(50) });
        assert_eq!(trained.weights, [400.0; 50]);
        assert!(checked(data.view(), &Settings { seed, ..with(Method::Gla, 50) }).mse > 2.0 * trained.mse);
    }
}

#[test]
fn more_effort_lowers_the_error() {
    let data = blobs(2, 600, 6, 1, 1.0);
    let mse = |effort| checked(data.view(), &Settings { effort, ..Settings::new(40) }).mse;
    assert!(mse(Effort::Best) < mse(Effort::Normal));
}

#[test]
fn fast_does_not_miss_heavy_tails() {
    let data = blobs(9, 40_000, 3, 1, 1.0).mapv(|value| value.signum() / value.abs().sqrt());
    let mse = |effort| checked(data.view(), &Settings { effort, ..Settings::new(60) }).mse;
    assert!(mse(Effort::Fast) < 1.2 * mse(Effort::Normal));
}

#[test]
fn auto_improves_a_given_start() {
    let data = blobs(3, 3000, 3, 12, 0.01);
    let start = data.slice(s![..144; 12, ..]);
    assert_eq!(checked(data.view(), &Settings { start: Some(start), ..Settings::new(12) }).weights, [250.0; 12]);
}

#[test]
fn the_thread_count_changes_nothing() {
    let data = blobs(4, 30_000, 5, 9, 0.3);
    for method in METHODS {
        let run = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let settings = Settings { max_steps: 8, ..with(method, 70) };
            let trained = pool.install(|| train(&Vectors::new(data.view()), &settings).unwrap());
            (trained.codebook, trained.labels, trained.mse)
        };
        let alone = run(1);
        assert!(alone == run(2) && alone == run(7));
    }
}

#[test]
fn by_angle_gives_unit_codevectors_and_ignores_length() {
    let data = blobs(5, 900, 8, 6, 0.02) - 0.5;
    let stretched = Array2::from_shape_fn(data.dim(), |(row, dim)| data[[row, dim]] * (1 << (row % 7)) as f64);
    for method in METHODS {
        let trained = train(&Vectors::new(stretched.view()).by_angle(), &with(method, 6)).unwrap();
        assert!(trained.codebook.outer_iter().all(|row| (row.dot(&row) - 1.0).abs() < 1e-12));
        let cosines = data.dot(&trained.codebook.t());
        assert!(
            cosines
                .outer_iter()
                .zip(&trained.labels)
                .all(|(row, &label)| row.iter().all(|&c| c <= row[label as usize]))
        );
        assert_eq!(
            assign(&Vectors::new(data.view()).by_angle(), trained.codebook.view()).unwrap().labels,
            trained.labels
        );
    }
    let zeros = Array2::<f32>::zeros((3, 2));
    assert_eq!(
        train(&Vectors::new(zeros.view()).by_angle(), &Settings::new(1)).unwrap_err(),
        Error::NoDirection { row: 0 }
    );
}

#[test]
fn a_product_quantiser_is_one_codebook_for_each_subspace() {
    let data = blobs(6, 500, 12, 5, 0.2);
    let vectors = Vectors::new(data.view());
    let quantiser = train_product(&vectors, 3, &Settings::new(8)).unwrap();
    let alone = checked(data.slice(s![.., 4..8]), &Settings::new(8));
    assert_eq!(quantiser.codebooks.index_axis(Axis(0), 1), alone.codebook);
    let (codes, distortion) = assign_product(&vectors, quantiser.codebooks.view()).unwrap();
    assert_eq!(codes, quantiser.codes);
    assert_close(distortion / data.len() as f64, quantiser.mse);
    assert!(matches!(train_product(&vectors, 5, &Settings::new(8)), Err(Error::Subspaces { .. })));
}

#[test]
fn a_few_queries_get_the_codes_of_their_nearest_codevectors() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let (subspaces, size, width, count) = (rng.usize(1..4), rng.usize(1..80), rng.usize(1..10), rng.usize(1..5));
        // Few values make ties, the units reach both ends of f32, and thirds do not fit it.
        let values = [3, 5000, 1 << 24][rng.usize(..3)];
        let unit = [1.0, 1.0, 1.0 / 3.0, 2_f64.powi(-80), 2_f64.powi(52)][rng.usize(..5)];
        let mut draw = || f64::from(rng.u32(..values)) * unit;
        let codebooks = Array3::from_shape_simple_fn((subspaces, size, width), &mut draw);
        let mut queries = Array2::from_shape_simple_fn((count, subspaces * width), &mut draw);
        let prepared = ProductCodebook::new(codebooks.view()).unwrap();
        let codes = prepared.nearest(&Vectors::new(queries.view())).unwrap();
        for (part, (codebook, codes)) in
            queries.axis_chunks_iter(Axis(1), width).zip(codebooks.outer_iter().zip(codes.columns()))
        {
            assert_eq!(codes.to_vec(), naive::partition(part, codebook).0, "seed {seed}");
        }
        queries[[0, 0]] = [f64::NAN, f64::INFINITY][rng.usize(..2)];
        assert!(matches!(prepared.nearest(&Vectors::new(queries.view())), Err(Error::Value { row: 0, .. })));
    }
}

#[test]
fn cell_sums_give_a_gla_step() {
    let data = blobs(7, 400, 3, 4, 0.3);
    let (vectors, start) = (Vectors::new(data.view()), data.slice(s![..5, ..]));
    let sums = cell_sums(&vectors, start).unwrap();
    let stepped = &start + &sums.offsets / ndarray::Array1::from(sums.weights).insert_axis(Axis(1));
    let settings = Settings { start: Some(start), max_steps: 1, ..with(Method::Gla, 5) };
    assert_eq!(stepped, train(&vectors, &settings).unwrap().codebook);
}

#[test]
fn distances_equal_their_definition() {
    for (dims, size) in [(1, 1), (3, 32), (17, 70)] {
        let (data, codebook) = (blobs(1, 300, dims, 4, 0.3), blobs(2, size, dims, 4, 0.3));
        let table = distances::<f64>(&Vectors::new(data.view()), codebook.view()).unwrap();
        assert_eq!(table.dim(), (300, size));
        for ((row, column), &distance) in table.indexed_iter() {
            assert_close(distance, (&data.row(row) - &codebook.row(column)).pow2().sum().sqrt());
        }
    }
}

#[test]
fn an_observer_can_interrupt() {
    let data = blobs(8, 500, 2, 5, 0.2);
    for method in METHODS {
        let settings = Settings { observer: Some(&|_| ControlFlow::Break(())), ..with(method, 5) };
        assert_eq!(train(&Vectors::new(data.view()), &settings).unwrap_err(), Error::Interrupted);
    }
}
