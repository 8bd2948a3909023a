//! Reading the rows of a table whose form is decided, on all threads.

use std::ops::Range;

use rayon::prelude::*;

use super::text::Chunk;
use super::totals::Totals;
use super::{DecimalMark, Form, Row, Rows, Text, is_missing};
use crate::decode::Storage;
use crate::error::doubt;
use crate::{Array, Cause, Remedy, memory};

/// The first rows, among which subtotals are looked for. A table that has any has one early.
const ROWS_WITH_SUBTOTALS: usize = 200;
/// The letters of a cell that a message shows.
const LETTERS_SHOWN: usize = 40;
/// The bytes that a number usually takes at least, with its separator. It only sizes a buffer.
const BYTES_A_NUMBER: usize = 6;

/// A table whose rows are vectors.
pub struct Table {
    text: Text,
    form: Form,
    totals: Totals,
    /// The first row and the latest, each with its line.
    ends: [Option<(usize, Vec<f64>)>; 2],
}

impl Table {
    /// Reads `text` by this form, which must use at least one column.
    pub fn new(mut text: Text, form: Form) -> Self {
        text.chunk.skip(form.body);
        Self { text, totals: Totals::new(form.used.len()), form, ends: [None, None] }
    }

    /// How the table is read.
    pub fn form(&self) -> &Form {
        &self.form
    }

    pub(super) fn storage(&self) -> Storage {
        self.text.storage
    }

    /// Calls `visit` with each row, and with whether the form skips it.
    pub(super) fn for_each_row(mut self, mut visit: impl FnMut(&Row, bool) -> Result<(), Cause>) -> Result<(), Cause> {
        while !self.text.chunk.bytes.is_empty() {
            let parser = Parser::new(&self.form, &self.text.chunk);
            for cut in self.text.chunk.cuts().windows(2) {
                parser.rows(cut[0]..cut[1], |_, row, is_skipped| visit(row, is_skipped))?;
            }
            self.text.chunk = self.text.unread.read()?;
        }
        Ok(())
    }

    /// Reads at least `wanted` values, if there are that many. At the end it gives `None`.
    pub(crate) fn read<'a>(&mut self, wanted: usize) -> Result<Option<Array<'a>>, Cause> {
        let mut values: Vec<f64> = Vec::new();
        while values.len() < wanted && !self.text.chunk.bytes.is_empty() {
            let Text { chunk, unread, .. } = &mut self.text;
            let parser = Parser::new(&self.form, chunk);
            let parse = |cut: &[usize]| parser.parse(cut[0]..cut[1], None);
            let parse_all = || chunk.cuts().par_windows(2).with_max_len(1).map(parse).collect::<Vec<_>>();
            let (next, pieces) = rayon::join(|| unread.read(), parse_all);
            let pieces = pieces.into_iter().collect::<Result<Vec<_>, _>>()?;
            let next = next?;
            self.look_for_totals(&pieces, next.bytes.is_empty())?;
            if values.capacity() - values.len() < pieces.iter().map(Vec::len).sum() {
                memory::ensure(size_of_val(&values[..]) as u64, Some(Remedy::Sample))?;
            }
            pieces.iter().for_each(|piece| values.extend(piece));
            self.text.chunk = next;
        }
        let dims = self.form.used.len();
        Ok((!values.is_empty()).then(|| Array::from_values(&[values.len() / dims, dims], values)))
    }

    /// Refuses a row of totals at either end of the table, and one of subtotals among its first rows.
    fn look_for_totals(&mut self, pieces: &[Vec<f64>], is_last: bool) -> Result<(), Cause> {
        let Self { form, text: Text { chunk, .. }, totals, ends } = self;
        if form.allows_totals {
            return Ok(());
        }
        let parser = Parser::new(form, chunk);
        let cuts = chunk.cuts();
        // A piece is parsed again for where its rows begin, which only two pieces need.
        let rows_of = |piece: usize| {
            let mut starts = Vec::new();
            let _ = parser.parse(cuts[piece]..cuts[piece + 1], Some(&mut starts));
            starts.into_iter().zip(pieces[piece].chunks_exact(form.used.len()))
        };
        let with_line = |(start, row): (usize, &[f64])| (chunk.line_at(start), row.to_vec());
        let mut filled = (0..pieces.len()).filter(|&piece| !pieces[piece].is_empty());
        let mut found = None;
        if let Some(piece) = filled.clone().next().filter(|_| totals.rows == 0) {
            let mut above = Totals::new(form.used.len());
            for (start, row) in rows_of(piece).take(ROWS_WITH_SUBTOTALS) {
                ends[0].get_or_insert_with(|| with_line((start, row)));
                found = found.or_else(|| above.is_subtotal(row).then(|| chunk.line_at(start)));
                above.add(row);
            }
        }
        ends[1] = filled.next_back().and_then(|piece| rows_of(piece).next_back()).map(with_line).or(ends[1].take());
        pieces.iter().for_each(|piece| totals.add(piece));
        let is_bare = form.shape.width() == form.used.len();
        let at_an_end = ends.iter().flatten().find(|(_, row)| is_last && totals.is_total(row, is_bare));
        match found.or(at_an_end.map(|&(line, _)| line)) {
            Some(line) => doubt!(Remedy::Totals(line), "line {line} is the sum of other rows, like a row of totals"),
            None => Ok(()),
        }
    }
}

