use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use ndarray::{Array2, Array3, Array4, Axis, array};
use petgraph::graph::UnGraph;
use seg_core::criterion::{Baatz, Criterion, MumfordShah, Region, Speckle, Variance};
use seg_core::stepwise::Stepwise;
use seg_core::{
    BandWeights, Connectivity, CriterionKind, Cut, Initial, Picture, Settings, Statistics, Tree, merge_graph,
    merge_tree, merge_tree_with,
};

use crate::naive::{Over, adjacent_pairs, assert_well_formed, components, noise, replay};

#[test]
fn the_papers_example_is_exact() {
    let grey = array![[1_u8, 1, 1, 6], [2, 10, 3, 6], [2, 2, 3, 10], [13, 13, 13, 10]];
    let tree = merge_tree(&Picture::grey(grey.view()).unwrap(), &Settings::default()).unwrap();
    let in_the_paper = [1, 6, 2, 4, 5, 7, 3, 8, 9, 10, 11, 12];
    let merges: Vec<_> = tree
        .merges()
        .iter()
        .map(|merge| (merge.regions.map(|region| in_the_paper[region as usize]), merge.cost))
        .collect();
    let costs = [6.0 / 5.0, 147.0 / 40.0, 54.0 / 5.0, 1089.0 / 40.0, 5329.0 / 110.0, 13456.0 / 55.0];
    assert_eq!(merges, [[2, 5], [1, 8], [7, 3], [9, 6], [11, 4], [12, 10]].into_iter().zip(costs).collect::<Vec<_>>());
}

#[test]
fn every_merge_is_a_cheapest_pair_under_any_settings() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let baatz = CriterionKind::Baatz { shape: rng.f64(), compactness: rng.f64() };
        let criterion =
            [CriterionKind::Variance, CriterionKind::MumfordShah, CriterionKind::Speckle, baatz][seed as usize % 4];
        let depth = if criterion != baatz && rng.bool() { rng.usize(2..4) } else { 1 };
        let (shape, levels) = (
            (depth, rng.usize(1..8), rng.usize(1..9), [1, 1, 2, 3, 4, 6, 8, 9, 21][rng.usize(..9)]),
            [2, 5, 200][rng.usize(..3)],
        );
        let values = Array4::from_shape_simple_fn(shape, || f64::from(rng.u8(1..=levels)));
        let mut raster =
            |values: u32| -> Vec<u32> { (0..shape.0 * shape.1 * shape.2).map(|_| rng.u32(..values)).collect() };
        let (labels, zones, holes) = (raster(3), raster(2), raster(6));
        let valid: Vec<bool> = (0..).zip(holes).map(|(pixel, hole)| pixel == 0 || hole > 0 || seed % 3 > 0).collect();
        let settings = Settings {
            criterion,
            band_weights: BandWeights::Given((0..shape.3).map(|_| f64::from(rng.u8(..4))).collect()),
            connectivity: if seed % 2 == 0 && rng.bool() { Connectivity::Corners } else { Connectivity::Sides },
            initial: [Initial::FlatZones, Initial::Pixels, Initial::Tolerance(1.0)][rng.usize(..3)],
            min_size: [0, 0, 2, 5][rng.usize(..4)],
            spacing: (depth > 1).then_some([2.5, 1.0, 0.5]),
            ..Settings::default()
        };
        let zones = (rng.u8(..5) == 0).then_some(&zones[..]);
        let labels = (settings.initial == Initial::Pixels && rng.bool()).then_some(&labels[..]);
        let picture = Picture::volume(values.view()).unwrap().masked(&valid).unwrap();
        let picture = zones.into_iter().try_fold(picture, Picture::with_boundaries).unwrap();
        let picture = labels.into_iter().try_fold(picture, Picture::with_initial).unwrap();
        let tree = merge_tree(&picture, &settings).unwrap();
        replay(values.view(), &settings, &Over { zones, ..Over::default() }, &tree);
        assert_well_formed(&tree.cut(Cut::Count(rng.usize(1..20))), &settings, zones);
        assert_eq!(Tree::from_parts(tree.parts().clone()).as_ref(), Ok(&tree));

        let pixel = |index: usize| &values.as_slice().unwrap()[index * shape.3..][..shape.3];
        let together = |a: usize, b: usize| match settings.initial {
            Initial::FlatZones => criterion != baatz && pixel(a) == pixel(b),
            Initial::Pixels => labels.is_some_and(|labels| labels[a] == labels[b] && labels[a] > 0),
            Initial::Tolerance(most) => pixel(a).iter().zip(pixel(b)).all(|(a, b)| (a - b).abs() <= most),
            other => unreachable!("{other:?} is not generated"),
        };
        let initial = tree.initial();
        assert_well_formed(&initial, &settings, zones);
        assert_eq!(
            initial.regions(),
            components(initial.labels(), &adjacent_pairs(initial.shape(), &settings, zones), together)
        );
    }
}

