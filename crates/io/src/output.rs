//! Outputs that appear whole or not at all.
//!
//! Outputs are written inside a hidden folder beside their targets, and all are renamed into place at the end.

use std::collections::hash_map::Entry;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use tempfile::TempDir;

use crate::error::{at, refuse};
use crate::{Cause, Error};

/// How the name of each hidden folder begins.
const FOLDER_PREFIX: &str = ".vqseg-";
/// The name of the file in a hidden folder that its run keeps locked.
const LOCK_NAME: &str = "lock";
/// The endings of the files that GDAL and SQLite keep beside a file. They would apply these to a replacement too.
const SIDE_ENDINGS: [&str; 7] = [".ovr", ".aux.xml", ".msk", ".msk.ovr", "-wal", "-shm", "-journal"];
/// The endings of the files that a Shapefile may have and its replacement may lack: its CRS, and indexes.
const SHAPEFILE_SIDES: [&str; 5] = ["prj", "qpj", "qix", "sbn", "sbx"];
/// The longest chain of links that is followed. As on Linux, a longer one counts as a loop.
const MOST_LINKS: usize = 40;

/// The files that a job will write.
#[derive(Debug)]
pub struct Outputs {
    overwrite: bool,
    staged: Mutex<Staged>,
}

#[derive(Debug, Default)]
struct Staged {
    /// The hidden folders, by the folder of their targets. A hidden folder for each file would run out of open files.
    folders: FxHashMap<PathBuf, Hidden>,
    files: Vec<StagedFile>,
}

/// A hidden folder, which is deleted when it is dropped.
#[derive(Debug)]
pub(crate) struct Hidden {
    /// While this lock is held, other runs know that the folder's run is alive.
    _lock: File,
    folder: TempDir,
}

#[derive(Debug)]
struct StagedFile {
    /// Where the contents are written, in a hidden folder.
    new: PathBuf,
    /// The target as the user named it.
    named: PathBuf,
    /// The target after following any links.
    real: PathBuf,
}

impl Outputs {
    /// An empty set of outputs. With `overwrite`, existing files other than inputs may be replaced.
    pub fn new(overwrite: bool) -> Self {
        Self { overwrite, staged: Mutex::default() }
    }

