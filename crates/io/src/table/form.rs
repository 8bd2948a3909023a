//! All that must be decided before a table can be read.

use std::ops::RangeInclusive;

use super::{BLANKS, DecimalMark, Row};

/// How programs spell a missing value, in lower case.
const MISSING: [&str; 9] = ["na", "n/a", "#n/a", "null", "none", "?", "-", "#div/0!", "#value!"];

/// Whether a cell is empty, or spells a missing value.
pub fn is_missing(cell: &[u8]) -> bool {
    cell.is_empty() || MISSING.iter().any(|missing| cell.eq_ignore_ascii_case(missing.as_bytes()))
}

/// What the rows of a table look like.
#[derive(Debug, Clone)]
pub struct RowShape {
    /// The mark between cells.
    pub separator: u8,
    /// Each column's decimal mark. A whole row has a cell for each.
    pub marks: Vec<DecimalMark>,
    /// The columns that hold numbers, ascending.
    pub numeric: Vec<usize>,
}

impl RowShape {
    /// The number of cells in a whole row.
    pub fn width(&self) -> usize {
        self.marks.len()
    }

    /// A column's decimal mark. A column beyond the usual ones has that of the last.
    pub fn mark(&self, column: usize) -> DecimalMark {
        self.marks.get(column).or(self.marks.last()).copied().unwrap_or(DecimalMark::Point)
    }

    /// The numbers that a row holds in the numeric columns.
    pub fn numbers(&self, row: &Row) -> Vec<f64> {
        self.numeric.iter().filter_map(|&column| self.marks[column].number(row.cell(column))).collect()
    }

    /// Whether a row of `text` starts with `#` and could not be data, as `#N/A,#N/A` or a word's vector could.
    pub fn is_comment(&self, row: &Row, text: &[u8]) -> bool {
        let line = &text[row.span.clone()];
        if !row.cell(0).starts_with(b"#") || line.starts_with(b"\"") {
            return false;
        }
        let is_prose = line.starts_with(b"# ") && self.numbers(row).is_empty();
        let has_all_cells = match self.separator {
            BLANKS => row.len() == self.width(),
            separator => row.len() <= self.width() && line.split(|&byte| byte == separator).count() >= self.width(),
        };
        is_prose || !has_all_cells
    }
}

/// How a table is read. Every line of its body is then blank, a comment, a vector or an error.
#[derive(Debug, Clone)]
pub struct Form {
    /// What the rows look like.
    pub shape: RowShape,
    /// The cells of the header, as a copy of the table has them.
    pub header: Option<Vec<Vec<u8>>>,
    /// A name for each column that a row may have. Without a header, all are empty.
    pub names: Vec<String>,
    /// Where in the [head](super::Text::head) the rows begin.
    pub body: usize,
    /// The columns that make a vector, in its order.
    pub used: Vec<usize>,
    /// The lines to leave out, counting from 1.
    pub skip: Vec<RangeInclusive<usize>>,
    /// Whether a missing value is read as NaN, and is no error.
    pub allows_missing: bool,
    /// Whether a row that is the sum of others is a vector, and is no error.
    pub allows_totals: bool,
}

impl Form {
    /// What messages call a column with this name.
    pub fn label(column: usize, name: &str) -> String {
        if name.is_empty() { format!("column {}", column + 1) } else { format!("column {} ({name:?})", column + 1) }
    }
}
