//! Step one of a job: opening the picture and its layers.

mod inputs;
mod kept;
mod layers;
mod piece;
mod strips;

pub(super) use self::inputs::Inputs;
pub(super) use self::layers::open;
pub(super) use self::piece::{Piece, Rasters, picture_of};
pub(super) use self::strips::{Threads, for_each_batch};
