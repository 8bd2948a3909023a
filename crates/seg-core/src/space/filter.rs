//! Gaussian blurs and differences of one band.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::machine::memory::zeros;
use crate::{Picture, Shape};

/// A Gaussian is cut off at this many σ. A longer reach is slower and needs wider margins, and a shorter one distorts
/// the blur.
pub(crate) const REACH: f64 = 3.0;
/// A task blurs this many rows. With fewer, the rows around them would add much to its work. With more, threads share
/// the work less evenly.
const ROWS: usize = 64;

/// Blurs one band. `sigmas` are in planes, rows and columns. Missing pixels count for nothing, and get a value from the
/// valid pixels near them.
pub(crate) fn blur(band: &[f32], picture: &Picture, sigmas: [f64; 3]) -> Vec<f32> {
    let kernels = [0, 1, 2].map(|axis| kernel(if picture.shape.sizes()[axis] > 1 { sigmas[axis] } else { 0.0 }));
    let Some(valid) = picture.valid.as_deref() else { return blur_all(band, picture.shape, &kernels) };
    let known: Vec<f32> = band.iter().zip(valid).map(|(&value, &valid)| if valid { value } else { 0.0 }).collect();
    let shares: Vec<f32> = valid.iter().map(|&valid| f32::from(valid)).collect();
    let mut blurred = blur_all(&known, picture.shape, &kernels);
    // The weights sum to 1 only but for rounding. Far from missing pixels, the result must be as if there were none.
    let full = blur_all(&[1.0], Shape::plane(1, 1), &kernels)[0];
    for (value, share) in blurred.iter_mut().zip(blur_all(&shares, picture.shape, &kernels)) {
        *value /= share.max(f32::MIN_POSITIVE) / full;
    }
    blurred
}

/// Half of a Gaussian's weights, from the middle outwards.
fn kernel(sigma: f64) -> Vec<f32> {
    let sides =
        (1..=(REACH * sigma).ceil() as u32).map(|distance| (-0.5 * (f64::from(distance) / sigma).powi(2)).exp());
    let total = 1.0 + 2.0 * sides.clone().sum::<f64>();
    [1.0].into_iter().chain(sides).map(|weight| (weight / total) as f32).collect()
}

fn blur_all(band: &[f32], shape: Shape, kernels: &[Vec<f32>; 3]) -> Vec<f32> {
    let mut blurred = zeros(band.len());
    blurred.par_chunks_exact_mut(shape.rows * shape.columns).enumerate().for_each(|(plane, out)| {
        out.par_chunks_mut(ROWS * shape.columns).enumerate().for_each(|(task, out)| {
            let rows = task * ROWS..shape.rows.min((task + 1) * ROWS);
            dispatch!(Level::new(), _ => blur_rows(band, shape, kernels, plane, rows, out))
        })
    });
    blurred
}

/// Blurs some rows of a plane along depth, then down, then across. Beyond the picture, the value at its edge goes on.
#[inline(always)]
fn blur_rows(band: &[f32], shape: Shape, kernels: &[Vec<f32>; 3], plane: usize, rows: Range<usize>, out: &mut [f32]) {
    let columns = shape.columns;
    let moved = |at: usize, by: isize, size: usize| at.saturating_add_signed(by).min(size - 1);
    let [_, above, beside] = kernels.each_ref().map(|kernel| kernel.len() - 1);
    let near = rows.start.saturating_sub(above)..shape.rows.min(rows.end + above);

    let mut flat = vec![0.0; near.len() * columns];
    for (row, out) in near.clone().zip(flat.chunks_exact_mut(columns)) {
        convolve(&kernels[0], |by| &band[shape.index([moved(plane, by, shape.depth), row, 0])..], out);
    }
    let mut padded = vec![0.0; columns + 2 * beside];
    for (row, out) in rows.zip(out.chunks_exact_mut(columns)) {
        let line = |by| &flat[(moved(row, by, shape.rows) - near.start) * columns..];
        convolve(&kernels[1], line, &mut padded[beside..beside + columns]);
        let ends = [padded[beside], padded[beside + columns - 1]];
        padded[..beside].fill(ends[0]);
        padded[beside + columns..].fill(ends[1]);
        convolve(&kernels[2], |by| &padded[beside.wrapping_add_signed(by)..], out);
    }
}

