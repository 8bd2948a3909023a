//! Which columns of a table hold the vectors.

use super::dialect::sample_rows;
use super::header::{MANY_ROWS, RowShape};
use crate::error::{doubt, refuse};
use crate::{Cause, Notice, Remedy};

const IDENTIFIERS: [&str; 4] = ["id", "fid", "objectid", "unnamed: 0"];

/// A name for each column that a row may have. Without a header, all are empty.
pub(super) struct Columns(pub Vec<String>);

impl Columns {
    pub fn label(&self, column: usize) -> String {
        match &self.0[column][..] {
            "" => format!("column {}", column + 1),
            name => format!("column {} ({name:?})", column + 1),
        }
    }

    /// The columns that hold numbers, but for those that only tell rows apart.
    pub fn usual(
        &self,
        shape: &RowShape,
        body: &[u8],
        is_plain: bool,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<usize>, Cause> {
        let first_named = self.0.iter().position(|name| !name.is_empty()).unwrap_or(0);
        let mut columns = Vec::new();
        for (column, name) in self.0.iter().map(|name| name.to_lowercase()).enumerate() {
            let is_identifier = IDENTIFIERS.contains(&name.as_str()) || name.ends_with("_id") || name.ends_with(" id");
            let reason = match column {
                _ if column >= shape.width => "is empty at the top",
                _ if !shape.numeric.contains(&column) => "holds text",
                _ if column < first_named => "has no name, like a row index",
                _ if is_identifier && shape.width > 1 && !is_plain => "is named like an identifier",
                _ => {
                    columns.push(column);
                    continue;
                }
            };
            notices.push(Notice::new(format!("{} {reason}, and is left out", self.label(column))));
        }
        let rows = sample_rows(body, shape.dialect.separator);
        let counts_rows = |&&column: &&usize| {
            let value = |row: &[&[u8]]| shape.dialect.number(row.get(column)?);
            rows.windows(2).all(|pair| value(&pair[0]).is_some_and(|before| value(&pair[1]) == Some(before + 1.0)))
        };
        match columns.iter().find(counts_rows).filter(|_| columns.len() > 1 && rows.len() >= MANY_ROWS && !is_plain) {
            Some(&column) => doubt!(Remedy::Columns, "{} counts up like a row number", self.label(column)),
            None if columns.is_empty() => refuse!("has no column of numbers"),
            None => Ok(columns),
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
            ([], []) => refuse!("has no column {wanted:?}; its {count} columns are {:?}", &self.0[..count.min(20)]),
            _ => refuse!("has several columns named {wanted:?}; choose one by its number"),
        }
    }
}