/// Turns the pieces of one chunk into numbers.
struct Parser<'a> {
    form: &'a Form,
    chunk: &'a Chunk,
    /// Where the skipped lines begin, ascending.
    skipped: Vec<usize>,
}

impl<'a> Parser<'a> {
    fn new(form: &'a Form, chunk: &'a Chunk) -> Self {
        Self { form, chunk, skipped: chunk.starts_of(&form.skip) }
    }

    /// The vectors of a piece, one after the other. Where each row begins is noted in `starts`.
    fn parse(&self, piece: Range<usize>, mut starts: Option<&mut Vec<usize>>) -> Result<Vec<f64>, Cause> {
        let Form { shape, used, skip, .. } = self.form;
        let text = &self.chunk.bytes[piece.clone()];
        let mut values = Vec::with_capacity(text.len() / BYTES_A_NUMBER);
        let uses_all = skip.is_empty() && used.iter().copied().eq(0..shape.width());
        let may_be_plain = starts.is_none() && uses_all && !shape.marks.contains(&DecimalMark::Comma);
        if may_be_plain && read_plain(text, shape.separator, shape.width(), &mut values) {
            return Ok(values);
        }
        values.clear();
        self.rows(piece, |start, row, is_skipped| {
            if !is_skipped {
                self.add_vector(start, row, &mut values)?;
                starts.iter_mut().for_each(|starts| starts.push(start));
            }
            Ok(())
        })?;
        Ok(values)
    }

    fn add_vector(&self, start: usize, row: &Row, values: &mut Vec<f64>) -> Result<(), Cause> {
        let Form { shape, names, used, allows_missing, .. } = self.form;
        if row.len() > names.len() {
            let line = self.chunk.line_at(start);
            doubt!(
                Remedy::Skip(line),
                "line {line} has {} cells, but the table has {} columns",
                row.len(),
                names.len()
            );
        }
        for &column in used {
            let cell = row.cell(column);
            match shape.mark(column).number(cell) {
                Some(value) if value.is_finite() => values.push(value),
                number if *allows_missing && (is_missing(cell) || number.is_some_and(f64::is_nan)) => {
                    values.push(f64::NAN)
                }
                _ => return Err(not_a_number(self.chunk.line_at(start), &Form::label(column, &names[column]), cell)),
            }
        }
        Ok(())
    }

    /// Calls `visit` with where each row begins, the row, and whether the form skips it.
    fn rows(
        &self,
        piece: Range<usize>,
        mut visit: impl FnMut(usize, &Row, bool) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let shape = &self.form.shape;
        let text = &self.chunk.bytes[piece.clone()];
        let mut rows = Rows::new(text, shape.separator, shape.width());
        let mut row = Row::default();
        while rows.read(&mut row) {
            if !row.is_empty() && !shape.is_comment(&row, text) {
                let start = piece.start + row.span.start;
                visit(start, &row, self.skipped.binary_search(&start).is_ok())?;
            }
        }
        Ok(())
    }
}

fn not_a_number(line: usize, column: &str, cell: &[u8]) -> Cause {
    let shown: String = String::from_utf8_lossy(cell).chars().take(LETTERS_SHOWN).collect();
    let fault =
        if cell.is_empty() { "is empty".into() } else { format!("holds {shown:?}, which is not a finite number") };
    let remedy = if is_missing(cell) { Remedy::Missing(line) } else { Remedy::Skip(line) };
    Cause::Doubtful(format!("line {line}, {column} {fault}"), remedy)
}

/// The fast path, for text that is nothing but rows of `width` finite numbers. It returns false at anything else.
fn read_plain(mut text: &[u8], separator: u8, width: usize, values: &mut Vec<f64>) -> bool {
    while !text.is_empty() {
        for left in (0..width).rev() {
            let Ok((value, length)) = fast_float2::parse_partial::<f64, _>(text) else { return false };
            text = match &text[length..] {
                _ if !value.is_finite() => return false,
                [mark, rest @ ..] if left > 0 && *mark == separator => rest,
                [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | rest @ [] if left == 0 => rest,
                _ => return false,
            };
            values.push(value);
        }
    }
    true
}
