//! TIFF and GeoTIFF. The crates that parse and encode them are young, so nothing outside this module knows them.

mod codecs;
mod page;
mod tags;
mod write;

use std::path::Path;

use seg_core::{Shape, Window};
use tiff_core::ExtraSample;
use tiff_reader::{Ifd, OpenOptions, ParseBudgets, TiffFile};

use self::codecs::fault;
use self::page::Page;
use self::tags::{number, photometric, text};
pub(super) use self::write::TiffSink;
use super::description::{Appearance, Description};
use super::stack::{Stack, calibration};
use super::{Patch, PlaneAxis, metadata};
use crate::error::{doubt, refuse};
use crate::geo::Georeference;
use crate::{Array, Cause, Remedy};

/// The bit of the subfile type that marks an overview.
const REDUCED: u32 = 1;
/// The bit of the subfile type that marks a mask.
const MASK: u32 = 4;
/// None, LZW, JPEG, deflate, PackBits, deflate's old number, and Zstandard.
const USUAL_COMPRESSIONS: [u16; 7] = [1, 5, 7, 8, 32773, 32946, 50000];
/// Enough for any real stack, and few enough to refuse a loop of directories quickly.
const MOST_DIRECTORIES: usize = 1 << 17;
/// Callers read whole rows of blocks, so the library's cache need hold only a few.
const CACHE_BYTES: usize = 1 << 22;

pub(super) struct Tiff {
    file: TiffFile,
    stack: Stack,
    pages: Vec<Page>,
    mask: Option<Page>,
    /// Whether the samples of its one page are the planes of a volume.
    samples_are_planes: bool,
}

impl Tiff {
    pub fn open(path: &Path, volume: bool) -> Result<(Description, Self), Cause> {
        let parse_budgets = ParseBudgets { max_ifds: MOST_DIRECTORIES, ..ParseBudgets::default() };
        let options = OpenOptions {
            decode_output_bytes: usize::MAX,
            block_cache_bytes: CACHE_BYTES,
            parse_budgets,
            ..OpenOptions::default()
        };
        let file = TiffFile::open_with_options(path, options).map_err(Cause::damaged)?;
        let first = file.ifd(0).map_err(Cause::damaged)?;
        let layout = first.raster_layout().map_err(fault)?;
        if number(first, tags::IMAGE_DEPTH) > 1 {
            refuse!("holds a volume in one page; save it with a page for each plane");
        }
        if photometric::CIELAB.contains(&first.photometric_interpretation().unwrap_or(0)) {
            refuse!("holds CIELAB colours; save it as RGB");
        }
        // Any other directories are overviews.
        let kind = |index: usize| number(&file.ifds()[index], tags::SUBFILE_TYPE) & (REDUCED | MASK);
        let directories: Vec<usize> = (0..file.ifd_count()).filter(|&index| index == 0 || kind(index) == 0).collect();
        let stack = Stack::of(
            text(first, tags::IMAGE_DESCRIPTION),
            directories.len(),
            layout.samples_per_pixel,
            layout.planar_configuration == 2,
        )?;
        if stack.pages > stack.channels && !volume {
            doubt!(Remedy::VOLUME, "has {} pages", stack.pages);
        }
        if directories.iter().any(|&index| file.ifds()[index].raster_layout().ok() != Some(layout)) {
            refuse!("its pages differ in size or type");
        }
        let samples_are_planes = volume && stack.pages == 1 && stack.has_accidental_colours;
        let mut description = describe(first, &stack, samples_are_planes)?;
        let mut pages = directories.iter().map(|&index| Page::open(&file, index)).collect::<Result<Vec<_>, _>>()?;
        if pages.len() < stack.pages {
            pages = pages[0].and_those_that_follow(&file, stack.pages)?;
        }
        if !USUAL_COMPRESSIONS.contains(&first.compression()) {
            // If it cannot be decoded, that must be known while GDAL can still take over.
            pages[0].read(&file, &(0..1), &(0..1))?;
        }
        description.block_rows = Some(pages[0].block_rows());
        let is_mask = |&index: &usize| {
            kind(index) == MASK
                && (file.ifds()[index].width(), file.ifds()[index].height()) == (first.width(), first.height())
        };
        let mask = (1..file.ifd_count())
            .find(is_mask)
            .filter(|_| stack.pages == 1)
            .map(|index| Page::open(&file, index))
            .transpose()?;
        Ok((description, Self { file, stack, pages, mask, samples_are_planes }))
    }

