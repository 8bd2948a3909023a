//! Several levels of one tree.

use rayon::prelude::*;

use super::refine::refine_levels;
use crate::space::Space;
use crate::{Cut, Error, Level, Picture, Settings, Tree};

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
    if tree.shape() != picture.shape {
        return Err(Error::OtherPicture);
    }
    let levels = cuts.par_iter().map(|&cut| tree.cut(cut)).collect();
    if refined { refine_levels(&Space::new(picture, settings)?, settings, levels) } else { Ok(levels) }
}
