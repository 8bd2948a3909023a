//! Outputs that appear whole or not at all.
//!
//! Each is written inside a hidden folder beside its target, and all are renamed into place at the end.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

use crate::error::{at, refuse};
use crate::raster::sidecar::side_files;
use crate::{Cause, Error};

/// The files that a job will write.
pub struct Outputs {
    overwrite: bool,
    staged: Mutex<Vec<(TempDir, PathBuf)>>,
}

const STAGED_NAME: &str = "output";

impl Outputs {
    /// With `overwrite`, existing files other than inputs may be replaced.
    pub fn new(overwrite: bool) -> Self {
        Self { overwrite, staged: Mutex::default() }
    }

    /// Checks, before any work, that every target can be written.
    pub fn check<'a>(
        &self,
        targets: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<(), Error> {
        let inputs: Vec<PathBuf> = inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect();
        let mut seen = Vec::new();
        for target in targets {
            at(target, || {
                let real = resolve(target)?;
                match fs::metadata(&real) {
                    _ if inputs.contains(&real) => refuse!("is also an input, and inputs are never replaced"),
                    _ if side_files(&real).any(|side| inputs.contains(&side)) => {
                        refuse!("an input is named as one of its side files")
                    }
                    _ if seen.contains(&real) => refuse!("is named as an output twice"),
                    Ok(existing) if !existing.is_file() => refuse!("is a folder or a device, not a file"),
                    Ok(_) if !self.overwrite => return Err(Cause::Exists),
                    _ => drop(folder_beside(&real)?),
                }
                seen.push(real);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A new path at which to write `target`'s contents.
    pub fn stage(&self, target: &Path) -> Result<PathBuf, Error> {
        at(target, || {
            let (mut staged, real) = (self.lock(), resolve(target)?);
            let folder = folder_beside(&real)?;
            let path = folder.path().join(STAGED_NAME);
            staged.push((folder, real));
            Ok(path)
        })
    }

    /// Stages `target`, and lets `write` fill it.
    pub fn write(&self, target: &Path, write: impl FnOnce(&Path) -> Result<(), Cause>) -> Result<(), Error> {
        let path = self.stage(target)?;
        at(target, || write(&path))
    }

    /// Moves everything staged into place.
    pub fn commit(&self) -> Result<(), Error> {
        for (folder, target) in self.lock().drain(..) {
            at(&target, || {
                let staged = folder.path().join(STAGED_NAME);
                let Ok(old) = fs::metadata(&target) else { return Ok(fs::rename(staged, &target)?) };
                if !self.overwrite {
                    return Err(Cause::Exists);
                }
                fs::set_permissions(&staged, old.permissions())?;
                fs::rename(staged, &target)?;
                Ok(side_files(&target).try_for_each(fs::remove_file)?)
            })?;
        }
        Ok(())
    }

    /// Deletes everything staged, and runs `then` before any other thread can stage or commit more.
    pub fn abandon<T>(&self, then: impl FnOnce() -> T) -> T {
        let mut staged = self.lock();
        staged.clear();
        then()
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(TempDir, PathBuf)>> {
        self.staged.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The absolute path, through any links.
fn resolve(target: &Path) -> Result<PathBuf, Cause> {
    if let Ok(real) = target.canonicalize() {
        return Ok(real);
    }
    let absolute = std::path::absolute(target)?;
    match (absolute.parent().and_then(|folder| folder.canonicalize().ok()), absolute.file_name()) {
        (Some(folder), Some(name)) => Ok(folder.join(name)),
        _ => refuse!("its folder does not exist"),
    }
}

fn folder_beside(target: &Path) -> Result<TempDir, Cause> {
    let made = tempfile::Builder::new().prefix(".vqseg-").tempdir_in(target.parent().unwrap_or(target));
    made.map_err(|error| Cause::Io(error.kind().into()))
}
