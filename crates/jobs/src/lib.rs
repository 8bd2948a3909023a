//! Whole jobs, from files or arrays to their results. The `vqseg` command and the Python package only call these.
//!
//! This goes from a scene to a GeoPackage:
//!
//! ```
//! use vqseg_jobs::{Context, Cut, segment};
//! # let folder = tempfile::tempdir()?;
//! # std::fs::copy("../../datasets/samples/landsat.tif", folder.path().join("scene.tif"))?;
//! # std::env::set_current_dir(folder.path())?;
//!
//! let options = segment::Options {
//!     inputs: vec!["scene.tif".into()],
//!     cuts: vec![Cut::Count(500)],
//!     outputs: vec!["fields.gpkg".into()],
//!     ..Default::default()
//! };
//! let summary = segment::run(&options, &Context::default())?;
//! assert_eq!(summary.levels[0].regions, 500);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each job has one `Options` type and one `run`. Its outputs appear together when it succeeds, and not at all when it
//! fails. A [`Context`] says whether files may be replaced, and collects what the user should know.

mod codebook;
pub mod compress;
mod context;
mod error;
mod names;
pub mod palette;
pub mod scene;
pub mod segment;
pub mod values;

pub use codebook::{Combine, Prepared, TableOptions, Training, VectorOptions, assign, train};
pub use context::{Context, Phase, Reporter};
pub use error::{Error, Result};
pub use seg_core::Cut;
pub use {seg_core, vq_core, vqseg_io as io};

/// The examples of the manual's Rust guide run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct RustGuide;

/// The README's example runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
