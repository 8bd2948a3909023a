//! Edge maps, watershed basins, seeds and lines.

use fastrand::Rng;
use ndarray::{Array2, Array3, Array4, Axis};
use seg_core::criterion::{Criterion, Edges, MumfordShah, Variance, WeakestEdge};
use seg_core::stepwise::Stepwise;
use seg_core::tiles::{TiledTree, Tiling};
use seg_core::{CriterionKind, Cut, Initial, Level, Picture, Settings, Shape, Tree, cut_levels, line_bits, merge_tree};

use crate::merges::{crowded, watch};
use crate::naive::{Over, adjacent_pairs, assert_well_formed, noise, position, replay};

fn by_edges() -> Settings<'static> {
    Settings { criterion: CriterionKind::Edges, ..Settings::default() }
}

/// Some seeds, and the pairs of pixels that hold different ones.
pub fn sow(rng: &mut Rng, pixels: usize, count: usize) -> (Vec<u32>, Vec<(usize, usize)>) {
    let mut seeds = vec![0; pixels];
    (0..count).for_each(|_| seeds[rng.usize(..pixels)] = rng.u32(1..=count as u32));
    seeds[0] = count as u32 + 1;
    seeds[pixels - 1] = count as u32 + 2;
    let sown: Vec<usize> = (0..pixels).filter(|&pixel| seeds[pixel] > 0).collect();
    let pairs = sown.iter().flat_map(|&a| sown.iter().map(move |&b| (a, b)));
    let apart = pairs.filter(|&(a, b)| seeds[a] != seeds[b]).collect();
    (seeds, apart)
}

/// Some straight lines that end anywhere, and the pairs of pixels across them.
pub fn draw_lines(rng: &mut Rng, shape: Shape, count: usize, longest: usize) -> (Vec<u8>, Vec<(usize, usize)>) {
    let mut marks = vec![0; shape.pixels()];
    let mut apart = Vec::new();
    for _ in 0..count {
        let [row, column] = [rng.usize(1..shape.rows), rng.usize(1..shape.columns)];
        let (bit, across, along, room) = if rng.bool() {
            (line_bits::ABOVE, shape.columns, 1, shape.columns - column)
        } else {
            (line_bits::LEFT, 1, shape.columns, shape.rows - row)
        };
        for pixel in (0..rng.usize(1..=longest).min(room)).map(|step| row * shape.columns + column + step * along) {
            marks[pixel] |= bit | line_bits::BESIDE;
            marks[pixel - across] |= line_bits::BESIDE;
            apart.push((pixel, pixel - across));
        }
    }
    (marks, apart)
}

