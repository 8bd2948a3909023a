//! Compressing a picture with a codebook of its blocks: the 1996 paper's own use of one.

use std::path::PathBuf;

use vq_core::{Settings, Vectors};
use vqseg_io::bitmap::{BITMAP_ENDINGS, Bitmap};
use vqseg_io::compressed::{Compressed, MAX_SIZE};
use vqseg_io::raster::read_bitmap;
use vqseg_io::vectors::blocks_of_bitmap;

use crate::codebook::check_block;
use crate::error::ending_among;
use crate::values::{block, positive};
use crate::{Context, Error, Phase, Result, Training};

/// What to compress, and how.
#[derive(Debug, Clone, PartialEq, clap::Args)]
pub struct Options {
    /// A PNG, JPEG, PNM or TIFF without transparency.
    pub image: PathBuf,
    /// The compressed file (.vq).
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// How many codevectors.
    #[arg(short = 'k', long, value_name = "M", default_value_t = 256, value_parser = positive)]
    pub size: usize,
    /// The size of a block.
    #[arg(long, value_name = "ROWSxCOLUMNS", default_value = "4x4", value_parser = block)]
    pub block: [usize; 2],
    /// How the codebook is trained.
    #[command(flatten)]
    pub training: Training,
}

/// What was written, as decoding its bytes shows it.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// The size of the file.
    pub bytes: usize,
    /// The bits of the file for each pixel.
    pub bits_per_pixel: f64,
    /// The mean squared error of a channel.
    pub mse: f64,
    /// The peak signal-to-noise ratio, in decibels.
    pub psnr: f64,
}

/// Compresses a picture.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let Options { image, output, .. } = options;
    ending_among(output, &["vq"])?;
    check_block(options.block)?;
    if !(1..=MAX_SIZE).contains(&options.size) {
        return Err(Error::option("size", format!("must be from 1 to {MAX_SIZE}")));
    }
    context.outputs.check([output], [image])?;
    let bitmap = context.timed(Phase::Read, || read_bitmap(image, |notice| context.notice(notice)))?;
    if bitmap.channels == 4 {
        return Err(Error::unsuitable("has transparency, which a .vq file cannot hold; a palette keeps it").at(image));
    }
    let compressed = context.timed(Phase::Compute, || quantise(&bitmap, options, context))?;
    let bytes = context.timed(Phase::Write, || compressed.encode()).map_err(|cause| cause.at(output))?;
    let mse = mean_squared_error(&bitmap.values, &Compressed::decode(&bytes)?.to_bitmap().values);
    context.timed(Phase::Write, || write(output, &bytes, context))?;
    Ok(Summary {
        bytes: bytes.len(),
        bits_per_pixel: 8.0 * bytes.len() as f64 / (bitmap.rows * bitmap.columns) as f64,
        mse,
        psnr: 10.0 * (f64::from(u8::MAX).powi(2) / mse).log10(),
    })
}

fn quantise(bitmap: &Bitmap, options: &Options, context: &Context) -> Result<Compressed> {
    let blocks = blocks_of_bitmap(bitmap, options.block);
    let vectors = Vectors::new(blocks.view());
    let observer = context.progress("Training");
    let settings = Settings { observer: Some(&observer), ..options.training.settings(options.size) };
    let codebook = vq_core::train(&vectors, &settings)?.codebook.round();
    Ok(Compressed {
        columns: bitmap.columns,
        rows: bitmap.rows,
        channels: bitmap.channels,
        block: options.block,
        // Rounding can change which codevector is nearest.
        indices: vq_core::nearest(&vectors, codebook.view(), None)?,
        codebook: codebook.iter().map(|&value| value as u8).collect(),
        profile: bitmap.profile.clone(),
    })
}

/// Turns a .vq file back into a picture, which it writes and returns.
pub fn decompress(file: &PathBuf, output: &PathBuf, context: &Context) -> Result<Bitmap> {
    let ending = ending_among(output, &BITMAP_ENDINGS)?;
    context.outputs.check([output], [file])?;
    let compressed = context.timed(Phase::Read, || Compressed::read(file))?;
    let bitmap = context.timed(Phase::Compute, || compressed.to_bitmap());
    context
        .timed(Phase::Write, || write(output, &bitmap.encode(&ending).map_err(|cause| cause.at(output))?, context))?;
    Ok(bitmap)
}

fn write(target: &std::path::Path, bytes: &[u8], context: &Context) -> Result<()> {
    context.deliver(|| Ok(context.outputs.write(target, |path| Ok(std::fs::write(path, bytes)?))?))
}

fn mean_squared_error(a: &[u8], b: &[u8]) -> f64 {
    a.iter().zip(b).map(|(a, b)| u64::from(a.abs_diff(*b)).pow(2)).sum::<u64>() as f64 / a.len() as f64
}
