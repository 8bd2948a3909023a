//! Text files as UTF-8, without their byte order mark.

use std::fs::File;
use std::io::{Read, Result};
use std::path::Path;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

pub(crate) type TextReader = DecodeReaderBytes<File, Vec<u8>>;

pub(crate) fn open_text(path: &Path) -> Result<TextReader> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open_text(path)?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}
