//! Text tables as people and spreadsheets save them. Every line below the header is blank, a comment, a vector or an
//! error.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::columns::{Columns, whole_rows};
use super::dialect::{Dialect, SAMPLE_ROWS, sample_rows};
use super::header::{RowShape, is_missing};
use super::text::{Chunk, Text};
use super::totals::Totals;
use crate::error::{doubt, refuse};
use crate::{Array, Cause, Notice, Remedy, memory};

/// How to read a text table.
#[derive(Debug, Clone, Default)]
pub struct TableOptions {
    /// Columns by name, by number from 1, or as ranges such as `2-5`. Default: all that hold numbers.
    pub columns: Option<Vec<String>>,
    /// Whether decimals follow a comma. Default: as the numbers show.
    pub decimal_comma: Option<bool>,
    /// Whether the first row is the header. Default: if it holds no numbers.
    pub header: Option<bool>,
    /// Lines to leave out, counting from 1.
    pub skip: Vec<usize>,
    /// A row that is the sum of the others is a vector like any other.
    pub no_totals: bool,
    /// An empty cell is read as NaN, so that its row can be left out.
    pub drop_missing: bool,
    /// The names of a codebook's columns. If the header has them, those columns are read, in that order.
    pub matching: Option<Vec<String>>,
    /// For codebooks and weights: every number counts, and none is doubted.
    pub is_plain: bool,
}

pub(super) struct Table {
    text: Text,
    /// The rows that come next.
    chunk: Chunk,
    parser: Parser,
    pub names: Option<Vec<String>>,
    /// The cells of the header.
    pub header: Vec<Vec<u8>>,
    pub notices: Vec<Notice>,
    totals: Totals,
    /// The first row and the latest, each with its line.
    ends: [Option<(usize, Vec<f64>)>; 2],
}

struct Parser {
    shape: RowShape,
    all: Columns,
    used: Vec<usize>,
    options: TableOptions,
}

impl Table {
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self, Cause> {
        let mut text = Text::open(path)?;
        let mut chunk = text.read()?;
        if chunk.bytes.contains(&0) {
            refuse!("is not text; vectors come from .npy, .fvecs, .bvecs, pictures, or tables saved as CSV");
        }
        let shape = RowShape::of(&chunk.bytes, Dialect::of(&chunk.bytes, options.decimal_comma)?)?;
        let top = shape.top(&chunk, options)?;
        chunk.skip(top.body);
        let mut all = Columns(top.names.clone().unwrap_or_default());
        all.0.resize(shape.width.max(all.0.len()), String::new());

        let is_split_number = |row: &Vec<&[u8]>| row.len() <= 2 && !row.concat().contains(&b'.');
        let has_one_name = shape.width == 2 && top.cells.len() == 1;
        if has_one_name
            && shape.dialect.separator == b','
            && options.decimal_comma.is_none()
            && sample_rows(&chunk.bytes, b',').iter().all(is_split_number)
        {
            doubt!(Remedy::Decimal, "could be one column with decimal commas, or two columns")
        }
        let mut notices = Vec::from_iter(top.notice);
        let matching =
            options.matching.as_deref().filter(|_| top.names.is_some()).map_or(Ok(None), |names| all.matching(names));
        let rows = whole_rows(&chunk.bytes, &shape);
        let used = match &options.columns {
            Some(wanted) => {
                let chosen =
                    wanted.iter().map(|wanted| all.chosen(wanted.trim())).collect::<Result<Vec<_>, _>>()?.concat();
                let is_the_same =
                    |matched: &Vec<usize>| matched.len() == chosen.len() && as_set(matched) == as_set(&chosen);
                matching.ok().flatten().filter(is_the_same).unwrap_or(chosen)
            }
            None => matching?.map_or_else(|| all.usual(&shape, &rows, options.is_plain, &mut notices), Ok)?,
        };
        if used.is_empty() {
            refuse!("no column is chosen");
        }
        all.check_currencies(&used, &rows)?;
        if has_empty_rows(&chunk.bytes, &shape) {
            notices.push(Notice::new("rows whose cells are all empty are skipped, and get no label"));
        }
        let names = top.names.map(|_| used.iter().map(|&column| all.0[column].clone()).collect());
        let totals = Totals::new(used.len());
        // Names that were shifted or unwrapped to fit the rows take the place of the cells.
        let fits = top.cells.len() >= shape.width && !top.cells[0].starts_with(b"#");
        let header = if fits { top.cells } else { all.0.iter().map(|name| name.clone().into_bytes()).collect() };
        let parser = Parser { shape, all, used, options: options.clone() };
        Ok(Self { text, chunk, parser, names, header, notices, totals, ends: [None, None] })
    }

