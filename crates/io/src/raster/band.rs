//! What one band's values mean.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// What a raster says of one of its bands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Band {
    /// The band's name, such as `B04`. It may be empty.
    pub name: String,
    /// When the values were taken, as ISO 8601 writes it.
    pub date: Option<String>,
    /// How stored values become physical ones.
    #[serde(flatten)]
    pub scaling: Scaling,
    /// The unit of the physical values, such as `dB`.
    pub unit: Option<String>,
    /// The stored value of missing pixels.
    pub nodata: Option<f64>,
}

/// A physical value is the stored one × `scale` + `offset`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scaling {
    /// The factor.
    pub scale: f64,
    /// What is added.
    pub offset: f64,
}

impl Default for Scaling {
    fn default() -> Self {
        Self { scale: 1.0, offset: 0.0 }
    }
}

/// Why one raster's stored values cannot stand beside another's, band for band, if they cannot.
pub fn unlike_bands(first: &[Band], other: &[Band]) -> Option<String> {
    let pairs = || first.iter().zip(other);
    if pairs().any(|(own, theirs)| own.scaling != theirs.scaling) {
        return Some("has another scale or offset".into());
    }
    // Two lists that share no name may only be worded differently.
    let names: FxHashSet<&String> = first.iter().map(|band| &band.name).filter(|name| !name.is_empty()).collect();
    let is_same_wording = other.iter().any(|band| names.contains(&band.name));
    let (own, theirs) = pairs().find(|(own, theirs)| is_same_wording && own.name != theirs.name)?;
    Some(format!("has the band {:?} in place of {:?}", theirs.name, own.name))
}
