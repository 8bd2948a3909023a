//! Large pictures, merged quickly, on all cores and in little memory. Under the criteria of edges the result is the
//! whole picture's tree, and under the others it is close to that.
//!
//! ```
//! use ndarray::Array2;
//! use seg_core::tiles::{TiledTree, Tiling};
//! use seg_core::{Cut, Picture, Settings};
//!
//! let grey = Array2::from_shape_fn((100, 150), |(row, column)| (row / 50 * 90 + column / 75 * 40) as u8);
//! let picture = Picture::grey(grey.view())?;
//! let tiling = Tiling::new(picture.shape(), Some(64))?;
//! let cuts = [Cut::Count(4)];
//! let tree = TiledTree::merge(&picture, tiling, &Settings::default(), &cuts, false)?;
//! let levels = tree.cut_levels(&picture, &Settings::default(), &cuts)?;
//! assert_eq!(levels[0].labels(&[0..1, 49..51, 74..76]), [1, 2, 3, 4]);
//! # Ok::<(), seg_core::Error>(())
//! ```
//!
//! Under the criteria of edges, each tile makes the merges that nothing beyond it can change, and ever larger blocks of
//! tiles make the rest. The other criteria take these steps:
//!
//! 1. A plan takes thresholds for all tiles from a few sample windows.
//! 2. Each tile is merged with a halo around it, first roughly and then exactly, and keeps its core.
//! 3. The pieces of small regions are joined across seams, and the graph of all these regions is merged exactly.
//! 4. Border pixels are moved, if refining is wanted.
//!
//! [`TiledTree`] drives these steps, and hands each [`Round`] of work on windows to some [`Workers`]. The work is plain
//! data, so the workers can be threads or other machines.

mod demand;
mod driver;
mod exact;
mod leaves;
mod level;
mod mosaic;
mod plan;
mod planning;
mod quick;
mod refinement;
mod round;
mod stitch;
mod tile;
mod tiling;

pub use self::demand::Demand;
pub use self::driver::TiledTree;
pub use self::level::TiledLevel;
pub use self::mosaic::TileLabels;
use self::plan::Plan;
pub use self::round::{Outcome, Round, Step, Task, Workers};
pub use self::tiling::Tiling;