    /// Checks, before any work, that every target can be written, and clears away what killed runs left beside the
    /// targets.
    pub fn check<'a>(
        &self,
        targets: impl IntoIterator<Item = &'a PathBuf>,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<(), Error> {
        let inputs: FxHashSet<PathBuf> = inputs.into_iter().filter_map(|input| input.canonicalize().ok()).collect();
        let is_input = |path: PathBuf| path.canonicalize().is_ok_and(|real| inputs.contains(&real));
        let mut seen = FxHashSet::default();
        let mut folders = FxHashSet::default();
        for target in targets {
            at(target, || {
                let real = resolve(target)?;
                match fs::metadata(&real) {
                    _ if inputs.contains(&real) => refuse!("is also an input, and inputs are never replaced"),
                    _ if side_files(&real).chain(side_files(target)).any(is_input) => {
                        refuse!("an input is named as one of its side files")
                    }
                    _ if !seen.insert(real.clone()) => refuse!("is named as an output twice"),
                    Ok(existing) if !existing.is_file() => refuse!("is a folder or a device, not a file"),
                    Ok(_) if !self.overwrite => return Err(Cause::Exists),
                    _ => {}
                }
                if let Some(folder) = real.parent().filter(|folder| folders.insert(folder.to_path_buf())) {
                    clear_dead_folders(folder);
                    Hidden::within(folder)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// A new path at which to write `target`'s contents.
    pub fn stage(&self, target: &Path) -> Result<PathBuf, Error> {
        let mut staged = self.lock();
        at(target, || {
            let real = resolve(target)?;
            let name = format!("output-{}", staged.files.len());
            let parent = real.parent().unwrap_or(&real);
            let hidden = match staged.folders.entry(parent.into()) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(Hidden::within(parent)?),
            };
            let new = hidden.folder.path().join(name);
            staged.files.push(StagedFile { new: new.clone(), named: target.into(), real });
            Ok(new)
        })
    }

    /// Stages `target`, and lets `write` fill it.
    pub fn write(&self, target: &Path, write: impl FnOnce(&Path) -> Result<(), Cause>) -> Result<(), Error> {
        let path = self.stage(target)?;
        at(target, || write(&path))
    }

    /// Moves everything staged into place.
    pub fn commit(&self) -> Result<(), Error> {
        let mut held = self.lock();
        let staged = std::mem::take(&mut *held);
        for StagedFile { new, named, real } in &staged.files {
            at(named, || {
                if let Ok(old) = fs::metadata(real) {
                    if !self.overwrite {
                        return Err(Cause::Exists);
                    }
                    fs::set_permissions(new, old.permissions())?;
                }
                // The side files go first, so that no reader ever sees them beside the new file.
                side_files(real).chain(side_files(named)).try_for_each(fs::remove_file)?;
                Ok(fs::rename(new, real)?)
            })?;
        }
        Ok(())
    }

    /// Deletes everything staged, and runs `then` before any other thread can stage or commit more.
    pub fn abandon<T>(&self, then: impl FnOnce() -> T) -> T {
        let mut staged = self.lock();
        *staged = Staged::default();
        then()
    }

    fn lock(&self) -> MutexGuard<'_, Staged> {
        self.staged.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Hidden {
    /// A hidden folder for files that no user sees. If the run is killed, a later one clears the folder away.
    pub fn among_temporary_files() -> Result<Self, Cause> {
        let parent = std::env::temp_dir();
        clear_dead_folders(&parent);
        Self::within(&parent)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn within(parent: &Path) -> Result<Self, Cause> {
        let made = tempfile::Builder::new().prefix(FOLDER_PREFIX).tempdir_in(parent);
        let folder = made.map_err(|error| Cause::Io(error.kind().into()))?;
        let mut lock = File::create(folder.path().join(LOCK_NAME))?;
        // An empty lock file says nothing: its run may be just starting, or on a file system without locks.
        if lock.try_lock().is_ok() {
            lock.write_all(b"held while this folder's run is alive\n")?;
        }
        Ok(Self { _lock: lock, folder })
    }
}

/// Deletes the hidden folders in `folder` whose runs have ended.
fn clear_dead_folders(folder: &Path) {
    let is_dead = |staged: &Path| -> std::io::Result<bool> {
        let lock = File::options().write(true).open(staged.join(LOCK_NAME))?;
        Ok(lock.metadata()?.len() > 0 && lock.try_lock().is_ok())
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX);
        if is_ours && entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_dead(&entry.path()).unwrap_or(false) {
            // Another user's folder may stay: it does no harm.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// The side files that exist beside `path`.
fn side_files(path: &Path) -> impl Iterator<Item = PathBuf> {
    let with_ending = |ending: &str| PathBuf::from([path.as_os_str(), ending.as_ref()].join("".as_ref()));
    let of_shapefile =
        SHAPEFILE_SIDES.iter().filter(|_| crate::extension(path) == "shp").map(|ending| path.with_extension(ending));
    SIDE_ENDINGS.into_iter().map(with_ending).chain(of_shapefile).filter(|path| path.is_file())
}

/// The absolute path, through any links, even if nothing is there yet.
fn resolve(target: &Path) -> Result<PathBuf, Cause> {
    let mut path = std::path::absolute(target)?;
    for _ in 0..MOST_LINKS {
        if let Ok(real) = path.canonicalize() {
            return Ok(real);
        }
        let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
        let (Some(folder), Some(name)) = (folder, path.file_name()) else { refuse!("its folder does not exist") };
        match fs::read_link(&path) {
            Ok(next) => path = folder.join(next),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    refuse!("is a link that leads back to itself")
}
