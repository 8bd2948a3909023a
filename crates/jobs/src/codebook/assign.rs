//! Labelling each vector with its nearest codevector. The job streams, so the input may exceed memory.

use std::path::PathBuf;

use vq_core::Vectors;

pub use super::Summary;
use super::input::Batch;
use super::inputs::Inputs;
use super::labels::{LabelTarget, TABLE_ENDINGS, check_ending, write_table};
use super::stored::Stored;
use super::{Prepared, VectorOptions, vectors};
use crate::error::ending_among;
use crate::names::{has_name, make_folders, named_after};
use crate::{Context, Error, Phase, Result};

/// What to label.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub struct Options {
    /// A codebook or a product quantiser.
    #[arg(long, value_name = "FILE")]
    pub codebook: PathBuf,
    /// Labels from 0 (.npy, .csv), or a picture's class raster from 1 (.tif). With `{name}` in it, each input gets a
    /// file named after it. It may be empty if there is a `table`.
    #[arg(skip)]
    pub output: PathBuf,
    /// Write the input table with a column of clusters (.csv, .tsv).
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// The vectors.
    #[command(flatten)]
    pub vectors: VectorOptions,
}

/// A prepared codebook, with the way in which vectors are compared to it.
pub(super) struct Quantiser<'a> {
    codebook: Prepared,
    units: Option<&'a [f64]>,
    by_angle: bool,
}

impl<'a> Quantiser<'a> {
    pub fn new(stored: &'a Stored, by_angle: bool) -> Result<Self> {
        Ok(Self { codebook: Prepared::new(stored.values.view(), by_angle)?, units: stored.units.as_deref(), by_angle })
    }

    /// Finds the vectors' labels or codes, and their total squared error.
    fn assign(&self, vectors: Vectors) -> Result<(Vec<u32>, f64), vq_core::Error> {
        let vectors = if let Some(units) = self.units { vectors.in_units(units) } else { vectors };
        match &self.codebook {
            _ if vectors.is_empty() => Ok((Vec::new(), 0.0)),
            Prepared::Plain(codebook) => codebook.assign(&vectors).map(|found| (found.labels, found.distortion)),
            Prepared::Product(codebooks) => {
                codebooks.assign(&vectors).map(|(codes, distortion)| (codes.into_raw_vec_and_offset().0, distortion))
            }
        }
    }
}

/// Labels the vectors, and writes the labels.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let inputs = options.vectors.inputs.iter().take(options.vectors.count());
    let targets: Vec<PathBuf> = match &options.output {
        output if has_name(output) => inputs.map(|input| named_after(output, input)).collect(),
        output if output.as_os_str().is_empty() && options.table.is_some() => Vec::new(),
        output => vec![output.clone()],
    };
    targets.iter().try_for_each(|target| check_ending(target).map(drop))?;
    options.table.as_deref().map(|path| ending_among(path, &TABLE_ENDINGS)).transpose()?;
    let read = options.vectors.files_read().chain([&options.codebook]);
    if has_name(&options.output) {
        make_folders(&targets)?;
    }
    context.outputs.check(targets.iter().chain(&options.table), read)?;
    context.stage("Assigning");
    context.deliver(|| assign(options, &targets, context))
}

fn assign(options: &Options, targets: &[PathBuf], context: &Context) -> Result<Summary> {
    let stored = Stored::read(&options.codebook, context)?;
    let mut inputs = context.timed(Phase::Read, || Inputs::open(&options.vectors, stored.names.clone(), context))?;
    let quantiser = Quantiser::new(&stored, options.vectors.cosine).map_err(|error| error.at(&options.codebook))?;
    let subspaces = matches!(quantiser.codebook, Prepared::Product(_)).then(|| stored.values.shape()[0]);
    if let Some(path) = &options.table {
        inputs.check_one_table(path)?;
        if subspaces.is_some() {
            return Err(Error::option("table", "does not apply to a product quantiser"));
        }
    }

    let mut summary = Summary { size: stored.size(), subspaces, ..inputs.summary() };
    let mut distortion = 0.0;
    let mut of_table = Vec::new();
    let count = options.vectors.count();
    // Either each input has a file of its own, or all the inputs share one.
    let inputs_a_file = count / targets.len().max(1);
    for first in (0..count).step_by(inputs_a_file) {
        inputs.turn_to(first, inputs_a_file == 1, context)?;
        let target =
            targets.get(first / inputs_a_file).map(|path| LabelTarget::new(path, &inputs, subspaces)).transpose()?;
        let mut sink = target.map(|target| target.open(&context.outputs, stored.size())).transpose()?;
        for index in first..first + inputs_a_file {
            distortion += label(&mut inputs, index, &quantiser, context, |labels, batch| {
                summary.count(batch);
                if options.table.is_some() {
                    of_table.extend(batch.with_gaps(labels, 1).iter());
                }
                sink.as_mut().map_or(Ok(()), |sink| sink.write(labels, batch))
            })?;
        }
        context.timed(Phase::Write, || sink.map_or(Ok(()), |sink| sink.finish()))?;
    }
    if summary.vectors == 0 {
        return Err(Error::from(vq_core::Error::NoVectors).at(&options.vectors.inputs[0]));
    }
    if let Some(path) = &options.table {
        write_table(path, &options.vectors.inputs[0], &inputs.options.table, &of_table, &context.outputs)?;
    }
    Ok(Summary { mse: distortion / (summary.vectors * summary.dimensions) as f64, ..summary })
}

/// Labels the input `index`, and calls `write` with each batch and its labels. Returns the total squared error.
pub(super) fn label(
    inputs: &mut Inputs,
    index: usize,
    quantiser: &Quantiser,
    context: &Context,
    mut write: impl FnMut(&[u32], &Batch) -> Result<()>,
) -> Result<f64> {
    let mut distortion = 0.0;
    inputs.for_each_batch(index, context, |batch| {
        let vectors = vectors(&batch.vectors, quantiser.by_angle)?;
        let (labels, error) = context.timed(Phase::Compute, || quantiser.assign(vectors))?;
        distortion += error;
        context.timed(Phase::Write, || write(&labels, batch))
    })?;
    Ok(distortion)
}
