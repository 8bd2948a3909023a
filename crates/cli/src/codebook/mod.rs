//! `vqseg train` and `vqseg assign`, and what they share.

pub mod assign;
mod input;
mod labels;
pub mod train;

use std::time::Duration;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ndarray::Ix2;
use vq_core::{Effort, Method, Settings, Vectors};
use vqseg_io::{Array, typed};

/// How a codebook is trained, wherever one is.
#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// Ours, or the 1996 paper's GLA with or without reallocation
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = PossibleValuesParser::new(["auto", "gla", "realloc"]).try_map(|name| name.parse::<Method>()))]
    method: Method,
    /// How much work 'auto' spends
    #[arg(long, default_value = "normal", ignore_case = true, value_parser = PossibleValuesParser::new(["fast", "normal", "best"]).try_map(|name| name.parse::<Effort>()))]
    effort: Effort,
    /// End the search after this many seconds
    #[arg(long, value_name = "S", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn seconds(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(crate::usage::finite(text)?)
        .map_err(|_| "must be a number of seconds, at least 0".into())
}

impl Training {
    pub fn settings<'a>(&self, size: usize) -> Settings<'a> {
        let Self { method, effort, time_limit, seed } = *self;
        Settings { method, effort, time_limit, seed, ..Settings::new(size) }
    }
}

fn vectors<'a>(array: &'a Array, by_angle: bool) -> Result<Vectors<'a>> {
    let vectors = typed!(array, |array| Vectors::new(array.view().into_dimensionality::<Ix2>()?));
    Ok(if by_angle { vectors.by_angle() } else { vectors })
}

/// Counts an error's row from `first` instead of from 0, where `first` may be negative.
fn renumber(mut error: vq_core::Error, first: isize) -> vq_core::Error {
    if let vq_core::Error::Value { row, .. } | vq_core::Error::NoDirection { row } = &mut error {
        *row = row.saturating_add_signed(first);
    }
    error
}
