//! The top of a table: its title, its header, and where its rows begin.

use super::dialect::{BLANKS, Dialect, sample_rows};
use super::table::TableOptions;
use super::text::Chunk;
use crate::error::{doubt, refuse};
use crate::{Cause, Notice, Remedy};

/// What holds for so many rows but not for the first, or for all of so many, is no accident.
pub(super) const MANY_ROWS: usize = 20;
/// How programs spell a missing value, in lower case. A line of nothing else is a row, and not a header.
const MISSING: [&str; 9] = ["na", "n/a", "#n/a", "null", "none", "?", "-", "#div/0!", "#value!"];

/// Whether a cell is empty, or spells a missing value.
pub(super) fn is_missing(cell: &[u8]) -> bool {
    cell.is_empty() || MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing.as_bytes()))
}

/// What most rows of a table look like.
pub(super) struct RowShape {
    pub dialect: Dialect,
    /// The number of cells.
    pub width: usize,
    /// The columns that hold numbers, ascending.
    pub numeric: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Top {
    pub names: Option<Vec<String>>,
    /// The header's cells, as they stand in the file.
    pub cells: Vec<Vec<u8>>,
    /// Where the rows begin.
    pub body: usize,
    pub notice: Option<Notice>,
}

struct Line<'a> {
    start: usize,
    end: usize,
    cells: Vec<&'a [u8]>,
}

impl RowShape {
    pub fn of(sample: &[u8], dialect: Dialect) -> Result<Self, Cause> {
        let rows = sample_rows(sample, dialect.separator);
        let mut widths: Vec<usize> = rows.iter().map(Vec::len).collect();
        widths.sort_unstable();
        let Some(&width) = widths.get(widths.len() / 2) else { refuse!("holds no numbers") };
        let is_numeric = |&column: &usize| {
            let filled = || rows.iter().filter_map(|row| row.get(column)).filter(|cell| !is_missing(cell));
            2 * filled().filter_map(|cell| dialect.number(cell)).count() >= filled().count().max(1)
        };
        Ok(Self { dialect, width, numeric: (0..width).filter(is_numeric).collect() })
    }

    fn numbers(&self, cells: &[&[u8]]) -> Vec<f64> {
        self.numeric.iter().filter_map(|&column| self.dialect.number(cells.get(column)?)).collect()
    }

    /// A line that starts with `#` is a comment, unless it could be a row, such as `#N/A,#N/A` or a word's vector.
    pub fn is_comment(&self, line: &[u8], cells: &[&[u8]]) -> bool {
        if !cells[0].starts_with(b"#") {
            return false;
        }
        let is_prose = line.starts_with(b"# ") && self.numbers(cells).is_empty();
        let has_all_cells = match self.dialect.separator {
            BLANKS => cells.len() == self.width,
            separator => cells.len() <= self.width && line.split(|&byte| byte == separator).count() >= self.width,
        };
        !line.starts_with(b"\"") && (is_prose || !has_all_cells)
    }

    /// Whether a line has names for most of the numeric columns. R leaves out that of its row names.
    fn could_be_names(&self, cells: &[&[u8]]) -> bool {
        let is_name = |cell: &&[u8]| !is_missing(cell);
        let named = self.numeric.iter().filter(|&&column| cells.get(column).is_some_and(is_name)).count();
        self.numbers(cells).is_empty() && cells.len() + 1 >= self.width && 2 * named >= self.numeric.len()
    }

