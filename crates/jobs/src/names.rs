//! Files that are named after each input.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use vqseg_io::Cause;

use crate::Result;

/// The mark in a file's name that stands for an input's name without its ending.
pub(crate) const NAME: &str = "{name}";

pub(crate) fn has_name(path: &Path) -> bool {
    path.to_string_lossy().contains(NAME)
}

pub(crate) fn named_after(path: &Path, input: &Path) -> PathBuf {
    let name = input.file_stem().unwrap_or_default().to_string_lossy();
    if has_name(path) { path.to_string_lossy().replace(NAME, &name).into() } else { path.into() }
}

/// Makes the folders of files that are named after each input, as in `out/{name}.tif`.
pub(crate) fn make_folders(targets: &[PathBuf]) -> Result<()> {
    let make = |folder: &Path| std::fs::create_dir_all(folder).map_err(|error| Cause::Io(error).at(folder));
    let folders: BTreeSet<&Path> = targets.iter().filter_map(|target| target.parent()).collect();
    Ok(folders.into_iter().try_for_each(make)?)
}
