use std::collections::BTreeSet;

use fastrand::Rng;
use ndarray::{Array3, Array4, array};
use seg_core::{Borders, Connectivity, Cut, Level, Picture, Polygon, Settings, Statistics, cut_levels, merge_tree};

use crate::naive::{adjacent_pairs, assert_well_formed, noise};

#[test]
fn a_cut_by_cost_stops_at_the_first_dearer_merge() {
    let tree = merge_tree(&Picture::grey(array![[0_u8, 10, 1]].view()).unwrap(), &Settings::default()).unwrap();
    assert!(tree.costs()[1] < 21.0);
    assert_eq!([30.0, 40.5].map(|cost| tree.cut(Cut::MaxCost(cost)).regions()), [3, 1]);
}

#[test]
fn statistics_equal_their_definitions() {
    let values = noise(&mut Rng::with_seed(1), 20, 30, 2, 50) + 1e9;
    let picture = Picture::new(values.view()).unwrap();
    let level = merge_tree(&picture, &Settings::default()).unwrap().cut(Cut::Count(25));
    let statistics = Statistics::of(&picture, &level).unwrap();
    for label in 1..=25 {
        let pixels: Vec<usize> = (0..600).filter(|&pixel| level.labels()[pixel] == label).collect();
        let band: ndarray::Array1<f64> = pixels.iter().map(|pixel| values[[pixel / 30, pixel % 30, 1]] - 1e9).collect();
        let found = statistics.band(label, 1);
        assert_eq!(statistics.pixels(label), pixels.len() as u64);
        assert!(
            (found.mean - 1e9 - band.mean().unwrap()).abs() < 1e-6 && (found.deviation - band.std(0.0)).abs() < 1e-9
        );
        assert_eq!(
            (found.min - 1e9, found.max - 1e9),
            band.fold((99.0, 0.0), |(min, max), &v| (v.min(min), v.max(max)))
        );
        assert_eq!(
            statistics.centroid(label)[2],
            pixels.iter().map(|pixel| pixel % 30).sum::<usize>() as f64 / pixels.len() as f64
        );
    }
}

/// The pixels inside, by the winding number. Also checks that rings are simple and only the first is positive.
fn covered(polygon: &Polygon, level: &Level) -> Vec<usize> {
    let columns = level.shape().columns;
    let width = columns.min(14);
    let mut winding = vec![0_i32; level.shape().rows * width];
    for (index, ring) in polygon.iter().enumerate() {
        assert_eq!((ring.iter().collect::<BTreeSet<_>>().len() + 1, ring.first()), (ring.len(), ring.last()));
        let before: i32 = winding.iter().sum();
        for [[x, from], [_, to]] in ring.windows(2).map(|side| [side[0], side[1]]) {
            for y in from.min(to)..from.max(to) {
                winding[y as usize * width..][..x as usize]
                    .iter_mut()
                    .for_each(|turns| *turns += if to > from { 1 } else { -1 });
            }
        }
        assert_eq!(winding.iter().sum::<i32>() > before, index == 0);
    }
    assert!(winding.iter().all(|turns| (0..=1).contains(turns)));
    (0..winding.len()).filter(|&at| winding[at] != 0).map(|at| at / width * columns + at % width).collect()
}

#[test]
fn polygons_cover_their_regions_exactly() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        // A wide picture is traced in several strips.
        let (rows, columns) = if seed < 2 { (70, 8200) } else { (11, 13) };
        let values = noise(&mut rng, rows, columns, 1, [2, 3][seed as usize / 2 % 2]);
        let valid: Vec<bool> = (0..rows * columns).map(|pixel| pixel % columns < 14 && rng.u8(..9) > 0).collect();
        let connectivity = [Connectivity::Sides, Connectivity::Corners][seed as usize % 2];
        let picture = Picture::new(values.view()).unwrap().masked(&valid).unwrap();
        let level = merge_tree(&picture, &Settings { connectivity, ..Settings::default() })
            .unwrap()
            .cut(Cut::Count(rng.usize(1..30)));
        let borders = Borders::of(&level).unwrap();
        let graph = level.adjacency();
        for label in 1..=level.regions() as u32 {
            let polygons = borders.polygons(label);
            let mut pixels: Vec<usize> = polygons.iter().flat_map(|polygon| covered(polygon, &level)).collect();
            pixels.sort_unstable();
            assert_eq!(pixels, (0..rows * columns).filter(|&pixel| level.labels()[pixel] == label).collect::<Vec<_>>());
            assert!(connectivity == Connectivity::Corners || polygons.len() == 1);
            let sides = polygons.iter().flatten().flat_map(|ring| ring.windows(2));
            let length: u32 = sides.map(|side| side[0][0].abs_diff(side[1][0]) + side[0][1].abs_diff(side[1][1])).sum();
            assert_eq!(borders.perimeter(label).horizontal + borders.perimeter(label).vertical, u64::from(length));
            assert_eq!(borders.neighbours(label).len(), graph.neighbors((label - 1).into()).count());
        }
    }
}

