//! The leaves of a tiled tree: the tiles' pieces, once they are joined across seams.

use rayon::prelude::*;

use crate::{Error, MAX_PIXELS};

/// Where each tile's pieces begin if they are numbered through all tiles, and then their total.
pub(super) fn starts_of(counts: impl Iterator<Item = usize>) -> Result<Vec<usize>, Error> {
    let mut starts = vec![0];
    let mut total = 0;
    for count in counts {
        total += count;
        starts.push(total);
    }
    match total {
        0 => Err(Error::NoPixels),
        count if count > MAX_PIXELS => Err(Error::TooManyPixels(count)),
        _ => Ok(starts),
    }
}

/// Each piece's leaf, given its first pixel and the piece that stands for its set. Leaves are numbered by their first
/// pixel, so that cuts number their regions in raster order.
pub(super) fn number_leaves(firsts: impl Iterator<Item = u64>, mut set_of: impl FnMut(u32) -> u32) -> Vec<u32> {
    /// Stands for the leaf of a piece that has none yet.
    const UNSET: u32 = u32::MAX;
    let mut order: Vec<(u64, u32)> = firsts.zip(0..).collect();
    order.par_sort_unstable();
    let mut leaves = vec![UNSET; order.len()];
    let mut count = 0;
    for (_, piece) in order {
        let set = set_of(piece) as usize;
        if leaves[set] == UNSET {
            leaves[set] = count;
            count += 1;
        }
        leaves[piece as usize] = leaves[set];
    }
    leaves
}

/// The first pixel of each label, for labels that are numbered from 1 as they first appear.
pub(super) fn first_pixels(labels: &[u32]) -> impl Iterator<Item = usize> {
    let mut from = 0;
    (1..).map_while(move |label| {
        from += labels[from..].iter().position(|&other| other == label)?;
        Some(from)
    })
}
