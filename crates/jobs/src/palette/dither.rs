//! Floyd–Steinberg error diffusion over the opaque pixels.

use ndarray::Array2;
use vq_core::Vectors;

use super::Colour;
use super::histogram::Histogram;
use crate::Result;

/// Nearest entries are looked up by the top bits of each channel. What that misses is diffused like any other error.
const BITS: usize = 6;
/// A colour outside the palette's range would pile up error without end, and bleed.
const LARGEST_ERROR: i32 = 48;

/// `indices` holds each pixel's nearest entry at first.
pub(super) fn diffuse(histogram: &Histogram, columns: usize, palette: &[Colour], indices: &mut [u8]) -> Result<()> {
    let first_opaque = palette.partition_point(|colour| colour[3] < 255);
    if first_opaque == palette.len() {
        return Ok(());
    }
    let entries = Array2::from_shape_fn((palette.len() - first_opaque, 3), |(row, channel)| {
        palette[first_opaque + row][channel].into()
    });
    let centre = |(cell, channel): (usize, usize)| ((cell >> (BITS * channel)) << (8 - BITS)) as u8 + (1 << (7 - BITS));
    let cells = Array2::from_shape_fn((1 << (3 * BITS), 3), centre);
    let nearest = vq_core::nearest(&Vectors::new(cells.view()), entries.view(), None)?;

    // Sixteenths of the error carried to this row and the next, with a margin at each end.
    let mut here = vec![[0_i32; 3]; columns + 2];
    let mut below = here.clone();
    for (pixels, indices) in histogram.pixels.chunks_exact(columns).zip(indices.chunks_exact_mut(columns)) {
        for (column, (&pixel, index)) in pixels.iter().zip(indices).enumerate() {
            let colour = histogram.colours[pixel as usize];
            // A colour of the palette stays itself, and the error that reaches it ends there.
            if colour[3] < 255 || colour == palette[usize::from(*index)] {
                continue;
            }
            let wanted = [0, 1, 2]
                .map(|channel| (i32::from(colour[channel]) + ((here[column + 1][channel] + 8) >> 4)).clamp(0, 255));
            let cell: usize = (0..3).map(|channel| (wanted[channel] as usize >> (8 - BITS)) << (BITS * channel)).sum();
            let distance = |entry: &usize| -> i32 {
                (0..3).map(|channel| (wanted[channel] - i32::from(palette[*entry][channel])).pow(2)).sum()
            };
            // Several entries can share a cell, and then the pixel's own may be the nearer.
            *index = std::cmp::min_by_key(usize::from(*index), first_opaque + nearest[cell] as usize, distance) as u8;
            for channel in 0..3 {
                let error = (wanted[channel] - i32::from(palette[usize::from(*index)][channel]))
                    .clamp(-LARGEST_ERROR, LARGEST_ERROR);
                here[column + 2][channel] += 7 * error;
                [3, 5, 1]
                    .into_iter()
                    .zip(&mut below[column..])
                    .for_each(|(share, carried)| carried[channel] += share * error);
            }
        }
        std::mem::swap(&mut here, &mut below);
        below.fill([0; 3]);
    }
    Ok(())
}
