//! The criteria that come with the crate, by name.

use std::str::FromStr;

use super::{Baatz, Criterion, MumfordShah, Speckle, Variance};
use crate::Error;

/// The criterion by which a [`CriterionKind`] compares values. Those of edges have a loop of their own, and leave the
/// default here.
pub(crate) enum BuiltIn {
    Variance(Variance),
    MumfordShah(MumfordShah),
    Baatz(Baatz),
    Speckle(Speckle),
}

impl BuiltIn {
    /// The criterion of a kind. `floor` serves only [`Speckle`], and the picture's width `columns` only [`Baatz`].
    pub fn new(kind: CriterionKind, weights: Vec<f64>, floor: f64, columns: usize) -> Self {
        match kind {
            CriterionKind::Variance | CriterionKind::Edges | CriterionKind::WeakestEdge => {
                Self::Variance(Variance { weights })
            }
            CriterionKind::MumfordShah => Self::MumfordShah(MumfordShah(Variance { weights })),
            CriterionKind::Baatz { shape, compactness } => Self::Baatz(Baatz { weights, shape, compactness, columns }),
            CriterionKind::Speckle => Self::Speckle(Speckle { weights, floor }),
        }
    }
}

/// Evaluates an expression with a [`BuiltIn`] criterion in its own type.
macro_rules! with_criterion {
    ($built_in:expr, |$criterion:ident| $body:expr) => {
        match $built_in {
            $crate::criterion::BuiltIn::Variance($criterion) => $body,
            $crate::criterion::BuiltIn::MumfordShah($criterion) => $body,
            $crate::criterion::BuiltIn::Baatz($criterion) => $body,
            $crate::criterion::BuiltIn::Speckle($criterion) => $body,
        }
    };
}
pub(crate) use with_criterion;

/// Which of the built-in [criteria](crate::criterion) prices a merge.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum CriterionKind {
    /// [`Variance`], the paper's criterion: the rise in squared error.
    #[default]
    Variance,
    /// [`MumfordShah`]: the rise in squared error for each unit of border removed.
    MumfordShah,
    /// [`Baatz`]: the rise in a mix of colour and shape heterogeneity.
    Baatz {
        /// The weight of shape against colour, from 0 to 1.
        shape: f64,
        /// Within shape, the weight of compactness against smoothness, from 0 to 1.
        compactness: f64,
    },
    /// [`Speckle`], for radar intensity.
    Speckle,
    /// [`Edges`](super::Edges): the mean edge strength along the border. Without another edge map, the picture is
    /// taken as one.
    Edges,
    /// [`WeakestEdge`](super::WeakestEdge): the border's weakest side. It takes an edge map as `Edges` does.
    WeakestEdge,
}

impl FromStr for CriterionKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().replace('_', "-").as_str() {
            "variance" => Ok(Self::Variance),
            "mumford-shah" => Ok(Self::MumfordShah),
            "baatz" => Ok(Self::Baatz { shape: 0.1, compactness: 0.5 }),
            "speckle" => Ok(Self::Speckle),
            "edges" => Ok(Self::Edges),
            "weakest-edge" => Ok(Self::WeakestEdge),
            _ => Err(Error::UnknownCriterion(name.into())),
        }
    }
}

impl CriterionKind {
    /// The names that [`parse`](str::parse) takes, in any letter case.
    pub const NAMES: [&str; 6] = ["variance", "mumford-shah", "baatz", "speckle", "edges", "weakest-edge"];

    /// Whether the criterion looks at an edge map alone. [Tiles](crate::tiles) then give the whole picture's tree.
    pub fn follows_edges(self) -> bool {
        matches!(self, Self::Edges | Self::WeakestEdge)
    }

    pub(crate) fn measures_borders(self) -> bool {
        self.follows_edges() || matches!(self, Self::MumfordShah | Self::Baatz { .. })
    }

    /// Whether the criterion makes use of an edge map.
    pub fn takes_edges(self) -> bool {
        self.follows_edges() || self == Self::MumfordShah
    }

    /// Whether the criterion compares the regions' means, to which colour spaces, texture and position apply.
    pub fn compares_means(self) -> bool {
        !self.follows_edges() && self != Self::Speckle
    }

    pub(crate) fn merges_flat_zones_first(self) -> bool {
        fn of<C: Criterion>(_: C) -> bool {
            C::MERGES_FLAT_ZONES_FIRST
        }
        !self.follows_edges() && with_criterion!(BuiltIn::new(self, Vec::new(), 0.0, 0), |criterion| of(criterion))
    }

    /// Sets the weights of Baatz's criterion that are given. It is an error to give one for another criterion.
    pub fn with_shape(self, shape: Option<f64>, compactness: Option<f64>) -> Result<Self, Error> {
        match self {
            Self::Baatz { shape: usual_shape, compactness: usual_compactness } => Ok(Self::Baatz {
                shape: shape.unwrap_or(usual_shape),
                compactness: compactness.unwrap_or(usual_compactness),
            }),
            _ if shape.or(compactness).is_some() => {
                Err(Error::Combination("shape or compactness", "a criterion other than baatz"))
            }
            _ => Ok(self),
        }
    }
}
