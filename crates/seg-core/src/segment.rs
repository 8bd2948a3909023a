//! The whole job, from a picture to its tree and levels.

use rayon::prelude::*;

use crate::criterion::{Border, Criterion};
use crate::error::check_length;
use crate::grid::Grid;
use crate::merge::{Start, Task, merge_all};
use crate::refine::refine;
use crate::space::{Space, with_criterion};
use crate::{CriterionKind, Cut, Error, Initial, Level, Picture, Settings, Tree};

/// Merges the cheapest adjacent regions until none are left. See the [crate's example](crate).
pub fn merge_tree(picture: &Picture, settings: &Settings) -> Result<Tree, Error> {
    Space::new(picture, settings)?.merge(settings, f64::INFINITY)
}

/// Like [`merge_tree`], with a criterion of the caller's own in place of the settings' criterion and band weights.
pub fn merge_tree_with(picture: &Picture, settings: &Settings, criterion: &impl Criterion) -> Result<Tree, Error> {
    merge_grid(&Space::new(picture, settings)?.picture, settings, criterion, f64::INFINITY)
}

/// Cuts nested levels from the picture's tree, in the order asked.
///
/// With `refined`, border pixels of the finest level then move while squared error plus λ × border length falls, where
/// λ is a pixel's mean squared error, or twice that under a criterion that measures borders.
/// Coarser levels follow. Counts, connectedness, minimum size and boundaries hold.
pub fn cut_levels(
    picture: &Picture,
    settings: &Settings,
    tree: &Tree,
    cuts: &[Cut],
    refined: bool,
) -> Result<Vec<Level>, Error> {
    check_length("the tree", tree.parts().parents.len(), picture.shape.pixels())?;
    let levels = cuts.par_iter().map(|&cut| tree.cut(cut)).collect();
    if refined { refine(&Space::new(picture, settings)?, settings, levels) } else { Ok(levels) }
}

/// About how many bytes merging takes at its peak, beyond the picture itself.
pub fn memory_needed(pixels: u64, bands: usize, criterion: CriterionKind) -> u64 {
    let (extra, borders) = match criterion {
        CriterionKind::Variance => (0, 0),
        CriterionKind::MumfordShah => (0, 14),
        CriterionKind::Baatz { .. } => (6 + bands, 14),
        CriterionKind::Speckle => (bands, 0),
    };
    // Records peak near one for every four pixels.
    pixels.saturating_mul((46 + borders + 2 * (bands + extra)) as u64)
}

impl Space<'_, '_> {
    /// Merges the picture's grid, up to the first merge that costs more than `max_cost`.
    pub(crate) fn merge(&self, settings: &Settings, max_cost: f64) -> Result<Tree, Error> {
        with_criterion!(self.criterion(settings.criterion), |criterion| merge_grid(
            &self.picture,
            settings,
            &criterion,
            max_cost
        ))
    }
}

fn merge_grid<C: Criterion>(
    picture: &Picture,
    settings: &Settings,
    criterion: &C,
    max_cost: f64,
) -> Result<Tree, Error> {
    settings.connectivity.check(C::Border::HAS_LENGTH)?;
    let start = match settings.initial {
        Initial::FlatZones if C::MERGES_FLAT_ZONES_FIRST => Start::Tolerance(0.0),
        Initial::FlatZones | Initial::Pixels => Start::Pixels,
        Initial::Tolerance(tolerance) => Start::Tolerance(tolerance),
        Initial::Labels(labels) => Start::Labels(labels),
    };
    let grid = &Grid::new(picture.shape, picture.valid.as_deref(), settings);
    let task = &Task { picture, start, min_size: settings.min_size, max_cost, observer: settings.observer };
    // Each unrolled count is another copy of the loop to compile, so only the default criterion gets many.
    if C::HAS_DRIFT && !C::Border::HAS_LENGTH {
        match picture.bands {
            4 => return merge_all::<C, 4>(grid, criterion, task),
            6 => return merge_all::<C, 6>(grid, criterion, task),
            8 => return merge_all::<C, 8>(grid, criterion, task),
            _ => {}
        }
    }
    match picture.bands {
        1 => merge_all::<C, 1>(grid, criterion, task),
        3 => merge_all::<C, 3>(grid, criterion, task),
        _ => merge_all::<C, 0>(grid, criterion, task),
    }
}
