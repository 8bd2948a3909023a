//! The edge map of `weakest-edge`: high on thin lines and steps, and on one scale in any scene.
//!
//! Each band's values become logarithms. Its first and second differences are divided by its local `contrast`, the bands
//! are averaged, and the map is sharpened against its own surroundings. No band's unit or offset changes the result.
//!
//! The constants were tuned on the parcels of three Sentinel-2 sites, which `docs/benchmarks.md` describes.

mod contrast;
mod tone;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use self::contrast::{BLOCK, Contrasts};
pub(super) use self::tone::Tone;
use super::filter::{REACH, blur};
use crate::picture::shape::{overlap, within};
use crate::picture::values::typed;
use crate::{BandWeights, Element, Picture, Settings, Shape, Window};

/// The weight of a squared second difference against a squared first one. It fills the middle of a line of one pixel,
/// where the slope is 0. With less, such lines leak. With more, noise divides fields.
const LINE_WEIGHT: f32 = 0.1;
/// The σ, in pixels, of the surroundings that the map is sharpened against. A larger one hides weak lines between small
/// fields, and with a smaller one a line is much of its own surroundings.
const SURROUNDINGS_SIGMA: f64 = 3.0;
/// What is added to the map, so that flat surroundings can be divided by.
const FLAT: f32 = 1e-4;
/// The rows of one task. With fewer, the rows around them would add much to its work. With more, its logarithms would
/// not stay in the cache.
const ROWS: usize = 32;

/// How far the surroundings reach.
fn reach() -> usize {
    (REACH * SURROUNDINGS_SIGMA).ceil() as usize
}

/// How many pixels around a window its map depends on.
pub(super) fn margin() -> usize {
    reach() + contrast::MARGIN
}

/// The map of the part `wanted` of a flat picture, which holds the pixels of `window`.
pub(super) fn line_map(
    picture: &Picture,
    window: &Window,
    wanted: &Window,
    tones: &[Tone],
    settings: &Settings,
) -> Vec<f32> {
    let widened = |range: &Range<usize>| range.start.saturating_sub(reach())..range.end + reach();
    let area = overlap(&[0..1, widened(&wanted[1]), widened(&wanted[2])], window);
    let shape = Shape::of(&area);
    let weights = match &settings.band_weights {
        BandWeights::Given(weights) => weights.clone(),
        _ => vec![1.0; picture.bands],
    };
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let band = |(number, &tone): (usize, &Tone)| Band {
        number,
        tone,
        share: (weights[number] / total) as f32,
        contrasts: Contrasts::of(picture, window, number, tone),
    };
    let bands: Vec<Band> = tones.par_iter().enumerate().map(band).collect();

    let mut strengths = vec![0.0; shape.pixels()];
    strengths.par_chunks_mut(ROWS * shape.columns).enumerate().for_each(|(task, out)| {
        let first = area[1].start + task * ROWS;
        let strip = Strip { picture, window, rows: first..first + out.len() / shape.columns, columns: area[2].clone() };
        dispatch!(Level::new(), _ => strip.fill(&bands, out))
    });

    let valid = picture.valid.as_ref().map(|valid| picture.shape.crop(valid, 1, &within(&area, window)));
    let valid = valid.filter(|valid| valid.contains(&false)).map(Into::into);
    let around = blur(&strengths, &Picture { valid, ..Picture::blank(shape) }, [SURROUNDINGS_SIGMA; 3]);
    let mut map = Vec::with_capacity(Shape::of(wanted).pixels());
    dispatch!(Level::new(), _ => for line in shape.lines(&within(wanted, &area)) {
        // The eighth root of the surroundings lifts a line on a quiet ground, and leaves a strong one strong.
        map.extend(strengths[line.clone()].iter().zip(&around[line]).map(|(own, around)| own / around.sqrt().sqrt().sqrt()));
    });
    map
}

/// What is known of one band.
struct Band {
    number: usize,
    tone: Tone,
    /// The band's share in the average.
    share: f32,
    contrasts: Contrasts,
}

