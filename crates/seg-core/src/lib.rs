//! Hierarchical picture segmentation by always merging the cheapest adjacent regions.
//!
//! ```
//! use seg_core::ndarray::array;
//! use seg_core::{Cut, Picture, Settings, merge_tree};
//!
//! let grey = array![[1_u8, 2, 9], [1, 8, 9]];
//! let tree = merge_tree(&Picture::grey(grey.view())?, &Settings::default())?;
//!
//! // Merge once, cut often.
//! assert_eq!(tree.cut(Cut::Count(2)).labels(), [1, 1, 2, 1, 2, 2]);
//! assert_eq!(tree.cut(Cut::Count(2)).array()[[1, 0]], 1);
//! assert_eq!(tree.cut(Cut::MaxCost(0.5)).regions(), 4);
//! assert_eq!(tree.cut(Cut::Count(2)).adjacency().edge_count(), 1);
//! # Ok::<(), seg_core::Error>(())
//! ```
//!
//! The method is that of Beaulieu and Goldberg, "Step-wise optimization for hierarchical picture segmentation",
//! CVPR 1983, and the order of merges is exactly theirs. [`stepwise`] is that method in its plainest form, and [`tiles`]
//! is for large pictures. Work runs on the caller's rayon pool, and results do not depend on its size.
//!
//! # Ties
//!
//! Regions are numbered as they arise: lone pixels in raster order, then larger initial regions in raster order, then
//! each merged region. Among pairs of equal cost, the one whose higher number is lowest merges first, and then the one
//! whose lower number is lowest.

mod attributes;
mod borders;
pub mod criterion;
mod edge_map;
mod error;
mod faces;
mod graph;
mod grid;
mod level;
mod lines;
mod merge;
mod picture;
mod recipe;
mod refine;
mod region_graph;
mod saved;
mod score;
mod segment;
mod settings;
mod shape;
mod space;
mod start;
mod statistics;
pub mod stepwise;
#[doc(hidden)]
pub mod tasks;
pub mod tiles;
mod tree;
mod values;

pub use attributes::{Column, Placement, attributes, band_columns};
pub use borders::{BorderScan, Borders, MAX_SMOOTHING, Outline, Perimeter, Polygon, Ring, smooth};
use edge_map::EdgeMap;
pub use error::Error;
pub use faces::Faces;
pub use graph::{BorderLength, merge_graph, merge_graph_with};
pub use level::Level;
pub use lines::bits as line_bits;
pub use picture::{MAX_BANDS, MAX_MAGNITUDE, MAX_PIXELS, Picture};
pub use recipe::{EdgeSource, Recipe};
pub use saved::SavedTree;
pub use score::{Score, scores};
pub use segment::{cut_levels, memory_needed, merge_tree, merge_tree_with};
pub use settings::{BandWeights, Connectivity, CriterionKind, Initial, Observer, Settings};
pub use shape::{Shape, Window, within};
pub use space::weighted_means;
pub use statistics::{BandStatistics, Statistics};
pub use tree::{Cut, Merge, Tree, TreeParts};
pub use values::Element;
pub use {ndarray, petgraph};
