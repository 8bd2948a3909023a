//! The limits on what can be trained on and assigned.

/// The most vectors in one set.
pub const MAX_VECTORS: usize = u32::MAX as usize - 1;
/// The most dimensions of a vector.
pub const MAX_DIMENSIONS: usize = 1 << 16;
/// The largest absolute value. Sums of squares of larger ones could overflow.
pub const MAX_MAGNITUDE: f64 = 1e120;
/// The largest weight of a vector. Weighted sums of squares could overflow with larger ones.
pub(crate) const MAX_WEIGHT: f64 = 1e40;

/// Whether a value is a number within [`MAX_MAGNITUDE`].
pub(crate) fn is_usable(value: f64) -> bool {
    value.abs() <= MAX_MAGNITUDE
}
