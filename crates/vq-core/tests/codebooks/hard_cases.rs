//! Inputs that are hard for k-means: repeats, far offsets, outliers, weights and extreme shapes.

use ndarray::{Array2, Axis, ShapeBuilder, array, s};
use vq_core::{Codebook, Effort, Error, Method, Settings, Vectors, assign, train};

use crate::naive::{METHODS, assert_close, blobs, checked, with};

#[test]
fn few_distinct_vectors_each_get_a_codevector() {
    let lopsided = Array2::from_shape_fn((1001, 3), |(row, _)| if row == 700 { 0.3 } else { 0.1 });
    let five = Array2::from_shape_fn((50, 2), |(row, _)| (row % 5) as f32);
    for method in METHODS {
        assert_eq!(checked(lopsided.view(), &with(method, 2)).mse, 0.0);
        assert_eq!(checked(five.view(), &with(method, 8)).weights, [10.0; 5]);
        assert_eq!(checked(five.slice(s![..3, ..]), &with(method, usize::MAX)).weights, [1.0; 3]);
    }
}

#[test]
fn many_duplicates_still_fill_every_cell() {
    let data =
        Array2::from_shape_fn((8000, 2), |(row, dim)| if row % 3 == 0 { (row * (dim + 7) % 4001) as u16 } else { 5 });
    for method in METHODS {
        assert_eq!(checked(data.view(), &Settings { max_steps: 5, ..with(method, 2000) }).codebook.nrows(), 2000);
    }
}

#[test]
fn offsets_and_units_leave_the_partition_alone() {
    let data = blobs(1, 600, 3, 6, 0.02).mapv(|value| (value * 640.0).round() / 64.0);
    for settings in METHODS.map(|method| with(method, 6)) {
        let plain = checked(data.view(), &settings);
        let moved = checked((&data + 1e9).view(), &settings);
        assert!((&moved.codebook - 1e9 - &plain.codebook).iter().all(|error| error.abs() < 1e-6));
        assert_eq!(moved.labels, plain.labels);
        assert_eq!(checked(data.mapv(|value| value as f32 + 1e5).view(), &settings).labels, plain.labels);
        for unit in [2f32.powi(-100), 2f32.powi(100)] {
            assert_eq!(checked(data.mapv(|value| value as f32 * unit).view(), &settings).labels, plain.labels);
        }
    }
}

#[test]
fn outliers_and_far_clusters_keep_their_true_error() {
    let near = blobs(2, 400, 2, 4, 0.001);
    let mut with_outlier = near.clone();
    with_outlier.push_row(array![1e12, -1e12].view()).unwrap();
    let far_apart = ndarray::concatenate![Axis(0), near, &near + 1e9, &near - 1e9];
    for method in METHODS {
        assert!(checked(with_outlier.view(), &with(method, 5)).mse > 0.0);
        assert!(checked(far_apart.view(), &with(method, 12)).mse > 0.0);
    }
    let best = checked(near.view(), &Settings::new(4)).mse;
    assert!(checked(with_outlier.view(), &Settings::new(5)).mse < 1.01 * best);
    assert!(checked(far_apart.view(), &Settings::new(12)).mse < 1.01 * best);
}

#[test]
fn a_cell_can_hold_more_than_f32_can_count() {
    let count = (1 << 24) + 1000;
    let data = Array2::from_shape_fn((count, 1), |(row, _)| (row % 4) as u8);
    let trained = train(&Vectors::new(data.view()), &Settings { effort: Effort::Fast, ..Settings::new(1) }).unwrap();
    assert_eq!((trained.codebook, trained.weights), (array![[1.5]], vec![count as f64]));
}

#[test]
fn nan_and_infinity_are_named() {
    for bad in [f32::NAN, f32::INFINITY] {
        let mut data = Array2::<f32>::ones((900, 4));
        data[[777, 2]] = bad;
        let vectors = Vectors::new(data.view());
        assert!(matches!(train(&vectors, &Settings::new(2)), Err(Error::Value { row: 777, column: 2, .. })));
        assert!(matches!(assign(&vectors, Array2::eye(4).view()), Err(Error::Value { row: 777, column: 2, .. })));
    }
}

