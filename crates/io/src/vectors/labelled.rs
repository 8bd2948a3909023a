//! A table written out again, with each row's cluster.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use super::table::{Table, TableOptions};
use super::write::{NO_LABEL, as_text, is_like_formula};
use crate::Cause;
use crate::error::refuse;

/// Writes the table at `source`, from its header on, with a last column of `labels`: one for each row that is read.
///
/// A `.csv` keeps the source's commas or semicolons, so that it opens wherever the source does.
pub fn write_labelled(
    path: &Path,
    ending: &str,
    source: &Path,
    options: &TableOptions,
    labels: &[u32],
) -> Result<(), Cause> {
    let table = Table::open(source, options)?;
    let dialect = table.dialect();
    let has_semicolons = dialect.separator == b';' && table.all_names().len() > 1;
    let separator = match ending {
        "tsv" => b'\t',
        _ if dialect.separator == b',' || !(dialect.decimal_comma || has_semicolons) => b',',
        _ => b';',
    };
    let mut file = BufWriter::new(File::create(path)?);
    let mut top = [0; 2];
    // Excel knows Unicode only by its mark.
    if File::open(source)?.read_exact(&mut top).is_ok() && matches!(top, [0xEF, 0xBB] | [0xFF, 0xFE] | [0xFE, 0xFF]) {
        file.write_all("\u{feff}".as_bytes())?;
    }
    let mut writer = csv::WriterBuilder::new().delimiter(separator).flexible(true).from_writer(file);
    let width = table.all_names().len();
    let mut write_row = |cells: &[&[u8]], last: &str| -> Result<(), Cause> {
        for cell in (0..width.max(cells.len())).map(|column| cells.get(column).copied().unwrap_or_default()) {
            let is_plain = !cell.contains(&b'"') && (!is_like_formula(cell) || dialect.number(cell).is_some());
            let written =
                if is_plain { writer.write_field(cell) } else { writer.write_field(as_text(&unquoted(cell))) };
            written.map_err(Cause::write)?;
        }
        writer.write_record([last]).map_err(Cause::write)
    };
    if table.names.is_some() {
        let is_free = |name: &String| !table.all_names().iter().any(|taken| taken.eq_ignore_ascii_case(name));
        let name = ["cluster".into()].into_iter().chain((2..).map(|number| format!("cluster_{number}"))).find(is_free);
        write_row(&table.header.iter().map(Vec::as_slice).collect::<Vec<_>>(), &name.unwrap_or_default())?;
    }
    let mut labels = labels.iter();
    table.for_each_row(|cells, is_skipped| match if is_skipped { Some(&NO_LABEL) } else { labels.next() } {
        Some(&NO_LABEL) => write_row(cells, ""),
        Some(label) => write_row(cells, &label.to_string()),
        None => refuse!("the table has changed since it was read"),
    })?;
    Ok(writer.flush()?)
}

/// Within quotes, two of them stood for one.
fn unquoted(cell: &[u8]) -> Vec<u8> {
    let runs = cell.chunk_by(|&a, &b| a == b'"' && b == b'"');
    runs.flat_map(|run| &run[..run.len().div_ceil(2)]).copied().collect()
}
