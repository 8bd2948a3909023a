//! `vqseg compress` and `vqseg decompress`: the 1996 paper's own use of a codebook.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use vq_core::{Settings, Vectors};
use vqseg_io::bitmap::BITMAP_ENDINGS;
use vqseg_io::compressed::{Compressed, MAX_SIZE};
use vqseg_io::raster::read_bitmap;
use vqseg_io::vectors::blocks_of_bitmap;

use crate::Context;
use crate::codebook::Training;
use crate::console::{Phase, Summary};
use crate::usage::{block, ending_among};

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
    #[arg(short = 'k', long, value_name = "M", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=MAX_SIZE as i64))]
    size: u32,
    /// The size of a block
    #[arg(long, value_name = "ROWSxCOLUMNS", default_value = "4x4", value_parser = block)]
    block: [usize; 2],
    #[command(flatten)]
    training: Training,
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

pub fn compress(args: &CompressArgs, Context { console, outputs }: &Context) -> Result<Summary> {
    ending_among(&args.output, &["vq"])?;
    outputs.check([&args.output], [&args.image])?;
    let bitmap = console.timed(Phase::Read, || read_bitmap(&args.image, |notice| console.notice(notice)))?;
    if bitmap.channels == 4 {
        bail!("{}: has transparency, which a .vq file cannot hold; `vqseg palette` keeps it", args.image.display());
    }
    let observer = console.progress("Training");
    let compressed = console.timed(Phase::Compute, || -> Result<_> {
        let blocks = blocks_of_bitmap(&bitmap, args.block);
        let settings = Settings { observer: Some(&observer), ..args.training.settings(args.size as usize) };
        let codebook = vq_core::train(&Vectors::new(blocks.view()), &settings)?.codebook.round();
        // Rounding can change which codevector is nearest.
        let indices = vq_core::nearest(&Vectors::new(blocks.view()), codebook.view(), None)?;
        let codebook = codebook.iter().map(|&value| value as u8).collect();
        let profile = bitmap.profile.clone();
        Ok(Compressed {
            columns: bitmap.columns,
            rows: bitmap.rows,
            channels: bitmap.channels,
            block: args.block,
            codebook,
            indices,
            profile,
        })
    })?;
    let bytes = console.timed(Phase::Write, || compressed.encode()).map_err(|cause| cause.at(&args.output))?;
    console.timed(Phase::Write, || outputs.write(&args.output, |path| Ok(std::fs::write(path, &bytes)?)))?;

    // The figures come from decoding the bytes that were written.
    let mse = mean_squared_error(&bitmap.values, &Compressed::decode(&bytes)?.to_bitmap().values);
    let bits = 8.0 * bytes.len() as f64 / (bitmap.rows * bitmap.columns) as f64;
    let psnr = 10.0 * (255.0 * 255.0 / mse).log10();
    let quality = if mse > 0.0 { format!("PSNR {psnr:.2} dB") } else { "no error".into() };
    Ok(Summary {
        text: format!("{} bytes: {bits:.3} bits a pixel, {quality}", bytes.len()),
        json: json!({ "bytes": bytes.len(), "bits_per_pixel": bits, "psnr": psnr, "mse": mse }),
    })
}

pub fn decompress(args: &DecompressArgs, Context { console, outputs }: &Context) -> Result<Summary> {
    let ending = ending_among(&args.output, &BITMAP_ENDINGS)?;
    outputs.check([&args.output], [&args.file])?;
    let compressed = console.timed(Phase::Read, || Compressed::read(&args.file))?;
    let bitmap = console.timed(Phase::Compute, || compressed.to_bitmap());
    console.timed(Phase::Write, || {
        outputs.write(&args.output, |path| Ok(std::fs::write(path, bitmap.encode(&ending)?)?))
    })?;
    Ok(Summary {
        text: format!(
            "{} x {} pixels, {}",
            bitmap.columns,
            bitmap.rows,
            if bitmap.channels == 1 { "grey" } else { "colour" }
        ),
        json: json!({ "width": bitmap.columns, "height": bitmap.rows, "channels": bitmap.channels }),
    })
}

fn mean_squared_error(a: &[u8], b: &[u8]) -> f64 {
    a.iter().zip(b).map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2)).sum::<u64>() as f64 / a.len() as f64
}
