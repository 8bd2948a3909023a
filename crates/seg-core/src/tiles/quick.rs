//! The quick first stage: merging the smallest regions in nearly, but not exactly, the order of their cost.
//!
//! Nine merges in ten come before regions average ten pixels, and their exact order hardly shows in the result. So
//! there are no neighbour lists here. Each pixel edge waits in a bucket by its cost. When the bucket opens, the edge's
//! two regions are priced again, and either merge or move to a later bucket.

use crate::picture::grid::Grid;
use crate::picture::values::typed;
use crate::space::median::median;
use crate::start::Zones;
use crate::{Element, Level, Picture};

/// A bucket is named by the exponent of its costs and this many bits of their fraction. One bit gives two buckets for
/// each doubling. More bits follow the exact order more closely, and move edges between buckets more often.
const FINER_BITS: u32 = 1;
/// The low bits of a cost, which have no say in its bucket.
const BUCKET_SHIFT: u32 = f32::MANTISSA_DIGITS - 1 - FINER_BITS;
/// The last bucket of finite costs. Infinity and NaN lie beyond it, so they never merge.
pub(super) const LAST_BUCKET: usize = (f32::MAX.to_bits() >> BUCKET_SHIFT) as usize;
/// The greatest distance from the origin, in typical differences between neighbours. Beyond it f32 could no longer tell
/// neighbours apart, so such pixels are left to the exact loop.
const REACH: f32 = (1 << 20) as f32;
/// In the forest, this bit marks a root. The other bits are then the region's number of pixels.
const ROOT: u32 = 1 << 31;

/// Four bands, which the processor takes at once.
type Quad = [f32; 4];

/// How pixels become small f32 numbers whose squared distance is their cost.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Metric {
    /// For radar, each value is first replaced by ln(value + `log_floor`).
    log_floor: Option<f64>,
    /// For each band, the value that becomes 0.
    origin: Vec<f64>,
    /// For each band, the factor by which a difference from the origin is multiplied.
    scales: Vec<f64>,
}

impl Metric {
    /// The metric that puts the samples' median at 0, and makes the median difference between neighbours 1. A stray
    /// value sways neither.
    pub fn of(samples: &[&Picture], weights: &[f64], log_floor: Option<f64>) -> Self {
        /// About how many pairs of pixels are read from each sample. More would steady the medians, and take longer.
        const PROBES: usize = 32;
        let bands = weights.len();
        let mut metric =
            Self { log_floor, origin: vec![0.0; bands], scales: weights.iter().map(|weight| weight.sqrt()).collect() };
        let mut pixels = Vec::new();
        let mut differences = Vec::new();
        for sample in samples {
            let read = |pixel: usize| {
                let mut values = vec![0.0; bands];
                sample.values.read(pixel, &metric.origin, &mut values);
                values.into_iter().map(|value| metric.transform(value)).collect::<Vec<f64>>()
            };
            let valid: Vec<usize> = (0..sample.shape.pixels()).filter(|&pixel| sample.is_valid(pixel)).collect();
            // An odd step keeps the probes from lining up in a few columns.
            for pair in valid.chunks(2).step_by((valid.len() / 2 / PROBES) | 1) {
                let [a, b] = [pair[0], pair[pair.len() - 1]].map(read);
                let scaled = (0..bands).map(|band| (a[band] - b[band]).abs() * metric.scales[band]);
                differences.push(scaled.fold(0.0, f64::max));
                pixels.push(a);
            }
        }
        differences.retain(|&difference| difference > 0.0);
        metric.origin =
            (0..bands).map(|band| median(pixels.iter().map(|pixel| pixel[band]).collect()).unwrap_or(0.0)).collect();
        // Where the samples are flat, the size of their values is the only hint at the units.
        let size =
            metric.origin.iter().zip(&metric.scales).map(|(value, scale)| (value * scale).abs()).fold(0.0, f64::max);
        let unit = median(differences).unwrap_or(if size > 0.0 { size.min(1.0) } else { 1.0 });
        metric.scales.iter_mut().for_each(|scale| *scale /= unit);
        metric
    }

    #[inline(always)]
    fn transform(&self, value: f64) -> f64 {
        self.log_floor.map_or(value, |floor| (value + floor).ln())
    }

