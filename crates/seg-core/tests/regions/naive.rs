//! Regions as sets of pixels, and every cost from its definition.

use std::collections::BTreeMap;

use fastrand::Rng;
use ndarray::{Array3, Array4, ArrayView4};
use seg_core::{BandWeights, Connectivity, CriterionKind, Level, Settings, Shape, Tree};

pub fn noise(rng: &mut Rng, rows: usize, columns: usize, bands: usize, values: u16) -> Array3<f64> {
    Array3::from_shape_simple_fn((rows, columns, bands), || f64::from(rng.u16(..values)))
}

pub fn position(shape: Shape, pixel: usize) -> [usize; 3] {
    [pixel / shape.columns / shape.rows, pixel / shape.columns % shape.rows, pixel % shape.columns]
}

/// Every adjacent pair of pixels, once, with the size of the side between them.
pub fn adjacent_pairs(shape: Shape, settings: &Settings, zones: Option<&[u32]>) -> Vec<(usize, usize, f64)> {
    let spacing = settings.spacing.unwrap_or([1.0; 3]);
    let mut pairs = Vec::new();
    for a in 0..shape.pixels() {
        let around = position(shape, a).map(|at| at.saturating_sub(1)..at + 2);
        let [planes, rows, columns] =
            [0, 1, 2].map(|axis| around[axis].start..around[axis].end.min(shape.sizes()[axis]));
        for line in planes.flat_map(|plane| rows.clone().map(move |row| plane * shape.rows + row)) {
            for b in columns.clone().map(|column| line * shape.columns + column).filter(|&b| b < a) {
                let apart = [0, 1, 2].map(|axis| position(shape, a)[axis].abs_diff(position(shape, b)[axis]));
                let touches = apart.iter().sum::<usize>() == 1 || settings.connectivity == Connectivity::Corners;
                if touches && zones.is_none_or(|zones| zones[a] == zones[b]) {
                    pairs.push((a, b, (0..3).filter(|&axis| apart[axis] == 0).map(|axis| spacing[axis]).product()));
                }
            }
        }
    }
    pairs
}

/// The number of connected sets of valid pixels, where only pairs that are `joined` connect.
pub fn components(labels: &[u32], pairs: &[(usize, usize, f64)], joined: impl Fn(usize, usize) -> bool) -> usize {
    let mut sets = petgraph::unionfind::UnionFind::new(labels.len());
    let unions =
        pairs.iter().filter(|&&(a, b, _)| labels[a] * labels[b] > 0 && joined(a, b) && sets.union(a, b)).count();
    labels.iter().filter(|&&label| label > 0).count() - unions
}

pub fn assert_well_formed(level: &Level, settings: &Settings, zones: Option<&[u32]>) {
    let labels = level.labels();
    let highest = labels.iter().fold(0, |highest, &label| {
        assert!(label <= highest + 1, "labels are not in raster order");
        highest.max(label)
    });
    assert_eq!(highest as usize, level.regions());
    assert_eq!(
        components(labels, &adjacent_pairs(level.shape(), settings, zones), |a, b| labels[a] == labels[b]),
        level.regions()
    );
}

struct Model<'a> {
    values: Array4<f64>,
    shape: Shape,
    settings: &'a Settings<'a>,
}

impl Model<'_> {
    fn band(&self, pixels: &[usize], band: usize) -> impl Iterator<Item = f64> {
        pixels.iter().map(move |&pixel| self.values.as_slice().unwrap()[pixel * self.values.dim().3 + band])
    }

    /// The quantity whose rise is the cost of a merge.
    fn heterogeneity(&self, pixels: &[usize]) -> f64 {
        let count = pixels.len() as f64;
        let of_band = |band: usize| {
            let mean = self.band(pixels, band).sum::<f64>() / count;
            let error: f64 = self.band(pixels, band).map(|value| (value - mean).powi(2)).sum();
            let weight =
                if let BandWeights::Given(weights) = &self.settings.band_weights { weights[band] } else { 1.0 };
            weight
                * match self.settings.criterion {
                    CriterionKind::Speckle => count * mean.ln(),
                    CriterionKind::Baatz { .. } => count * (error / count).sqrt(),
                    _ => error,
                }
        };
        let colour = (0..self.values.dim().3).map(of_band).sum();
        let CriterionKind::Baatz { shape, compactness } = self.settings.criterion else { return colour };
        let places: Vec<[usize; 3]> = pixels.iter().map(|&pixel| position(self.shape, pixel)).collect();
        let inner = places
            .iter()
            .flat_map(|&[_, y, x]| [[0, y + 1, x], [0, y, x + 1]])
            .filter(|next| places.contains(next))
            .count();
        let perimeter = 4.0 * count - 2.0 * inner as f64;
        let extent = |axis: usize| {
            places.iter().map(|at| at[axis]).max().unwrap() + 1 - places.iter().map(|at| at[axis]).min().unwrap()
        };
        let form = compactness * perimeter * count.sqrt()
            + (1.0 - compactness) * count * perimeter / (2 * (extent(1) + extent(2))) as f64;
        (1.0 - shape) * colour + shape * form
    }

    fn cost(&self, a: &[usize], b: &[usize], [border, strength, weakest]: [f64; 3]) -> f64 {
        let rise = self.heterogeneity(&[a, b].concat()) - self.heterogeneity(a) - self.heterogeneity(b);
        match self.settings.criterion {
            CriterionKind::MumfordShah => rise / border,
            CriterionKind::Edges => strength / border,
            CriterionKind::WeakestEdge => weakest * ((a.len() * b.len()) as f64 / (a.len() + b.len()) as f64).powf(0.1),
            _ => rise,
        }
    }
}

