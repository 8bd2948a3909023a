//! Deciding how a text table is read: its separator, each column's type, its header, and the columns to use.

mod columns;
mod header;
mod options;
mod sample;
mod separator;
mod shape;

use std::path::Path;

use rustc_hash::FxHashSet;
use vqseg_io::table::{BLANKS, DecimalMark, Form, Row, RowShape, Table, Text};
use vqseg_io::{Cause, Notice, Remedy, extension};

use self::columns::Columns;
use self::header::Top;
use self::options::SEPARATORS;
pub use self::options::TableOptions;
use self::sample::sample_rows;
use self::separator::separator_of;
use self::shape::Typed;
use crate::Result;

/// Opens a table, and tells `notice` what was decided of it.
pub(super) fn open(path: &Path, options: &TableOptions, notice: impl Fn(Notice)) -> Result<Table> {
    let text = Text::open(path).map_err(|cause| cause.at(path))?;
    let mut notices = Vec::new();
    let form = decide(&text, &extension(path), options, &mut notices).map_err(|cause| cause.at(path))?;
    notices.into_iter().for_each(|each| notice(each.at(path)));
    Ok(Table::new(text, form))
}

fn decide(text: &Text, ending: &str, options: &TableOptions, notices: &mut Vec<Notice>) -> Result<Form, Cause> {
    let has_decimal_comma = options.decimal == Some(DecimalMark::Comma);
    let separator = options.separator.unwrap_or_else(|| separator_of(text.head(), has_decimal_comma));
    let typed = Typed::of(&sample_rows(text.head(), separator), separator, options.decimal)?;
    let shape = &typed.shape;
    let top = Top::of(text, shape, options)?;
    let body = &text.head()[top.body..];
    let mut rows = sample_rows(body, separator);
    check_split_numbers(&top, shape, &rows, options)?;
    // Only in a whole row is each cell surely in its own column.
    rows.retain(|row| row.len() >= shape.width());

    let mut all = Columns(top.names.clone().unwrap_or_default());
    all.0.resize(shape.width().max(all.0.len()), String::new());
    notices.extend(top.notice.clone());
    let used = columns_to_use(&all, top.names.is_some(), shape, &rows, options, notices)?;
    typed.check_marks(&used)?;
    all.check_currencies(&used, &rows)?;
    if has_empty_rows(body, shape) {
        notices.push(Notice::new("rows whose cells are all empty are skipped, and get no label"));
    }
    if !options.is_plain {
        notices.extend(unusual_form(text, ending, shape, &top, &used, options));
    }
    Ok(Form {
        header: top.names.is_some().then(|| header_cells(&top, &all, shape)),
        body: top.body,
        names: all.0,
        used,
        shape: typed.shape,
        skip: options.skip.clone(),
        allows_missing: options.drop_missing,
        allows_totals: options.no_totals || options.is_plain,
    })
}

/// Refuses one name above what could be one column with decimal commas.
fn check_split_numbers(top: &Top, shape: &RowShape, rows: &[Row], options: &TableOptions) -> Result<(), Cause> {
    let could_be_one_number = |row: &Row| row.len() <= 2 && !row.cells().any(|cell| cell.contains(&b'.'));
    let has_one_name = shape.width() == 2 && top.header.as_ref().is_some_and(|header| header.len() == 1);
    let is_left_open = options.decimal.is_none() && options.separator.is_none();
    if has_one_name && shape.separator == b',' && is_left_open && rows.iter().all(could_be_one_number) {
        return Err(Cause::Doubtful("could be one column with decimal commas, or two columns".into(), Remedy::Decimal));
    }
    Ok(())
}

