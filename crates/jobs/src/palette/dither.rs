//! Floyd–Steinberg error diffusion that leaves no stray dots.
//!
//! A pixel chooses only among the entries around its nearest one, and only among those within reach of its own colour.
//! Error that no such entry can make good is dropped, where plain diffusion would pile it up into a dot of another hue.

use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd, dispatch, f32x4, f32x16};
use rayon::prelude::*;

use super::colour::{CHANNELS, Colour, Kind, seen, squared_distance};
use super::histogram::Histogram;

/// How many entries a pixel chooses among. They fill one `f32x16`, so fewer would be no quicker.
const CHOICES: usize = 16;
/// The rows in a strip that one thread dithers. Shorter strips share the work more evenly, and repeat more run-up.
const STRIP: usize = 96;
/// How many rows above a strip are dithered first, to build up its error. With too few, a seam shows.
const RUN_UP: usize = 4;
/// A colour counts as flat if most of its pixels have it again `FLAT` pixels to the right and below. A shorter distance
/// takes the bands of a gradient for flat areas, and a longer one dithers small flat areas.
const FLAT: usize = 12;
/// A pixel's least reach, as a multiple of the distance within which 99.9% of the pixels have an entry. A longer reach
/// mixes more entries, and lets in stray dots.
const BEYOND_WORST: f32 = 1.1;
/// A pixel's least reach, as a multiple of the median pixel's distance from its nearest entry. With a shorter reach, a
/// gradient could not mix two entries.
const BEYOND_MEDIAN: f32 = 3.0;

/// How freely one kind of pixel is dithered.
struct Diffusion {
    /// The factor on the picture's reach.
    reach: f32,
    /// The share of the error that is passed on. More hides banding better, but gives more noise and larger files.
    strength: f32,
}

/// The diffusion of opaque pixels.
const OPAQUE: Diffusion = Diffusion { reach: 1.0, strength: 0.88 };
/// The diffusion of translucent pixels, which have a fourth channel to mix in.
const TRANSLUCENT: Diffusion = Diffusion { reach: 1.3, strength: 0.72 };

/// The entries around one entry, nearest first.
struct Around {
    indices: [u8; CHOICES],
    channels: [[f32; CHOICES]; CHANNELS],
    /// How far from its colour a pixel may go for any entry but its nearest.
    reach: f32,
    /// The share of the error that is passed on.
    strength: f32,
}

/// What all the strips of a picture share.
struct Ditherer<'a> {
    histogram: &'a Histogram,
    columns: usize,
    /// Each colour's nearest entry, and whether its pixels stay there undithered.
    homes: Vec<(u8, bool)>,
    entries: Vec<[f32; CHANNELS]>,
    around: Vec<Around>,
}

/// Chooses each pixel's entry, given each colour's `nearest` entry.
pub(super) fn diffuse(histogram: &Histogram, columns: usize, palette: &[Colour], nearest: &[u8]) -> Vec<u8> {
    let entries: Vec<[f32; CHANNELS]> = palette.iter().map(|&entry| seen(entry)).collect();
    let colours = &histogram.all.colours;
    let is_flat = flat_colours(histogram, columns);
    let home = |place: usize| (nearest[place], is_flat[place] || Kind::of(colours[place]) == Kind::Clear);
    let homes: Vec<(u8, bool)> = (0..colours.len()).map(home).collect();
    let reach = reach(histogram, &entries, &homes);
    let around = (0..palette.len()).into_par_iter().map(|home| around(home, palette, &entries, reach)).collect();
    let ditherer = Ditherer { histogram, columns, homes, entries, around };
    let mut indices = vec![0; histogram.pixels.len()];
    indices.par_chunks_mut(STRIP * columns).enumerate().for_each(|(strip, indices)| {
        dispatch!(Level::new(), simd => ditherer.strip(simd, strip * STRIP, indices));
    });
    indices
}

/// For each colour, whether it is that of flat areas. Such areas stay flat, and pass on no error.
fn flat_colours(histogram: &Histogram, columns: usize) -> Vec<bool> {
    let pixels = &histogram.pixels;
    let mut repeats = vec![0_u32; histogram.all.colours.len()];
    // A picture smaller than the shift has no repeats.
    let shifted = |by: usize| pixels.get(by..).unwrap_or_default();
    for ((&pixel, &right), &below) in pixels.iter().zip(shifted(FLAT)).zip(shifted(FLAT * columns)) {
        if pixel == right && pixel == below {
            repeats[pixel as usize] += 1;
        }
    }
    repeats.iter().zip(&histogram.all.counts).map(|(&repeats, &count)| 2.0 * f64::from(repeats) > count).collect()
}

