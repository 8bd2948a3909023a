//! Writing a TIFF: a flat picture in tiles, or a volume as an ImageJ stack.

use std::fs::File;
use std::io::{BufWriter, Write};

use rayon::prelude::*;
use tiff_core::{Compression, PlanarConfiguration, Tag, TagValue};
use tiff_writer::{ImageBuilder, ImageHandle, TiffWriter, WriteOptions};

use super::tags::{GDAL_METADATA, GDAL_NODATA, IMAGE_DESCRIPTION, RESOLUTION, RESOLUTION_UNIT, write_geo_tags};
use crate::Cause;
use crate::raster::{Calibration, Layout, PlaneAxis, Scaling};

/// The side of a tile, which is GDAL's default.
const TILE: usize = 256;
/// On labels, higher levels take twice the time for a few per cent.
const DEFLATE_LEVEL: u32 = 2;

/// Takes rows in order, with a pixel's bands side by side.
pub(in crate::raster) struct TiffSink<T> {
    writer: TiffWriter<BufWriter<File>>,
    /// One image with a layer of tiles for each band. A volume has a page of one strip for each plane and band, since
    /// Fiji reads no tiles.
    images: Vec<ImageHandle>,
    layout: Layout,
    bands: usize,
    /// Rows that do not yet make a whole row of blocks.
    waiting: Vec<T>,
    block_rows_done: usize,
}

impl<T: bytemuck::Pod + Send + Sync> TiffSink<T> {
    /// `code` is NumPy's name for `T`.
    pub fn create(
        file: BufWriter<File>,
        layout: &Layout,
        scalings: &[Scaling],
        code: &str,
        nodata: &str,
    ) -> Result<Self, Cause> {
        let [planes, rows, columns] = layout.size;
        let bands = scalings.len();
        let image = ImageBuilder::new(columns as u32, rows as u32).compression(Compression::Deflate);
        let image = match code {
            "u4" => image.sample_type::<u32>(),
            "f4" => image.sample_type::<f32>(),
            _ => image.sample_type::<f64>(),
        };
        let shared = write_geo_tags(&layout.georeference.tags)
            .into_iter()
            .chain([Tag::new(GDAL_NODATA, TagValue::Ascii(nodata.into()))]);
        let image = shared.fold(image, ImageBuilder::tag);
        let mut images = if layout.is_volume() {
            let page = |index: usize| {
                scaling_tag(&[scalings[index % bands]])
                    .into_iter()
                    .fold(image.clone().strips(rows as u32), ImageBuilder::tag)
            };
            (0..planes * bands).map(page).collect()
        } else {
            let image = image.tiles(TILE as u32, TILE as u32).samples_per_pixel(bands as u16);
            let image = if bands > 1 { image.planar_configuration(PlanarConfiguration::Planar) } else { image };
            vec![scaling_tag(scalings).into_iter().fold(image, ImageBuilder::tag)]
        };
        images[0] = imagej_tags(layout, bands).into_iter().fold(images[0].clone(), ImageBuilder::tag);
        let mut writer = TiffWriter::new(file, WriteOptions::auto()).map_err(Cause::write)?;
        let images =
            images.into_iter().map(|image| writer.add_image(image)).collect::<Result<_, _>>().map_err(Cause::write)?;
        Ok(Self { writer, images, layout: layout.clone(), bands, waiting: Vec::new(), block_rows_done: 0 })
    }

    /// The rows and columns of a block.
    fn block(&self) -> [usize; 2] {
        if self.layout.is_volume() { [self.layout.size[1], self.layout.size[2]] } else { [TILE, TILE] }
    }

    pub fn write(&mut self, values: &[T]) -> Result<(), Cause> {
        let block_row = self.block()[0] * self.layout.size[2] * self.bands;
        if self.waiting.is_empty() && values.len().is_multiple_of(block_row) {
            return self.write_blocks(values);
        }
        let mut waiting = std::mem::take(&mut self.waiting);
        waiting.extend_from_slice(values);
        self.waiting = waiting.split_off(waiting.len() / block_row * block_row);
        self.write_blocks(&waiting)
    }

