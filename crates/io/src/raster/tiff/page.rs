//! Reading a window of one page, to the values that GDAL gives.

use std::ops::Range;

use rayon::prelude::*;
use tiff_core::RasterLayout;
use tiff_reader::{Ifd, TiffFile};

use super::codecs::{Codec, fault};
use super::tags::{self, photometric, text};
use crate::error::refuse;
use crate::raster::metadata;
use crate::{Array, Cause, Number, NumberType, Remedy, memory};

const JPEG: u16 = 7;

#[derive(Clone)]
pub(super) struct Page {
    directory: usize,
    layout: RasterLayout,
    pub number_type: NumberType,
    codec: Option<Codec>,
    /// The rows and columns of a strip or tile.
    block: [usize; 2],
    /// Each block's offset and length in the file.
    blocks: Vec<(u64, u64)>,
    /// What blocks that were never written hold.
    fill: f64,
    is_cmyk: bool,
}

pub(super) fn number_type(layout: &RasterLayout) -> Result<NumberType, Cause> {
    Ok(match (layout.sample_format, layout.bytes_per_sample) {
        (1, 1) => NumberType::U8,
        (1, 2) => NumberType::U16,
        (2, 1 | 2) => NumberType::I16,
        (3, 2 | 4) => NumberType::F32,
        (1..=3, 4 | 8) => NumberType::F64,
        _ => refuse!("holds complex or other unusual samples; convert them to real numbers first"),
    })
}

fn is_cmyk(ifd: &Ifd, layout: &RasterLayout) -> bool {
    ifd.photometric_interpretation() == Some(photometric::CMYK)
        && layout.samples_per_pixel >= 4
        && layout.sample_format == 1
        && layout.bits_per_sample.is_multiple_of(8)
        && layout.bytes_per_sample <= 2
}

/// Four inks become red, green and blue.
pub(super) fn samples_given(ifd: &Ifd, layout: &RasterLayout) -> usize {
    layout.samples_per_pixel - usize::from(is_cmyk(ifd, layout))
}

impl Page {
    /// Checks that the file can hold what the directory claims.
    pub fn open(file: &TiffFile, directory: usize) -> Result<Self, Cause> {
        let ifd = &file.ifds()[directory];
        let layout = ifd.raster_layout().map_err(fault)?;
        let rows = ifd.tile_height().unwrap_or(ifd.rows_per_strip().min(ifd.height()));
        let offsets = ifd.tile_offsets().or_else(|| ifd.strip_offsets()).unwrap_or_default();
        let lengths = ifd.tile_byte_counts().or_else(|| ifd.strip_byte_counts()).unwrap_or_default();
        let page = Self {
            directory,
            layout,
            number_type: number_type(&layout)?,
            codec: Codec::of(ifd, &layout),
            block: [rows, ifd.tile_width().unwrap_or(ifd.width())].map(|side| side.max(1) as usize),
            blocks: offsets.into_iter().zip(lengths).collect(),
            fill: metadata::number(text(ifd, tags::GDAL_NODATA)).unwrap_or(0.0),
            is_cmyk: is_cmyk(ifd, &layout),
        };
        page.check_against(file)?;
        let block =
            memory::product(&[page.block_rows(), page.block[1], layout.samples_per_pixel, layout.bytes_per_sample]);
        memory::ensure(block.saturating_mul(3), Some(Remedy::Other("store it in smaller tiles or strips")))?;
        Ok(page)
    }

    fn check_against(&self, file: &TiffFile) -> Result<(), Cause> {
        let size = file.source().len();
        let is_beyond = |&(offset, length): &(u64, u64)| offset.saturating_add(length) > size;
        let is_short = |(index, &(_, length)): (usize, &(u64, u64))| {
            let rows = self.rows_of(index / self.across() % self.down()).len();
            self.codec == Some(Codec::Plain) && length > 0 && length < memory::product(&[rows, self.block_row_bytes()])
        };
        if (self.blocks.len() as u64) < memory::product(&[self.layers(), self.down(), self.across()])
            || self.blocks.iter().any(is_beyond)
            || self.blocks.iter().enumerate().any(is_short)
        {
            return Err(Cause::damaged(format!(
                "{size} bytes do not hold all its {} x {} pixels",
                self.layout.width, self.layout.height
            )));
        }
        Ok(())
    }

