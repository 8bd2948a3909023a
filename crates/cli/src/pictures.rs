//! `vqseg palette`, `vqseg compress` and `vqseg decompress`.

use std::path::PathBuf;

use serde_json::{Value, json};
use vqseg_jobs::io::text::{counted, short};
use vqseg_jobs::{Context, Result, compress, palette};

use crate::console::{Summary, printable};
use crate::guard::Guard;

const PALETTE_EXAMPLES: &str = "Examples:
  vqseg palette photo.png -k 64 -o small.png
  vqseg palette *.png --shared --keep FFFFFF --dither -o folder";

/// Reduce pictures to a palette, as indexed PNG
#[derive(clap::Args)]
#[command(after_help = PALETTE_EXAMPLES)]
pub struct PaletteArgs {
    #[command(flatten)]
    options: palette::Options,
}

/// Compress a grey or colour picture with a codebook of its blocks
#[derive(clap::Args)]
#[command(after_help = "Example:\n  vqseg compress photo.png -k 512 --block 2x2 -o photo.vq")]
pub struct CompressArgs {
    #[command(flatten)]
    options: compress::Options,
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

impl PaletteArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        guard.watch(&self.options.images);
        let made = palette::run(&self.options, context)?;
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
        guard.watch([&self.options.image]);
        let compress::Summary { bytes, bits_per_pixel, mse, psnr } = compress::run(&self.options, context)?;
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