    pub fn options(&self) -> &TableOptions {
        &self.parser.options
    }

    pub fn dialect(&self) -> Dialect {
        self.parser.shape.dialect
    }

    pub fn all_names(&self) -> &[String] {
        &self.parser.all.0
    }

    pub fn left_out(&self) -> Vec<String> {
        let used = as_set(&self.parser.used);
        let unused = self.all_names().iter().enumerate().filter(|(column, _)| !used.contains(column));
        unused.map(|(_, name)| name.clone()).filter(|name| !name.is_empty()).collect()
    }

    /// Calls `visit` with the cells of each row, and with whether the options skip it.
    pub fn for_each_row(mut self, mut visit: impl FnMut(&[&[u8]], bool) -> Result<(), Cause>) -> Result<(), Cause> {
        while !self.chunk.bytes.is_empty() {
            for cut in self.chunk.cuts().windows(2) {
                self.parser.rows(&self.chunk, cut[0]..cut[1], |_, cells, is_skipped| visit(cells, is_skipped))?;
            }
            self.chunk = self.text.read()?;
        }
        Ok(())
    }

    /// At least `wanted` values, if there are that many, or `None` at the end.
    pub fn read<'a>(&mut self, wanted: usize) -> Result<Option<Array<'a>>, Cause> {
        let mut values: Vec<f64> = Vec::new();
        while values.len() < wanted && !self.chunk.bytes.is_empty() {
            let parse = |cut: &[usize]| self.parser.parse(&self.chunk, cut[0]..cut[1], None);
            let (next, pieces) = rayon::join(
                || self.text.read(),
                || self.chunk.cuts().par_windows(2).with_max_len(1).map(parse).collect::<Vec<_>>(),
            );
            let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>()?;
            let next = next?;
            self.look_for_totals(&pieces, next.bytes.is_empty())?;
            if values.capacity() - values.len() < pieces.iter().map(Vec::len).sum() {
                memory::ensure(size_of_val(&values[..]) as u64, Some(Remedy::Sample))?;
            }
            pieces.iter().for_each(|piece| values.extend(piece));
            self.chunk = next;
        }
        let dims = self.parser.used.len();
        Ok((!values.is_empty()).then(|| Array::from_values(&[values.len() / dims, dims], values)))
    }

    /// Totals are looked for at both ends, and subtotals among the first rows.
    fn look_for_totals(&mut self, pieces: &[Vec<f64>], is_last: bool) -> Result<(), Cause> {
        let Self { parser, chunk, totals, ends, .. } = self;
        if parser.options.no_totals || parser.options.is_plain {
            return Ok(());
        }
        let cuts = chunk.cuts();
        // A piece is parsed again for where its rows begin, which only two pieces need.
        let rows_of = |piece: usize| {
            let mut starts = Vec::new();
            let _ = parser.parse(chunk, cuts[piece]..cuts[piece + 1], Some(&mut starts));
            starts.into_iter().zip(pieces[piece].chunks_exact(parser.used.len()))
        };
        let with_line = |(start, row): (usize, &[f64])| (chunk.line_at(start), row.to_vec());
        let mut filled = (0..pieces.len()).filter(|&piece| !pieces[piece].is_empty());
        let mut found = None;
        if let Some(piece) = filled.clone().next().filter(|_| totals.rows == 0) {
            let mut above = Totals::new(parser.used.len());
            for (start, row) in rows_of(piece).take(SAMPLE_ROWS) {
                ends[0].get_or_insert_with(|| with_line((start, row)));
                found = found.or_else(|| above.is_subtotal(row).then(|| chunk.line_at(start)));
                above.add(row);
            }
        }
        ends[1] = filled.next_back().and_then(|piece| rows_of(piece).next_back()).map(with_line).or(ends[1].take());
        pieces.iter().for_each(|piece| totals.add(piece));
        let is_bare = parser.shape.width == parser.used.len();
        let at_an_end = ends.iter().flatten().find(|(_, row)| is_last && totals.is_total(row, is_bare));
        match found.or(at_an_end.map(|&(line, _)| line)) {
            Some(line) => doubt!(Remedy::Totals(line), "line {line} is the sum of other rows, like a row of totals"),
            None => Ok(()),
        }
    }
}

