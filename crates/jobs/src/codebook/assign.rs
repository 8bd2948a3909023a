//! Labelling each vector with its nearest codevector. It streams, so the input may exceed memory.

use std::path::PathBuf;

use ndarray::{Array3, ArrayD, Ix2};
use vq_core::{Codebook, Vectors};

pub use super::Summary;
use super::input::read_numbers;
use super::labels::{LabelTarget, check_ending};
use super::{VectorOptions, renumber, vectors};
use crate::{Context, Error, Phase, Result};

/// What to label.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The vectors.
    pub vectors: VectorOptions,
    /// A codebook or a product quantiser.
    pub codebook: PathBuf,
    /// Labels from 0 (.npy, .csv), or a picture's class raster from 1 (.tif).
    pub output: PathBuf,
}

enum Quantiser {
    Plain(Box<Codebook>),
    Product(Array3<f64>),
}

impl Quantiser {
    fn new(numbers: ArrayD<f64>, by_angle: bool) -> Result<Self> {
        if let Ok(codevectors) = numbers.view().into_dimensionality::<Ix2>() {
            let prepare = if by_angle { Codebook::by_angle } else { Codebook::new };
            return Ok(Self::Plain(prepare(codevectors)?.into()));
        }
        let neither = |_| Error::unsuitable("a codebook has two axes, and a product quantiser three");
        numbers.into_dimensionality().map(Self::Product).map_err(neither)
    }

    /// The labels or codes, and their total squared error.
    fn assign(&self, vectors: &Vectors) -> Result<(Vec<u32>, f64), vq_core::Error> {
        match self {
            _ if vectors.is_empty() => Ok((Vec::new(), 0.0)),
            Self::Plain(codebook) => codebook.assign(vectors).map(|found| (found.labels, found.distortion)),
            Self::Product(codebooks) => vq_core::assign_product(vectors, codebooks.view())
                .map(|(codes, distortion)| (codes.into_raw_vec_and_offset().0, distortion)),
        }
    }
}

/// Labels the vectors, and writes the labels.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    check_ending(&options.output)?;
    context.outputs.check([&options.output], options.vectors.files_read().chain([&options.codebook]))?;
    context.stage("Assigning");
    context.deliver(|| assign(options, context))
}

fn assign(options: &Options, context: &Context) -> Result<Summary> {
    let mut inputs = context.timed(Phase::Read, || options.vectors.open(context))?;
    let numbers = read_numbers(&options.codebook, &inputs, context)?;
    let quantiser = Quantiser::new(numbers, options.vectors.cosine).map_err(|error| error.at(&options.codebook))?;
    let (subspaces, size) = match &quantiser {
        Quantiser::Plain(codebook) => (None, codebook.size()),
        Quantiser::Product(codebooks) => (Some(codebooks.dim().0), codebooks.dim().1),
    };

    let mut sink = LabelTarget::new(&options.output, &inputs, subspaces)?.open(&context.outputs, size)?;
    let mut count = 0;
    let mut dimensions = 0;
    let mut distortion = 0.0;
    for (input, path) in inputs.iter_mut().zip(&options.vectors.inputs) {
        let before = count;
        while let Some(batch) = context.timed(Phase::Read, || input.read_batch())? {
            let vectors = vectors(&batch.vectors, options.vectors.cosine)?;
            let assigned = context.timed(Phase::Compute, || quantiser.assign(&vectors));
            let (labels, error) =
                assigned.map_err(|error| Error::from(renumber(error, (count - before) as isize)).at(path))?;
            context.timed(Phase::Write, || sink.write(&labels, batch.blocks.as_ref()))?;
            count += vectors.len();
            dimensions = vectors.dimensions();
            distortion += error;
        }
    }
    if count == 0 {
        return Err(Error::from(vq_core::Error::NoVectors).at(&options.vectors.inputs[0]));
    }
    context.timed(Phase::Write, || sink.finish())?;
    Ok(Summary { vectors: count, dimensions, size, subspaces, mse: distortion / (count * dimensions) as f64 })
}
