//! A table written out again, with each row's cluster.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use encoding_rs::UTF_8;

use super::{DecimalMark, Form, Table};
use crate::Cause;
use crate::error::refuse;
use crate::vectors::write::{NO_LABEL, as_text, is_like_formula};

/// Writes a table from its header on, with a last column of `labels`: one for each row that is read.
///
/// The copy keeps the table's encoding, and a `.csv` its commas or semicolons, so that it opens wherever the table does.
pub fn write_labelled(path: &Path, ending: &str, table: Table, labels: &[u32]) -> Result<(), Cause> {
    let form = table.form().clone();
    let storage = table.storage();
    let encoding = storage.encoding.output_encoding();
    let mut file = BufWriter::new(File::create(path)?);
    // Excel knows Unicode only by its mark.
    if storage.has_byte_order_mark {
        file.write_all("\u{feff}".as_bytes())?;
    }
    let mut writer = csv::WriterBuilder::new().delimiter(separator(&form, ending)).flexible(true).from_writer(file);
    let mut write_row = |cells: &mut dyn Iterator<Item = &[u8]>, count: usize, last: &str| -> Result<(), Cause> {
        let padded = cells.chain(std::iter::repeat(&[][..])).take(count.max(form.names.len()));
        for (column, cell) in padded.enumerate() {
            let is_formula = is_like_formula(cell) && form.shape.mark(column).number(cell).is_none();
            let guarded = is_formula.then(|| as_text(cell));
            let cell = guarded.as_deref().unwrap_or(cell);
            let written = match encoding == UTF_8 {
                true => writer.write_field(cell),
                false => writer.write_field(encoding.encode(&String::from_utf8_lossy(cell)).0),
            };
            written.map_err(Cause::write)?;
        }
        writer.write_record([last]).map_err(Cause::write)
    };
    if let Some(header) = &form.header {
        let is_free = |name: &String| !form.names.iter().any(|taken| taken.eq_ignore_ascii_case(name));
        let name = ["cluster".into()].into_iter().chain((2..).map(|number| format!("cluster_{number}"))).find(is_free);
        write_row(&mut header.iter().map(Vec::as_slice), header.len(), &name.expect("some name is free"))?;
    }
    let mut labels = labels.iter();
    table.for_each_row(|row, is_skipped| match if is_skipped { Some(&NO_LABEL) } else { labels.next() } {
        Some(&NO_LABEL) => write_row(&mut row.cells(), row.len(), ""),
        Some(label) => write_row(&mut row.cells(), row.len(), &label.to_string()),
        None => refuse!("the table has changed since it was read"),
    })?;
    Ok(writer.flush()?)
}

fn separator(Form { shape, names, .. }: &Form, ending: &str) -> u8 {
    // A table of one column has no separator of its own.
    let has_semicolons = shape.separator == b';' && names.len() > 1;
    let has_decimal_commas = shape.marks.contains(&DecimalMark::Comma);
    match ending {
        "tsv" => b'\t',
        _ if shape.separator != b',' && (has_semicolons || has_decimal_commas) => b';',
        _ => b',',
    }
}
