//! The tree file: an `.npz` archive that NumPy opens. `docs/formats.md` describes it.

use std::fs::File;
use std::io::{BufWriter, Cursor, Write};
use std::path::Path;

use bytemuck::cast_slice;
use seg_core::{Tree, TreeParts};
use zip::write::SimpleFileOptions;

use crate::error::{at, refuse};
use crate::mapped::map;
use crate::{Cause, Error, memory, npy};

/// The version that is written. Versions differ only in their recipes.
pub const VERSION: u64 = 2;

/// What a tree file holds.
#[derive(Debug, Clone, PartialEq)]
pub struct TreeFile {
    /// The version of the file, which tells how to read the recipe.
    pub version: u64,
    /// The merges.
    pub tree: Tree,
    /// The [fingerprint](seg_core::Fingerprints::picture) of the picture.
    pub picture: u64,
    /// How the tree was made.
    pub recipe: serde_json::Value,
}

type Archive<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

/// Writes the current version, with the fingerprint of the tree's `picture`.
pub fn write(path: &Path, tree: &Tree, picture: u64, recipe: &impl serde::Serialize) -> Result<(), Cause> {
    let TreeParts { shape, parents, steps, costs, forced } = tree.parts();
    let recipe = serde_json::to_vec(recipe).map_err(Cause::write)?;
    let mut archive = zip::ZipWriter::new(BufWriter::new(File::create(path)?));
    let mut add = |name: &str, code: &str, shape: &[usize], bytes: &[u8]| -> Result<(), Cause> {
        // Every entry has 64-bit sizes, as NumPy's do, so that a large tree takes no other path than a small one.
        let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
        archive.start_file(format!("{name}.npy"), options).map_err(Cause::write)?;
        archive.write_all(&npy::header(code, shape))?;
        Ok(archive.write_all(bytes)?)
    };
    add("version", "u8", &[], &VERSION.to_ne_bytes())?;
    add("shape", "u8", &[3], cast_slice(&shape.sizes().map(|size| size as u64)))?;
    add("parents", "u4", &[parents.len()], cast_slice(parents))?;
    add("steps", "u4", &[steps.len()], cast_slice(steps))?;
    add("costs", "f8", &[costs.len()], cast_slice(costs))?;
    add("forced", "u8", &[], &(*forced as u64).to_ne_bytes())?;
    add("picture", "u8", &[], &picture.to_ne_bytes())?;
    add("recipe", "u1", &[recipe.len()], &recipe)?;
    Ok(archive.finish().map_err(Cause::write)?.flush()?)
}

/// Reads any version up to the current one.
pub fn read(path: &Path) -> Result<TreeFile, Error> {
    at(path, || {
        let bytes = map(path)?;
        memory::ensure(bytes.len() as u64, None)?;
        let Ok(mut archive) = Archive::new(Cursor::new(&bytes)) else { refuse!("is not a tree file, or is cut off") };
        match read_numbers(&mut archive, "version")? {
            [version @ 1..=VERSION] => read_arrays(&mut archive, version),
            [0] => Err(Cause::damaged("its version is not known")),
            [version] => refuse!("has format version {version}, and this vqseg reads up to {VERSION}; upgrade vqseg"),
        }
    })
}

fn read_arrays(archive: &mut Archive, version: u64) -> Result<TreeFile, Cause> {
    let sizes: [usize; 3] = read_numbers(archive, "shape")?.map(|size| size as usize);
    let [forced] = read_numbers(archive, "forced")?;
    let [picture] = read_numbers(archive, "picture")?;
    let parts = TreeParts {
        shape: sizes.into(),
        parents: read_array(archive, "parents", "u4")?,
        steps: read_array(archive, "steps", "u4")?,
        costs: read_array(archive, "costs", "f8")?,
        forced: forced as usize,
    };
    let recipe = serde_json::from_slice(&read_array::<u8>(archive, "recipe", "u1")?).map_err(Cause::damaged)?;
    Ok(TreeFile { version, tree: Tree::from_parts(parts).map_err(Cause::damaged)?, picture, recipe })
}

fn read_numbers<const COUNT: usize>(archive: &mut Archive, name: &str) -> Result<[u64; COUNT], Cause> {
    let numbers = read_array(archive, name, "u8")?;
    numbers.try_into().map_err(|_| Cause::damaged(format!("the array '{name}' has the wrong length")))
}

/// Reads one array. Memory grows only with the bytes that are really there, and reading to the end verifies the checksum.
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
