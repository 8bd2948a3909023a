//! Any grey or colour picture as 8 bits a channel.

use std::path::Path;

use super::file::{Description, RasterFile};
use crate::bitmap::Bitmap;
use crate::error::{at, refuse};
use crate::{Array, Error, Number, NumberType, memory, typed};

/// Reads a grey or colour picture as 8 bits a channel, with alpha only if some pixel is not opaque.
/// `notice` is told of anything that this loses.
pub fn read_bitmap(path: &Path, notice: impl Fn(String)) -> Result<Bitmap, Error> {
    let file = RasterFile::open(path, false, true)?;
    let Description { size: [_, rows, columns], bands, alpha, number_type, .. } = file.description;
    let colours = bands - usize::from(alpha.is_some());
    at(path, || match (colours, number_type) {
        (1 | 3, NumberType::U8 | NumberType::U16) => memory::ensure(memory::product(&[rows, columns, 24]), ""),
        _ => refuse!("has {colours} bands of {number_type:?}; a grey or RGB picture of 8 or 16 bits is needed"),
    })?;
    let (values, valid) = file.read(0..rows)?;
    if number_type == NumberType::U16 {
        notice(format!("{}: its 16 bits are rounded to 8, and errors are measured from those", path.display()));
    }
    if valid.is_some() || file.description.nodata.is_some() {
        notice(format!("{}: nodata is treated as an ordinary colour", path.display()));
    }
    let mut values: Vec<u8> = match values {
        Array::U8(values) => values.as_standard_layout().into_owned().into_raw_vec_and_offset().0,
        values => typed!(values, |values| values.iter().map(|&value| (value.wide() / 257.0).round() as u8).collect()),
    };
    for pixel in values.chunks_exact_mut(bands).take_while(|_| file.description.is_premultiplied) {
        let opacity = f32::from(pixel[colours].max(1)) / 255.0;
        pixel[..colours].iter_mut().for_each(|value| *value = (f32::from(*value) / opacity).round() as u8);
    }
    let mut channels = bands;
    if alpha.is_some() {
        let pixels = values.chunks_exact(bands);
        if pixels.clone().all(|pixel| pixel[colours] == 255) {
            (channels, values) = (colours, pixels.flat_map(|pixel| &pixel[..colours]).copied().collect());
        } else if colours == 1 {
            (channels, values) = (4, pixels.flat_map(|pixel| [pixel[0], pixel[0], pixel[0], pixel[1]]).collect());
        }
    }
    Ok(Bitmap { columns, rows, channels, values, profile: file.description.profile.clone() })
}
