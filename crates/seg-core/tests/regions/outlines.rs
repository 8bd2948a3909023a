//! Smooth outlines, surfaces, and the scores of levels.

use std::collections::BTreeMap;

use fastrand::Rng;
use ndarray::{Array2, Array3};
use seg_core::{
    Borders, Cut, Faces, Level, Picture, Settings, Shape, Statistics, merge_tree, scores, smooth, weighted_means,
};

use crate::naive::{adjacent_pairs, noise};

/// In half pixels.
type Point = [i64; 2];

fn rings(borders: &Borders, label: u32) -> Vec<Vec<Vec<Point>>> {
    let whole = |ring: Vec<[f64; 2]>| ring.into_iter().map(|corner| corner.map(|at| (2.0 * at) as i64)).collect();
    borders.outlines(label, |corner| corner).into_iter().map(|rings| rings.into_iter().map(whole).collect()).collect()
}

fn turn(a: Point, b: Point, c: Point) -> i64 {
    ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).signum()
}

/// Whether two different edges share more than an end.
fn clash([a, b]: [Point; 2], [c, d]: [Point; 2]) -> bool {
    let is_inside = |point: Point, from: Point, to: Point| {
        turn(from, to, point) == 0 && from.min(to) < point && point < from.max(to)
    };
    let cross = turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;
    cross || is_inside(c, a, b) || is_inside(d, a, b) || is_inside(a, c, d) || is_inside(b, c, d)
}

fn area(ring: &[Point]) -> i64 {
    ring.windows(2).map(|edge| edge[0][0] * edge[1][1] - edge[1][0] * edge[0][1]).sum()
}

fn distance(point: Point, ring: &[Point]) -> f64 {
    let to_edge = |edge: &[Point]| {
        let [along, to] = [edge[1], point].map(|end| [0, 1].map(|axis| (end[axis] - edge[0][axis]) as f64));
        let share = ((to[0] * along[0] + to[1] * along[1]) / (along[0].powi(2) + along[1].powi(2))).clamp(0.0, 1.0);
        (to[0] - share * along[0]).hypot(to[1] - share * along[1]) / 2.0
    };
    ring.windows(2).map(to_edge).fold(f64::INFINITY, f64::min)
}

/// Noise, specks in a ground, a chequerboard with flaws, or the regions of a tree.
fn any_level(rng: &mut Rng) -> Level {
    let shape = Shape::plane(rng.usize(1..24), rng.usize(1..24));
    let kind = rng.u8(..4);
    if kind == 3 {
        let values = noise(rng, shape.rows, shape.columns, 1, 50);
        return merge_tree(&Picture::new(values.view()).unwrap(), &Settings::default())
            .unwrap()
            .cut(Cut::Count(rng.usize(1..12)));
    }
    let label = |pixel: usize| match kind {
        0 => rng.u32(..4),
        _ if rng.u8(..6) == 0 => rng.u32(..3),
        1 => 1,
        _ => 1 + (pixel / shape.columns + pixel % shape.columns) as u32 % 2,
    };
    Level::from_labels(shape, (0..shape.pixels()).map(label).collect()).unwrap()
}

#[test]
fn smooth_outlines_are_a_valid_coverage_near_the_pixels_own() {
    for seed in 0..2000 {
        let mut rng = Rng::with_seed(seed);
        let level = any_level(&mut rng);
        let tolerance = [0.3, 0.75, 1.0, 1.0, 2.0, 10.0][rng.usize(..6)];
        let stairs = Borders::of(&level).unwrap();
        let mut smoothed = [Borders::of(&level).unwrap()];
        smooth(&mut smoothed, level.shape(), tolerance).unwrap();

        // Each edge, with how often it is walked forwards and backwards.
        let mut edges = BTreeMap::<[Point; 2], [u32; 2]>::new();
        let mut total = 0;
        for label in 1..=level.regions() as u32 {
            let [before, after] = [&stairs, &smoothed[0]].map(|borders| rings(borders, label));
            assert!(before.iter().map(Vec::len).eq(after.iter().map(Vec::len)));
            for (before, after) in before.iter().flatten().zip(after.iter().flatten()) {
                assert_eq!(area(before).signum(), area(after).signum(), "seed {seed}");
                assert!(before.iter().all(|&corner| distance(corner, after) <= tolerance + 1e-9), "seed {seed}");
                assert!(after.iter().all(|&corner| distance(corner, before) == 0.0), "seed {seed}");
                total += area(after);
                for edge in after.windows(2) {
                    edges.entry([edge[0].min(edge[1]), edge[0].max(edge[1])]).or_default()
                        [usize::from(edge[0] < edge[1])] += 1;
                }
            }
        }
        assert!(edges.values().flatten().all(|&walks| walks <= 1), "seed {seed}");
        assert!(edges.keys().all(|&one| edges.range(..one).all(|(&other, _)| !clash(one, other))), "seed {seed}");
        if !level.labels().contains(&0) {
            assert_eq!(total, 8 * level.labels().len() as i64, "seed {seed}");
        }
    }
}

