//! What GDAL reads from the files beside a raster.

use std::path::{Path, PathBuf};

use super::description::Description;
use super::metadata::{apply_auxiliary, number};
use crate::decode::read_text;
use crate::extension;
use crate::geo::Crs;

/// The raster's name with an ending added, if there is such a file.
pub(super) fn beside(path: &Path, ending: &str) -> Option<PathBuf> {
    in_either_case(ending).into_iter().map(|ending| path.with_added_extension(ending)).find(|path| path.is_file())
}

/// The raster's name with another ending, if there is such a file.
fn sibling(path: &Path, ending: &str) -> Option<PathBuf> {
    in_either_case(ending).into_iter().map(|ending| path.with_extension(ending)).find(|path| path.is_file())
}

fn in_either_case(ending: &str) -> [String; 2] {
    [ending.into(), ending.to_uppercase()]
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

/// As in GDAL, `.aux.xml` overrides the file's own tags. A world file fills in for both, or with `world_file_wins`
/// overrides them.
pub(super) fn apply(path: &Path, description: &mut Description, world_file_wins: bool) {
    if let Some(auxiliary) = beside(path, "aux.xml") {
        let text = read_text(&auxiliary).map_err(|error| error.to_string());
        if let Err(error) = text.and_then(|text| apply_auxiliary(description, &text).map_err(|error| error.to_string()))
        {
            description.note(format!("{} cannot be read ({error}), and is not used", name(&auxiliary)));
        }
    }
    let georeference = &mut description.layout.georeference;
    if let Some(world) = world_file(path).filter(|_| world_file_wins || !georeference.is_placed()) {
        let transform = read_text(&world).ok().and_then(|text| world_transform(&text));
        if !transform.is_some_and(|transform| georeference.set_transform(transform)) {
            description.note(format!("{} does not start with six usable numbers, and is not used", name(&world)));
        }
    }
    if *description.layout.georeference.crs() == Crs::None {
        for unused in ["prj", "tab", "map", "aux", "rpb"].into_iter().filter_map(|ending| sibling(path, ending)) {
            description
                .note(format!("{} is not used; gdal_translate can put what it says into a GeoTIFF", name(&unused)));
        }
    }
}

fn world_file(path: &Path) -> Option<PathBuf> {
    let ending = extension(path);
    let short = format!("{}{}w", ending.chars().next()?, ending.chars().last()?);
    let also = if ending.starts_with("jp") { "jpw" } else { "wld" };
    [&short, &format!("{ending}w"), also, "wld"].into_iter().find_map(|ending| sibling(path, ending))
}

fn world_transform(text: &str) -> Option<[f64; 6]> {
    let first_words = text.split(['\r', '\n']).filter_map(|line| line.split_whitespace().next());
    let [a, d, b, e, x, y] = first_words.take(6).map(number).collect::<Option<Vec<f64>>>()?.try_into().ok()?;
    // It gives the centre of the first pixel.
    Some([x - (a + b) / 2.0, a, b, y - (d + e) / 2.0, d, e])
}
