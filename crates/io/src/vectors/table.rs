//! Text tables as people and spreadsheets save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use ndarray::ArrayD;
use rayon::prelude::*;

use super::dialect::Dialect;
use crate::error::refuse;
use crate::{Array, Cause, memory};

/// The longest line. It is also how much is read at a time.
const MAX_LINE: usize = 1 << 23;
/// How many rows decide what the columns hold.
const SAMPLE_ROWS: usize = 200;

/// How to read a text table.
#[derive(Debug, Clone, Default)]
pub struct TableOptions {
    /// Columns by name, by number from 1, or as ranges such as `2-5`. Default: all that hold numbers.
    pub columns: Option<Vec<String>>,
    /// Whether decimals follow a comma. Default: as the numbers show.
    pub decimal_comma: Option<bool>,
}

pub(super) struct Table {
    text: Text,
    dialect: Dialect,
    /// The most cells in a row.
    width: usize,
    columns: Vec<usize>,
    pub names: Option<Vec<String>>,
    pub notices: Vec<String>,
}

/// The unread part of a file.
struct Text {
    reader: DecodeReaderBytes<File, Vec<u8>>,
    buffer: Vec<u8>,
    /// The number of lines before the buffer.
    lines: usize,
    is_at_end: bool,
}

impl Text {
    /// Fills the buffer, and returns the length of the whole rows in it.
    fn fill(&mut self) -> Result<usize, Cause> {
        let room = MAX_LINE - self.buffer.len();
        self.is_at_end = self.reader.by_ref().take(room as u64).read_to_end(&mut self.buffer)? < room;
        match last_row_end(&self.buffer) {
            _ if self.is_at_end => Ok(self.buffer.len()),
            0 => refuse!(
                "line {} is longer than the limit of {MAX_LINE} bytes, or a quote is never closed",
                self.lines + 1
            ),
            end => Ok(end),
        }
    }

    fn line_at(&self, offset: usize) -> usize {
        let count = |end: u8| memchr::memchr_iter(end, &self.buffer[..offset]).count();
        self.lines + 1 + count(b'\n').max(count(b'\r'))
    }

    fn consume(&mut self, length: usize) {
        self.lines = self.line_at(length) - 1;
        self.buffer.drain(..length);
    }
}

/// The end of the last line break that is outside quotes.
fn last_row_end(text: &[u8]) -> usize {
    let mut quotes = memchr::memchr_iter(b'"', text).count();
    let ends_row = |at: usize| {
        quotes -= usize::from(text[at] == b'"');
        quotes.is_multiple_of(2)
            && (text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1).is_some_and(|&next| next != b'\n')))
    };
    (0..text.len()).rposition(ends_row).map_or(0, |at| at + 1)
}

/// A row near the start of the file.
struct Row {
    offset: usize,
    cells: Vec<String>,
    numbers: Vec<Option<f64>>,
}