/// Convolves with a symmetric kernel. `line` gives the values that lie a given number of places further along the axis.
#[inline(always)]
fn convolve<'a>(kernel: &[f32], line: impl Fn(isize) -> &'a [f32], out: &mut [f32]) {
    out.iter_mut().zip(line(0)).for_each(|(out, value)| *out = kernel[0] * value);
    for (distance, weight) in (1..).zip(&kernel[1..]) {
        for ((out, before), after) in out.iter_mut().zip(line(-distance)).zip(line(distance)) {
            *out += weight * (before + after);
        }
    }
}

/// Shows `update` each entry of `out`, with the band's values before, at and after that pixel along an axis.
#[inline(always)]
pub(super) fn along(
    band: &[f32],
    shape: Shape,
    axis: usize,
    out: &mut [f32],
    update: impl Fn(&mut f32, [f32; 3]) + Sync,
) {
    let columns = shape.columns;
    out.par_chunks_exact_mut(columns).enumerate().with_min_len(ROWS).for_each(|(line, out)| {
        let own = &band[line * columns..][..columns];
        if axis == 2 {
            let last = columns - 1;
            update(&mut out[0], [own[0], own[0], own[last.min(1)]]);
            out[1..].iter_mut().zip(own.array_windows()).for_each(|(out, &three)| update(out, three));
            if last > 0 {
                update(&mut out[last], [own[last - 1], own[last], own[last]]);
            }
            return;
        }
        let beside = |by: isize| {
            let mut position = shape.position(line * columns);
            position[axis] = position[axis].saturating_add_signed(by).min(shape.sizes()[axis] - 1);
            &band[shape.index(position)..][..columns]
        };
        for (((out, &before), &own), &after) in out.iter_mut().zip(beside(-1)).zip(own).zip(beside(1)) {
            update(out, [before, own, after]);
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blur_is_the_weighted_mean_of_the_valid_pixels_around() {
        let mut rng = fastrand::Rng::with_seed(1);
        for sizes in [[1, 140, 9], [5, 6, 37], [1, 1, 2]] {
            let shape = Shape::from(sizes);
            let values = ndarray::Array4::from_shape_simple_fn([sizes[0], sizes[1], sizes[2], 1], || rng.f32());
            let valid: Vec<bool> = (0..shape.pixels()).map(|pixel| pixel % 7 != 3).collect();
            let picture = Picture::volume(values.view()).unwrap().masked(&valid).unwrap();
            let band = picture.band(0);
            let sigmas = [0.5, 2.0, 1.0];
            for (pixel, found) in blur(&band, &picture, sigmas).into_iter().enumerate() {
                let mut sums = [0.0; 2];
                let offsets = (-2..=2).flat_map(|z| (-6..=6).flat_map(move |y| (-3..=3).map(move |x| [z, y, x])));
                for offset in offsets {
                    let moved = |axis: usize| {
                        shape.position(pixel)[axis].saturating_add_signed(offset[axis]).min(sizes[axis] - 1)
                    };
                    let other = shape.index([0, 1, 2].map(moved));
                    let distance: f64 = (0..3).map(|axis| (offset[axis] as f64 / sigmas[axis]).powi(2)).sum();
                    let weight = (-distance / 2.0).exp() * f64::from(valid[other]);
                    sums = [sums[0] + weight * f64::from(band[other]), sums[1] + weight];
                }
                assert!((f64::from(found) - sums[0] / sums[1]).abs() < 1e-5);
            }
        }
    }
}
