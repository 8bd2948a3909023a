//! What each region of a level holds.

use rustc_hash::FxHashMap;

use crate::error::check_length;
use crate::limits::MAX_WEIGHT;
use crate::machine::tasks::map_runs;
use crate::picture::values::typed;
use crate::{BandWeights, Element, Error, Level, Picture};

/// The pixels that are summed on their own. These blocks are then added in order, so results do not depend on the
/// number of threads. Smaller blocks take longer to add up, and larger ones share the work less evenly.
const BLOCK: usize = 1 << 18;
/// The blocks that each thread sums before they are added. More take more memory, and with fewer the threads wait more.
const BLOCKS_A_THREAD: usize = 4;

/// One band of one region, in the picture's own values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BandStatistics {
    /// The mean.
    pub mean: f64,
    /// The population standard deviation.
    pub deviation: f64,
    /// The least value.
    pub min: f64,
    /// The greatest value.
    pub max: f64,
}

/// The sums of one band of one region. They are measured from the region's first value, so that they lose no digits by
/// cancelling.
#[derive(Debug, Clone, Copy, Default)]
struct BandSums {
    first: f64,
    sum: f64,
    squares: f64,
    min: f64,
    max: f64,
}

impl BandSums {
    /// These sums together with those of `pixels` more pixels, which are measured from a first value of their own.
    fn plus(&self, more: &Self, pixels: f64) -> Self {
        let shift = more.first - self.first;
        Self {
            first: self.first,
            sum: self.sum + more.sum + pixels * shift,
            squares: self.squares + more.squares + shift * (2.0 * more.sum + pixels * shift),
            min: self.min.min(more.min),
            max: self.max.max(more.max),
        }
    }
}

/// A region's size and place.
#[derive(Debug, Clone, Copy, Default)]
struct Extent {
    pixels: u64,
    /// Sums of plane, row and column.
    position: [f64; 3],
}

/// The size, centroid and band statistics of each region. Methods take a label from 1, and like an
/// index it must be in range.
#[derive(Debug, Clone)]
pub struct Statistics {
    bands: usize,
    extents: Vec<Extent>,
    sums: Vec<BandSums>,
}

impl Statistics {
    /// Measures a level's regions in a picture of the same shape.
    pub fn of(picture: &Picture, level: &Level) -> Result<Self, Error> {
        level.check_against(picture)?;
        let mut statistics = Self::new(level.regions, picture.bands);
        statistics.add(picture, &level.labels, [0, 0])?;
        Ok(statistics)
    }

    /// The weight of each band in the picture that was measured. Under `Standardize`, a constant band has no say.
    pub fn weights(&self, weights: &BandWeights) -> Vec<f64> {
        let standardizing = |variance: f64| if variance > 0.0 { variance.recip().min(MAX_WEIGHT) } else { 1.0 };
        match weights {
            BandWeights::Equal => vec![1.0; self.bands],
            BandWeights::Given(weights) => weights.clone(),
            BandWeights::Standardize => self.variances().into_iter().map(standardizing).collect(),
        }
    }

    /// Statistics with nothing measured yet, for pictures that come in strips.
    pub fn new(regions: usize, bands: usize) -> Self {
        Self { bands, extents: vec![Extent::default(); regions], sums: vec![BandSums::default(); regions * bands] }
    }

    /// Adds a strip of whole rows, which begins at the plane and row `corner`.
    pub fn add(&mut self, strip: &Picture, labels: &[u32], corner: [usize; 2]) -> Result<(), Error> {
        check_length("the label raster", labels.len(), strip.shape.pixels())?;
        check_length("a pixel", strip.bands, self.bands)?;
        let lines = strip.shape.depth * strip.shape.rows;
        let step = BLOCK.div_ceil(strip.shape.columns);
        let wave = BLOCKS_A_THREAD * rayon::current_num_threads() * step;
        let of_lines = |lines| Self::of_lines(strip, labels, lines, corner);
        for first in (0..lines).step_by(wave) {
            for (found, block) in map_runs(first..lines.min(first + wave), step, &of_lines) {
                self.absorb(&found, &block)?;
            }
        }
        Ok(())
    }

    /// Like [`add`](Self::add), but leaves out pixels that have a label and are missing in the strip.
    pub fn add_valid(&mut self, strip: &Picture, labels: &[u32], corner: [usize; 2]) -> Result<(), Error> {
        let Some(valid) = strip.valid.as_deref().filter(|valid| valid.len() == labels.len()) else {
            return self.add(strip, labels, corner);
        };
        let labels: Vec<u32> = labels.iter().zip(valid).map(|(&label, &valid)| label * u32::from(valid)).collect();
        self.add(strip, &labels, corner)
    }

    /// The labels that occur in some lines, and their statistics in that order.
    fn of_lines(
        strip: &Picture,
        labels: &[u32],
        lines: std::ops::Range<usize>,
        corner: [usize; 2],
    ) -> (Vec<u32>, Self) {
        let Picture { shape, bands, .. } = *strip;
        let mut found = Vec::new();
        let mut places = FxHashMap::default();
        let mut block = Self::new(0, bands);
        for line in lines {
            let plane = corner[0] + line / shape.rows;
            let row = corner[1] + line % shape.rows;
            let mut column = 0;
            for run in labels[line * shape.columns..][..shape.columns].chunk_by(|a, b| a == b) {
                let first = line * shape.columns + column;
                let middle = [plane as f64, row as f64, column as f64 + (run.len() - 1) as f64 / 2.0];
                column += run.len();
                if run[0] == 0 {
                    continue;
                }
                let place = *places.entry(run[0]).or_insert(found.len());
                if place == found.len() {
                    found.push(run[0]);
                    block.extents.push(Extent::default());
                    block.sums.resize(found.len() * bands, BandSums::default());
                }
                let extent = &mut block.extents[place];
                let sums = &mut block.sums[place * bands..][..bands];
                typed!(&strip.values, |values| add_run(
                    sums,
                    &values[first * bands..][..run.len() * bands],
                    extent.pixels == 0
                ));
                extent.pixels += run.len() as u64;
                extent.position.iter_mut().zip(middle).for_each(|(sum, at)| *sum += at * run.len() as f64);
            }
        }
        (found, block)
    }

