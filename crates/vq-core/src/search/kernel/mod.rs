//! The one SIMD kernel: squared distances from a block of vectors to a list of codevectors.
//!
//! Vectors lie across the lanes and codevectors are broadcast, so any list of candidates costs the same and no lanes
//! are ever summed. A [`Scorer`] does the multiplications: [`Candidates`] in f32, and [`Rounded`] in 16-bit whole
//! numbers. Everything here must be inlined into [`vectorized!`], which selects the instruction set.

pub(crate) mod across;
mod block;
mod candidates;
mod ranking;
mod registers;
mod rounded;
mod scorer;
mod select;
pub(crate) mod single;
pub(crate) mod whole;

pub(crate) use self::block::Block;
pub(crate) use self::candidates::Candidates;
pub(crate) use self::registers::{MAX_LANES, lanes, set_bits, vectorized};
pub(crate) use self::rounded::Rounded;
pub(crate) use self::scorer::Scorer;
pub(crate) use self::select::{Minima, best_two, within};
