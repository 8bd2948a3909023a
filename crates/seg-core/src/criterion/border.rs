//! What a criterion keeps of the border between two regions.

/// The side that two pixels share.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Side {
    /// The side's length, or in a volume its area.
    pub length: f32,
    /// The value of the [edge map](crate::Picture::with_edges) on the side, or 0 if there is no map.
    pub strength: f64,
}

/// What is kept of a border. `()` keeps nothing, `f32` the length, [`Contact`] the length and the edge strength, and
/// [`Gap`] the weakest side.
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
    /// The edge strength of the border, or 0 if strengths are not kept.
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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Contact {
    length: f64,
    /// The sum of length × strength over the border's sides.
    total: f64,
    /// What rounding took from the total. With it, the total is the same in whatever order the sides are added.
    lost: f64,
}

impl Border for Contact {
    const HAS_LENGTH: bool = true;
    const HAS_STRENGTH: bool = true;

    fn of_length(length: f32) -> Self {
        Self { length: length.into(), ..Self::default() }
    }

    fn of_side(Side { length, strength }: Side) -> Self {
        // The product of two f32 is exact in an f64.
        let strength = f64::from(strength as f32);
        Self { length: length.into(), total: f64::from(length) * strength, lost: 0.0 }
    }

    fn length(self) -> f32 {
        self.length as f32
    }

    fn strength(self) -> f64 {
        self.total / self.length
    }

    fn plus(self, other: Self) -> Self {
        let (sum, lost) = exact_sum(self.total, other.total);
        let (total, lost) = exact_sum(sum, lost + (self.lost + other.lost));
        Self { length: self.length + other.length, total, lost }
    }
}

/// Knuth's two-sum: the rounded sum, and exactly what it lacks.
#[inline(always)]
fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let of_b = sum - a;
    (sum, (a - (sum - of_b)) + (b - of_b))
}

/// A border that knows only its weakest side. A strength below 0 counts as 0.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Gap(f32);

impl Gap {
    /// The strength of the weakest side.
    #[inline(always)]
    pub fn weakest(self) -> f64 {
        self.0.into()
    }
}

impl Default for Gap {
    /// A border of no sides.
    fn default() -> Self {
        Self(f32::INFINITY)
    }
}

impl Border for Gap {
    const HAS_LENGTH: bool = true;
    const HAS_STRENGTH: bool = true;

    fn of_length(_: f32) -> Self {
        Self(0.0)
    }

    #[inline(always)]
    fn of_side(side: Side) -> Self {
        Self(if side.strength > 0.0 { side.strength as f32 } else { 0.0 })
    }

    fn length(self) -> f32 {
        1.0
    }

    fn strength(self) -> f64 {
        self.weakest()
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        if other.0 < self.0 { other } else { self }
    }
}
