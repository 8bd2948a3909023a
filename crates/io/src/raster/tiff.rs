//! Reading TIFF and GeoTIFF: which directories are the picture, and which pixels are missing.

use std::ops::{Range, RangeInclusive};
use std::path::Path;

use ndarray::ArrayD;
use tiff_core::{ExtraSample, TiffSample};
use tiff_reader::error::Error as TiffError;
use tiff_reader::{Ifd, OpenOptions, ParseBudgets, TiffFile};

use super::Georeference;
use super::file::{Description, narrow};
use super::stack::{Stack, Voxel};
use crate::error::refuse;
use crate::{Array, Cause, NumberType, memory};

const SUBFILE_TYPE: u16 = 254;
pub(super) const IMAGE_DESCRIPTION: u16 = 270;
/// Down, then across.
pub(super) const RESOLUTION: [u16; 2] = [283, 282];
const IMAGE_DEPTH: u16 = 32997;
const ICC_PROFILE: u16 = 34675;
pub(super) const GDAL_NODATA: u16 = 42113;
const REDUCED: u32 = 1;
const MASK: u32 = 4;
const PALETTE: u16 = 3;
const CIELAB: RangeInclusive<u16> = 8..=10;

pub(super) struct Tiff {
    file: TiffFile,
    /// The directories of the full-size picture: for each plane, one for each channel.
    pages: Vec<usize>,
    channels: usize,
    mask: Option<usize>,
    /// For each index of a palette, its colour.
    colours: Option<Vec<[u8; 3]>>,
    /// The rows and columns of the blocks that were never written.
    sparse: Vec<[Range<usize>; 2]>,
}

impl Tiff {
    pub fn open(path: &Path, volume: bool, apply_palette: bool) -> Result<(Description, Self), Cause> {
        let parse_budgets = ParseBudgets { max_ifds: 1 << 17, ..ParseBudgets::default() };
        let options = OpenOptions {
            decode_output_bytes: usize::MAX,
            block_cache_bytes: 1 << 22,
            parse_budgets,
            ..OpenOptions::default()
        };
        let file = TiffFile::open_with_options(path, options).map_err(Cause::damaged)?;
        let first = file.ifd(0).map_err(Cause::damaged)?;
        let layout = first.raster_layout().map_err(fault)?;
        let (pages, mask) = pages_and_mask(&file, first);
        if first.tag(IMAGE_DEPTH).and_then(|tag| tag.value.as_u32()).is_some_and(|depth| depth > 1) {
            refuse!("holds a volume in one page; save it with a page for each plane");
        }
        if first.photometric_interpretation().is_some_and(|colours| CIELAB.contains(&colours)) {
            refuse!("holds CIELAB colours; save it as RGB");
        }
        let stack = Stack::of(description_text(first), pages.len(), layout.samples_per_pixel)?;
        let (pages, channels) = (stack.ordered(&pages), stack.channels);
        if pages.len() > channels && !volume {
            return Err(Cause::Ambiguous(format!("has {} pages; `segment --volume` reads them as depth", pages.len())));
        }
        if pages.iter().any(|&page| file.ifds()[page].raster_layout().ok() != Some(layout)) {
            refuse!("its pages differ in size or type");
        }
        let colours =
            if apply_palette && first.photometric_interpretation() == Some(PALETTE) { palette(first)? } else { None };
        let samples = if colours.is_some() { 3 } else { layout.samples_per_pixel };
        let shape = [pages.len() / channels, layout.height, layout.width, channels * samples];
        let description = describe(first, shape, colours.is_some())?;
        let file_size = std::fs::metadata(path)?.len();
        let sparse = check_blocks(first, file_size)?;
        for &other in pages[1..].iter().chain(&mask) {
            check_blocks(&file.ifds()[other], file_size)?;
        }
        Ok((description, Self { file, pages, channels, mask, colours, sparse }))
    }

