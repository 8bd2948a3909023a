//! What each column of a table holds. A column is typed by its own cells.

use vqseg_io::table::{Amount, DecimalMark, Row, RowShape, is_missing};
use vqseg_io::{Cause, Remedy};

use super::sample::is_number;

/// The shape of most rows, and the cells that leave a column's decimal mark in doubt.
pub(super) struct Typed {
    pub shape: RowShape,
    doubts: Vec<Option<Vec<u8>>>,
}

impl Typed {
    /// Types the columns of some sample rows. A `given` decimal mark holds for all of them.
    pub fn of(rows: &[Row], separator: u8, given: Option<DecimalMark>) -> Result<Self, Cause> {
        let mut widths: Vec<usize> = rows.iter().map(Row::len).collect();
        widths.sort_unstable();
        let width = *widths.get(widths.len() / 2).ok_or_else(|| Cause::Unsuitable("holds no numbers".into()))?;
        let cells = |column: usize| rows.iter().map(move |row| row.cell(column)).filter(|cell| !is_missing(cell));
        let is_numeric =
            |&column: &usize| 2 * cells(column).filter(|cell| is_number(cell)).count() >= cells(column).count().max(1);
        let numeric: Vec<usize> = (0..width).filter(is_numeric).collect();

        let mut shown = vec![given; width];
        for &column in numeric.iter().filter(|_| given.is_none()) {
            shown[column] = mark_shown_by(cells(column));
        }
        // A column of whole numbers such as 1.200 shows no mark, and then has that of the table's other numbers.
        let mut all_shown = shown.iter().flatten().copied();
        let shared = all_shown.next().filter(|&first| all_shown.all(|mark| mark == first));
        let has_semicolons = separator == b';' && width > 1;
        let doubt = |column: usize| match shown[column].or(shared) {
            Some(_) => None,
            None => cells(column).find(|cell| is_ambiguous(cell, has_semicolons)).map(<[u8]>::to_vec),
        };
        let marks = shown.iter().map(|own| own.or(shared).unwrap_or(DecimalMark::Point)).collect();
        Ok(Self { doubts: (0..width).map(doubt).collect(), shape: RowShape { separator, marks, numeric } })
    }

    /// Refuses to read a column whose decimal mark is in doubt.
    pub fn check_marks(&self, used: &[usize]) -> Result<(), Cause> {
        let Some(cell) = used.iter().find_map(|&column| self.doubts.get(column)?.as_ref()) else { return Ok(()) };
        let mark = if cell.contains(&b',') { "comma" } else { "point" };
        let message = format!("the {mark} in '{}' could mark decimals or thousands", String::from_utf8_lossy(cell));
        Err(Cause::Doubtful(message, Remedy::Decimal))
    }
}

/// Whether a cell is a number with a decimal point, and whether it is one with a decimal comma.
fn readings(cell: &[u8]) -> [bool; 2] {
    [DecimalMark::Point, DecimalMark::Comma].map(|mark| mark.number(cell).is_some())
}

/// The mark of most cells that show one. Numbers such as 1,5 and 1.5 do, and one such as 1,234 does not.
fn mark_shown_by<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Option<DecimalMark> {
    let (mut points, mut commas, mut has_dollars) = (0, 0, false);
    for cell in cells {
        let readings = readings(cell);
        points += usize::from(readings == [true, false]);
        commas += usize::from(readings == [false, true]);
        // Whoever writes $1,234 means thousands.
        has_dollars |= cell.starts_with(b"$");
    }
    if commas > points { Some(DecimalMark::Comma) } else { (points > 0 || has_dollars).then_some(DecimalMark::Point) }
}

fn is_ambiguous(cell: &[u8], has_semicolons: bool) -> bool {
    // Semicolons and euros are most at home where a point marks thousands.
    let doubts_point = has_semicolons || Amount::of(cell).is_some_and(|amount| amount.is_in_euros());
    let has_doubtful_mark = cell.contains(&b',') || (cell.contains(&b'.') && doubts_point);
    has_doubtful_mark && readings(cell) == [true, true]
}