/// Pictures in which some regions have very many neighbours, and many costs are equal.
pub fn crowded(rng: &mut Rng, side: usize, bands: usize) -> Array3<f64> {
    let (kind, values, wall) = (rng.u8(..5), [2, 4, 250][rng.usize(..3)], rng.usize(1..side));
    let specks = noise(rng, side, side, bands, values);
    let ground = Array2::from_shape_fn((side, side), |(y, x)| match kind {
        0 => (rng.u8(..5) > 0).then_some(0.0),
        1 => Some(((x + y) % 2) as f64),
        2 => (rng.u8(..4) > 0).then_some(if x < wall { 0.0 } else { 3.0 }),
        3 => ((x + y) % 2 == 0 || x % 4 == 0).then_some((y / 12 % 2) as f64),
        _ => Some(f64::from(rng.u8(..5) / 3)),
    });
    Array3::from_shape_fn(specks.dim(), |(y, x, band)| ground[[y, x]].unwrap_or(specks[[y, x, band]]))
}

/// Holds the fast loop to the paper's own method: the same merges at the same costs, ties included. `criterion` is the
/// one that the settings name.
pub fn assert_is_the_papers_tree(picture: &Picture, settings: &Settings, criterion: &impl Criterion) {
    let tree = merge_tree(picture, settings).unwrap();
    let by_the_paper = Stepwise::new(picture, &tree.initial(), settings, criterion).unwrap();
    let sorted = |mut merge: seg_core::Merge| {
        merge.regions.sort_unstable();
        merge
    };
    assert!(tree.merges().into_iter().map(sorted).eq(by_the_paper), "{picture:?}, {settings:?}");
}

#[test]
fn ties_and_hubs_change_no_merge() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let bands = [1, 1, 2, 3, 4, 6, 8][rng.usize(..7)];
        let side = rng.usize(32..64);
        let values = if seed % 3 == 0 { noise(&mut rng, 9, 11, bands, 4) } else { crowded(&mut rng, side, bands) };
        let picture = Picture::new(values.view()).unwrap();
        let settings = Settings { min_size: [0, 0, 2, 9][rng.usize(..4)], ..Settings::default() };
        let connectivity = [Connectivity::Sides, Connectivity::Corners][rng.usize(..2)];
        let variance = Variance { weights: vec![1.0; bands] };
        assert_is_the_papers_tree(&picture, &Settings { connectivity, ..settings.clone() }, &variance);
        let settings = Settings { criterion: CriterionKind::MumfordShah, ..settings };
        assert_is_the_papers_tree(&picture, &settings, &MumfordShah(variance));
    }
}

