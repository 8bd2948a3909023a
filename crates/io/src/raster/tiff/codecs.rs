//! Decoding one strip or tile, for the compressions that the TIFF library gets wrong or copies too often.

use std::io::Cursor;

use tiff_core::{Compression, RasterLayout};
use tiff_reader::error::Error as TiffError;
use tiff_reader::filters::{decompress, fix_endianness_and_predict};
use tiff_reader::ifd::LercAdditionalCompression;
use tiff_reader::{ByteOrder, Ifd};

use super::tags::photometric;
use crate::Cause;

/// The value of the predictor tag that means none.
const NO_PREDICTOR: u16 = 1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Codec {
    Plain,
    /// A compression of bytes, by its number, and the predictor.
    Bytes(u16, u16),
    WebP,
    /// LERC for 8-bit pixels with alpha, which it may keep as a mask. A compression of bytes may follow it.
    LercWithAlpha(Option<Compression>),
}

impl Codec {
    /// The codec of a page that is decoded here, or `None` for one that is left to the library.
    pub fn of(ifd: &Ifd, layout: &RasterLayout) -> Option<Self> {
        if layout.is_bit_packed()
            || ifd.fill_order() != 1
            || ifd.photometric_interpretation() == Some(photometric::YCBCR)
        {
            return None;
        }
        let has_alpha = layout.bits_per_sample == 8
            && layout.planar_configuration == 1
            && ifd.extra_samples().ok()?.last() == Some(&tiff_core::ExtraSample::UnassociatedAlpha);
        Some(match Compression::from_code(ifd.compression())? {
            // As in libtiff, a predictor counts only under the compressions that define one.
            Compression::None => Self::Plain,
            Compression::PackBits => Self::Bytes(ifd.compression(), NO_PREDICTOR),
            Compression::Deflate | Compression::DeflateOld | Compression::Lzw | Compression::Zstd => {
                Self::Bytes(ifd.compression(), layout.predictor)
            }
            Compression::WebP => Self::WebP,
            Compression::Lerc if has_alpha => {
                Self::LercWithAlpha(match ifd.lerc_parameters().ok()?.map(|lerc| lerc.additional_compression) {
                    Some(LercAdditionalCompression::Deflate) => Some(Compression::Deflate),
                    Some(LercAdditionalCompression::Zstd) => Some(Compression::Zstd),
                    _ => None,
                })
            }
            _ => return None,
        })
    }

    /// The samples of a block of these rows, columns and samples a pixel, in the machine's byte order.
    pub fn decode(
        self,
        stored: Vec<u8>,
        [rows, columns, samples]: [usize; 3],
        bits: u16,
        order: ByteOrder,
    ) -> Result<Vec<u8>, Cause> {
        let row_bytes = columns * samples * usize::from(bits / 8);
        let most = rows * row_bytes;
        let (mut bytes, predictor) = match self {
            Self::Plain => (stored, NO_PREDICTOR),
            Self::Bytes(compression, predictor) => {
                (decompress(compression, &stored, 0, None, most).map_err(fault)?, predictor)
            }
            Self::WebP => return webp(&stored, columns, samples, most),
            Self::LercWithAlpha(None) => return lerc(&stored, columns, samples, most),
            // LERC's header and mask can make a small block larger than its pixels.
            Self::LercWithAlpha(Some(outer)) => {
                return lerc(
                    &decompress(outer.to_code(), &stored, 0, None, 2 * most + 4096).map_err(fault)?,
                    columns,
                    samples,
                    most,
                );
            }
        };
        for row in bytes.chunks_exact_mut(row_bytes) {
            fix_endianness_and_predict(row, bits, samples as u16, order, predictor).map_err(fault)?;
        }
        Ok(bytes)
    }
}

/// A tile that is all opaque is stored without its alpha.
fn webp(stored: &[u8], columns: usize, samples: usize, most: usize) -> Result<Vec<u8>, Cause> {
    let mut decoder = image_webp::WebPDecoder::new(Cursor::new(stored)).map_err(Cause::damaged)?;
    let own_samples = 3 + usize::from(decoder.has_alpha());
    let fits = |&size: &usize| {
        size <= most && decoder.dimensions().0 as usize == columns && (own_samples..=4).contains(&samples)
    };
    let mut bytes = vec![0; decoder.output_buffer_size().filter(fits).ok_or_else(misfit)?];
    decoder.read_image(&mut bytes).map_err(Cause::damaged)?;
    Ok(if own_samples < samples { with_alpha(&bytes, own_samples, |_| true) } else { bytes })
}

/// Where alpha is only clear or opaque, it is stored as LERC's mask.
fn lerc(blob: &[u8], columns: usize, samples: usize, most: usize) -> Result<Vec<u8>, Cause> {
    let info = lerc_reader::inspect_first(blob).map_err(Cause::damaged)?;
    let own_samples = info.depth as usize;
    if info.width as usize != columns
        || (info.height as usize).saturating_mul(columns * samples) > most
        || !(samples - 1..=samples).contains(&own_samples)
    {
        return Err(misfit());
    }
    let decoded = lerc_reader::decode_first(blob).map_err(Cause::damaged)?;
    let lerc_core::PixelData::U8(bytes) = decoded.pixels else { return Err(misfit()) };
    let is_opaque = |pixel: usize| decoded.mask.as_ref().map_or(info.valid_pixel_count > 0, |mask| mask[pixel] > 0);
    Ok(if own_samples < samples { with_alpha(&bytes, own_samples, is_opaque) } else { bytes })
}

fn with_alpha(bytes: &[u8], samples: usize, is_opaque: impl Fn(usize) -> bool) -> Vec<u8> {
    let pixels = bytes.chunks_exact(samples.max(1)).enumerate();
    pixels
        .flat_map(|(index, pixel)| pixel.iter().copied().chain([if is_opaque(index) { u8::MAX } else { 0 }]))
        .collect()
}

fn misfit() -> Cause {
    Cause::damaged("a block has another size than its directory says")
}

/// Tells what is damaged from what may be sound, but is not supported.
pub(super) fn fault(error: TiffError) -> Cause {
    let is_unsupported = match &error {
        TiffError::DecompressionFailed { reason, .. } => ["JPEG", "LERC"].iter().any(|codec| reason.starts_with(codec)),
        TiffError::UnsupportedCompression(_)
        | TiffError::UnsupportedPredictor(_)
        | TiffError::UnsupportedBitsPerSample(_)
        | TiffError::UnsupportedSampleFormat(_)
        | TiffError::InvalidImageLayout(_) => true,
        _ => false,
    };
    if is_unsupported { Cause::Foreign(format!("cannot be decoded ({error})")) } else { Cause::damaged(error) }
}
