//! Options by the names that users type, as a front end collects them and a tree file stores them.

use crate::{BandWeights, Connectivity, CriterionKind, Error, Initial, Settings};

/// How a tree is made. `None` means that the user did not say.
#[derive(Debug, Clone, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Recipe {
    /// `variance`, `mumford-shah`, `baatz` or `speckle`.
    pub criterion: Option<String>,
    /// See [`CriterionKind::Baatz`].
    pub shape: Option<f64>,
    /// See [`CriterionKind::Baatz`].
    pub compactness: Option<f64>,
    /// See [`Settings::band_weights`].
    pub band_weights: Option<BandWeights>,
    /// See [`Settings::lab`].
    pub lab: Option<bool>,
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
            connectivity: self
                .connectivity
                .map_or(Ok(Connectivity::Sides), |count| Connectivity::from_count(count, volume))?,
            initial: self.tolerance.map_or(Initial::FlatZones, Initial::Tolerance),
            min_size: self.min_size.unwrap_or(0),
            spacing: self.spacing,
            observer: None,
        };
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
        let Settings { criterion, band_weights, lab, connectivity, initial, min_size, spacing, .. } =
            self.settings().ok()?;
        let rasters = (self.volume == Some(true), self.bands.clone());
        Some((
            criterion,
            band_weights,
            lab,
            connectivity,
            initial,
            min_size.max(1),
            spacing.unwrap_or([1.0; 3]),
            rasters,
        ))
    }
}
