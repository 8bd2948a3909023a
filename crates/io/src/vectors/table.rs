//! Text tables as people and spreadsheets save them.

use std::ops::Range;
use std::path::Path;

use ndarray::ArrayD;
use rayon::prelude::*;

use super::columns::{choose_columns, numeric_columns};
use super::dialect::Dialect;
use super::header::Top;
use super::text::{Chunk, Text};
use crate::error::refuse;
use crate::{Array, Cause, memory};

/// How many bytes decide the dialect.
const SAMPLE: usize = 1 << 20;

/// How to read a text table.
#[derive(Debug, Clone, Default)]
pub struct TableOptions {
    /// Columns by name, by number from 1, or as ranges such as `2-5`. Default: all that hold numbers.
    pub columns: Option<Vec<String>>,
    /// Whether decimals follow a comma. Default: as the numbers show.
    pub decimal_comma: Option<bool>,
    /// Whether a first row that holds numbers is the header. Default: no, unless it looks like one.
    pub header: Option<bool>,
}

pub(super) struct Table {
    text: Text,
    /// The rows that come next.
    chunk: Chunk,
    parser: Parser,
    pub names: Option<Vec<String>>,
    pub notices: Vec<String>,
}

struct Parser {
    dialect: Dialect,
    /// The most cells in a row.
    width: usize,
    columns: Vec<usize>,
}

impl Table {
    pub fn open(path: &Path, options: &TableOptions) -> Result<Self, Cause> {
        let (mut text, mut chunk) = (Text::open(path)?, Chunk::default());
        text.read(&mut chunk)?;
        if chunk.bytes.iter().take(4096).any(|&byte| byte == 0) {
            refuse!("is not text; vectors come from .npy, .fvecs, .bvecs, pictures, or tables saved as CSV");
        }
        let dialect = Dialect::of(&chunk.bytes[..chunk.bytes.len().min(SAMPLE)], options.decimal_comma)?;
        let top = Top::of(&chunk, dialect, options.header)?;
        chunk.skip(top.body[0].offset);

        let (header, width) = (top.header.as_ref(), top.width());
        let name = |column: usize| header.and_then(|header| header.get(column)).cloned().unwrap_or_default();
        let mut notices = Vec::new();
        let columns = match &options.columns {
            Some(wanted) => choose_columns(wanted, &(0..width).map(name).collect::<Vec<_>>())?,
            None => numeric_columns(&top.body, width, header, &mut notices)?,
        };
        if columns.is_empty() {
            refuse!("has no column of numbers");
        }
        let is_hollow = |line: &[u8]| {
            line.len() + 2 > width && !line.trim_ascii().is_empty() && line.iter().all(|byte| b",; \r".contains(byte))
        };
        if chunk.bytes[..chunk.bytes.len().min(SAMPLE)].split(|&byte| byte == b'\n').any(is_hollow) {
            notices.push("rows whose cells are all empty are skipped, and get no label".into());
        }
        let names = header.map(|_| columns.iter().copied().map(name).collect());
        Ok(Self { text, chunk, parser: Parser { dialect, width, columns }, names, notices })
    }

    /// At least `wanted` values, if there are that many, or `None` at the end.
    pub fn read<'a>(&mut self, wanted: usize) -> Result<Option<Array<'a>>, Cause> {
        let (mut values, mut next) = (Vec::new(), Chunk::default());
        let (mut pieces, mut count) = (Vec::new(), 0);
        while count < wanted && !self.chunk.bytes.is_empty() {
            let parse = |cut: &[usize]| self.parser.parse(&self.chunk, cut[0]..cut[1]);
            let parse_all = || self.chunk.cuts().par_windows(2).with_max_len(1).map(parse).collect::<Vec<_>>();
            // While this chunk is parsed, one thread stores the last and reads the next.
            let (moved_on, parsed) =
                rayon::join(|| append(&mut values, pieces).and_then(|()| self.text.read(&mut next)), parse_all);
            pieces = parsed.into_iter().collect::<Result<_, _>>()?;
            count += pieces.iter().map(Vec::len).sum::<usize>();
            moved_on?;
            std::mem::swap(&mut self.chunk, &mut next);
        }
        append(&mut values, pieces)?;
        let dims = self.parser.columns.len();
        let array = ArrayD::from_shape_vec(vec![values.len() / dims, dims], values).map_err(Cause::damaged)?;
        Ok((!array.is_empty()).then(|| array.into()))
    }
}

fn append(values: &mut Vec<f64>, pieces: Vec<Vec<f64>>) -> Result<(), Cause> {
    for piece in pieces {
        if values.len() + piece.len() > values.capacity() {
            memory::ensure(8 * values.len() as u64, "; `assign` reads a table in batches")?;
        }
        values.extend(piece);
    }
    Ok(())
}

impl Parser {
    fn parse(&self, chunk: &Chunk, piece: Range<usize>) -> Result<Vec<f64>, Cause> {
        let text = &chunk.bytes[piece.clone()];
        let mut values = Vec::with_capacity(text.len() / 6);
        if self.columns.iter().copied().eq(0..self.width) && self.dialect.read_plain(text, self.width, &mut values) {
            return Ok(values);
        }
        values.clear();
        self.dialect.for_each_row(text, |offset, cells| {
            let line = || chunk.line_at(piece.start + offset);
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
