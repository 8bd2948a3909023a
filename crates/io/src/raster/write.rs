//! Writing rasters as GeoTIFF or `.npy`, a strip at a time.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;
use tiff_core::{ByteOrder, Compression, PlanarConfiguration, Predictor, Tag, TagValue};
use tiff_writer::compress::{BlockEncodingOptions, compress_block};
use tiff_writer::{ImageBuilder, ImageHandle, TiffWriteSample, TiffWriter, WriteOptions};

use super::tiff::{GDAL_NODATA, IMAGE_DESCRIPTION, RESOLUTION};
use super::{Georeference, Voxel};
use crate::{Cause, npy};

const TILE: usize = 256;
const RESOLUTION_UNIT: u16 = 296;

/// A type that rasters are written in.
pub trait RasterValue: TiffWriteSample + bytemuck::Pod + Send + Sync {
    /// NumPy's name for it.
    const CODE: &str;
    /// The value of missing pixels.
    const NODATA: &str;
}

impl RasterValue for u32 {
    const CODE: &str = "u4";
    const NODATA: &str = "0";
}

impl RasterValue for f32 {
    const CODE: &str = "f4";
    const NODATA: &str = "nan";
}

impl RasterValue for f64 {
    const CODE: &str = "f8";
    const NODATA: &str = "nan";
}

/// The grid that a raster is written on.
#[derive(Clone, Default)]
pub struct RasterLayout {
    /// Planes, rows and columns.
    pub size: [usize; 3],
    /// Whether it has depth, even if only of one plane.
    pub volume: bool,
    /// Where it lies.
    pub georeference: Georeference,
    /// A volume's calibration.
    pub voxel: Option<Voxel>,
}

/// Takes rows in order, with a pixel's bands side by side.
pub struct RasterWriter<T> {
    sink: Sink,
    size: [usize; 3],
    bands: usize,
    /// Rows that do not yet make a whole row of blocks.
    waiting: Vec<T>,
    block_rows_done: usize,
}

enum Sink {
    Npy(BufWriter<File>),
    /// Tiles of one image, with a plane of tiles for each band.
    Tiles(TiffWriter<BufWriter<File>>, ImageHandle),
    /// A page for each plane and band, in one strip, since Fiji reads no tiles.
    Pages(TiffWriter<BufWriter<File>>, Vec<ImageHandle>),
}

impl<T: RasterValue> RasterWriter<T> {
    /// Writes `.npy` if `ending` says so, and TIFF otherwise.
    pub fn create(path: &Path, ending: &str, layout: &RasterLayout, bands: usize) -> Result<Self, Cause> {
        let (mut file, [planes, rows, columns]) = (BufWriter::new(File::create(path)?), layout.size);
        let image = ImageBuilder::new(columns as u32, rows as u32).sample_type::<T>().compression(Compression::Deflate);
        let sink = if ending == "npy" {
            let shape = &[planes, rows, columns, bands][usize::from(!layout.volume)..3 + usize::from(bands > 1)];
            file.write_all(&npy::header(T::CODE, shape))?;
            Sink::Npy(file)
        } else if layout.volume {
            let mut writer = TiffWriter::new(file, WriteOptions::auto()).map_err(Cause::write)?;
            let page = image.strips(rows as u32);
            let first = imagej_tags(layout, bands).into_iter().fold(page.clone(), ImageBuilder::tag);
            let pages = [first].into_iter().chain(std::iter::repeat_n(page, planes * bands - 1));
            let handles = pages.map(|page| writer.add_image(page)).collect::<Result<_, _>>().map_err(Cause::write)?;
            Sink::Pages(writer, handles)
        } else {
            let mut writer = TiffWriter::new(file, WriteOptions::auto()).map_err(Cause::write)?;
            let image = image.tiles(TILE as u32, TILE as u32).samples_per_pixel(bands as u16);
            let image = if bands > 1 { image.planar_configuration(PlanarConfiguration::Planar) } else { image };
            let tags = layout
                .georeference
                .tags
                .iter()
                .cloned()
                .chain([Tag::new(GDAL_NODATA, TagValue::Ascii(T::NODATA.into()))]);
            let handle = writer.add_image(tags.fold(image, ImageBuilder::tag)).map_err(Cause::write)?;
            Sink::Tiles(writer, handle)
        };
        Ok(Self { sink, size: layout.size, bands, waiting: Vec::new(), block_rows_done: 0 })
    }

