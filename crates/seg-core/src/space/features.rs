//! What is computed from the picture: bands of texture and of position, and an edge map.
//!
//! The constants were tuned on 100 training photos of BSDS500.

use rayon::prelude::*;

use super::filter::{REACH, along, blur};
use crate::machine::tasks::fill_runs;
use crate::picture::values::Values;
use crate::{CriterionKind, EdgeMap, Picture, Settings, Shape};

/// The σ, in pixels, of the derivatives that make texture. A larger one misses fine grain, and a smaller one sees
/// noise.
const TEXTURE_SIGMA: f64 = 0.7;
/// The σ, in pixels, of the gradient of colour. A larger one places edges less exactly, and a smaller one sees noise.
const COLOUR_EDGE_SIGMA: f64 = 1.0;
/// The σ, in pixels, of the gradient of texture. A larger one places edges less exactly, and a smaller one finds edges
/// within a texture.
const TEXTURE_EDGE_SIGMA: f64 = 5.0;
/// The σ, in pixels, of the surroundings that a gradient is compared with. A larger one needs a wider margin around
/// tiles, and with a smaller one an edge is much of its own surroundings.
const SURROUNDINGS_SIGMA: f64 = 12.0;
/// Derivatives below this share of the picture's deviation are all equally smooth. A larger share hides faint textures,
/// and a smaller one makes texture of the noise in flat areas.
const SMOOTH: f32 = 0.003;
/// In CIELAB, a and b are also wound round a circle of this radius. A region's mean there says which colours it mixes,
/// as a histogram would, and colours that lie far apart count no more than those that are plainly different.
const HUE_RADIUS: f32 = 6.0;
/// The weight of the bands that are wound round the circle of [`HUE_RADIUS`], against 1 for each band of derivatives.
const HUE_WEIGHT: f64 = 2.5;
/// The share of the picture's deviation that is added to the surroundings of a colour gradient. With less, faint
/// gradients on a flat ground become edges. With more, weak true edges are lost.
const FAINT_COLOUR: f32 = 0.035;
/// What is added to the surroundings of a texture gradient. With less, faint changes of texture become edges. With
/// more, weak true edges are lost.
const FAINT_TEXTURE: f32 = 0.02;
/// How much a colour gradient that equals its surroundings shortens a side, as a power of e. The larger it is, the more
/// edges count against the regions' means.
const COLOUR_RESISTANCE: f32 = 2.2;
/// How much a texture gradient that equals its surroundings shortens a side, as a power of e.
const TEXTURE_RESISTANCE: f32 = 2.8;
/// A gradient is usually about this share of its surroundings, with the faint part added.
const USUAL_CONTRAST: f32 = 0.7;
/// How much the strongest value of a given edge map shortens a side, as a power of e. The larger it is, the more the
/// map counts against the regions' means.
const MAP_RESISTANCE: f32 = 6.0;
/// Even the strongest edge leaves a side this share of its length. With less, a speck with an edge all round it can
/// hardly merge. With more, strong edges part regions less firmly.
const LEAST_SHARE: f32 = 0.003;
/// The pixels in one task. Smaller tasks cost more to hand out, and larger ones share the work less evenly.
const TASK: usize = 1 << 13;

/// What features are measured against. All tiles of a picture share them.
#[derive(Clone, Copy)]
pub(super) struct Units<'a> {
    /// The weight of each band.
    pub weights: &'a [f64],
    /// The picture's weighted standard deviation.
    pub deviation: f64,
    /// The greatest strength of an edge map that is given.
    pub strongest: f64,
}

/// The weights of the bands that are added, for a picture whose variance is 1.
pub(crate) fn weights(whole: Shape, settings: &Settings) -> impl Iterator<Item = f64> {
    let axes = whole.axes().len();
    let some = |weight: f64, count: usize| std::iter::repeat_n(weight, if weight > 0.0 { count } else { 0 });
    let of_hue = some(settings.texture * HUE_WEIGHT, if settings.lab { 4 } else { 0 });
    some(settings.texture, 2 * axes).chain(of_hue).chain(some(settings.position.powi(2), axes))
}

