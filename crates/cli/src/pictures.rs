//! `vqseg palette`, `vqseg compress` and `vqseg decompress`.

use std::path::PathBuf;

use serde_json::{Value, json};
use vqseg_jobs::io::text::{counted, short};
use vqseg_jobs::{Context, Result, compress, palette};

use crate::codebooks::TrainingArgs;
use crate::console::{Summary, printable};
use crate::guard::Guard;
use crate::values::{block, positive};

const PALETTE_EXAMPLES: &str = "Examples:
  vqseg palette photo.png -k 64 -o small.png
  vqseg palette *.png --shared --keep FFFFFF --dither -o folder";

/// Reduce pictures to a palette, as indexed PNG
#[derive(clap::Args)]
#[command(after_help = PALETTE_EXAMPLES)]
pub struct PaletteArgs {
    /// PNG, JPEG, PNM or TIFF
    #[arg(required = true, value_name = "IMAGE")]
    images: Vec<PathBuf>,
    /// A .png file for each image, one name with {name} in it, or one existing folder
    #[arg(short, long = "output", required = true, value_name = "FILE")]
    outputs: Vec<PathBuf>,
    /// The most colours
    #[arg(short = 'k', long, value_name = "M", default_value_t = palette::MAX_SIZE, value_parser = positive)]
    size: usize,
    /// Spread each pixel's error to its neighbours, which hides bands in gradients
    #[arg(long)]
    dither: bool,
    /// Make one palette for all the images
    #[arg(long)]
    shared: bool,
    /// Use this palette: a picture, or a text with a colour a line (.hex, .gpl)
    #[arg(long = "use", value_name = "FILE", conflicts_with_all = ["size", "shared", "keep"])]
    palette: Option<PathBuf>,
    /// Colours that the palette must hold, such as FFFFFF,1A2B3C
    #[arg(long, value_name = "RRGGBB", value_delimiter = ',', value_parser = colour)]
    keep: Vec<palette::Colour>,
    #[command(flatten)]
    training: TrainingArgs,
}

/// Compress a grey or colour picture with a codebook of its blocks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vqseg compress photo.png -k 512 --block 2x2 -o photo.vq")]
pub struct CompressArgs {
    /// A PNG, JPEG, PNM or TIFF without transparency
    image: PathBuf,
    /// The compressed file (.vq)
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// How many codevectors
    #[arg(short = 'k', long, value_name = "M", default_value_t = 256, value_parser = positive)]
    size: usize,
    /// The size of a block
    #[arg(long, value_name = "ROWSxCOLUMNS", default_value = "4x4", value_parser = block)]
    block: [usize; 2],
    #[command(flatten)]
    training: TrainingArgs,
}

/// Turn a .vq file back into a picture
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vqseg decompress photo.vq -o photo.png")]
pub struct DecompressArgs {
    /// A file from `vqseg compress`
    file: PathBuf,
    /// The picture (.png, .jpg, .pgm, .ppm)
    #[arg(short, long, value_name = "IMAGE")]
    output: PathBuf,
}

fn colour(text: &str) -> std::result::Result<palette::Colour, &'static str> {
    vqseg_jobs::io::palette::parse_colour(text).ok_or("must be six or eight hexadecimal digits, such as 1A2B3C")
}

impl PaletteArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let Self { images, outputs, size, dither, shared, palette, keep, training } = self;
        guard.watch(&images);
        let options =
            palette::Options { images, outputs, size, dither, shared, palette, keep, training: training.into() };
        let made = palette::run(&options, context)?;
        let line = |file: &palette::Summary| {
            let name = printable(&file.output.to_string_lossy());
            format!("{name}: {}, MSE {}", counted(file.size, "colour"), short(file.mse))
        };
        let entry = |file: &palette::Summary| json!({ "output": file.output.to_string_lossy(), "size": file.size, "mse": file.mse });
        let mut json = if let [only] = &made[..] { entry(only) } else { json!({}) };
        json["files"] = made.iter().map(entry).collect::<Value>();
        Ok(Summary { text: made.iter().map(line).collect::<Vec<_>>().join("\n"), json })
    }
}

impl CompressArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let Self { image, output, size, block, training } = self;
        guard.watch([&image]);
        let options = compress::Options { image, output, size, block, training: training.into() };
        let compress::Summary { bytes, bits_per_pixel, mse, psnr } = compress::run(&options, context)?;
        let quality = if mse > 0.0 { format!("PSNR {psnr:.2} dB") } else { "no error".into() };
        Ok(Summary {
            text: format!("{bytes} bytes: {bits_per_pixel:.3} bits a pixel, {quality}"),
            json: json!({ "bytes": bytes, "bits_per_pixel": bits_per_pixel, "psnr": psnr, "mse": mse }),
        })
    }
}

impl DecompressArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        guard.watch([&self.file]);
        let bitmap = compress::decompress(&self.file, &self.output, context)?;
        let kind = if bitmap.channels == 1 { "grey" } else { "colour" };
        Ok(Summary {
            text: format!("{} x {} pixels, {kind}", bitmap.columns, bitmap.rows),
            json: json!({ "width": bitmap.columns, "height": bitmap.rows, "channels": bitmap.channels }),
        })
    }
}