#[test]
fn every_merge_is_a_cheapest_pair_with_edges_seeds_and_lines() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let criterion =
            [CriterionKind::Edges, CriterionKind::MumfordShah, CriterionKind::WeakestEdge][seed as usize % 3];
        let shape = Shape { depth: [1, 1, 3][rng.usize(..3)], rows: rng.usize(2..8), columns: rng.usize(2..9) };
        let axes = 2 + usize::from(shape.depth > 1);
        let bands = [1, axes][rng.usize(..2)];
        let values =
            Array4::from_shape_simple_fn((shape.depth, shape.rows, shape.columns, 2), || f64::from(rng.u8(..4)));
        let map =
            Array4::from_shape_simple_fn((shape.depth, shape.rows, shape.columns, bands), || rng.u8(..) / 50 * 50);
        let settings = Settings {
            criterion,
            affinities: rng.bool(),
            initial: [Initial::FlatZones, Initial::Pixels][rng.usize(..2)],
            blur: criterion.follows_edges().then(|| rng.f64()),
            min_size: [0, 0, 3][rng.usize(..3)],
            spacing: (shape.depth > 1).then_some([2.5, 1.0, 0.5]),
            ..Settings::default()
        };
        let strengths: Vec<f64> =
            map.iter().map(|&value| f64::from(if settings.affinities { 255 - value } else { value })).collect();
        let strongest = strengths.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let side = |later: usize, earlier: usize| {
            let axis = (0..3).position(|axis| position(shape, later)[axis] != position(shape, earlier)[axis]).unwrap();
            let ends = if bands == 1 {
                [strengths[later], strengths[earlier]]
            } else {
                [strengths[later * axes + axis + axes - 3]; 2]
            };
            let share = ends.iter().map(|strength| ((-6.0 * strength / strongest).exp() + 0.003).sqrt()).product();
            [if criterion.follows_edges() { 1.0 } else { share }, (ends[0] + ends[1]) / 2.0]
        };
        let mut picture = Picture::volume(values.view()).unwrap().with_edges(map.view()).unwrap();
        let (seeds, of_seeds) = sow(&mut rng, shape.pixels(), 3);
        let (lines, of_lines) = draw_lines(&mut rng, shape, 2, 4);
        let mut apart = Vec::new();
        if rng.bool() {
            picture = picture.with_seeds(&seeds).unwrap();
            apart.extend(of_seeds);
        }
        if shape.depth == 1 && rng.bool() {
            picture = picture.with_lines(&lines).unwrap();
            apart.extend(of_lines);
        }
        let tree = merge_tree(&picture, &settings).unwrap();
        replay(values.view(), &settings, &Over { zones: None, side: Some(&side), apart: &apart }, &tree);
        assert_well_formed(&tree.cut(Cut::Count(rng.usize(1..9))), &settings, None);
        assert_eq!(Tree::from_parts(tree.parts().clone()).as_ref(), Ok(&tree));
    }
}

/// Without ties, the two rules for them cannot differ.
#[test]
fn the_criteria_of_edges_make_the_merges_of_the_papers_method() {
    fn check(picture: &Picture, settings: &Settings, criterion: &impl Criterion) {
        let tree = merge_tree(picture, settings).unwrap();
        let by_the_paper: Vec<_> = Stepwise::new(picture, &tree.initial(), settings, criterion).unwrap().collect();
        assert!(by_the_paper.len() == tree.merges().len() && by_the_paper.len() > 20);
        for (mut ours, theirs) in tree.merges().into_iter().zip(by_the_paper) {
            ours.regions.sort_unstable();
            assert!(ours.regions == theirs.regions && (ours.cost / theirs.cost - 1.0).abs() < 1e-6);
        }
    }
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let size = if seed % 2 == 0 { (1, 20, rng.usize(15..30), 1) } else { (6, 8, rng.usize(6..12), 1) };
        let map = Array4::from_shape_simple_fn(size, || rng.f32());
        let picture = Picture::volume(map.view()).unwrap();
        let settings = Settings { blur: Some(0.0), min_size: [0, 9][rng.usize(..2)], ..by_edges() };
        check(&picture, &settings, &Edges);
        check(&picture, &Settings { criterion: CriterionKind::WeakestEdge, ..settings }, &WeakestEdge);
    }
}

#[test]
fn basins_are_where_the_steepest_ways_end() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let shape = Shape { depth: [1, 4][rng.usize(..2)], rows: rng.usize(1..30), columns: rng.usize(1..40) };
        let levels = [3, 250][rng.usize(..2)];
        let map = Array4::from_shape_simple_fn((shape.depth, shape.rows, shape.columns, 1), || rng.u8(..levels));
        let valid: Vec<bool> =
            (0..shape.pixels()).map(|pixel| pixel == 0 || seed % 2 == 0 || rng.u8(..8) > 0).collect();
        let settings = Settings { blur: Some(0.0), ..by_edges() };
        let height = |pixel: usize| (map.as_slice().unwrap()[pixel], pixel);
        let mut lowest: Vec<usize> = (0..shape.pixels()).collect();
        for (a, b, _) in adjacent_pairs(shape, &settings, None).into_iter().filter(|&(a, b, _)| valid[a] && valid[b]) {
            lowest[a] = height(lowest[a]).min(height(b)).1;
            lowest[b] = height(lowest[b]).min(height(a)).1;
        }
        let end = |pixel: usize| (0..shape.pixels()).fold(pixel, |at, _| lowest[at]) as u32 + 1;
        let expected = (0..shape.pixels()).map(|pixel| if valid[pixel] { end(pixel) } else { 0 }).collect();
        let picture = Picture::volume(map.view()).unwrap().masked(&valid).unwrap();
        assert_eq!(merge_tree(&picture, &settings).unwrap().initial(), Level::from_labels(shape, expected).unwrap());
    }
}

