//! One raster file of any format.

use std::ops::Range;
use std::path::{Path, PathBuf};

use image::DynamicImage;
use ndarray::{ArrayD, Axis};

use super::tiff::Tiff;
use super::{Georeference, Voxel, sidecar};
use crate::error::{at, refuse};
use crate::mapped::map;
use crate::npy::{self, Npy};
use crate::photo::Photo;
use crate::{Array, Cause, Error, Number, NumberType, extension, memory, typed};

/// The most pixels of any raster, and the most along one side.
const MAX_PIXELS: u64 = 1 << 38;
const MAX_SIDE: usize = 1 << 30;
const MAX_BANDS: usize = 1 << 14;

/// What is known of a file before its pixels are read.
pub(super) struct Description {
    /// Planes, rows and columns.
    pub size: [usize; 3],
    pub bands: usize,
    pub number_type: NumberType,
    pub alpha: Option<usize>,
    pub is_premultiplied: bool,
    pub nodata: Option<f64>,
    pub georeference: Georeference,
    pub voxel: Option<Voxel>,
    /// Reads are quickest at multiples of this many rows.
    pub block_rows: usize,
    pub profile: Option<Vec<u8>>,
}

impl Description {
    pub fn plain([planes, rows, columns, bands]: [usize; 4], number_type: NumberType) -> Self {
        let (size, georeference) = ([planes, rows, columns], Georeference::default());
        Self {
            size,
            bands,
            number_type,
            alpha: None,
            is_premultiplied: false,
            nodata: None,
            georeference,
            voxel: None,
            block_rows: 1,
            profile: None,
        }
    }

    pub fn check_limits(&self) -> Result<(), Cause> {
        let ([planes, rows, columns], bands) = (self.size, self.bands);
        if !(1..=MAX_PIXELS).contains(&memory::product(&self.size)) || rows.max(columns) > MAX_SIDE {
            refuse!(
                "claims {planes} x {rows} x {columns} pixels; the limits are {MAX_PIXELS} in all and {MAX_SIDE} a side"
            );
        }
        if !(1..=MAX_BANDS).contains(&bands) {
            refuse!("has {bands} bands; the limit is {MAX_BANDS}");
        }
        Ok(())
    }
}

enum Source {
    Tiff(Box<Tiff>),
    Npy(Npy),
    Decoded(Array<'static>),
}

pub(super) struct RasterFile {
    pub path: PathBuf,
    pub description: Description,
    source: Source,
    volume: bool,
    /// A mask in a file of its own.
    mask: Option<Box<RasterFile>>,
}

impl RasterFile {
    /// The format is told by the contents. With `colours`, a TIFF's palette is applied.
    pub fn open(path: &Path, volume: bool, colours: bool) -> Result<Self, Error> {
        at(path, || {
            let bytes = map(path)?;
            let (mut description, source) = match &bytes[..] {
                [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
                    let (description, tiff) = Tiff::open(path, volume, colours)?;
                    (description, Source::Tiff(tiff.into()))
                }
                [0, 0, 0, 12, b'j', b'P', ..] | [0xFF, 0x4F, 0xFF, 0x51, ..] => {
                    refuse!(
                        "JPEG 2000 is not read; convert it with: gdal_translate -co COMPRESS=DEFLATE INPUT.jp2 converted.tif"
                    )
                }
                _ if ["gpkg", "geojson", "json", "shp", "fgb", "kml"].contains(&extension(path).as_str()) => {
                    refuse!("holds vector features; burn them onto the scene's grid with gdal_rasterize")
                }
                start if start.starts_with(npy::MAGIC) => open_npy(Npy::open(bytes)?, volume)?,
                _ => open_photo(Photo::decode(&bytes)?)?,
            };
            description.check_limits()?;
            sidecar::apply(path, &mut description);
            let mask = sidecar::beside(path, "msk")
                .filter(|_| !volume)
                .map(|mask| Self::open(&mask, false, false).map(Box::new));
            let mask =
                mask.transpose().map_err(|error| Cause::Unsuitable(format!("its mask cannot be read: {error}")))?;
            if mask.as_ref().is_some_and(|mask| mask.description.size != description.size) {
                refuse!("the .msk file beside it has another size");
            }
            Ok(Self { path: path.into(), description, source, volume, mask })
        })
    }

