//! Decoding PNG, JPEG and PNM.

use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use crate::error::refuse;
use crate::{Cause, memory};

/// A decoded picture, upright as a viewer shows it.
pub(crate) struct Photo {
    pub image: DynamicImage,
    pub profile: Option<Vec<u8>>,
}

impl Photo {
    pub fn decode(bytes: &[u8]) -> Result<Self, Cause> {
        let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
        let most_pixels_a_byte = match reader.format() {
            Some(ImageFormat::Jpeg) if !jpeg_is_whole(bytes) => return Err(Cause::damaged("the JPEG has no end")),
            Some(ImageFormat::Png)
                if png::Decoder::new(Cursor::new(bytes)).read_info().is_ok_and(|png| png.info().is_animated()) =>
            {
                refuse!("is animated; save the frame that you want")
            }
            Some(ImageFormat::Png | ImageFormat::Jpeg) => 1 << 14,
            Some(ImageFormat::Pnm) => 8,
            _ => refuse!(
                "is not a TIFF, PNG, JPEG, PNM or .npy file; convert it with: gdal_translate INPUT converted.tif"
            ),
        };
        reader.no_limits();
        let mut decoder = reader.into_decoder().map_err(Cause::damaged)?;
        let (width, height) = decoder.dimensions();
        if !(1..=most_pixels_a_byte * bytes.len() as u64).contains(&(u64::from(width) * u64::from(height))) {
            return Err(Cause::damaged(format!("{} bytes cannot hold {width} x {height} pixels", bytes.len())));
        }
        memory::ensure(decoder.total_bytes().saturating_mul(2), "; a TIFF can be read in strips")?;
        let profile = decoder.icc_profile().ok().flatten();
        let orientation = decoder.orientation().map_err(Cause::damaged)?;
        let mut image = DynamicImage::from_decoder(decoder).map_err(Cause::damaged)?;
        image.apply_orientation(orientation);
        Ok(Self { image, profile })
    }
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
