//! Which regions of a level are adjacent, and what their borders hold.

use std::hint::select_unpredictable;

use crate::criterion::Border;
use crate::machine::tasks::map_runs;
use crate::picture::grid::Grid;

/// The pixels whose borders one task lists. Smaller tasks list more borders in parts, and would start tasks within a
/// tile. Larger ones share the work less evenly.
pub(crate) const TASK: usize = 1 << 21;

/// The pairs of adjacent regions, the later region first, each with its border. A long border may come in several
/// parts.
pub(crate) fn borders<B: Border>(grid: &Grid, labels: &[u32], regions: usize) -> Vec<(u32, u32, B)> {
    let lines_a_task = TASK.div_ceil(grid.shape.columns);
    if grid.lines().len() <= lines_a_task {
        return borders_in(grid, labels, regions, grid.lines());
    }
    map_runs(grid.lines(), lines_a_task, &|lines| {
        borders_in(grid, labels, regions * lines.len() / grid.lines().len(), lines)
    })
    .concat()
}

/// The borders whose later pixel lies in these lines, which hold about this number of `regions`.
pub(crate) fn borders_in<B: Border>(
    grid: &Grid,
    labels: &[u32],
    regions: usize,
    lines: std::ops::Range<usize>,
) -> Vec<(u32, u32, B)> {
    let mut lists = BorderLists::<B>::new(regions, grid.shape.depth > 1);
    let mut differing = vec![0; grid.shape.columns + 1];
    grid.for_each_pair_in(lines, |step, pixels| {
        // Every pixel is written down, and the count moves on only at a border: no branch to mispredict.
        let mut count = 0;
        let beside = &labels[step.from(pixels.start)..];
        for ((pixel, own), other) in pixels.clone().zip(&labels[pixels]).zip(beside) {
            differing[count] = pixel;
            count += usize::from(own != other);
        }
        for &pixel in &differing[..count] {
            let [a, b] = [labels[pixel], labels[step.from(pixel)]];
            if a.min(b) > 0 && !grid.is_parted(pixel, step.from(pixel)) {
                lists.add(a.max(b) - 1, a.min(b) - 1, grid.side(pixel, step));
            }
        }
    });
    lists.into_borders()
}

/// Sums the sides of each pair of regions.
pub(crate) struct BorderLists<B> {
    /// The first `count` entries are in use.
    borders: Vec<(u32, u32, B)>,
    count: usize,
    /// A hash table of places in `borders`. A pair that is pushed out of it is merely listed twice.
    recent: Vec<u32>,
}

impl<B: Border> BorderLists<B> {
    /// The slots of the table for a flat picture: far more than the pairs that one line meets. With fewer, more pairs
    /// are listed twice, and more slots take more of the cache.
    const PLANE_SLOTS: usize = 1 << 13;
    /// The slots of the table for a volume, which must hold the pairs that a whole plane meets.
    const VOLUME_SLOTS: usize = 1 << 16;
    /// The empty entries that are added at a time. With fewer, adding them would show in the time.
    const SPARE: usize = 256;

    pub fn new(regions: usize, is_volume: bool) -> Self {
        // A planar graph has under three edges a node, and cells in space have about seven.
        let borders = Vec::with_capacity(regions * if is_volume { 8 } else { 3 });
        let slots = if is_volume { Self::VOLUME_SLOTS } else { Self::PLANE_SLOTS };
        Self { borders, count: 0, recent: vec![0; slots] }
    }

    pub fn into_borders(mut self) -> Vec<(u32, u32, B)> {
        self.borders.truncate(self.count);
        self.borders
    }

    /// Adds a stretch of the border between the region `a` and an earlier one.
    #[inline(always)]
    pub fn add(&mut self, a: u32, b: u32, side: B) {
        /// Two large odd numbers. The top bits of their multiples are spread evenly.
        const SCATTER: [u32; 2] = [0x9E37_79B9, 0x85EB_CA6B];
        let hash = a.wrapping_mul(SCATTER[0]).wrapping_add(b.wrapping_mul(SCATTER[1]));
        // The product's top half scales the hash to the table without a division.
        let slot = ((u64::from(hash) * self.recent.len() as u64) >> u32::BITS) as usize;
        let slot = &mut self.recent[slot];
        if self.count == self.borders.len() {
            self.borders.resize(self.count + Self::SPARE, (0, 0, B::default()));
        }
        // A new pair takes the next spare entry, which is empty. Whether a pair is new cannot be predicted, so both
        // kinds take the same path.
        let (listed_a, listed_b, _) = self.borders[*slot as usize];
        let is_new = (listed_a != a) | (listed_b != b);
        *slot = select_unpredictable(is_new, self.count as u32, *slot);
        let entry = &mut self.borders[*slot as usize];
        *entry = (a, b, entry.2.plus(side));
        self.count += usize::from(is_new);
    }
}