    /// Refuses an array whose bands seem to come first, as rasterio and PyTorch order them.
    pub fn check_axes(&self) -> Result<(), Error> {
        let Source::Npy(Npy { layout, .. }) = &self.source else { return Ok(()) };
        match layout.shape[..] {
            [first, .., rows, bands] if self.description.bands > 16 && 4 * first <= rows.min(bands) => {
                Err(Cause::Ambiguous(format!(
                    "has shape {:?}, but bands must be the last axis and depth needs --volume; \
                     if it has {bands} bands, pass --bands 1-{bands}",
                    layout.shape
                ))
                .at(&self.path))
            }
            _ => Ok(()),
        }
    }

    /// Whether a TIFF's alpha band is mostly neither clear nor opaque. GDAL tags any fourth 8-bit band as alpha.
    pub fn alpha_looks_like_data(&self) -> Result<bool, Error> {
        let Description { alpha: Some(alpha), size: [_, rows, _], .. } = self.description else { return Ok(false) };
        let Source::Tiff(_) = self.source else { return Ok(false) };
        let row = self.read_own(rows / 2..rows / 2 + 1)?.0.to_f64();
        let alphas = row.index_axis(Axis(3), alpha);
        let opaque = alphas.fold(0.0, |most, &value| value.max(most));
        let shown = alphas.iter().filter(|&&value| value > 0.0);
        Ok(2 * shown.clone().filter(|&&value| value < opaque).count() > shown.count())
    }

    /// Some rows of every plane as (planes, rows, columns, bands), and the file's own mask of them, if it has one.
    pub fn read(&self, rows: Range<usize>) -> Result<(Array<'_>, Option<Vec<bool>>), Error> {
        let (values, mut valid) = self.read_own(rows.clone())?;
        if let Some(mask) = &self.mask {
            narrow(&mut valid, &mask.read_own(rows)?.0);
        }
        Ok((values, valid))
    }

    fn read_own(&self, rows: Range<usize>) -> Result<(Array<'_>, Option<Vec<bool>>), Error> {
        at(&self.path, || match &self.source {
            Source::Tiff(tiff) => tiff.read(&self.description, rows),
            Source::Decoded(array) => Ok((array.part(1, rows), None)),
            Source::Npy(npy) => {
                let array = if self.volume { npy.read(1, rows)? } else { npy.read(0, rows)?.with_axis(0) };
                Ok((if array.shape().len() == 3 { array.with_axis(3) } else { array }, None))
            }
        })
    }
}

/// Clears `valid` where any band of `mask` is 0.
pub(super) fn narrow(valid: &mut Option<Vec<bool>>, mask: &Array) {
    let valid = valid.get_or_insert_with(|| vec![true; mask.shape()[..3].iter().product()]);
    typed!(mask, |mask| valid
        .iter_mut()
        .zip(mask.rows())
        .for_each(|(valid, marks)| *valid &= marks.iter().all(|mark| mark.wide() != 0.0)));
}

fn open_npy(npy: Npy, volume: bool) -> Result<(Description, Source), Cause> {
    let shape = match (volume, &npy.layout.shape[..]) {
        (false, &[rows, columns]) => [1, rows, columns, 1],
        (false, &[rows, columns, bands]) => [1, rows, columns, bands],
        (true, &[planes, rows, columns]) => [planes, rows, columns, 1],
        (true, &[planes, rows, columns, bands]) => [planes, rows, columns, bands],
        (_, shape) => {
            refuse!("has shape {shape:?}; a picture is (rows, columns[, bands]), and with --volume depth comes first")
        }
    };
    Ok((Description::plain(shape, npy.layout.number_type), Source::Npy(npy)))
}

fn open_photo(Photo { image, profile }: Photo) -> Result<(Description, Source), Cause> {
    fn array<T: Number>(shape: [usize; 4], values: Vec<T>) -> Result<Array<'static>, Cause> {
        Ok(ArrayD::from_shape_vec(&shape[..], values).map_err(Cause::damaged)?.into())
    }
    let (colour, bands) = (image.color(), usize::from(image.color().channel_count()));
    let shape = [1, image.height() as usize, image.width() as usize, bands];
    let array = match image {
        DynamicImage::ImageLuma16(image) => array(shape, image.into_raw()),
        DynamicImage::ImageLumaA16(image) => array(shape, image.into_raw()),
        DynamicImage::ImageRgb16(image) => array(shape, image.into_raw()),
        DynamicImage::ImageRgba16(image) => array(shape, image.into_raw()),
        image => array(shape, image.into_bytes()),
    }?;
    let alpha = colour.has_alpha().then_some(bands - 1);
    Ok((Description { alpha, profile, ..Description::plain(shape, array.number_type()) }, Source::Decoded(array)))
}
