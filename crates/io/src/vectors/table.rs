//! Text tables as people and spreadsheets save them. Every line below the header is blank, a comment, a vector or an
//! error.

use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::dialect::{Dialect, SAMPLE_ROWS};
use super::text::{Chunk, Text};
use super::top::Top;
use super::totals::{add, is_total};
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
    /// For codebooks and weights: every number counts, and none is doubted.
    pub is_plain: bool,
}

pub(super) struct Table {
    text: Text,
    /// The rows that come next.
    chunk: Chunk,
    parser: Parser,
    pub names: Option<Vec<String>>,
    /// For finding totals: the rows so far, the first and the latest with their lines, and the sums of all.
    rows: usize,
    ends: [(usize, Vec<f64>); 2],
    sums: Vec<f64>,
}

struct Parser {
    dialect: Dialect,
    top: Top,
    columns: Vec<usize>,
    options: TableOptions,
}

impl Table {
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self, Cause> {
        let mut text = Text::open(path)?;
        let mut chunk = text.read()?;
        if chunk.bytes.contains(&0) {
            refuse!("is not text; vectors come from .npy, .fvecs, .bvecs, pictures, or tables saved as CSV");
        }
        let dialect = Dialect::of(&chunk.bytes, options.decimal_comma)?;
        let mut top = Top::of(&chunk, dialect, options)?;
        let columns = match &options.columns {
            Some(wanted) => {
                wanted.iter().map(|wanted| top.chosen_columns(wanted.trim())).collect::<Result<Vec<_>, _>>()?.concat()
            }
            None => top.usual_columns(&chunk, dialect, options.is_plain)?,
        };
        if columns.is_empty() {
            refuse!("has no column of numbers");
        }
        chunk.skip(top.body);
        let is_hollow = |line: &[u8]| {
            line.contains(&dialect.separator)
                && dialect.separator != b' '
                && line.iter().all(|byte| b",;|\t \r".contains(byte))
        };
        if chunk.bytes.split(|&byte| byte == b'\n').take(SAMPLE_ROWS).any(is_hollow) {
            top.notices.push(Notice::new("rows whose cells are all empty are skipped, and get no label"));
        }
        let names = top.header.as_ref().map(|_| columns.iter().map(|&column| top.name(column).into()).collect());
        let sums = vec![0.0; columns.len()];
        Ok(Self {
            text,
            chunk,
            parser: Parser { dialect, top, columns, options: options.clone() },
            names,
            rows: 0,
            ends: Default::default(),
            sums,
        })
    }

    pub fn notices(&self) -> &[Notice] {
        &self.parser.top.notices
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
        let dims = self.sums.len();
        Ok((!values.is_empty()).then(|| Array::from_values(&[values.len() / dims, dims], values)))
    }

    /// Totals are looked for at both ends, and subtotals among the first rows.
    fn look_for_totals(&mut self, pieces: &[Vec<f64>], is_last: bool) -> Result<(), Cause> {
        let Self { parser, chunk, sums, rows, ends, .. } = self;
        let cuts = chunk.cuts();
        let with_lines = |piece: usize| {
            let mut starts = Vec::new();
            let _ = parser.parse(chunk, cuts[piece]..cuts[piece + 1], Some(&mut starts));
            starts.into_iter().zip(pieces[piece].chunks_exact(parser.columns.len()))
        };
        let mut total = None;
        if let Some(piece) = pieces.iter().position(|piece| !piece.is_empty()).filter(|_| *rows == 0) {
            let mut above = vec![0.0; sums.len()];
            for (count, (start, row)) in with_lines(piece).take(SAMPLE_ROWS).enumerate() {
                ends[0] = if count == 0 { (chunk.line_at(start), row.into()) } else { ends[0].clone() };
                total = total.or((count * row.len() > 8
                    && count > 2
                    && row.len() > 1
                    && is_total(row, &above, count.min(4)))
                .then(|| chunk.line_at(start)));
                add(&mut above, row);
            }
        }
        let last = pieces.iter().rposition(|piece| !piece.is_empty()).and_then(|piece| with_lines(piece).next_back());
        last.into_iter().for_each(|(start, row)| ends[1] = (chunk.line_at(start), row.into()));
        pieces.iter().for_each(|piece| add(sums, piece));
        *rows += pieces.iter().map(Vec::len).sum::<usize>() / sums.len();
        // Bare lists such as 1, 2, 3 add up by chance.
        let could_have_one = is_last && (*rows > 4 || parser.top.width > sums.len());
        let is_sum_of_others = |(_, row): &&(usize, Vec<f64>)| {
            is_total(row, &sums.iter().zip(row).map(|(sum, own)| sum - own).collect::<Vec<_>>(), *rows - 1)
        };
        match total.or(ends.iter().filter(|_| could_have_one && *rows > 0).find(is_sum_of_others).map(|end| end.0)) {
            Some(line) if !parser.options.no_totals && !parser.options.is_plain => {
                doubt!(Remedy::Totals(line), "line {line} is the sum of other rows, like a row of totals")
            }
            _ => Ok(()),
        }
    }
}

impl Parser {
    /// Notes in `starts` where each row begins.
    fn parse(
        &self,
        chunk: &Chunk,
        piece: Range<usize>,
        mut starts: Option<&mut Vec<usize>>,
    ) -> Result<Vec<f64>, Cause> {
        let Self { dialect, top, columns, options } = self;
        let mut text = &chunk.bytes[piece.clone()];
        let mut values = Vec::with_capacity(text.len() / 6);
        let is_simple = starts.is_none() && options.skip.is_empty() && columns.iter().copied().eq(0..top.width);
        if is_simple && dialect.read_plain(text, top.width, &mut values) {
            return Ok(values);
        }
        values.clear();
        let skipped: Vec<usize> = options.skip.iter().filter_map(|&line| chunk.start_of(line)).collect();
        let mut cells = Vec::new();
        while !text.is_empty() {
            let start = piece.end - text.len();
            let line = || chunk.line_at(start);
            text = dialect.split(text, top.width, &mut cells);
            if cells.is_empty() || top.is_comment(&cells, *dialect) || skipped.contains(&start) {
                continue;
            }
            if cells.len() > top.most_cells() {
                doubt!(
                    Remedy::Skip(line()),
                    "line {} has {} cells, but the table has {} columns",
                    line(),
                    cells.len(),
                    top.most_cells()
                );
            }
            for &column in columns {
                let cell = cells.get(column).copied().unwrap_or_default();
                let shown = || String::from_utf8_lossy(cell).chars().take(40).collect::<String>();
                match dialect.number(cell) {
                    Some(value) if value.is_finite() => values.push(value),
                    _ if cell.is_empty() => {
                        doubt!(Remedy::Skip(line()), "line {}, {} is empty", line(), top.label(column))
                    }
                    _ => doubt!(
                        Remedy::Skip(line()),
                        "line {}, {} holds {:?}, which is not a finite number",
                        line(),
                        top.label(column),
                        shown()
                    ),
                }
            }
            starts.iter_mut().for_each(|starts| starts.push(start));
        }
        Ok(values)
    }
}
