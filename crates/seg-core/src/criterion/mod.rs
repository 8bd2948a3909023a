//! What a merge costs.
//!
//! Implement [`Criterion`] and pass it to [`merge_tree_with`](crate::merge_tree_with) to merge by a rule of your own.
//! The manual's Rust guide shows one.

mod baatz;
mod border;
mod built_in;
mod edges;
mod speckle;
mod state;
mod variance;
mod weakest_edge;

pub use baatz::Baatz;
pub use border::{Border, Contact, Gap, Side};
pub use built_in::CriterionKind;
pub(crate) use built_in::{BuiltIn, with_criterion};
pub use edges::Edges;
pub use speckle::Speckle;
pub(crate) use state::State;
pub use variance::{MumfordShah, Variance};
pub use weakest_edge::WeakestEdge;
pub(crate) use weakest_edge::size_factor;

/// What a criterion sees of a region.
#[derive(Debug, Clone, Copy)]
pub struct Region<'a> {
    /// The number of pixels: the paper's N_i.
    pub pixels: f64,
    /// The paper's Sf_k,i: each band's sum. See [`Criterion::IGNORES_OFFSETS`].
    pub sums: &'a [f64],
    /// The criterion's own numbers; see [`Criterion::extra`].
    pub extra: &'a [f64],
}

/// The step-wise criterion: the cost of merging two adjacent regions.
pub trait Criterion: Sync {
    /// What a border holds.
    type Border: Border;

    /// Whether adding a constant to a band changes no cost. If so, [`Region::sums`] may be taken from another value
    /// than zero, which keeps them precise.
    const IGNORES_OFFSETS: bool = false;

    /// Whether regions of equal value always merge before any others, so that flat zones can be found beforehand.
    const MERGES_FLAT_ZONES_FIRST: bool = false;

    /// Whether [`drift`](Self::drift) is implemented.
    const HAS_DRIFT: bool = false;

    /// The cost of merging two regions. A cost may be negative, but not NaN.
    fn cost(&self, a: Region, b: Region, border: Self::Border) -> f64;

    /// How many numbers of its own the criterion keeps in each region.
    fn extra(&self, _bands: usize) -> usize {
        0
    }

    /// Fills in the extra numbers of the pixel with this index in raster order and these values.
    fn start(&self, _pixel: usize, _values: &[f64], _extra: &mut [f64]) {}

    /// Fills in the extra numbers of the region that `a` and `b` merge into.
    fn join(&self, _a: Region, _b: Region, _border: Self::Border, _extra: &mut [f64]) {}

    /// For a region that grew from `before` to `after`, a number δ such that, for every other region x whose border
    /// with it kept its [length](Border::length),
    ///
    /// height(cost(after, x)) ≥ shrink · height(cost(before, x)) − δ · slope(x).
    ///
    /// A longer border must not cost more, unless it has a [strength](Border::strength): the cost must then depend on
    /// the strength alone. Given this bound, a region with very many neighbours need not price them all after each
    /// merge. [`shrink`](Self::shrink), [`height`](Self::height) and [`slope`](Self::slope) are its other terms, and
    /// their defaults suit costs that are squares.
    fn drift(&self, _before: Region, _after: Region) -> f64 {
        f64::INFINITY
    }

    /// The factor, from 0 to 1, by which a region's growth may scale its heights in the bound of
    /// [`drift`](Self::drift).
    fn shrink(&self, _before: Region, _after: Region) -> f64 {
        1.0
    }

    /// A cost on the scale on which the bound of [`drift`](Self::drift) holds. The height must rise with the cost.
    fn height(&self, cost: f64) -> f64 {
        cost.sqrt()
    }

    /// How far the height of the neighbour `x` can fall for each unit of [`drift`](Self::drift).
    fn slope(&self, x: Region, border: Self::Border) -> f64 {
        (x.pixels / f64::from(border.length())).sqrt()
    }

    /// Whether the [`drift`](Self::drift) of a region holds for this neighbour, now and however the region grows.
    fn drift_holds(&self, _region: Region, _x: Region) -> bool {
        true
    }

    /// The part of a neighbour's extra numbers on which its cost depends, as long as the drift holds for that
    /// neighbour.
    fn telling<'a>(&self, extra: &'a [f64]) -> &'a [f64] {
        extra
    }
}