    /// This page, and those that lie straight after it with no directories of their own.
    pub fn and_those_that_follow(&self, file: &TiffFile, count: usize) -> Result<Vec<Self>, Cause> {
        let length = memory::product(&[
            self.layout.height,
            self.layout.width,
            self.layout.samples_per_pixel,
            self.layout.bytes_per_sample,
        ]);
        if self.codec != Some(Codec::Plain) || length.saturating_mul(count as u64) > file.source().len() {
            return Err(Cause::damaged("its description promises more pages than it has"));
        }
        let page = |index: u64| {
            let blocks = self.blocks.iter().map(|&(offset, own)| (offset + index * length, own)).collect();
            let page = Self { blocks, ..self.clone() };
            page.check_against(file).map(|()| page)
        };
        (0..count as u64).map(page).collect()
    }

    /// The fewest rows that can be read at a time.
    pub fn block_rows(&self) -> usize {
        if self.codec == Some(Codec::Plain) { 1 } else { self.block[0] }
    }

    pub fn samples(&self) -> usize {
        self.layout.samples_per_pixel - usize::from(self.is_cmyk)
    }

    fn down(&self) -> usize {
        self.layout.height.div_ceil(self.block[0]).max(1)
    }

    fn across(&self) -> usize {
        self.layout.width.div_ceil(self.block[1]).max(1)
    }

    /// How many sets of blocks there are: one for all the samples, or one for each.
    fn layers(&self) -> usize {
        if self.layout.planar_configuration == 2 { self.layout.samples_per_pixel.max(1) } else { 1 }
    }

    fn block_row_bytes(&self) -> usize {
        self.block[1] * self.layout.samples_per_pixel / self.layers() * self.layout.bytes_per_sample
    }

    fn rows_of(&self, block_row: usize) -> Range<usize> {
        block_row * self.block[0]..self.layout.height.min((block_row + 1) * self.block[0])
    }

    /// Reads some rows and columns, as an array of (1, rows, columns, samples).
    pub fn read<'a>(&self, file: &TiffFile, rows: &Range<usize>, columns: &Range<usize>) -> Result<Array<'a>, Cause> {
        let shape = [1, rows.len(), columns.len(), self.samples()];
        macro_rules! read {
            ($stored:ty) => {
                self.samples_of::<$stored>(file, rows, columns, self.fill as $stored)?
            };
            ($stored:ty, $widen:expr) => {
                read!($stored).into_iter().map($widen).collect::<Vec<_>>()
            };
        }
        Ok(match (self.layout.sample_format, self.layout.bytes_per_sample) {
            (2, 1) => Array::from_values(&shape, read!(i8, i16::from)),
            (2, 2) => Array::from_values(&shape, read!(i16)),
            (2, 4) => Array::from_values(&shape, read!(i32, f64::from)),
            (2, _) => Array::from_values(&shape, read!(i64, |value| value as f64)),
            (3, 2) => {
                let bits = self.samples_of(file, rows, columns, half::f16::from_f64(self.fill).to_bits())?;
                Array::from_values(&shape, bits.into_iter().map(|bits| half::f16::from_bits(bits).to_f32()).collect())
            }
            (3, 4) => Array::from_values(&shape, read!(f32)),
            (3, _) => Array::from_values(&shape, read!(f64)),
            (_, 1) => Array::from_values(&shape, self.without_inks(read!(u8))),
            (_, 2) => Array::from_values(&shape, self.without_inks(read!(u16))),
            (_, 4) => Array::from_values(&shape, read!(u32, f64::from)),
            _ => Array::from_values(&shape, read!(u64, |value| value as f64)),
        })
    }

    fn without_inks<T: Number>(&self, values: Vec<T>) -> Vec<T> {
        if !self.is_cmyk {
            return values;
        }
        let white = self.number_type.white();
        let mut colours = Vec::with_capacity(values.len());
        for pixel in values.chunks_exact(self.layout.samples_per_pixel) {
            let left_by = |ink: T| white - ink.wide();
            colours.extend(pixel[..3].iter().map(|&ink| T::narrow(left_by(ink) * left_by(pixel[3]) / white)));
            colours.extend(&pixel[4..]);
        }
        colours
    }

    fn samples_of<T: bytemuck::Pod>(
        &self,
        file: &TiffFile,
        rows: &Range<usize>,
        columns: &Range<usize>,
        fill: T,
    ) -> Result<Vec<T>, Cause> {
        let count = rows.len() * columns.len() * self.layout.samples_per_pixel;
        let mut values = match self.codec {
            None if count > 0 => bytemuck::pod_collect_to_vec(&self.by_the_library(file, rows, columns)?),
            _ => bytemuck::zeroed_vec(count),
        };
        if values.len() != count {
            return Err(Cause::damaged("its colours have an unexpected number of samples"));
        }
        if count > 0 {
            self.fill_in(file, rows, columns, bytemuck::bytes_of(&fill), bytemuck::cast_slice_mut(&mut values))?;
        }
        Ok(values)
    }

