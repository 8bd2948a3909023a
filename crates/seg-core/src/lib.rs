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
//!
//! The criteria of edges have a rule that does not depend on the order of distant merges, so that tiles can follow it.
//! Their costs are compared to about seven digits. Among equals, the pair with the least size factor, to within a
//! quarter, merges first, and then the pair whose regions end first in raster order.

pub mod criterion;
mod error;
mod limits;
mod machine;
mod measure;
mod merge;
mod picture;
mod progress;
mod settings;
mod space;
mod start;
pub mod tiles;
mod tree;

pub use criterion::CriterionKind;
pub use error::Error;
pub use limits::{MAX_BANDS, MAX_MAGNITUDE, MAX_PIXELS};
pub use measure::{
    BandStatistics, BorderScan, Borders, Column, Faces, MAX_SMOOTHING, Outline, Perimeter, Placement, Polygon, Ring,
    SMALLEST_FIELD, Score, Statistics, Stretch, attributes, band_columns, fields, scores, smooth,
};
pub use merge::nodes::{BorderLength, merge_graph, merge_graph_with};
pub use merge::pixels::{memory_needed, merge_tree, merge_tree_with};
pub use merge::stepwise;
pub use picture::Picture;
use picture::edge_map::EdgeMap;
pub use picture::fingerprints::Fingerprints;
pub use picture::lines::bits as line_bits;
pub use picture::shape::{Shape, Window, within};
pub use picture::values::Element;
pub use progress::Observer;
pub use settings::{BandWeights, Connectivity, Initial, Settings};
pub use space::weighted_means;
pub use tree::cut::cut_levels;
pub use tree::level::Level;
pub use tree::{Cut, Merge, Tree, TreeParts};
pub use {ndarray, petgraph};

/// The README's example runs as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
