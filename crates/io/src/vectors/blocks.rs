//! A picture's blocks as vectors. Each holds its pixels in raster order, with their bands side by side.

use ndarray::{Array2, ArrayD};

use crate::bitmap::Bitmap;
use crate::raster::Strip;
use crate::{Array, Number, typed};

/// The whole blocks whose pixels are all valid, and for every whole block whether it is one of them.
pub fn blocks_of_strip<'a>(strip: Strip, [height, width]: [usize; 2]) -> (Array<'a>, Vec<bool>) {
    let &[_, rows, columns, bands] = strip.values.shape() else { return (rows_of(Vec::<u8>::new(), 0, 0), Vec::new()) };
    let (down, across) = (rows / height, columns / width);
    let is_valid = |block: usize| {
        let row_is_valid =
            |valid: &[bool], row: usize| !valid[row * columns + block % across * width..][..width].contains(&false);
        strip
            .valid
            .as_ref()
            .is_none_or(|valid| (0..height).all(|row| row_is_valid(valid, block / across * height + row)))
    };
    let used: Vec<bool> = (0..down * across).map(is_valid).collect();
    let count = used.iter().filter(|&&used| used).count();
    let blocks = typed!(strip.values, |values| {
        let mut values = values.into_owned().into_raw_vec_and_offset().0;
        if height * width > 1 || count < used.len() {
            let mut blocks = Vec::with_capacity(count * height * width * bands);
            for (block, row) in
                (0..used.len()).filter(|&block| used[block]).flat_map(|block| (0..height).map(move |row| (block, row)))
            {
                blocks.extend_from_slice(
                    &values[((block / across * height + row) * columns + block % across * width) * bands..]
                        [..width * bands],
                );
            }
            values = blocks;
        }
        rows_of(values, count, height * width * bands)
    });
    (blocks, used)
}

fn rows_of<'a, T: Number>(values: Vec<T>, count: usize, dims: usize) -> Array<'a> {
    ArrayD::from_shape_vec(vec![count, dims], values)
        .unwrap_or_else(|_| ArrayD::from_elem(vec![0, dims], T::zeroed()))
        .into()
}

/// Blocks that cover the picture. Those at the edges repeat its last row and column.
pub fn blocks_of_bitmap(bitmap: &Bitmap, [height, width]: [usize; 2]) -> Array2<u8> {
    let Bitmap { rows, columns, channels, .. } = *bitmap;
    let across = columns.div_ceil(width);
    let mut blocks = Array2::zeros((rows.div_ceil(height) * across, height * width * channels));
    let block_rows = blocks.as_slice_mut().unwrap_or_default().chunks_exact_mut(width * channels);
    for (index, out) in block_rows.enumerate() {
        let (block, row) = (index / height, index % height);
        let line =
            &bitmap.values[(block / across * height + row).min(rows - 1) * columns * channels..][..columns * channels];
        let rest = &line[block % across * width * channels..];
        let (inside, beyond) = out.split_at_mut(rest.len().min(width * channels));
        inside.copy_from_slice(&rest[..inside.len()]);
        beyond.chunks_exact_mut(channels).for_each(|pixel| pixel.copy_from_slice(&line[line.len() - channels..]));
    }
    blocks
}
