//! Training a codebook or a product quantiser.

mod charts;
mod held;
mod memory;
mod options;
mod shards;
mod work;

use std::path::PathBuf;

use ndarray::Array2;
use vqseg_io::Notice;
use vqseg_io::text::counted;

pub use self::memory::admit;
pub use self::options::Options;
use self::work::{Given, Outcome};
use super::inputs::Inputs;
use super::stored::Stored;
pub use super::{Summary, Trial};
use crate::{Context, Error, Phase, Result};

/// Trains on the files that the options name, and writes their outputs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.check(context)?;
    context.deliver(|| read_train_and_write(options, context))
}

fn read_train_and_write(options: &Options, context: &Context) -> Result<Summary> {
    context.stage("Reading");
    let read = |path: &Option<PathBuf>| path.as_deref().map(|path| Stored::read(path, context)).transpose();
    let (weights, start) = (read(&options.weights)?, read(&options.init)?);
    let names = start.as_ref().and_then(|start| start.names.clone());
    let inputs = context.timed(Phase::Read, || Inputs::open(&options.vectors, names, context))?;
    if let Some(path) = &options.table {
        inputs.check_one_table(path)?;
    }
    let in_rows = |(start, path): (Stored, &PathBuf)| {
        let two_axes = |_| Error::unsuitable("a codebook to start from has two axes").at(path);
        start.unscaled().into_dimensionality().map_err(two_axes)
    };
    let start = start.zip(options.init.as_ref()).map(in_rows).transpose()?;
    let size = options.size.or(start.as_ref().map(Array2::nrows)).unwrap_or(1);
    let given = Given { weights: weights.map(|weights| weights.values.into_iter().collect()), start, size };

    let train = if options.is_in_shards() { shards::train } else { held::train };
    let Outcome { codebook, is_single, distinct, charts, summary } = train(options, given, inputs, context)?;
    if distinct < size {
        let made = match options.subspaces {
            Some(_) => "a subspace is filled up with repeats of",
            None => "the codebook has only",
        };
        let text = format!("{made} {}: there are no more distinct vectors", counted(distinct, "codevector"));
        context.notice(Notice::new(text));
    }
    context.timed(Phase::Write, || {
        if let Some(target) = &options.output {
            codebook.write(target, &context.outputs, is_single)?;
        }
        if let Some(target) = &options.plot {
            context.outputs.write(target, |path| Ok(std::fs::write(path, vqseg_io::plot::svg(&charts)?)?))?;
        }
        Ok(summary)
    })
}
