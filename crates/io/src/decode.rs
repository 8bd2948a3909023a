//! Text files as UTF-8, without their byte order mark.

use std::fs::File;
use std::io::{Chain, Cursor, Read, Result};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// The bytes from which the encoding is told. They hold any header, and more would take longer than reading does.
const HEAD: u64 = 1 << 16;

pub(crate) type TextReader = DecodeReaderBytes<Chain<Cursor<Vec<u8>>, File>, Vec<u8>>;

/// How a file stores its text, so that a copy of it can do the same.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Storage {
    pub encoding: &'static Encoding,
    pub has_byte_order_mark: bool,
}

pub(crate) fn open_text(path: &Path) -> Result<(TextReader, Storage)> {
    let mut file = File::open(path)?;
    let mut head = Vec::new();
    file.by_ref().take(HEAD).read_to_end(&mut head)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&head, false);
    let marked = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
    let encoding = marked.unwrap_or(detector.guess(None, Utf8Detection::Allow));
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding).filter(|&encoding| encoding != UTF_8)).utf8_passthru(true).strip_bom(true);
    Ok((decoder.build(Cursor::new(head).chain(file)), Storage { encoding, has_byte_order_mark: marked.is_some() }))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    open_text(path)?.0.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}
