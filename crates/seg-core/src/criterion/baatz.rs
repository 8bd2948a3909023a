//! Baatz and Schäpe's criterion, which weighs a region's shape as well as its colour.

use super::{Criterion, Region};

/// Baatz and Schäpe's criterion, as in eCognition: the rise in
/// (1 − s)·Σ w_k·n·σ_k + s·(c·l·√n + (1 − c)·n·l/b), for n pixels, deviations σ, a perimeter l, and a bounding box of
/// perimeter b. It can be negative.
#[derive(Debug, Clone)]
pub struct Baatz {
    /// The weight w_k of each band.
    pub weights: Vec<f64>,
    /// The weight s of shape against colour, from 0 to 1.
    pub shape: f64,
    /// The weight c of compactness against smoothness, from 0 to 1.
    pub compactness: f64,
    /// The picture's width.
    pub columns: usize,
}

/// Where a region's bounding box begins among its extra numbers. The box is left, top, −right and −bottom, so that
/// joining two boxes takes four minima.
const BOX: usize = 0;
/// The place, among a region's extra numbers, of its heterogeneity: the quantity whose rise is the cost.
const HETEROGENEITY: usize = 4;
/// The place of a region's perimeter among its extra numbers.
const PERIMETER: usize = 5;
/// Where the squared errors of a region's bands begin among its extra numbers.
const SQUARED_ERRORS: usize = 6;

impl Baatz {
    /// The heterogeneity of the merged region. `keep` is given the place and the value of each of its other extra
    /// numbers.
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
            // Unlike `f64::min`, a plain comparison needs no test for NaN.
            let outer = if a.extra[side] < b.extra[side] { a.extra[side] } else { b.extra[side] };
            keep(side, outer);
            box_perimeter -= 2.0 * outer;
        }
        (1.0 - self.shape) * colour + self.shape * self.irregularity(pixels, perimeter, box_perimeter)
    }

    /// The weighted sum of a compactness and a smoothness.
    fn mix(&self, [compactness, smoothness]: [f64; 2]) -> f64 {
        self.compactness * compactness + (1.0 - self.compactness) * smoothness
    }

    /// The shape part of a region's heterogeneity: c·l·√n + (1 − c)·n·l/b.
    #[inline(always)]
    fn irregularity(&self, pixels: f64, perimeter: f64, box_perimeter: f64) -> f64 {
        perimeter * (self.compactness * pixels.sqrt() + (1.0 - self.compactness) * pixels / box_perimeter)
    }
}

impl Criterion for Baatz {
    type Border = f32;
    const IGNORES_OFFSETS: bool = true;
    const HAS_DRIFT: bool = true;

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
        // Signed numbers convert more quickly.
        let x = (pixel % self.columns) as i64 as f64;
        let y = (pixel / self.columns) as i64 as f64;
        let heterogeneity = self.shape * self.irregularity(1.0, 4.0, 4.0);
        extra[..SQUARED_ERRORS].copy_from_slice(&[x, y, -x - 1.0, -y - 1.0, heterogeneity, 4.0]);
        extra[SQUARED_ERRORS..].fill(0.0);
    }

    #[inline(always)]
    fn join(&self, a: Region, b: Region, border: f32, extra: &mut [f64]) {
        let heterogeneity = self.merged(a, b, border, |at, value| extra[at] = value);
        extra[HETEROGENEITY] = heterogeneity;
    }

    /// Only the colour part shrinks, so the shape part, which can be negative, is taken out before and put back after.
    fn drift(&self, before: Region, after: Region) -> f64 {
        /// The share of a heterogeneity that rounding can change. A larger margin prices more neighbours again.
        const MARGIN: f64 = 1e-14;
        let moves = spread_changes(before, after).zip(&self.weights);
        let colour: f64 = moves.map(|(change, weight)| weight * change.distance / 2.0).sum();
        let outline = Outline::of(before);
        let put_back = (1.0 - self.shrink(before, after)) * self.mix(outline.greatest_gain());
        let shape = self.mix(outline.greatest_fall(Outline::of(after))) + put_back;
        (1.0 - self.shape) * colour + self.shape * shape + MARGIN * after.extra[HETEROGENEITY]
    }

    fn shrink(&self, before: Region, after: Region) -> f64 {
        (-spread_changes(before, after).map(|change| change.relative).fold(0.0, f64::max)).exp()
    }

    fn height(&self, cost: f64) -> f64 {
        cost
    }

    fn slope(&self, x: Region, _: f32) -> f64 {
        x.pixels
    }

    /// The drift holds for smaller neighbours that lie within the region's box.
    fn drift_holds(&self, region: Region, x: Region) -> bool {
        x.pixels <= region.pixels && (BOX..BOX + 4).all(|side| x.extra[side] >= region.extra[side])
    }

    /// Where in the box a neighbour lies makes no difference.
    fn telling<'a>(&self, extra: &'a [f64]) -> &'a [f64] {
        &extra[HETEROGENEITY..]
    }
}

/// How a band's point (mean, σ) moved. The band's part f of the cost with n pixels is then at least
/// f·exp(−relative) − n·distance/2. That follows from f = √(A² + N·n·ρ²) − A, where A = N·σ + n·σ_x and ρ is the
/// distance between the two regions' points.
struct SpreadChange {
    distance: f64,
    relative: f64,
}

fn spread_changes(before: Region, after: Region) -> impl Iterator<Item = SpreadChange> {
    let deviation = |region: Region, band: usize| (region.extra[SQUARED_ERRORS + band] / region.pixels).sqrt();
    (0..before.sums.len()).map(move |band| {
        let widening = (deviation(after, band) - deviation(before, band)).abs();
        let shift = after.sums[band] / after.pixels - before.sums[band] / before.pixels;
        let distance = (widening * widening + shift * shift).sqrt();
        let narrowest = deviation(after, band).min(deviation(before, band));
        SpreadChange { distance, relative: if distance > 0.0 { (distance + widening) / narrowest } else { 0.0 } }
    })
}

/// Bounds on the shape part of a cost, for each of a neighbour's n pixels, as [compactness, smoothness]. They rest on
/// n ≤ N, on a box that the neighbour does not widen, and on a perimeter that it changes by at most 4n.
#[derive(Clone, Copy)]
struct Outline {
    pixels: f64,
    perimeter: f64,
    box_perimeter: f64,
}

impl Outline {
    fn of(region: Region) -> Self {
        let box_perimeter = -2.0 * region.extra[BOX..BOX + 4].iter().sum::<f64>();
        Self { pixels: region.pixels, perimeter: region.extra[PERIMETER], box_perimeter }
    }

    /// How far below zero the shape part of a cost can be.
    fn greatest_gain(self) -> [f64; 2] {
        [8.0 * (2.0 * self.pixels).sqrt(), 8.0 * self.pixels / self.box_perimeter + self.pixels.sqrt()]
    }

    /// How far the shape part of a cost can fall as the region grows into `after`.
    fn greatest_fall(self, after: Self) -> [f64; 2] {
        let shortening = (self.perimeter - after.perimeter).max(0.0);
        let [root, later_root] = [self.pixels.sqrt(), after.pixels.sqrt()];
        let thinning = self.perimeter * (root.recip() - later_root.recip());
        let boxing = (self.perimeter + 8.0 * self.pixels) * (self.box_perimeter.recip() - after.box_perimeter.recip());
        [
            4.0 * (later_root - root) + (shortening / root + thinning) / 2.0,
            (shortening + 4.0 * (after.pixels - self.pixels)) / self.box_perimeter + boxing,
        ]
    }
}
