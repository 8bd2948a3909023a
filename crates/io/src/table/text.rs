//! A text file, a few megabytes of whole rows at a time.

use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use crate::Cause;
use crate::decode::{Storage, TextReader, open_text};
use crate::error::refuse;

/// The bytes that are read at a time, and so the longest line.
const MAX_LINE: usize = 1 << 23;

/// Some whole rows.
pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    lines_before: usize,
}

impl Chunk {
    /// The number, from 1, of the line that holds a byte.
    pub fn line_at(&self, offset: usize) -> usize {
        let count = |end: u8| memchr::memchr_iter(end, &self.bytes[..offset]).count();
        self.lines_before + 1 + count(b'\n').max(count(b'\r'))
    }

    /// Where each of these lines begins, as far as they lie in the chunk. The offsets ascend.
    pub fn starts_of(&self, lines: &[RangeInclusive<usize>]) -> Vec<usize> {
        if lines.is_empty() {
            return Vec::new();
        }
        let end = if self.bytes.contains(&b'\n') { b'\n' } else { b'\r' };
        let starts: Vec<usize> =
            [0].into_iter().chain(memchr::memchr_iter(end, &self.bytes).map(|at| at + 1)).collect();
        let index = |line: usize| line.saturating_sub(self.lines_before + 1).min(starts.len());
        let of_range =
            |lines: &RangeInclusive<usize>| starts.get(index(*lines.start())..index(lines.end().saturating_add(1)));
        let mut found: Vec<usize> = lines.iter().filter_map(of_range).flatten().copied().collect();
        found.sort_unstable();
        found
    }

    /// Drops the first `length` bytes.
    pub fn skip(&mut self, length: usize) {
        self.lines_before = self.line_at(length) - 1;
        self.bytes.drain(..length);
    }

    /// Offsets that divide the chunk into pieces of whole rows, one for each task.
    pub fn cuts(&self) -> Vec<usize> {
        /// The bytes of a piece. Smaller ones take more readers to set up, and larger ones leave threads idle.
        const PIECE: usize = 1 << 17;
        let mut cuts = vec![0];
        for limit in (PIECE..self.bytes.len()).step_by(PIECE) {
            let last = cuts[cuts.len() - 1];
            cuts.push(last + last_row_end(&self.bytes[last..limit]));
        }
        cuts.push(self.bytes.len());
        cuts
    }
}

/// An open text file.
pub struct Text {
    /// The rows that come next.
    pub(super) chunk: Chunk,
    pub(super) unread: Unread,
    pub(super) storage: Storage,
}

impl Text {
    /// Opens a file, and reads its first rows.
    pub fn open(path: &Path) -> Result<Self, Cause> {
        let (reader, storage) = open_text(path)?;
        let mut unread = Unread { reader, rest: Vec::new(), lines_before: 0 };
        let chunk = unread.read()?;
        if chunk.bytes.contains(&0) {
            refuse!("is not text; vectors come from .npy, .fvecs, .bvecs, pictures, or tables saved as CSV");
        }
        Ok(Self { chunk, unread, storage })
    }

    /// The file's first rows, as UTF-8. They are a few megabytes, or the whole file.
    pub fn head(&self) -> &[u8] {
        &self.chunk.bytes
    }

    /// The number, from 1, of the line that holds a byte of the head.
    pub fn line_at(&self, offset: usize) -> usize {
        self.chunk.line_at(offset)
    }

    /// Where each of these lines begins in the head. The offsets ascend.
    pub fn starts_of(&self, lines: &[RangeInclusive<usize>]) -> Vec<usize> {
        self.chunk.starts_of(lines)
    }
}

/// The part of a file that no chunk holds yet.
pub(super) struct Unread {
    reader: TextReader,
    /// The start of a row that the last chunk did not hold.
    rest: Vec<u8>,
    lines_before: usize,
}

impl Unread {
    /// The next rows. At the end there are none.
    pub fn read(&mut self) -> Result<Chunk, Cause> {
        let mut chunk = Chunk { bytes: Vec::with_capacity(MAX_LINE), lines_before: self.lines_before };
        chunk.bytes.append(&mut self.rest);
        let room = MAX_LINE - chunk.bytes.len();
        if self.reader.by_ref().take(room as u64).read_to_end(&mut chunk.bytes)? == room {
            self.rest = chunk.bytes.split_off(last_row_end(&chunk.bytes));
            if chunk.bytes.is_empty() {
                let line = chunk.line_at(0);
                refuse!("line {line} is longer than the limit of {MAX_LINE} bytes");
            }
        }
        self.lines_before = chunk.line_at(chunk.bytes.len()) - 1;
        Ok(chunk)
    }
}

/// The end of the last line break that is outside quotes. After a stray quote there is none, and any will do.
fn last_row_end(text: &[u8]) -> usize {
    let ends_line =
        |at: usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1).is_some_and(|&next| next != b'\n'));
    let mut quotes = memchr::memchr_iter(b'"', text).count();
    let ends_row = |at: usize| {
        quotes -= usize::from(text[at] == b'"');
        quotes.is_multiple_of(2) && ends_line(at)
    };
    (0..text.len()).rposition(ends_row).or_else(|| (0..text.len()).rposition(ends_line)).map_or(0, |at| at + 1)
}
