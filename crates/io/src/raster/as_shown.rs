//! Any grey or colour picture as a viewer shows it, in 8 bits a channel.

use std::path::Path;

use seg_core::Shape;

use super::description::{Appearance, Description};
use super::open::open_one;
use super::part::colours;
use super::photo::upright;
use super::{Patch, Source};
use crate::bitmap::Bitmap;
use crate::error::{at, refuse};
use crate::{Array, Error, Notice, Number, NumberType, memory, typed};

/// Choosing a palette or compressing takes about this many bytes a pixel.
const BYTES_A_PIXEL: usize = 24;

/// Reads a grey or colour picture, with alpha only if some pixel is not opaque. `notice` is told of what this loses.
pub fn read_bitmap(path: &Path, notice: impl Fn(Notice)) -> Result<Bitmap, Error> {
    let file = open_one(path, false, None)?;
    let Description { layout, bands, alpha, number_type, appearance, .. } = &file.description;
    let has_alpha = *alpha == Some(bands.len() - 1);
    at(path, || match (bands.len() - usize::from(has_alpha), number_type) {
        (1 | 3, NumberType::U8 | NumberType::U16) => {
            memory::ensure(memory::product(&[layout.size[1], layout.size[2], BYTES_A_PIXEL]), None)
        }
        (colours, _) => {
            refuse!("has {colours} bands of {number_type:?}; a grey or RGB picture of up to 16 bits is needed")
        }
    })?;
    let mut patch = file.read(&Shape::from(layout.size).whole())?;
    if appearance.orientation > 1 {
        patch = upright(&patch, appearance.orientation);
    }
    if *number_type == NumberType::U16 && appearance.palette.is_none() {
        notice(Notice::new("its values are rounded to 8 bits, and errors are measured from those").at(path));
    }
    if patch.valid.is_some() || bands.iter().any(|band| band.nodata.is_some()) {
        notice(Notice::new("nodata is treated as an ordinary colour").at(path));
    }
    let [_, rows, columns] = patch.size();
    let (channels, values) = without_needless_alpha(in_eight_bits(patch, appearance), rows * columns);
    // The values are grey or RGB by now, so a profile of inks no longer describes them.
    let profile = appearance.profile.clone().filter(|profile| profile.get(16..20) != Some(b"CMYK"));
    Ok(Bitmap { columns, rows, channels, values, profile })
}

/// The colours that a viewer shows: grey or RGB, each with or without alpha.
fn in_eight_bits(patch: Patch, appearance: &Appearance) -> Vec<u8> {
    let bands = patch.bands();
    let white = appearance.white.unwrap_or(patch.number_type().white());
    let scaled = |values: &Array| -> Vec<u8> {
        typed!(values, |values| values.iter().map(|value| (value.wide() * 255.0 / white).round() as u8).collect())
    };
    if let Some(palette) = &appearance.palette {
        let mut values: Vec<u8> = colours(&patch.values, palette, 4).into_bytes();
        if bands == 2 {
            values
                .chunks_exact_mut(4)
                .zip(scaled(&patch.values.part(3, 1..2)))
                .for_each(|(pixel, alpha)| pixel[3] = alpha);
        }
        return values;
    }
    let mut values = if white == 255.0 && patch.number_type() == NumberType::U8 {
        patch.values.into_bytes()
    } else {
        scaled(&patch.values)
    };
    for pixel in values.chunks_exact_mut(bands).take_while(|_| appearance.is_inverted) {
        pixel[0] = u8::MAX - pixel[0];
    }
    for pixel in values.chunks_exact_mut(bands).take_while(|_| appearance.is_premultiplied && bands.is_multiple_of(2)) {
        let opacity = f32::from(pixel[bands - 1].max(1)) / 255.0;
        pixel[..bands - 1].iter_mut().for_each(|value| *value = (f32::from(*value) / opacity).round() as u8);
    }
    values
}

/// The number of channels, which is 1, 3 or 4, and their values.
fn without_needless_alpha(values: Vec<u8>, count: usize) -> (usize, Vec<u8>) {
    let bands = values.len() / count;
    let pixels = values.chunks_exact(bands);
    match bands {
        2 | 4 if pixels.clone().all(|pixel| pixel[bands - 1] == u8::MAX) => {
            (bands - 1, pixels.flat_map(|pixel| &pixel[..bands - 1]).copied().collect())
        }
        2 => (4, pixels.flat_map(|pixel| [pixel[0], pixel[0], pixel[0], pixel[1]]).collect()),
        _ => (bands, values),
    }
}
