//! Writing codebooks and labels, as `.npy` or as text.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use ndarray::ArrayViewD;

use crate::table::DecimalMark;
use crate::{Cause, npy};

/// The label of a row that was left out. As text it is an empty cell.
pub const NO_LABEL: u32 = u32::MAX;

/// Whether a spreadsheet would run a cell as a formula, unless it is a number.
pub(crate) fn is_like_formula(cell: &[u8]) -> bool {
    matches!(cell, [b'=' | b'+' | b'-' | b'@', _, ..])
}

/// A cell with an apostrophe before it, if a spreadsheet would run it as a formula.
pub(crate) fn as_text(cell: &[u8]) -> Vec<u8> {
    [if is_like_formula(cell) { &b"'"[..] } else { &[] }, cell].concat()
}

fn separator(ending: &str) -> &'static str {
    match ending {
        "tsv" => "\t",
        "txt" => " ",
        _ => ",",
    }
}

/// Writes a header to a `.csv` or `.tsv`, unless it could be taken for a vector.
fn write_names(file: &mut impl Write, ending: &str, names: &[String]) -> Result<(), Cause> {
    let is_word = |name: &String| name.contains(char::is_alphabetic) && name.parse::<f64>().is_err();
    let is_number = |name: &String| DecimalMark::Point.number(name.as_bytes()).is_some();
    if !["csv", "tsv"].contains(&ending) || !names.iter().any(is_word) || names.iter().any(is_number) {
        return Ok(());
    }
    let mut writer = csv::WriterBuilder::new().delimiter(separator(ending).as_bytes()[0]).from_writer(file);
    writer.write_record(names.iter().map(|name| as_text(name.as_bytes()))).map_err(Cause::write)?;
    Ok(writer.flush()?)
}

/// Writes a codebook, as float32 if `single`. Text has one codevector a line, with enough digits to read back exactly,
/// below the `names` of its columns if there are any.
pub fn write_codebook(
    path: &Path,
    ending: &str,
    codebook: ArrayViewD<f64>,
    names: &[String],
    single: bool,
) -> Result<(), Cause> {
    let mut file = BufWriter::new(File::create(path)?);
    if ending == "npy" {
        file.write_all(&npy::header(if single { "f4" } else { "f8" }, codebook.shape()))?;
        for &value in codebook {
            if single { file.write_all(&(value as f32).to_ne_bytes()) } else { file.write_all(&value.to_ne_bytes()) }?;
        }
    } else {
        write_names(&mut file, ending, names)?;
        for row in codebook.rows() {
            writeln!(
                file,
                "{}",
                row.iter().map(|value| format!("{value:?}")).collect::<Vec<_>>().join(separator(ending))
            )?;
        }
    }
    Ok(file.flush()?)
}

/// Writes labels a batch at a time: one for each vector, or a product quantiser's row of codes.
pub struct LabelWriter {
    file: BufWriter<File>,
    /// `None` for `.npy`.
    separator: Option<&'static str>,
    codes: Option<usize>,
    as_bytes: bool,
    written: usize,
}

impl LabelWriter {
    /// `codes` is the number of subspaces, if any. Codes of up to 256 codevectors are uint8, and all else is uint32.
    /// With `named`, text gets a header.
    pub fn create(path: &Path, ending: &str, codes: Option<usize>, size: usize, named: bool) -> Result<Self, Cause> {
        let mut file = BufWriter::new(File::create(path)?);
        if named {
            let of_codes = |codes: usize| (1..=codes).map(|code| format!("code_{code}")).collect();
            write_names(&mut file, ending, &codes.map_or_else(|| vec!["label".into()], of_codes))?;
        }
        let separator = (ending != "npy").then(|| separator(ending));
        let mut writer = Self { file, separator, codes, as_bytes: codes.is_some() && size <= 256, written: 0 };
        writer.write_header()?;
        Ok(writer)
    }

    fn write_header(&mut self) -> std::io::Result<()> {
        if self.separator.is_some() {
            return Ok(());
        }
        let shape: Vec<usize> = [self.written / self.codes.unwrap_or(1)].into_iter().chain(self.codes).collect();
        self.file.rewind()?;
        self.file.write_all(&npy::header(if self.as_bytes { "u1" } else { "u4" }, &shape))
    }

    /// Adds the next labels.
    pub fn write(&mut self, labels: &[u32]) -> Result<(), Cause> {
        match self.separator {
            Some(separator) => {
                for (label, ends_row) in
                    labels.iter().zip((1..=self.codes.unwrap_or(1)).rev().map(|left| left == 1).cycle())
                {
                    let end = if ends_row { "\n" } else { separator };
                    // In quotes, since readers skip a blank line.
                    if *label == NO_LABEL {
                        write!(self.file, "\"\"{end}")
                    } else {
                        write!(self.file, "{label}{end}")
                    }?;
                }
            }
            None if self.as_bytes && labels.contains(&NO_LABEL) => {
                return Err(Cause::Unsuitable(
                    "codes of one byte cannot mark rows that were left out; write a .csv".into(),
                ));
            }
            None if self.as_bytes => {
                self.file.write_all(&labels.iter().map(|&label| label as u8).collect::<Vec<u8>>())?
            }
            None => self.file.write_all(bytemuck::cast_slice(labels))?,
        }
        self.written += labels.len();
        Ok(())
    }

    /// Completes the file.
    pub fn finish(mut self) -> Result<(), Cause> {
        self.write_header()?;
        Ok(self.file.flush()?)
    }
}
