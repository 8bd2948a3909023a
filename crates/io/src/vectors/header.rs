//! Where a table's title and header end, and its vectors begin.

use super::dialect::Dialect;
use super::text::Chunk;
use crate::Cause;
use crate::error::refuse;

/// How many rows decide what the table holds.
const SAMPLE_ROWS: usize = 200;

/// A row near the start of the file.
pub(super) struct Row {
    pub offset: usize,
    pub cells: Vec<String>,
    pub numbers: Vec<Option<f64>>,
}

/// The start of a table, less its title.
pub(super) struct Top {
    pub header: Option<Vec<String>>,
    /// Never empty.
    pub body: Vec<Row>,
}

impl Top {
    /// `has_header` settles whether a row that holds numbers is the header.
    pub fn of(chunk: &Chunk, dialect: Dialect, has_header: Option<bool>) -> Result<Self, Cause> {
        let mut rows = first_rows(chunk, dialect);
        let Some(first) = first_of_numbers(&rows) else { refuse!("holds no numbers") };
        let mut body = rows.split_off(first);
        let above = rows.pop();
        let doubt = |row: &Row, doubt: &str| {
            let shown: String = row.cells.join(" ").chars().take(60).collect();
            Err(Cause::Ambiguous(format!("line {} ({shown:?}) {doubt}", chunk.line_at(row.offset))))
        };
        if let Some(row) = above {
            if dialect.splits_at_commas()
                && row.cells.len() == 1
                && body[0].count() == 2
                && body.iter().all(Row::could_be_one_number)
            {
                let message = "could be one column with decimal commas, or two columns; pass --decimal comma, or name both columns";
                return Err(Cause::Ambiguous(message.into()));
            }
            // pandas names its columns 0, 1, 2 and so on, after a nameless index if there is one.
            let is_named = has_header == Some(true) || (row.cells[0].is_empty() && counts_up(&row.cells[1..]));
            let is_like_data =
                row.count() > 0 && (row.cells.len() == body[0].cells.len() || row.count() == row.cells.len());
            if row.cells.len() >= body[0].cells.len() && (is_named || !is_like_data) {
                return Ok(Self { header: Some(row.cells), body });
            }
            // R leaves out the name of its column of row names.
            let lacks_one_name = row.count() == 0 && row.cells.len() > 1 && row.cells.len() + 1 == body[0].cells.len();
            if lacks_one_name && numbers_rows(&body) {
                return Ok(Self { header: Some([vec![String::new()], row.cells].concat()), body });
            }
            if is_like_data {
                let is_header = |above: &mut Row| above.count() == 0 && above.cells.len() >= body[0].cells.len();
                let Some(header) = rows.pop_if(is_header) else {
                    return doubt(
                        &row,
                        "is not a whole row of numbers; mend it or, if it is the header, pass --header yes",
                    );
                };
                body.insert(0, row);
                return Ok(Self { header: Some(header.cells), body });
            }
        }
        let has_fractions = body[1..].iter().any(Row::has_fraction);
        let is_header = match has_header {
            Some(is_header) => is_header,
            None if body[0].count() > 1 && counts_up(&body[0].cells) && has_fractions => true,
            None if looks_like_names(&body[0], &body[1..]) => {
                return doubt(&body[0], "could be a header or a vector; pass --header yes or --header no");
            }
            None => false,
        };
        let header = is_header.then(|| body.remove(0).cells);
        if body.is_empty() { refuse!("holds no numbers below its header") } else { Ok(Self { header, body }) }
    }

    /// The most cells that a row may have.
    pub fn width(&self) -> usize {
        let usual = median(self.body.iter().map(|row| row.cells.len()).collect());
        usual.max(self.header.as_ref().map(Vec::len)).unwrap_or(0)
    }
}

impl Row {
    fn values(&self) -> impl Iterator<Item = f64> {
        self.numbers.iter().flatten().copied()
    }

    fn count(&self) -> usize {
        self.values().count()
    }

    fn has_fraction(&self) -> bool {
        self.cells.iter().any(|cell| cell.contains(['.', ',', 'e']))
    }

