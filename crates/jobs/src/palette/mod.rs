//! A codebook of colours, as an indexed PNG.

mod choose;
mod colour;
mod dither;
mod histogram;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use vqseg_io::Notice;
use vqseg_io::bitmap::{Bitmap, write_indexed};
pub use vqseg_io::palette::MAX_SIZE;
use vqseg_io::palette::{parse_colour, read_palette};
use vqseg_io::raster::read_bitmap;

pub use self::colour::Colour;
use self::colour::{seen, squared_distance};
use self::histogram::{Counts, Histogram};
use crate::error::ending_among;
use crate::names::{has_name, make_folders, named_after};
use crate::values::positive;
use crate::{Context, Error, Phase, Result, Training};

/// How many pixels' errors one task sums. The number is fixed, so that the thread count changes nothing.
const PIECE: usize = 1 << 16;

/// Which pictures to reduce, and how.
#[derive(Debug, Clone, PartialEq, clap::Args)]
pub struct Options {
    /// PNG, JPEG, PNM or TIFF.
    #[arg(required = true, value_name = "IMAGE")]
    pub images: Vec<PathBuf>,
    /// A .png file for each image, one name with {name} in it, or one existing folder.
    #[arg(short, long = "output", required = true, value_name = "FILE")]
    pub outputs: Vec<PathBuf>,
    /// The most colours.
    #[arg(short = 'k', long, value_name = "M", default_value_t = MAX_SIZE, value_parser = positive)]
    pub size: usize,
    /// Spread each pixel's error to its neighbours, which hides bands in gradients.
    #[arg(long)]
    pub dither: bool,
    /// Make one palette for all the images.
    #[arg(long)]
    pub shared: bool,
    /// Use this palette: a picture, or a text with a colour a line (.hex, .gpl).
    #[arg(long = "use", value_name = "FILE", conflicts_with_all = ["size", "shared", "keep"])]
    pub palette: Option<PathBuf>,
    /// Colours that the palette must hold, such as FFFFFF,1A2B3C.
    #[arg(long, value_name = "RRGGBB", value_delimiter = ',', value_parser = colour)]
    pub keep: Vec<Colour>,
    /// How the colours are chosen.
    #[command(flatten)]
    pub training: Training,
}

fn colour(text: &str) -> Result<Colour, &'static str> {
    parse_colour(text).ok_or("must be six or eight hexadecimal digits, such as 1A2B3C")
}

impl Default for Options {
    fn default() -> Self {
        let (images, outputs, palette, keep, training) = Default::default();
        Self { images, outputs, size: MAX_SIZE, dither: false, shared: false, palette, keep, training }
    }
}

/// A picture in few colours.
#[derive(Debug, Clone, PartialEq)]
pub struct Indexed {
    /// The colours. Unless the palette was given, the opaque ones are last.
    pub palette: Vec<Colour>,
    /// Each pixel's place in the palette, in raster order.
    pub indices: Vec<u8>,
    /// The mean squared error of red, green and blue, as they show on black and on white.
    pub mse: f64,
}

/// What was written for one picture.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// The file that was written.
    pub output: PathBuf,
    /// The number of colours in the file.
    pub size: usize,
    /// The mean squared error of red, green and blue, as they show on black and on white.
    pub mse: f64,
}

/// Reduces each picture, and writes it.
pub fn run(options: &Options, context: &Context) -> Result<Vec<Summary>> {
    let in_folder =
        |folder: &PathBuf, image: &PathBuf| folder.join(image.file_name().unwrap_or_default()).with_extension("png");
    let targets: Vec<PathBuf> = match &options.outputs[..] {
        [folder] if folder.is_dir() => options.images.iter().map(|image| in_folder(folder, image)).collect(),
        [pattern] if has_name(pattern) => options.images.iter().map(|image| named_after(pattern, image)).collect(),
        files if files.len() == options.images.len() => files.to_vec(),
        _ => return Err(Error::option("output", "needs an existing folder, or must be given once for each image")),
    };
    targets.iter().try_for_each(|target| ending_among(target, &["png"]).map(drop))?;
    if matches!(&options.outputs[..], [pattern] if has_name(pattern)) {
        make_folders(&targets)?;
    }
    context.outputs.check(&targets, options.images.iter().chain(&options.palette))?;
    let palette = common_palette(options, context)?;
    let progress = context.progress("Choosing colours");
    let mut summaries = Vec::new();
    context.deliver(|| {
        for (image, target) in options.images.iter().zip(&targets) {
            if progress(summaries.len() as f64 / targets.len() as f64).is_break() {
                return Err(vq_core::Error::Interrupted.into());
            }
            let bitmap = context.timed(Phase::Read, || read_bitmap(image, |notice| context.notice(notice)))?;
            let reduced = context.timed(Phase::Compute, || match &palette {
                Some(palette) => apply(&bitmap, palette, options.dither),
                None => reduce(&bitmap, options),
            });
            let Indexed { palette, indices, mse } = reduced.map_err(|error| error.at(image))?;
            let mut bytes = 0;
            let write = |path: &Path| {
                write_indexed(path, &bitmap, image, &palette, &indices)?;
                bytes = path.metadata()?.len();
                Ok(())
            };
            context.timed(Phase::Write, || context.outputs.write(target, write))?;
            let before = image.metadata().map(|file| file.len());
            if let Ok(before) = before
                && bytes > before
            {
                let text = format!("is larger than its input: {bytes} bytes against {before}");
                context.notice(Notice::new(text).at(target));
            }
            summaries.push(Summary { output: target.clone(), size: palette.len(), mse });
        }
        Ok(summaries)
    })
}

