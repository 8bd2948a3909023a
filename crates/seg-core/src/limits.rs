//! The largest inputs that the crate takes.

/// The most pixels, or graph nodes, in one tree.
pub const MAX_PIXELS: usize = (1 << 30) - 2;
/// The most bands in a picture.
pub const MAX_BANDS: usize = 1 << 16;
/// The largest absolute value. Costs of larger ones could overflow.
pub const MAX_MAGNITUDE: f64 = 1e100;
/// The largest weight of a band. Costs with larger ones could overflow.
pub(crate) const MAX_WEIGHT: f64 = 1e80;
