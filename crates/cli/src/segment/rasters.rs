//! Outputs with a value for each pixel: labels, classes, means and pictures.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use seg_core::{Level, Statistics};
use vqseg_io::bitmap::Bitmap;
use vqseg_io::raster::{RasterValue, RasterWriter, Strip};
use vqseg_io::view::{Style, View};
use vqseg_io::{NumberType, extension};

use super::Job;
use super::outputs::Kind;

pub(super) fn write_rasters(
    job: &Job,
    strip: &Strip,
    levels: &[Level],
    first: &Statistics,
    classes: Option<&[u32]>,
) -> Result<()> {
    let (labels, bands) = (levels[0].labels(), first.bands());
    for target in job.paths(Kind::Labels) {
        write_raster(job, target, levels.len(), |pixels| {
            interleave(&levels.iter().map(|level| &level.labels()[pixels.clone()]).collect::<Vec<_>>())
        })?;
    }
    if let Some((target, classes)) = job.args.class_map.as_ref().zip(classes) {
        let of_pixels = |pixels: Range<usize>| labels[pixels].iter().map(|&label| classes[label as usize]).collect();
        if extension(target) == "png" {
            let classes: Vec<u32> = of_pixels(0..labels.len());
            write_picture(job, target, &View::new(strip, [0; 3]).draw(Style::Colors, &classes, |_, _| 0.0))?;
        } else {
            write_raster(job, target, 1, of_pixels)?;
        }
    }
    if job.args.means.is_none() && !job.wants(Kind::Picture) {
        return Ok(());
    }
    let region_means = (1..=first.regions() as u32).flat_map(|label| first.bands_of(label).map(|band| band.mean));
    let means: Vec<f64> = std::iter::repeat_n(f64::NAN, bands).chain(region_means).collect();
    if let Some(target) = &job.args.means {
        let of_pixels =
            |pixels: Range<usize>| labels[pixels].iter().flat_map(|&label| &means[label as usize * bands..][..bands]);
        if strip.values.number_type() == NumberType::F64 {
            write_raster(job, target, bands, |pixels| of_pixels(pixels).copied().collect())?;
        } else {
            write_raster(job, target, bands, |pixels| of_pixels(pixels).map(|&mean| mean as f32).collect())?;
        }
    }
    for target in job.paths(Kind::Picture) {
        let drawn = View::new(strip, job.args.rgb(bands)?)
            .draw(job.args.style(), labels, |label, band| means[label as usize * bands + band]);
        write_picture(job, target, &drawn)?;
    }
    Ok(())
}

fn write_picture(job: &Job, target: &Path, drawn: &Bitmap) -> Result<()> {
    Ok(job.context.outputs.write(target, |path| Ok(std::fs::write(path, drawn.encode(&extension(target))?)?))?)
}

/// `values` gives the bands of a run of pixels.
fn write_raster<T: RasterValue>(
    job: &Job,
    target: &Path,
    bands: usize,
    values: impl Fn(Range<usize>) -> Vec<T>,
) -> Result<()> {
    let (mut writer, [planes, rows, columns]) = (raster_writer(job, target, bands)?, job.layout.size);
    let (pixels, step) = (planes * rows * columns, 256 * columns);
    let written =
        (0..pixels).step_by(step).try_for_each(|first| writer.write(&values(first..pixels.min(first + step))));
    Ok(written.and_then(|()| writer.finish()).map_err(|cause| cause.at(target))?)
}

pub(super) fn raster_writer<T: RasterValue>(job: &Job, target: &Path, bands: usize) -> Result<RasterWriter<T>> {
    let path = job.context.outputs.stage(target)?;
    Ok(RasterWriter::create(&path, &extension(target), &job.layout, bands).map_err(|cause| cause.at(target))?)
}

/// The first of each pixel's values is from the first level, and so on.
pub(super) fn interleave(levels: &[&[u32]]) -> Vec<u32> {
    (0..levels[0].len()).flat_map(|pixel| levels.iter().map(move |labels| labels[pixel])).collect()
}
