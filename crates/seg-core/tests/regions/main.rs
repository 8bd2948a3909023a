//! The merge loop against a naive replay, the paper's example, and inputs that break other tools.

mod edges;
mod exact_tiles;
mod hard_cases;
mod levels;
mod merges;
mod naive;
mod outlines;
mod tiles;
