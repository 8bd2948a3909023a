use fastrand::Rng;
use ndarray::{Array2, Array3, Array4, Axis, array};
use petgraph::graph::UnGraph;
use seg_core::criterion::{Criterion, MumfordShah, Region, Variance};
use seg_core::{
    BandWeights, Connectivity, CriterionKind, Cut, Initial, Picture, Settings, Statistics, Tree, merge_graph,
    merge_tree, merge_tree_with,
};

use crate::naive::{adjacent_pairs, assert_well_formed, components, exact_merges, noise, replay};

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
            (depth, rng.usize(1..8), rng.usize(1..9), [1, 1, 2, 3, 4, 9][rng.usize(..6)]),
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
            initial: [Initial::FlatZones, Initial::Pixels, Initial::Tolerance(1.0), Initial::Labels(&labels)]
                [rng.usize(..4)],
            boundaries: (rng.u8(..5) == 0).then_some(&zones[..]),
            min_size: [0, 0, 2, 5][rng.usize(..4)],
            spacing: (depth > 1).then_some([2.5, 1.0, 0.5]),
            ..Settings::default()
        };
        let tree = merge_tree(&Picture::volume(values.view()).unwrap().masked(&valid).unwrap(), &settings).unwrap();
        replay(values.view(), &settings, &tree);
        assert_well_formed(&tree.cut(Cut::Count(rng.usize(1..20))), &settings);
        assert_eq!(Tree::from_parts(tree.parts().clone()).as_ref(), Ok(&tree));

        let pixel = |index: usize| &values.as_slice().unwrap()[index * shape.3..][..shape.3];
        let together = |a: usize, b: usize| match settings.initial {
            Initial::FlatZones => criterion != baatz && pixel(a) == pixel(b),
            Initial::Pixels => false,
            Initial::Tolerance(most) => pixel(a).iter().zip(pixel(b)).all(|(a, b)| (a - b).abs() <= most),
            Initial::Labels(labels) => labels[a] == labels[b],
        };
        let initial = tree.initial();
        assert_well_formed(&initial, &settings);
        assert_eq!(
            initial.regions(),
            components(initial.labels(), &adjacent_pairs(initial.shape(), &settings), together)
        );
    }
}

/// Pictures in which some regions have very many neighbours, and many costs are equal.
fn crowded(rng: &mut Rng, side: usize, bands: usize) -> Array3<f64> {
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

#[test]
fn ties_follow_the_documented_rule() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let values = if seed < 45 { noise(&mut rng, 9, 11, 1, 4) } else { crowded(&mut rng, 32, 1) };
        let settings = Settings { min_size: [0, 0, 3][rng.usize(..3)], ..Settings::default() };
        let tree = merge_tree(&Picture::new(values.view()).unwrap(), &settings).unwrap();
        let merges: Vec<[u32; 2]> =
            tree.merges().iter().map(|merge| merge.regions).map(|[a, b]| [a.min(b), a.max(b)]).collect();
        assert_eq!(merges, exact_merges(values.as_slice().unwrap(), &tree.initial(), settings.min_size), "seed {seed}");
    }
}

#[test]
fn hubs_change_no_merge() {
    struct WithoutHubs<C>(C);
    impl<C: Criterion> Criterion for WithoutHubs<C> {
        type Border = C::Border;
        const IGNORES_OFFSETS: bool = true;
        const MERGES_FLAT_ZONES_FIRST: bool = true;
        fn cost(&self, a: Region, b: Region, border: C::Border) -> f64 {
            self.0.cost(a, b, border)
        }
    }
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let (side, bands) = (rng.usize(40..110), rng.usize(1..4));
        let values = crowded(&mut rng, side, bands);
        let picture = Picture::new(values.view()).unwrap();
        let connectivity = [Connectivity::Sides, Connectivity::Corners][rng.usize(..2)];
        let settings = Settings { min_size: [0, 0, 2, 9][rng.usize(..4)], connectivity, ..Settings::default() };
        let variance = Variance { weights: vec![1.0; bands] };
        let plain = merge_tree_with(&picture, &settings, &WithoutHubs(variance.clone()));
        assert!(merge_tree(&picture, &settings) == plain, "seed {seed}");

        let settings =
            Settings { criterion: CriterionKind::MumfordShah, connectivity: Connectivity::Sides, ..settings };
        let plain = merge_tree_with(&picture, &settings, &WithoutHubs(MumfordShah(variance)));
        assert!(merge_tree(&picture, &settings) == plain, "seed {seed}");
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
    assert_eq!((&tree.parts().costs[..], tree.counts()), (&[2.0][..], 2..=3));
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
