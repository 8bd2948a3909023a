//! Palettes, for Python.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray3};
use pyo3::prelude::*;
use vqseg_io::bitmap::Bitmap;
use vqseg_io::palette::parse_colour;
use vqseg_jobs::palette::{Colour, Options, apply, reduce, shared};

use crate::codebooks::{self, Table};
use crate::error::{Result, invalid};
use crate::pool::run;

type Indices<'py> = Bound<'py, PyArray1<u8>>;

/// One palette as (colours, RGBA), and for each picture each pixel's place in it.
#[pyfunction]
pub fn palette<'py>(
    py: Python<'py>,
    images: Vec<PyReadonlyArray3<u8>>,
    options: codebooks::Options,
    dither: bool,
    keep: Vec<String>,
    given: Option<Vec<String>>,
) -> Result<(Table<'py, u8>, Vec<Indices<'py>>)> {
    let bitmap = |image: &PyReadonlyArray3<u8>| {
        let (rows, columns, channels) = image.as_array().dim();
        Ok(Bitmap { columns, rows, channels, values: image.as_slice()?.into(), profile: None })
    };
    let bitmaps = images.iter().map(bitmap).collect::<Result<Vec<_>>>()?;
    let given = given.as_deref().map(colours).transpose()?;
    let options = Options {
        size: options.size,
        dither,
        keep: colours(&keep)?,
        training: options.training()?,
        ..Options::default()
    };
    let reduced = run(py, |_, _| {
        let palette = match (given, &bitmaps[..]) {
            (None, [only]) => return Ok(vec![reduce(only, &options)?]),
            (given, _) => given.map_or_else(|| shared(&bitmaps, &options), Ok)?,
        };
        bitmaps.iter().map(|bitmap| Ok(apply(bitmap, &palette, dither)?)).collect()
    })?;
    let palette = ndarray::arr2(reduced.first().map_or(&[][..], |first| &first.palette)).into_pyarray(py);
    Ok((palette, reduced.into_iter().map(|picture| picture.indices.into_pyarray(py)).collect()))
}

fn colours(texts: &[String]) -> Result<Vec<Colour>> {
    let colour =
        |text: &String| parse_colour(text).ok_or_else(|| invalid(format!("{text:?} is no colour such as '1A2B3C'")));
    texts.iter().map(colour).collect()
}
