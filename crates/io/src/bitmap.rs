//! 8-bit pictures, and writing them as PNG, JPEG or PNM.

use std::path::Path;

use image::{ExtendedColorType, ImageEncoder};
use rayon::prelude::*;

use crate::Cause;

/// An 8-bit picture.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bitmap {
    /// The picture's width.
    pub columns: usize,
    /// The picture's height.
    pub rows: usize,
    /// 1 for grey, 3 for RGB, 4 for RGBA.
    pub channels: usize,
    /// The pixels in raster order, each with its channels side by side.
    pub values: Vec<u8>,
    /// The picture's ICC colour profile.
    pub profile: Option<Vec<u8>>,
}

/// The endings that [`Bitmap::encode`] knows.
pub const BITMAP_ENDINGS: [&str; 6] = ["png", "jpg", "jpeg", "pgm", "ppm", "pnm"];

/// The chunks that say how a PNG's colours and size are to be shown, beside its profile.
const SHOWING: [&[u8; 4]; 7] = [b"cICP", b"mDCV", b"cLLI", b"gAMA", b"cHRM", b"sRGB", b"pHYs"];
/// Rows are compressed in parallel, in pieces of this many bytes. Smaller pieces compress less well, and larger ones
/// share the work less evenly.
const PIECE: usize = 1 << 17;
/// The bytes before a piece that it may refer to, which is all that deflate allows.
const WINDOW: usize = 1 << 15;

impl Bitmap {
    /// Each pixel as RGBA. All clear pixels are one colour.
    pub fn colours(&self) -> impl Iterator<Item = [u8; 4]> {
        self.values.chunks_exact(self.channels).map(|pixel| match *pixel {
            [grey] => [grey, grey, grey, 255],
            [red, green, blue] => [red, green, blue, 255],
            [red, green, blue, alpha] if alpha > 0 => [red, green, blue, alpha],
            _ => [0; 4],
        })
    }

    /// The bytes of a file with this ending.
    pub fn encode(&self, ending: &str) -> Result<Vec<u8>, Cause> {
        use image::codecs::{jpeg::JpegEncoder, png::PngEncoder, pnm};
        let mut bytes = Vec::new();
        let kind = pnm::SampleEncoding::Binary;
        match ending {
            "png" => self.write_with(PngEncoder::new(&mut bytes)),
            "jpg" | "jpeg" => self.write_with(JpegEncoder::new_with_quality(&mut bytes, 90)),
            _ if self.channels == 1 => {
                self.write_with(pnm::PnmEncoder::new(&mut bytes).with_subtype(pnm::PnmSubtype::Graymap(kind)))
            }
            _ => self.write_with(pnm::PnmEncoder::new(&mut bytes).with_subtype(pnm::PnmSubtype::Pixmap(kind))),
        }?;
        Ok(bytes)
    }

    fn write_with(&self, mut encoder: impl ImageEncoder) -> Result<(), Cause> {
        if let Some(profile) = &self.profile {
            // PNM has no place for a profile.
            let _ = encoder.set_icc_profile(profile.clone());
        }
        let colour = match self.channels {
            1 => ExtendedColorType::L8,
            3 => ExtendedColorType::Rgb8,
            _ => ExtendedColorType::Rgba8,
        };
        encoder.write_image(&self.values, self.columns as u32, self.rows as u32, colour).map_err(Cause::write)
    }
}

