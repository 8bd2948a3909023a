//! The values of this command's own options, as users type them.

use std::path::{Path, PathBuf};

use vqseg_jobs::seg_core::BandWeights;
use vqseg_jobs::segment::Exclusion;

use crate::values::{finite, positive};

/// A number of regions, or none for `auto`.
#[derive(Clone, Copy)]
pub struct Count(pub Option<usize>);

pub fn count(text: &str) -> Result<Count, String> {
    if text.trim().eq_ignore_ascii_case("auto") {
        return Ok(Count(None));
    }
    positive(text).map(|count| Count(Some(count))).map_err(|rule| rule + ", or 'auto'")
}

pub fn band_weights(text: &str) -> Result<BandWeights, String> {
    if ["standardize", "standardise"].contains(&text.to_lowercase().as_str()) {
        return Ok(BandWeights::Standardize);
    }
    let weights = text.split(',').map(finite).collect::<Result<_, _>>();
    weights.map(BandWeights::Given).map_err(|_| "must be numbers such as 1,1,2, or 'standardize'".into())
}

/// An address may hold `=` too, so only what follows the last one can be values.
pub fn exclusion(text: &str) -> Result<Exclusion, String> {
    let whole = Exclusion { path: text.into(), values: Vec::new() };
    let Some((path, values)) = text.rsplit_once('=').filter(|_| !Path::new(text).exists()) else { return Ok(whole) };
    match values.split(',').map(finite).collect() {
        Ok(values) if !path.ends_with("|layername") => Ok(Exclusion { path: path.into(), values }),
        _ if Path::new(path).exists() => Err("the values must be numbers, such as SCL.tif=3,8,9".into()),
        _ => Ok(whole),
    }
}

pub fn measure(text: &str) -> Result<(String, PathBuf), String> {
    let (name, path) = text.split_once('=').ok_or("must be a name and a raster, such as height=dem.tif")?;
    Ok((name.trim().into(), path.into()))
}

pub fn index(text: &str) -> Result<(String, [usize; 2]), String> {
    let parts = text.split_once('=').and_then(|(name, bands)| Some((name, bands.split_once(',')?)));
    let parsed = parts.and_then(|(name, (a, b))| Some((name.trim().into(), [positive(a).ok()?, positive(b).ok()?])));
    parsed.ok_or_else(|| "must be a name and two band numbers, such as ndvi=4,3".into())
}
