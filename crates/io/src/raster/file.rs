//! One raster of any kind: a file, what GDAL made of one, or an array.

use std::path::{Path, PathBuf};

use seg_core::{Shape, Window};

use super::cover::{assembled, covered};
use super::{Band, Description, Layout, Patch, PlaneAxis, Source, photo, sidecar};
use crate::error::{at, doubt, refuse};
use crate::gdal::Scratch;
use crate::mapped::map;
use crate::npy::{self, Npy};
use crate::{Cause, Error, Remedy, extension};

enum Pixels<'a> {
    #[cfg(feature = "tiff")]
    Tiff(Box<super::tiff::Tiff>),
    Npy(Npy),
    Decoded(Patch<'static>),
    /// The part that GDAL converted, with the row and column of its first pixel. The rest is missing.
    Converted {
        part: Box<Raster<'a>>,
        corner: [isize; 2],
        _scratch: Scratch,
    },
    Held(&'a dyn Source),
}

/// An open raster: its description, and the way to its pixels.
pub struct Raster<'a> {
    /// The file, or what messages call an array.
    pub path: PathBuf,
    /// What the raster says of itself.
    pub description: Description,
    pixels: Pixels<'a>,
    /// A mask in a file of its own.
    mask: Option<Box<Self>>,
}

impl<'a> Raster<'a> {
    /// An array, or any other source, on this grid. Bands beyond those that are described say nothing of themselves.
    pub fn held(name: &Path, source: &'a dyn Source, layout: Layout, mut bands: Vec<Band>) -> Self {
        bands.resize(source.bands(), Band::default());
        let mut description = Description::new(Layout { size: source.size(), ..layout }, bands, source.number_type());
        description.block_rows = source.block_rows();
        Self { path: name.into(), description, pixels: Pixels::Held(source), mask: None }
    }

    /// A raster of `size` rows and columns, of which GDAL converted the part that starts at `corner`.
    pub(super) fn of_conversion(
        path: &Path,
        scratch: Scratch,
        corner: [usize; 2],
        size: [usize; 2],
    ) -> Result<Self, Error> {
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

    /// Opens a file that needs no GDAL. The format is told by the contents.
    pub(super) fn open_natively(path: &Path, volume: bool) -> Result<Self, Error> {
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
            description.layout.planes = volume.then_some(description.layout.planes.unwrap_or(PlaneAxis::Depth));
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

    /// Whether the raster is a PNG, JPEG or PNM.
    pub fn is_photo(&self) -> bool {
        matches!(self.pixels, Pixels::Decoded(_))
    }

    /// Whether the raster is a caller's array, and no file.
    pub fn is_held(&self) -> bool {
        matches!(self.pixels, Pixels::Held(_))
    }

    /// The shape of an `.npy` file, whose axes have no names.
    pub fn bare_shape(&self) -> Option<&[usize]> {
        if let Pixels::Npy(npy) = &self.pixels { Some(&npy.layout.shape) } else { None }
    }

    /// The window that can be read. It is the whole raster, unless GDAL converted only a part.
    pub fn readable(&self) -> Window {
        let whole = Shape::from(self.description.layout.size).whole();
        match &self.pixels {
            Pixels::Converted { part, corner, .. } => {
                covered(*corner, part.description.layout.size, &whole).map_or(whole, |[place, _]| place)
            }
            _ => whole,
        }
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

    /// Reads all the bands as they are stored, with the file's own masks applied.
    pub fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let mut patch = at(&self.path, || match &self.pixels {
            #[cfg(feature = "tiff")]
            Pixels::Tiff(tiff) => tiff.read(window),
            Pixels::Decoded(patch) => Ok(patch.window(window)),
            Pixels::Held(source) => source.read(window).map_err(|error| error.cause),
            Pixels::Converted { part, corner, .. } => {
                let read = |[place, own]: [Window; 2]| {
                    part.read(&own).map(|patch| (place, patch)).map_err(|error| error.cause)
                };
                match covered(*corner, part.description.layout.size, window).map(read).transpose()? {
                    Some((place, patch)) if place == *window => Ok(patch),
                    some => Ok(assembled(
                        window,
                        self.description.number_type,
                        self.description.bands.len(),
                        some.as_slice(),
                    )),
                }
            }
            Pixels::Npy(npy) => {
                let volume = self.description.layout.is_volume();
                let array = npy.read(&window[usize::from(!volume)..])?;
                let array = if volume { array } else { array.with_axis(0) };
                Patch::new(if array.shape().len() == 3 { array.with_axis(3) } else { array })
            }
        })?;
        if let Some(mask) = &self.mask {
            let marks = mask.read(window)?;
            patch.narrow(marks.test(|mark| (0..mask.description.bands.len()).all(|band| mark(band) != 0.0)));
        }
        Ok(patch)
    }
}

fn open_npy<'a>(npy: Npy, volume: bool) -> Result<(Description, Pixels<'a>), Cause> {
    let shape = match (volume, &npy.layout.shape[..]) {
        (false, &[rows, columns]) => [1, rows, columns, 1],
        (false, &[rows, columns, bands]) => [1, rows, columns, bands],
        (true, &[planes, rows, columns]) => [planes, rows, columns, 1],
        (true, &[planes, rows, columns, bands]) => [planes, rows, columns, bands],
        (false, shape @ [_, _, _, _]) => {
            doubt!(Remedy::VOLUME, "has shape {shape:?}, but a picture is (rows, columns[, bands])")
        }
        (_, shape) => {
            refuse!("has shape {shape:?}; a picture is (rows, columns[, bands]), and in a volume depth comes first")
        }
    };
    Ok((Description::plain(shape, npy.layout.number_type)?, Pixels::Npy(npy)))
}
