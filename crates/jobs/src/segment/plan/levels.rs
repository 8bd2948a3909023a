//! Which levels of the tree a job gives.

use seg_core::Cut;

use crate::{Error, Result};

/// The levels of a job.
#[derive(Debug, Clone, PartialEq)]
pub enum Levels {
    /// The one level with the best score.
    BestScore,
    /// The regions up to this cost, without those that are no fields.
    Fields(f64),
    /// These cuts, and then one for each mean size of a region.
    Given { cuts: Vec<Cut>, mean_sizes: Vec<f64> },
}

impl Levels {
    /// With seeds and no other wish, merging goes on as far as it can. `cost_of_fields` is that of a job for fields.
    pub(super) fn new(
        mut cuts: Vec<Cut>,
        mean_sizes: Vec<f64>,
        auto: bool,
        has_seeds: bool,
        cost_of_fields: Option<f64>,
    ) -> Result<Self> {
        let are_given = !cuts.is_empty() || !mean_sizes.is_empty();
        if cuts.contains(&Cut::Count(0)) {
            return Err(Error::option("regions", "must be at least 1"));
        }
        if !mean_sizes.iter().all(|size| (1.0..f64::INFINITY).contains(size)) {
            return Err(Error::option("mean_size", "must be at least 1"));
        }
        if auto && are_given {
            return Err(Error::option("regions", "takes auto only as the one level"));
        }
        if let Some(cost) = cost_of_fields.filter(|_| auto || !(are_given || has_seeds)) {
            return Ok(Self::Fields(cost));
        }
        if has_seeds && !are_given {
            cuts.push(Cut::MaxCost(f64::MAX));
        }
        Ok(if auto { Self::BestScore } else { Self::Given { cuts, mean_sizes } })
    }

    /// Refuses a job that asks for no level.
    pub fn check_any(&self) -> Result<()> {
        match self {
            Self::Given { cuts, mean_sizes } if cuts.is_empty() && mean_sizes.is_empty() => {
                Err(Error::option("regions", "is needed, or else a mean size, a cost or seeds"))
            }
            _ => Ok(()),
        }
    }
}

/// Some cuts, and then one for each mean size in a picture with this number of valid pixels.
pub fn cuts_for(cuts: &[Cut], mean_sizes: &[f64], pixels: u64) -> Vec<Cut> {
    let by_size = mean_sizes.iter().map(|size| Cut::Count(((pixels as f64 / size).round() as usize).max(1)));
    cuts.iter().copied().chain(by_size).collect()
}
