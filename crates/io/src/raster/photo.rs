//! Decoding PNG, JPEG and PNM, to the values that they store.

use std::io::{Cursor, Read};

use image::codecs::pnm::PnmDecoder;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use ndarray::{ArrayD, Axis};

use super::description::{Appearance, Description};
use super::{Patch, Source};
use crate::error::refuse;
use crate::{Array, Cause, Number, Remedy, memory, typed};

/// The most pixels that a byte of a PNG or JPEG can hold. A header that claims more is damaged.
const MOST_PIXELS_A_BYTE: u64 = 1 << 14;
/// The most pixels that a byte of a PNM can hold, which is one for each bit.
const MOST_PIXELS_A_PNM_BYTE: u64 = 8;

/// The picture as it is stored: not turned, not scaled to its type's range, and with a palette's indices.
pub(super) fn decode(bytes: &[u8]) -> Result<(Description, Patch<'static>), Cause> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let format = reader.format();
    let png = png::Decoder::new(Cursor::new(bytes)).read_info().ok();
    match format {
        Some(ImageFormat::Jpeg) if !jpeg_is_whole(bytes) => return Err(Cause::damaged("the JPEG has no end")),
        _ if png.as_ref().is_some_and(|png| png.info().is_animated()) => {
            refuse!("is animated; save the frame that you want")
        }
        Some(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::Pnm) => {}
        _ => return Err(Cause::UnknownFormat),
    }
    reader.no_limits();
    let mut decoder = reader.into_decoder().map_err(Cause::damaged)?;
    let (width, height) = decoder.dimensions();
    let pixels_a_byte = if format == Some(ImageFormat::Pnm) { MOST_PIXELS_A_PNM_BYTE } else { MOST_PIXELS_A_BYTE };
    let most = pixels_a_byte * bytes.len() as u64;
    if !(1..=most).contains(&(u64::from(width) * u64::from(height))) {
        return Err(Cause::damaged(format!("{} bytes cannot hold {width} x {height} pixels", bytes.len())));
    }
    memory::ensure(decoder.total_bytes().saturating_mul(2), Some(Remedy::Other("a TIFF can be read in strips")))?;
    let mut appearance = Appearance {
        profile: decoder.icc_profile().ok().flatten(),
        orientation: decoder.orientation().map_or(0, |orientation| orientation.to_exif()),
        ..Appearance::default()
    };
    let stored_white = match &png {
        Some(png) => Some((1 << png.info().bit_depth as u8) - 1),
        None => PnmDecoder::new(bytes)
            .ok()
            .filter(|pnm| pnm.header().as_bitmap().is_none())
            .map(|pnm| pnm.header().maximal_sample()),
    };
    let (mut patch, has_alpha) = match png.filter(|png| png.info().color_type == png::ColorType::Indexed) {
        Some(png) => (indices(png, &mut appearance)?, false),
        None => samples(DynamicImage::from_decoder(decoder).map_err(Cause::damaged)?, stored_white, &mut appearance)?,
    };
    if format == Some(ImageFormat::Jpeg)
        && let Some(mask) = appended_mask(bytes, width as usize * height as usize)
    {
        patch.narrow(mask);
    }
    let plain = Description::plain([1, height as usize, width as usize, patch.bands()], patch.number_type())?;
    Ok((Description { alpha: has_alpha.then_some(patch.bands() - 1), appearance, block_rows: None, ..plain }, patch))
}

fn patch<T: Number>(shape: [usize; 4], values: Vec<T>) -> Result<Patch<'static>, Cause> {
    Patch::new(ArrayD::from_shape_vec(&shape[..], values).map_err(Cause::damaged)?)
}

