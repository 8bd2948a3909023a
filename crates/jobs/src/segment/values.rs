//! The values of a segmentation's own options, and how users type them.

use std::path::{Path, PathBuf};

use seg_core::BandWeights;
use serde::{Deserialize, Serialize};
use vqseg_io::view::Style;

use crate::values::{finite, positive};

/// Pixels to leave out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exclusion {
    /// Shapes, or a raster.
    pub path: PathBuf,
    /// The raster's values that leave a pixel out. If there are none, any but 0 does.
    pub values: Vec<f64>,
}

/// Where an edge map comes from. As text it is `none`, `auto` or a file's name.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "PathBuf", into = "PathBuf")]
#[non_exhaustive]
pub enum EdgeSource {
    /// There is no edge map beside the picture.
    None,
    /// The map is computed from the picture.
    Auto,
    /// The map is a layer.
    Layer(PathBuf),
}

impl<T: AsRef<Path>> From<T> for EdgeSource {
    fn from(name: T) -> Self {
        match name.as_ref() {
            name if name.as_os_str().eq_ignore_ascii_case("none") => Self::None,
            name if name.as_os_str().eq_ignore_ascii_case("auto") => Self::Auto,
            name => Self::Layer(name.into()),
        }
    }
}

impl From<EdgeSource> for PathBuf {
    fn from(source: EdgeSource) -> Self {
        match source {
            EdgeSource::None => "none".into(),
            EdgeSource::Auto => "auto".into(),
            EdgeSource::Layer(path) => path,
        }
    }
}

pub(super) fn style(text: &str) -> Result<Style, &'static str> {
    match text.to_lowercase().as_str() {
        "outlines" => Ok(Style::Outlines),
        "means" => Ok(Style::Means),
        "colors" | "colours" => Ok(Style::Colors),
        _ => Err("must be outlines, means or colors"),
    }
}

pub(super) fn band_weights(text: &str) -> Result<BandWeights, String> {
    if ["standardize", "standardise"].contains(&text.to_lowercase().as_str()) {
        return Ok(BandWeights::Standardize);
    }
    let weights = text.split(',').map(finite).collect::<Result<_, _>>();
    weights.map(BandWeights::Given).map_err(|_| "must be numbers such as 1,1,2, or 'standardize'".into())
}

/// Reads `FILE` or `FILE=V,V`. An address may hold `=` too, so only what follows the last one can be values.
pub(super) fn exclusion(text: &str) -> Result<Exclusion, String> {
    let whole = Exclusion { path: text.into(), values: Vec::new() };
    let Some((path, values)) = text.rsplit_once('=').filter(|_| !Path::new(text).exists()) else { return Ok(whole) };
    match values.split(',').map(finite).collect() {
        Ok(values) if !path.ends_with("|layername") => Ok(Exclusion { path: path.into(), values }),
        _ if Path::new(path).exists() => Err("the values must be numbers, such as SCL.tif=3,8,9".into()),
        _ => Ok(whole),
    }
}

pub(super) fn measure(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) = text.split_once('=').ok_or("must be a name and a raster, such as height=dem.tif")?;
    Ok((name.trim().into(), path.into()))
}

pub(super) fn index(text: &str) -> Result<(String, [usize; 2]), String> {
    let parts = text.split_once('=').and_then(|(name, bands)| Some((name, bands.split_once(',')?)));
    let parsed = parts.and_then(|(name, (a, b))| Some((name.trim().into(), [positive(a).ok()?, positive(b).ok()?])));
    parsed.ok_or_else(|| "must be a name and two band numbers, such as ndvi=4,3".into())
}