    /// The last row of blocks may be short.
    fn write_blocks(&mut self, values: &[T]) -> Result<(), Cause> {
        let [height, width] = self.block();
        let [_, rows, columns] = self.layout.size;
        let bands = self.bands;
        let across = columns.div_ceil(width);
        let block_rows = values.len().div_ceil(height * columns * bands);
        let blocks: Vec<[usize; 3]> = (0..block_rows * bands * across)
            .map(|index| [index / across / bands, index / across % bands, index % across])
            .collect();
        let compress = |&[block_row, band, block_column]: &[usize; 3]| {
            let mut block = vec![T::zeroed(); height * width];
            let lines = values.chunks_exact(columns * bands).skip(block_row * height);
            for (out, line) in block.chunks_exact_mut(width).zip(lines) {
                let line = &line[block_column * width * bands..];
                if bands == 1 {
                    out[..width.min(line.len())].copy_from_slice(&line[..width.min(line.len())]);
                } else {
                    out.iter_mut().zip(line.chunks_exact(bands)).for_each(|(out, pixel)| *out = pixel[band]);
                }
            }
            // The file is little-endian, as is every processor that this is built for.
            let mut deflater = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(DEFLATE_LEVEL));
            deflater.write_all(bytemuck::cast_slice(&block)).and_then(|()| deflater.finish())
        };
        let compressed = blocks.par_iter().map(compress).collect::<Result<Vec<_>, _>>()?;
        for ([block_row, band, block_column], bytes) in blocks.into_iter().zip(compressed) {
            let block_row = self.block_rows_done + block_row;
            let (image, block) = match self.layout.is_volume() {
                true => (block_row * bands + band, 0),
                false => (0, (band * rows.div_ceil(height) + block_row) * across + block_column),
            };
            let image = self.images.get(image).ok_or_else(|| Cause::write("there are too many rows"))?;
            self.writer.write_block_raw(image, block, &bytes).map_err(Cause::write)?;
        }
        self.block_rows_done += block_rows;
        Ok(())
    }

    pub fn finish(mut self) -> Result<BufWriter<File>, Cause> {
        let waiting = std::mem::take(&mut self.waiting);
        self.write_blocks(&waiting)?;
        self.writer.finish().map_err(Cause::write)
    }
}

fn scaling_tag(scalings: &[Scaling]) -> Option<Tag> {
    let items = |(band, Scaling { scale, offset }): (usize, &Scaling)| {
        format!(
            r#"<Item name="SCALE" sample="{band}" role="scale">{scale:?}</Item><Item name="OFFSET" sample="{band}" role="offset">{offset:?}</Item>"#
        )
    };
    let items: String = scalings.iter().enumerate().map(items).collect();
    scalings
        .iter()
        .any(|&scaling| scaling != Scaling::default())
        .then(|| Tag::new(GDAL_METADATA, TagValue::Ascii(format!("<GDALMetadata>{items}</GDALMetadata>"))))
}

fn imagej_tags(layout: &Layout, bands: usize) -> Vec<Tag> {
    /// A resolution is a fraction of two 32-bit numbers, of which the larger is made this.
    const LARGE: f64 = 1e9;
    let planes = layout.size[0];
    let mut text = String::new();
    let mut tags = Vec::new();
    if layout.is_volume() {
        let axis = if layout.planes == Some(PlaneAxis::Time) { "frames" } else { "slices" };
        text += &format!("images={}\nchannels={bands}\n{axis}={planes}\nhyperstack=true\n", planes * bands);
    }
    if let Some(Calibration { size: [depth, height, width], unit }) = &layout.calibration {
        text += &format!("unit={}\n", unit.replace(|letter: char| !letter.is_ascii_alphabetic(), ""));
        if layout.planes == Some(PlaneAxis::Depth) {
            text += &format!("spacing={depth}\n");
        }
        tags.push(Tag::new(RESOLUTION_UNIT, TagValue::Short(vec![1])));
        for (code, side) in RESOLUTION.into_iter().zip([height, width]) {
            let pixels = (LARGE / side.max(1.0)).round();
            tags.push(Tag::new(code, TagValue::Rational(vec![[pixels as u32, (pixels * side).round() as u32]])));
        }
    }
    tags.extend(
        (!text.is_empty()).then(|| Tag::new(IMAGE_DESCRIPTION, TagValue::Ascii(format!("ImageJ=1.11a\n{text}")))),
    );
    tags
}
