//! The bottom layer: finding each vector's nearest codevector, quickly and exactly.

pub(crate) mod arithmetic;
pub(crate) mod frame;
pub(crate) mod index;
pub(crate) mod kernel;
pub(crate) mod nearest;
pub(crate) mod reader;