    /// Converts each pixel to `quads` quads. Pixels that are missing, pinned or out of reach become NaN, which leaves
    /// them to the exact loop.
    fn convert(&self, picture: &Picture, quads: usize) -> Vec<Quad> {
        let mut means = vec![[0.0; 4]; picture.shape.pixels() * quads];
        typed!(&picture.values, |values| match (picture.bands, self.log_floor) {
            (3, None) => self.fill(values, 3, &mut means),
            (4, None) => self.fill(values, 4, &mut means),
            (bands, _) => self.fill(values, bands, &mut means),
        });
        let may_be_left = picture.valid.is_some() || picture.seeds.is_some() || picture.lines.is_some();
        if may_be_left {
            for pixel in 0..picture.shape.pixels() {
                if !picture.is_valid(pixel) || picture.is_pinned(pixel) {
                    means[pixel * quads][0] = f32::NAN;
                }
            }
        }
        means
    }

    #[inline(always)]
    fn fill<T: Element>(&self, values: &[T], bands: usize, means: &mut [Quad]) {
        let origin = &self.origin[..bands];
        let scales = &self.scales[..bands];
        for (mean, pixel) in means.chunks_exact_mut(bands.div_ceil(4)).zip(values.chunks_exact(bands)) {
            for band in 0..bands {
                let value = ((self.transform(pixel[band].wide()) - origin[band]) * scales[band]) as f32;
                mean.as_flattened_mut()[band] = if value.abs() < REACH { value } else { f32::NAN };
            }
        }
    }
}

/// Where the quick stage stops.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Reach {
    /// The number of buckets that are opened, from the cheapest on.
    pub buckets: usize,
    /// The most pixels in a region that a merge makes.
    pub largest: u32,
}

/// Runs the quick stage. Returns the regions that are left, and how many were left after each bucket.
pub(super) fn merge_quickly(
    picture: &Picture,
    grid: &Grid,
    zones: Zones,
    metric: &Metric,
    reach: Reach,
) -> (Level, Vec<usize>) {
    match picture.bands.div_ceil(4) {
        1 => Stage::<1>::new(picture, metric, reach).run(picture, grid, zones),
        2 => Stage::<2>::new(picture, metric, reach).run(picture, grid, zones),
        _ => Stage::<0>::new(picture, metric, reach).run(picture, grid, zones),
    }
}

/// The state of the quick stage. `QUADS` is the number of quads a pixel, for loops to be unrolled, or 0 for any number.
struct Stage<const QUADS: usize> {
    quads: usize,
    /// At each root, its region's mean.
    means: Vec<Quad>,
    /// A union-find forest, in which a parent always comes before its child.
    forest: Vec<u32>,
    /// Edges as pairs of pixels, by cost. An extra last bucket takes the edges that are beyond reach, and is never
    /// opened.
    buckets: Vec<Vec<[u32; 2]>>,
    reach: Reach,
    regions: usize,
}

impl<const QUADS: usize> Stage<QUADS> {
    fn new(picture: &Picture, metric: &Metric, reach: Reach) -> Self {
        let quads = picture.bands.div_ceil(4);
        Self {
            quads,
            means: metric.convert(picture, quads),
            forest: vec![ROOT | 1; picture.shape.pixels()],
            buckets: vec![Vec::new(); reach.buckets + 1],
            reach,
            regions: picture.valid_pixels(),
        }
    }

    fn run(mut self, picture: &Picture, grid: &Grid, zones: Zones) -> (Level, Vec<usize>) {
        if let Some(together) = zones {
            self.join_zones(grid, together);
        }
        self.file_edges(grid, zones.is_some());
        let counts = (0..self.buckets.len() - 1).map(|bucket| self.open(bucket)).collect();
        (Level::of_forest(picture, self.forest), counts)
    }

    /// Merges all adjacent pixels that start `together`, whatever that costs.
    fn join_zones(&mut self, grid: &Grid, together: &dyn Fn(u32, u32) -> bool) {
        grid.for_each_pair(|step, pixels| {
            for pixel in pixels.filter(|&pixel| grid.is_open(pixel, step.from(pixel))) {
                let [a, b] = [pixel as u32, step.from(pixel) as u32];
                if together(a, b) {
                    let [a, b] = [self.find(a), self.find(b)];
                    if a != b {
                        self.merge(a, b);
                    }
                }
            }
        });
    }

