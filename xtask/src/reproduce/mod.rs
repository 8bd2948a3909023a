//! Every experiment of both papers, with their figures beside ours.

mod reallocation;
mod stepwise;

use std::path::Path;

use anyhow::{Result, ensure};

use crate::datasets::Store;

struct Report<'a> {
    folder: &'a Path,
    text: String,
    failures: Vec<String>,
}

impl Report<'_> {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    /// A table cell with both figures. It counts as a failure if they differ by more than the share `tolerance`.
    fn compare(&mut self, what: &str, ours: f64, paper: f64, tolerance: f64) -> String {
        let off = ours / paper - 1.0;
        if off.abs() > tolerance || off.is_nan() {
            self.failures.push(format!("{what} is {ours:.2}, and the paper has {paper:.2}"));
        }
        format!("{ours:.2} / {paper:.2} ({:+.1}%)", 100.0 * off)
    }

    fn figure(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Result<String> {
        std::fs::write(self.folder.join(name), contents)?;
        Ok(format!("![{name}]({name})"))
    }
}

pub fn run(store: &Store, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut report = Report {
        folder,
        text: "# The papers' experiments\n\nCells read: ours / the paper's.\n".into(),
        failures: Vec::new(),
    };
    reallocation::run(&mut report, store)?;
    stepwise::small_example(&mut report)?;
    stepwise::landsat(&mut report)?;
    std::fs::write(folder.join("report.md"), &report.text)?;
    println!("{}\nThe report and its figures are in {}.", report.text, folder.display());
    ensure!(report.failures.is_empty(), "not reproduced:\n{}", report.failures.join("\n"));
    Ok(())
}
