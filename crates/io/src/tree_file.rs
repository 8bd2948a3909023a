//! The tree file: an `.npz` archive that NumPy opens. `docs/formats.md` describes it.

use std::fs::File;
use std::io::{BufWriter, Cursor, Write};
use std::path::Path;

use ndarray::{Array1, ArrayView1, arr0};
use ndarray_npy::{NpzWriter, WriteNpzError};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{at, refuse};
use crate::{Cause, Error, memory, npy};

const VERSION: u64 = 1;

/// What a tree file holds. `R` says how the tree was made, and is stored as JSON.
pub struct TreeFile<'a, R> {
    /// Planes, rows and columns.
    pub shape: [usize; 3],
    /// One for each pixel.
    pub parents: std::borrow::Cow<'a, [u32]>,
    /// One for each pixel.
    pub steps: std::borrow::Cow<'a, [u32]>,
    /// One for each merge.
    pub costs: std::borrow::Cow<'a, [f64]>,
    /// How many merges every cut includes.
    pub forced: usize,
    /// A fingerprint of the picture.
    pub picture: u64,
    /// The options.
    pub recipe: R,
}

impl<R: Serialize + DeserializeOwned> TreeFile<'_, R> {
    /// Writes the current version.
    pub fn write(&self, path: &Path) -> Result<(), Cause> {
        let recipe = Array1::from(serde_json::to_vec(&self.recipe).map_err(Cause::write)?);
        let mut archive = NpzWriter::new(BufWriter::new(File::create(path)?));
        let write = || -> Result<_, WriteNpzError> {
            archive.add_array("version", &arr0(VERSION))?;
            archive.add_array("shape", &Array1::from_iter(self.shape.map(|size| size as u64)))?;
            archive.add_array("parents", &ArrayView1::from(&*self.parents))?;
            archive.add_array("steps", &ArrayView1::from(&*self.steps))?;
            archive.add_array("costs", &ArrayView1::from(&*self.costs))?;
            archive.add_array("forced", &arr0(self.forced as u64))?;
            archive.add_array("picture", &arr0(self.picture))?;
            archive.add_array("recipe", &recipe)?;
            archive.finish()
        };
        Ok(write().map_err(Cause::write)?.flush()?)
    }

    /// Reads any version up to the current one.
    pub fn read(path: &Path) -> Result<Self, Error> {
        at(path, || {
            let bytes = npy::map(path)?;
            memory::ensure(bytes.len() as u64, "")?;
            let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(&bytes[..])) else {
                refuse!("is not a tree file, or is cut off")
            };
            let archive = &mut archive;
            match read_array::<u64>(archive, "version", "u8")?[..] {
                [VERSION] => {}
                [version] if version > VERSION => {
                    refuse!("has format version {version}, and this vqseg reads up to {VERSION}; upgrade vqseg")
                }
                _ => return Err(Cause::damaged("its version is not known")),
            }
            let mut numbers = |name: &str| read_array::<u64>(archive, name, "u8");
            let (&[depth, rows, columns], &[forced], &[picture]) =
                (&numbers("shape")?[..], &numbers("forced")?[..], &numbers("picture")?[..])
            else {
                return Err(Cause::damaged("an array has the wrong length"));
            };
            Ok(Self {
                shape: [depth, rows, columns].map(|size| size as usize),
                parents: read_array(archive, "parents", "u4")?.into(),
                steps: read_array(archive, "steps", "u4")?.into(),
                costs: read_array(archive, "costs", "f8")?.into(),
                forced: forced as usize,
                picture,
                recipe: serde_json::from_slice(&read_array::<u8>(archive, "recipe", "u1")?).map_err(Cause::damaged)?,
            })
        })
    }
}

/// Memory grows only with the bytes that are really there, and reading to the end verifies the checksum.
fn read_array<T: bytemuck::Pod>(
    archive: &mut zip::ZipArchive<Cursor<&[u8]>>,
    name: &str,
    code: &str,
) -> Result<Vec<T>, Cause> {
    let Ok(mut entry) = archive.by_name(&format!("{name}.npy")) else {
        refuse!("is not a tree file: it has no readable array '{name}'")
    };
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut entry, &mut bytes).map_err(Cause::damaged)?;
    let layout = npy::Layout::parse(&bytes)?;
    if layout.code != code || layout.is_swapped {
        return Err(Cause::damaged(format!("the array '{name}' has the wrong type")));
    }
    Ok(bytemuck::pod_collect_to_vec(&bytes[layout.data]))
}