    /// Adds a block's statistics, whose regions have these `labels`.
    fn absorb(&mut self, labels: &[u32], block: &Self) -> Result<(), Error> {
        for ((&label, more), more_sums) in labels.iter().zip(&block.extents).zip(block.sums.chunks_exact(self.bands)) {
            let region = label as usize - 1;
            let beyond = Error::Range { what: "a label", range: "at most the number of regions", value: label.into() };
            let extent = self.extents.get_mut(region).ok_or(beyond)?;
            for (sums, more_sums) in self.sums[region * self.bands..].iter_mut().zip(more_sums) {
                *sums = if extent.pixels == 0 { *more_sums } else { sums.plus(more_sums, more.pixels as f64) };
            }
            extent.pixels += more.pixels;
            extent.position.iter_mut().zip(more.position).for_each(|(sum, more)| *sum += more);
        }
        Ok(())
    }

    /// The number of regions.
    pub fn regions(&self) -> usize {
        self.extents.len()
    }

    /// The number of bands.
    pub fn bands(&self) -> usize {
        self.bands
    }

    /// A region's number of pixels.
    pub fn pixels(&self, label: u32) -> u64 {
        self.extents[label as usize - 1].pixels
    }

    /// The mean plane, row and column of a region's pixels, counting from 0.
    pub fn centroid(&self, label: u32) -> [f64; 3] {
        let extent = &self.extents[label as usize - 1];
        extent.position.map(|sum| sum / extent.pixels as f64)
    }

    /// A region's statistics in each band.
    pub fn bands_of(&self, label: u32) -> impl Iterator<Item = BandStatistics> {
        (0..self.bands).map(move |band| self.band(label, band))
    }

    /// A region's statistics in one band, counting from 0.
    pub fn band(&self, label: u32, band: usize) -> BandStatistics {
        let BandSums { first, sum, squares, min, max } = self.sums[(label as usize - 1) * self.bands + band];
        let pixels = self.pixels(label) as f64;
        let variance = ((squares - sum * sum / pixels) / pixels).max(0.0);
        BandStatistics { mean: first + sum / pixels, deviation: variance.sqrt(), min, max }
    }

    /// The number of pixels in all regions.
    pub fn total_pixels(&self) -> u64 {
        self.extents.iter().map(|extent| extent.pixels).sum()
    }

    /// Each band's variance over all regions together.
    pub fn variances(&self) -> Vec<f64> {
        let total = self.total_pixels() as f64;
        let labels = || 1..=self.regions() as u32;
        let variance = |(band, within): (usize, f64)| {
            let weighted = |term: &dyn Fn(f64) -> f64| -> f64 {
                labels().map(|label| self.pixels(label) as f64 * term(self.band(label, band).mean)).sum()
            };
            let first = self.band(1, band).mean;
            let mean = first + weighted(&|mean| mean - first) / total;
            (within + weighted(&|own| (own - mean).powi(2))) / total
        };
        self.squared_errors().into_iter().enumerate().map(variance).collect()
    }

    /// For each band, the total squared error around the regions' means.
    pub fn squared_errors(&self) -> Vec<f64> {
        let mut errors = vec![0.0; self.bands];
        for label in 1..=self.regions() as u32 {
            let pixels = self.pixels(label) as f64;
            errors
                .iter_mut()
                .zip(self.bands_of(label))
                .for_each(|(error, band)| *error += pixels * band.deviation.powi(2));
        }
        errors
    }
}

/// Adds a run of pixels to one region's sums. With `is_first`, the sums start from the run's first pixel.
#[inline(always)]
fn add_run<T: Element>(sums: &mut [BandSums], values: &[T], is_first: bool) {
    if is_first {
        for (sums, first) in sums.iter_mut().zip(values.iter().map(|value| value.wide())) {
            *sums = BandSums { first, sum: 0.0, squares: 0.0, min: first, max: first };
        }
    }
    // With a known number of bands, the sums stay in registers.
    match sums {
        [a, b, c] => [*a, *b, *c] = add_pixels([*a, *b, *c], values),
        [a, b, c, d] => [*a, *b, *c, *d] = add_pixels([*a, *b, *c, *d], values),
        _ => _ = add_pixels(sums, values),
    }
}

#[inline(always)]
fn add_pixels<T: Element, S: AsMut<[BandSums]>>(mut all: S, values: &[T]) -> S {
    let sums = all.as_mut();
    for pixel in values.chunks_exact(sums.len()) {
        for (sums, value) in sums.iter_mut().zip(pixel.iter().map(|value| value.wide())) {
            let offset = value - sums.first;
            sums.sum += offset;
            sums.squares += offset * offset;
            // Unlike `f64::min` and `f64::max`, plain comparisons need no test for NaN.
            sums.min = if value < sums.min { value } else { sums.min };
            sums.max = if value > sums.max { value } else { sums.max };
        }
    }
    all
}