    fn by_the_library(&self, file: &TiffFile, rows: &Range<usize>, columns: &Range<usize>) -> Result<Vec<u8>, Cause> {
        let ifd = &file.ifds()[self.directory];
        // JPEG's own decoder has made RGB of these already.
        let is_ycbcr = ifd.photometric_interpretation() == Some(photometric::YCBCR) && ifd.compression() != JPEG;
        let read = if is_ycbcr { TiffFile::read_decoded_window_bytes } else { TiffFile::read_window_bytes };
        read(file, self.directory, rows.start, columns.start, rows.len(), columns.len()).map_err(fault)
    }

    /// Writes into a window's bytes the blocks that were never stored, and all others if they are decoded here.
    fn fill_in(
        &self,
        file: &TiffFile,
        rows: &Range<usize>,
        columns: &Range<usize>,
        fill: &[u8],
        mut out: &mut [u8],
    ) -> Result<(), Cause> {
        let pixel_bytes = self.layout.samples_per_pixel * fill.len();
        let [height, width] = self.block;
        // Each block gets its own stretches of the window's rows, so that all can be decoded at once.
        let mut tasks = Vec::new();
        for block_row in rows.start / height..rows.end.div_ceil(height) {
            let own_rows = rows.start.max(block_row * height)..rows.end.min((block_row + 1) * height);
            let first_task = tasks.len();
            for block_column in columns.start / width..columns.end.div_ceil(width) {
                let own_columns = columns.start.max(block_column * width)..columns.end.min((block_column + 1) * width);
                tasks.push((own_rows.clone(), own_columns, Vec::with_capacity(own_rows.len())));
            }
            for _ in own_rows {
                for (_, own_columns, lines) in &mut tasks[first_task..] {
                    lines.extend(out.split_off_mut(..own_columns.len() * pixel_bytes));
                }
            }
        }
        tasks.into_par_iter().try_for_each(|(rows, columns, mut lines)| {
            (0..self.layers()).try_for_each(|layer| self.copy_block(file, layer, &rows, &columns, fill, &mut lines))
        })
    }

    /// Copies some rows and columns, which all lie in one block of a layer, into their `lines`.
    fn copy_block(
        &self,
        file: &TiffFile,
        layer: usize,
        rows: &Range<usize>,
        columns: &Range<usize>,
        fill: &[u8],
        lines: &mut [&mut [u8]],
    ) -> Result<(), Cause> {
        let [height, width] = self.block;
        let (offset, length) =
            self.blocks[(layer * self.down() + rows.start / height) * self.across() + columns.start / width];
        let samples = self.layout.samples_per_pixel / self.layers();
        let row_bytes = self.block_row_bytes();
        let above = rows.start % height * row_bytes;
        let decode = |codec: Codec, offset: u64, length: usize| {
            let stored = file.source().read_exact_at(offset, length).map_err(fault)?;
            codec.decode(stored, [height, width, samples], self.layout.bits_per_sample, file.byte_order())
        };
        let (block, start, step) = match self.codec {
            _ if offset == 0 || length == 0 => (fill.repeat(width * samples), 0, 0),
            None => return Ok(()),
            Some(Codec::Plain) => (decode(Codec::Plain, offset + above as u64, rows.len() * row_bytes)?, 0, row_bytes),
            Some(codec) => (decode(codec, offset, length as usize)?, above, row_bytes),
        };
        let own_bytes = samples * fill.len();
        for (row, line) in lines.iter_mut().enumerate() {
            let first = start + row * step + columns.start % width * own_bytes;
            let source = block
                .get(first..first + columns.len() * own_bytes)
                .ok_or_else(|| Cause::damaged("a block is too short"))?;
            match (self.layers(), own_bytes) {
                (1, _) => line.copy_from_slice(source),
                (layers, 1) => interleave::<1>(source, &mut line[layer..], layers),
                (layers, 2) => interleave::<2>(source, &mut line[2 * layer..], layers),
                (layers, 4) => interleave::<4>(source, &mut line[4 * layer..], layers),
                (layers, _) => interleave::<8>(source, &mut line[8 * layer..], layers),
            }
        }
        Ok(())
    }
}

/// Copies samples of `SIZE` bytes to every `step`th place.
fn interleave<const SIZE: usize>(source: &[u8], target: &mut [u8], step: usize) {
    let places = target.as_chunks_mut::<SIZE>().0.iter_mut().step_by(step);
    places.zip(source.as_chunks::<SIZE>().0).for_each(|(place, sample)| *place = *sample);
}
