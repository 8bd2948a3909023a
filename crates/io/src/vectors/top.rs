//! What a table's first lines say: the shape of its rows, its header, and which columns hold the vectors.

use super::dialect::{Dialect, sample_rows};
use super::table::TableOptions;
use super::text::Chunk;
use crate::error::{doubt, refuse};
use crate::{Cause, Notice, Remedy};

/// So many rows that count up by one, or of which only the first rises, are no accident.
const MANY_ROWS: usize = 20;

pub(super) struct Top {
    /// The usual number of cells, and the columns in which most are numbers.
    pub width: usize,
    numeric: Vec<usize>,
    pub header: Option<Vec<String>>,
    /// Where the rows begin.
    pub body: usize,
    pub notices: Vec<Notice>,
}

impl Top {
    pub fn of(chunk: &Chunk, dialect: Dialect, options: &TableOptions) -> Result<Self, Cause> {
        let sample = sample_rows(&chunk.bytes, dialect.separator);
        let mut widths: Vec<usize> = sample.iter().map(Vec::len).collect();
        widths.sort_unstable();
        let Some(&width) = widths.get(widths.len() / 2) else { refuse!("holds no numbers") };
        let is_numeric = |&column: &usize| {
            let filled = || sample.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.is_empty());
            filled().next().is_some()
                && 2 * filled().filter_map(|cell| dialect.number(cell)).count() >= filled().count()
        };
        let mut top = Self {
            width,
            numeric: (0..width).filter(is_numeric).collect(),
            header: None,
            body: 0,
            notices: Vec::new(),
        };
        top.find_header(chunk, dialect, options)?;
        let is_one_column = |row: &Vec<&[u8]>| row.len() <= 2 && !row.concat().contains(&b'.');
        match &mut top.header {
            Some(names)
                if names.len() == 1
                    && dialect.separator == b','
                    && options.decimal_comma.is_none()
                    && sample.iter().all(is_one_column)
                    && width == 2 =>
            {
                doubt!(Remedy::Decimal, "could be one column with decimal commas, or two columns")
            }
            // R leaves out the name of its column of row names.
            Some(names) if names.len() + 1 == width => names.insert(0, String::new()),
            _ => {}
        }
        Ok(top)
    }

    /// Whether a line is a comment: it starts with `#`, and could not be a row or the header of one.
    pub fn is_comment(&self, cells: &[&[u8]], dialect: Dialect) -> bool {
        // Between blanks, any comment that mentions a number would look like a short row.
        let may_be_short = dialect.separator != b' ';
        let has_number =
            || self.numeric.iter().any(|&column| cells.get(column).and_then(|cell| dialect.number(cell)).is_some());
        let is_row = || (cells.len() == self.width || (may_be_short && cells.len() < self.width)) && has_number();
        cells[0].starts_with(b"#")
            && !is_row()
            && (cells[0] != b"#" || cells.len() != self.width.max(2) || dialect.separator == b' ')
    }

    /// Above the first whole row of numbers, the header is the first line that names the columns. Lines before it are
    /// the title.
    fn find_header(&mut self, chunk: &Chunk, dialect: Dialect, options: &TableOptions) -> Result<(), Cause> {
        let numbers = |cells: &[&[u8]]| -> Vec<f64> {
            self.numeric.iter().filter_map(|&column| dialect.number(cells.get(column)?)).collect()
        };
        let is_whole = |cells: &[&[u8]]| cells.len() >= self.width && numbers(cells).len() == self.numeric.len();
        // Each line's start, end and cells.
        let mut above = Vec::new();
        let mut rest = &chunk.bytes[..];
        let first = loop {
            let start = chunk.bytes.len() - rest.len();
            let mut cells = Vec::new();
            if rest.is_empty() {
                refuse!("holds no whole row of numbers");
            }
            rest = dialect.split(rest, self.width, &mut cells);
            let line = (start, chunk.bytes.len() - rest.len(), cells);
            match &line.2[..] {
                [] => {}
                cells
                    if self.is_comment(cells, dialect)
                        || options.skip.iter().any(|&skipped| skipped == chunk.line_at(start)) => {}
                cells if is_whole(cells) && (cells.len() == self.width || !above.is_empty()) => break line,
                _ => above.push(line),
            }
        };
        let is_names = |cells: &[&[u8]]| {
            let named = self.numeric.iter().filter(|&&column| cells.get(column).is_some_and(|cell| !cell.is_empty()));
            numbers(cells).is_empty() && cells.len() + 1 >= self.width && 2 * named.count() >= self.numeric.len()
        };
        // A title that is short, or that stands apart, gives way to a header below it.
        let stands_apart = |end: usize| {
            above.iter().any(|line| line.0 >= end)
                && chunk.bytes[end..].starts_with(&chunk.bytes[end - 1..end]) | chunk.bytes[end..].starts_with(b"\r\n")
        };
        let named = above.iter().filter(|line| is_names(&line.2) && options.header != Some(false));
        let named = named.min_by_key(|line| (line.2.len() < self.width, stands_apart(line.1)));
        let doubtful = above
            .iter()
            .chain([&first])
            .find(|line| line.2.len() >= self.width && (named.is_none() || line.0 < first.0));
        let counts_up = |cells: &[&[u8]]| {
            cells
                .iter()
                .skip_while(|cell| cell.is_empty())
                .zip(0..)
                .all(|(cell, number)| *cell == number.to_string().as_bytes())
        };
        let below: Vec<Vec<f64>> =
            sample_rows(&chunk.bytes[first.1..], dialect.separator).iter().map(|row| numbers(row)).collect();
        let header = match (named, doubtful, options.header) {
            (Some(line), ..) | (None, Some(line), Some(true)) => Some(line),
            (None, Some(line), None)
                if !options.is_plain
                    && counts_up(&line.2)
                    && line.2.len() > 1
                    && (line.2[0].is_empty() || has_fractions(&below)) =>
            {
                self.notices.push(
                    Notice::new("its first row counts the columns, as pandas names them, so it is the header")
                        .with(Remedy::Header),
                );
                Some(line)
            }
            (None, Some(line), None)
                if line.0 < first.0 || (!options.is_plain && is_like_names(&numbers(&line.2), &below)) =>
            {
                doubt!(Remedy::Header, "line {} could be a header or a vector", chunk.line_at(line.0))
            }
            _ => None,
        };
        // Word vectors may begin with their number and their length.
        let is_sizes = |cells: &[&[u8]]| {
            cells.len() == 2
                && dialect.number(cells[1]) == Some(self.numeric.len() as f64)
                && self.numeric.len() < self.width
        };
        let first_row = above
            .iter()
            .find(|line| !is_sizes(&line.2) && (line.2.len() >= self.width || !numbers(&line.2).is_empty()));
        self.body = header.map_or(first_row.unwrap_or(&first).0, |line| line.1);
        self.header =
            header.map(|line| line.2.iter().map(|cell| String::from_utf8_lossy(cell).replace("\"\"", "\"")).collect());
        Ok(())
    }

    pub fn name(&self, column: usize) -> &str {
        self.header.as_ref().and_then(|header| header.get(column)).map_or("", String::as_str)
    }

    /// A column's number from 1, with its name if it has one.
    pub fn label(&self, column: usize) -> String {
        if self.name(column).is_empty() {
            format!("column {}", column + 1)
        } else {
            format!("column {} ({:?})", column + 1, self.name(column))
        }
    }

    /// The most cells that a row may have.
    pub fn most_cells(&self) -> usize {
        self.width.max(self.header.as_ref().map_or(0, Vec::len))
    }

    /// The columns that hold numbers, but for those that only tell rows apart.
    pub fn usual_columns(&mut self, chunk: &Chunk, dialect: Dialect, is_plain: bool) -> Result<Vec<usize>, Cause> {
        let first_named = (0..self.width).find(|&column| !self.name(column).is_empty()).unwrap_or(0);
        let mut columns = Vec::new();
        for column in 0..self.most_cells() {
            let name = self.name(column).to_lowercase();
            let is_identifier = ["id", "fid", "objectid", "unnamed: 0"].contains(&name.as_str())
                || name.ends_with("_id")
                || name.ends_with(" id");
            let reason = match column {
                _ if column >= self.width => "is empty at the top",
                _ if !self.numeric.contains(&column) => "holds text",
                _ if column < first_named => "has no name, like a row index",
                _ if is_identifier && self.width > 1 && !is_plain => "is named like an identifier",
                _ => {
                    columns.push(column);
                    continue;
                }
            };
            self.notices.push(Notice::new(format!("{} {reason}, and is left out", self.label(column))));
        }
        let rows = sample_rows(&chunk.bytes[self.body..], dialect.separator);
        let value = |row: usize, column: usize| dialect.number(rows[row].get(column)?);
        let counts_rows = |&&column: &&usize| {
            (1..rows.len())
                .all(|row| value(row - 1, column).is_some_and(|before| value(row, column) == Some(before + 1.0)))
        };
        match columns.iter().find(counts_rows).filter(|_| columns.len() > 1 && rows.len() >= MANY_ROWS && !is_plain) {
            Some(&column) => doubt!(Remedy::Columns, "{} counts up like a row number", self.label(column)),
            None => Ok(columns),
        }
    }

    /// Columns by name, by number from 1, or as ranges.
    pub fn chosen_columns(&self, wanted: &str) -> Result<Vec<usize>, Cause> {
        let all = || 0..self.most_cells();
        let named =
            |same: fn(&str, &str) -> bool| all().filter(|&column| same(self.name(column), wanted)).collect::<Vec<_>>();
        let (from, to) = wanted.split_once('-').unwrap_or((wanted, wanted));
        match (
            from.parse().ok().zip(to.parse().ok()),
            &named(|a, b| a == b)[..],
            &named(|a, b| a.to_lowercase() == b.to_lowercase())[..],
        ) {
            (Some((from @ 1.., to)), ..) if from <= to && to <= all().end => Ok((from - 1..to).collect()),
            (_, &[column], _) | (_, [], &[column]) => Ok(vec![column]),
            (_, [], []) => refuse!(
                "has no column {wanted:?}; its {} columns are {:?}",
                all().end,
                all().take(20).map(|column| self.name(column)).collect::<Vec<_>>()
            ),
            _ => refuse!("has several columns named {wanted:?}; choose one by its number"),
        }
    }
}

fn has_fractions(rows: &[Vec<f64>]) -> bool {
    rows.iter().flatten().any(|value| value.fract() != 0.0)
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
    let is_no_chance = below.len() >= MANY_ROWS || first.len() > 4;
    rises(first)
        && (first.len() > 1 || first == [0.0])
        && (is_alone_in(&is_whole) || is_alone_in(&is_even) || (is_no_chance && is_alone_in(&rises)))
}
