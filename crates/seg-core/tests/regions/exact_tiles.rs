//! Under the criteria of edges, tiles give the whole picture's tree.

use fastrand::Rng;
use ndarray::{Array3, Array4};
use seg_core::tiles::{TiledTree, Tiling};
use seg_core::{BandWeights, CriterionKind, Cut, Initial, Picture, Settings, Shape, merge_tree};

use crate::edges::{draw_lines, sow};

const CRITERIA: [CriterionKind; 2] = [CriterionKind::Edges, CriterionKind::WeakestEdge];

/// Noise on blocks, with few levels for ties and plateaus, or with values of very different sizes.
fn relief(rng: &mut Rng, shape: Shape, bands: usize) -> Array4<f32> {
    let levels = [1, 2, 5, 0][rng.usize(..4)];
    let block = [1, 1, 3, 25][rng.usize(..4)];
    let size = (shape.depth, shape.rows, shape.columns, bands);
    let noise = Array4::from_shape_simple_fn(size, || match levels {
        0 => rng.f32().powi(9),
        _ => 0.1 * f32::from(rng.u8(..=levels)),
    });
    Array4::from_shape_fn(size, |(z, y, x, band)| noise[[z / block, y / block, x / block, band]])
}

fn assert_tiles_change_nothing(picture: &Picture, settings: &Settings, side: usize, rng: &mut Rng) {
    let shape = picture.shape();
    let whole = merge_tree(picture, settings).unwrap();
    let in_tiles = |cuts: &[Cut]| {
        TiledTree::merge(picture, Tiling::new(shape, Some(side)).unwrap(), settings, cuts, false).unwrap()
    };
    assert!(in_tiles(&[]).to_tree().unwrap() == whole, "{shape:?}, {settings:?}");
    let cost = rng.choice(whole.costs()).copied().unwrap_or(0.0);
    for cut in [Cut::MaxCost(cost), Cut::Count(rng.usize(1..=*whole.counts().end()))] {
        assert!(in_tiles(&[cut]).cut(cut).labels(&shape.whole()) == whole.cut(cut).labels(), "{cut:?}, {settings:?}");
    }
}

#[test]
fn with_ties_nodata_minimum_sizes_seeds_lines_and_volumes() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let is_volume = seed % 5 == 0;
        let shape = match is_volume {
            true => Shape { depth: rng.usize(33..36), rows: rng.usize(2..8) + 30 * rng.usize(..2), columns: 35 },
            false => Shape::plane(rng.usize(20..110), rng.usize(33..110)),
        };
        let bands = [1, 1, 2 + usize::from(is_volume)][rng.usize(..3)];
        let mut map = relief(&mut rng, shape, bands);
        if rng.bool() {
            // Only some tiles have a missing pixel.
            map[[0, 1, 1, 0]] = f32::NAN;
        }
        let raster = |value: &dyn Fn(usize, usize) -> usize| {
            Array3::from_shape_fn(shape.sizes(), |(_, y, x)| value(y, x) as u32)
        };
        let valid = raster(&|y, x| usize::from(y.abs_diff(x) > 1 && (y < 25 || x > 45))).mapv(|mark| mark > 0);
        let zones = raster(&|y, x| (x + y / 3) / 32);
        let initial = raster(&|y, x| if y > 9 { 1 + y / 7 * 100 + x / 5 } else { 0 });
        let (mut seeds, _) = sow(&mut rng, shape.pixels(), 25);
        seeds[28..40].fill(3);
        if rng.bool() {
            seeds.iter_mut().for_each(|seed| *seed = u32::from(*seed > 0));
        }
        let (lines, _) = draw_lines(&mut rng, shape, 8, 50);

        let mut picture = Picture::volume(map.view()).unwrap();
        let mut sometimes = || rng.usize(..3) == 0;
        picture = if sometimes() { picture.masked(&valid).unwrap() } else { picture };
        picture = if sometimes() { picture.with_boundaries(&zones).unwrap() } else { picture };
        picture = if sometimes() { picture.with_seeds(&seeds).unwrap() } else { picture };
        picture = if sometimes() && !is_volume { picture.with_lines(&lines).unwrap() } else { picture };
        picture = if seed % 7 == 0 { picture.with_initial(&initial).unwrap() } else { picture };
        let settings = Settings {
            criterion: CRITERIA[seed as usize % 2],
            initial: if seed % 7 == 1 && !is_volume { Initial::Pixels } else { Initial::FlatZones },
            blur: [None, Some(0.0), Some(1.7)][rng.usize(..3)],
            min_size: [0, 0, 4, 90][rng.usize(..4)],
            affinities: rng.bool(),
            spacing: is_volume.then_some([0.29, 0.13, 0.11]),
            ..Settings::default()
        };
        assert_tiles_change_nothing(&picture, &settings, if is_volume { 32 } else { rng.usize(32..50) }, &mut rng);
    }
}

#[test]
fn with_a_computed_edge_map_and_many_tiles() {
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        let shape = if seed < 8 { Shape::plane(rng.usize(260..300), 290) } else { Shape::from([34, 9, 40]) };
        let mut values = relief(&mut rng, shape, 3);
        values.iter_mut().for_each(|value| *value += 0.05 * rng.f32());
        if rng.bool() {
            values.slice_mut(ndarray::s![.., ..6, 20..35, ..]).fill(f32::NAN);
        }
        let settings = Settings {
            criterion: CRITERIA[seed as usize % 2],
            auto_edges: true,
            band_weights: if rng.bool() { BandWeights::Standardize } else { BandWeights::Equal },
            log: seed % 3 == 0,
            initial: if (2..4).contains(&seed) { Initial::Tolerance(0.04) } else { Initial::FlatZones },
            ..Settings::default()
        };
        assert_tiles_change_nothing(&Picture::volume(values.view()).unwrap(), &settings, 32, &mut rng);
    }
}
