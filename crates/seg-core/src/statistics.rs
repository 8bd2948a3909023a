//! What each region of a level holds.

use rayon::prelude::*;

use crate::error::check_length;
use crate::picture::typed;
use crate::{Element, Error, Level, Picture};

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

/// Sums are taken from the region's first value, so that they do not cancel.
#[derive(Clone, Copy, Default)]
struct BandSums {
    first: f64,
    sum: f64,
    squares: f64,
    min: f64,
    max: f64,
}

#[derive(Clone, Copy, Default)]
struct Extent {
    pixels: u64,
    /// Sums of plane, row and column.
    position: [f64; 3],
}

/// The size, centroid and band statistics of each region. Methods take a label from 1, and like an
/// index it must be in range.
#[derive(Clone)]
pub struct Statistics {
    bands: usize,
    extents: Vec<Extent>,
    sums: Vec<BandSums>,
}

impl Statistics {
    /// Measures a level's regions in a picture of the same shape.
    pub fn of(picture: &Picture, level: &Level) -> Result<Self, Error> {
        let mut statistics = Self::new(level.regions, picture.bands);
        statistics.add(picture, &level.labels, 0)?;
        Ok(statistics)
    }

    /// Measures all the valid pixels as the one region with label 1.
    pub(crate) fn of_whole(picture: &Picture) -> Result<Self, Error> {
        let mut statistics = Self::new(1, picture.bands);
        statistics.add(picture, &picture.whole_labels(), 0)?;
        Ok(statistics)
    }

    /// Nothing measured yet, for pictures that come in strips.
    pub fn new(regions: usize, bands: usize) -> Self {
        Self { bands, extents: vec![Extent::default(); regions], sums: vec![BandSums::default(); regions * bands] }
    }

    /// Adds a strip of whole rows that begins at `first_row`.
    pub fn add(&mut self, strip: &Picture, labels: &[u32], first_row: usize) -> Result<(), Error> {
        check_length("the label raster", labels.len(), strip.shape.pixels())?;
        check_length("a pixel", strip.bands, self.bands)?;
        // Each thread takes a range of labels, so every sum is made in raster order.
        let bands = self.bands;
        let share = self.extents.len().div_ceil(rayon::current_num_threads().min(8)).max(1);
        let shares = self.extents.par_chunks_mut(share).zip(self.sums.par_chunks_mut(share * bands)).enumerate();
        shares.for_each(|(index, (extents, sums))| {
            for (line, labels) in labels.chunks_exact(strip.shape.columns).enumerate() {
                let plane = line / strip.shape.rows;
                let row = first_row + line % strip.shape.rows;
                let mut column = 0;
                for run in labels.chunk_by(|a, b| a == b) {
                    let region = (run[0] as usize).wrapping_sub(1 + index * share);
                    if let Some(extent) = extents.get_mut(region) {
                        let at = (line * labels.len() + column) * bands;
                        let sums = &mut sums[region * bands..][..bands];
                        typed!(&strip.values, |values| add_run(
                            sums,
                            &values[at..][..run.len() * bands],
                            extent.pixels == 0
                        ));
                        let middle = [plane as f64, row as f64, column as f64 + (run.len() - 1) as f64 / 2.0];
                        extent.pixels += run.len() as u64;
                        extent.position.iter_mut().zip(middle).for_each(|(sum, at)| *sum += at * run.len() as f64);
                    }
                    column += run.len();
                }
            }
        });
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
        let (total, labels) = (self.total_pixels() as f64, || 1..=self.regions() as u32);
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

#[inline(always)]
fn add_run<T: Element>(sums: &mut [BandSums], values: &[T], is_first: bool) {
    if is_first {
        for (sums, first) in sums.iter_mut().zip(values.iter().map(|value| value.wide())) {
            *sums = BandSums { first, sum: 0.0, squares: 0.0, min: first, max: first };
        }
    }
    for pixel in values.chunks_exact(sums.len()) {
        for (sums, value) in sums.iter_mut().zip(pixel.iter().map(|value| value.wide())) {
            let offset = value - sums.first;
            sums.sum += offset;
            sums.squares += offset * offset;
            sums.min = if value < sums.min { value } else { sums.min };
            sums.max = if value > sums.max { value } else { sums.max };
        }
    }
}
