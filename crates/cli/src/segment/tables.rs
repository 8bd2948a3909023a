//! Attributes, classes and polygons.

use anyhow::Result;
use ndarray::Array2;
use seg_core::{Borders, Column, Level, Outlines, Placement, Statistics};
use vqseg_io::features::{Field, Layer, write_csv, write_geojson, write_geopackage};
use vqseg_io::raster::Crs;

use super::Job;
use super::args::Kind;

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
    if georeference.has_only_control_points() {
        job.context
            .console
            .notice("the input has only control points, so coordinates are in pixels; warp it with gdalwarp first");
    } else if *georeference.crs() == Crs::Unknown && job.wants_polygons() {
        job.context.console.notice(
            "the input's CRS cannot be kept; the polygons have its coordinates, so assign it to them in your GIS",
        );
    }
    let table = |index: usize| {
        let placement =
            shapes.get(index).map_or(Placement::Volume { spacing: job.recipe.spacing.unwrap_or([1.0; 3]) }, |shapes| {
                Placement::Plane { borders: &shapes.borders, transform: georeference.transform() }
            });
        let coarser =
            levels.iter().filter(|other| other.regions() < levels[index].regions()).max_by_key(|other| other.regions());
        let mut columns = seg_core::attributes(
            &statistics[index],
            placement,
            coarser.map(|coarser| levels[index].parents(coarser)).as_deref(),
        );
        if let Some(classes) = classes {
            // A finer region has its parent's class; a coarser one has none.
            let holders = (levels[index].regions() >= levels[0].regions()).then(|| levels[index].parents(&levels[0]));
            let class =
                |label: usize| holders.as_ref().map_or(f64::NAN, |holders| classes[holders[label] as usize].into());
            columns.push(Column {
                name: "class".into(),
                is_integer: true,
                values: (1..=levels[index].regions()).map(class).collect(),
            });
        }
        columns
    };
    let tables: Vec<Vec<Column>> = (0..levels.len()).map(table).collect();
    let layers: Vec<Layer> =
        tables.iter().enumerate().map(|(index, columns)| layer(columns, shapes.get(index))).collect();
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

fn layer<'a>(columns: &'a [Column], shapes: Option<&'a Shapes>) -> Layer<'a> {
    let polygons = move |row: usize| match shapes {
        Some(Shapes { parts: Some(parts), .. }) => parts.polygons(row as u32 + 1),
        Some(Shapes { borders, .. }) => vec![borders.polygon(row as u32 + 1)],
        None => Vec::new(),
    };
    let fields = columns
        .iter()
        .map(|Column { name, is_integer, values }| Field { name, is_integer: *is_integer, values })
        .collect();
    Layer { fields, polygons: Box::new(polygons), is_multipart: shapes.is_some_and(|shapes| shapes.parts.is_some()) }
}
