//! Rasters that GDAL decodes. The part that is needed is converted to a TIFF once, and read from there.

use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Layout;
use super::file::RasterFile;
use crate::error::{at, refuse};
use crate::gdal::{self, Info};
use crate::{Cause, Error};

/// Tells which rows and columns of a grid will be read.
pub type Area<'a> = &'a (dyn Fn(&Layout) -> Result<[Range<usize>; 2], Error> + Sync);

/// A container with more rasters than this is no scene.
const MOST_PARTS: usize = 512;

/// The raster itself, or for a container such as NetCDF its largest rasters of one type, which are a scene's bands.
pub(super) fn open(path: &Path, area: Option<Area>) -> Result<Vec<RasterFile>, Error> {
    let info = at(path, || Info::of(path))?;
    let parts = info.parts();
    if parts.is_empty() {
        return Ok(vec![converted(path, &info, area)?]);
    }
    let described = |part: PathBuf| Ok((Info::of(&part)?, part));
    let mut parts: Vec<(Info, PathBuf)> = at(path, || {
        if parts.len() > MOST_PARTS {
            refuse!("holds {} rasters; name those to use, as in '{}'", parts.len(), parts[0].display());
        }
        parts.into_par_iter().map(described).collect::<Result<_, Cause>>()
    })?;
    let kind = |info: &Info| (info.size, info.number_type().to_owned());
    let largest = parts.iter().rev().max_by_key(|(info, _)| info.size[0] * info.size[1]).map(|(info, _)| kind(info));
    parts.retain(|(info, _)| Some(kind(info)) == largest);
    let mut files = parts.par_iter().map(|(info, part)| converted(part, info, area)).collect::<Result<Vec<_>, _>>()?;
    let names: Vec<String> = parts.iter().map(|(_, part)| part.display().to_string()).collect();
    files[0].description.note(format!("the bands are those of {}; name others in that form", names.join(", ")));
    Ok(files)
}

fn converted(path: &Path, info: &Info, area: Option<Area>) -> Result<RasterFile, Error> {
    let [columns, rows] = info.size;
    let wanted = area.map_or(Ok([0..rows, 0..columns]), |area| area(&info.layout()))?;
    // A pixel more all round, since a finer file's box may be rounded otherwise. That also keeps it from being empty.
    let window = [0, 1].map(|axis| {
        let size = [rows, columns][axis];
        wanted[axis].start.min(size).saturating_sub(1)..size.min(wanted[axis].end + 1)
    });
    let scratch = at(path, || gdal::translate(path, info, &window))?;
    RasterFile::of_conversion(path, scratch, window.map(|range| range.start), [rows, columns])
}