/// How many pixels around a tile its features depend on, leaving out the faint tails of the widest filters.
pub(super) fn margin(settings: &Settings) -> usize {
    let sigma = match settings.criterion {
        CriterionKind::MumfordShah if settings.auto_edges => SURROUNDINGS_SIGMA / 2.0,
        _ if settings.auto_edges || settings.texture > 0.0 => COLOUR_EDGE_SIGMA + TEXTURE_SIGMA,
        _ => 0.0,
    };
    let blur = if settings.blurs_picture() { settings.blur() } else { 0.0 };
    (REACH * (sigma + blur)).ceil() as usize
}

/// Gives a picture the blur, the bands and the edge map that the settings ask for. The picture is a window, from
/// `corner` on, of one with the shape `whole`.
pub(super) fn add(picture: &mut Picture, corner: [usize; 3], whole: Shape, settings: &Settings, units: Units) {
    let is_softened = settings.criterion == CriterionKind::MumfordShah;
    if let Some(map) = picture.edges.take_if(|_| is_softened) {
        let resistance =
            |strength: f32| MAP_RESISTANCE * (f64::from(strength) / units.strongest).clamp(0.0, 1.0) as f32;
        let mut values = map.strengths();
        update(&mut values, |strength| softness(resistance(strength)));
        picture.softness = Some(EdgeMap { bands: map.bands, ..EdgeMap::of_pixels(values) });
    }
    if !settings.computes_features() {
        return;
    }
    let filters = Filters { picture, whole, settings };
    let mut bands: Vec<Vec<f32>> = (0..picture.bands).map(|band| picture.band(band)).collect();
    let deviation = units.deviation as f32;
    let roughness = if settings.texture > 0.0 { filters.roughness(&bands, units) } else { Vec::new() };
    if settings.blurs_picture() {
        bands.iter_mut().for_each(|band| *band = filters.blur(band, settings.blur()));
    }
    let gradient = settings.auto_edges.then(|| filters.gradient(&bands, units.weights, COLOUR_EDGE_SIGMA));
    match gradient {
        Some(gradient) if is_softened => {
            let mut resistance = vec![0.0; gradient.len()];
            filters.add_contrast(&gradient, FAINT_COLOUR * deviation, COLOUR_RESISTANCE, &mut resistance);
            let mut usual = USUAL_CONTRAST * COLOUR_RESISTANCE;
            if !roughness.is_empty() {
                usual += USUAL_CONTRAST * TEXTURE_RESISTANCE;
                let gradient = filters.gradient(&roughness, &vec![1.0; roughness.len()], TEXTURE_EDGE_SIGMA);
                filters.add_contrast(&gradient, FAINT_TEXTURE, TEXTURE_RESISTANCE, &mut resistance);
            }
            // A usual side keeps its length, so that costs and refining are on the same scale as without edges.
            let unit = softness(usual);
            update(&mut resistance, |value| softness(value) / unit);
            picture.softness = Some(EdgeMap::of_pixels(resistance));
        }
        Some(gradient) => picture.edges = Some(EdgeMap::of_pixels(gradient)),
        None => {}
    }
    let hues = if settings.lab && settings.texture > 0.0 { wound(&bands[1..]) } else { Vec::new() };
    bands.extend(roughness.into_iter().chain(hues));
    if settings.position > 0.0 {
        bands.extend(whole.axes().map(|axis| places(picture.shape, axis, corner[axis], settings)));
    }
    if bands.len() > picture.bands || settings.blurs_picture() {
        picture.bands = bands.len();
        picture.values = Values::F32(interleaved(&bands).into());
    }
}

/// The softness of a pixel with this resistance. A side is shortened by the product of its two pixels' softness, so
/// each takes a root.
#[inline(always)]
fn softness(resistance: f32) -> f32 {
    ((-resistance).exp() + LEAST_SHARE).sqrt()
}

/// The filters for one picture, which may be a window of one with the shape `whole`.
struct Filters<'a> {
    picture: &'a Picture<'a>,
    whole: Shape,
    settings: &'a Settings<'a>,
}

