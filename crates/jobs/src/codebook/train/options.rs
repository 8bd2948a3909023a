//! What the training job is asked to do, and which requests go together.

use std::path::PathBuf;

use vq_core::Method;
use vqseg_io::extension;

use crate::codebook::labels::{LIST_ENDINGS, TABLE_ENDINGS, check_ending};
use crate::codebook::{Training, VectorOptions};
use crate::error::ending_among;
use crate::values::positive;
use crate::{Context, Error, Result};

/// The most bytes of several input files that are held at once. Larger inputs are read a batch at a time, which takes
/// less memory but reads them several times.
const MOST_HELD: u64 = 256 << 20;

/// What to train, and what to write.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub struct Options {
    /// The number of codevectors. The default is that of the start.
    #[arg(skip)]
    pub size: Option<usize>,
    /// The end of a range of sizes that begins at `size`. Each is trained, and the one with the highest silhouette is
    /// kept.
    #[arg(skip)]
    pub largest_size: Option<usize>,
    /// Let each column count by its own deviation, as columns in different units need.
    #[arg(long, alias = "standardise")]
    pub standardize: bool,
    /// Write the codebook (.npy, .csv).
    #[arg(short, long, value_name = "CODEBOOK")]
    pub output: Option<PathBuf>,
    /// Write each vector's label (.npy, .csv), or a picture's class raster (.tif).
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// Write the input table with a column of clusters (.csv, .tsv).
    #[arg(long, value_name = "FILE")]
    pub table: Option<PathBuf>,
    /// Draw a table's clusters, and the error against time or against the size (.svg).
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
    /// Start from this codebook.
    #[arg(long, value_name = "FILE")]
    pub init: Option<PathBuf>,
    /// A weight for each vector.
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// Train a product quantiser: a codebook for each of S equal runs of dimensions.
    #[arg(long, value_name = "S", value_parser = positive)]
    pub subspaces: Option<usize>,
    /// The vectors.
    #[command(flatten)]
    pub vectors: VectorOptions,
    /// How to train.
    #[command(flatten)]
    pub training: Training,
}

impl Options {
    /// The files that the job reads.
    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        let Self {
            vectors,
            init,
            weights,
            output: _,
            labels: _,
            table: _,
            plot: _,
            size: _,
            largest_size: _,
            standardize: _,
            subspaces: _,
            training: _,
        } = self;
        vectors.files_read().chain(init).chain(weights)
    }

    /// Checks that the options go together, and that the outputs can be written.
    pub(super) fn check(&self, context: &Context) -> Result<()> {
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
        for (name, is_given) in of_plain {
            if is_given && self.subspaces.is_some() {
                return Err(Error::option(name, "does not apply to a product quantiser"));
            }
        }
        if self.standardize && self.vectors.cosine {
            return Err(Error::option("standardize", "cannot be combined with comparing by angle"));
        }
        if self.standardize && self.output.as_ref().is_some_and(|path| !TABLE_ENDINGS.contains(&&*extension(path))) {
            return Err(Error::option("standardize", "needs a .csv or .tsv codebook, which can hold the deviations"));
        }
        // A product quantiser has three axes, which only a .npy file can hold.
        let codebook_endings = if self.subspaces.is_some() { &LIST_ENDINGS[..1] } else { &LIST_ENDINGS };
        self.output.as_deref().map(|path| ending_among(path, codebook_endings)).transpose()?;
        self.labels.as_deref().map(check_ending).transpose()?;
        self.table.as_deref().map(|path| ending_among(path, &TABLE_ENDINGS)).transpose()?;
        self.plot.as_deref().map(|path| ending_among(path, &["svg"])).transpose()?;
        let written = [&self.output, &self.labels, &self.table, &self.plot].into_iter().flatten();
        Ok(context.outputs.check(written, self.files_read())?)
    }

    /// Whether the inputs are read a batch at a time. The paper's methods, a range of sizes, standardising and plotting
    /// all need every vector at once.
    pub(super) fn is_in_shards(&self) -> bool {
        let paths = &self.vectors.inputs;
        let bytes: u64 = paths.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
        let needs_all = self.training.method != Method::Auto || self.largest_size.is_some() || self.standardize;
        self.vectors.count() > 1 && bytes > MOST_HELD && !needs_all && self.plot.is_none()
    }

    /// Attaches to an error the file that it is about: the weights, the start, or else the first input.
    pub(super) fn blame(&self, error: vq_core::Error) -> Error {
        use vq_core::Error::*;
        let path = match error {
            WeightCount { .. } | Weight { .. } | NoWeight => self.weights.as_ref(),
            Codebook(_) | CodebookDimensions { .. } | StartSize { .. } => self.init.as_ref(),
            _ => None,
        };
        Error::from(error).at(path.unwrap_or(&self.vectors.inputs[0]))
    }
}
