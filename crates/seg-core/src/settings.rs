use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;

use crate::criterion::Criterion;
use crate::error::check_range;
use crate::merge::Limits;
use crate::space::{BuiltIn, with_criterion};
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
    /// [`Edges`](crate::criterion::Edges). Without another edge map, the picture is taken as one.
    Edges,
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
            _ => Err(Error::UnknownCriterion(name.into())),
        }
    }
}

impl CriterionKind {
    pub(crate) fn measures_borders(self) -> bool {
        matches!(self, Self::MumfordShah | Self::Baatz { .. } | Self::Edges)
    }

    /// Whether it makes use of an edge map.
    pub fn takes_edges(self) -> bool {
        matches!(self, Self::MumfordShah | Self::Edges)
    }

    pub(crate) fn merges_flat_zones_first(self) -> bool {
        fn of<C: Criterion>(_: C) -> bool {
            C::MERGES_FLAT_ZONES_FIRST
        }
        with_criterion!(BuiltIn::new(self, Vec::new(), 0.0, 0), |criterion| of(criterion))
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
    /// Connected zones of equal value, where the criterion would merge those first anyway. Under `edges`, the
    /// watershed basins of the edge map. Otherwise single pixels.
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
    /// Merges logarithms of the values, as suits radar. Values that are mostly negative are taken as decibels.
    pub log: bool,
    /// The weight of texture against colour.
    pub texture: f64,
    /// The weight of a pixel's place: a step of one pixel counts as this share of the picture's standard deviation.
    pub position: f64,
    /// Computes an edge map from the picture.
    pub auto_edges: bool,
    /// The edge map is high within objects, and a strength is 1 less its value, or for integers 255 or 65,535 less.
    pub affinities: bool,
    /// The σ, in pixels, by which the picture is blurred first. Default: 0. Under `edges` it blurs the edge map, only
    /// for finding its basins, and the default is 1.
    pub blur: Option<f64>,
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
            .field("log", &self.log)
            .field("texture", &self.texture)
            .field("position", &self.position)
            .field("auto_edges", &self.auto_edges)
            .field("affinities", &self.affinities)
            .field("blur", &self.blur)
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
        let has_map = picture.edges.is_some();
        if has_map && self.auto_edges {
            return Err(Error::Combination("an edge map", "computing one"));
        }
        if self.affinities && !has_map && (self.auto_edges || self.criterion != CriterionKind::Edges) {
            return Err(Error::Combination("affinities", "a job that is given no edge map"));
        }
        self.check_options(picture.shape.depth > 1)
    }

    /// Refining lowers squared error, which would undo what `edges` found.
    pub fn check_refining(&self) -> Result<(), Error> {
        if self.criterion == CriterionKind::Edges {
            Err(Error::Combination("refining", "the criterion edges"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn blur(&self) -> f64 {
        self.blur.unwrap_or(if self.criterion == CriterionKind::Edges { 1.0 } else { 0.0 })
    }

    pub(crate) fn blurs_picture(&self) -> bool {
        self.blur() > 0.0 && self.criterion != CriterionKind::Edges
    }

    /// A σ along each axis that spans the same distance. It is given in pixels of the finest axis.
    pub(crate) fn sigmas(&self, sigma: f64) -> [f64; 3] {
        let spacing = self.spacing.unwrap_or([1.0; 3]);
        let finest = spacing.into_iter().fold(f64::INFINITY, f64::min);
        spacing.map(|size| sigma * finest / size)
    }

    /// Whether bands or an edge map are computed from the picture.
    pub(crate) fn computes_features(&self) -> bool {
        self.auto_edges || self.texture > 0.0 || self.position > 0.0 || self.blurs_picture()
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
        for (what, value) in [("texture", self.texture), ("position", self.position)] {
            check_range(what, "from 0 to 1000", value, (0.0..=1000.0).contains(&value))?;
        }
        check_range("the blur", "from 0 to 20", self.blur(), (0.0..=20.0).contains(&self.blur()))?;
        let is_speckle = self.criterion == CriterionKind::Speckle;
        let is_by_edges = self.criterion == CriterionKind::Edges;
        let adds_bands = self.texture > 0.0 || self.position > 0.0;
        let conflicts = [
            (self.lab && is_speckle, "speckle", "CIELAB"),
            (self.lab && self.log, "logarithms", "CIELAB"),
            (adds_bands && (is_speckle || is_by_edges), "texture or position", "speckle or edges"),
            (
                self.auto_edges && !self.criterion.takes_edges(),
                "an edge map",
                "a criterion other than mumford-shah or edges",
            ),
        ];
        if let Some((_, one, other)) = conflicts.into_iter().find(|conflict| conflict.0) {
            return Err(Error::Combination(one, other));
        }
        self.connectivity.check(self.criterion.measures_borders())
    }
}

pub(crate) fn report(observer: Option<Observer>, done: f64) -> Result<(), Error> {
    if observer.is_some_and(|observer| observer(done).is_break()) { Err(Error::Interrupted) } else { Ok(()) }
}
