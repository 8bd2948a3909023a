//! A codebook of colours, as an indexed PNG.

mod choose;
mod dither;
mod histogram;

use std::path::PathBuf;

use vqseg_io::bitmap::{Bitmap, write_indexed};
use vqseg_io::raster::read_bitmap;

use self::histogram::Histogram;
use crate::error::ending_among;
use crate::{Context, Error, Phase, Result, Training};

/// Red, green, blue and alpha.
pub type Colour = [u8; 4];

/// The most colours of an indexed PNG.
pub const MAX_SIZE: usize = 256;

/// Which pictures to reduce, and how.
#[derive(Debug, Clone)]
pub struct Options {
    /// Each gets a palette of its own.
    pub images: Vec<PathBuf>,
    /// A .png file for each image, or one existing folder.
    pub outputs: Vec<PathBuf>,
    /// The most colours. Default: 256.
    pub size: usize,
    /// Spreads each pixel's error to its neighbours.
    pub dither: bool,
    /// How the colours are chosen.
    pub training: Training,
}

impl Default for Options {
    fn default() -> Self {
        Self { images: Vec::new(), outputs: Vec::new(), size: MAX_SIZE, dither: false, training: Training::default() }
    }
}

/// A picture in few colours.
#[derive(Debug, Clone, PartialEq)]
pub struct Indexed {
    /// The colours, with the opaque ones last.
    pub palette: Vec<Colour>,
    /// Each pixel's place in the palette, in raster order.
    pub indices: Vec<u8>,
    /// The mean squared error of a channel.
    pub mse: f64,
}

/// What was written for one picture.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// The file.
    pub output: PathBuf,
    /// Its number of colours.
    pub size: usize,
    /// The mean squared error of a channel.
    pub mse: f64,
}

/// Reduces each picture, and writes it.
pub fn run(options: &Options, context: &Context) -> Result<Vec<Summary>> {
    let in_folder =
        |folder: &PathBuf, image: &PathBuf| folder.join(image.file_name().unwrap_or_default()).with_extension("png");
    let targets: Vec<PathBuf> = match &options.outputs[..] {
        [folder] if folder.is_dir() => options.images.iter().map(|image| in_folder(folder, image)).collect(),
        files if files.len() == options.images.len() => files.to_vec(),
        _ => return Err(Error::option("output", "needs an existing folder, or must be given once for each image")),
    };
    targets.iter().try_for_each(|target| ending_among(target, &["png"]).map(drop))?;
    context.outputs.check(&targets, &options.images)?;
    let progress = context.progress("Choosing colours");
    let mut summaries = Vec::new();
    context.deliver(|| {
        for (image, target) in options.images.iter().zip(&targets) {
            if progress(summaries.len() as f64 / targets.len() as f64).is_break() {
                return Err(vq_core::Error::Interrupted.into());
            }
            let bitmap = context.timed(Phase::Read, || read_bitmap(image, |notice| context.notice(notice)))?;
            let reduced = context.timed(Phase::Compute, || reduce(&bitmap, options));
            let Indexed { palette, indices, mse } = reduced.map_err(|error| error.at(image))?;
            let write = |path: &_| write_indexed(path, &bitmap, image, &palette, &indices);
            context.timed(Phase::Write, || context.outputs.write(target, write))?;
            summaries.push(Summary { output: target.clone(), size: palette.len(), mse });
        }
        Ok(summaries)
    })
}

/// Reduces a picture in memory. The options' files play no part.
pub fn reduce(bitmap: &Bitmap, options: &Options) -> Result<Indexed> {
    if !(1..=MAX_SIZE).contains(&options.size) {
        return Err(Error::option("size", format!("must be from 1 to {MAX_SIZE}")));
    }
    let values = bitmap.rows * bitmap.columns * bitmap.channels;
    if ![1, 3, 4].contains(&bitmap.channels) || values == 0 || values != bitmap.values.len() {
        return Err(Error::unsuitable("a grey, RGB or RGBA picture of at least one pixel is needed"));
    }
    let histogram = Histogram::of(bitmap);
    let (palette, nearest) = choose::palette(&histogram, &options.training.settings(options.size))?;
    let mut indices: Vec<u8> = histogram.pixels.iter().map(|&colour| nearest[colour as usize]).collect();
    if options.dither && histogram.colours.len() > palette.len() {
        dither::diffuse(&histogram, bitmap.columns, &palette, &mut indices)?;
    }
    let squared = |(&colour, &index): (&u32, &u8)| -> u64 {
        let channels = histogram.colours[colour as usize].into_iter().zip(palette[usize::from(index)]);
        channels.map(|(old, new)| u64::from(old.abs_diff(new)).pow(2)).sum()
    };
    let error: u64 = histogram.pixels.iter().zip(&indices).map(squared).sum();
    let mse = error as f64 / (indices.len() * bitmap.channels.max(3)) as f64;
    Ok(Indexed { palette, indices, mse })
}