/// The columns that the user names, or else those of a codebook, or else the usual ones.
fn columns_to_use(
    all: &Columns,
    has_names: bool,
    shape: &RowShape,
    rows: &[Row],
    options: &TableOptions,
    notices: &mut Vec<Notice>,
) -> Result<Vec<usize>, Cause> {
    let matching = options.matching.as_deref().filter(|_| has_names).map_or(Ok(None), |names| all.matching(names));
    let Some(wanted) = &options.columns else {
        return matching?.map_or_else(|| all.usual(shape, rows, options.is_plain, notices), Ok);
    };
    let chosen = wanted.iter().map(|wanted| all.chosen(wanted.trim())).collect::<Result<Vec<_>, _>>()?.concat();
    if chosen.is_empty() {
        return Err(Cause::Unsuitable("no column is chosen".into()));
    }
    // The user's own list takes the codebook's order, if it has the same columns.
    let as_set = |columns: &[usize]| columns.iter().copied().collect::<FxHashSet<usize>>();
    let has_the_same = |matched: &Vec<usize>| matched.len() == chosen.len() && as_set(matched) == as_set(&chosen);
    Ok(matching.ok().flatten().filter(has_the_same).unwrap_or(chosen))
}

/// The header for a copy of the table. Names that were shifted or unwrapped to fit the rows take the place of the cells.
fn header_cells(top: &Top, all: &Columns, shape: &RowShape) -> Vec<Vec<u8>> {
    match top.header.as_ref().filter(|row| row.len() >= shape.width() && !row.cell(0).starts_with(b"#")) {
        Some(row) => row.cells().map(<[u8]>::to_vec).collect(),
        None => all.0.iter().map(|name| name.clone().into_bytes()).collect(),
    }
}

/// One line on what was inferred, unless the table is just what its ending suggests.
fn unusual_form(
    text: &Text,
    ending: &str,
    shape: &RowShape,
    top: &Top,
    used: &[usize],
    options: &TableOptions,
) -> Option<Notice> {
    let usual_separator = match ending {
        "csv" => b',',
        "tsv" => b'\t',
        _ => BLANKS,
    };
    let mut findings = Vec::new();
    if options.separator.is_none() && shape.width() > 1 && shape.separator != usual_separator {
        let (name, _) = SEPARATORS.into_iter().find(|&(_, mark)| mark == shape.separator)?;
        findings.push(format!("{name}s between its cells"));
    }
    if options.decimal.is_none() && used.iter().any(|&column| shape.mark(column) == DecimalMark::Comma) {
        findings.push("decimal commas".into());
    }
    let header_line = top.header.as_ref().map(|header| text.line_at(header.span.start));
    findings.extend(header_line.filter(|&line| line > 1).map(|line| format!("its header on line {line}")));
    (!findings.is_empty())
        .then(|| Notice::new(format!("is read with {}", findings.join(" and "))).with(Remedy::TableForm))
}

/// Whether there is a line of nothing but separators or, in a table of one column, a blank one between its rows.
fn has_empty_rows(body: &[u8], shape: &RowShape) -> bool {
    let is_empty_row = |line: &[u8]| {
        let is_blank = line.iter().all(|byte| b",;|\t \r".contains(byte));
        is_blank && (shape.width() == 1 || (shape.separator != BLANKS && line.contains(&shape.separator)))
    };
    let body = if shape.width() == 1 { body.trim_ascii() } else { body };
    let starts = memchr::memchr_iter(b'\n', body).map(|end| &body[end + 1..]).chain([body]);
    let unlike_rows = starts.filter(|rest| rest.first().is_some_and(|byte| !byte.is_ascii_alphanumeric()));
    unlike_rows.filter_map(|rest| rest.split(|&byte| byte == b'\n').next()).any(is_empty_row)
}

/// The names of the columns in use, if the table has a header.
pub(super) fn names_in_use(form: &Form) -> Option<Vec<String>> {
    form.header.as_ref().map(|_| form.used.iter().map(|&column| form.names[column].clone()).collect())
}

/// The names of the other columns.
pub(super) fn names_left_out(form: &Form) -> Vec<String> {
    let used: FxHashSet<usize> = form.used.iter().copied().collect();
    let unused = form.names.iter().enumerate().filter(|(column, name)| !used.contains(column) && !name.is_empty());
    unused.map(|(_, name)| name.clone()).collect()
}