/// A decoded picture's values, and whether its last band is alpha.
fn samples(
    image: DynamicImage,
    stored_white: Option<u32>,
    appearance: &mut Appearance,
) -> Result<(Patch<'static>, bool), Cause> {
    let colour = image.color();
    let shape = [1, image.height() as usize, image.width() as usize, colour.channel_count().into()];
    let mut patch = match image {
        DynamicImage::ImageLuma16(image) => patch(shape, image.into_raw()),
        DynamicImage::ImageLumaA16(image) => patch(shape, image.into_raw()),
        DynamicImage::ImageRgb16(image) => patch(shape, image.into_raw()),
        DynamicImage::ImageRgba16(image) => patch(shape, image.into_raw()),
        image => patch(shape, image.into_bytes()),
    }?;
    // The decoder has stretched the values over their type. That loses nothing, so it can be undone exactly.
    let full = patch.number_type().white();
    appearance.white = stored_white.map(f64::from).filter(|&white| white < full);
    if let Some(white) = appearance.white {
        typed!(&mut patch.values, |values| values
            .mapv_inplace(|value| Number::narrow((value.wide() * white / full).round())));
    }
    Ok((patch, colour.has_alpha()))
}

fn indices(mut png: png::Reader<Cursor<&[u8]>>, appearance: &mut Appearance) -> Result<Patch<'static>, Cause> {
    let mut packed = vec![0; png.output_buffer_size().ok_or_else(|| Cause::damaged("it is too large"))?];
    let frame = png.next_frame(&mut packed).map_err(Cause::damaged)?;
    let info = png.info();
    let alphas = info.trns.as_deref().unwrap_or_default().iter().copied().chain(std::iter::repeat(u8::MAX));
    let colours = info.palette.as_deref().unwrap_or_default().as_chunks().0.iter();
    appearance.palette =
        Some(colours.zip(alphas).map(|(&[red, green, blue], alpha)| [red, green, blue, alpha]).collect());
    // Several indices share a byte, the first in its top bits.
    let bits = frame.bit_depth as usize;
    let index = |row: &[u8], column: usize| row[column * bits / 8] << (column * bits % 8) >> (8 - bits);
    let rows = packed.chunks_exact(frame.line_size);
    let values = rows.flat_map(|row| (0..frame.width as usize).map(move |column| index(row, column))).collect();
    patch([1, frame.height as usize, frame.width as usize, 1], values)
}

/// GDAL appends a deflated bit for each pixel, lowest bit first, and then the length of the JPEG itself.
fn appended_mask(bytes: &[u8], pixels: usize) -> Option<Vec<bool>> {
    let (rest, length) = bytes.split_last_chunk::<4>()?;
    let (_, deflated) = rest
        .split_at_checked(u32::from_le_bytes(*length) as usize)
        .filter(|(jpeg, _)| jpeg.ends_with(&[0xFF, 0xD9]))?;
    let mut bits = vec![0; pixels.div_ceil(8)];
    flate2::read::ZlibDecoder::new(deflated).read_exact(&mut bits).ok()?;
    Some((0..pixels).map(|pixel| bits[pixel / 8] >> (pixel % 8) & 1 == 1).collect())
}

/// The decoder would fill the rest of a cut-off JPEG with grey. Segments are skipped, since a thumbnail has an end too.
fn jpeg_is_whole(mut bytes: &[u8]) -> bool {
    loop {
        bytes = match *bytes {
            [0xFF, 0xDA, ..] => return bytes.windows(2).rev().any(|marker| marker == [0xFF, 0xD9]),
            [0xFF, 0xC0..=0xCF | 0xDB..=0xFE, high, low, ..] => {
                bytes.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            [_, ..] => &bytes[1..],
            [] => return false,
        }
    }
}

/// Turns a patch as EXIF's number for its orientation says.
pub(super) fn upright<'b>(patch: &Patch, orientation: u8) -> Patch<'b> {
    fn turn<T: Clone, D: ndarray::Dimension>(
        mut view: ndarray::ArrayView<T, D>,
        orientation: u8,
    ) -> ndarray::Array<T, D> {
        if matches!(orientation, 5..=8) {
            view.swap_axes(1, 2);
        }
        if matches!(orientation, 3 | 4 | 7 | 8) {
            view.invert_axis(Axis(1));
        }
        if matches!(orientation, 2 | 3 | 6 | 7) {
            view.invert_axis(Axis(2));
        }
        view.as_standard_layout().into_owned()
    }
    let values: Array = typed!(&patch.values, |values| turn(values.view(), orientation).into());
    Patch { values, valid: patch.valid.as_ref().map(|valid| turn(valid.view(), orientation).into()) }
}
