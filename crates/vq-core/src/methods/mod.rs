//! The top layer: ways to choose a codebook. Each works on a [partition](crate::partition).

pub(crate) mod auto;
pub(crate) mod gla;
pub(crate) mod hartigan;
pub(crate) mod in_parts;
pub(crate) mod line;
pub(crate) mod realloc;
pub(crate) mod start;
