//! `vqseg train`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use ndarray::{Array2, ArrayD};
use serde_json::json;
use vq_core::{Settings, Trained, Vectors};
use vqseg_io::output::Outputs;
use vqseg_io::plot::{Chart, Marks};
use vqseg_io::vectors::{concatenate, write_codebook};
use vqseg_io::{extension, memory};

use super::input::{Batch, Input, InputArgs, read_numbers};
use super::labels::{LIST_ENDINGS, LabelTarget, check_ending};
use super::{Training, renumber, vectors};
use crate::Context;
use crate::console::{Console, Phase, Summary, counted, short};
use crate::usage::{ending_among, positive};

const EXAMPLES: &str = "Examples:
  vqseg train vectors.npy -k 1024 -o codebook.npy --labels labels.npy
  vqseg train table.csv --columns height,weight -k 5 -o centres.csv
  vqseg train picture.png --block 4x4 -k 256 --method realloc --plot rounds.svg
  vqseg train embeddings.fvecs -k 256 --subspaces 16 -o pq.npy";

/// Train a codebook: k-means that escapes local minima
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How many codevectors
    #[arg(short = 'k', long, value_name = "M", value_parser = positive, required_unless_present = "init")]
    size: Option<usize>,
    /// Write the codebook (.npy, .csv)
    #[arg(short, long, value_name = "CODEBOOK")]
    output: Option<PathBuf>,
    /// Write each vector's label (.npy, .csv), or a picture's class raster (.tif)
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Draw the error against time, and the cells' distortions (.svg)
    #[arg(long, value_name = "FILE", conflicts_with = "subspaces")]
    plot: Option<PathBuf>,
    /// Start from this codebook
    #[arg(long, value_name = "FILE", conflicts_with = "subspaces")]
    init: Option<PathBuf>,
    /// A weight for each vector
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Train a product quantiser: a codebook for each of S equal runs of dimensions
    #[arg(long, value_name = "S", value_parser = positive, conflicts_with = "cosine")]
    subspaces: Option<usize>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    training: Training,
}

/// A plain codebook or a product quantiser.
struct Outcome {
    codebook: ArrayD<f64>,
    labels: Vec<u32>,
    mse: f64,
    distinct: usize,
    charts: Vec<Chart>,
}

impl Outcome {
    fn size(&self) -> usize {
        self.codebook.shape()[self.codebook.ndim() - 2]
    }
}

impl Args {
    fn check(&self, context: &Context) -> Result<()> {
        let codebook_endings = if self.subspaces.is_some() { &LIST_ENDINGS[..1] } else { &LIST_ENDINGS };
        self.output.as_deref().map(|path| ending_among(path, codebook_endings)).transpose()?;
        self.labels.as_deref().map(check_ending).transpose()?;
        self.plot.as_deref().map(|path| ending_among(path, &["svg"])).transpose()?;
        let read = self.input.inputs.iter().chain(&self.input.mask).chain(&self.init).chain(&self.weights);
        Ok(context.outputs.check(self.output.iter().chain(&self.labels).chain(&self.plot), read)?)
    }
}

/// All the inputs as one set.
struct TrainingSet<'a> {
    batch: Batch<'a>,
    /// The number of vectors up to the end of each input.
    ends: Vec<usize>,
}

pub fn run(args: &Args, context: &Context) -> Result<Summary> {
    let (console, paths) = (&context.console, &args.input.inputs);
    args.check(context)?;
    console.stage("Reading");
    let mut inputs = console.timed(Phase::Read, || args.input.open(console))?;
    let target = args.labels.as_deref().map(|path| LabelTarget::new(path, &inputs, args.subspaces)).transpose()?;
    let weights = args.weights.as_deref().map(|path| read_numbers(path, &[], console)).transpose()?;
    let weights: Option<Vec<f64>> = weights.map(|weights| weights.into_iter().collect());
    let start = args.init.as_deref().map(|path| read_start(path, &inputs, console)).transpose()?;
    let names = inputs[0].column_names().unwrap_or_default().to_vec();
    let set = console.timed(Phase::Read, || read_all(&mut inputs, paths))?;
    let mut vectors = vectors(&set.batch.vectors, args.input.cosine)?;
    if let Some(weights) = &weights {
        vectors = vectors.weighted(weights);
    }

    let size = args.size.or(start.as_ref().map(Array2::nrows)).unwrap_or(1);
    let observer = console.progress("Training");
    let settings = Settings {
        start: start.as_ref().map(|start| start.view()),
        observer: Some(&observer),
        ..args.training.settings(size)
    };
    let codes = memory::product(&[vectors.len(), 4, args.subspaces.unwrap_or(0)]);
    let needed = vq_core::memory_needed(vectors.len(), vectors.dimensions(), &settings).saturating_add(codes);
    memory::ensure(needed, "; train on a sample, then assign all the vectors").map_err(|cause| cause.at(&paths[0]))?;
    let outcome = console
        .timed(Phase::Compute, || train(args, &vectors, &settings))
        .map_err(|error| blame(args, &set.ends, error))?;
    if outcome.distinct < size {
        let made =
            if args.subspaces.is_some() { "a subspace is filled up with repeats of" } else { "the codebook has only" };
        console
            .notice(format!("{made} {}: there are no more distinct vectors", counted(outcome.distinct, "codevector")));
    }

    console.stage("Writing");
    console.timed(Phase::Write, || {
        write_codebook_and_plot(args, &context.outputs, &outcome, &names, vectors.has_f32_codebook())?;
        let Some(target) = target else { return Ok(()) };
        let mut sink = target.open(&context.outputs, outcome.size())?;
        sink.write(&outcome.labels, set.batch.blocks.as_ref())?;
        sink.finish()
    })?;
    Ok(summary(args, &vectors, &outcome))
}