    pub fn read<'a>(
        &self,
        description: &Description,
        rows: Range<usize>,
    ) -> Result<(Array<'a>, Option<Vec<bool>>), Cause> {
        let ([planes, _, columns], bands) = (description.size, description.bands);
        let mut valid = None;
        let mut read_page = |page: usize| {
            let values = self.read_page(page, rows.clone())?;
            let Some(colours) = &self.colours else { return Ok::<_, Cause>(values) };
            let indices = values.to_f64();
            valid = nodata(&self.file.ifds()[page])
                .filter(|_| planes == 1)
                .map(|nodata| indices.iter().map(|&index| index != nodata).collect());
            let rgb =
                indices.iter().flat_map(|&index| colours.get(index as usize).copied().unwrap_or_default()).collect();
            Ok(ArrayD::from_shape_vec(vec![1, rows.len(), columns, 3], rgb).map_err(Cause::damaged)?.into())
        };
        let values = if let [page] = self.pages[..] {
            read_page(page)?
        } else {
            let mut values = Array::zeros(description.number_type, &[planes, rows.len(), columns, bands]);
            let mut plane = Array::zeros(description.number_type, &[1, rows.len(), columns, bands]);
            for (depth, pages) in self.pages.chunks_exact(self.channels).enumerate() {
                for (channel, &page) in pages.iter().enumerate() {
                    plane.paste(3, channel * bands / self.channels, &read_page(page)?);
                }
                values.paste(0, depth, &plane);
            }
            values
        };
        if let Some(mask) = self.mask.filter(|_| planes == 1) {
            narrow(&mut valid, &self.read_page(mask, rows.clone())?);
        }
        for [block_rows, block_columns] in &self.sparse {
            for row in block_rows.start.max(rows.start)..block_rows.end.min(rows.end) {
                let valid = valid.get_or_insert_with(|| vec![true; planes * rows.len() * columns]);
                valid[(row - rows.start) * columns..][block_columns.clone()].fill(false);
            }
        }
        Ok((values, valid))
    }

    /// As (1, rows, columns, samples).
    fn read_page<'a>(&self, page: usize, rows: Range<usize>) -> Result<Array<'a>, Cause> {
        let layout = self.file.ifds()[page].raster_layout().map_err(fault)?;
        let window = (page, rows);
        let values: Array = match (layout.sample_format, layout.bytes_per_sample) {
            (2, 1) => self.window::<i8>(window)?.mapv(i16::from).into(),
            (2, 2) => self.window::<i16>(window)?.into(),
            (2, 4) => self.window::<i32>(window)?.mapv(f64::from).into(),
            (2, _) => self.window::<i64>(window)?.mapv(|value| value as f64).into(),
            (3, 2) => self.window::<half::f16>(window)?.mapv(f32::from).into(),
            (3, 4) => self.window::<f32>(window)?.into(),
            (3, _) => self.window::<f64>(window)?.into(),
            (_, 1) => self.window::<u8>(window)?.into(),
            (_, 2) => self.window::<u16>(window)?.into(),
            (_, 4) => self.window::<u32>(window)?.mapv(f64::from).into(),
            _ => self.window::<u64>(window)?.mapv(|value| value as f64).into(),
        };
        Ok(if values.shape().len() == 2 { values.with_axis(2) } else { values }.with_axis(0))
    }

    fn window<T: TiffSample>(&self, (page, rows): (usize, Range<usize>)) -> Result<ArrayD<T>, Cause> {
        let columns = self.file.ifds()[page].width() as usize;
        self.file.read_window(page, rows.start, 0, rows.len(), columns).map_err(fault)
    }
}

/// The directories of the full-size picture and of its mask. Any others are overviews.
fn pages_and_mask(file: &TiffFile, first: &Ifd) -> (Vec<usize>, Option<usize>) {
    let ifds = file.ifds();
    let kind =
        |index: usize| ifds[index].tag(SUBFILE_TYPE).and_then(|tag| tag.value.as_u32()).unwrap_or(0) & (REDUCED | MASK);
    let is_full_size = |index: usize| (ifds[index].width(), ifds[index].height()) == (first.width(), first.height());
    let pages = (0..ifds.len()).filter(|&index| index == 0 || kind(index) == 0).collect();
    (pages, (1..ifds.len()).find(|&index| kind(index) == MASK && is_full_size(index)))
}

fn describe(first: &Ifd, shape: [usize; 4], has_palette: bool) -> Result<Description, Cause> {
    let plain = Description::plain(shape, if has_palette { NumberType::U8 } else { number_type(first)? });
    plain.check_limits()?;
    let extra = first.extra_samples().map_err(Cause::damaged)?;
    let is_alpha = |kind: &ExtraSample| matches!(kind, ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha);
    let alpha = extra.iter().position(is_alpha).filter(|_| !has_palette);
    let resolution = |code: u16| {
        let &[pixels, units] = first.tag(code)?.value.as_rational_slice()?.first()?;
        Some(f64::from(pixels) / f64::from(units))
    };
    Ok(Description {
        alpha: alpha.and_then(|index| (usize::from(first.samples_per_pixel()) + index).checked_sub(extra.len())),
        is_premultiplied: extra.contains(&ExtraSample::AssociatedAlpha),
        nodata: nodata(first).filter(|_| !has_palette),
        georeference: Georeference::from_tags(first.tags()),
        voxel: Voxel::of(description_text(first), RESOLUTION.map(resolution)),
        block_rows: block_size(first)[0],
        profile: first.tag(ICC_PROFILE).and_then(|tag| tag.value.as_bytes()).map(Into::into),
        ..plain
    })
}

