//! What all exact tiles must agree on.

use rayon::prelude::*;

use crate::merge::Limits;
use crate::merge::pixels::merge_space;
use crate::merge::rising::PIXEL_BITS;
use crate::picture::samples::with_pixels;
use crate::space::filter::REACH;
use crate::space::{Scales, Space, margin};
use crate::tiles::planning::{HEADROOM, finest_count, least_cost, threshold_leaving};
use crate::tiles::{Demand, Tiling};
use crate::{Cut, Error, Picture, Settings, Shape, Tree, Window};

/// Up to this many tiles keep every merge for a count. That takes more memory than guessing a floor does, and never
/// needs a second attempt.
const FEW_TILES: usize = 64;
/// The leaves below a guessed floor average at most this many pixels. Samples are too small to tell the cost of larger
/// ones, and smaller ones take more memory.
const LARGEST_MEAN: f64 = 128.0;
/// About how many bytes a pixel takes until the tree is made, if every merge is kept.
const BYTES_OF_ALL_MERGES: u64 = 14;
/// About how many bytes a pixel takes until the tree is made, if only the merges above a floor are kept.
const BYTES_ABOVE_A_FLOOR: u64 = 3;
/// About how many bytes a pixel takes while its tile is merged, beside its bands.
const BYTES_IN_A_TILE: u64 = 60;

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::tiles) struct ExactPlan {
    pub tiling: Tiling,
    pub scales: Scales,
    /// How many pixels around its core a tile needs of the edge map.
    pub halo: usize,
    /// How many more pixels it needs of the picture, to compute that map.
    pub margin: usize,
    /// Merges that cost no more than this are below every cut, so the leaves hold them. With none, the tree has them all.
    pub floor: Option<f64>,
    /// Merges that cost more than this are above every cut, and are not made.
    pub ceiling: f64,
    /// The first pixels, ascending, of the pieces that several seeds claim. They start as single pixels.
    pub contested: Vec<u64>,
}

impl ExactPlan {
    /// Makes a plan from one set of [`Tiling::samples`], of which some must have a valid pixel.
    pub fn new(tiling: Tiling, samples: &[Picture], settings: &Settings, cuts: &[Cut]) -> Result<Self, Error> {
        let whole = tiling.shape();
        settings.check(whole.depth > 1)?;
        if whole.pixels() as u64 >> PIXEL_BITS > 0 {
            return Err(Error::TooManyPixels(whole.pixels()));
        }
        let has_counts = cuts.iter().any(|cut| matches!(cut, Cut::Count(_)));
        let floor = match least_cost(cuts) {
            cost if !has_counts => cost,
            _ if tiling.counts().pixels() <= FEW_TILES => None,
            cost => {
                let guess = floor_for(finest_count(cuts), samples, whole, settings)?;
                guess.map(|guess| guess.min(cost.unwrap_or(guess)))
            }
        };
        let cost_of = |cut: &Cut| if let Cut::MaxCost(cost) = *cut { cost } else { f64::INFINITY };
        let ceiling = cuts.iter().map(cost_of).reduce(f64::max).unwrap_or(f64::INFINITY);
        // A pixel beside the core needs its neighbours' blurred heights, and a height needs the sides around it.
        let halo = (REACH * settings.blur()).ceil() as usize + 3;
        let scales = Space::scales_of(&with_pixels(samples), whole, settings)?;
        Ok(Self { tiling, scales, halo, margin: margin(whole, settings), floor, ceiling, contested: Vec::new() })
    }

    pub fn limits<'a>(&self, settings: &Settings<'a>) -> Limits<'a> {
        Limits { max_cost: self.ceiling, ..Limits::of(settings) }
    }

    /// The pixels that a tile reads.
    pub fn window(&self, tile: usize) -> Window {
        self.tiling.window(tile, self.halo + self.margin)
    }

    /// Whether the floor lies below every count that is asked for.
    pub fn is_enough(&self, tree: &Tree, cuts: &[Cut]) -> bool {
        self.floor.is_none_or(|floor| tree.count_at(Cut::MaxCost(floor)) >= finest_count(cuts))
    }

    pub fn demand(&self) -> Demand {
        let window = Shape::of(&self.window(0));
        let a_pixel = if self.floor.is_some() { BYTES_ABOVE_A_FLOOR } else { BYTES_OF_ALL_MERGES };
        Demand {
            window,
            tiles: self.tiling.counts().pixels(),
            a_tile: window.pixels() as u64 * (BYTES_IN_A_TILE + (size_of::<f32>() * self.scales.bands) as u64),
            shared: self.tiling.shape().pixels() as u64 * a_pixel,
        }
    }
}

/// A cost at which the samples suggest that there are still several times `count` regions.
fn floor_for(count: usize, samples: &[Picture], whole: Shape, settings: &Settings) -> Result<Option<f64>, Error> {
    let usable = with_pixels(samples);
    let (_, spaces) = Space::of_samples(&usable, whole, settings)?;
    let unobserved = Settings { observer: None, ..settings.clone() };
    let trees: Vec<Tree> = spaces.par_iter().map(|space| merge_space(space, &unobserved)).collect::<Result<_, _>>()?;

    let sampled = samples.iter().map(|sample| sample.shape.pixels()).sum::<usize>() as f64;
    let valid = usable.iter().map(|sample| sample.valid_pixels()).sum::<usize>() as f64;
    let for_the_count = HEADROOM * count as f64 * sampled / whole.pixels() as f64;
    let wanted = for_the_count.max(valid / LARGEST_MEAN) as usize;
    let merges: usize = trees.iter().map(|tree| tree.counts().count() - 1).sum();
    Ok((wanted < merges).then(|| threshold_leaving(&trees, wanted)))
}
