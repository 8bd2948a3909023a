//! What a user can say of vectors and of their training, for every job that has them.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use vq_core::{Effort, Method, Settings};

use super::table::TableOptions;
use crate::scene::Reading;
use crate::values::{block, seconds};

/// Which vectors to read.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct VectorOptions {
    /// .npy, .fvecs, .bvecs, text tables or pictures. Several files are one set.
    #[arg(required = true, value_name = "INPUT", help_heading = None)]
    pub inputs: Vec<PathBuf>,
    /// Compare by angle, with codevectors of unit length.
    #[arg(long)]
    pub cosine: bool,
    /// How to read a table.
    #[command(flatten)]
    pub table: TableOptions,
    /// How to read a picture.
    #[command(flatten)]
    pub reading: Reading,
    /// Take blocks of this size instead of pixels.
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = block, help_heading = "Pictures")]
    pub block: Option<[usize; 2]>,
    /// Whether several pictures make one scene, or each holds more vectors.
    #[arg(long, value_name = "AS", help_heading = "Pictures")]
    pub combine: Option<Combine>,
    /// Leave out the pixels where this raster is 0, or outside these shapes.
    #[arg(long, value_name = "FILE", help_heading = "Pictures")]
    pub mask: Option<PathBuf>,
}

/// What several pictures are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Combine {
    /// The bands, or the parts side by side, of one scene.
    Bands,
    /// More vectors in each.
    Vectors,
}

impl VectorOptions {
    /// The files that are read.
    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        let Self { inputs, mask, cosine: _, table: _, reading: _, block: _, combine: _ } = self;
        inputs.iter().chain(mask)
    }

    /// The number of sets of vectors.
    pub(super) fn count(&self) -> usize {
        if self.combine == Some(Combine::Bands) { self.inputs.len().min(1) } else { self.inputs.len() }
    }
}

/// How a codebook is trained, wherever one is.
#[derive(Debug, Clone, Copy, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// Ours, or the 1996 paper's GLA with or without reallocation.
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = named::<Method>(&["auto", "gla", "realloc"]))]
    pub method: Method,
    /// How much work 'auto' spends.
    #[arg(long, default_value = "normal", ignore_case = true)]
    #[arg(value_parser = named::<Effort>(&["draft", "fast", "normal", "best"]))]
    pub effort: Effort,
    /// End the search after this many seconds.
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub time_limit: Option<Duration>,
    /// The same seed gives the same result.
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

impl Training {
    /// The settings for a codebook of this size.
    pub fn settings<'a>(&self, size: usize) -> Settings<'a> {
        let Self { method, effort, time_limit, seed } = *self;
        Settings { method, effort, time_limit, seed, ..Settings::new(size) }
    }
}

fn named<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = vq_core::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}
