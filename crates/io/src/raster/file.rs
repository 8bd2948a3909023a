//! One raster file of any format.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use seg_core::{Shape, Window};

use super::description::Description;
use super::mosaic::{assembled, covered};
use super::{Area, PICTURE_ENDINGS, Patch, Source, foreign, photo, sidecar};
use crate::error::{at, doubt, refuse};
use crate::gdal::{self, Scratch};
use crate::mapped::map;
use crate::npy::{self, Npy};
use crate::{Cause, Error, Remedy, extension};

enum Pixels {
    #[cfg(feature = "tiff")]
    Tiff(Box<super::tiff::Tiff>),
    Npy(Npy),
    Decoded(Patch<'static>),
    /// The part that GDAL converted, with the row and column of its first pixel. The rest is missing.
    Converted {
        part: Box<RasterFile>,
        corner: [isize; 2],
        _scratch: Scratch,
    },
}

pub(super) struct RasterFile {
    pub path: PathBuf,
    pub description: Description,
    pixels: Pixels,
    /// A mask in a file of its own.
    mask: Option<Box<RasterFile>>,
}

impl RasterFile {
    /// Each path's raster, or the several that it holds.
    pub fn open_all(paths: &[impl AsRef<Path> + Sync], volume: bool, area: Option<Area>) -> Result<Vec<Self>, Error> {
        let open = |path: &Path| {
            let is_ours = |ending: &str| ending == "npy" || (ending != "jp2" && PICTURE_ENDINGS.contains(&ending));
            if gdal::is_special_name(path) || (path.is_dir() && !extension(path).is_empty()) {
                return foreign::open(path, area);
            }
            match Self::open_natively(path, volume) {
                // GDAL knows more compressions of TIFF, but no more of a picture that is not what its name says.
                Err(Error { cause: Cause::Foreign(reason), .. })
                    if reason != photo::UNKNOWN || !is_ours(&extension(path)) =>
                {
                    foreign::open(path, area)
                }
                other => Ok(vec![other?]),
            }
        };
        // In order, so that the first file's error is the one reported.
        let opened: Vec<_> = paths.par_iter().map(|path| open(path.as_ref())).collect();
        Ok(opened.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// A path that must hold one raster.
    pub fn open(path: &Path, volume: bool, area: Option<Area>) -> Result<Self, Error> {
        match <[Self; 1]>::try_from(Self::open_all(&[path], volume, area)?) {
            Ok([only]) => Ok(only),
            Err(all) => at(path, || refuse!("holds several rasters; name one, as in '{}'", all[0].path.display())),
        }
    }

    /// A raster with so many rows and columns, of which GDAL converted the part that starts at `corner`.
    pub fn of_conversion(path: &Path, scratch: Scratch, corner: [usize; 2], size: [usize; 2]) -> Result<Self, Error> {
        let mut part = Self::open_natively(&scratch.path, false).map_err(|error| error.cause.at(path))?;
        part.path = path.into();
        let corner = corner.map(|at| at as isize);
        let mut description = part.description.clone();
        description.layout.size = [1, size[0], size[1]];
        description.layout.georeference = match &part.description.layout.georeference {
            placed if placed.is_placed() => placed.moved(corner.map(|at| -at)),
            other => other.clone(),
        };
        let pixels = Pixels::Converted { part: part.into(), corner, _scratch: scratch };
        Ok(Self { path: path.into(), description, pixels, mask: None })
    }

    /// The format is told by the contents.
    fn open_natively(path: &Path, volume: bool) -> Result<Self, Error> {
        at(path, || {
            let bytes = map(path)?;
            let is_png = bytes.starts_with(b"\x89PNG");
            let (mut description, pixels) = match &bytes[..] {
                #[cfg(feature = "tiff")]
                [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => {
                    let (description, tiff) = super::tiff::Tiff::open(path, volume)?;
                    (description, Pixels::Tiff(tiff.into()))
                }
                _ if crate::shapes::is_vector(path) && extension(path) != "gpkg" && extension(path) != "zip" => {
                    refuse!("holds vector features, where a raster is needed")
                }
                start if start.starts_with(npy::MAGIC) => open_npy(Npy::open(bytes)?, volume)?,
                _ => photo::decode(&bytes).map(|(description, patch)| (description, Pixels::Decoded(patch)))?,
            };
            description.layout.volume = volume;
            sidecar::apply(path, &mut description, is_png);
            let mask = sidecar::beside(path, "msk").map(|mask| Self::open_natively(&mask, false).map(Box::new));
            let mask =
                mask.transpose().map_err(|error| Cause::Unsuitable(format!("its mask cannot be read: {error}")))?;
            if mask.as_ref().is_some_and(|mask| mask.description.layout.size != description.layout.size) {
                refuse!("the .msk file beside it has another size");
            }
            Ok(Self { path: path.into(), description, pixels, mask })
        })
    }

    pub fn is_photo(&self) -> bool {
        matches!(self.pixels, Pixels::Decoded(_))
    }

    /// Turns a photo as a viewer does. One that is placed on a map stays as it is, as in GDAL, and so does a TIFF.
    pub fn turn_upright(&mut self) -> Result<(), Error> {
        let Description { layout, appearance, .. } = &self.description;
        if self.is_photo() && appearance.orientation > 1 && !layout.georeference.is_placed() {
            let turned = photo::upright(&self.read(&Shape::from(layout.size).whole())?, appearance.orientation);
            self.description.layout.size = turned.size();
            self.description.appearance.orientation = 0;
            self.pixels = Pixels::Decoded(turned);
            self.mask = None;
        }
        Ok(())
    }

    /// Refuses an array whose bands seem to come first.
    pub fn check_axes(&self) -> Result<(), Error> {
        match &self.pixels {
            Pixels::Npy(npy) if self.description.bands > 1 => at(&self.path, || check_band_axis(&npy.layout.shape)),
            _ => Ok(()),
        }
    }

    /// Whether the alpha band is mostly neither clear nor opaque. GDAL tags any fourth 8-bit band as alpha.
    pub fn alpha_looks_like_data(&self) -> Result<bool, Error> {
        /// So many rows are looked at, in each of a few places until some are not clear.
        const ROWS: usize = 16;
        if let Pixels::Converted { part, .. } = &self.pixels {
            return part.alpha_looks_like_data();
        }
        let Some(alpha) = self.description.alpha else { return Ok(false) };
        let [planes, rows, columns] = self.description.layout.size;
        for first in [4, 2, 6, 0, 7].map(|eighths| rows * eighths / 8) {
            let patch = self.read(&[planes / 2..planes / 2 + 1, first..rows.min(first + ROWS), 0..columns])?;
            let alphas = patch.values.part(3, alpha..alpha + 1).to_f64();
            let opaque = alphas.fold(0.0, |most, &value| value.max(most));
            let shown = alphas.iter().filter(|&&value| value > 0.0);
            if opaque > 0.0 {
                return Ok(2 * shown.clone().filter(|&&value| value < opaque).count() > shown.count());
            }
        }
        Ok(false)
    }

    /// All its bands as they are stored, with the file's own masks applied.
    pub fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let mut patch = at(&self.path, || match &self.pixels {
            #[cfg(feature = "tiff")]
            Pixels::Tiff(tiff) => tiff.read(window),
            Pixels::Decoded(patch) => Ok(patch.window(window)),
            Pixels::Converted { part, corner, .. } => {
                let read = |[place, own]: [Window; 2]| {
                    part.read(&own).map(|patch| (place, patch)).map_err(|error| error.cause)
                };
                match covered(*corner, part.description.layout.size, window).map(read).transpose()? {
                    Some((place, patch)) if place == *window => Ok(patch),
                    some => {
                        Ok(assembled(window, self.description.number_type, self.description.bands, some.as_slice()))
                    }
                }
            }
            Pixels::Npy(npy) => {
                let volume = self.description.layout.volume;
                let array = npy.read(&window[usize::from(!volume)..])?;
                let array = if volume { array } else { array.with_axis(0) };
                Patch::new(if array.shape().len() == 3 { array.with_axis(3) } else { array })
            }
        })?;
        if let Some(mask) = &self.mask {
            let marks = mask.read(window)?;
            patch.narrow(marks.test(|mark| (0..mask.description.bands).all(|band| mark(band) != 0.0)));
        }
        Ok(patch)
    }
}

/// Refuses an array with its bands last if they rather seem to come first, as rasterio and PyTorch order them.
pub fn check_band_axis(shape: &[usize]) -> Result<(), Cause> {
    /// More bands than this are rare, and so is a picture whose first side is far shorter than its bands are many.
    const USUAL_BANDS: usize = 16;
    match *shape {
        [first, .., rows, bands] if bands > USUAL_BANDS && 4 * first <= rows.min(bands) => {
            doubt!(Remedy::BandAxis(bands), "has shape {shape:?}, but bands must be the last axis")
        }
        _ => Ok(()),
    }
}

fn open_npy(npy: Npy, volume: bool) -> Result<(Description, Pixels), Cause> {
    let shape = match (volume, &npy.layout.shape[..]) {
        (false, &[rows, columns]) => [1, rows, columns, 1],
        (false, &[rows, columns, bands]) => [1, rows, columns, bands],
        (true, &[planes, rows, columns]) => [planes, rows, columns, 1],
        (true, &[planes, rows, columns, bands]) => [planes, rows, columns, bands],
        (false, shape @ [_, _, _, _]) => {
            doubt!(Remedy::Volume, "has shape {shape:?}, but a picture is (rows, columns[, bands])")
        }
        (_, shape) => {
            refuse!("has shape {shape:?}; a picture is (rows, columns[, bands]), and in a volume depth comes first")
        }
    };
    Ok((Description::plain(shape, npy.layout.number_type)?, Pixels::Npy(npy)))
}