fn read_start(path: &Path, inputs: &[Input], console: &Console) -> Result<Array2<f64>> {
    read_numbers(path, inputs, console)?.into_dimensionality().ok().context("--init needs a codebook with two axes")
}

fn read_all<'a>(inputs: &'a mut [Input], paths: &[PathBuf]) -> Result<TrainingSet<'a>> {
    let (mut parts, mut ends, mut blocks) = (Vec::new(), Vec::new(), None);
    for (input, path) in inputs.iter_mut().zip(paths) {
        let batch = input.read_all(path)?;
        ends.push(ends.last().unwrap_or(&0) + batch.vectors.shape()[0]);
        blocks = batch.blocks;
        parts.push((path.as_path(), batch.vectors));
    }
    Ok(TrainingSet { batch: Batch { vectors: concatenate(parts)?, blocks }, ends })
}

fn write_codebook_and_plot(
    args: &Args,
    outputs: &Outputs,
    outcome: &Outcome,
    names: &[String],
    single: bool,
) -> Result<()> {
    if let Some(target) = &args.output {
        outputs
            .write(target, |path| write_codebook(path, &extension(target), outcome.codebook.view(), names, single))?;
    }
    if let Some(target) = &args.plot {
        outputs.write(target, |path| Ok(std::fs::write(path, vqseg_io::plot::svg(&outcome.charts)?)?))?;
    }
    Ok(())
}

fn summary(args: &Args, vectors: &Vectors, outcome: &Outcome) -> Summary {
    let (count, dims, size, mse) = (vectors.len(), vectors.dimensions(), outcome.size(), outcome.mse);
    let set = format!("{} of {}", counted(count, "vector"), counted(dims, "dimension"));
    let each = args.subspaces.map(|subspaces| format!(" in each of {}", counted(subspaces, "subspace")));
    Summary {
        text: format!("{set}\n{}{}: MSE {}", counted(size, "codevector"), each.unwrap_or_default(), short(mse)),
        json: json!({ "vectors": count, "dimensions": dims, "size": size, "subspaces": args.subspaces, "mse": mse }),
    }
}

fn train(args: &Args, vectors: &Vectors, settings: &Settings) -> Result<Outcome, vq_core::Error> {
    if let Some(subspaces) = args.subspaces {
        let vq_core::ProductQuantizer { codebooks, codes, mse, distinct } =
            vq_core::train_product(vectors, subspaces, settings)?;
        return Ok(Outcome {
            codebook: codebooks.into_dyn(),
            labels: codes.into_raw_vec_and_offset().0,
            mse,
            distinct,
            charts: Vec::new(),
        });
    }
    let Trained { codebook, labels, distortions, mse, history, .. } = vq_core::train(vectors, settings)?;
    let errors = history.iter().map(|round| (round.seconds, round.mse)).collect();
    let chart = |title: &str, axes, marks| Chart { title: title.into(), axes, marks };
    let charts = vec![
        chart("Error against time", ["seconds", "MSE"], Marks::Line(errors)),
        chart("The cells' distortions", ["distortion", "cells"], Marks::Histogram(distortions, 0.0)),
    ];
    Ok(Outcome { distinct: codebook.nrows(), codebook: codebook.into_dyn(), labels, mse, charts })
}

/// Names the file that an error is about.
fn blame(args: &Args, ends: &[usize], error: vq_core::Error) -> anyhow::Error {
    use vq_core::Error::*;
    let (path, first) = match error {
        Value { row, .. } | NoDirection { row } => {
            let input = ends.partition_point(|&end| end <= row);
            (args.input.inputs.get(input), input.checked_sub(1).map_or(0, |before| ends[before]))
        }
        WeightCount { .. } | Weight { .. } | NoWeight => (args.weights.as_ref(), 0),
        Codebook(_) | CodebookDimensions { .. } | StartSize { .. } => (args.init.as_ref(), 0),
        _ => (None, 0),
    };
    anyhow::Error::new(renumber(error, -(first as isize)))
        .context(path.unwrap_or(&args.input.inputs[0]).display().to_string())
}
