use fastrand::Rng;
use ndarray::{Array2, Array4, array};
use seg_core::tiles::{TiledTree, Tiling};
use seg_core::{Connectivity, CriterionKind, Cut, Level, Picture, Settings, Statistics, Tree, cut_levels, merge_tree};

use crate::naive::{adjacent_pairs, assert_well_formed};

/// Patches, a ramp and noise.
fn scene(rng: &mut Rng, shape: (usize, usize, usize, usize)) -> Array4<f64> {
    let patches = Array4::from_shape_simple_fn((9, 16, 16, shape.3), || 60.0 * rng.f64());
    Array4::from_shape_fn(shape, |(z, y, x, band)| {
        patches[[z / 9, (y + x / 4) / 23, x / 19, band]] + 0.1 * x as f64 + 1.0 + 9.0 * rng.f64()
    })
}

fn in_tiles(
    picture: &Picture,
    settings: &Settings,
    side: usize,
    cuts: &[Cut],
    refined: bool,
) -> (TiledTree, Vec<Level>) {
    let shape = picture.shape();
    let tree = TiledTree::merge(picture, Tiling::new(shape, Some(side)).unwrap(), settings, cuts, refined).unwrap();
    let whole = |level: &seg_core::tiles::TiledLevel| {
        let labels = level.labels(&shape.whole());
        let renumbered = Level::from_labels(shape, labels.clone()).unwrap();
        assert!(renumbered.labels() == labels && renumbered.regions() == level.regions(), "not in raster order");
        renumbered
    };
    let levels = tree.cut_levels(picture, settings, cuts).unwrap().iter().map(whole).collect();
    (tree, levels)
}

#[test]
fn every_guarantee_holds_under_any_settings() {
    for seed in 0..96 {
        let mut rng = Rng::with_seed(seed);
        let criterion: CriterionKind =
            ["variance", "mumford-shah", "speckle", "baatz"][seed as usize % 4].parse().unwrap();
        let is_volume = seed % 4 < 3 && seed % 5 == 0;
        let bands = [1, 3, 4, 9][rng.usize(..4)];
        let shape =
            if is_volume { (33, rng.usize(5..40), 35, 1) } else { (1, rng.usize(30..100), rng.usize(30..100), bands) };
        let values = scene(&mut rng, shape);
        let raster = |value: &dyn Fn(usize, usize) -> usize| {
            ndarray::Array3::from_shape_fn((shape.0, shape.1, shape.2), |(_, y, x)| value(y, x) as u32)
        };
        let valid = raster(&|y, x| usize::from(seed % 3 > 0 || y.abs_diff(x) > 2 || y > 25)).mapv(|mark| mark > 0);
        let zones = raster(&|y, x| if seed % 7 < 2 { (x + y / 3) / 32 } else { 0 });
        let initial = raster(&|y, x| if seed % 7 > 4 && y > 9 { 1 + y / 3 * 100 + x / 3 } else { 0 });
        let mut picture =
            Picture::volume(values.view()).unwrap().masked(&valid).unwrap().with_boundaries(&zones).unwrap();
        if seed % 7 > 4 {
            picture = picture.with_initial(&initial).unwrap();
        }
        let connectivity = if seed % 2 == 0 && rng.bool() { Connectivity::Corners } else { Connectivity::Sides };
        let settings = Settings { criterion, connectivity, min_size: [0, 6][rng.usize(..2)], ..Settings::default() };
        let counts = [rng.usize(20..60), rng.usize(8..20)];
        let refined = rng.bool();
        let (tree, levels) = in_tiles(&picture, &settings, 32, &counts.map(Cut::Count), refined);

        let [fine, coarse] = &levels[..] else { panic!() };
        assert_eq!([fine.regions(), coarse.regions()], counts, "seed {seed}");
        assert!(fine.labels().iter().map(|&label| label > 0).eq(valid.iter().copied()));
        levels.iter().for_each(|level| assert_well_formed(level, &settings, zones.as_slice()));
        let parents = fine.parents(coarse);
        assert!(fine.labels().iter().zip(coarse.labels()).all(|(&fine, &coarse)| parents[fine as usize] == coarse));
        let pairs = adjacent_pairs(fine.shape(), &settings, zones.as_slice());
        let sizes = Statistics::of(&picture, fine).unwrap();
        for &(a, b, _) in &pairs {
            let [label_a, label_b] = [fine.labels()[a], fine.labels()[b]];
            if label_a != label_b && label_a.min(label_b) > 0 {
                assert!(sizes.pixels(label_a).min(sizes.pixels(label_b)) >= settings.min_size as u64, "seed {seed}");
                let started = initial.as_slice().unwrap();
                assert!(refined || started[a] == 0 || started[a] != started[b], "seed {seed}");
            }
        }
        let stored = Tree::from_parts(tree.to_tree().unwrap().parts().clone()).unwrap();
        assert!(refined || stored.cut(Cut::Count(counts[0])) == *fine);
    }
}