fn number_type(ifd: &Ifd) -> Result<NumberType, Cause> {
    let layout = ifd.raster_layout().map_err(fault)?;
    Ok(match (layout.sample_format, layout.bytes_per_sample) {
        (1, 1) => NumberType::U8,
        (1, 2) => NumberType::U16,
        (2, 1 | 2) => NumberType::I16,
        (3, 2 | 4) => NumberType::F32,
        (1..=3, 4 | 8) => NumberType::F64,
        _ => refuse!("holds complex or other unusual samples; convert them to real numbers first"),
    })
}

fn nodata(ifd: &Ifd) -> Option<f64> {
    ifd.tag(GDAL_NODATA)?.value.as_str()?.trim_matches([' ', '\0']).replace(',', ".").parse().ok()
}

fn palette(ifd: &Ifd) -> Result<Option<Vec<[u8; 3]>>, Cause> {
    let Some(map) = ifd.color_map().map_err(Cause::damaged)?.filter(|_| ifd.samples_per_pixel() == 1) else {
        return Ok(None);
    };
    // Writers scale 8-bit colours by 257, or by 256.
    let scale =
        if [map.red(), map.green(), map.blue()].concat().iter().all(|value| value % 256 == 0) { 256 } else { 257 };
    let colour = |((red, green), blue): ((&u16, &u16), &u16)| [red, green, blue].map(|value| (value / scale) as u8);
    Ok(Some(map.red().iter().zip(map.green()).zip(map.blue()).map(colour).collect()))
}

fn description_text(ifd: &Ifd) -> &str {
    ifd.tag(IMAGE_DESCRIPTION).and_then(|tag| tag.value.as_str()).unwrap_or_default()
}

/// Tells what is sound but not supported from what is damaged.
fn fault(error: TiffError) -> Cause {
    match error {
        TiffError::UnsupportedCompression(_)
        | TiffError::UnsupportedPredictor(_)
        | TiffError::UnsupportedBitsPerSample(_)
        | TiffError::UnsupportedSampleFormat(_) => {
            Cause::Unsuitable(format!("{error}; convert it with: gdal_translate INPUT converted.tif"))
        }
        error => Cause::damaged(error),
    }
}

fn block_size(ifd: &Ifd) -> [usize; 2] {
    let rows = ifd.tile_height().unwrap_or(ifd.rows_per_strip().min(ifd.height()));
    [rows.max(1) as usize, ifd.tile_width().unwrap_or(ifd.width()).max(1) as usize]
}

/// Checks that the file can hold what its header claims, and returns the blocks that were never written.
fn check_blocks(ifd: &Ifd, file_size: u64) -> Result<Vec<[Range<usize>; 2]>, Cause> {
    let (height, width, [block_rows, block_columns]) = (ifd.height() as usize, ifd.width() as usize, block_size(ifd));
    let (down, across) = (height.div_ceil(block_rows), width.div_ceil(block_columns));
    let offsets = ifd.tile_offsets().or_else(|| ifd.strip_offsets()).unwrap_or_default();
    let sizes = ifd.tile_byte_counts().or_else(|| ifd.strip_byte_counts()).unwrap_or_default();
    let is_beyond = offsets.iter().zip(&sizes).any(|(offset, size)| offset.saturating_add(*size) > file_size);
    if offsets.len().min(sizes.len()) < down * across || is_beyond {
        return Err(Cause::damaged(format!("{file_size} bytes do not hold all its {width} x {height} pixels")));
    }
    let layout = ifd.raster_layout().map_err(fault)?;
    let block = memory::product(&[block_rows, block_columns, layout.samples_per_pixel, layout.bytes_per_sample]);
    memory::ensure(block.saturating_mul(3), "; store it in smaller tiles or strips")?;
    let area = |block: usize| {
        let (row, column) = (block / across % down * block_rows, block % across * block_columns);
        [row..height.min(row + block_rows), column..width.min(column + block_columns)]
    };
    Ok((0..sizes.len()).filter(|&block| sizes[block] == 0).map(area).collect())
}
