use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;

use crate::error::check_range;
use crate::merge::Limits;
use crate::{Error, Picture, Statistics};

/// Costs stay finite with weights up to this.
const MAX_WEIGHT: f64 = 1e80;

/// Called often, from any thread, with the share of the work done (0 to 1). `Break` interrupts the job.
pub type Observer<'a> = &'a (dyn Fn(f64) -> ControlFlow<()> + Sync);

/// Which of the built-in [criteria](crate::criterion) prices a merge.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum CriterionKind {
    /// [`Variance`](crate::criterion::Variance): the paper's.
    #[default]
    Variance,
    /// [`MumfordShah`](crate::criterion::MumfordShah).
    MumfordShah,
    /// [`Baatz`](crate::criterion::Baatz).
    Baatz {
        /// The weight of shape against colour, from 0 to 1.
        shape: f64,
        /// Within shape, the weight of compactness against smoothness, from 0 to 1.
        compactness: f64,
    },
    /// [`Speckle`](crate::criterion::Speckle).
    Speckle,
}

impl FromStr for CriterionKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().replace('_', "-").as_str() {
            "variance" => Ok(Self::Variance),
            "mumford-shah" => Ok(Self::MumfordShah),
            "baatz" => Ok(Self::Baatz { shape: 0.1, compactness: 0.5 }),
            "speckle" => Ok(Self::Speckle),
            _ => Err(Error::UnknownCriterion(name.into())),
        }
    }
}

impl CriterionKind {
    pub(crate) fn measures_borders(self) -> bool {
        matches!(self, Self::MumfordShah | Self::Baatz { .. })
    }

    /// Sets those of Baatz's weights that are given. Other criteria have none.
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

/// The paper's w_k.
#[derive(Debug, Clone, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum BandWeights {
    /// All 1.
    #[default]
    Equal,
    /// One over each band's variance, so that units do not matter.
    Standardize,
    /// One for each band.
    Given(Vec<f64>),
}

impl BandWeights {
    /// The weights for a picture, given the statistics of any partition of it. A constant band has no say.
    pub fn resolve(&self, statistics: &Statistics) -> Vec<f64> {
        match self {
            Self::Equal => vec![1.0; statistics.bands()],
            Self::Given(weights) => weights.clone(),
            Self::Standardize => statistics
                .variances()
                .iter()
                .map(|&variance| if variance > 0.0 { variance.recip().min(MAX_WEIGHT) } else { 1.0 })
                .collect(),
        }
    }
}

/// Which pixels are adjacent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Connectivity {
    /// Those that share a side: 4 in a plane, 6 in a volume.
    #[default]
    Sides,
    /// Also those that only touch: 8 in a plane, 26 in a volume.
    Corners,
}

impl Connectivity {
    /// Pixels that only touch have no border to measure.
    pub(crate) fn check(self, measures_borders: bool) -> Result<(), Error> {
        if measures_borders && self == Self::Corners {
            return Err(Error::Combination("a criterion that measures borders", "diagonal neighbours"));
        }
        Ok(())
    }

    /// From the number of neighbours.
    pub fn from_count(neighbours: usize, volume: bool) -> Result<Self, Error> {
        match (neighbours, volume) {
            (4, false) | (6, true) => Ok(Self::Sides),
            (8, false) | (26, true) => Ok(Self::Corners),
            (found, false) => Err(Error::Connectivity { kind: "picture", choices: "4 or 8", found }),
            (found, true) => Err(Error::Connectivity { kind: "volume", choices: "6 or 26", found }),
        }
    }
}

/// The partition that merging starts from, unless the picture [has its own](Picture::with_initial).
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Initial {
    /// Connected zones of equal value, where the criterion would merge those first anyway; otherwise single pixels.
    #[default]
    FlatZones,
    /// Single pixels.
    Pixels,
    /// Connected components of neighbours that differ by at most this in each band, unweighted.
    Tolerance(f64),
}

/// How to merge. The default is the paper's method.
#[derive(Clone, Default)]
pub struct Settings<'a> {
    /// The criterion.
    pub criterion: CriterionKind,
    /// The weight of each band.
    pub band_weights: BandWeights,
    /// Converts sRGB to CIELAB before merging.
    pub lab: bool,
    /// Which pixels are adjacent.
    pub connectivity: Connectivity,
    /// The partition to start from.
    pub initial: Initial,
    /// Regions with fewer pixels are merged away first, so no cut has one unless it is an island.
    pub min_size: usize,
    /// A voxel's depth, height and width, by which borders are measured. Default: all 1.
    pub spacing: Option<[f64; 3]>,
    /// Hears of progress, and can interrupt.
    pub observer: Option<Observer<'a>>,
}

impl fmt::Debug for Settings<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Settings")
            .field("criterion", &self.criterion)
            .field("band_weights", &self.band_weights)
            .field("lab", &self.lab)
            .field("connectivity", &self.connectivity)
            .field("initial", &self.initial)
            .field("min_size", &self.min_size)
            .field("spacing", &self.spacing)
            .finish_non_exhaustive()
    }
}

impl<'a> Settings<'a> {
    pub(crate) fn check(&self, picture: &Picture) -> Result<(), Error> {
        if picture.initial.is_some() && matches!(self.initial, Initial::Tolerance(_)) {
            return Err(Error::Combination("an initial partition", "a tolerance"));
        }
        self.check_options(picture.shape.depth > 1)
    }

    /// For merging to the end.
    pub(crate) fn limits(&self) -> Limits<'a> {
        Limits { min_size: self.min_size, max_cost: f64::INFINITY, observer: self.observer }
    }

    /// The checks that need no picture.
    pub(crate) fn check_options(&self, volume: bool) -> Result<(), Error> {
        if let Initial::Tolerance(value) = self.initial {
            check_range("the tolerance", "finite and at least 0", value, (0.0..f64::INFINITY).contains(&value))?;
        }
        if let BandWeights::Given(weights) = &self.band_weights {
            for &weight in weights {
                check_range("a band weight", "from 0 to 1e80", weight, (0.0..=MAX_WEIGHT).contains(&weight))?;
            }
        }
        for value in self.spacing.into_iter().flatten() {
            check_range("the spacing", "from 1e-9 to 1e9", value, (1e-9..=1e9).contains(&value))?;
        }
        if let CriterionKind::Baatz { shape: shape_weight, compactness } = self.criterion {
            for (what, value) in [("shape", shape_weight), ("compactness", compactness)] {
                check_range(what, "from 0 to 1", value, (0.0..=1.0).contains(&value))?;
            }
            if volume || self.spacing.is_some() {
                return Err(Error::Combination("baatz", "a volume or a spacing"));
            }
        }
        if self.lab && self.criterion == CriterionKind::Speckle {
            return Err(Error::Combination("speckle", "CIELAB"));
        }
        self.connectivity.check(self.criterion.measures_borders())
    }
}

pub(crate) fn report(observer: Option<Observer>, done: f64) -> Result<(), Error> {
    if observer.is_some_and(|observer| observer(done).is_break()) { Err(Error::Interrupted) } else { Ok(()) }
}