#[test]
fn error_and_borders_are_near_the_exact_trees() {
    let values = scene(&mut Rng::with_seed(1), (1, 200, 240, 3));
    let picture = Picture::volume(values.view()).unwrap();
    let error = |level: &Level| Statistics::of(&picture, level).unwrap().squared_errors().iter().sum::<f64>();
    let border = |level: &Level| level.adjacency().edge_weights().sum::<f64>();
    for name in ["variance", "mumford-shah", "speckle", "baatz"] {
        let settings = Settings { criterion: name.parse().unwrap(), ..Settings::default() };
        let exact = merge_tree(&picture, &settings).unwrap();
        for refined in [false, true] {
            let cuts = [Cut::Count(150)];
            let ours = &in_tiles(&picture, &settings, 64, &cuts, refined).1[0];
            let theirs = &cut_levels(&picture, &settings, &exact, &cuts, refined).unwrap()[0];
            assert!(error(ours) < 1.02 * error(theirs) && border(ours) < 1.06 * border(theirs), "{name}, {refined}");
        }

        // A cost means what it does in the exact tree. Past about 130 regions only noise is left to divide, and there
        // the count under mumford-shah hangs on the order of the very first merges.
        let count = if name == "mumford-shah" { 100 } else { 400 };
        let by_cost = Cut::MaxCost(exact.costs()[exact.costs().len() - count]);
        let ratio =
            in_tiles(&picture, &settings, 64, &[by_cost], false).1[0].regions() as f64 / exact.count_at(by_cost) as f64;
        assert!((0.85..1.15).contains(&ratio), "{name}: {ratio}");
    }
}

#[test]
fn any_range_of_values_is_told_apart() {
    let fill = f64::from(f32::MIN);
    let row = array![[fill, fill, fill, fill, fill, 0.0, 100.0, 101.0, 102.0]];
    let picture = Picture::grey(row.view()).unwrap();
    let expected = [1, 1, 1, 1, 1, 2, 3, 3, 3];
    assert_eq!(merge_tree(&picture, &Settings::default()).unwrap().cut(Cut::Count(3)).labels(), expected);
    assert_eq!(in_tiles(&picture, &Settings::default(), 32, &[Cut::Count(3)], false).1[0].labels(), expected);

    let bell = Array2::from_shape_fn((256, 256), |(y, x)| (-((x * x + y * y) as f64) / 50.0).exp());
    let halves = |unit: f64, offset: f64| {
        Array2::from_shape_fn(
            (256, 256),
            |(y, x)| if x < 200 { fill } else { offset + unit * ((y / 128 * 50 + x % 3) as f64) },
        )
    };
    for (values, count) in [(bell, 20), (halves(1e-30, 0.0), 3), (halves(0.01, 1e9), 3)] {
        let picture = Picture::grey(values.view()).unwrap();
        let error = |level: &Level| Statistics::of(&picture, level).unwrap().squared_errors()[0];
        let exact = merge_tree(&picture, &Settings::default()).unwrap().cut(Cut::Count(count));
        assert!(
            error(&in_tiles(&picture, &Settings::default(), 64, &[Cut::Count(count)], false).1[0])
                < 1.1 * error(&exact)
        );
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let values = scene(&mut Rng::with_seed(2), (1, 150, 170, 4));
    let picture = Picture::volume(values.view()).unwrap();
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| in_tiles(&picture, &Settings::default(), 48, &[Cut::Count(90)], true).1)
    };
    assert!(run(1) == run(7));
}
