//! Files that are named after each input.

use std::path::{Path, PathBuf};

/// In the name of a file, this stands for an input's name without its ending.
pub(crate) const NAME: &str = "{name}";

pub(crate) fn has_name(path: &Path) -> bool {
    path.to_string_lossy().contains(NAME)
}

pub(crate) fn named_after(path: &Path, input: &Path) -> PathBuf {
    let name = input.file_stem().unwrap_or_default().to_string_lossy();
    if has_name(path) { path.to_string_lossy().replace(NAME, &name).into() } else { path.into() }
}
