//! Where labels go: a list, or for one picture a class raster.

use std::path::Path;

use vqseg_io::output::Outputs;
use vqseg_io::raster::{Layout, RasterWriter, Scaling};
use vqseg_io::table::write_labelled;
use vqseg_io::vectors::LabelWriter;
use vqseg_io::{Cause, extension};

use super::input::{Batch, Input};
use super::inputs::Inputs;
use super::table::{self, TableOptions};
use crate::error::ending_among;
use crate::{Error, Result};

/// The endings of files that hold a list of labels or a codebook. The first is the only one that can hold three axes.
pub(super) const LIST_ENDINGS: [&str; 4] = ["npy", "csv", "tsv", "txt"];
/// The endings of files that hold a table with named columns.
pub(super) const TABLE_ENDINGS: [&str; 2] = ["csv", "tsv"];

/// A checked place for labels.
pub(super) struct LabelTarget<'a> {
    path: &'a Path,
    ending: String,
    /// For a class raster, the picture's layout, and the height and width of the block that makes one vector.
    raster: Option<(Layout, [usize; 2])>,
    subspaces: Option<usize>,
    /// Whether the input has a header, so that a list needs one to line up with it.
    named: bool,
}

/// An open file that takes labels a batch at a time.
pub(super) struct LabelSink<'a> {
    path: &'a Path,
    writer: Writer,
    /// How many labels a vector has.
    width: usize,
}

enum Writer {
    List(LabelWriter),
    Raster { writer: Box<RasterWriter<u32>>, block: [usize; 2], columns: usize },
}

/// Checks that labels can be written in the format that the path names, and returns the path's ending.
pub(super) fn check_ending(path: &Path) -> Result<String> {
    ending_among(path, &[&LIST_ENDINGS[..], &["tif", "tiff"]].concat())
}

impl<'a> LabelTarget<'a> {
    pub fn new(path: &'a Path, inputs: &Inputs, subspaces: Option<usize>) -> Result<Self> {
        let ending = check_ending(path)?;
        let raster = match inputs.only() {
            _ if LIST_ENDINGS.contains(&ending.as_str()) => None,
            Some(Input::Picture(blocks)) if subspaces.is_none() => Some((blocks.scene.layout().clone(), blocks.block)),
            _ => return Err(Error::usage("a class raster needs one picture as input, and a plain codebook").at(path)),
        };
        Ok(Self { path, ending, raster, subspaces, named: inputs.names.is_some() })
    }

    /// Opens the file for the labels of a codebook with `size` codevectors.
    pub fn open(self, outputs: &Outputs, size: usize) -> Result<LabelSink<'a>> {
        let staged = outputs.stage(self.path)?;
        let writer = match self.raster {
            Some((layout, block)) => RasterWriter::create(&staged, &self.ending, &layout, &[Scaling::default()])
                .map(|writer| Writer::Raster { writer: writer.into(), block, columns: layout.size[2] }),
            None => LabelWriter::create(&staged, &self.ending, self.subspaces, size, self.named).map(Writer::List),
        };
        Ok(LabelSink {
            path: self.path,
            width: self.subspaces.unwrap_or(1),
            writer: writer.map_err(|cause| cause.at(self.path))?,
        })
    }
}

impl LabelSink<'_> {
    pub fn write(&mut self, labels: &[u32], batch: &Batch) -> Result<()> {
        let written = match (&mut self.writer, &batch.blocks) {
            (Writer::Raster { writer, block: [height, width], columns }, Some((rows, used))) => {
                // Classes count from 1, and 0 marks the pixels of blocks that were left out.
                let mut classes = vec![0; rows.len() * *columns];
                let across = *columns / *width;
                for (block, label) in (0..used.len()).filter(|&block| used[block]).zip(labels) {
                    let top = block / across * *height;
                    let left = block % across * *width;
                    for row in top..top + *height {
                        classes[row * *columns + left..][..*width].fill(label + 1);
                    }
                }
                writer.write(&classes)
            }
            (Writer::List(writer), _) => writer.write(&batch.with_gaps(labels, self.width)),
            (Writer::Raster { .. }, None) => Err(Cause::Unsuitable("a class raster needs a picture".into())),
        };
        Ok(written.map_err(|cause| cause.at(self.path))?)
    }

    pub fn finish(self) -> Result<()> {
        let finished = match self.writer {
            Writer::List(writer) => writer.finish(),
            Writer::Raster { writer, .. } => writer.finish(),
        };
        Ok(finished.map_err(|cause| cause.at(self.path))?)
    }
}

/// Writes the table at `source` again, with a label for each of its rows.
pub(super) fn write_table(
    target: &Path,
    source: &Path,
    options: &TableOptions,
    labels: &[u32],
    outputs: &Outputs,
) -> Result<()> {
    let table = table::open(source, options, drop)?;
    Ok(outputs.write(target, |path| write_labelled(path, &extension(target), table, labels))?)
}