/// A table can have tens of thousands of columns, too many to search a list for each.
fn as_set(columns: &[usize]) -> FxHashSet<usize> {
    columns.iter().copied().collect()
}

/// Whether there is a line of nothing but separators or, in a table of one column, a blank one between its rows.
fn has_empty_rows(body: &[u8], shape: &RowShape) -> bool {
    let separator = shape.dialect.separator;
    let is_empty_row = |line: &[u8]| {
        let is_blank = line.iter().all(|byte| b",;|\t \r".contains(byte));
        is_blank && (shape.width == 1 || (separator != b' ' && line.contains(&separator)))
    };
    let body = if shape.width == 1 { body.trim_ascii() } else { body };
    let starts = memchr::memchr_iter(b'\n', body).map(|end| &body[end + 1..]).chain([body]);
    let unlike_rows = starts.filter(|rest| rest.first().is_some_and(|byte| !byte.is_ascii_alphanumeric()));
    unlike_rows.filter_map(|rest| rest.split(|&byte| byte == b'\n').next()).any(is_empty_row)
}

impl Parser {
    /// Notes in `starts` where each row begins.
    fn parse(
        &self,
        chunk: &Chunk,
        piece: Range<usize>,
        mut starts: Option<&mut Vec<usize>>,
    ) -> Result<Vec<f64>, Cause> {
        let Self { shape, all, used, options } = self;
        let dialect = shape.dialect;
        let text = &chunk.bytes[piece.clone()];
        let mut values = Vec::with_capacity(text.len() / 6);
        let is_simple = starts.is_none() && options.skip.is_empty() && used.iter().copied().eq(0..shape.width);
        if is_simple && dialect.read_plain(text, shape.width, &mut values) {
            return Ok(values);
        }
        values.clear();
        self.rows(chunk, piece, |start, cells, is_skipped| {
            let line = || chunk.line_at(start);
            if is_skipped {
                return Ok(());
            }
            if cells.len() > all.0.len() {
                doubt!(
                    Remedy::Skip(line()),
                    "line {} has {} cells, but the table has {} columns",
                    line(),
                    cells.len(),
                    all.0.len()
                );
            }
            for &column in used {
                let cell = cells.get(column).copied().unwrap_or_default();
                let shown = || String::from_utf8_lossy(cell).chars().take(40).collect::<String>();
                match dialect.number(cell) {
                    Some(value) if value.is_finite() => values.push(value),
                    number if options.drop_missing && (is_missing(cell) || number.is_some_and(f64::is_nan)) => {
                        values.push(f64::NAN)
                    }
                    _ if cell.is_empty() => {
                        doubt!(Remedy::Missing(line()), "line {}, {} is empty", line(), all.label(column))
                    }
                    _ => doubt!(
                        if is_missing(cell) { Remedy::Missing(line()) } else { Remedy::Skip(line()) },
                        "line {}, {} holds {:?}, which is not a finite number",
                        line(),
                        all.label(column),
                        shown()
                    ),
                }
            }
            starts.iter_mut().for_each(|starts| starts.push(start));
            Ok(())
        })?;
        Ok(values)
    }

    /// Calls `visit` with where each row begins, its cells, and whether the options skip it.
    fn rows(
        &self,
        chunk: &Chunk,
        piece: Range<usize>,
        mut visit: impl FnMut(usize, &[&[u8]], bool) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let skipped: Vec<usize> = self.options.skip.iter().filter_map(|&line| chunk.start_of(line)).collect();
        let mut text = &chunk.bytes[piece.clone()];
        let mut cells = Vec::new();
        while !text.is_empty() {
            let start = piece.end - text.len();
            text = self.shape.dialect.split(text, self.shape.width, &mut cells);
            if !cells.is_empty() && !self.shape.is_comment(&chunk.bytes[start..piece.end - text.len()], &cells) {
                visit(start, &cells, skipped.contains(&start))?;
            }
        }
        Ok(())
    }
}