#[test]
fn hubs_change_no_merge_under_edges_seeds_or_lines() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let side = rng.usize(40..70);
        let pairs = Array2::from_shape_fn((side, 2 * side), |(row, column)| (row * side + column / 2 + 1) as u32);
        let map =
            crowded(&mut rng, side, 1).select(Axis(1), &(0..2 * side).map(|column| column / 2).collect::<Vec<_>>());
        let settings = Settings { min_size: [0, 0, 5][rng.usize(..3)], ..by_edges() };
        let picture = Picture::new(map.view()).unwrap().with_initial(&pairs).unwrap();
        assert!(watch::<true>(&picture, &settings, &Edges).0 == watch::<false>(&picture, &settings, &Edges).0);

        let values = crowded(&mut rng, side, 1);
        let (seeds, _) = sow(&mut rng, side * side, 20);
        let (lines, _) = draw_lines(&mut rng, Shape::plane(side, side), 6, 10);
        let picture = Picture::new(values.view()).unwrap().with_lines(&lines).unwrap();
        let picture = if rng.bool() { picture.with_seeds(&seeds).unwrap() } else { picture };
        let settings = Settings { min_size: settings.min_size, ..Settings::default() };
        let criterion = MumfordShah(Variance { weights: vec![1.0] });
        assert!(watch::<true>(&picture, &settings, &criterion).0 == watch::<false>(&picture, &settings, &criterion).0);
        assert!(
            watch::<true>(&picture, &settings, &criterion.0).0 == watch::<false>(&picture, &settings, &criterion.0).0
        );
    }
}

#[test]
fn edges_is_not_quadratic_on_a_ground_with_many_cells() {
    for has_ties in [true, false] {
        let costs_asked = |side: usize| {
            let mut rng = Rng::with_seed(1);
            let mut labels = Array2::from_elem((side, side), 1);
            let mut map = Array2::zeros((side, side));
            for cell in 0..(side / 6).pow(2) {
                let [row, column] = [cell / (side / 6) * 6 + 1, cell % (side / 6) * 6 + 1];
                let area = ndarray::s![row..row + rng.usize(1..5), column..column + rng.usize(1..5)];
                labels.slice_mut(area).fill(2);
                map.slice_mut(area).fill(if has_ties { 1.0 } else { rng.f64() });
            }
            watch::<true>(&Picture::grey(map.view()).unwrap().with_initial(&labels).unwrap(), &by_edges(), &Edges).1
        };
        assert!(costs_asked(450) < 15 * costs_asked(150));
    }
}

/// Rings of membrane around cells of 20 pixels, with noise.
fn honeycomb(shape: Shape) -> Array4<f32> {
    let mut rng = Rng::with_seed(1);
    let is_wall = |at: usize| at % 20 >= 18;
    let value = |(z, y, x, _)| f32::from(is_wall(z) || is_wall(y) || is_wall(x)) * 0.7 + 0.3 * rng.f32();
    Array4::from_shape_fn((shape.depth, shape.rows, shape.columns, 1), value)
}

