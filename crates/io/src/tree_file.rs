//! The tree file: an `.npz` archive that NumPy opens. `docs/formats.md` describes it.

use std::fs::File;
use std::io::{BufWriter, Cursor, Write};
use std::path::Path;

use ndarray::{Array1, ArrayView1, arr0};
use ndarray_npy::{NpzWriter, WriteNpzError};
use seg_core::{SavedTree, Shape, Tree, TreeParts};

use crate::error::{at, refuse};
use crate::mapped::map;
use crate::{Cause, Error, memory, npy};

const VERSION: u64 = 1;

type Archive<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

/// Writes the current version.
pub fn write(path: &Path, saved: &SavedTree) -> Result<(), Cause> {
    let TreeParts { shape, parents, steps, costs, forced } = saved.tree.parts();
    let recipe = Array1::from(serde_json::to_vec(&saved.recipe).map_err(Cause::write)?);
    let mut archive = NpzWriter::new(BufWriter::new(File::create(path)?));
    let write = || -> Result<_, WriteNpzError> {
        archive.add_array("version", &arr0(VERSION))?;
        archive
            .add_array("shape", &Array1::from_iter([shape.depth, shape.rows, shape.columns].map(|size| size as u64)))?;
        archive.add_array("parents", &ArrayView1::from(parents))?;
        archive.add_array("steps", &ArrayView1::from(steps))?;
        archive.add_array("costs", &ArrayView1::from(costs))?;
        archive.add_array("forced", &arr0(*forced as u64))?;
        archive.add_array("picture", &arr0(saved.picture))?;
        archive.add_array("recipe", &recipe)?;
        archive.finish()
    };
    Ok(write().map_err(Cause::write)?.flush()?)
}

/// Reads any version up to the current one.
pub fn read(path: &Path) -> Result<SavedTree, Error> {
    at(path, || {
        let bytes = map(path)?;
        memory::ensure(bytes.len() as u64, "")?;
        let Ok(mut archive) = Archive::new(Cursor::new(&bytes)) else { refuse!("is not a tree file, or is cut off") };
        match read_numbers(&mut archive, "version")? {
            [VERSION] => read_version_1(&mut archive),
            [0] => Err(Cause::damaged("its version is not known")),
            [version] => refuse!("has format version {version}, and this vqseg reads up to {VERSION}; upgrade vqseg"),
        }
    })
}

fn read_version_1(archive: &mut Archive) -> Result<SavedTree, Cause> {
    let [depth, rows, columns] = read_numbers(archive, "shape")?.map(|size| size as usize);
    let [forced] = read_numbers(archive, "forced")?;
    let [picture] = read_numbers(archive, "picture")?;
    let parts = TreeParts {
        shape: Shape { depth, rows, columns },
        parents: read_array(archive, "parents", "u4")?,
        steps: read_array(archive, "steps", "u4")?,
        costs: read_array(archive, "costs", "f8")?,
        forced: forced as usize,
    };
    let recipe = serde_json::from_slice(&read_array::<u8>(archive, "recipe", "u1")?).map_err(Cause::damaged)?;
    Ok(SavedTree { tree: Tree::from_parts(parts).map_err(Cause::damaged)?, picture, recipe })
}

fn read_numbers<const COUNT: usize>(archive: &mut Archive, name: &str) -> Result<[u64; COUNT], Cause> {
    let numbers = read_array(archive, name, "u8")?;
    numbers.try_into().map_err(|_| Cause::damaged(format!("the array '{name}' has the wrong length")))
}

/// Memory grows only with the bytes that are really there, and reading to the end verifies the checksum.
fn read_array<T: bytemuck::Pod>(archive: &mut Archive, name: &str, code: &str) -> Result<Vec<T>, Cause> {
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