impl Filters<'_> {
    fn blur(&self, band: &[f32], sigma: f64) -> Vec<f32> {
        blur(band, self.picture, self.settings.sigmas(sigma))
    }

    /// Logarithms of the first and second derivatives of lightness, along each axis.
    fn roughness(&self, bands: &[Vec<f32>], units: Units) -> Vec<Vec<f32>> {
        let used = if self.settings.lab { &bands[..1] } else { bands };
        let mut lightness = vec![0.0; bands[0].len()];
        for (band, weight) in used.iter().zip(units.weights) {
            let factor = ((weight / used.len() as f64).sqrt() / units.deviation) as f32;
            lightness.iter_mut().zip(band).for_each(|(sum, value)| *sum += factor * value);
        }
        let lightness = self.blur(&lightness, TEXTURE_SIGMA);
        let sigma = TEXTURE_SIGMA as f32;
        let of_axis = |axis: usize| {
            let [mut first, mut second] = [(); 2].map(|()| vec![0.0; lightness.len()]);
            along(&lightness, self.picture.shape, axis, &mut first, |out, [before, _, after]| {
                *out = (SMOOTH + sigma * (after - before).abs() / 2.0).ln()
            });
            along(&lightness, self.picture.shape, axis, &mut second, |out, [before, own, after]| {
                *out = (SMOOTH + sigma * sigma * (before - 2.0 * own + after).abs()).ln()
            });
            [first, second]
        };
        self.whole.axes().flat_map(of_axis).collect()
    }

    /// The length of the weighted bands' gradient at one scale, as the change over one σ.
    fn gradient(&self, bands: &[Vec<f32>], weights: &[f64], sigma: f64) -> Vec<f32> {
        let mut squares = vec![0.0; bands[0].len()];
        for (band, weight) in bands.iter().zip(weights) {
            let blurred = self.blur(band, sigma);
            for axis in self.whole.axes() {
                let factor = (weight.sqrt() * self.settings.sigmas(sigma)[axis] / 2.0) as f32;
                along(&blurred, self.picture.shape, axis, &mut squares, |sum, [before, _, after]| {
                    *sum += (factor * (after - before)).powi(2)
                });
            }
        }
        squares.iter_mut().for_each(|value| *value = value.sqrt());
        squares
    }

    /// Adds how far a gradient stands out from its surroundings. In a rough area only a far stronger one is an edge.
    fn add_contrast(&self, gradient: &[f32], faint: f32, factor: f32, sums: &mut [f32]) {
        for ((sum, own), around) in sums.iter_mut().zip(gradient).zip(self.blur(gradient, SURROUNDINGS_SIGMA)) {
            *sum += factor * own / (around + faint);
        }
    }
}

/// Replaces each value by `change` of it, on all threads.
fn update(values: &mut [f32], change: impl Fn(f32) -> f32 + Sync) {
    fill_runs(values, TASK, &|_, run| run.iter_mut().for_each(|value| *value = change(*value)));
}

/// The sine and the cosine of each band, as an angle round a circle of [`HUE_RADIUS`].
fn wound(bands: &[Vec<f32>]) -> Vec<Vec<f32>> {
    let of_band = |band: &Vec<f32>| {
        let (sines, cosines) = band.par_iter().with_min_len(TASK).map(|value| (value / HUE_RADIUS).sin_cos()).unzip();
        [sines, cosines]
    };
    bands.iter().flat_map(of_band).collect()
}

/// Each pixel's place along an axis, in pixels of the finest axis.
fn places(shape: Shape, axis: usize, first: usize, settings: &Settings) -> Vec<f32> {
    let step = settings.sigmas(1.0)[axis].recip() as f32;
    let run: usize = shape.sizes()[axis + 1..].iter().product();
    let mut places = vec![0.0; shape.pixels()];
    for (run, at) in places.chunks_exact_mut(run).zip((first..first + shape.sizes()[axis]).cycle()) {
        run.fill(at as f32 * step);
    }
    places
}

/// Separate bands as one list, with each pixel's values side by side.
fn interleaved(bands: &[Vec<f32>]) -> Vec<f32> {
    let mut values = vec![0.0; bands.len() * bands[0].len()];
    fill_runs(&mut values, TASK * bands.len(), &|first, values| {
        for (number, band) in bands.iter().enumerate() {
            values
                .chunks_exact_mut(bands.len())
                .zip(&band[first / bands.len()..])
                .for_each(|(out, &value)| out[number] = value);
        }
    });
    values
}
