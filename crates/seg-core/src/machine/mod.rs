//! What makes the loops quick on a real machine: tasks for its threads, hints about its memory, and flat forests.

pub(crate) mod forest;
pub(crate) mod memory;
pub(crate) mod tasks;