/// The palette for all the pictures, or `None` if each picture gets its own.
fn common_palette(options: &Options, context: &Context) -> Result<Option<Vec<Colour>>> {
    match &options.palette {
        Some(_) if !options.keep.is_empty() => Err(Error::option("keep", "does not apply to a given palette")),
        Some(path) => Ok(Some(read_palette(path)?)),
        None if options.shared => {
            let read = |image: &PathBuf| histogram(&context.timed(Phase::Read, || read_bitmap(image, |_| ()))?);
            let all = Counts::sum(options.images.iter().map(read))?;
            context.timed(Phase::Compute, || choose(&all, options)).map(Some)
        }
        None => Ok(None),
    }
}

/// Reduces a picture in memory to a palette of its own. The options' files play no part.
pub fn reduce(bitmap: &Bitmap, options: &Options) -> Result<Indexed> {
    let histogram = histogram(bitmap)?;
    indexed(&histogram, bitmap.columns, choose(&histogram.all, options)?, options.dither)
}

/// Chooses one palette for several pictures in memory.
pub fn shared(bitmaps: &[Bitmap], options: &Options) -> Result<Vec<Colour>> {
    choose(&Counts::sum(bitmaps.iter().map(histogram))?, options)
}

/// Reduces a picture in memory to a given palette.
pub fn apply(bitmap: &Bitmap, palette: &[Colour], dither: bool) -> Result<Indexed> {
    check_size(palette.len())?;
    indexed(&histogram(bitmap)?, bitmap.columns, palette.to_vec(), dither)
}

fn check_size(size: usize) -> Result<()> {
    if (1..=MAX_SIZE).contains(&size) {
        Ok(())
    } else {
        Err(Error::option("size", format!("must be from 1 to {MAX_SIZE}")))
    }
}

fn choose(all: &Counts, options: &Options) -> Result<Vec<Colour>> {
    check_size(options.size)?;
    choose::palette(all, &options.training.settings(options.size), &options.keep)
}

fn histogram(bitmap: &Bitmap) -> Result<Histogram> {
    let values = bitmap.rows * bitmap.columns * bitmap.channels;
    if ![1, 3, 4].contains(&bitmap.channels) || values == 0 || values != bitmap.values.len() {
        return Err(Error::unsuitable("a grey, RGB or RGBA picture of at least one pixel is needed"));
    }
    Ok(Histogram::of(bitmap))
}

/// Maps each pixel to an entry of the palette, and measures the error.
fn indexed(histogram: &Histogram, columns: usize, palette: Vec<Colour>, dither: bool) -> Result<Indexed> {
    let Histogram { all, pixels } = histogram;
    let nearest = choose::nearest_entries(all, &palette)?;
    let entries: Vec<_> = palette.iter().map(|&entry| seen(entry)).collect();
    let error = |colour: Colour, index: u8| f64::from(squared_distance(seen(colour), entries[usize::from(index)]));
    let mut total: f64 = all
        .colours
        .iter()
        .zip(&nearest)
        .zip(&all.counts)
        .map(|((&colour, &index), count)| count * error(colour, index))
        .sum();
    let indices = if dither && total > 0.0 {
        let indices = dither::diffuse(histogram, columns, &palette, &nearest);
        let of_piece = |(pixels, indices): (&[u32], &[u8])| -> f64 {
            pixels.iter().zip(indices).map(|(&pixel, &index)| error(all.colours[pixel as usize], index)).sum()
        };
        let pieces: Vec<f64> = pixels.par_chunks(PIECE).zip(indices.par_chunks(PIECE)).map(of_piece).collect();
        total = pieces.iter().sum();
        indices
    } else {
        pixels.iter().map(|&pixel| nearest[pixel as usize]).collect()
    };
    Ok(Indexed { mse: total / (3 * indices.len()) as f64, palette, indices })
}
