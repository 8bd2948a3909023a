//! A text file, a few megabytes of whole rows at a time.

use std::io::Read;
use std::path::Path;

use crate::Cause;
use crate::decode::{TextReader, open_text};
use crate::error::refuse;

/// The longest line. It is also how much is read at a time.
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

    /// Where the line with this number begins, if it does so here.
    pub fn start_of(&self, line: usize) -> Option<usize> {
        let end = if self.bytes.contains(&b'\n') { b'\n' } else { b'\r' };
        [0].into_iter()
            .chain(memchr::memchr_iter(end, &self.bytes).map(|at| at + 1))
            .nth(line.checked_sub(self.lines_before + 1)?)
    }

    pub fn skip(&mut self, length: usize) {
        self.lines_before = self.line_at(length) - 1;
        self.bytes.drain(..length);
    }

    /// Offsets that divide it into pieces of whole rows, each worth a task of its own.
    pub fn cuts(&self) -> Vec<usize> {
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

/// The unread part of a file.
pub(super) struct Text {
    reader: TextReader,
    /// The start of a row that the last chunk did not hold.
    rest: Vec<u8>,
    lines_before: usize,
}

impl Text {
    pub fn open(path: &Path) -> Result<Self, Cause> {
        Ok(Self { reader: open_text(path)?, rest: Vec::new(), lines_before: 0 })
    }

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
