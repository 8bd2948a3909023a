//! What makes the loops quick on a real machine: tasks for its threads, and hints about its memory.

pub(crate) mod memory;
pub(crate) mod tasks;
