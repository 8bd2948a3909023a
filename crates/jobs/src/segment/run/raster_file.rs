//! Writing a raster with a value for each pixel, strip by strip.

use std::path::Path;

use seg_core::{Shape, Window};
use vqseg_io::extension;
use vqseg_io::raster::{RasterValue, RasterWriter, Scaling};

use crate::Result;
use crate::segment::{Job, Labels};

/// The pixels of a strip: enough to share among threads, and little memory.
const STRIP_PIXELS: usize = 1 << 22;
/// A strip's rows are a multiple of this number, as those of most files' blocks are.
const STRIP_ROWS: usize = 512;
/// The values that are looked up and written at a time. More would only take memory.
const VALUES_AT_ONCE: usize = 1 << 22;

/// The strips of a picture, in raster order: whole planes where those are small, and else whole rows.
pub(super) fn strips(shape: Shape) -> Vec<Window> {
    let Shape { depth, rows, columns } = shape;
    let height = (STRIP_PIXELS / columns).max(1).next_multiple_of(STRIP_ROWS);
    let planes = (height / rows).max(1);
    let of_planes = move |plane: usize| {
        let strip = move |row: usize| [plane..depth.min(plane + planes), row..rows.min(row + height), 0..columns];
        (0..rows).step_by(height).map(strip)
    };
    (0..depth).step_by(planes).flat_map(of_planes).collect()
}

/// A staged raster that is being written.
pub struct RasterFile<'a, T> {
    target: &'a Path,
    writer: RasterWriter<T>,
}

impl<'a> RasterFile<'a, u32> {
    pub fn of_labels(job: &Job, target: &'a Path, bands: usize) -> Result<Self> {
        Self::create(job, target, &vec![Scaling::default(); bands])
    }
}

impl<'a, T: RasterValue> RasterFile<'a, T> {
    /// Stages a raster on the job's grid, with a band for each of the `scalings`.
    pub fn create(job: &Job, target: &'a Path, scalings: &[Scaling]) -> Result<Self> {
        let path = job.context.outputs.stage(target)?;
        let writer = RasterWriter::create(&path, &extension(target), job.layout(), scalings)
            .map_err(|cause| cause.at(target))?;
        Ok(Self { target, writer })
    }

    pub fn write(&mut self, values: &[T]) -> Result<()> {
        Ok(self.writer.write(values).map_err(|cause| cause.at(self.target))?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.writer.finish().map_err(|cause| cause.at(self.target))?)
    }

    /// Gives each pixel the `bands` values that the table holds for its label.
    pub fn fill(mut self, job: &Job, level: &Labels, table: &[T], bands: usize) -> Result<()> {
        let shape = job.inputs.shape();
        let rows_at_once = VALUES_AT_ONCE.div_ceil(shape.columns * bands);
        for window in strips(shape) {
            for labels in level.strip(&window).chunks(rows_at_once * shape.columns) {
                let mut values = Vec::with_capacity(labels.len() * bands);
                labels.iter().for_each(|&label| values.extend_from_slice(&table[label as usize * bands..][..bands]));
                self.write(&values)?;
            }
        }
        self.finish()
    }
}
