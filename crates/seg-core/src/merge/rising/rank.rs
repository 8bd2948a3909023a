//! The order of merges by edges. It depends only on the two regions and their border, and not on how they arose.

use crate::criterion::{Border, Contact, Gap, Side, WeakestEdge, size_factor};

/// The border of a criterion under which a merged region costs no less than the cheaper of its parts did.
pub(crate) trait Rising: Border {
    /// Whether a pair's cost needs all of its border. If not, it is the least cost of any stretch.
    const IS_POOLED: bool;

    /// The cost, as a whole number of the same order.
    fn key(self, size_factor: f64) -> u32;

    /// The cost that a key stands for.
    fn cost(key: u32) -> f64;
}

/// The sign bit of an f32.
const SIGN: u32 = 1 << 31;

impl Rising for Contact {
    const IS_POOLED: bool = true;

    /// A positive mean gets its sign bit set, and a negative one all its bits flipped.
    #[inline(always)]
    fn key(self, _: f64) -> u32 {
        // Adding zero turns -0 into 0.
        let bits = (self.strength() as f32 + 0.0).to_bits();
        if bits < SIGN { bits | SIGN } else { !bits }
    }

    fn cost(key: u32) -> f64 {
        f32::from_bits(if key < SIGN { !key } else { key - SIGN }).into()
    }
}

impl Rising for Gap {
    const IS_POOLED: bool = false;

    /// The top half of the bits of the cost's tenth power. That needs no root, and is the same on every machine.
    #[inline(always)]
    fn key(self, size_factor: f64) -> u32 {
        let power = (0..WeakestEdge::ROOT / 2).fold(size_factor, |product, _| product * self.weakest().powi(2));
        (power.to_bits() >> u32::BITS) as u32
    }

    fn cost(key: u32) -> f64 {
        f64::from_bits(u64::from(key) << u32::BITS).powf(f64::from(WeakestEdge::ROOT).recip())
    }
}

/// What the order needs to know of a region.
#[derive(Debug, Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Member {
    pub pixels: f64,
    /// The region's last pixel, as an index in the whole picture.
    pub last: u64,
    /// The number by which the record of merges knows the region: that of any of its initial regions.
    pub name: u32,
    /// The region's seed, or 0.
    pub seed: u32,
}

/// The bits that hold a pixel's index.
pub(crate) const PIXEL_BITS: u32 = 42;
/// The top bits of the size factor that break a tie: its exponent, and two bits of its fraction. With more, a growing
/// region would price all its tied neighbours again after each merge.
const BALANCE_BITS: u32 = 11;

/// A pair's place in the order. From the top, its bits hold:
///
/// 1. whether both regions have the minimum size, since undersized regions merge first;
/// 2. the key of the cost;
/// 3. the size factor, roughly, so that regions grow evenly on a plateau;
/// 4. the later of the regions' last pixels, and then the earlier.
///
/// None of these falls as a region grows, or as more of it comes into view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rank(u128);

impl Rank {
    #[inline(always)]
    pub fn of<B: Rising>(a: &Member, b: &Member, border: B, min_size: f64) -> Self {
        let factor = size_factor(a.pixels, b.pixels);
        let are_large = (a.pixels >= min_size) & (b.pixels >= min_size);
        let balance = (factor as f32).to_bits() >> (u32::BITS - BALANCE_BITS);
        let mut bits = u128::from(are_large) << u32::BITS | u128::from(border.key(factor));
        bits = bits << BALANCE_BITS | u128::from(balance);
        bits = bits << PIXEL_BITS | u128::from(a.last.max(b.last));
        Self(bits << PIXEL_BITS | u128::from(a.last.min(b.last)))
    }

    /// A rank above every merge that is forced or costs no more than `cost`, and above hardly any other.
    pub fn above<B: Rising>(cost: f64) -> Self {
        let border = B::of_side(Side { length: 1.0, strength: (cost as f32).next_up().into() });
        Self((1 << u32::BITS | u128::from(border.key(1.0) + 1)) << (BALANCE_BITS + 2 * PIXEL_BITS))
    }

    /// The first `count` bits.
    #[inline(always)]
    pub fn top(self, count: u32) -> usize {
        (self.0 >> (u128::BITS - count)) as usize
    }

    /// Whether the merge removes an undersized region.
    pub fn is_forced(self) -> bool {
        self.top(1) == 0
    }

    pub fn cost<B: Rising>(self) -> f64 {
        B::cost((self.0 >> (BALANCE_BITS + 2 * PIXEL_BITS)) as u32)
    }
}