    fn could_be_one_number(&self) -> bool {
        self.cells.len() <= 2 && self.cells.iter().all(|cell| !cell.contains('.'))
    }

    /// The differences between its numbers, if they only rise or only fall.
    fn steps(&self) -> Option<Vec<f64>> {
        let steps: Vec<f64> = self.values().zip(self.values().skip(1)).map(|(from, to)| to - from).collect();
        let first = *steps.first()?;
        steps.iter().all(|step| step * first > 0.0).then_some(steps)
    }

    /// Whether its numbers run like column numbers, years or wavelengths.
    fn is_scale(&self) -> bool {
        let is_year = |value: f64| value.fract() == 0.0 && (1800.0..=2200.0).contains(&value);
        self.steps().is_some_and(|steps| {
            let is_even = steps.len() > 1 && steps.iter().all(|step| (step / steps[0] - 1.0).abs() < 1e-6);
            is_even || steps.len() > 10 || counts_up(&self.cells) || self.values().all(is_year)
        })
    }
}

fn first_rows(chunk: &Chunk, dialect: Dialect) -> Vec<Row> {
    let mut rows = Vec::new();
    let _ = dialect.for_each_row(&chunk.bytes, |offset, cells| {
        let numbers = cells.iter().map(|cell| dialect.number(cell)).collect();
        rows.push(Row {
            offset,
            cells: cells.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect(),
            numbers,
        });
        if rows.len() < SAMPLE_ROWS { Ok(()) } else { Err(()) }
    });
    rows
}

fn median(mut counts: Vec<usize>) -> Option<usize> {
    counts.sort_unstable();
    counts.get(counts.len() / 2).copied()
}

/// The first row below any title that has as many numbers as most do.
fn first_of_numbers(rows: &[Row]) -> Option<usize> {
    let usual = median(rows.iter().map(Row::count).filter(|&count| count > 0).collect())?;
    let first = rows.iter().position(|row| row.count() >= usual)?;
    // A title may hold a number, such as a year, but then a header follows it.
    let header = (first..(rows.len() - 1).min(first + 6)).rfind(|&row| rows[row].count() == 0);
    let is_title = |row: &Row, header: &Row| row.count() < row.cells.len() && row.cells.len() != header.cells.len();
    let header = header.filter(|&header| rows[first..header].iter().all(|row| is_title(row, &rows[header])));
    Some(header.map_or(first, |header| header + 1))
}

/// Whether the first column counts the rows from 0 or 1.
fn numbers_rows(body: &[Row]) -> bool {
    body.len() > 2 && matches!(body[0].numbers[0], Some(0.0 | 1.0)) && rises_by_one(body, 0)
}

/// Whether a column's number in each row is one more than in the row before.
pub(super) fn rises_by_one(rows: &[Row], column: usize) -> bool {
    let value = |row: &Row| *row.numbers.get(column)?;
    rows.windows(2).all(|pair| value(&pair[0]).is_some_and(|before| value(&pair[1]) == Some(before + 1.0)))
}

fn counts_up(cells: &[String]) -> bool {
    cells.iter().zip(0..).all(|(cell, number)| *cell == number.to_string())
}

/// Whether the numbers of the first row could well be the names of the columns.
fn looks_like_names(first: &Row, rest: &[Row]) -> bool {
    let stands_apart = |(column, value): (usize, &Option<f64>)| {
        let below = rest.iter().filter_map(|row| *row.numbers.get(column)?);
        let (low, high) = below.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        value.is_none_or(|value| (value - high).max(low - value) > high - low)
    };
    let is_lone_zero = first.cells == ["0"] && !rest.is_empty() && rest.iter().all(Row::has_fraction);
    let is_only_scale = first.is_scale() && 50 * rest.iter().filter(|row| row.is_scale()).count() < rest.len();
    let is_far = first.steps().is_some() && rest.len() >= 8 && first.numbers.iter().enumerate().all(stands_apart);
    is_lone_zero || is_only_scale || is_far
}
