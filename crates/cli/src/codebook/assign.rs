//! `vqseg assign`. It streams, so the input may exceed memory.

use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use ndarray::{ArrayD, Ix2, Ix3};
use serde_json::json;
use vq_core::Vectors;

use super::input::{InputArgs, read_numbers};
use super::labels::{LabelTarget, check_ending};
use super::{renumber, vectors};
use crate::Context;
use crate::console::{Phase, Summary, counted, short};

const EXAMPLES: &str = "Examples:
  vqseg assign vectors.npy --codebook codebook.npy -o labels.npy
  vqseg assign scene.tif --codebook classes.csv -o classes.tif";

/// Label each vector with its nearest codevector
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A codebook or a product quantiser
    #[arg(long, value_name = "FILE")]
    codebook: PathBuf,
    /// Write labels from 0 (.npy, .csv), or a picture's class raster from 1 (.tif)
    #[arg(short, long, value_name = "LABELS")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: &Args, context: &Context) -> Result<Summary> {
    let console = &context.console;
    check_ending(&args.output)?;
    context.outputs.check([&args.output], args.input.inputs.iter().chain(&args.input.mask).chain([&args.codebook]))?;
    console.stage("Assigning");
    let mut inputs = console.timed(Phase::Read, || args.input.open(console))?;
    let codebook = read_numbers(&args.codebook, &inputs, console)?;
    let (subspaces, size) = match *codebook.shape() {
        [size, _] => (None, size),
        [subspaces, size, _] => (Some(subspaces), size),
        _ => bail!("{}: a codebook has two axes, and a product quantiser three", args.codebook.display()),
    };

    let mut sink = LabelTarget::new(&args.output, &inputs, subspaces)?.open(&context.outputs, size)?;
    let (mut count, mut dims, mut distortion) = (0, 0, 0.0);
    for (input, path) in inputs.iter_mut().zip(&args.input.inputs) {
        let before = count;
        while let Some(batch) = console.timed(Phase::Read, || input.read_batch())? {
            let vectors = vectors(&batch.vectors, args.input.cosine)?;
            let assigned = console.timed(Phase::Compute, || assign(&vectors, &codebook));
            let (labels, error) = assigned
                .map_err(|error| renumber(error, (count - before) as isize))
                .with_context(|| path.display().to_string())?;
            console.timed(Phase::Write, || sink.write(&labels, batch.blocks.as_ref()))?;
            (count, dims, distortion) = (count + vectors.len(), vectors.dimensions(), distortion + error);
        }
    }
    if count == 0 {
        bail!("{}: {}", args.input.inputs[0].display(), vq_core::Error::NoVectors);
    }
    console.timed(Phase::Write, || sink.finish())?;
    let mse = distortion / (count * dims) as f64;
    Ok(Summary {
        text: format!("{} assigned to {}: MSE {}", counted(count, "vector"), counted(size, "codevector"), short(mse)),
        json: json!({ "vectors": count, "dimensions": dims, "size": size, "subspaces": subspaces, "mse": mse }),
    })
}

fn assign(vectors: &Vectors, codebook: &ArrayD<f64>) -> Result<(Vec<u32>, f64), vq_core::Error> {
    match (codebook.view().into_dimensionality::<Ix2>(), codebook.view().into_dimensionality::<Ix3>()) {
        (Ok(codebook), _) if !vectors.is_empty() => {
            vq_core::assign(vectors, codebook).map(|found| (found.labels, found.distortion))
        }
        (_, Ok(codebooks)) if !vectors.is_empty() => vq_core::assign_product(vectors, codebooks)
            .map(|(codes, distortion)| (codes.into_raw_vec_and_offset().0, distortion)),
        _ => Ok((Vec::new(), 0.0)),
    }
}