    pub fn read<'a>(&self, window: &Window) -> Result<Patch<'a>, Cause> {
        let read = |page: &Page| page.read(&self.file, &window[1], &window[2]);
        let mut patch = match &self.pages[..] {
            [page] if self.samples_are_planes => {
                Patch::new(read(page)?.part(3, window[0].clone()).with_axes_swapped(0, 3))?
            }
            [page] => Patch::new(read(page)?)?,
            pages => {
                let samples = pages[0].samples();
                let shape = [&Shape::of(window).sizes()[..], &[self.stack.channels * samples]].concat();
                let mut values = Array::zeros(pages[0].number_type, &shape);
                for (depth, plane) in window[0].clone().enumerate() {
                    for channel in 0..self.stack.channels {
                        values
                            .paste(&[depth, 0, 0, channel * samples], &read(&pages[self.stack.page(plane, channel)])?);
                    }
                }
                Patch::new(values)?
            }
        };
        if let Some(mask) = self.mask.as_ref().filter(|_| !self.samples_are_planes) {
            patch.mask_by(&Patch::new(read(mask)?)?);
        }
        Ok(patch)
    }
}

fn describe(first: &Ifd, stack: &Stack, samples_are_planes: bool) -> Result<Description, Cause> {
    let layout = first.raster_layout().map_err(fault)?;
    let samples = page::samples_given(first, &layout);
    let shape = match samples_are_planes {
        true => [samples, layout.height, layout.width, 1],
        false => [stack.pages / stack.channels, layout.height, layout.width, stack.channels.saturating_mul(samples)],
    };
    let mut description = Description::plain(shape, page::number_type(&layout)?)?;
    let extra = first.extra_samples().map_err(Cause::damaged)?;
    let is_alpha = |kind: &ExtraSample| matches!(kind, ExtraSample::AssociatedAlpha | ExtraSample::UnassociatedAlpha);
    let alpha = extra.iter().position(is_alpha).and_then(|index| (samples + index).checked_sub(extra.len()));
    description.alpha = alpha.filter(|_| !stack.has_accidental_colours);
    let nodata = metadata::number(text(first, tags::GDAL_NODATA));
    description.bands.iter_mut().for_each(|band| band.nodata = nodata);
    description.appearance = Appearance {
        white: (layout.bits_per_sample < 16).then(|| f64::from((1 << layout.bits_per_sample) - 1)),
        is_inverted: first.photometric_interpretation() == Some(photometric::WHITE_IS_ZERO),
        is_premultiplied: extra.contains(&ExtraSample::AssociatedAlpha),
        palette: palette(first)?,
        orientation: number(first, tags::ORIENTATION) as u8,
        profile: first.tag(tags::ICC_PROFILE).and_then(|tag| tag.value.as_bytes()).map(Into::into),
    };
    if stack.is_time_series {
        description.layout.planes = Some(PlaneAxis::Time);
    }
    description.layout.georeference = Georeference::from_tags(tags::read_geo_tags(first.tags()));
    let resolution = |code: u16| {
        let &[pixels, units] = first.tag(code)?.value.as_rational_slice()?.first()?;
        Some(f64::from(pixels) / f64::from(units))
    };
    match calibration(
        text(first, tags::IMAGE_DESCRIPTION),
        tags::RESOLUTION.map(resolution),
        shape[0] > 1 && !stack.is_time_series,
    ) {
        Ok(calibration) => description.layout.calibration = calibration,
        Err(reason) => description.note(format!("its calibration is not used, since {reason}")),
    }
    if first.tag(tags::GDAL_METADATA).is_some() {
        metadata::apply_tag(&mut description, text(first, tags::GDAL_METADATA));
    }
    Ok(description)
}

fn palette(ifd: &Ifd) -> Result<Option<Vec<[u8; 4]>>, Cause> {
    if ifd.photometric_interpretation() != Some(photometric::PALETTE) {
        return Ok(None);
    }
    let Some(map) = ifd.color_map().map_err(Cause::damaged)? else { return Ok(None) };
    // Writers scale 8-bit colours by 257 or by 256, and some old ones not at all.
    let all = [map.red(), map.green(), map.blue()].concat();
    let shift = if all.iter().all(|&value| value <= u8::MAX.into()) { 0 } else { 8 };
    let colour =
        |index: usize| [map.red()[index], map.green()[index], map.blue()[index]].map(|value| (value >> shift) as u8);
    Ok(Some((0..map.red().len()).map(colour).map(|[red, green, blue]| [red, green, blue, u8::MAX]).collect()))
}
