//! Options by the names that users type, as a front end collects them and a tree file stores them.

use crate::{BandWeights, Connectivity, CriterionKind, Error, Initial, Settings};

/// Where an edge map comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "lowercase"))]
pub enum EdgeSource {
    /// There is none beside the picture.
    None,
    /// It is computed from the picture.
    Auto,
    /// It comes with the picture.
    Given,
}

/// How a tree is made. `None` means that the user did not say.
#[derive(Debug, Clone, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Recipe {
    /// `variance`, `mumford-shah`, `baatz`, `speckle` or `edges`.
    pub criterion: Option<String>,
    /// See [`CriterionKind::Baatz`].
    pub shape: Option<f64>,
    /// See [`CriterionKind::Baatz`].
    pub compactness: Option<f64>,
    /// See [`Settings::band_weights`].
    pub band_weights: Option<BandWeights>,
    /// See [`Settings::lab`].
    pub lab: Option<bool>,
    /// See [`Settings::log`].
    pub log: Option<bool>,
    /// See [`Settings::texture`].
    pub texture: Option<f64>,
    /// See [`Settings::position`].
    pub position: Option<f64>,
    /// Where the edge map comes from.
    pub edges: Option<EdgeSource>,
    /// See [`Settings::affinities`].
    pub affinities: Option<bool>,
    /// How many pixels to blur the picture by, or under `edges` the map whose basins are found.
    pub blur: Option<f64>,
    /// Whether the picture has depth.
    pub volume: Option<bool>,
    /// The number of neighbours.
    pub connectivity: Option<usize>,
    /// See [`Initial::Tolerance`].
    pub tolerance: Option<f64>,
    /// See [`Settings::min_size`].
    pub min_size: Option<usize>,
    /// See [`Settings::spacing`].
    pub spacing: Option<[f64; 3]>,
    /// The bands that were read, counting from 1.
    pub bands: Option<Vec<usize>>,
    /// A fingerprint of the initial partition.
    pub initial: Option<u64>,
    /// A fingerprint of the boundaries.
    pub boundaries: Option<u64>,
    /// A fingerprint of the lines.
    pub lines: Option<u64>,
    /// A fingerprint of the seeds.
    pub seeds: Option<u64>,
    /// A fingerprint of the edge map that was given.
    pub edge_map: Option<u64>,
}

impl Recipe {
    /// The settings that these options mean.
    pub fn settings<'a>(&self) -> Result<Settings<'a>, Error> {
        let volume = self.volume == Some(true);
        if self.spacing.is_some() && !volume {
            return Err(Error::Combination("a spacing", "a flat picture"));
        }
        let settings = Settings {
            criterion: self
                .criterion
                .as_deref()
                .unwrap_or("variance")
                .parse::<CriterionKind>()?
                .with_shape(self.shape, self.compactness)?,
            band_weights: self.band_weights.clone().unwrap_or_default(),
            lab: self.lab == Some(true),
            log: self.log == Some(true),
            texture: self.texture.unwrap_or(0.0),
            position: self.position.unwrap_or(0.0),
            auto_edges: self.edges == Some(EdgeSource::Auto),
            affinities: self.affinities == Some(true),
            blur: self.blur,
            connectivity: self
                .connectivity
                .map_or(Ok(Connectivity::Sides), |count| Connectivity::from_count(count, volume))?,
            initial: self.tolerance.map_or(Initial::FlatZones, Initial::Tolerance),
            min_size: self.min_size.unwrap_or(0),
            spacing: self.spacing,
            observer: None,
        };
        if self.edges == Some(EdgeSource::Given) && !settings.criterion.takes_edges() {
            return Err(Error::Combination("an edge map", "a criterion other than mumford-shah or edges"));
        }
        settings.check_options(volume)?;
        Ok(settings)
    }

    /// Checks that nothing said here differs from how a saved tree was made.
    pub fn check_against(&self, saved: &Self) -> Result<(), Error> {
        macro_rules! overlay {
            ($($field:ident),*) => {$(
                if self.$field.is_some() && self.$field != saved.$field {
                    // The option may only spell out a default.
                    let changed = Self { $field: self.$field.clone(), ..saved.clone() };
                    if changed.meaning() != saved.meaning() {
                        return Err(Error::Conflict(stringify!($field)));
                    }
                }
            )*};
        }
        overlay!(
            criterion,
            shape,
            compactness,
            band_weights,
            lab,
            log,
            texture,
            position,
            edges,
            affinities,
            blur,
            volume,
            connectivity,
            tolerance,
            min_size,
            spacing,
            bands
        );
        Ok(())
    }

    fn meaning(&self) -> Option<impl PartialEq> {
        let mut settings = self.settings().ok()?;
        settings.min_size = settings.min_size.max(1);
        settings.spacing.get_or_insert([1.0; 3]);
        settings.blur = Some(settings.blur());
        // The text holds every setting but the observer, which cannot be compared.
        Some((
            format!("{settings:?}"),
            self.volume == Some(true),
            self.bands.clone(),
            self.edges == Some(EdgeSource::Given),
        ))
    }
}
