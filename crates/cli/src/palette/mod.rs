//! `vqseg palette`: a codebook of colours, as an indexed PNG.

mod choose;
mod dither;
mod histogram;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};
use vqseg_io::bitmap::write_indexed;
use vqseg_io::raster::read_bitmap;

use self::histogram::Histogram;
use crate::Context;
use crate::codebook::Training;
use crate::console::{Phase, Summary, counted, printable, short};
use crate::usage::{ending_among, usage};

/// Red, green, blue and alpha.
type Colour = [u8; 4];

const EXAMPLES: &str = "Examples:
  vqseg palette photo.png -k 64 -o small.png
  vqseg palette *.png --dither -o folder";

/// Reduce pictures to a palette, as indexed PNG
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// PNG, JPEG, PNM or TIFF. Each gets a palette of its own
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// A .png file for each image, or one existing folder
    #[arg(short, long, required = true, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// The most colours
    #[arg(short = 'k', long, value_name = "M", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..=256))]
    size: u16,
    /// Spread each pixel's error to its neighbours, which hides bands in gradients
    #[arg(long)]
    dither: bool,
    #[command(flatten)]
    training: Training,
}

pub fn run(args: &Args, context: &Context) -> Result<Summary> {
    let targets: Vec<PathBuf> = match &args.output[..] {
        [folder] if folder.is_dir() => args
            .images
            .iter()
            .map(|image| folder.join(image.file_name().unwrap_or_default()).with_extension("png"))
            .collect(),
        files if files.len() == args.images.len() => files.to_vec(),
        _ => return Err(usage("-o needs an existing folder, or must be given once for each image")),
    };
    targets.iter().try_for_each(|target| ending_among(target, &["png"]).map(drop))?;
    context.outputs.check(&targets, &args.images)?;
    let progress = context.console.progress("Choosing colours");
    let (mut lines, mut files) = (Vec::new(), Vec::<Value>::new());
    for (image, target) in args.images.iter().zip(&targets) {
        let (size, mse) = reduce(args, image, target, context)?;
        lines.push(format!(
            "{}: {}, MSE {}",
            printable(&target.display().to_string()),
            counted(size, "colour"),
            short(mse)
        ));
        files.push(json!({ "output": target.to_string_lossy(), "size": size, "mse": mse }));
        let _ = progress(files.len() as f64 / targets.len() as f64);
    }
    let mut json = if let [only] = &files[..] { only.clone() } else { json!({}) };
    json["files"] = files.into();
    Ok(Summary { text: lines.join("\n"), json })
}

/// Returns the number of colours and the mean squared error of what was written.
fn reduce(args: &Args, image: &Path, target: &Path, Context { console, outputs }: &Context) -> Result<(usize, f64)> {
    let bitmap = console.timed(Phase::Read, || read_bitmap(image, |notice| console.notice(notice)))?;
    let (palette, indices, error) = console.timed(Phase::Compute, || -> Result<_> {
        let histogram = Histogram::of(&bitmap);
        let (palette, nearest) = choose::palette(&histogram, &args.training.settings(args.size.into()))?;
        let mut indices: Vec<u8> = histogram.pixels.iter().map(|&colour| nearest[colour as usize]).collect();
        if args.dither && histogram.colours.len() > palette.len() {
            dither::diffuse(&histogram, bitmap.columns, &palette, &mut indices)?;
        }
        let squared = |(&colour, &index): (&u32, &u8)| -> u64 {
            let (old, new) = (histogram.colours[colour as usize], palette[usize::from(index)]);
            (0..4).map(|channel| u64::from(old[channel].abs_diff(new[channel])).pow(2)).sum()
        };
        let error: u64 = histogram.pixels.iter().zip(&indices).map(squared).sum();
        Ok((palette, indices, error))
    })?;
    console.timed(Phase::Write, || {
        outputs.write(target, |path| write_indexed(path, &bitmap, image, &palette, &indices))
    })?;
    Ok((palette.len(), error as f64 / (indices.len() * bitmap.channels.max(3)) as f64))
}
