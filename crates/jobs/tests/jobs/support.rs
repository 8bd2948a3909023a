//! Small inputs, and running a job on them.

use std::path::{Path, PathBuf};

use ndarray::Array3;
use vqseg_io::geo::{Crs, Georeference};
use vqseg_io::raster::{Layout, Patch, RasterWriter, Scaling};
use vqseg_jobs::scene::Array;
use vqseg_jobs::segment::{self, AtHand, Job, Options, SavedTree};
use vqseg_jobs::{Context, Cut, Result};

/// Noise from `least` to `least + 1` on two halves that differ by 5, as (rows, columns, bands).
pub fn halves(bands: usize, least: f32) -> Array3<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    Array3::from_shape_fn((20, 24, bands), |(_, column, _)| least + rng.f32() + if column < 12 { 0.0 } else { 5.0 })
}

pub fn patch(values: Array3<f32>) -> Patch<'static> {
    Patch::new(values.insert_axis(ndarray::Axis(0)).into_dyn()).unwrap()
}

/// Writes a GeoTIFF with pixels of 10 metres, whose left edge is at this `column` of one grid.
pub fn geotiff(path: &Path, values: &Array3<f32>, column: usize) -> PathBuf {
    let (rows, columns, bands) = values.dim();
    let georeference = Georeference::new([10.0 * column as f64, 10.0, 0.0, 900.0, 0.0, -10.0], Crs::Epsg(32633));
    let layout = Layout { georeference, ..Layout::new([1, rows, columns]) };
    let mut writer = RasterWriter::create(path, "tif", &layout, &vec![Scaling::default(); bands]).unwrap();
    writer.write(values.as_slice().unwrap()).unwrap();
    writer.finish().unwrap();
    path.into()
}

pub fn two_regions() -> Options {
    Options { inputs: vec!["picture".into()], cuts: vec![Cut::Count(2)], ..Options::default() }
}

/// The tree of an array as it would be stored, and the job's notices as one text.
pub fn tree_of(array: Array, options: &Options, tree: Option<&SavedTree>) -> Result<(SavedTree, String)> {
    let context = Context::default();
    let job = Job::new(options, AtHand { arrays: vec![array], tree, cluster: None }, &context)?;
    let saved = segment::to_saved(&job, segment::merge(&job)?)?;
    Ok((saved, context.notices().into_iter().map(|notice| notice.text + "\n").collect()))
}
