//! Training a codebook or a product quantiser.

mod charts;
mod held;
mod shards;

use std::path::PathBuf;

use ndarray::{Array2, ArrayView1};
use vq_core::{Method, Settings, Vectors};
use vqseg_io::plot::Chart;
use vqseg_io::text::counted;
use vqseg_io::{Notice, Remedy, extension, memory};

use super::inputs::Inputs;
use super::labels::{LIST_ENDINGS, TABLE_ENDINGS, check_ending};
use super::stored::Stored;
pub use super::{Summary, Trial};
use super::{Training, VectorOptions};
use crate::error::ending_among;
use crate::{Context, Error, Phase, Result};

/// Several files of more bytes than this are read a batch at a time.
const MOST_HELD: u64 = 256 << 20;

/// What to train, and what to write.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// The vectors.
    pub vectors: VectorOptions,
    /// A file with a weight for each vector.
    pub weights: Option<PathBuf>,
    /// The number of codevectors. Default: that of the start.
    pub size: Option<usize>,
    /// Trains every size from `size` up to this, and keeps the one with the highest silhouette.
    pub largest_size: Option<usize>,
    /// Each column counts by its own deviation. The codebook is written in the input's units, with the deviations.
    pub standardize: bool,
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
    /// Where to write the input table with a column of clusters (.csv, .tsv).
    pub table: Option<PathBuf>,
    /// Where to draw the clusters, and how the error fell (.svg).
    pub plot: Option<PathBuf>,
}

/// The small files that training reads.
struct Given {
    weights: Option<Vec<f64>>,
    /// In the input's own units.
    start: Option<Array2<f64>>,
    size: usize,
}

/// What is left to write once the labels are written.
struct Outcome {
    codebook: Stored,
    is_single: bool,
    /// The fewest distinct codevectors in any subspace.
    distinct: usize,
    charts: Vec<Chart>,
    summary: Summary,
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
        if let Some(largest) = self.largest_size {
            if self.init.is_some() || self.subspaces.is_some() {
                return Err(Error::option("size", "can be a range only for a plain codebook without a start"));
            }
            if self.size.is_none_or(|least| least >= largest) {
                return Err(Error::option("size", "must go from a smaller number to a larger one"));
            }
        }
        let of_plain = [
            ("plot", self.plot.is_some()),
            ("init", self.init.is_some()),
            ("table", self.table.is_some()),
            ("standardize", self.standardize),
            ("cosine", self.vectors.cosine),
        ];
        if let Some((name, _)) = of_plain.into_iter().find(|option| option.1 && self.subspaces.is_some()) {
            return Err(Error::option(name, "does not apply to a product quantiser"));
        }
        if self.standardize && self.vectors.cosine {
            return Err(Error::option("standardize", "cannot be combined with comparing by angle"));
        }
        if self.standardize && self.output.as_ref().is_some_and(|path| !TABLE_ENDINGS.contains(&&*extension(path))) {
            return Err(Error::option("standardize", "needs a .csv or .tsv codebook, which can hold the deviations"));
        }
        let codebook_endings = if self.subspaces.is_some() { &LIST_ENDINGS[..1] } else { &LIST_ENDINGS };
        self.output.as_deref().map(|path| ending_among(path, codebook_endings)).transpose()?;
        self.labels.as_deref().map(check_ending).transpose()?;
        self.table.as_deref().map(|path| ending_among(path, &TABLE_ENDINGS)).transpose()?;
        self.plot.as_deref().map(|path| ending_among(path, &["svg"])).transpose()?;
        let written = [&self.output, &self.labels, &self.table, &self.plot].into_iter().flatten();
        Ok(context.outputs.check(written, self.files_read())?)
    }

    /// The paper's methods, and what compares sizes or scales, need all the vectors at once.
    fn is_in_shards(&self) -> bool {
        let paths = &self.vectors.inputs;
        let bytes: u64 = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let needs_all = self.training.method != Method::Auto || self.largest_size.is_some() || self.standardize;
        self.vectors.count() > 1 && bytes > MOST_HELD && !needs_all && self.plot.is_none()
    }

    /// Names the small file that an error is about, or else the first input.
    fn blame(&self, error: vq_core::Error) -> Error {
        use vq_core::Error::*;
        let path = match error {
            WeightCount { .. } | Weight { .. } | NoWeight => self.weights.as_ref(),
            Codebook(_) | CodebookDimensions { .. } | StartSize { .. } => self.init.as_ref(),
            _ => None,
        };
        Error::from(error).at(path.unwrap_or(&self.vectors.inputs[0]))
    }
}

/// Trains on the files that the options name, and writes their outputs.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.check(context)?;
    context.deliver(|| read_train_and_write(options, context))
}

/// Checks that there is memory to train on these vectors.
pub fn admit(vectors: &Vectors, settings: &Settings, subspaces: Option<usize>) -> Result<()> {
    let codes = memory::product(&[vectors.len(), size_of::<u32>(), subspaces.unwrap_or(0)]);
    Ok(memory::ensure(vectors.memory_to_train(settings).saturating_add(codes), Some(Remedy::Sample))?)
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

impl Given {
    /// The start, in the units that training uses.
    fn start_in(&self, units: Option<&[f64]>) -> Option<Array2<f64>> {
        let start = self.start.as_ref()?;
        Some(
            units
                .filter(|units| units.len() == start.ncols())
                .map_or_else(|| start.clone(), |units| start / &ArrayView1::from(units)),
        )
    }
}
