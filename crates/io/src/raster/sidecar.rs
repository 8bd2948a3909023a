//! What GDAL keeps in files beside a raster: a world file, `.aux.xml` and `.msk`.

use std::path::{Path, PathBuf};

use super::Crs;
use super::file::Description;
use crate::extension;

/// The raster's name with an ending added.
pub(super) fn beside(path: &Path, ending: &str) -> Option<PathBuf> {
    Some(path.with_added_extension(ending)).filter(|path| path.is_file())
}

/// What GDAL has stored beside a file. It would go on showing their overviews and statistics for a replacement.
pub(crate) fn side_files(path: &Path) -> impl Iterator<Item = PathBuf> {
    ["ovr", "aux.xml", "msk", "msk.ovr"].into_iter().filter_map(|ending| beside(path, ending))
}

/// As in GDAL, `.aux.xml` overrides the file's own tags, and a world file only fills in for them.
pub(super) fn apply(path: &Path, description: &mut Description) {
    let auxiliary = beside(path, "aux.xml").and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
    let element =
        |name: &str| Some(auxiliary.split_once(&format!("<{name}"))?.1.split_once('>')?.1.split_once('<')?.0.trim());
    description.nodata = element("NoDataValue").and_then(|text| text.parse().ok()).or(description.nodata);
    let own = description.georeference.is_placed().then(|| description.georeference.transform());
    let transform =
        element("GeoTransform").and_then(|text| six_numbers(text.split(','))).or(own).or_else(|| world_file(path));
    let crs = element("SRS").map(|text| crs(&text.replace("&quot;", "\"")));
    if let Some(transform) = transform.filter(|_| transform != own || crs.is_some()) {
        description.georeference.place(transform, crs);
    }
}

fn six_numbers<'a>(words: impl Iterator<Item = &'a str>) -> Option<[f64; 6]> {
    let numbers =
        words.map(|word| word.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite()));
    numbers.collect::<Option<Vec<f64>>>()?.try_into().ok()
}

fn world_file(path: &Path) -> Option<[f64; 6]> {
    let ending = extension(path);
    let endings =
        [format!("{}{}w", ending.chars().next()?, ending.chars().last()?), format!("{ending}w"), "wld".into()];
    let mut names = endings.iter().flat_map(|ending| [ending.clone(), ending.to_uppercase()]);
    let text = names.find_map(|ending| std::fs::read_to_string(path.with_extension(ending)).ok())?;
    // It gives the centre of the first pixel.
    let [a, d, b, e, x, y] = six_numbers(text.trim_start_matches('\u{feff}').split_whitespace())?;
    Some([x - (a + b) / 2.0, a, b, y - (d + e) / 2.0, d, e])
}

fn crs(text: &str) -> Crs {
    let last_authority = text.strip_suffix("\"]]").and_then(|rest| rest.rsplit_once("AUTHORITY[\"EPSG\",\""));
    last_authority.and_then(|(_, code)| code.parse().ok()).map_or_else(|| Crs::Wkt(text.into()), Crs::Epsg)
}