impl Table {
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self, Cause> {
        let reader = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?);
        let mut text = Text { reader, buffer: Vec::new(), lines: 0, is_at_end: false };
        let end = text.fill()?;
        if text.buffer.iter().take(4096).any(|&byte| byte == 0) {
            refuse!("is not text; vectors come from .npy, .fvecs, .bvecs, pictures, or tables saved as CSV");
        }
        let dialect = Dialect::of(&text.buffer[..end.min(1 << 20)], options.decimal_comma)?;
        let mut rows = Vec::new();
        let _ = dialect.for_each_row(&text.buffer[..end], |offset, cells| {
            let numbers = cells.iter().map(|cell| dialect.number(cell)).collect();
            rows.push(Row {
                offset,
                cells: cells.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect(),
                numbers,
            });
            if rows.len() < SAMPLE_ROWS { Ok(()) } else { Err(()) }
        });
        let Some((header, first)) = find_start(&rows, dialect, &text)? else { refuse!("holds no numbers") };
        let (header, body) = (header.map(|header| &rows[header].cells), &rows[first..]);
        let mut widths: Vec<usize> = body.iter().map(|row| row.cells.len()).collect();
        widths.sort_unstable();
        let width = widths[widths.len() / 2].max(header.map_or(0, Vec::len));
        let name = |column: usize| header.and_then(|header| header.get(column)).cloned().unwrap_or_default();
        let mut notices = Vec::new();
        let columns = match &options.columns {
            Some(wanted) => choose_columns(wanted, &(0..width).map(name).collect::<Vec<_>>())?,
            None => numeric_columns(body, width, header, &mut notices),
        };
        if columns.is_empty() {
            refuse!("has no column of numbers");
        }
        let names = header.map(|_| columns.iter().copied().map(name).collect());
        let is_hollow = |line: &[u8]| {
            line.len() + 2 > width && !line.trim_ascii().is_empty() && line.iter().all(|byte| b",; \r".contains(byte))
        };
        if text.buffer[body[0].offset..end.min(body[0].offset + (1 << 20))].split(|&byte| byte == b'\n').any(is_hollow)
        {
            notices.push("rows whose cells are all empty are skipped, and get no label".into());
        }
        text.consume(body[0].offset);
        Ok(Self { text, dialect, width, columns, names, notices })
    }

    /// At least `wanted` values, if there are that many, or `None` at the end.
    pub fn read<'a>(&mut self, wanted: usize) -> Result<Option<Array<'a>>, Cause> {
        let mut values = Vec::new();
        while values.len() < wanted && !(self.text.is_at_end && self.text.buffer.is_empty()) {
            let end = self.text.fill()?;
            let mut cuts = vec![0];
            for limit in (1..=end >> 18).map(|piece| piece << 18) {
                let last = cuts[cuts.len() - 1];
                cuts.push(last + last_row_end(&self.text.buffer[last..limit]));
            }
            cuts.push(end);
            let pieces: Vec<_> = cuts.par_windows(2).map(|cut| self.parse(cut[0], cut[1])).collect();
            for piece in pieces {
                let piece = piece?;
                if values.len() + piece.len() > values.capacity() {
                    memory::ensure(4 * values.len() as u64, "; `assign` reads a table in batches")?;
                }
                values.extend(piece);
            }
            self.text.consume(end);
        }
        let shape = vec![values.len() / self.columns.len(), self.columns.len()];
        Ok((!values.is_empty()).then_some(ArrayD::from_shape_vec(shape, values).map_err(Cause::damaged)?.into()))
    }

    fn parse(&self, start: usize, end: usize) -> Result<Vec<f64>, Cause> {
        let mut values = Vec::with_capacity((end - start) / 6);
        if self.columns.iter().copied().eq(0..self.width)
            && self.dialect.read_plain(&self.text.buffer[start..end], self.width, &mut values)
        {
            return Ok(values);
        }
        values.clear();
        self.dialect.for_each_row(&self.text.buffer[start..end], |offset, cells| {
            let line = || self.text.line_at(start + offset);
            if cells.len() > self.width {
                refuse!("line {} has {} cells, but the table has {} columns", line(), cells.len(), self.width);
            }
            if ["total", "totals", "sum", "grand total"]
                .iter()
                .any(|word| cells[0].eq_ignore_ascii_case(word.as_bytes()))
            {
                refuse!("line {} looks like a row of totals, not a vector; remove or rename it", line());
            }
            for &column in &self.columns {
                let cell = cells.get(column).copied().unwrap_or_default();
                match self.dialect.number(cell) {
                    Some(value) if value.is_finite() => values.push(value),
                    _ if cell.is_empty() => refuse!("line {}, column {} is empty", line(), column + 1),
                    _ => {
                        let shown: String = String::from_utf8_lossy(cell).chars().take(40).collect();
                        refuse!("line {}, column {} holds {shown:?}, which is not a finite number", line(), column + 1)
                    }
                }
            }
            Ok(())
        })?;
        Ok(values)
    }
}

