//! One pass over the pixels and their labels, strip by strip. Every output is made from what it gathers.

use std::borrow::Cow;
use std::path::Path;

use seg_core::{BorderScan, Borders, Faces, Shape, Statistics};
use vqseg_io::raster::{Patch, Source};
use vqseg_io::{Remedy, memory};

use super::hierarchy::{Hierarchy, Labels, Merges};
use super::measures::{Measurements, measure, measured_bands, new_measurements};
use super::raster_file::{RasterFile, strips};
use crate::Result;
use crate::segment::Job;
use crate::segment::open::{Rasters, for_each_batch, picture_of};

/// The bytes that a region takes while it is measured.
const MEASURED: RegionBytes = RegionBytes { fixed: 40, a_band: 48 };
/// The bytes that a region takes in a table, with its outline.
const IN_TABLE: RegionBytes = RegionBytes { fixed: 260, a_band: 32 };

struct RegionBytes {
    fixed: usize,
    a_band: usize,
}

/// What to do beyond measuring.
#[derive(Default)]
pub struct Wishes<'a> {
    /// Whether all that a table holds is measured.
    pub attributes: bool,
    /// Whether adjacent regions are listed.
    pub pairs: bool,
    pub label_files: Vec<&'a Path>,
    /// The step between the rows, and the columns, that are kept to be drawn.
    pub view_step: Option<usize>,
}

