//! What merging in tiles will ask of a machine.

use crate::Shape;

/// The size of a job in tiles, as it is known before the work starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Demand {
    /// The size of the window that a tile reads.
    pub window: Shape,
    pub(super) tiles: usize,
    /// The bytes that one tile takes while it is merged.
    pub(super) a_tile: u64,
    /// The bytes that all tiles leave, and that joining them takes.
    pub(super) shared: u64,
}

impl Demand {
    /// About how many bytes merging takes on this many threads, with the tiles' labels held in memory.
    pub fn memory_needed(&self, threads: usize) -> u64 {
        self.shared.saturating_add(threads.min(self.tiles) as u64 * self.a_tile)
    }
}