/// Writes an indexed PNG with the size and colours of `like`. `source` is the file that `like` came from: if it is a
/// PNG, its colour chunks are kept.
pub fn write_indexed(
    path: &Path,
    like: &Bitmap,
    source: &Path,
    palette: &[[u8; 4]],
    indices: &[u8],
) -> Result<(), Cause> {
    let mut info = png::Info::with_size(like.columns as u32, like.rows as u32);
    // A palette holds RGB colours, to which a grey or CMYK profile does not apply.
    info.icc_profile = like.profile.as_deref().filter(|profile| profile.get(16..20) == Some(b"RGB ")).map(Into::into);
    let has_profile = info.icc_profile.is_some();
    let bits: usize = [1, 2, 4].into_iter().find(|bits| palette.len() <= 1 << bits).unwrap_or(8);
    info.color_type = png::ColorType::Indexed;
    info.bit_depth = png::BitDepth::from_u8(bits as u8).unwrap_or(png::BitDepth::Eight);

    // Each row starts with filter 0: differences between indices mean nothing.
    let mut rows = Vec::with_capacity(indices.len() * bits / 8 + 2 * like.rows);
    for row in indices.chunks_exact(like.columns) {
        let pack =
            |indices: &[u8]| (1..).zip(indices).fold(0, |byte, (place, index)| byte | index << (8 - place * bits));
        rows.push(0);
        if bits == 8 { rows.extend_from_slice(row) } else { rows.extend(row.chunks(8 / bits).map(pack)) }
    }
    let mut bytes = Vec::new();
    let mut writer =
        png::Encoder::with_info(&mut bytes, info).and_then(png::Encoder::write_header).map_err(Cause::write)?;
    let source = crate::mapped::map(source)?;
    for (kind, data) in chunks(&source) {
        // A PNG must not have both a profile and an sRGB chunk.
        if !SHOWING.contains(&&kind) || (has_profile && kind == *b"sRGB") {
            continue;
        }
        writer.write_chunk(png::chunk::ChunkType(kind), data).map_err(Cause::write)?;
    }
    let colours: Vec<u8> = palette.iter().flat_map(|colour| &colour[..3]).copied().collect();
    writer.write_chunk(png::chunk::PLTE, &colours).map_err(Cause::write)?;
    if let Some(last) = palette.iter().rposition(|colour| colour[3] < 255) {
        let alphas: Vec<u8> = palette[..=last].iter().map(|colour| colour[3]).collect();
        writer.write_chunk(png::chunk::tRNS, &alphas).map_err(Cause::write)?;
    }
    for chunk in deflated(&rows)?.chunks(1 << 30) {
        writer.write_chunk(png::chunk::IDAT, chunk).map_err(Cause::write)?;
    }
    writer.finish().map_err(Cause::write)?;
    Ok(std::fs::write(path, bytes)?)
}

/// Each chunk's type and data, if the file is a PNG.
fn chunks(file: &[u8]) -> impl Iterator<Item = ([u8; 4], &[u8])> {
    let mut rest = file.strip_prefix(b"\x89PNG\r\n\x1a\n").unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk()?;
        let (kind, after) = after.split_first_chunk()?;
        let (data, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        // The checksum follows.
        rest = after.get(4..)?;
        Some((*kind, data))
    })
}

/// Compresses the bytes to one zlib stream, on all threads.
fn deflated(bytes: &[u8]) -> Result<Vec<u8>, Cause> {
    use flate2::{Compress, Compression, FlushCompress};
    let piece = |first: usize| {
        let end = bytes.len().min(first + PIECE);
        let mut deflater = Compress::new(Compression::new(7), false);
        deflater.set_dictionary(&bytes[first.saturating_sub(WINDOW)..first])?;
        let mut out = Vec::with_capacity(2 * PIECE);
        let flush = if end == bytes.len() { FlushCompress::Finish } else { FlushCompress::Sync };
        deflater.compress_vec(&bytes[first..end], &mut out, flush).map(|_| out)
    };
    let pieces = (0..bytes.len()).into_par_iter().step_by(PIECE).map(piece).collect::<Result<Vec<_>, _>>();
    // The header says deflate with a full window, and the checksum is that of all the bytes.
    let checksum = simd_adler32::adler32(&bytes).to_be_bytes();
    Ok([&[0x78, 0xDA], &pieces.map_err(Cause::write)?.concat()[..], &checksum].concat())
}