#[test]
fn a_straight_run_is_one_edge() {
    let flat = Array3::<u8>::zeros((5, 70, 1));
    let level = merge_tree(&Picture::new(flat.view()).unwrap(), &Settings::default()).unwrap().cut(Cut::Count(1));
    assert_eq!(Borders::of(&level).unwrap().polygons(1), [[[[0, 0], [70, 0], [70, 5], [0, 5], [0, 0]]]]);
}

#[test]
fn refining_lowers_the_energy_and_keeps_every_promise() {
    let mut improved = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let shape = if seed % 3 == 0 { (4, 7, 8, 2) } else { (1, 14, 16, 2) };
        let values = Array4::from_shape_fn(shape, |(_, y, x, _)| (x * y) as f64 / 20.0 + 4.0 * rng.f64());
        let zones: Vec<u32> = (0..224).map(|pixel| u32::from(pixel % shape.2 < 3 && seed % 4 == 0)).collect();
        let connectivity = [Connectivity::Sides, Connectivity::Corners][seed as usize % 2];
        let settings = Settings { min_size: 4, connectivity, ..Settings::default() };
        let picture = Picture::volume(values.view()).unwrap().with_boundaries(&zones).unwrap();
        let (tree, cuts) = (merge_tree(&picture, &settings).unwrap(), [Cut::Count(5), Cut::Count(16)]);
        let [plain, refined] =
            [false, true].map(|refined| cut_levels(&picture, &settings, &tree, &cuts, refined).unwrap());

        let error = |level| Statistics::of(&picture, level).unwrap().squared_errors().iter().sum::<f64>();
        let sides = adjacent_pairs(plain[0].shape(), &Settings::default(), None);
        let border =
            |level: &Level| sides.iter().filter(|&&(a, b, _)| level.labels()[a] != level.labels()[b]).count() as f64;
        let energy = |level| error(level) + error(&plain[1]) / 224.0 * border(level);
        assert!(energy(&refined[1]) <= energy(&plain[1]));
        improved += usize::from(energy(&refined[1]) < energy(&plain[1]));

        refined.iter().for_each(|level| assert_well_formed(level, &settings, Some(&zones)));
        assert!(refined.iter().zip(&plain).all(|(a, b)| a.regions() == b.regions()));
        let (parents, sizes) = (refined[1].parents(&refined[0]), Statistics::of(&picture, &refined[1]).unwrap());
        assert!(
            refined[1]
                .labels()
                .iter()
                .zip(refined[0].labels())
                .all(|(&fine, &coarse)| parents[fine as usize] == coarse)
        );
        assert!((1..=refined[1].regions() as u32).all(|label| sizes.pixels(label) >= 4));
    }
    assert!(improved > 50);
}

#[test]
fn statistics_add_up_over_strips() {
    let values = noise(&mut Rng::with_seed(2), 20, 30, 3, 50) + 1e9;
    let picture = Picture::new(values.view()).unwrap();
    let level = merge_tree(&picture, &Settings::default()).unwrap().cut(Cut::Count(9));
    let whole = Statistics::of(&picture, &level).unwrap();
    let mut by_rows = Statistics::new(9, 3);
    for (row, (values, labels)) in
        values.axis_chunks_iter(ndarray::Axis(0), 1).zip(level.labels().chunks(30)).enumerate()
    {
        by_rows.add(&Picture::new(values).unwrap(), labels, [0, row]).unwrap();
    }
    for label in 1..=9 {
        assert_eq!((by_rows.centroid(label), by_rows.band(label, 2)), (whole.centroid(label), whole.band(label, 2)));
    }
}
