//! The top of a table: its title, its header, and where its rows begin.

use vqseg_io::table::{BLANKS, Row, RowShape, Rows, Text, is_missing};
use vqseg_io::{Cause, Notice, Remedy};

use super::options::TableOptions;
use super::sample::{MANY_ROWS, sample_rows};

#[derive(Default)]
pub(super) struct Top {
    pub names: Option<Vec<String>>,
    /// The header's row, unless the names come from a comment.
    pub header: Option<Row>,
    /// Where the rows begin.
    pub body: usize,
    pub notice: Option<Notice>,
}

/// The lines down to the first whole row of numbers.
struct FirstLines {
    /// The lines before that row, but for comments.
    above: Vec<Row>,
    last_comment: Option<Row>,
    first: Row,
}

impl Top {
    /// The header is the line of names above the first row of numbers. The lines before it are the title.
    pub fn of(text: &Text, shape: &RowShape, options: &TableOptions) -> Result<Self, Cause> {
        let FirstLines { above, last_comment, first } = FirstLines::of(text, shape, options)?;
        let headed_by = |row: &Row| Self {
            names: Some(names_in(row, shape)),
            header: Some(row.clone()),
            body: after_line_break(text.head(), row),
            notice: None,
        };
        // A title that is short, that is a sentence among blanks, or that stands apart, gives way to a header below it.
        let signs_of_title = |&(index, row): &(usize, &Row)| {
            let stands_apart = |next: &Row| next.span.start > after_line_break(text.head(), row);
            (
                row.len() < shape.width(),
                row.len() > shape.width() && shape.separator == BLANKS,
                above.get(index + 1).is_some_and(|next| stands_apart(next) || row.cell(0).starts_with(b"#")),
            )
        };
        let named = above.iter().enumerate().filter(|(_, row)| could_be_names(row, shape)).min_by_key(signs_of_title);
        if let Some((_, row)) = named.filter(|_| options.header != Some(false)) {
            return Ok(headed_by(row));
        }

        let rows = sample_rows(&text.head()[first.span.end..], shape.separator);
        let below: Vec<Vec<f64>> = rows.iter().map(|row| shape.numbers(row)).collect();
        let row = above.iter().find(|row| row.len() >= shape.width()).unwrap_or(&first);
        let is_doubtful =
            row.span.start < first.span.start || (!options.is_plain && is_like_names(&shape.numbers(row), &below));
        // NumPy writes its header as a comment.
        let commented = last_comment.map(|row| names_in(&row, shape)).filter(|names| names.len() == shape.width());
        let wants_names = options.header == Some(true) || (options.header.is_none() && options.columns.is_some());
        let body = above.iter().find(|row| is_no_title(row, shape)).unwrap_or(&first).span.start;
        match options.header {
            _ if wants_names && !is_doubtful && commented.is_some() => {
                Ok(Self { names: commented, body, ..Self::default() })
            }
            Some(true) => Ok(headed_by(row)),
            None if !options.is_plain && are_from_pandas(row, &below) => {
                let text = "its first row counts the columns, as pandas names them, so it is the header";
                Ok(Self { notice: Some(Notice::new(text).with(Remedy::Header)), ..headed_by(row) })
            }
            None if is_doubtful => {
                let message = format!("line {} could be a header or a vector", text.line_at(row.span.start));
                Err(Cause::Doubtful(message, Remedy::Header))
            }
            _ => Ok(Self { body, ..Self::default() }),
        }
    }
}

impl FirstLines {
    fn of(text: &Text, shape: &RowShape, options: &TableOptions) -> Result<Self, Cause> {
        let skipped = text.starts_of(&options.skip);
        let rows = Rows::new(text.head(), shape.separator, shape.width());
        let mut above = Vec::new();
        let mut last_comment = None;
        for row in rows.filter(|row| !row.is_empty() && skipped.binary_search(&row.span.start).is_err()) {
            let has_room = row.len() == shape.width() || (row.len() > shape.width() && !above.is_empty());
            if shape.is_comment(&row, text.head()) {
                last_comment = Some(row);
            } else if has_room && shape.numbers(&row).len() == shape.numeric.len() {
                return Ok(Self { above, last_comment, first: row });
            } else {
                above.push(row);
            }
        }
        Err(Cause::Unsuitable("holds no whole row of numbers".into()))
    }
}

/// Where the line after a row begins.
fn after_line_break(text: &[u8], row: &Row) -> usize {
    let length = if text[row.span.end..].starts_with(b"\r\n") { 2 } else { 1 };
    text.len().min(row.span.end + length)
}

/// Whether a line has names for most of the numeric columns. R leaves out that of its row names.
fn could_be_names(row: &Row, shape: &RowShape) -> bool {
    let named = shape.numeric.iter().filter(|&&column| !is_missing(row.cell(column))).count();
    shape.numbers(row).is_empty() && row.len() + 1 >= shape.width() && 2 * named >= shape.numeric.len()
}

/// Whether a line of a table without a header is one of its rows, sound or not.
fn is_no_title(row: &Row, shape: &RowShape) -> bool {
    // Word vectors may begin with their number and their length.
    let tells_length = row.len() == 2 && shape.mark(1).number(row.cell(1)) == Some(shape.numeric.len() as f64);
    let is_sizes = tells_length && shape.numeric.len() < shape.width();
    (row.len() >= shape.width() || !shape.numbers(row).is_empty()) && !is_sizes
}

fn names_in(row: &Row, shape: &RowShape) -> Vec<String> {
    let mut names: Vec<String> = row.cells().map(|cell| String::from_utf8_lossy(cell).into()).collect();
    match names[0].strip_prefix("# ") {
        Some(name) => names[0] = name.into(),
        None if names[0] == "#" && shape.separator == BLANKS => _ = names.remove(0),
        None if names.len() + 1 == shape.width() && !names[0].starts_with('#') => names.insert(0, String::new()),
        None => {}
    }
    names
}

/// Whether a row is 0, 1, 2 and so on, above an index or above fractions.
fn are_from_pandas(row: &Row, below: &[Vec<f64>]) -> bool {
    let mut names = row.cells().skip_while(|cell| cell.is_empty()).zip(0..);
    let has_fractions = below.iter().flatten().any(|value| value.fract() != 0.0);
    row.len() > 1
        && names.all(|(cell, number)| cell == number.to_string().as_bytes())
        && (row.cell(0).is_empty() || has_fractions)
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
