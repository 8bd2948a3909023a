//! Splitting a table's text into rows and cells. The csv crate does it, and this module makes up for what people type
//! and CSV does not know: blanks around cells, and quotes that are only marks.

use std::borrow::Cow;
use std::io::{Cursor, SeekFrom};
use std::ops::Range;

use csv::ByteRecord;
use memchr::memmem;

/// The separator that stands for any run of spaces and tabs.
pub const BLANKS: u8 = b' ';

/// One row's cells, without their quotes and the blanks around them. Empty cells at the end are not there.
#[derive(Debug, Clone, Default)]
pub struct Row {
    /// Where the row lies in the text, without its line break.
    pub span: Range<usize>,
    record: ByteRecord,
    /// Where each cell lies in the record's bytes.
    cells: Vec<Range<usize>>,
}

impl Row {
    /// The number of cells.
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// Whether the row has nothing but separators.
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// The cell in a column, which is empty beyond the row's end.
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).map_or(&[], |cell| &self.record.as_slice()[cell.clone()])
    }

    /// All the cells.
    pub fn cells(&self) -> impl Iterator<Item = &[u8]> + Clone {
        (0..self.len()).map(|column| self.cell(column))
    }

    fn find_cells(&mut self, separator: u8, text: &[u8]) {
        self.cells.clear();
        let mut start = 0;
        for field in &self.record {
            let first = start + field.len() - field.trim_ascii_start().len();
            let cell = first..first + field.trim_ascii().len();
            if separator != BLANKS || !cell.is_empty() {
                self.cells.push(cell);
            }
            start += field.len();
        }
        // A lone "" is how a table of one column spells a missing value.
        let kept = usize::from(text.starts_with(b"\"\""));
        while self.cells.len() > kept && self.cells.pop_if(|cell| cell.start == cell.end).is_some() {}
    }
}

/// The rows of a text. Blank lines are passed over.
pub struct Rows<'a> {
    reader: csv::Reader<Cursor<Cow<'a, [u8]>>>,
    separator: u8,
    width: usize,
}

impl<'a> Rows<'a> {
    /// `width` is the number of cells that makes a line a whole row, whatever quote it leaves open.
    pub fn new(text: &'a [u8], separator: u8, width: usize) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(Cursor::new(as_csv(text, separator))), separator, width }
    }

    /// Reads the next row into `row`, and returns false at the end of the text.
    pub fn read(&mut self, row: &mut Row) -> bool {
        let from = self.reader.position().byte() as usize;
        if !self.reader.read_byte_record(&mut row.record).expect("bytes in memory split into rows of any length") {
            return false;
        }
        let read = &self.reader.get_ref().get_ref()[from..self.reader.position().byte() as usize];
        let start = from + read.iter().take_while(|&&byte| is_line_break(byte)).count();
        let end = from + read.len() - read.iter().rev().take_while(|&&byte| is_line_break(byte)).count();
        row.span = start..end.max(start);
        if self.has_stray_quote(row) {
            self.read_line_without_quoting(row);
        }
        row.find_cells(self.separator, self.text(&row.span));
        true
    }

    fn text(&self, span: &Range<usize>) -> &[u8] {
        &self.reader.get_ref().get_ref()[span.clone()]
    }

    /// Whether a quote that is a ditto mark, a word vector's token or a slip has swallowed what follows it.
    fn has_stray_quote(&self, row: &Row) -> bool {
        let text = self.text(&row.span);
        let quotes = memchr::memchr_iter(b'"', text).count();
        if quotes == 0 {
            return false;
        }
        let line = first_line(text);
        if line.len() == text.len() && quotes.is_multiple_of(2) {
            return false;
        }
        let pieces = || line.split(|&byte| byte == self.separator);
        let could_be_mark = self.separator == BLANKS || pieces().any(|piece| piece == b"\"");
        let needs_quotes = |field: &&[u8]| field.iter().any(|&byte| byte == self.separator || is_line_break(byte));
        let is_whole_row = line.len() < text.len() && pieces().count() >= self.width;
        (could_be_mark && is_whole_row)
            || !row.record.iter().filter(needs_quotes).all(|field| is_quoted_in(field, text))
    }

    fn read_line_without_quoting(&mut self, row: &mut Row) {
        let line = first_line(self.text(&row.span));
        row.record = line.split(|&byte| byte == self.separator).collect();
        row.span.end = row.span.start + line.len();
        let mut position = csv::Position::new();
        position.set_byte(row.span.end as u64);
        self.reader.seek_raw(SeekFrom::Start(position.byte()), position).expect("any place in memory can be sought");
    }
}

impl Iterator for Rows<'_> {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        let mut row = Row::default();
        self.read(&mut row).then_some(row)
    }
}

fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

/// Whether a row's text holds a field between two quotes. Spaces may follow the second.
fn is_quoted_in(field: &[u8], text: &[u8]) -> bool {
    let spaces = field.iter().rev().take_while(|&&byte| byte == b' ').count();
    [field, &field[..field.len() - spaces]].into_iter().any(|field| {
        let escaped = field.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]);
        memmem::find(text, &[b"\"", &escaped[..], b"\""].concat()).is_some()
    })
}

/// The text as the csv crate must see it, with every row in its place. Between blanks, tabs become spaces. Otherwise
/// spaces before an opening quote move behind it, since a quote counts only at the start of a cell.
fn as_csv(text: &[u8], separator: u8) -> Cow<'_, [u8]> {
    let mut text = Cow::Borrowed(text);
    if separator == BLANKS {
        if text.contains(&b'\t') {
            text.to_mut().iter_mut().filter(|byte| **byte == b'\t').for_each(|byte| *byte = b' ');
        }
        return text;
    }
    if memmem::find(&text, b" \"").is_none() {
        return text;
    }
    let openings: Vec<usize> = memchr::memchr_iter(b'"', &text).step_by(2).collect();
    for quote in openings {
        let first_space = quote - text[..quote].iter().rev().take_while(|&&byte| byte == b' ').count();
        let starts_cell = text[..first_space].last().is_none_or(|&byte| byte == separator || is_line_break(byte));
        if starts_cell && first_space < quote {
            text.to_mut().swap(first_space, quote);
        }
    }
    text
}