#[test]
fn more_pixels_than_one_wave_of_the_start() {
    let mut rng = Rng::with_seed(1);
    // A zone that runs through every wave, and lone pixels in each.
    let values = Array3::from_shape_fn(
        (1100, 256, 1),
        |(y, x, _)| if x < 240 && y % 300 > 0 || x == 0 { 0 } else { rng.u8(..9) },
    );
    let variance = Variance { weights: vec![1.0] };
    let settings = Settings { initial: Initial::Tolerance(0.0), ..Settings::default() };
    assert_is_the_papers_tree(&Picture::new(values.view()).unwrap(), &settings, &variance);
}

/// Counts how often a cost is asked for, and can do without the drift.
struct Watched<C, const DRIFT: bool>(C, AtomicUsize);

impl<C: Criterion, const DRIFT: bool> Criterion for Watched<C, DRIFT> {
    type Border = C::Border;
    const IGNORES_OFFSETS: bool = C::IGNORES_OFFSETS;
    const MERGES_FLAT_ZONES_FIRST: bool = C::MERGES_FLAT_ZONES_FIRST;
    const HAS_DRIFT: bool = DRIFT;

    fn cost(&self, a: Region, b: Region, border: C::Border) -> f64 {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.cost(a, b, border)
    }
    fn extra(&self, bands: usize) -> usize {
        self.0.extra(bands)
    }
    fn start(&self, pixel: usize, values: &[f64], extra: &mut [f64]) {
        self.0.start(pixel, values, extra)
    }
    fn join(&self, a: Region, b: Region, border: C::Border, extra: &mut [f64]) {
        self.0.join(a, b, border, extra)
    }
    fn drift(&self, before: Region, after: Region) -> f64 {
        self.0.drift(before, after)
    }
    fn shrink(&self, before: Region, after: Region) -> f64 {
        self.0.shrink(before, after)
    }
    fn height(&self, cost: f64) -> f64 {
        self.0.height(cost)
    }
    fn slope(&self, x: Region, border: C::Border) -> f64 {
        self.0.slope(x, border)
    }
    fn drift_holds(&self, region: Region, x: Region) -> bool {
        self.0.drift_holds(region, x)
    }
    fn telling<'a>(&self, extra: &'a [f64]) -> &'a [f64] {
        self.0.telling(extra)
    }
}

pub fn watch<const DRIFT: bool>(
    picture: &Picture,
    settings: &Settings,
    criterion: &(impl Criterion + Clone),
) -> (Tree, usize) {
    let watched = Watched::<_, DRIFT>(criterion.clone(), AtomicUsize::new(0));
    (merge_tree_with(picture, settings, &watched).unwrap(), watched.1.into_inner())
}

#[test]
fn the_drifts_of_speckle_and_baatz_change_no_merge() {
    for seed in 0..80 {
        let mut rng = Rng::with_seed(seed);
        let side = rng.usize(40..80);
        let weights: Vec<f64> = (0..rng.usize(1..4)).map(|_| 0.1 + 3.0 * rng.f64()).collect();
        let values = crowded(&mut rng, side, weights.len()) * [1.0, 300.0][rng.usize(..2)];
        let picture = Picture::new(values.view()).unwrap();
        let settings = Settings { min_size: [0, 0, 3][rng.usize(..3)], ..Settings::default() };
        let speckle = Speckle { weights: weights.clone(), floor: 1e-10 };
        assert!(
            watch::<true>(&picture, &settings, &speckle).0 == watch::<false>(&picture, &settings, &speckle).0,
            "seed {seed}"
        );
        let baatz =
            Baatz { weights, shape: [0.0, 0.01, 0.1, 0.5][rng.usize(..4)], compactness: rng.f64(), columns: side };
        assert!(
            watch::<true>(&picture, &settings, &baatz).0 == watch::<false>(&picture, &settings, &baatz).0,
            "seed {seed}"
        );
    }
}