/// What lies over a picture.
#[derive(Default)]
pub struct Over<'a> {
    pub zones: Option<&'a [u32]>,
    /// For a pair of pixels, the share of its length that counts, and its strength.
    pub side: Option<&'a dyn Fn(usize, usize) -> [f64; 2]>,
    /// Pairs of pixels that no region may hold.
    pub apart: &'a [(usize, usize)],
}

/// The length, total strength and least strength of the borders that may go, by (higher number, lower number).
fn borders(pairs: &[(usize, usize, f64)], owner: &[Option<usize>], over: &Over) -> BTreeMap<(usize, usize), [f64; 3]> {
    let regions = |a: usize, b: usize| owner[a].zip(owner[b]).map(|(a, b)| (a.max(b), a.min(b)));
    let mut borders = BTreeMap::<_, [f64; 3]>::new();
    for &(a, b, length) in pairs {
        if let Some(pair) = regions(a, b).filter(|(a, b)| a != b) {
            let [share, strength] = over.side.map_or([1.0, 0.0], |side| side(a, b));
            let border = borders.entry(pair).or_insert([0.0, 0.0, f64::INFINITY]);
            *border = [border[0] + share * length, border[1] + strength * length, border[2].min(strength)];
        }
    }
    for pair in over.apart.iter().filter_map(|&(a, b)| regions(a, b)) {
        assert_ne!(pair.0, pair.1, "a region holds two pixels that must stay apart");
        borders.remove(&pair);
    }
    borders
}

/// Checks that each merge joined a cheapest adjacent pair at its true cost, and that none is left at the end.
pub fn replay(values: ArrayView4<f64>, settings: &Settings, over: &Over, tree: &Tree) {
    let initial = tree.initial();
    let model = Model { values: values.to_owned(), shape: initial.shape(), settings };
    let pairs = adjacent_pairs(model.shape, settings, over.zones);
    let mut owner: Vec<Option<usize>> = initial.labels().iter().map(|&label| (label as usize).checked_sub(1)).collect();
    let mut regions: Vec<Vec<usize>> = (0..initial.regions())
        .map(|region| (0..owner.len()).filter(|&pixel| owner[pixel] == Some(region)).collect())
        .collect();
    let mut known = BTreeMap::new();
    for (step, merge) in tree.merges().into_iter().enumerate() {
        let mut open = borders(&pairs, &owner, over);
        let is_undersized = |&(a, b): &(usize, usize)| regions[a].len().min(regions[b].len()) < settings.min_size;
        assert_eq!(open.keys().any(is_undersized), step < tree.parts().forced);
        open.retain(|pair, _| step >= tree.parts().forced || is_undersized(pair));
        let mut priced = |(a, b): (usize, usize), border| {
            *known.entry((a, b)).or_insert_with(|| model.cost(&regions[a], &regions[b], border))
        };
        let open: BTreeMap<_, f64> = open.into_iter().map(|(pair, border)| (pair, priced(pair, border))).collect();

        let [a, b] = merge.regions.map(|region| region as usize);
        let (cost, least) = (open[&(a.max(b), a.min(b))], open.values().copied().fold(f64::INFINITY, f64::min));
        // Lengths are summed in f32.
        let margin = if over.side.is_some() { 1e-5 } else { 1e-7 } * (1.0 + cost.abs());
        assert!(
            cost <= least + margin && (cost - merge.cost).abs() <= margin,
            "step {step}: {merge:?}, true {cost}, least {least}"
        );
        regions.push([&regions[a][..], &regions[b]].concat());
        regions[regions.len() - 1].iter().for_each(|&pixel| owner[pixel] = Some(regions.len() - 1));
    }
    assert!(borders(&pairs, &owner, over).is_empty());
}
