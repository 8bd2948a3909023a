//! 8-bit pictures, and writing them as PNG, JPEG or PNM.

use std::io::Write;
use std::path::Path;

use image::{ExtendedColorType, ImageEncoder};

use crate::Cause;

/// An 8-bit picture.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bitmap {
    /// Its width.
    pub columns: usize,
    /// Its height.
    pub rows: usize,
    /// 1 for grey, 3 for RGB, 4 for RGBA.
    pub channels: usize,
    /// In raster order.
    pub values: Vec<u8>,
    /// Its ICC colour profile.
    pub profile: Option<Vec<u8>>,
}

/// The endings that [`Bitmap::encode`] knows.
pub const BITMAP_ENDINGS: [&str; 6] = ["png", "jpg", "jpeg", "pgm", "ppm", "pnm"];

impl Bitmap {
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
    if let Ok(reader) = png::Decoder::new(std::io::BufReader::new(std::fs::File::open(source)?)).read_info() {
        let old = reader.info();
        (info.srgb, info.source_gamma, info.source_chromaticities) = (old.srgb, old.gama_chunk, old.chrm_chunk);
        info.pixel_dims = old.pixel_dims;
    }
    // A palette holds RGB colours, to which a grey or CMYK profile does not apply.
    info.icc_profile = like.profile.as_deref().filter(|profile| profile.get(16..20) == Some(b"RGB ")).map(Into::into);
    info.srgb = info.srgb.filter(|_| info.icc_profile.is_none());
    let bits: usize = [1, 2, 4].into_iter().find(|bits| palette.len() <= 1 << bits).unwrap_or(8);
    (info.color_type, info.bit_depth) =
        (png::ColorType::Indexed, png::BitDepth::from_u8(bits as u8).unwrap_or(png::BitDepth::Eight));
    info.palette = Some(palette.iter().flat_map(|colour| &colour[..3]).copied().collect());
    info.trns = palette
        .iter()
        .rposition(|colour| colour[3] < 255)
        .map(|last| palette[..=last].iter().map(|colour| colour[3]).collect());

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
    let mut deflater = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(7));
    deflater.write_all(&rows)?;
    for chunk in deflater.finish()?.chunks(1 << 30) {
        writer.write_chunk(png::chunk::IDAT, chunk).map_err(Cause::write)?;
    }
    writer.finish().map_err(Cause::write)?;
    Ok(std::fs::write(path, bytes)?)
}