    /// The lines above the first whole row of numbers, the last comment among them, and that row.
    fn first_lines<'a>(
        &self,
        chunk: &'a Chunk,
        skipped: &[usize],
    ) -> Result<(Vec<Line<'a>>, Option<Line<'a>>, Line<'a>), Cause> {
        let mut above = Vec::new();
        let mut comment = None;
        let mut start = 0;
        while start < chunk.bytes.len() {
            let mut cells = Vec::new();
            let end = chunk.bytes.len() - self.dialect.split(&chunk.bytes[start..], self.width, &mut cells).len();
            let line = Line { start, end, cells };
            let has_room = line.cells.len() == self.width || (line.cells.len() > self.width && !above.is_empty());
            match &line.cells[..] {
                cells if cells.is_empty() || skipped.iter().any(|&skipped| skipped == chunk.line_at(start)) => {}
                cells if self.is_comment(&chunk.bytes[start..end], cells) => comment = Some(line),
                cells if has_room && self.numbers(cells).len() == self.numeric.len() => {
                    return Ok((above, comment, line));
                }
                _ => above.push(line),
            }
            start = end;
        }
        refuse!("holds no whole row of numbers")
    }

    /// The header is the line of names above the first row of numbers. The lines before it are the title.
    pub fn top(&self, chunk: &Chunk, options: &TableOptions) -> Result<Top, Cause> {
        let (above, comment, first) = self.first_lines(chunk, &options.skip)?;
        let headed_by = |line: &Line| Top {
            names: Some(self.names(&line.cells)),
            cells: line.cells.iter().map(|cell| cell.to_vec()).collect(),
            body: line.end,
            notice: None,
        };
        // A title that is short, that is a sentence among blanks, or that stands apart, gives way to a header below it.
        let is_title = |line: &&Line| {
            let next = above.iter().find(|next| next.start >= line.end);
            (
                line.cells.len() < self.width,
                line.cells.len() > self.width && self.dialect.separator == BLANKS,
                next.is_some_and(|next| next.start > line.end || line.cells[0].starts_with(b"#")),
            )
        };
        let named = above.iter().filter(|line| self.could_be_names(&line.cells)).min_by_key(is_title);
        if let Some(line) = named.filter(|_| options.header != Some(false)) {
            return Ok(headed_by(line));
        }

        let rows = sample_rows(&chunk.bytes[first.end..], self.dialect.separator);
        let below: Vec<Vec<f64>> = rows.iter().map(|row| self.numbers(row)).collect();
        let line = above.iter().find(|line| line.cells.len() >= self.width).unwrap_or(&first);
        let is_doubtful =
            line.start < first.start || (!options.is_plain && is_like_names(&self.numbers(&line.cells), &below));
        // NumPy writes its header as a comment.
        let commented = comment.map(|comment| self.names(&comment.cells)).filter(|names| names.len() == self.width);
        let wants_names = options.header == Some(true) || (options.header.is_none() && options.columns.is_some());
        match options.header {
            _ if wants_names && !is_doubtful && commented.is_some() => {
                Ok(Top { names: commented, body: self.first_row(&above, &first), ..Top::default() })
            }
            Some(true) => Ok(headed_by(line)),
            None if !options.is_plain && are_from_pandas(&line.cells, &below) => {
                let text = "its first row counts the columns, as pandas names them, so it is the header";
                Ok(Top { notice: Some(Notice::new(text).with(Remedy::Header)), ..headed_by(line) })
            }
            None if is_doubtful => {
                doubt!(Remedy::Header, "line {} could be a header or a vector", chunk.line_at(line.start))
            }
            _ => Ok(Top { names: None, body: self.first_row(&above, &first), ..Top::default() }),
        }
    }

    /// Where the rows of a table without a header begin: at the first line that is not plainly a title.
    fn first_row(&self, above: &[Line], first: &Line) -> usize {
        // Word vectors may begin with their number and their length.
        let is_sizes = |cells: &[&[u8]]| {
            let length = Some(self.numeric.len() as f64);
            cells.len() == 2 && self.dialect.number(cells[1]) == length && self.numeric.len() < self.width
        };
        let is_row = |cells: &[&[u8]]| cells.len() >= self.width || !self.numbers(cells).is_empty();
        above.iter().find(|line| is_row(&line.cells) && !is_sizes(&line.cells)).unwrap_or(first).start
    }

    fn names(&self, cells: &[&[u8]]) -> Vec<String> {
        let mut names: Vec<String> =
            cells.iter().map(|cell| String::from_utf8_lossy(cell).replace("\"\"", "\"")).collect();
        match names[0].strip_prefix("# ") {
            Some(name) => names[0] = name.into(),
            None if names[0] == "#" && self.dialect.separator == BLANKS => _ = names.remove(0),
            None if names.len() + 1 == self.width && !names[0].starts_with('#') => names.insert(0, String::new()),
            None => {}
        }
        names
    }
}

/// Whether a row is 0, 1, 2 and so on, above an index or above fractions.
fn are_from_pandas(cells: &[&[u8]], below: &[Vec<f64>]) -> bool {
    let mut names = cells.iter().skip_while(|cell| cell.is_empty()).zip(0..);
    let has_fractions = below.iter().flatten().any(|value| value.fract() != 0.0);
    cells.len() > 1
        && names.all(|(cell, number)| *cell == number.to_string().as_bytes())
        && (cells[0].is_empty() || has_fractions)
}

/// Whether the first row rises from left to right, as years and wavelengths do, in a way that the others do not.
fn is_like_names(first: &[f64], below: &[Vec<f64>]) -> bool {
    let rises = |row: &[f64]| row.is_sorted_by(|a, b| a < b);
    let is_even =
        |row: &[f64]| row.windows(2).all(|pair| pair[1] - pair[0] == if row.len() > 2 { row[1] - row[0] } else { 1.0 });
    let is_whole = |row: &[f64]| row.iter().all(|value| value.fract() == 0.0);
    let is_alone_in = |test: &dyn Fn(&[f64]) -> bool| {
        test(first) && MANY_ROWS * below.iter().filter(|row| test(row)).count() < below.len()
    };
    // Five numbers rise by chance less than once in a hundred times.
    let is_no_chance = below.len() >= MANY_ROWS || first.len() >= 5;
    rises(first)
        && (first.len() > 1 || first == [0.0])
        && (is_alone_in(&is_whole) || is_alone_in(&is_even) || (is_no_chance && is_alone_in(&rises)))
}
