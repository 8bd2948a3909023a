//! The one way to open a raster by its name, whether this crate decodes it or GDAL does.
//!
//! Of what GDAL decodes, the part that is needed is converted to a TIFF once, and read from there.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Layout, Raster};
use crate::error::{at, refuse};
use crate::gdal::{self, Info};
use crate::{Cause, Error, extension};

/// The endings of the files that hold pictures.
pub const PICTURE_ENDINGS: [&str; 11] = ["tif", "tiff", "png", "jpg", "jpeg", "pgm", "ppm", "pbm", "pnm", "pam", "jp2"];
/// The most rasters of a container that are described. Each takes a run of `gdalinfo`, and no scene has more.
const MOST_MEMBERS: usize = 512;

/// Tells which rows and columns of a grid will be read.
pub type Area<'a> = &'a (dyn Fn(&Layout) -> Result<[Range<usize>; 2], Error> + Sync);

/// What a name stands for.
#[allow(clippy::large_enum_variant, reason = "it is taken apart at once")]
pub enum Opened<'a> {
    /// One raster.
    Raster(Raster<'a>),
    /// A container of rasters, such as NetCDF.
    Container(Vec<Member>),
}

/// A raster that GDAL has described, and has not decoded yet.
pub struct Member {
    /// GDAL's name for the raster.
    pub name: PathBuf,
    info: Info,
}

/// Opens a file, an address or one of GDAL's names. With `volume`, pages or an array's first axis are planes. `area`
/// may spare decoding the rest.
pub fn open<'a>(path: &Path, volume: bool, area: Option<Area>) -> Result<Opened<'a>, Error> {
    if !is_for_gdal(path) {
        let ending = extension(path);
        let is_named_as_ours = ending == "npy" || (ending != "jp2" && PICTURE_ENDINGS.contains(&ending.as_str()));
        match Raster::open_natively(path, volume) {
            // GDAL knows more compressions of TIFF, but no more of a picture that is not what its name says.
            Err(Error { cause: Cause::Foreign(_), .. }) => {}
            Err(Error { cause: Cause::UnknownFormat, .. }) if !is_named_as_ours => {}
            native => return native.map(Opened::Raster),
        }
    }
    let whole = at(path, || Member::of(path.into()))?;
    let names = whole.info.parts();
    if names.is_empty() {
        return whole.open(area).map(Opened::Raster);
    }
    at(path, || {
        if names.len() > MOST_MEMBERS {
            refuse!("holds {} rasters; name those to use, as in '{}'", names.len(), names[0].display());
        }
        names.into_par_iter().map(Member::of).collect::<Result<_, _>>().map(Opened::Container)
    })
}

/// Opens a name that must stand for one raster.
pub fn open_one<'a>(path: &Path, volume: bool, area: Option<Area>) -> Result<Raster<'a>, Error> {
    match open(path, volume, area)? {
        Opened::Raster(raster) => Ok(raster),
        Opened::Container(members) => match &members[..] {
            [only] => only.open(area),
            _ => at(path, || refuse!("holds several rasters; name one, as in '{}'", members[0].name.display())),
        },
    }
}

/// Whether only GDAL can open the name: an address, a part of a container, or a folder such as a Zarr store.
fn is_for_gdal(path: &Path) -> bool {
    gdal::is_special_name(path) || (path.is_dir() && !extension(path).is_empty())
}

/// Whether the name, or the start of the file, is that of a raster and cannot be a text table's.
pub fn is_raster(path: &Path) -> bool {
    /// The bytes that are looked at. Every binary header has a zero among them.
    const HEAD: u64 = 1024;
    if is_for_gdal(path) || PICTURE_ENDINGS.contains(&extension(path).as_str()) {
        return true;
    }
    // Looking into a pipe would take its first rows away.
    let mut head = Vec::new();
    let is_read = path.is_file() && File::open(path).and_then(|file| file.take(HEAD).read_to_end(&mut head)).is_ok();
    let is_binary = head.contains(&0) && encoding_rs::Encoding::for_bom(&head).is_none();
    let start = head.trim_ascii_start().to_ascii_lowercase();
    is_read && (is_binary || start.starts_with(b"<vrtdataset") || start.starts_with(b"ncols "))
}

impl Member {
    fn of(name: PathBuf) -> Result<Self, Cause> {
        Ok(Self { info: Info::of(&name)?, name })
    }

    /// The numbers of rows and columns.
    pub fn size(&self) -> [usize; 2] {
        [self.info.size[1], self.info.size[0]]
    }

    /// GDAL's name for a type that holds every band.
    pub fn number_type(&self) -> &str {
        self.info.number_type()
    }

    /// Has GDAL decode the raster, or only the `area` of it.
    pub fn open<'a>(&self, area: Option<Area>) -> Result<Raster<'a>, Error> {
        let size @ [rows, columns] = self.size();
        let wanted = area.map_or(Ok([0..rows, 0..columns]), |area| area(&self.info.layout()))?;
        // A pixel more all round, since a finer file's box may be rounded otherwise. That also keeps it from being empty.
        let window = [0, 1]
            .map(|axis| wanted[axis].start.min(size[axis]).saturating_sub(1)..size[axis].min(wanted[axis].end + 1));
        let scratch = at(&self.name, || gdal::translate(&self.name, &self.info, &window))?;
        Raster::of_conversion(&self.name, scratch, window.map(|range| range.start), size)
    }
}
