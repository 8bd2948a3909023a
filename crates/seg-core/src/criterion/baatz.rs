use super::{Criterion, Region};

/// Baatz and Schäpe's criterion, as in eCognition: the rise in
/// (1 − s)·Σ w_k·n·σ_k + s·(c·l·√n + (1 − c)·n·l/b), for n pixels, deviations σ, a perimeter l, and a bounding box of
/// perimeter b. It can be negative.
#[derive(Debug, Clone)]
pub struct Baatz {
    /// One for each band.
    pub weights: Vec<f64>,
    /// s, from 0 to 1.
    pub shape: f64,
    /// c, from 0 to 1.
    pub compactness: f64,
    /// The picture's width.
    pub columns: usize,
}

/// Places in a region's extra numbers. The box is left, top, −right and −bottom, so that joining takes minima.
const HETEROGENEITY: usize = 0;
const PERIMETER: usize = 1;
const BOX: usize = 2;
const SQUARED_ERRORS: usize = 6;

impl Baatz {
    /// The heterogeneity of the merged region. `keep` is given each of its other extra numbers.
    #[inline(always)]
    fn merged(&self, a: Region, b: Region, border: f32, mut keep: impl FnMut(usize, f64)) -> f64 {
        let pixels = a.pixels + b.pixels;
        let factor = 1.0 / (a.pixels * b.pixels * pixels);
        let mut colour = 0.0;
        for band in 0..a.sums.len() {
            let at = SQUARED_ERRORS + band;
            let apart = a.sums[band] * b.pixels - b.sums[band] * a.pixels;
            let squared_error = a.extra[at] + b.extra[at] + apart * apart * factor;
            keep(at, squared_error);
            colour += self.weights[band] * (pixels * squared_error).sqrt();
        }
        let perimeter = a.extra[PERIMETER] + b.extra[PERIMETER] - 2.0 * f64::from(border);
        keep(PERIMETER, perimeter);
        let mut box_perimeter = 0.0;
        for side in BOX..BOX + 4 {
            let outer = if a.extra[side] < b.extra[side] { a.extra[side] } else { b.extra[side] };
            keep(side, outer);
            box_perimeter -= 2.0 * outer;
        }
        (1.0 - self.shape) * colour + self.shape * self.irregularity(pixels, perimeter, box_perimeter)
    }

    #[inline(always)]
    fn irregularity(&self, pixels: f64, perimeter: f64, box_perimeter: f64) -> f64 {
        perimeter * (self.compactness * pixels.sqrt() + (1.0 - self.compactness) * pixels / box_perimeter)
    }
}

impl Criterion for Baatz {
    type Border = f32;
    const IGNORES_OFFSETS: bool = true;

    #[inline(always)]
    fn cost(&self, a: Region, b: Region, border: f32) -> f64 {
        self.merged(a, b, border, |_, _| {}) - (a.extra[HETEROGENEITY] + b.extra[HETEROGENEITY])
    }

    #[inline(always)]
    fn extra(&self, bands: usize) -> usize {
        SQUARED_ERRORS + bands
    }

    #[inline(always)]
    fn start(&self, pixel: usize, _: &[f64], extra: &mut [f64]) {
        let (x, y) = ((pixel % self.columns) as i64 as f64, (pixel / self.columns) as i64 as f64);
        let heterogeneity = self.shape * self.irregularity(1.0, 4.0, 4.0);
        extra[..SQUARED_ERRORS].copy_from_slice(&[heterogeneity, 4.0, x, y, -x - 1.0, -y - 1.0]);
        extra[SQUARED_ERRORS..].fill(0.0);
    }

    #[inline(always)]
    fn join(&self, a: Region, b: Region, border: f32, extra: &mut [f64]) {
        let heterogeneity = self.merged(a, b, border, |at, value| extra[at] = value);
        extra[HETEROGENEITY] = heterogeneity;
    }
}
