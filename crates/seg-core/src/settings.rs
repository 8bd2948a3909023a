//! How to merge.

use crate::error::check_range;
use crate::limits::MAX_WEIGHT;
use crate::{CriterionKind, Error, Observer, Shape};

/// The paper's w_k.
#[derive(Debug, Clone, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum BandWeights {
    /// Every band has the weight 1.
    #[default]
    Equal,
    /// One over each band's variance, so that units do not matter.
    Standardize,
    /// A given weight for each band.
    Given(Vec<f64>),
}

/// Which pixels are adjacent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Connectivity {
    /// Pixels that share a side: 4 neighbours in a plane, 6 in a volume.
    #[default]
    Sides,
    /// Pixels that share a side or only touch: 8 neighbours in a plane, 26 in a volume.
    Corners,
}

impl Connectivity {
    /// Refuses diagonal neighbours under a criterion that measures borders, since pixels that only touch have none.
    pub(crate) fn check(self, measures_borders: bool) -> Result<(), Error> {
        if measures_borders && self == Self::Corners {
            return Err(Error::Combination("a criterion that measures borders", "diagonal neighbours"));
        }
        Ok(())
    }

    /// The connectivity with this number of neighbours, in a flat picture or a `volume`.
    pub fn from_count(neighbours: usize, volume: bool) -> Result<Self, Error> {
        match (neighbours, volume) {
            (4, false) | (6, true) => Ok(Self::Sides),
            (8, false) | (26, true) => Ok(Self::Corners),
            (found, false) => Err(Error::Connectivity { kind: "picture", choices: "4 or 8", found }),
            (found, true) => Err(Error::Connectivity { kind: "volume", choices: "6 or 26", found }),
        }
    }
}

/// The partition that merging starts from, unless the picture [has its own](crate::Picture::with_initial).
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Initial {
    /// Connected zones of equal value, where the criterion would merge those first anyway. Under a criterion of edges,
    /// the watershed basins of the edge map. Otherwise single pixels.
    #[default]
    FlatZones,
    /// Single pixels.
    Pixels,
    /// Connected components of neighbours that differ by at most this tolerance in each band, unweighted.
    Tolerance(f64),
}

/// How to merge. The default is the paper's method.
///
/// Later releases add fields, so end a literal with `..Settings::default()`.
#[derive(Clone, Default, derive_more::Debug, derive_more::PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
pub struct Settings<'a> {
    /// The criterion.
    pub criterion: CriterionKind,
    /// The weight of each band.
    pub band_weights: BandWeights,
    /// Converts sRGB to CIELAB before merging.
    pub lab: bool,
    /// Merges logarithms of the values, as suits radar.
    pub log: bool,
    /// Under `log`, the values are logarithms already.
    pub decibels: bool,
    /// The weight of texture against colour.
    pub texture: f64,
    /// The weight of a pixel's place: a step of one pixel counts as this share of the picture's standard deviation.
    pub position: f64,
    /// Computes an edge map from the picture.
    pub auto_edges: bool,
    /// The edge map is high within objects. A strength is then 1 less the map's value, or for integers 255 or 65,535
    /// less it.
    pub affinities: bool,
    /// The σ, in pixels, by which the picture is blurred first. Default: 0. Under a criterion of edges it blurs the edge
    /// map, only for finding its basins, and the default is 1, or 0 for the map that `weakest-edge` computes.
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
    #[debug(skip)]
    #[partial_eq(skip)]
    #[cfg_attr(feature = "serde", serde(skip))]
    pub observer: Option<Observer<'a>>,
}

impl<'a> Settings<'a> {
    /// A copy of the settings, with an observer of progress.
    pub fn observed<'b>(&self, observer: Observer<'b>) -> Settings<'b>
    where
        'a: 'b,
    {
        Settings { observer: Some(observer), ..self.clone() }
    }

    /// Checks that levels may be refined. Refining lowers squared error, which would undo what edges found.
    pub fn check_refining(&self) -> Result<(), Error> {
        if self.criterion.follows_edges() {
            Err(Error::Combination("refining", "the criterion edges or weakest-edge"))
        } else {
            Ok(())
        }
    }

    /// The blur in use, which is the criterion's own unless one is given.
    pub fn blur(&self) -> f64 {
        // The map that is computed for `weakest-edge` holds lines of one pixel, which a blur would wipe out.
        let has_thin_lines = self.criterion == CriterionKind::WeakestEdge && self.auto_edges;
        self.blur.unwrap_or(if self.criterion.follows_edges() && !has_thin_lines { 1.0 } else { 0.0 })
    }

    /// Whether the edge map is computed as a map of thin lines. In a volume it is the plain gradient, since tiles there
    /// have no room for a wide margin.
    pub(crate) fn maps_lines(&self, whole: Shape) -> bool {
        self.criterion == CriterionKind::WeakestEdge && self.auto_edges && whole.depth == 1
    }

    pub(crate) fn blurs_picture(&self) -> bool {
        self.blur() > 0.0 && !self.criterion.follows_edges()
    }

    /// For each axis, the σ in its own pixels that spans the same distance as `sigma` pixels of the finest axis.
    pub(crate) fn sigmas(&self, sigma: f64) -> [f64; 3] {
        let spacing = self.spacing.unwrap_or([1.0; 3]);
        let finest = spacing.into_iter().fold(f64::INFINITY, f64::min);
        spacing.map(|size| sigma * finest / size)
    }

    /// Whether bands or an edge map are computed from the picture.
    pub(crate) fn computes_features(&self) -> bool {
        self.auto_edges || self.texture > 0.0 || self.position > 0.0 || self.blurs_picture()
    }

    /// Checks that the settings are in range and go together, for a flat picture or a `volume`.
    pub fn check(&self, volume: bool) -> Result<(), Error> {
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
        let adds_bands = self.texture > 0.0 || self.position > 0.0;
        let conflicts = [
            (self.lab && is_speckle, "speckle", "CIELAB"),
            (self.lab && self.log, "logarithms", "CIELAB"),
            (self.decibels && !self.log, "decibels", "a job that merges no logarithms"),
            (adds_bands && !self.criterion.compares_means(), "texture or position", "speckle, edges or weakest-edge"),
            (
                self.auto_edges && !self.criterion.takes_edges(),
                "an edge map",
                "a criterion other than mumford-shah, edges or weakest-edge",
            ),
        ];
        for (is_conflict, one, other) in conflicts {
            if is_conflict {
                return Err(Error::Combination(one, other));
            }
        }
        self.connectivity.check(self.criterion.measures_borders())
    }
}
