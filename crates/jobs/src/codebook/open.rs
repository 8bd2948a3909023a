//! Deciding what each input of a codebook is, and opening it.

use std::path::{Path, PathBuf};

use seg_core::Shape;
use vqseg_io::gdal::Resampling;
use vqseg_io::raster::{Source, is_raster};
use vqseg_io::shapes::{self, Burned, Paint};
use vqseg_io::vectors::{ARRAY_ENDINGS, VectorFile};
use vqseg_io::{Cause, Remedy, extension};

use super::input::{Blocks, Input};
use super::options::{Combine, VectorOptions};
use super::table::{self, TableOptions};
use crate::scene::{Opener, Reading};
use crate::{Context, Error, Result};

/// Opens the set of vectors with this index.
pub(super) fn open(options: &VectorOptions, index: usize, context: &Context) -> Result<Input> {
    if options.combine == Some(Combine::Bands) {
        return open_picture(options, &options.inputs, context);
    }
    let path = &options.inputs[index];
    let ending = extension(path);
    let of_pictures = first_option_of_pictures(options);
    let is_picture = match ending.as_str() {
        "npy" => of_pictures.is_some(),
        "fvecs" | "bvecs" => false,
        _ => is_raster(path),
    };
    if !is_picture {
        if let Some(name) = of_pictures {
            return Err(Error::option(name, "applies only to pictures").at(path));
        }
        let file = open_rows(path, &options.table, context)?;
        if !file.has_many_axes() {
            return Ok(Input::Rows(file));
        }
    }
    open_picture(options, std::slice::from_ref(path), context)
}

/// Opens `.npy`, `.fvecs`, `.bvecs` or, with any other ending, a text table.
pub(super) fn open_rows(path: &Path, options: &TableOptions, context: &Context) -> Result<VectorFile> {
    if !ARRAY_ENDINGS.contains(&extension(path).as_str()) {
        return Ok(VectorFile::of_table(path, table::open(path, options, |notice| context.notice(notice))?));
    }
    if options.columns.is_some() {
        return Err(Error::unsuitable("has no columns to choose from, as a text table has").at(path));
    }
    Ok(VectorFile::open(path)?)
}

fn first_option_of_pictures(options: &VectorOptions) -> Option<&'static str> {
    let Reading { bands, nodata, volume, alpha: _, colors: _ } = &options.reading;
    let given = [
        ("block", options.block.is_some()),
        ("bands", bands.is_some()),
        ("nodata", nodata.is_some()),
        ("volume", *volume == Some(true)),
        ("mask", options.mask.is_some()),
    ];
    given.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
}

fn open_picture(options: &VectorOptions, paths: &[PathBuf], context: &Context) -> Result<Input> {
    if options.table.columns.is_some() {
        return Err(Error::option("columns", "applies only to text tables; a picture has bands").at(&paths[0]));
    }
    if options.reading.is_volume() && options.block.is_some() {
        return Err(Error::option("block", "applies only to flat pictures"));
    }
    let own = context.silent();
    let opener = Opener { arrays: &[], context: &own };
    let (scene, _) = opener.picture(paths, &options.reading, None).map_err(|error| unless_no_picture(error, paths))?;
    let whole = Shape::from(scene.size()).whole();
    let mask: Option<Box<dyn Source>> = match &options.mask {
        Some(path) if shapes::is_vector(path) && !scene.layout().is_volume() => {
            Some(Box::new(Burned::new(&shapes::read(path, &scene.layout().georeference)?, &whole, Paint::Cover)))
        }
        Some(path) => Some(Box::new(opener.layer(path, scene.layout(), &whole, Resampling::Labels)?)),
        None => None,
    };
    // Whoever asks for bands knows that the files are one scene.
    let notices = own.notices().into_iter().filter(|notice| notice.remedy != Some(Remedy::OneByOne));
    notices.for_each(|notice| context.notice(notice));
    let block = options.block.unwrap_or([1, 1]);
    if block[0] > scene.size()[1] || block[1] > scene.size()[2] {
        return Err(Error::unsuitable("is smaller than one block").at(&paths[0]));
    }
    Ok(Input::Picture(Blocks::new(scene, mask, block).into()))
}

/// Says what can be read, where a binary file such as a workbook turned out to be no picture either.
fn unless_no_picture(error: Error, paths: &[PathBuf]) -> Error {
    match error.root() {
        Error::Data(cause @ Cause::Gdal { .. }) if paths.len() == 1 && paths[0].is_file() => {
            let advice = "vectors come from .npy, .fvecs, .bvecs, pictures, or tables saved as CSV";
            Error::unsuitable(format!("is no text table, and {cause}; {advice}")).at(&paths[0])
        }
        _ => error,
    }
}
