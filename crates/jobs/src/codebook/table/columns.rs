//! Which columns of a table hold the vectors.

use std::collections::HashMap;

use vqseg_io::table::{Amount, Form, Row, RowShape};
use vqseg_io::{Cause, Notice, Remedy};

use super::sample::{MANY_ROWS, is_number};

/// Columns of these names are identifiers, whatever they hold.
const IDENTIFIERS: [&str; 4] = ["id", "fid", "objectid", "unnamed: 0"];
/// A name that ends in one of these words is an identifier's if the values are whole and all different.
const IDENTIFYING: [&str; 10] = ["id", "no", "nr", "num", "number", "key", "code", "index", "idx", "#"];
/// Columns of these names hold postal codes or telephone numbers.
const CODES: [&str; 7] = ["zip", "zipcode", "postcode", "postalcode", "plz", "phone", "phonenumber"];
/// Words that only happen to end in "id".
const NO_IDS: [&str; 10] = ["aid", "bid", "acid", "fluid", "grid", "solid", "lipid", "liquid", "valid", "covid"];

/// A name for each column that a row may have. Without a header, all are empty.
pub(super) struct Columns(pub Vec<String>);

impl Columns {
    pub fn label(&self, column: usize) -> String {
        Form::label(column, &self.0[column])
    }

