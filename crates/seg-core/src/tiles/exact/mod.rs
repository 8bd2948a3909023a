//! Tiles that give the whole picture's tree, as they can under the criteria of edges.
//!
//! 1. Each `tile` finds its `pieces` of the initial regions, and makes every merge that nothing beyond it can change.
//! 2. What is left of neighbouring tiles is put together in ever larger blocks, each a `remainder` that merges on.
//! 3. The last block has no seam. Only there do seeds claim their regions, and the merges of all blocks are put in
//!    `order`.

mod order;
mod pieces;
mod plan;
mod remainder;
mod tile;

pub(super) use self::order::{Finished, finish};
pub(super) use self::plan::ExactPlan;
pub(super) use self::tile::{AnyTile, merge_tile};
