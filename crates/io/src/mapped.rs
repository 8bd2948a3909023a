//! A file's bytes, mapped into memory.

use std::fs::File;
use std::path::Path;

use memmap2::Mmap;

use crate::Cause;
use crate::error::refuse;

/// Maps a file for reading. A folder, a pipe and an empty file are refused.
#[allow(unsafe_code, reason = "mapping a file has no safe form")]
pub(crate) fn map(path: &Path) -> Result<Mmap, Cause> {
    let file = File::open(path)?;
    match file.metadata()? {
        metadata if !metadata.is_file() => refuse!("is a folder or a pipe, not a file"),
        metadata if metadata.len() == 0 => refuse!("the file is empty"),
        // SAFETY: the bytes are only read as plain numbers. As with NumPy's own mapping, reading a file that has
        // shrunk raises SIGBUS, which the command turns into an error.
        _ => Ok(unsafe { Mmap::map(&file)? }),
    }
}