/// Some rows and columns of the whole picture, of which `picture` holds the `window`.
struct Strip<'a> {
    picture: &'a Picture<'a>,
    window: &'a Window,
    rows: Range<usize>,
    columns: Range<usize>,
}

impl Strip<'_> {
    /// Fills `out` with the strip's strengths before sharpening.
    #[inline(always)]
    fn fill(&self, bands: &[Band], out: &mut [f32]) {
        let columns = self.columns.len();
        // Both rasters have a frame of one pixel around the strip.
        let framed = columns + 2;
        let mut seen = vec![0.0; (self.rows.len() + 2) * framed];
        let mut logs = seen.clone();
        for (pixels, at) in self.framed_lines() {
            match &self.picture.valid {
                Some(valid) => seen[at].iter_mut().zip(&valid[pixels]).for_each(|(out, &is)| *out = is.into()),
                None => seen[at].fill(1.0),
            }
        }
        let mut factors = vec![0.0; columns];
        for band in bands {
            self.read_logs(band, &seen, &mut logs);
            for ((row, out), above) in self.rows.clone().zip(out.chunks_exact_mut(columns)).zip((0..).step_by(framed)) {
                if row == self.rows.start || row.is_multiple_of(BLOCK) {
                    band.contrasts.fill_factors(row, self.columns.clone(), &mut factors);
                }
                add_line(&logs[above..], &seen[above..], &factors, band.share, out);
            }
        }
        // A mean of roots lets no single band or date decide, and squaring brings it back to the scale of a slope.
        out.iter_mut().for_each(|strength| *strength = *strength * *strength + FLAT);
    }

    /// For each line of the strip and its frame that the window holds: its pixels, and their places in a framed raster.
    fn framed_lines(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        let with_frame = |range: &Range<usize>| range.start.saturating_sub(1)..range.end + 1;
        let held = overlap(&[0..1, with_frame(&self.rows), with_frame(&self.columns)], self.window);
        let moved = |held: &Range<usize>, own: &Range<usize>| held.start + 1 - own.start..held.end + 1 - own.start;
        let in_frame = [0..1, moved(&held[1], &self.rows), moved(&held[2], &self.columns)];
        let frame = Shape::plane(self.rows.len() + 2, self.columns.len() + 2);
        self.picture.shape.lines(&within(&held, self.window)).zip(frame.lines(&in_frame))
    }

    #[inline(always)]
    fn read_logs(&self, band: &Band, seen: &[f32], logs: &mut [f32]) {
        let bands = self.picture.bands;
        typed!(&self.picture.values, |values| for (pixels, at) in self.framed_lines() {
            let line = &values[pixels.start * bands..pixels.end * bands];
            for (out, pixel) in logs[at].iter_mut().zip(line.chunks_exact(bands)) {
                *out = pixel[band.number].wide() as f32;
            }
        });
        // A loop of its own, so that it is vectorised.
        for (value, &seen) in logs.iter_mut().zip(seen) {
            *value = band.tone.log(*value) * seen;
        }
    }
}

/// Adds the root of one band's slope to a line. `logs` and `seen` begin with the framed line above it.
#[inline(always)]
fn add_line(logs: &[f32], seen: &[f32], factors: &[f32], share: f32, out: &mut [f32]) {
    let columns = out.len();
    let framed = columns + 2;
    let own = &logs[framed + 1..][..columns];
    let neighbours = |start: usize| (&logs[start..][..columns], &seen[start..][..columns]);
    let [above, below] = [neighbours(1), neighbours(2 * framed + 1)];
    let [left, right] = [neighbours(framed), neighbours(framed + 2)];
    let factors = &factors[..columns];
    for at in 0..columns {
        // There is no step to a missing pixel.
        let step = |(logs, seen): (&[f32], &[f32])| (logs[at] - own[at]) * seen[at];
        let along = |before: f32, after: f32| ((after - before) / 2.0).powi(2) + LINE_WEIGHT * (after + before).powi(2);
        let square = along(step(above), step(below)) + along(step(left), step(right));
        out[at] += share * (square * factors[at]).sqrt().sqrt();
    }
}
