//! Codebooks of least squared error: k-means that escapes local minima.
//!
//! ```
//! use vq_core::ndarray::array;
//! use vq_core::{Settings, Vectors, assign, train};
//!
//! let data = array![[0.0, 0.0], [0.0, 2.0], [9.0, 9.0], [11.0, 9.0]];
//! let trained = train(&Vectors::new(data.view()), &Settings::new(2))?;
//! assert_eq!(trained.mse, 0.5);
//!
//! let query = array![[10.0, 10.0]];
//! let nearest = assign(&Vectors::new(query.view()), trained.codebook.view())?.labels[0];
//! assert_eq!(trained.codebook.row(nearest as usize), array![10.0, 9.0]);
//! # Ok::<(), vq_core::Error>(())
//! ```
//!
//! To search one codebook many times, prepare it once as a [`Codebook`].
//!
//! [`Method::Gla`] and [`Method::Realloc`] follow Kaukoranta, Fränti and Nevalainen, "Reallocation of GLA codevectors
//! for evading local minima", Electronics Letters, 1996. [`Method::Auto`], the default, carries their idea further.
//!
//! With every method, labels and the error are those of the true nearest codevector, and ties go to the lowest index.
//! Work runs on the caller's rayon pool, and results do not depend on its size.

mod codebook;
mod distances;
mod error;
mod limits;
mod memory;
mod methods;
mod partition;
mod product;
mod rows;
mod run;
mod search;
mod settings;
mod silhouette;
mod sparse;
mod summary;
mod sums;
mod train;
mod trained;
mod values;
mod vectors;
mod wide;

pub use codebook::{Assignment, Codebook, assign, cell_sums, nearest};
pub use distances::distances;
pub use error::Error;
pub use limits::{MAX_DIMENSIONS, MAX_MAGNITUDE, MAX_VECTORS};
pub use memory::memory_needed;
pub use methods::in_parts::{TrainedInParts, train_in_parts, train_on_summary};
pub use ndarray;
pub use product::{ProductCodebook, ProductQuantizer, assign_product, train_product};
pub use rows::Element;
pub use run::{Observer, Round};
pub use settings::{Effort, Method, Settings};
pub use silhouette::Silhouette;
pub use sparse::SparseRows;
pub use summary::Summary;
pub use sums::CellSums;
pub use train::{train, train_each_row};
pub use trained::Trained;
pub use vectors::Vectors;

/// The README's example runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
