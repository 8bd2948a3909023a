//! A picture's blocks as vectors. Each holds its pixels in raster order, with their bands side by side.

use ndarray::Array2;

use crate::bitmap::Bitmap;
use crate::raster::{Patch, Source};
use crate::{Array, NumberType, typed};

/// A patch's whole blocks whose pixels are all valid, and for every whole block whether it is one of them. The planes of
/// a volume are taken as one below the other.
pub fn blocks_of_patch<'a>(mut patch: Patch, [height, width]: [usize; 2]) -> (Array<'a>, Vec<bool>) {
    let [planes, rows, columns] = patch.size();
    let rows = planes * rows;
    let bands = patch.bands();
    let across = columns / width;
    if patch.number_type() >= NumberType::F32 {
        patch.mark_infinite();
    }
    let lines =
        |block: usize| (0..height).map(move |row| (block / across * height + row) * columns + block % across * width);
    let valid = patch.valid.as_ref().map(|valid| valid.as_standard_layout());
    let valid = valid.as_ref().and_then(|valid| valid.as_slice());
    let is_valid = |block: usize| {
        valid.is_none_or(|valid| lines(block).all(|first| !valid[first..first + width].contains(&false)))
    };
    let used: Vec<bool> = (0..rows / height * across).map(is_valid).collect();
    let count = used.iter().filter(|&&used| used).count();
    let blocks = typed!(patch.values, |values| {
        let mut values = crate::array::into_values(values);
        if height * width > 1 || count < used.len() {
            let firsts = (0..used.len()).filter(|&block| used[block]).flat_map(lines);
            let mut blocks = Vec::with_capacity(count * height * width * bands);
            firsts.for_each(|first| blocks.extend_from_slice(&values[first * bands..][..width * bands]));
            values = blocks;
        }
        Array::from_values(&[count, height * width * bands], values)
    });
    (blocks, used)
}

/// Blocks that cover the picture. Those at the edges repeat its last row and column.
pub fn blocks_of_bitmap(bitmap: &Bitmap, [height, width]: [usize; 2]) -> Array2<u8> {
    let Bitmap { rows, columns, channels, .. } = *bitmap;
    let across = columns.div_ceil(width);
    let mut blocks = Array2::zeros((rows.div_ceil(height) * across, height * width * channels));
    let block_rows =
        blocks.as_slice_mut().expect("a new array is in standard order").chunks_exact_mut(width * channels);
    for (index, out) in block_rows.enumerate() {
        let block = index / height;
        let row = index % height;
        let line =
            &bitmap.values[(block / across * height + row).min(rows - 1) * columns * channels..][..columns * channels];
        let rest = &line[block % across * width * channels..];
        let (inside, beyond) = out.split_at_mut(rest.len().min(width * channels));
        inside.copy_from_slice(&rest[..inside.len()]);
        beyond.chunks_exact_mut(channels).for_each(|pixel| pixel.copy_from_slice(&line[line.len() - channels..]));
    }
    blocks
}