/// The header row, if there is one, and the first row of data. Anything above them is a title.
fn find_start(rows: &[Row], dialect: Dialect, text: &Text) -> Result<Option<(Option<usize>, usize)>, Cause> {
    let numbers = |row: &Row| row.numbers.iter().flatten().count();
    let mut counts: Vec<usize> = rows.iter().map(numbers).filter(|&count| count > 0).collect();
    counts.sort_unstable();
    let Some(&usual) = counts.get(counts.len() / 2) else { return Ok(None) };
    let Some(mut first) = rows.iter().position(|row| numbers(row) >= usual) else { return Ok(None) };
    // A title may hold a number, such as a year, but then a header follows it.
    if let Some(header) = (first..rows.len().min(first + 6)).rfind(|&row| numbers(&rows[row]) == 0)
        && rows[first..header]
            .iter()
            .all(|row| numbers(row) < row.cells.len() && row.cells.len() != rows[header].cells.len())
        && header + 1 < rows.len()
    {
        first = header + 1;
    }
    let width = rows[first].cells.len();
    // pandas names its columns 0, 1, 2 and so on, after a nameless index if there is one.
    let counts_up = |cells: &[String]| cells.iter().zip(0..).all(|(cell, number)| *cell == number.to_string());
    if first > 0 && rows[first - 1].cells[0].is_empty() && counts_up(&rows[first - 1].cells[1..]) {
        return Ok(Some((Some(first - 1), first)));
    }
    let has_fractions = rows[first + 1..].iter().flat_map(|row| &row.cells).any(|cell| cell.contains(['.', ',']));
    if usual > 1 && counts_up(&rows[first].cells) && has_fractions {
        return Ok(Some((Some(first), first + 1)));
    }
    let Some(above) = first.checked_sub(1) else { return Ok(Some((None, first))) };
    let row = &rows[above];
    let is_pair = |row: &Row| row.cells.len() <= 2 && row.cells.iter().all(|cell| !cell.contains('.'));
    if dialect.splits_at_commas() && (usual, row.cells.len()) == (2, 1) && rows[first..].iter().all(is_pair) {
        let message =
            "could be one column with decimal commas, or two columns; pass --decimal comma, or name both columns";
        return Err(Cause::Ambiguous(message.into()));
    }
    if numbers(row) > 0 && (row.cells.len() == width || numbers(row) == row.cells.len()) {
        let line = text.line_at(row.offset);
        let message = format!(
            "line {line} is neither a header of names nor a whole row of {usual} numbers: {:?}",
            row.cells.join(" ").chars().take(60).collect::<String>()
        );
        return Err(Cause::Ambiguous(message));
    }
    Ok(Some(((row.cells.len() >= width).then_some(above), first)))
}

/// The columns that hold mostly numbers, but for an unnamed first one under a header, which numbers the rows.
fn numeric_columns(body: &[Row], width: usize, header: Option<&Vec<String>>, notices: &mut Vec<String>) -> Vec<usize> {
    let is_numeric = |&column: &usize| {
        let filled = || body.iter().filter(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()));
        let (cells, numbers) = (filled().count(), filled().filter(|row| row.numbers[column].is_some()).count());
        let name = header.and_then(|header| header.get(column));
        let reason = match () {
            () if cells == 0 && name.is_none_or(String::is_empty) => return false,
            () if cells == 0 => "is empty at the top",
            () if 2 * numbers < cells => "holds text",
            () if column == 0 && name.is_some_and(String::is_empty) && width > 1 => "has no name, like a row index",
            () => return true,
        };
        let label = name.filter(|name| !name.is_empty()).map_or_else(String::new, |name| format!(" ({name:?})"));
        notices.push(format!("column {}{label} {reason}, and is left out", column + 1));
        false
    };
    (0..width).filter(is_numeric).collect()
}

fn choose_columns(wanted: &[String], names: &[String]) -> Result<Vec<usize>, Cause> {
    let mut columns = Vec::new();
    for wanted in wanted.iter().map(|wanted| wanted.trim()) {
        let named = |same: fn(&str, &str) -> bool| {
            (0..names.len()).filter(|&column| same(&names[column], wanted)).collect::<Vec<_>>()
        };
        let (from, to) = wanted.split_once('-').unwrap_or((wanted, wanted));
        match (from.parse::<usize>(), to.parse::<usize>()) {
            (Ok(from), Ok(to)) if 1 <= from && from <= to && to <= names.len() => columns.extend(from - 1..to),
            _ => match (&named(|a, b| a == b)[..], &named(|a, b| a.to_lowercase() == b.to_lowercase())[..]) {
                (&[column], _) | ([], &[column]) => columns.push(column),
                ([], []) => refuse!(
                    "has no column {wanted:?}; its {} columns are {:?}",
                    names.len(),
                    &names[..names.len().min(20)]
                ),
                _ => {
                    return Err(Cause::Ambiguous(format!(
                        "has several columns named {wanted:?}; choose one by its number"
                    )));
                }
            },
        }
    }
    Ok(columns)
}
