//! Outputs with a value for each pixel: labels, classes, means and pictures.

use std::path::Path;

use seg_core::Statistics;
use vqseg_io::bitmap::Bitmap;
use vqseg_io::raster::{Layout, Patch, RasterValue, RasterWriter};
use vqseg_io::view::{Style, View};
use vqseg_io::{Notice, NumberType, extension};

use super::options::Kind;
use super::survey::{step_to_fit, strips};
use super::{Job, Labels};
use crate::Result;

/// A tiled job's pictures are reduced to this many pixels, which viewers still open at once.
const MAX_PICTURE_PIXELS: usize = 1 << 25;
/// So many values are looked up and written at a time.
const VALUES_AT_ONCE: usize = 1 << 22;

/// A staged raster that is being written.
pub(super) struct RasterFile<'a, T> {
    target: &'a Path,
    writer: RasterWriter<T>,
}

impl<'a> RasterFile<'a, u32> {
    pub fn of_labels(job: &Job, target: &'a Path, bands: usize) -> Result<Self> {
        Self::create(job, target, &Layout { scalings: Vec::new(), ..job.layout().clone() }, bands)
    }
}

impl<'a, T: RasterValue> RasterFile<'a, T> {
    fn create(job: &Job, target: &'a Path, layout: &Layout, bands: usize) -> Result<Self> {
        let path = job.context.outputs.stage(target)?;
        let writer =
            RasterWriter::create(&path, &extension(target), layout, bands).map_err(|cause| cause.at(target))?;
        Ok(Self { target, writer })
    }

    pub fn write(&mut self, values: &[T]) -> Result<()> {
        Ok(self.writer.write(values).map_err(|cause| cause.at(self.target))?)
    }

    pub fn finish(self) -> Result<()> {
        Ok(self.writer.finish().map_err(|cause| cause.at(self.target))?)
    }

    /// Gives each pixel the `bands` values that the table holds for its label.
    fn fill(mut self, job: &Job, level: &Labels, table: &[T], bands: usize) -> Result<()> {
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

impl Job<'_> {
    /// Pictures show every so many rows and columns. `None` if there is no picture to draw.
    pub(super) fn picture_step(&self) -> Option<usize> {
        let draws_classes = self.options.class_map.as_deref().is_some_and(|path| extension(path) == "png");
        let most = if self.options.is_tiled() { MAX_PICTURE_PIXELS } else { usize::MAX };
        (self.options.wants(Kind::Picture) || draws_classes).then(|| step_to_fit(self.inputs.shape(), most, usize::MAX))
    }

    pub(super) fn write_rasters(
        &self,
        level: &Labels,
        statistics: &Statistics,
        view: Option<&(Patch, Vec<u32>)>,
        classes: Option<&[u32]>,
    ) -> Result<()> {
        let bands = statistics.bands();
        if let Some(target) = &self.options.means {
            let of_regions = (1..=level.regions() as u32).flat_map(|label| statistics.bands_of(label));
            let means = std::iter::repeat_n(f64::NAN, bands).chain(of_regions.map(|band| band.mean));
            if self.inputs.sources.picture.number_type() == NumberType::F64 {
                let means: Vec<f64> = means.collect();
                RasterFile::create(self, target, self.layout(), bands)?.fill(self, level, &means, bands)?;
            } else {
                let means: Vec<f32> = means.map(|mean| mean as f32).collect();
                RasterFile::create(self, target, self.layout(), bands)?.fill(self, level, &means, bands)?;
            }
        }
        let class_map = self.options.class_map.as_deref().zip(classes);
        if let Some((target, classes)) = class_map.filter(|(target, _)| extension(target) != "png") {
            RasterFile::of_labels(self, target, 1)?.fill(self, level, classes, 1)?;
        }

        let Some((patch, labels)) = view else { return Ok(()) };
        let view = View::new(patch, self.options.shown_bands(bands)?);
        if let Some((target, classes)) = class_map.filter(|(target, _)| extension(target) == "png") {
            let classes: Vec<u32> = labels.iter().map(|&label| classes[label as usize]).collect();
            self.write_picture(target, &view.draw(Style::Colors, &classes, |_, _| 0.0))?;
        }
        let mean = |label: u32, band: usize| statistics.band(label, band).mean;
        let mut targets = self.options.paths(Kind::Picture);
        targets.try_for_each(|target| self.write_picture(target, &view.draw(self.options.style, labels, mean)))
    }

    fn write_picture(&self, target: &Path, drawn: &Bitmap) -> Result<()> {
        if let Some(step) = self.picture_step().filter(|&step| step > 1) {
            let text =
                format!("is reduced to {} x {} pixels, one in {step} along each side", drawn.columns, drawn.rows);
            self.context.notice(Notice::new(text).at(target));
        }
        Ok(self.context.outputs.write(target, |path| Ok(std::fs::write(path, drawn.encode(&extension(target))?)?))?)
    }
}
