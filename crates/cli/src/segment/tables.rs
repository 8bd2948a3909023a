//! Attributes, classes and polygons.

use anyhow::Result;
use ndarray::Array2;
use seg_core::{Borders, Column, Level, Outlines, Placement, Statistics};
use vqseg_io::features::{Layer, write_csv, write_geojson, write_geopackage};
use vqseg_io::raster::Crs;

use super::Job;
use super::outputs::Kind;

/// The geometry of one flat level.
pub(super) struct Shapes {
    pub borders: Borders,
    /// For regions that may be in several parts.
    pub parts: Option<Outlines>,
}

/// With `--classes`: for each label, and 0 for 0, its class from 1.
pub(super) fn classify(job: &Job, level: &Statistics) -> Result<Option<Vec<u32>>> {
    let Some(size) = job.args.classes else { return Ok(None) };
    let scales: Vec<f64> = job.weights(level).into_iter().map(f64::sqrt).collect();
    let means = Array2::from_shape_fn((level.regions(), scales.len()), |(row, band)| {
        level.band(row as u32 + 1, band).mean * scales[band]
    });
    let areas: Vec<f64> = (1..=level.regions() as u32).map(|label| level.pixels(label) as f64).collect();
    let settings = vq_core::Settings { seed: job.args.seed, ..vq_core::Settings::new(size) };
    let trained = vq_core::train(&vq_core::Vectors::new(means.view()).weighted(&areas), &settings)?;
    if trained.codebook.nrows() < size {
        job.context
            .console
            .notice(format!("made {} classes, not {size}: no more regions differ", trained.codebook.nrows()));
    }
    Ok(Some([0].into_iter().chain(trained.labels.iter().map(|label| label + 1)).collect()))
}

/// `shapes` is empty for a volume.
pub(super) fn write_tables(
    job: &Job,
    levels: &[Level],
    statistics: &[Statistics],
    shapes: &[Shapes],
    classes: Option<&[u32]>,
) -> Result<()> {
    if !job.wants_attributes() {
        return Ok(());
    }
    let georeference = &job.layout.georeference;
    note_lost_georeferencing(job);
    let layer_of = |(index, (level, statistics)): (usize, (&Level, &Statistics))| {
        let placement = match shapes.get(index) {
            Some(shapes) => Placement::Plane { borders: &shapes.borders, transform: georeference.transform() },
            None => Placement::Volume { spacing: job.recipe.spacing.unwrap_or([1.0; 3]) },
        };
        let coarser = levels.iter().filter(|other| other.regions() < level.regions());
        let parents = coarser.max_by_key(|other| other.regions()).map(|next| level.parents(next));
        let mut columns = seg_core::attributes(statistics, placement, parents.as_deref());
        columns.extend(classes.map(|classes| class_column(level, &levels[0], classes)));
        layer(columns, shapes.get(index))
    };
    let layers: Vec<Layer> = levels.iter().zip(statistics).enumerate().map(layer_of).collect();
    for (target, kind) in &job.outputs {
        match kind {
            Kind::GeoPackage => {
                job.context.outputs.write(target, |path| write_geopackage(path, &layers, georeference))?
            }
            Kind::GeoJson => job.context.outputs.write(target, |path| write_geojson(path, &layers, georeference))?,
            Kind::Csv => job.context.outputs.write(target, |path| write_csv(path, &layers))?,
            Kind::Labels | Kind::Picture | Kind::Page => {}
        }
    }
    Ok(())
}

fn note_lost_georeferencing(job: &Job) {
    let (georeference, console) = (&job.layout.georeference, &job.context.console);
    if georeference.has_only_control_points() {
        console.notice("the input has only control points, so coordinates are in pixels; warp it with gdalwarp first");
    } else if *georeference.crs() == Crs::Unknown && job.wants_polygons() {
        console.notice(
            "the input's CRS cannot be kept; the polygons have its coordinates, so assign it to them in your GIS",
        );
    }
}

/// A region finer than those that were classified has its parent's class, and a coarser one has none.
fn class_column(level: &Level, classified: &Level, classes: &[u32]) -> Column {
    let values = if level.regions() >= classified.regions() {
        level.parents(classified)[1..].iter().map(|&parent| classes[parent as usize].into()).collect()
    } else {
        vec![f64::NAN; level.regions()]
    };
    Column { name: "class".into(), is_integer: true, values }
}

fn layer(columns: Vec<Column>, shapes: Option<&Shapes>) -> Layer<'_> {
    let polygons = move |row: usize| match shapes {
        Some(Shapes { parts: Some(parts), .. }) => parts.polygons(row as u32 + 1),
        Some(Shapes { borders, .. }) => vec![borders.polygon(row as u32 + 1)],
        None => Vec::new(),
    };
    Layer { columns, polygons: Box::new(polygons), is_multipart: shapes.is_some_and(|shapes| shapes.parts.is_some()) }
}