    /// Puts every edge in the bucket of its cost.
    fn file_edges(&mut self, grid: &Grid, has_zones: bool) {
        let late = self.buckets.len() - 1;
        grid.for_each_pair(|step, pixels| {
            for pixel in pixels {
                let other = step.from(pixel);
                if grid.is_parted(pixel, other) {
                    continue;
                }
                let [a, b] = [pixel as u32, other as u32];
                // With zones a pixel's own value says nothing of its region's, so all are priced again at once.
                let bucket = if has_zones { 0 } else { bucket_of(0.5 * self.distance(a, b)) };
                self.buckets[bucket.min(late)].push([a, b]);
            }
            self.buckets[late].clear();
        });
    }

    /// Prices a bucket's edges again, and merges across those that still belong in it. Returns the number of regions
    /// that are left.
    fn open(&mut self, bucket: usize) -> usize {
        let late = self.buckets.len() - 1;
        for [a, b] in std::mem::take(&mut self.buckets[bucket]) {
            let [a, b] = [self.find(a), self.find(b)];
            if a == b {
                continue;
            }
            let sizes = [self.size(a), self.size(b)];
            // Signed numbers convert more quickly.
            let [size_a, size_b] = sizes.map(|size| size as i32 as f32);
            let due = bucket_of(self.distance(a, b) * size_a * size_b / (size_a + size_b));
            if due > bucket {
                self.buckets[due.min(late)].push([a, b]);
            } else if sizes[0] + sizes[1] <= self.reach.largest {
                self.merge(a, b);
            }
        }
        self.buckets[late].clear();
        self.regions
    }

    #[inline(always)]
    fn quads(&self) -> usize {
        if QUADS > 0 { QUADS } else { self.quads }
    }

    #[inline(always)]
    fn size(&self, root: u32) -> u32 {
        self.forest[root as usize] & !ROOT
    }

    #[inline(always)]
    fn find(&mut self, pixel: u32) -> u32 {
        // A root's entry is larger than any index, so `min` climbs one step or stays, without a branch.
        let climb = |forest: &[u32], at: u32| forest[at as usize].min(at);
        let parent = climb(&self.forest, pixel);
        let mut root = climb(&self.forest, parent);
        if self.forest[root as usize] < ROOT {
            while self.forest[root as usize] < ROOT {
                let grandparent = climb(&self.forest, self.forest[root as usize]);
                self.forest[root as usize] = grandparent;
                root = grandparent;
            }
            self.forest[parent as usize] = root;
            self.forest[pixel as usize] = root;
        }
        root
    }

    /// The squared distance between two means.
    #[inline(always)]
    fn distance(&self, a: u32, b: u32) -> f32 {
        let mean = |root: u32| &self.means[root as usize * self.quads()..][..self.quads()];
        let mut sums = [-0.0; 4];
        for (a, b) in mean(a).iter().zip(mean(b)) {
            (0..4).for_each(|lane| sums[lane] += (a[lane] - b[lane]) * (a[lane] - b[lane]));
        }
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }

    #[inline(always)]
    fn merge(&mut self, a: u32, b: u32) {
        let [kept, absorbed] = [a.min(b), a.max(b)];
        let size = self.size(kept) + self.size(absorbed);
        let share = self.size(absorbed) as i32 as f32 / size as i32 as f32;
        let quads = self.quads();
        for quad in 0..quads {
            let other = self.means[absorbed as usize * quads + quad];
            let mean = &mut self.means[kept as usize * quads + quad];
            *mean = std::array::from_fn(|lane| mean[lane] + share * (other[lane] - mean[lane]));
        }
        self.forest[kept as usize] = ROOT | size;
        self.forest[absorbed as usize] = kept;
        self.regions -= 1;
    }
}

#[inline(always)]
fn bucket_of(cost: f32) -> usize {
    (cost.to_bits() >> BUCKET_SHIFT) as usize
}