#[test]
fn a_threshold_finds_the_cells_whole_or_in_tiles() {
    for (shape, cells) in [(Shape::plane(98, 138), 35), (Shape { depth: 38, rows: 58, columns: 78 }, 24)] {
        let map = honeycomb(shape);
        let picture = Picture::volume(map.view()).unwrap();
        let cuts = [Cut::MaxCost(0.6)];
        let settings = Settings { min_size: 20, ..by_edges() };
        let exact = merge_tree(&picture, &settings).unwrap().cut(cuts[0]);
        let tiled = TiledTree::merge(&picture, Tiling::new(shape, Some(32)).unwrap(), &settings, &cuts, false).unwrap();
        assert_eq!(exact.regions(), cells);
        assert_eq!(tiled.cut(cuts[0]).labels(&shape.whole()), exact.labels());
    }
}

#[test]
fn seeds_and_lines_hold_in_tiles_and_after_refining() {
    for seed in 0..24 {
        let mut rng = Rng::with_seed(seed);
        let shape = Shape::plane(rng.usize(60..120), rng.usize(60..120));
        let levels = [1, 3, 200][rng.usize(..3)];
        let values: Array3<f64> = noise(&mut rng, shape.rows, shape.columns, 1, levels);
        let (seeds, mut apart) = sow(&mut rng, shape.pixels(), 12);
        let (lines, of_lines) = draw_lines(&mut rng, shape, 8, 50);
        apart.extend(of_lines);
        let picture = Picture::new(values.view()).unwrap().with_seeds(&seeds).unwrap().with_lines(&lines).unwrap();
        let criterion = [CriterionKind::Variance, CriterionKind::MumfordShah, CriterionKind::Edges][seed as usize % 3];
        let settings =
            Settings { criterion, texture: f64::from(seed % 6 == 1), auto_edges: seed % 6 == 1, ..Settings::default() };
        let refined = criterion != CriterionKind::Edges && rng.bool();
        let cuts = [Cut::Count([1, 60][rng.usize(..2)])];
        let tiled =
            TiledTree::merge(&picture, Tiling::new(shape, Some(32)).unwrap(), &settings, &cuts, refined).unwrap();
        let tiled = tiled.cut_levels(&picture, &settings, &cuts).unwrap()[0].labels(&shape.whole());
        let exact = cut_levels(&picture, &settings, &merge_tree(&picture, &settings).unwrap(), &cuts, refined).unwrap();
        for level in [&Level::from_labels(shape, tiled).unwrap(), &exact[0]] {
            assert!(apart.iter().all(|&(a, b)| level.labels()[a] != level.labels()[b]), "seed {seed}");
            assert_well_formed(level, &settings, None);
        }
    }
}

#[test]
fn each_patch_of_a_mask_of_markers_is_a_seed() {
    let flat = Array2::<u8>::zeros((70, 70));
    let markers = Array2::from_shape_fn((70, 70), |(row, column)| u32::from(row % 35 / 8 == 3 && column % 35 / 8 == 3));
    let picture = Picture::grey(flat.view()).unwrap().with_seeds(&markers).unwrap();
    let tiling = Tiling::new(picture.shape(), Some(32)).unwrap();
    for settings in [Settings::default(), by_edges()] {
        assert_eq!(*merge_tree(&picture, &settings).unwrap().counts().start(), 4);
        assert_eq!(*TiledTree::merge(&picture, tiling, &settings, &[], false).unwrap().tree().counts().start(), 4);
    }
}

#[test]
fn texture_parts_what_colour_cannot() {
    let mut rng = Rng::with_seed(1);
    let values =
        Array2::from_shape_fn((60, 80), |(_, column)| 100.0 + (rng.f64() - 0.5) * if column < 40 { 2.0 } else { 60.0 });
    let settings =
        Settings { criterion: CriterionKind::MumfordShah, texture: 0.3, auto_edges: true, ..Settings::default() };
    let halves = merge_tree(&Picture::grey(values.view()).unwrap(), &settings).unwrap().cut(Cut::Count(2));
    let wrong = halves.labels().iter().enumerate().filter(|&(pixel, &label)| (label == 1) != (pixel % 80 < 40));
    assert!(wrong.count() < 4 * 60);
}
