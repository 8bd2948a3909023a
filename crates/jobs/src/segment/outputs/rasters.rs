//! Outputs with a value for each pixel: labels, classes, means and pictures.

use std::path::Path;

use seg_core::Statistics;
use vqseg_io::bitmap::Bitmap;
use vqseg_io::raster::{Patch, Scaling};
use vqseg_io::view::{Style, View};
use vqseg_io::{Notice, NumberType, extension};

use crate::Result;
use crate::segment::plan::Kind;
use crate::segment::run::{RasterFile, step_to_fit};
use crate::segment::{Job, Labels};

/// The most pixels of a tiled job's pictures. Viewers still open as many at once.
const MAX_PICTURE_PIXELS: usize = 1 << 25;
/// The step between the rows, and the columns, that pictures show. `None` if there is no picture to draw.
pub(super) fn picture_step(job: &Job) -> Option<usize> {
    let draws_classes = job.plan.targets.class_map.as_deref().is_some_and(|path| extension(path) == "png");
    let most = if job.plan.is_tiled() { MAX_PICTURE_PIXELS } else { usize::MAX };
    (job.plan.targets.wants(Kind::Picture) || draws_classes).then(|| step_to_fit(job.inputs.shape(), most, usize::MAX))
}

pub(super) fn write_rasters(
    job: &Job,
    level: &Labels,
    statistics: &Statistics,
    view: Option<&(Patch, Vec<u32>)>,
    classes: Option<&[u32]>,
) -> Result<()> {
    let bands = statistics.bands();
    if let Some(target) = &job.plan.targets.means {
        let of_regions = (1..=level.regions() as u32).flat_map(|label| statistics.bands_of(label));
        let means = std::iter::repeat_n(f64::NAN, bands).chain(of_regions.map(|band| band.mean));
        let scalings: Vec<Scaling> = job.inputs.bands.iter().map(|band| band.scaling).collect();
        if job.inputs.sources.picture.number_type() == NumberType::F64 {
            let means: Vec<f64> = means.collect();
            RasterFile::create(job, target, &scalings)?.fill(job, level, &means, bands)?;
        } else {
            let means: Vec<f32> = means.map(|mean| mean as f32).collect();
            RasterFile::create(job, target, &scalings)?.fill(job, level, &means, bands)?;
        }
    }
    let class_map = job.plan.targets.class_map.as_deref().zip(classes);
    if let Some((target, classes)) = class_map.filter(|(target, _)| extension(target) != "png") {
        RasterFile::of_labels(job, target, 1)?.fill(job, level, classes, 1)?;
    }

    let Some((patch, labels)) = view else { return Ok(()) };
    let view = View::new(patch, job.plan.targets.rgb);
    if let Some((target, classes)) = class_map.filter(|(target, _)| extension(target) == "png") {
        let classes: Vec<u32> = labels.iter().map(|&label| classes[label as usize]).collect();
        write_picture(job, target, &view.draw(Style::Colors, &classes, |_, _| 0.0))?;
    }
    let mean = |label: u32, band: usize| statistics.band(label, band).mean;
    let mut targets = job.plan.targets.paths(Kind::Picture);
    targets.try_for_each(|target| write_picture(job, target, &view.draw(job.plan.targets.style, labels, mean)))
}

fn write_picture(job: &Job, target: &Path, drawn: &Bitmap) -> Result<()> {
    if let Some(step) = picture_step(job).filter(|&step| step > 1) {
        let text = format!("is reduced to {} x {} pixels, one in {step} along each side", drawn.columns, drawn.rows);
        job.context.notice(Notice::new(text).at(target));
    }
    Ok(job.context.outputs.write(target, |path| Ok(std::fs::write(path, drawn.encode(&extension(target))?)?))?)
}
