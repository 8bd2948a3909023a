//! Codebooks of least squared error: k-means that escapes local minima.
//!
//! ```
//! use ndarray::array;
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
//! [`Method::Gla`] and [`Method::Realloc`] follow Kaukoranta, Fränti and Nevalainen, "Reallocation of GLA codevectors
//! for evading local minima", Electronics Letters, 1996. [`Method::Auto`], the default, carries their idea further.
//!
//! With every method, labels and the error are those of the true nearest codevector, and ties go to the lowest index.
//! Work runs on the caller's rayon pool, and results do not depend on its size.

mod arithmetic;
mod assign;
mod auto;
mod cells;
mod distances;
mod error;
mod frame;
mod gla;
mod index;
mod kernel;
mod nearest;
mod partition;
mod product;
mod reader;
mod realloc;
mod run;
mod settings;
mod start;
mod tally;
mod train;
mod vectors;

pub use assign::{Assignment, CellSums, assign, cell_sums, nearest};
pub use distances::distances;
pub use error::Error;
pub use product::{ProductQuantizer, assign_product, train_product};
pub use run::{Observer, Round};
pub use settings::{Effort, Method, Settings};
pub use train::{Trained, memory_needed, train};
pub use vectors::{Element, MAX_DIMENSIONS, MAX_MAGNITUDE, MAX_VECTORS, Vectors};
