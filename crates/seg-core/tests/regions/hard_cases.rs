use std::ops::ControlFlow;

use fastrand::Rng;
use ndarray::{Array2, array};
use seg_core::{BandWeights, Connectivity, CriterionKind, Cut, Error, Picture, Settings, Statistics, Tree, merge_tree};

use crate::naive::noise;

fn tree_of<T: seg_core::Element>(grey: &Array2<T>) -> Result<Tree, Error> {
    merge_tree(&Picture::grey(grey.view())?, &Settings::default())
}

#[test]
fn islands_are_never_bridged() {
    let row = Array2::from_shape_fn((1, 3 * 158), |(_, x)| if x % 3 == 2 { f32::NAN } else { x as f32 });
    let level = tree_of(&row).unwrap().cut(Cut::Count(100));
    assert_eq!((level.regions(), &level.labels()[..6]), (158, &[1, 1, 0, 2, 2, 0][..]));
}

#[test]
fn degenerate_pictures_work() {
    assert_eq!(tree_of(&array![[7_u8]]).unwrap().cut(Cut::Count(5)).labels(), [1]);
    assert_eq!(tree_of(&Array2::<u8>::zeros((40, 40))).unwrap().counts(), 1..=1);
    assert_eq!(tree_of(&array![[f32::NAN, f32::INFINITY]]), Err(Error::NoPixels));
    assert_eq!(tree_of(&Array2::<u8>::zeros((0, 4))), Err(Error::NoPixels));
    assert_eq!(tree_of(&array![[1.0, f64::MIN]]), Err(Error::Magnitude(f64::MIN)));
}

#[test]
fn an_offset_changes_nothing() {
    let grey = noise(&mut Rng::with_seed(1), 40, 40, 1, 30).remove_axis(ndarray::Axis(2));
    assert!(tree_of(&grey.mapv(|value| value as u16 + 65_500)) == tree_of(&grey));
    assert!(tree_of(&(&grey / 64.0 + 1e9)) == tree_of(&(&grey / 64.0)));
}

#[test]
fn labels_go_past_sixteen_bits() {
    let checkerboard = Array2::from_shape_fn((300, 300), |(y, x)| ((x + y) % 2) as u8);
    assert_eq!(tree_of(&checkerboard).unwrap().cut(Cut::Count(70_000)).labels().iter().max(), Some(&70_000));
}

#[test]
fn only_islands_are_under_the_minimum_size() {
    let mut values = noise(&mut Rng::with_seed(2), 60, 60, 1, 100);
    values.slice_mut(ndarray::s![..2, 1, ..]).fill(f64::NAN);
    values[[1, 0, 0]] = f64::NAN;
    let picture = Picture::new(values.view()).unwrap();
    let level = merge_tree(&picture, &Settings { min_size: 80, ..Settings::default() }).unwrap().cut(Cut::MaxCost(0.0));
    let statistics = Statistics::of(&picture, &level).unwrap();
    assert!(level.regions() > 5 && statistics.pixels(1) == 1);
    assert!((2..=level.regions() as u32).all(|label| statistics.pixels(label) >= 80));
}

#[test]
fn standardized_bands_ignore_their_units() {
    let values = noise(&mut Rng::with_seed(3), 20, 20, 2, 60_000);
    let settings = Settings { band_weights: BandWeights::Standardize, ..Settings::default() };
    let cut = |values: ndarray::Array3<f64>| {
        merge_tree(&Picture::new(values.view()).unwrap(), &settings).unwrap().cut(Cut::Count(9))
    };
    assert_eq!(cut(&values * &array![1.0, 1024.0]), cut(values));
}

#[test]
fn lab_measures_black_to_white_as_one_hundred() {
    let values = array![[[0_u8, 0, 0], [255, 255, 255]]];
    let tree =
        merge_tree(&Picture::new(values.view()).unwrap(), &Settings { lab: true, ..Settings::default() }).unwrap();
    assert!((tree.parts().costs[0] - 5000.0).abs() < 0.1);
}

#[test]
fn undefined_jobs_are_refused() {
    let decibels = array![[-12.0_f32, -7.0]];
    let error = |settings| merge_tree(&Picture::grey(decibels.view()).unwrap(), &settings).unwrap_err();
    assert_eq!(error(Settings { criterion: CriterionKind::Speckle, ..Settings::default() }), Error::Decibels(-12.0));
    assert_eq!(error(Settings { lab: true, ..Settings::default() }), Error::LabBands(1));
    let diagonal =
        Settings { criterion: CriterionKind::MumfordShah, connectivity: Connectivity::Corners, ..Settings::default() };
    assert!(matches!(error(diagonal), Error::Combination(..)));
    assert_eq!(
        error(Settings { observer: Some(&|_| ControlFlow::Break(())), ..Settings::default() }),
        Error::Interrupted
    );
}

#[test]
fn damaged_parts_are_refused_or_still_cut() {
    let parts =
        tree_of(&noise(&mut Rng::with_seed(4), 5, 5, 1, 4).remove_axis(ndarray::Axis(2))).unwrap().parts().clone();
    let mut refused = 0;
    for seed in 0..2000 {
        let (mut rng, mut parts) = (Rng::with_seed(seed), parts.clone());
        let array = if rng.bool() { &mut parts.parents } else { &mut parts.steps };
        array[rng.usize(..25)] = rng.u32(..30).wrapping_sub(1);
        match Tree::from_parts(parts) {
            Ok(tree) => assert_eq!(tree.initial().regions() - tree.merges().len(), tree.cut(Cut::Count(1)).regions()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1000);
}

#[test]
fn unlabelled_pixels_start_alone() {
    let row = array![[10_u8, 10, 10, 90, 90, 90]];
    let picture = Picture::grey(row.view()).unwrap().with_initial(&[1, 0, 0, 0, 0, 2]).unwrap();
    assert_eq!(merge_tree(&picture, &Settings::default()).unwrap().cut(Cut::Count(2)).labels(), [1, 1, 1, 2, 2, 2]);
}

#[test]
fn nothing_is_ignored_or_accepted_in_the_wrong_shape() {
    let grey = Array2::<u8>::zeros((2, 3));
    let picture = || Picture::grey(grey.view()).unwrap();
    assert!(matches!(picture().masked(&Array2::from_elem((3, 2), true)), Err(Error::Shape { .. })));
    assert!(matches!(picture().with_boundaries(&Array2::zeros((3, 2))), Err(Error::Shape { .. })));
    let upright = array![[true, false], [true, true], [true, true]];
    let level = merge_tree(&picture().masked(upright.t()).unwrap(), &Settings::default()).unwrap().cut(Cut::Count(1));
    assert_eq!(level.array(), array![[1, 1, 1], [0, 1, 1]].into_dyn());

    let volume = seg_core::Level::from_labels([2, 1, 3].into(), vec![1; 6]).unwrap();
    assert!(seg_core::Borders::of(&volume).is_err() && Statistics::of(&picture(), &volume).is_err());

    let pair = petgraph::graph::UnGraph::<(), ()>::from_edges([(0, 1)]);
    let black_and_white = array![[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]];
    let in_lab = Settings { lab: true, ..Settings::default() };
    let variance = seg_core::criterion::Variance { weights: vec![1.0; 3] };
    let tree = seg_core::merge_graph_with(&pair, black_and_white.view(), None, &in_lab, &variance).unwrap();
    assert!((tree.costs()[0] - 5000.0).abs() < 0.1);
}
