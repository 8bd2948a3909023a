//! What a criterion keeps of the border between two regions.

/// The side that two pixels share.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Side {
    /// The side's length, or in a volume its area.
    pub length: f32,
    /// The value of the [edge map](crate::Picture::with_edges) on the side, or 0 if there is no map.
    pub strength: f64,
}

/// What is kept of a border. `()` keeps nothing, `f32` the length, and [`Contact`] the length and the edge strength.
pub trait Border: Copy + Default + Send + Sync {
    /// Whether lengths are kept.
    const HAS_LENGTH: bool;
    /// Whether edge strengths are kept.
    const HAS_STRENGTH: bool = false;
    /// A border of the given length.
    fn of_length(length: f32) -> Self;
    /// A border of one side.
    fn of_side(side: Side) -> Self {
        Self::of_length(side.length)
    }
    /// The border's length, or 1 if lengths are not kept.
    fn length(self) -> f32;
    /// The mean edge strength along the border, or 0 if strengths are not kept.
    fn strength(self) -> f64 {
        0.0
    }
    /// Two borders as one.
    fn plus(self, other: Self) -> Self;
}

impl Border for () {
    const HAS_LENGTH: bool = false;

    fn of_length(_: f32) {}

    fn length(self) -> f32 {
        1.0
    }

    fn plus(self, (): ()) {}
}

impl Border for f32 {
    const HAS_LENGTH: bool = true;

    fn of_length(length: f32) -> f32 {
        length
    }

    fn length(self) -> f32 {
        self
    }

    fn plus(self, other: f32) -> f32 {
        self + other
    }
}

/// A border that knows how strong an edge runs along it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Contact {
    length: f64,
    /// The sum of length × strength over the border's sides.
    total: f64,
}

impl Border for Contact {
    const HAS_LENGTH: bool = true;
    const HAS_STRENGTH: bool = true;

    fn of_length(length: f32) -> Self {
        Self { length: length.into(), total: 0.0 }
    }

    fn of_side(Side { length, strength }: Side) -> Self {
        Self { length: length.into(), total: f64::from(length) * strength }
    }

    fn length(self) -> f32 {
        self.length as f32
    }

    fn strength(self) -> f64 {
        self.total / self.length
    }

    fn plus(self, other: Self) -> Self {
        Self { length: self.length + other.length, total: self.total + other.total }
    }
}
