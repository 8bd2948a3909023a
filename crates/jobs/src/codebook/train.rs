//! Training a codebook or a product quantiser.

use std::path::{Path, PathBuf};

use ndarray::{Array2, ArrayD};
use vq_core::{Settings, Trained, Vectors};
use vqseg_io::output::Outputs;
use vqseg_io::plot::{Chart, Marks};
use vqseg_io::text::counted;
use vqseg_io::vectors::{concatenate, write_codebook};
use vqseg_io::{Notice, Remedy, extension, memory};

pub use super::Summary;
use super::input::{Batch, Input, read_numbers};
use super::labels::{LIST_ENDINGS, LabelTarget, check_ending};
use super::{Training, VectorOptions, renumber, vectors};
use crate::error::ending_among;
use crate::{Context, Error, Phase, Result};

/// What to train, and what to write.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The vectors.
    pub vectors: VectorOptions,
    /// A file with a weight for each vector.
    pub weights: Option<PathBuf>,
    /// The number of codevectors. Default: that of the start.
    pub size: Option<usize>,
    /// A codebook to start from.
    pub init: Option<PathBuf>,
    /// Trains a product quantiser: a codebook for each of this many equal runs of dimensions.
    pub subspaces: Option<usize>,
    /// How to train.
    pub training: Training,
    /// Where to write the codebook (.npy, .csv).
    pub output: Option<PathBuf>,
    /// Where to write each vector's label (.npy, .csv), or a picture's class raster (.tif).
    pub labels: Option<PathBuf>,
    /// Where to draw the error against time, and the cells' distortions (.svg).
    pub plot: Option<PathBuf>,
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

impl Options {
    /// The files that the job reads.
    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.vectors.files_read().chain(&self.init).chain(&self.weights)
    }

    fn check(&self, context: &Context) -> Result<()> {
        if self.size.is_none() && self.init.is_none() {
            return Err(Error::option("size", "is needed, unless there is a codebook to start from"));
        }
        let of_plain = [("plot", self.plot.is_some()), ("init", self.init.is_some()), ("cosine", self.vectors.cosine)];
        if let Some((name, _)) = of_plain.into_iter().find(|option| option.1 && self.subspaces.is_some()) {
            return Err(Error::option(name, "does not apply to a product quantiser"));
        }
        let codebook_endings = if self.subspaces.is_some() { &LIST_ENDINGS[..1] } else { &LIST_ENDINGS };
        self.output.as_deref().map(|path| ending_among(path, codebook_endings)).transpose()?;
        self.labels.as_deref().map(check_ending).transpose()?;
        self.plot.as_deref().map(|path| ending_among(path, &["svg"])).transpose()?;
        Ok(context.outputs.check(self.output.iter().chain(&self.labels).chain(&self.plot), self.files_read())?)
    }
}

/// All the inputs as one set.
struct TrainingSet<'a> {
    batch: Batch<'a>,
    /// The number of vectors up to the end of each input.
    ends: Vec<usize>,
}

/// Trains on the files that the options name, and writes their outputs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.check(context)?;
    context.deliver(|| read_train_and_write(options, context))
}

/// Checks that there is memory to train on these vectors.
pub fn admit(vectors: &Vectors, settings: &Settings, subspaces: Option<usize>) -> Result<()> {
    let codes = memory::product(&[vectors.len(), size_of::<u32>(), subspaces.unwrap_or(0)]);
    let needed = vq_core::memory_needed(vectors.len(), vectors.dimensions(), settings).saturating_add(codes);
    Ok(memory::ensure(needed, Some(Remedy::Sample))?)
}

