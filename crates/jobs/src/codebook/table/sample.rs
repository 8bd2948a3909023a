//! The first rows of a table, from which its form is decided.

use vqseg_io::table::{DecimalMark, Row, Rows};

/// The rows with numbers that decide what a table holds. More would take longer under each separator that is tried.
const SAMPLE_ROWS: usize = 200;
/// The rows without a number after which the search ends. Under the wrong separator no row has one.
const LONGEST_TITLE: usize = 1000;
/// The rows from which on a pattern that holds for all of them, or for all but the first, is no accident.
pub(super) const MANY_ROWS: usize = 20;

/// The rows of a text whose width is not known yet. Two cells make a whole row there.
pub(super) fn rows_of(text: &[u8], separator: u8) -> Rows<'_> {
    Rows::new(text, separator, 2)
}

/// The first rows that hold a number, but for comments.
pub(super) fn sample_rows(text: &[u8], separator: u8) -> Vec<Row> {
    let mut sample = Vec::new();
    let mut others = 0;
    for row in rows_of(text, separator).filter(|row| !row.is_empty() && !text[row.span.clone()].starts_with(b"# ")) {
        if row.cells().any(is_number) {
            sample.push(row);
        } else {
            others += 1;
        }
        if sample.len() == SAMPLE_ROWS || others == LONGEST_TITLE {
            break;
        }
    }
    sample
}

/// Whether a cell is a number with either decimal mark.
pub(super) fn is_number(cell: &[u8]) -> bool {
    DecimalMark::Point.number(cell).or_else(|| DecimalMark::Comma.number(cell)).is_some()
}
