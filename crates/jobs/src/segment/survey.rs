//! One pass over the pixels and their labels, strip by strip. Every output is made from what it gathers.

use std::borrow::Cow;
use std::path::Path;

use seg_core::{BorderScan, Borders, Faces, Shape, Statistics, Window};
use vqseg_io::raster::{Patch, Source};
use vqseg_io::{Remedy, memory};

use super::inputs::picture_of;
use super::measures::Measurements;
use super::rasters::RasterFile;
use super::strips::for_each_batch;
use super::{Hierarchy, Job, Labels};
use crate::Result;

/// A strip holds about this many pixels: enough to share among threads, and little memory.
const STRIP_PIXELS: usize = 1 << 22;
/// Its rows are a multiple of this, as the blocks of most files are.
const STRIP_ROWS: usize = 512;
/// The bytes that a region takes, as a fixed part and one for each band: while it is measured, and in a table.
const MEASURED_BYTES: [usize; 2] = [40, 48];
const TABLE_BYTES: [usize; 2] = [260, 32];

/// What to do beyond measuring.
#[derive(Default)]
pub(super) struct Wishes<'a> {
    /// All that a table holds.
    pub attributes: bool,
    /// Which regions are adjacent.
    pub pairs: bool,
    pub label_files: Vec<&'a Path>,
    /// Keeps every so many rows and columns, to be drawn.
    pub view_step: Option<usize>,
}

pub(super) struct Survey {
    pub levels: Vec<Surveyed>,
    /// The pixels that were kept, and their labels in the first level.
    pub view: Option<(Patch<'static>, Vec<u32>)>,
}

/// What is known of one level. All but the statistics are there only if they were wished for.
pub(super) struct Surveyed {
    pub statistics: Statistics,
    pub measurements: Option<Measurements>,
    pub faces: Option<Faces>,
    scan: Option<BorderScan>,
}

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

impl Job<'_> {
    pub(super) fn admit_regions(&self, regions: usize, in_tables: bool) -> Result<()> {
        let bytes = |[fixed, a_band]: [usize; 2]| fixed + a_band * (self.inputs.bands() + self.measured_bands());
        let each = bytes(MEASURED_BYTES) + if in_tables { bytes(TABLE_BYTES) } else { 0 };
        Ok(memory::ensure(memory::product(&[regions, each]), Some(Remedy::Other("ask for fewer regions")))?)
    }

    pub(super) fn survey(&self, hierarchy: &Hierarchy, levels: &[Labels], wishes: Wishes) -> Result<Survey> {
        self.admit_regions(levels.iter().map(Labels::regions).sum(), wishes.attributes)?;
        let shape = self.inputs.shape();
        let is_volume = self.layout().volume;
        let start = |level: &Labels| Surveyed {
            statistics: Statistics::new(level.regions(), self.inputs.bands()),
            measurements: wishes.attributes.then(|| self.new_measurements(level.regions())),
            faces: (wishes.pairs || (wishes.attributes && is_volume))
                .then(|| Faces::new(shape, level.regions(), wishes.pairs)),
            scan: (wishes.attributes && !is_volume).then(|| BorderScan::new(shape.columns)),
        };
        let mut surveyed: Vec<Surveyed> = levels.iter().map(start).collect();
        let files = wishes.label_files.iter().map(|target| RasterFile::of_labels(self, target, levels.len()));
        let mut files = files.collect::<Result<Vec<_>>>()?;
        let mut view = Reduced::default();

        let windows = strips(shape);
        let progress = self.context.progress("Measuring");
        let mut done = 0.0;
        for_each_batch(
            &self.pixels(hierarchy, wishes.attributes)?,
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
                let measure = || -> Result<()> {
                    let mut strip = held.try_map(|strips| Ok::<_, crate::Error>(strips.read(window)?.in_order()))?;
                    strip.mask.iter().for_each(|mask| strip.picture.mask_by(mask));
                    let corner = [window[0].start, window[1].start];
                    let picture = picture_of(&strip.picture)?;
                    own.into_iter().try_for_each(|(statistics, labels)| statistics.add(&picture, labels, corner))?;
                    wishes
                        .view_step
                        .iter()
                        .for_each(|&step| view.add(&strip.picture, &labels[0], window[1].start, step));
                    if others.is_empty() { Ok(()) } else { self.measure(strip, &mut others, corner) }
                };
                let trace = || {
                    for (faces, scan, labels) in outlines {
                        faces.iter_mut().for_each(|faces| faces.add(labels));
                        scan.iter_mut().for_each(|scan| scan.add(labels));
                    }
                };
                let write = || files.iter_mut().try_for_each(|file| file.write(&interleave(&labels)));
                let (written, (measured, ())) = rayon::join(write, || rayon::join(measure, trace));
                written.and(measured)
            },
        )?;
        files.into_iter().try_for_each(RasterFile::finish)?;
        Ok(Survey { levels: surveyed, view: wishes.view_step.map(|_| (Patch::stacked(&view.parts), view.labels)) })
    }

    /// Each level's borders, smoothed if that is asked for. There are none unless attributes of a flat picture were wished for.
    pub(super) fn take_borders(&self, levels: &mut [Surveyed]) -> Result<Vec<Borders>> {
        let mut borders: Vec<Borders> =
            levels.iter_mut().filter_map(|level| level.scan.take()).map(BorderScan::finish).collect();
        if let Some(tolerance) = self.options.smooth.filter(|&tolerance| tolerance > 0.0) {
            self.context.stage("Smoothing");
            seg_core::smooth(&mut borders, self.inputs.shape(), tolerance)?;
        }
        Ok(borders)
    }
}

/// Every so many rows and columns of a flat picture.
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

/// The first of each pixel's values is from the first level, and so on.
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

/// The least step at which every so many rows and columns make at most `most` pixels, with no side over `longest`.
pub(super) fn step_to_fit(shape: Shape, most: usize, longest: usize) -> usize {
    let fits = |step: usize| {
        let [rows, columns] = [shape.rows, shape.columns].map(|size| size.div_ceil(step));
        rows * columns <= most && rows.max(columns) <= longest
    };
    (1..).find(|&step| fits(step)).unwrap_or(1)
}
