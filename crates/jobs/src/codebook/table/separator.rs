//! Which mark separates a table's cells.

use vqseg_io::table::{BLANKS, Row};

use super::sample::{is_number, rows_of, sample_rows};

/// The separators, from the one that is most often found within a cell to the one that is least often.
const MARKS: [u8; 5] = [BLANKS, b',', b'|', b';', b'\t'];
/// The first lines, among which a header is looked for.
const TOP_LINES: usize = 50;

/// What speaks for a separator, with the strongest evidence first.
#[derive(PartialEq, PartialOrd)]
struct Evidence {
    /// The mark splits a line of names into as many cells as the rows below.
    fits_header: bool,
    makes_only_numbers: bool,
    /// The mark's place in [`MARKS`], if every row has it where it can be no decimal comma. Dates, addresses and telephone
    /// numbers fall into numbers at their blanks, so their share alone would mislead.
    firmness: Option<usize>,
    share_of_numbers: f64,
}

/// The separator with the best evidence.
pub(super) fn separator_of(sample: &[u8], has_decimal_comma: bool) -> u8 {
    let marks = MARKS.into_iter().filter(|&mark| mark != b',' || !has_decimal_comma);
    let candidates = marks.filter_map(|mark| Some((evidence(sample, mark)?, mark)));
    // With one column, any separator that does not occur will do.
    candidates.reduce(|best, next| if next.0 >= best.0 { next } else { best }).map_or(b';', |(_, mark)| mark)
}

/// The evidence for a mark, or `None` unless it splits at least half of the rows.
fn evidence(sample: &[u8], mark: u8) -> Option<Evidence> {
    let rows = sample_rows(sample, mark);
    let split = rows.iter().filter(|row| row.len() > 1).count();
    if split == 0 || 2 * split < rows.len() {
        return None;
    }
    let cells = || rows.iter().flat_map(Row::cells).filter(|cell| !cell.is_empty());
    let numbers = cells().filter(|cell| is_number(cell)).count();
    let is_firm = mark != BLANKS && split == rows.len() && (mark != b',' || has_commas_outside_numbers(sample));
    Some(Evidence {
        fits_header: mark != BLANKS && has_header(sample, mark),
        makes_only_numbers: numbers == cells().count(),
        firmness: MARKS.iter().position(|&other| other == mark).filter(|_| is_firm),
        share_of_numbers: numbers as f64 / cells().count() as f64,
    })
}

/// Whether a line without numbers has several cells, and the next line has as many and a number.
fn has_header(text: &[u8], mark: u8) -> bool {
    let mut names_above = 0;
    for row in rows_of(text, mark).take(TOP_LINES) {
        match row.len() {
            0 => {}
            width if !row.cells().any(is_number) => names_above = width,
            width if width > 1 && width == names_above => return true,
            _ => names_above = 0,
        }
    }
    false
}

/// Whether most rows have a comma within a word that is no number.
fn has_commas_outside_numbers(sample: &[u8]) -> bool {
    let rows = sample_rows(sample, BLANKS);
    let has_one = |row: &&Row| row.cells().any(|word| word.contains(&b',') && !is_number(word));
    2 * rows.iter().filter(has_one).count() >= rows.len()
}
