//! Which of a table's columns are used.

use super::header::{Row, rises_by_one};
use crate::Cause;
use crate::error::refuse;

/// So many rows that count up by one are no accident.
const LEAST_COUNTED: usize = 20;

/// The columns that hold mostly numbers, but for those that only tell rows apart.
pub(super) fn numeric_columns(
    body: &[Row],
    width: usize,
    header: Option<&Vec<String>>,
    notices: &mut Vec<String>,
) -> Result<Vec<usize>, Cause> {
    let first_named = header.and_then(|header| header.iter().position(|name| !name.is_empty())).unwrap_or(0);
    let is_numeric = |&column: &usize| {
        let filled = || body.iter().filter(|row| row.cells.get(column).is_some_and(|cell| !cell.is_empty()));
        let cells = filled().count();
        let numbers = filled().filter(|row| row.numbers[column].is_some()).count();
        let name = header.and_then(|header| header.get(column));
        let reason = match cells {
            0 if name.is_none_or(String::is_empty) => return false,
            0 => "is empty at the top",
            _ if 2 * numbers < cells => "holds text",
            _ if column < first_named => "has no name, like a row index",
            _ if width > 1 && name.is_some_and(|name| is_identifier(name)) => "is named like an identifier",
            _ => return true,
        };
        let label = name.filter(|name| !name.is_empty()).map_or_else(String::new, |name| format!(" ({name:?})"));
        notices.push(format!("column {}{label} {reason}, and is left out", column + 1));
        false
    };
    let columns: Vec<usize> = (0..width).filter(is_numeric).collect();
    let counts_rows = |&&column: &&usize| rises_by_one(body, column);
    match columns.iter().find(counts_rows).filter(|_| columns.len() > 1 && body.len() >= LEAST_COUNTED) {
        Some(column) => Err(Cause::Ambiguous(format!(
            "column {} counts up like a row number; say which of the {width} columns to use with --columns",
            column + 1
        ))),
        None => Ok(columns),
    }
}

fn is_identifier(name: &str) -> bool {
    let name = name.to_lowercase();
    ["id", "fid", "objectid", "unnamed: 0"].contains(&name.as_str()) || name.ends_with("_id") || name.ends_with(" id")
}

pub(super) fn choose_columns(wanted: &[String], names: &[String]) -> Result<Vec<usize>, Cause> {
    let mut columns = Vec::new();
    for wanted in wanted.iter().map(|wanted| wanted.trim()) {
        let named = |same: fn(&str, &str) -> bool| {
            (0..names.len()).filter(|&column| same(&names[column], wanted)).collect::<Vec<_>>()
        };
        let (from, to) = wanted.split_once('-').unwrap_or((wanted, wanted));
        match (from.parse::<usize>(), to.parse::<usize>()) {
            (Ok(from), Ok(to)) if 1 <= from && from <= to && to <= names.len() => columns.extend(from - 1..to),
            _ => match (&named(|a, b| a == b)[..], &named(|a, b| a.to_lowercase() == b.to_lowercase())[..]) {
                (&[column], _) | ([], &[column]) => columns.push(column),
                ([], []) => refuse!(
                    "has no column {wanted:?}; its {} columns are {:?}",
                    names.len(),
                    &names[..names.len().min(20)]
                ),
                _ => {
                    return Err(Cause::Ambiguous(format!(
                        "has several columns named {wanted:?}; choose one by its number"
                    )));
                }
            },
        }
    }
    Ok(columns)
}