#[test]
fn no_criterion_is_quadratic_on_specks() {
    type Speck = fn(&mut Rng) -> Vec<f64>;
    let of_length_one: Speck = |rng| {
        let direction: Vec<f64> = (0..8).map(|_| rng.f64() - 0.5).collect();
        let length = direction.iter().map(|value| value * value).sum::<f64>().sqrt();
        direction.iter().map(|value| 1.0 + value / length).collect()
    };
    let kinds: [(&str, f64, Speck); 4] = [
        ("stars", 0.0, |rng| vec![f64::from(rng.u16(1..))]),
        ("one colour", 0.0, |_| vec![60_000.0]),
        ("shadows", 50.0, |_| vec![0.0]),
        ("of length one", 1.0, of_length_one),
    ];
    for (name, ground, speck) in kinds {
        let costs_asked = |side: usize| {
            let mut rng = Rng::with_seed(1);
            let bands = speck(&mut rng).len();
            let values =
                (0..side * side).flat_map(|_| if rng.u8(..10) == 0 { speck(&mut rng) } else { vec![ground; bands] });
            let values = Array3::from_shape_vec((side, side, bands), values.collect()).unwrap();
            let picture = Picture::new(values.view()).unwrap();
            let weights = vec![1.0; bands];
            let baatz = |shape| Baatz { weights: weights.clone(), shape, compactness: 0.5, columns: side };
            let settings = Settings::default();
            [
                watch::<true>(&picture, &settings, &Variance { weights: weights.clone() }).1,
                watch::<true>(&picture, &settings, &Speckle { weights: weights.clone(), floor: 1e-8 }).1,
                watch::<true>(&picture, &settings, &baatz(0.1)).1,
                watch::<true>(&picture, &settings, &baatz(0.0)).1,
            ]
        };
        // Nine times the pixels would ask for 81 times the costs if the work were quadratic.
        let (small, large) = (costs_asked(100), costs_asked(300));
        assert!(small.iter().zip(large).all(|(small, large)| large < 22 * small), "{name}: {small:?}, then {large:?}");
    }
}

#[test]
fn a_cuts_graph_merges_on_as_the_picture_does() {
    for (seed, criterion) in
        (0..30).zip([CriterionKind::Variance, CriterionKind::MumfordShah, CriterionKind::Speckle].into_iter().cycle())
    {
        let mut rng = Rng::with_seed(seed);
        let values = Array3::from_shape_simple_fn((12, 14, 2), || 1.0 + rng.f64());
        let (picture, settings) = (Picture::new(values.view()).unwrap(), Settings { criterion, ..Settings::default() });
        let tree = merge_tree(&picture, &settings).unwrap();
        let fine = tree.cut(Cut::Count(40));
        let statistics = Statistics::of(&picture, &fine).unwrap();
        let means = Array2::from_shape_fn((40, 2), |(node, band)| statistics.band(node as u32 + 1, band).mean);
        let sizes: Vec<f64> = (1..=40).map(|label| statistics.pixels(label) as f64).collect();
        let coarse = merge_graph(&fine.adjacency(), means.view(), Some(&sizes), &settings).unwrap().cut(Cut::Count(7));
        assert_eq!(coarse.labels(), &fine.parents(&tree.cut(Cut::Count(7)))[1..]);
    }
}

#[test]
fn a_graph_may_have_loops_repeated_edges_and_lone_nodes() {
    let mut graph = UnGraph::<(), f64>::from_edges([(0, 1, 1.0), (1, 0, 3.0), (1, 1, 5.0)]);
    graph.add_node(());
    let settings = Settings { criterion: CriterionKind::MumfordShah, ..Settings::default() };
    let tree = merge_graph(&graph, array![0.0, 4.0, 4.0].insert_axis(Axis(1)).view(), None, &settings).unwrap();
    assert_eq!((tree.costs(), tree.counts()), (&[2.0][..], 2..=3));
}

#[test]
fn the_thread_count_changes_nothing() {
    let values = noise(&mut Rng::with_seed(1), 150, 200, 3, 6);
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| merge_tree(&Picture::new(values.view()).unwrap(), &Settings::default()).unwrap())
    };
    assert!(run(1) == run(7));
}