#[test]
fn smoothing_keeps_a_box_and_straightens_a_slope_in_every_level() {
    let shape = Shape::plane(40, 60);
    let fine = |row: usize, column: usize| match (row, column) {
        (3..12, 30..50) => 3,
        _ => 1 + u32::from(3 * row > 2 * column),
    };
    let labels: Vec<u32> = (0..shape.pixels()).map(|pixel| fine(pixel / 60, pixel % 60)).collect();
    let coarse = labels.iter().map(|&label| 2 - label % 2).collect();
    let mut levels = [coarse, labels].map(|labels| Borders::of(&Level::from_labels(shape, labels).unwrap()).unwrap());
    smooth(&mut levels, shape, 1.0).unwrap();
    assert_eq!(rings(&levels[1], 3), [[[[60, 6], [100, 6], [100, 24], [60, 24], [60, 6]]]]);
    assert!(rings(&levels[1], 2)[0][0].len() <= 5);
    assert_eq!(rings(&levels[0], 2), rings(&levels[1], 2));
}

#[test]
fn faces_are_those_between_unlike_pixels() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let shape = Shape { depth: rng.usize(1..5), rows: rng.usize(1..7), columns: rng.usize(1..7) };
        let labels: Vec<u32> = (0..shape.pixels()).map(|_| rng.u32(..6)).collect();
        let settings = Settings { spacing: Some([2.0, 3.0, 5.0]), ..Settings::default() };
        let mut faces = Faces::new(shape, 5, true);
        labels.chunks(shape.columns * rng.usize(1..4)).for_each(|lines| faces.add(lines));
        let sides = adjacent_pairs(shape, &settings, None);
        for label in 1..=5 {
            let inner: f64 =
                sides.iter().filter(|&&(a, b, _)| [labels[a], labels[b]] == [label; 2]).map(|side| side.2).sum();
            let all = 62.0 * labels.iter().filter(|&&own| own == label).count() as f64;
            assert_eq!(faces.surface(label, [2.0, 3.0, 5.0]), all - 2.0 * inner);
        }
        let pairs = sides.iter().map(|&(a, b, _)| [labels[a].min(labels[b]), labels[a].max(labels[b])]);
        let expected: std::collections::BTreeSet<_> = pairs.filter(|&[a, b]| 0 < a && a < b).collect();
        assert!(faces.pairs().into_iter().eq(expected));
    }
}

#[test]
fn scores_are_each_levels_own_variance_and_morans_i() {
    let values: Array3<f64> = noise(&mut Rng::with_seed(1), 30, 40, 2, 100);
    let picture = Picture::new(values.view()).unwrap();
    let tree = merge_tree(&picture, &Settings::default()).unwrap();
    let measured = |count: usize| {
        let level = tree.cut(Cut::Count(count));
        let statistics = Statistics::of(&picture, &level).unwrap();
        let mut faces = Faces::new(level.shape(), count, true);
        faces.add(level.labels());
        let means: Array2<f64> = weighted_means(&statistics, &Settings::default(), 1.0).unwrap();
        (statistics, means, faces.pairs())
    };
    let (statistics, means, pairs) = measured(300);
    let all = scores(&statistics, means.view(), &pairs, &tree.merges_above(Cut::Count(300))).unwrap();
    assert_eq!([all[0].regions, all[all.len() - 1].regions], [300, 4]);
    for score in all {
        let (statistics, means, pairs) = measured(score.regions);
        let variance =
            statistics.squared_errors().iter().sum::<f64>() / statistics.variances().iter().sum::<f64>() / 1200.0;
        let centred = &means - &means.mean_axis(ndarray::Axis(0)).unwrap();
        let of_pairs: f64 =
            pairs.iter().map(|&[a, b]| centred.row(a as usize - 1).dot(&centred.row(b as usize - 1))).sum();
        let likeness = of_pairs / pairs.len() as f64 / (centred.pow2().sum() / score.regions as f64);
        assert!((score.variance - variance).abs() < 1e-9 && (score.likeness - likeness).abs() < 1e-9, "{score:?}");
    }
}
