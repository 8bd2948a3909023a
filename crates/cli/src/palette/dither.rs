//! Floyd–Steinberg error diffusion over the opaque pixels.

use anyhow::Result;
use ndarray::Array2;
use vq_core::Vectors;

use super::Colour;
use super::histogram::Histogram;

/// Nearest entries are looked up by the top bits of each channel. What that misses is diffused like any other error.
const BITS: usize = 6;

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
    let (mut here, mut below) = (vec![[0_i32; 3]; columns + 2], vec![[0_i32; 3]; columns + 2]);
    for (pixels, indices) in histogram.pixels.chunks_exact(columns).zip(indices.chunks_exact_mut(columns)) {
        for (column, (&pixel, index)) in pixels.iter().zip(indices).enumerate() {
            let colour = histogram.colours[pixel as usize];
            if colour[3] < 255 {
                continue;
            }
            let wanted = [0, 1, 2]
                .map(|channel| (i32::from(colour[channel]) + ((here[column + 1][channel] + 8) >> 4)).clamp(0, 255));
            let cell: usize = (0..3).map(|channel| (wanted[channel] as usize >> (8 - BITS)) << (BITS * channel)).sum();
            *index = (first_opaque + nearest[cell] as usize) as u8;
            for channel in 0..3 {
                // A colour outside the palette's range would pile up error without end, and bleed.
                let error = (wanted[channel] - i32::from(palette[usize::from(*index)][channel])).clamp(-48, 48);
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