pub struct Survey {
    pub levels: Vec<Surveyed>,
    /// The pixels that were kept, and their labels in the first level.
    pub view: Option<(Patch<'static>, Vec<u32>)>,
}

/// What is known of one level. All but the statistics are there only if they were wished for.
pub struct Surveyed {
    pub statistics: Statistics,
    pub measurements: Option<Measurements>,
    pub faces: Option<Faces>,
    scan: Option<BorderScan>,
}

/// Refuses a number of regions that would not fit in memory.
pub fn admit_regions(job: &Job, regions: usize, in_tables: bool) -> Result<()> {
    let bytes = |RegionBytes { fixed, a_band }| fixed + a_band * (job.inputs.bands.len() + measured_bands(job));
    let each = bytes(MEASURED) + if in_tables { bytes(IN_TABLE) } else { 0 };
    Ok(memory::ensure(memory::product(&[regions, each]), Some(Remedy::Other("ask for fewer regions")))?)
}

pub fn survey(job: &Job, hierarchy: &Hierarchy, levels: &[Labels], wishes: Wishes) -> Result<Survey> {
    admit_regions(job, levels.iter().map(Labels::regions).sum(), wishes.attributes)?;
    let shape = job.inputs.shape();
    let is_volume = job.layout().is_volume();
    let start = |level: &Labels| Surveyed {
        statistics: Statistics::new(level.regions(), job.inputs.bands.len()),
        measurements: wishes.attributes.then(|| new_measurements(job, level.regions())),
        faces: (wishes.pairs || (wishes.attributes && is_volume))
            .then(|| Faces::new(shape, level.regions(), wishes.pairs)),
        scan: (wishes.attributes && !is_volume).then(|| BorderScan::new(shape.columns)),
    };
    let mut surveyed: Vec<Surveyed> = levels.iter().map(start).collect();
    let files = wishes.label_files.iter().map(|target| RasterFile::of_labels(job, target, levels.len()));
    let mut files = files.collect::<Result<Vec<_>>>()?;
    let mut view = Reduced::default();

    let windows = strips(shape);
    let progress = job.context.progress("Measuring");
    let mut done = 0.0;
    for_each_batch(
        &sources(job, hierarchy, wishes.attributes),
        &windows.chunks(1).collect::<Vec<_>>(),
        |batch, held| {
            let window = &batch[0];
            if progress(done / windows.len() as f64).is_break() {
                return Err(seg_core::Error::Interrupted.into());
            }
            done += 1.0;
            let labels: Vec<Cow<[u32]>> = levels.iter().map(|level| level.strip(window)).collect();
            let mut own = Vec::new();
            let mut others = Vec::new();
            let mut outlines = Vec::new();
            for (Surveyed { statistics, measurements, faces, scan }, labels) in surveyed.iter_mut().zip(&labels) {
                own.push((statistics, &**labels));
                others.extend(measurements.as_mut().map(|measurements| (measurements, &**labels)));
                outlines.push((faces, scan, &**labels));
            }
            let measure_strip = || -> Result<()> {
                let mut strip = held.try_map(|strips| Ok::<_, crate::Error>(strips.read(window)?.in_order()))?;
                strip.mask.iter().for_each(|mask| strip.picture.mask_by(mask));
                let corner = [window[0].start, window[1].start];
                let picture = picture_of(&strip.picture)?;
                own.into_iter().try_for_each(|(statistics, labels)| statistics.add(&picture, labels, corner))?;
                wishes.view_step.iter().for_each(|&step| view.add(&strip.picture, &labels[0], window[1].start, step));
                if others.is_empty() { Ok(()) } else { measure(job, strip, &mut others, corner) }
            };
            let trace = || {
                for (faces, scan, labels) in outlines {
                    faces.iter_mut().for_each(|faces| faces.add(labels));
                    scan.iter_mut().for_each(|scan| scan.add(labels));
                }
            };
            let write = || files.iter_mut().try_for_each(|file| file.write(&interleave(&labels)));
            let (written, (measured, ())) = rayon::join(write, || rayon::join(measure_strip, trace));
            written.and(measured)
        },
    )?;
    files.into_iter().try_for_each(RasterFile::finish)?;
    Ok(Survey { levels: surveyed, view: wishes.view_step.map(|_| (Patch::stacked(&view.parts), view.labels)) })
}

/// Where the survey gets its pixels: from memory, if they are there already.
fn sources<'a>(job: &'a Job, hierarchy: &'a Hierarchy, with_measures: bool) -> Rasters<&'a dyn Source> {
    let all = job.inputs.all();
    let own = match &hierarchy.merges {
        Merges::Exact { whole, .. } => Rasters::new(&whole.patch as &dyn Source),
        Merges::Tiled(_) => Rasters { mask: all.mask, ..Rasters::new(all.picture) },
    };
    if with_measures {
        Rasters { seeds: all.seeds, features: job.inputs.features(), measures: all.measures, ..own }
    } else {
        own
    }
}

/// Each level's borders, smoothed if that is asked for. There are none unless attributes of a flat picture were wished for.
pub fn take_borders(job: &Job, levels: &mut [Surveyed]) -> Result<Vec<Borders>> {
    let mut borders: Vec<Borders> =
        levels.iter_mut().filter_map(|level| level.scan.take()).map(BorderScan::finish).collect();
    if job.plan.smooth > 0.0 {
        job.context.stage("Smoothing");
        seg_core::smooth(&mut borders, job.inputs.shape(), job.plan.smooth)?;
    }
    Ok(borders)
}

/// The rows and columns of a flat picture that are kept to be drawn.
#[derive(Default)]
struct Reduced {
    parts: Vec<Patch<'static>>,
    labels: Vec<u32>,
}

impl Reduced {
    fn add(&mut self, strip: &Patch, labels: &[u32], first_row: usize, step: usize) {
        let [_, rows, columns] = strip.size();
        let skipped = (first_row.next_multiple_of(step) - first_row).min(rows);
        self.parts.push(strip.window(&[0..1, skipped..rows, 0..columns]).reduced(step));
        let kept_rows = labels.chunks_exact(columns).skip(skipped).step_by(step);
        kept_rows.for_each(|row| self.labels.extend(row.iter().step_by(step)));
    }
}

/// Each pixel's labels in all the levels, side by side.
fn interleave<'a>(levels: &'a [Cow<[u32]>]) -> Cow<'a, [u32]> {
    if let [only] = levels {
        return Cow::Borrowed(only);
    }
    let mut values = vec![0; levels.len() * levels[0].len()];
    for (level, labels) in levels.iter().enumerate() {
        values[level..].iter_mut().step_by(levels.len()).zip(&**labels).for_each(|(value, &label)| *value = label);
    }
    values.into()
}

/// The least step between rows and columns at which they make at most `most` pixels, with no side over `longest`.
pub fn step_to_fit(shape: Shape, most: usize, longest: usize) -> usize {
    let fits = |step: usize| {
        let [rows, columns] = [shape.rows, shape.columns].map(|size| size.div_ceil(step));
        rows * columns <= most && rows.max(columns) <= longest
    };
    (1..).find(|&step| fits(step)).unwrap_or(1)
}