/// How far from its colour a pixel may go. Pixels that are flat or exact play no part.
fn reach(histogram: &Histogram, entries: &[[f32; CHANNELS]], homes: &[(u8, bool)]) -> f32 {
    /// How many bins of the histogram of distances make one level. No distance is above 512 levels.
    const STEPS: f32 = 4.0;
    let mut counts = vec![0.0; 512 * STEPS as usize];
    for ((&colour, count), &(entry, stays)) in histogram.all.colours.iter().zip(&histogram.all.counts).zip(homes) {
        let distance = squared_distance(seen(colour), entries[usize::from(entry)]).sqrt();
        counts[(STEPS * distance).ceil() as usize] += if distance > 0.0 && !stays { *count } else { 0.0 };
    }
    (1..counts.len()).for_each(|step| counts[step] += counts[step - 1]);
    let quantile =
        |share: f64| counts.partition_point(|&within| within < share * counts[counts.len() - 1]) as f32 / STEPS;
    (BEYOND_WORST * quantile(0.999)).max(BEYOND_MEDIAN * quantile(0.5))
}

/// Gathers the entries among which a pixel chooses if `home` is its nearest. An opaque pixel takes only opaque ones.
fn around(home: usize, palette: &[Colour], entries: &[[f32; CHANNELS]], reach: f32) -> Around {
    let is_opaque = |entry: usize| Kind::of(palette[entry]) == Kind::Opaque;
    let diffusion = if is_opaque(home) { OPAQUE } else { TRANSLUCENT };
    let may_take = |&other: &usize| !is_opaque(home) || is_opaque(other);
    let mut others: Vec<usize> = (0..palette.len()).filter(may_take).collect();
    others.sort_by_cached_key(|&other| (other != home, squared_distance(entries[home], entries[other]).to_bits()));
    let chosen: [usize; CHOICES] = std::array::from_fn(|rank| others.get(rank).copied().unwrap_or(home));
    Around {
        indices: chosen.map(|entry| entry as u8),
        channels: std::array::from_fn(|channel| chosen.map(|entry| entries[entry][channel])),
        reach: reach * diffusion.reach,
        strength: diffusion.strength,
    }
}

impl Ditherer<'_> {
    /// Dithers the strip that begins at `first_row`.
    #[inline(always)]
    fn strip<S: Simd>(&self, simd: S, first_row: usize, indices: &mut [u8]) {
        let columns = self.columns;
        let nothing = f32x4::splat(simd, 0.0);
        // Each pixel's error in the row above, with a margin at each end.
        let mut above = vec![nothing; columns + 2];
        let mut here = above.clone();
        for row in first_row.saturating_sub(RUN_UP)..first_row + indices.len() / columns {
            // The rows of the run-up write to the strip's first row, which is then written again.
            let indices = &mut indices[row.saturating_sub(first_row) * columns..][..columns];
            let mut left = nothing;
            for (column, (&pixel, index)) in self.histogram.pixels[row * columns..].iter().zip(indices).enumerate() {
                let (home, stays) = self.homes[pixel as usize];
                (*index, left) = if stays {
                    (home, nothing)
                } else {
                    let sixteenths = above[column] + above[column + 1] * 5.0 + above[column + 2] * 3.0 + left * 7.0;
                    self.choose(simd, pixel, home, sixteenths)
                };
                here[column + 1] = left;
            }
            std::mem::swap(&mut here, &mut above);
        }
    }

    /// Chooses a pixel's entry, and returns it with the error to pass on. `sixteenths` is the neighbours' error,
    /// weighted as by Floyd and Steinberg.
    #[inline(always)]
    fn choose<S: Simd>(&self, simd: S, pixel: u32, home: u8, sixteenths: f32x4<S>) -> (u8, f32x4<S>) {
        let colour = seen(self.histogram.all.colours[pixel as usize]);
        let around = &self.around[usize::from(home)];
        let carried = sixteenths * (around.strength / 16.0);
        // With d from the colour to an entry, the squared distance from (colour + carried) is |d|² − 2 d·carried, plus
        // a term that all entries share.
        let mut distances = f32x16::splat(simd, 0.0);
        let mut pulls = distances;
        for channel in 0..CHANNELS {
            let step = f32x16::from_slice(simd, &around.channels[channel]) - colour[channel];
            distances = step.mul_add(step, distances);
            pulls = step.mul_add(carried[channel], pulls);
        }
        let is_within = distances.simd_le(f32x16::splat(simd, around.reach.powi(2).max(distances[0])));
        let scores = is_within.select(distances, f32x16::splat(simd, f32::INFINITY)) - pulls * 2.0;
        let is_best = scores.simd_eq(f32x16::splat(simd, scores.reduce_min()));
        let best = is_best.to_bitmask().trailing_zeros() as usize;
        let index = around.indices[best % CHOICES];
        let error =
            f32x4::from_slice(simd, &colour) + carried - f32x4::from_slice(simd, &self.entries[usize::from(index)]);
        let most = around.reach;
        (index, error.min(f32x4::splat(simd, most)).max(f32x4::splat(simd, -most)))
    }
}