fn read_train_and_write(options: &Options, context: &Context) -> Result<Summary> {
    let paths = &options.vectors.inputs;
    context.stage("Reading");
    let mut inputs = context.timed(Phase::Read, || options.vectors.open(context))?;
    let target =
        options.labels.as_deref().map(|path| LabelTarget::new(path, &inputs, options.subspaces)).transpose()?;
    let weights = options.weights.as_deref().map(|path| read_numbers(path, &[], context)).transpose()?;
    let weights: Option<Vec<f64>> = weights.map(|weights| weights.into_iter().collect());
    let start = options.init.as_deref().map(|path| read_start(path, &inputs, context)).transpose()?;
    let names = inputs[0].column_names().unwrap_or_default().to_vec();
    let set = context.timed(Phase::Read, || read_all(&mut inputs, paths))?;
    let mut vectors = vectors(&set.batch.vectors, options.vectors.cosine)?;
    if let Some(weights) = &weights {
        vectors = vectors.weighted(weights);
    }

    let size = options.size.or(start.as_ref().map(Array2::nrows)).unwrap_or(1);
    let observer = context.progress("Training");
    let settings = Settings {
        start: start.as_ref().map(|start| start.view()),
        observer: Some(&observer),
        ..options.training.settings(size)
    };
    admit(&vectors, &settings, options.subspaces).map_err(|error| error.at(&paths[0]))?;
    let outcome = context
        .timed(Phase::Compute, || train(options, &vectors, &settings))
        .map_err(|error| blame(options, &set.ends, error))?;
    if outcome.distinct < size {
        let made = if options.subspaces.is_some() {
            "a subspace is filled up with repeats of"
        } else {
            "the codebook has only"
        };
        let text = format!("{made} {}: there are no more distinct vectors", counted(outcome.distinct, "codevector"));
        context.notice(Notice::new(text));
    }

    context.stage("Writing");
    context.timed(Phase::Write, || {
        write_codebook_and_plot(options, &context.outputs, &outcome, &names, vectors.has_f32_codebook())?;
        let Some(target) = target else { return Ok(()) };
        let mut sink = target.open(&context.outputs, outcome.size())?;
        sink.write(&outcome.labels, set.batch.blocks.as_ref())?;
        sink.finish()
    })?;
    Ok(Summary {
        vectors: vectors.len(),
        dimensions: vectors.dimensions(),
        size: outcome.size(),
        subspaces: options.subspaces,
        mse: outcome.mse,
    })
}

fn read_start(path: &Path, inputs: &[Input], context: &Context) -> Result<Array2<f64>> {
    read_numbers(path, inputs, context)?
        .into_dimensionality()
        .map_err(|_| Error::unsuitable("a codebook to start from has two axes").at(path))
}

fn read_all<'a>(inputs: &'a mut [Input], paths: &[PathBuf]) -> Result<TrainingSet<'a>> {
    let mut parts = Vec::new();
    let mut ends = Vec::new();
    let mut blocks = None;
    for (input, path) in inputs.iter_mut().zip(paths) {
        let batch = input.read_all(path)?;
        ends.push(ends.last().unwrap_or(&0) + batch.vectors.shape()[0]);
        blocks = batch.blocks;
        parts.push((path.as_path(), batch.vectors));
    }
    Ok(TrainingSet { batch: Batch { vectors: concatenate(parts)?, blocks }, ends })
}

fn write_codebook_and_plot(
    options: &Options,
    outputs: &Outputs,
    outcome: &Outcome,
    names: &[String],
    single: bool,
) -> Result<()> {
    if let Some(target) = &options.output {
        outputs
            .write(target, |path| write_codebook(path, &extension(target), outcome.codebook.view(), names, single))?;
    }
    if let Some(target) = &options.plot {
        outputs.write(target, |path| Ok(std::fs::write(path, vqseg_io::plot::svg(&outcome.charts)?)?))?;
    }
    Ok(())
}

fn train(options: &Options, vectors: &Vectors, settings: &Settings) -> Result<Outcome, vq_core::Error> {
    if let Some(subspaces) = options.subspaces {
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
fn blame(options: &Options, ends: &[usize], error: vq_core::Error) -> Error {
    use vq_core::Error::*;
    let (path, first) = match error {
        Value { row, .. } | NoDirection { row } => {
            let input = ends.partition_point(|&end| end <= row);
            (options.vectors.inputs.get(input), input.checked_sub(1).map_or(0, |before| ends[before]))
        }
        WeightCount { .. } | Weight { .. } | NoWeight => (options.weights.as_ref(), 0),
        Codebook(_) | CodebookDimensions { .. } | StartSize { .. } => (options.init.as_ref(), 0),
        _ => (None, 0),
    };
    Error::from(renumber(error, -(first as isize))).at(path.unwrap_or(&options.vectors.inputs[0]))
}