#[test]
fn weights_count_as_copies() {
    let data = blobs(3, 200, 2, 5, 0.1);
    let weights: Vec<f64> = (0..200).map(|row| if row % 5 == 0 { 0.0 } else { f64::from(row % 3) }).collect();
    let copies: Vec<usize> = (0..200).flat_map(|row| vec![row; weights[row] as usize]).collect();
    let repeated = data.select(Axis(0), &copies);
    for method in METHODS {
        let trained = train(&Vectors::new(data.view()).weighted(&weights), &with(method, 7)).unwrap();
        let on_copies = assign(&Vectors::new(repeated.view()), trained.codebook.view()).unwrap();
        assert_close(trained.mse, on_copies.distortion / repeated.len() as f64);
        assert!(trained.weights.iter().all(|&weight| weight > 0.0));
    }
    let start =
        train(&Vectors::new(data.view()).weighted(&weights), &Settings { max_steps: 0, ..with(Method::Gla, 60) });
    assert!(start.unwrap().codebook.outer_iter().all(|row| repeated.outer_iter().any(|copy| copy == row)));
}

#[test]
fn extreme_shapes_work() {
    for method in METHODS {
        checked(blobs(4, 100, 1, 3, 0.1).view(), &with(method, 1));
        checked(blobs(4, 60, 1536, 3, 0.1).view(), &with(method, 4));
    }
    let data = blobs(5, 70_000, 1, 1, 1.0);
    let trained =
        train(&Vectors::new(data.view()), &Settings { effort: Effort::Fast, ..Settings::new(65_536) }).unwrap();
    assert!(trained.weights.len() == 65_536 && trained.weights.iter().all(|&weight| weight > 0.0));
}

#[test]
fn multiples_are_one_direction() {
    let data = array![[1.0, 1.0], [3.0, 3.0], [1.0, 0.0]];
    let single = data.mapv(|value| value as f32);
    for vectors in [Vectors::new(data.view()), Vectors::new(single.view())] {
        assert_eq!(train(&vectors.by_angle(), &Settings::new(3)).unwrap().labels, [0, 0, 1]);
    }
    assert_eq!(
        train(&Vectors::new((data * 1e-170).view()), &Settings::new(2)).unwrap_err(),
        Error::TooSmall(3.0 * 1e-170)
    );
}

#[test]
fn strides_change_nothing() {
    let data = blobs(6, 300, 6, 4, 0.1);
    let strided = data.slice(s![..;-2, 1..;2]);
    let mut fortran = Array2::zeros(strided.dim().f());
    fortran.assign(&strided);
    let plain = checked(strided.as_standard_layout().view(), &Settings::new(9)).codebook;
    assert_eq!(checked(strided, &Settings::new(9)).codebook, plain);
    assert_eq!(checked(fortran.view(), &Settings::new(9)).codebook, plain);
}

#[test]
fn far_apart_groups_in_one_column_take_no_more_rounds_and_lose_nothing() {
    let plain = blobs(7, 4000, 8, 1, 1.0);
    let in_groups = |distance: f64| {
        let mut data = plain.clone();
        data.column_mut(0).iter_mut().enumerate().for_each(|(row, value)| *value += (row % 4) as f64 * distance);
        checked(data.view(), &Settings::new(64))
    };
    let usual = in_groups(100.0);
    for distance in [1e4, 2.6e6, 1e12] {
        let far = in_groups(distance);
        assert!(far.mse < 1.02 * usual.mse && far.history.len() < 3 * usual.history.len(), "{distance}");
    }
}

#[test]
fn cells_keep_the_numbers_of_a_given_start() {
    let data = Array2::from_shape_fn((3000, 2), |(row, dim)| (row % 5 * 100 * (dim + 1) + row * 7 % 11) as f64);
    let start = array![[300.0, 600.0], [0.0, 0.0], [400.0, 800.0], [200.0, 400.0], [100.0, 200.0]];
    for method in METHODS {
        let trained = checked(data.view(), &Settings { start: Some(start.view()), ..with(method, 5) });
        assert_eq!(trained.labels[..5], [1, 4, 3, 0, 2]);
    }
}

#[test]
fn a_prepared_codebook_answers_as_a_fresh_one_does() {
    for dims in [2, 20] {
        let codevectors = blobs(8, 900, dims, 5, 0.5);
        let data = blobs(9, 300, dims, 5, 0.5);
        let plain = Vectors::new(data.view());
        let prepared = [Codebook::new(codevectors.view()).unwrap(), Codebook::by_angle(codevectors.view()).unwrap()];
        for (codebook, vectors) in prepared.iter().zip([plain.clone(), plain.clone().by_angle()]) {
            let found = codebook.assign(&plain).unwrap();
            assert_eq!(found.labels, assign(&vectors, codevectors.view()).unwrap().labels);
            assert_close(found.distortion, codebook.cell_sums(&plain).unwrap().distortion);
        }
        assert_eq!(prepared[0].nearest(&plain.by_angle(), None), Err(Error::NotByAngle));
    }
}