    /// The columns that hold numbers, but for those that only tell rows apart.
    pub fn usual(
        &self,
        shape: &RowShape,
        rows: &[Row],
        is_plain: bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<usize>, Cause> {
        let first_named = self.0.iter().position(|name| !name.is_empty()).unwrap_or(0);
        let mut columns = Vec::new();
        for (column, name) in self.0.iter().enumerate() {
            let cells: Vec<&[u8]> = rows.iter().map(|row| row.cell(column)).collect();
            let values: Vec<f64> = cells.iter().filter_map(|cell| shape.mark(column).number(cell)).collect();
            let may_identify = shape.width() > 1 && !is_plain;
            let reason = match column {
                _ if column >= shape.width() => "is empty at the top",
                _ if shape.numeric.binary_search(&column).is_err() => {
                    self.check_ends(column, &cells, shape)?;
                    self.check_text(column, &cells, shape)?;
                    "holds text"
                }
                _ if column < first_named => "has no name, like a row index",
                _ if may_identify && is_identifier(name, &values) => "is named like an identifier",
                _ if may_identify && is_cluster(name) => "holds earlier clusters",
                _ if may_identify && !name.is_empty() && are_codes(name, &cells) => "holds codes, not amounts",
                _ if may_identify && !name.is_empty() && are_dates(&values) => "holds dates",
                _ if may_identify && shape.numeric.len() > 1 && counts_up(&values) => "counts up like a row number",
                _ => {
                    columns.push(column);
                    continue;
                }
            };
            notices.push(Notice::new(format!("{} {reason}, and is left out", self.label(column))));
        }
        if columns.is_empty() {
            return Err(Cause::Doubtful("has no column of numbers to use".into(), Remedy::Columns));
        }
        Ok(columns)
    }

    /// Refuses to leave out as text what is mostly a number and one unit, such as `12 kg`.
    fn check_text(&self, column: usize, cells: &[&[u8]], shape: &RowShape) -> Result<(), Cause> {
        let unit = |cell: &&[u8]| {
            let end = cell.iter().rposition(u8::is_ascii_digit)? + 1;
            shape
                .mark(column)
                .number(&cell[..end])
                .map(|_| String::from_utf8_lossy(cell[end..].trim_ascii()).into_owned())
        };
        let units: Vec<String> =
            cells.iter().filter_map(unit).filter(|unit| unit.split_whitespace().count() == 1).collect();
        if units.len() > 2 && 2 * units.iter().filter(|&unit| *unit == units[0]).count() > cells.len() {
            let message =
                format!("{} holds numbers with the unit {:?}, which must be removed", self.label(column), units[0]);
            return Err(Cause::Doubtful(message, Remedy::Columns));
        }
        Ok(())
    }

    /// Refuses to leave out as text the first or last number of a vector that has a separator of its own, as in
    /// `town;48.0,9.5` or `[1 2 3]`. A header shows that the cells are whole.
    fn check_ends(&self, column: usize, cells: &[&[u8]], shape: &RowShape) -> Result<(), Cause> {
        let is_mark = |byte: &u8| b",;|\t[](){}\"".contains(byte);
        let is_numeric = |other: usize| shape.numeric.binary_search(&other).is_ok();
        let holds_end = |cell: &&&[u8]| {
            let mut pieces = cell.split(is_mark);
            let ends = [(pieces.next(), column.wrapping_sub(1)), (pieces.next_back(), column + 1)];
            ends.iter()
                .any(|&(piece, beside)| is_numeric(beside) && piece.is_some_and(|piece| is_number(piece.trim_ascii())))
        };
        if self.0[column].is_empty() && 2 * cells.iter().filter(holds_end).count() > cells.len() {
            let cell = String::from_utf8_lossy(cells[0]);
            return Err(Cause::Doubtful(
                format!("has two kinds of separator, as in {cell:?}, but each number needs a cell of its own"),
                Remedy::Columns,
            ));
        }
        Ok(())
    }

    /// Refuses a column in use that holds amounts in two currencies.
    pub fn check_currencies(&self, used: &[usize], rows: &[Row]) -> Result<(), Cause> {
        for &column in used {
            let signs = rows.iter().filter_map(|row| Some(Amount::of(row.cell(column))?.sign));
            let mut signs = signs.filter(|sign| !sign.is_empty()).map(String::from_utf8_lossy);
            if let Some(first) = signs.next()
                && let Some(other) = signs.find(|sign| *sign != first)
            {
                return Err(Cause::Unsuitable(format!(
                    "{} mixes {first} and {other}; convert it to one of them",
                    self.label(column)
                )));
            }
        }
        Ok(())
    }

    /// The columns with these names, in their order. `None` if they are only numbered, or if names repeat.
    pub fn matching(&self, names: &[String]) -> Result<Option<Vec<usize>>, Cause> {
        // A name that could be a formula was stored behind an apostrophe.
        let spelled = |name: &String| name.trim_start_matches('\'').to_lowercase();
        let mut places = HashMap::<String, Vec<usize>>::new();
        for (column, name) in self.0.iter().enumerate() {
            places.entry(spelled(name)).or_default().push(column);
        }
        let named = |name: &String| places.get(&spelled(name)).map_or(&[][..], Vec::as_slice);
        let found: Vec<&[usize]> = names.iter().map(named).collect();
        match found.iter().position(|columns| columns.is_empty()) {
            _ if names.iter().all(|name| name.starts_with("column "))
                && found.iter().all(|columns| columns.is_empty()) =>
            {
                Ok(None)
            }
            _ if found.iter().any(|columns| columns.len() > 1) => Ok(None),
            Some(lacking) => Err(Cause::Doubtful(format!("has no column {:?}", names[lacking]), Remedy::Columns)),
            None => Ok(Some(found.concat())),
        }
    }

    /// Columns by name, by number from 1, or as a range.
    pub fn chosen(&self, wanted: &str) -> Result<Vec<usize>, Cause> {
        let count = self.0.len();
        let (from, to) = wanted.split_once('-').unwrap_or((wanted, wanted));
        if let (Ok(from @ 1..), Ok(to)) = (from.parse(), to.parse())
            && (from..=count).contains(&to)
        {
            return Ok((from - 1..to).collect());
        }
        let named = |spell: fn(&str) -> String| {
            (0..count).filter(|&column| spell(&self.0[column]) == spell(wanted)).collect::<Vec<_>>()
        };
        match (&named(str::to_owned)[..], &named(str::to_lowercase)[..]) {
            (&[column], _) | ([], &[column]) => Ok(vec![column]),
            ([], []) => Err(Cause::Unsuitable(format!(
                "has no column {wanted:?}; its {count} columns are {:?}",
                &self.0[..count.min(20)]
            ))),
            _ => Err(Cause::Unsuitable(format!("has several columns named {wanted:?}; choose one by its number"))),
        }
    }
}

fn is_identifier(name: &str, values: &[f64]) -> bool {
    let lower = name.to_lowercase();
    let word = lower.trim_end_matches('.').rsplit([' ', '_', '-', '.']).next().unwrap_or_default();
    // As in CustomerNo.
    let after_capital = name.rfind(char::is_uppercase).map(|capital| name[capital..].to_lowercase());
    let sounds_so = [word, &after_capital.unwrap_or_default()].iter().any(|word| IDENTIFYING.contains(word))
        || (word.ends_with("id") && !NO_IDS.iter().any(|other| word.ends_with(other)))
        || lower.starts_with("id_")
        || word.ends_with("nr");
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    IDENTIFIERS.contains(&lower.as_str())
        || lower.ends_with("_id")
        || lower.ends_with(" id")
        || (sounds_so && rises_in_whole_numbers(&sorted))
}

/// Whether a column is named as the one that a table gets for its clusters.
fn is_cluster(name: &str) -> bool {
    name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_') == "cluster"
}

/// Whether a column holds postal codes or telephone numbers, by its name or by a first 0 or + that no amount has.
fn are_codes(name: &str, cells: &[&[u8]]) -> bool {
    let is_code = |cell: &&[u8]| match cell {
        [b'0', rest @ ..] => rest.len() >= 4 && rest.iter().all(u8::is_ascii_digit),
        [b'+', rest @ ..] => rest.len() >= 9 && rest.iter().all(u8::is_ascii_digit),
        _ => false,
    };
    CODES.contains(&name.to_lowercase().replace([' ', '_'], "").as_str()) || cells.iter().any(is_code)
}

/// Whether all values are dates such as 20240131, which are left out as they are when written with dashes.
fn are_dates(values: &[f64]) -> bool {
    let is_date = |&value: &f64| {
        let digits = value as u32;
        let (year, month, day) = (digits / 10_000, digits / 100 % 100, digits % 100);
        value.fract() == 0.0 && (1900..2100).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day)
    };
    !values.is_empty() && values.iter().all(is_date)
}

/// Whether the values rise by one, but for the gaps that deleted rows leave.
fn counts_up(values: &[f64]) -> bool {
    let by_one = values.windows(2).filter(|pair| pair[1] == pair[0] + 1.0).count();
    values.len() >= MANY_ROWS && rises_in_whole_numbers(values) && 2 * by_one > values.len()
}

fn rises_in_whole_numbers(values: &[f64]) -> bool {
    values.is_sorted_by(|a, b| a < b) && values.iter().all(|value| value.fract() == 0.0)
}