    /// The rows and columns of a block.
    fn block(&self) -> [usize; 2] {
        if matches!(self.sink, Sink::Pages(..)) { [self.size[1], self.size[2]] } else { [TILE, TILE] }
    }

    /// Adds the next whole rows.
    pub fn write(&mut self, values: &[T]) -> Result<(), Cause> {
        if let Sink::Npy(file) = &mut self.sink {
            return Ok(file.write_all(bytemuck::cast_slice(values))?);
        }
        self.waiting.extend_from_slice(values);
        let block_row = self.block()[0] * self.size[2] * self.bands;
        self.write_blocks(self.waiting.len() / block_row)
    }

    fn write_blocks(&mut self, block_rows: usize) -> Result<(), Cause> {
        let ([height, width], [_, rows, columns], bands) = (self.block(), self.size, self.bands);
        let (across, waiting) = (columns.div_ceil(width), &self.waiting);
        let blocks: Vec<[usize; 3]> = (0..block_rows * bands * across)
            .map(|index| [index / across / bands, index / across % bands, index % across])
            .collect();
        let compress = |&[block_row, band, block_column]: &[usize; 3]| {
            let mut block = vec![T::zeroed(); height * width];
            for (out, row) in
                block.chunks_exact_mut(width).zip(waiting.chunks_exact(columns * bands).skip(block_row * height))
            {
                out.iter_mut()
                    .zip(row[block_column * width * bands..].chunks_exact(bands))
                    .for_each(|(out, pixel)| *out = pixel[band]);
            }
            compress_block(&block, deflate(width), 0)
        };
        let compressed = blocks.par_iter().map(compress).collect::<Result<Vec<_>, _>>().map_err(Cause::write)?;
        for ([block_row, band, block_column], bytes) in blocks.into_iter().zip(compressed) {
            let block_row = self.block_rows_done + block_row;
            match &mut self.sink {
                Sink::Tiles(writer, image) => writer.write_block_raw(
                    image,
                    (band * rows.div_ceil(height) + block_row) * across + block_column,
                    &bytes,
                ),
                Sink::Pages(writer, pages) => writer.write_block_raw(&pages[block_row * bands + band], 0, &bytes),
                Sink::Npy(_) => Ok(()),
            }
            .map_err(Cause::write)?;
        }
        self.block_rows_done += block_rows;
        self.waiting.drain(..self.waiting.len().min(block_rows * height * columns * bands));
        Ok(())
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<(), Cause> {
        self.write_blocks(usize::from(!self.waiting.is_empty()))?;
        let mut file = match self.sink {
            Sink::Npy(file) => file,
            Sink::Tiles(writer, _) | Sink::Pages(writer, _) => writer.finish().map_err(Cause::write)?,
        };
        Ok(file.flush()?)
    }
}

fn imagej_tags(layout: &RasterLayout, bands: usize) -> Vec<Tag> {
    let planes = layout.size[0];
    let mut text =
        format!("ImageJ=1.11a\nimages={}\nchannels={bands}\nslices={planes}\nhyperstack=true\n", planes * bands);
    let mut tags = Vec::new();
    if let Some(Voxel { size: [depth, height, width], unit }) = &layout.voxel {
        text += &format!("unit={unit}\nspacing={depth}\n");
        tags.push(Tag::new(RESOLUTION_UNIT, TagValue::Short(vec![1])));
        for (code, side) in RESOLUTION.into_iter().zip([height, width]) {
            let pixels = (1e9 / side.max(1.0)).round();
            tags.push(Tag::new(code, TagValue::Rational(vec![[pixels as u32, (pixels * side).round() as u32]])));
        }
    }
    tags.push(Tag::new(IMAGE_DESCRIPTION, TagValue::Ascii(text)));
    tags
}

fn deflate(row_width_pixels: usize) -> BlockEncodingOptions<'static> {
    BlockEncodingOptions {
        byte_order: ByteOrder::LittleEndian,
        compression: Compression::Deflate,
        predictor: Predictor::None,
        samples_per_pixel: 1,
        row_width_pixels,
        jpeg_options: None,
        jpeg_sampling: None,
        deflate_level: Some(4),
    }
}
