//! Attributes and polygons.

use seg_core::{Borders, Column, Connectivity, Placement};
use vqseg_io::features::{self, Layer, MAX_COLUMNS};
use vqseg_io::geo::Ground;
use vqseg_io::raster::Calibration;
use vqseg_io::{Notice, Remedy, gdal};

use crate::segment::notices::lost_georeferencing;
use crate::segment::plan::Kind;
use crate::segment::run::{Surveyed, measured_bands, named_columns};
use crate::segment::{Job, Labels};
use crate::{Error, Result};

/// The most columns of a flat level's table that belong to no band.
const OWN_COLUMNS: usize = 15;
/// A band's columns: its mean, deviation, least and greatest value.
const COLUMNS_A_BAND: usize = 4;

/// Refuses, before any work, tables that could not be written.
pub(super) fn admit_tables(job: &Job) -> Result<()> {
    let most = (MAX_COLUMNS - OWN_COLUMNS - usize::from(job.inputs.sources.seeds.is_some())) / COLUMNS_A_BAND;
    let bands = job.inputs.bands.len() + measured_bands(job);
    for target in job.plan.targets.paths(Kind::GeoPackage).chain(job.plan.targets.paths(Kind::Converted)) {
        if bands > most {
            let message = format!("holds the attributes of at most {most} bands; .geojson and .csv hold more");
            return Err(Error::unsuitable(message).at(target));
        }
        features::driver_for(target).map(gdal::check_writer).transpose().map_err(|cause| cause.at(target))?;
    }
    if job.plan.targets.lonlat {
        if job.layout().georeference.crs().definition().is_none() {
            return Err(Error::option("lonlat", "needs an input whose CRS is known"));
        }
        gdal::check_writer("GeoJSON")?;
    }
    Ok(())
}

/// Each level's table and outlines. `borders` is empty for a volume.
pub(super) fn to_layers(
    job: &Job,
    levels: &[Labels],
    surveyed: &[Surveyed],
    borders: Vec<Borders>,
    classes: Option<&[u32]>,
) -> Vec<Layer> {
    let transform = measuring_transform(job);
    let shape = job.inputs.shape();
    let georeference = &job.layout().georeference;
    let ground = Ground::of(georeference, [shape.rows, shape.columns]);
    let ground = ground.as_ref().map(|ground| |place| ground.at(place));
    let ground = ground.as_ref().map(|ground| ground as _);
    let is_in_angles = georeference.crs().is_geographic();
    let mut borders = borders.into_iter();
    let layer = |(index, Surveyed { statistics, measurements, faces, .. }): (usize, &Surveyed)| {
        let level = &levels[index];
        let borders = borders.next();
        let placement = match (&borders, faces) {
            (Some(borders), _) => Placement::Plane { borders, transform, shape, ground, is_in_angles },
            (None, faces) => {
                Placement::Volume { spacing: job.plan.settings.spacing.unwrap_or([1.0; 3]), faces: faces.as_ref()? }
            }
        };
        let parents = Labels::next_coarser(levels, index).map(|next| level.parents(&levels[next]));
        let mut columns = seg_core::attributes(statistics, placement, parents.as_deref());
        columns.extend(classes.map(|classes| class_column(level, &levels[0], classes)));
        columns.extend(named_columns(
            job,
            statistics,
            measurements.as_ref()?,
            MAX_COLUMNS.saturating_sub(columns.len()),
        ));
        // Regions whose pixels may only touch can be in several parts.
        Some(Layer::new(columns, borders, job.plan.settings.connectivity == Connectivity::Corners))
    };
    surveyed.iter().enumerate().filter_map(layer).collect()
}

/// The transform in which regions are measured: that of the map, or else of a microscope's scale.
fn measuring_transform(job: &Job) -> [f64; 6] {
    let layout = job.layout();
    match &layout.calibration {
        Some(Calibration { size: [_, height, width], unit })
            if !layout.is_volume() && !layout.georeference.is_placed() =>
        {
            let text =
                format!("a pixel is {width} x {height} {unit}, so areas, perimeters and centroids are in that unit");
            job.context.notice(Notice::new(text));
            [0.0, *width, 0.0, 0.0, 0.0, *height]
        }
        _ => layout.georeference.transform(),
    }
}

pub(super) fn write_tables(job: &Job, layers: &[Layer]) -> Result<()> {
    let targets = &job.plan.targets;
    let outputs = &job.context.outputs;
    let georeference = &job.layout().georeference;
    lost_georeferencing(georeference, targets.wants_polygons())
        .into_iter()
        .for_each(|notice| job.context.notice(notice));
    for target in targets.paths(Kind::GeoPackage) {
        outputs.write(target, |path| features::write_geopackage(path, layers, georeference))?;
    }
    for target in targets.paths(Kind::Converted) {
        features::write_converted(outputs, target, layers, georeference)?;
        let is_long = |column: &Column| column.name.len() > features::SHAPEFILE_NAME;
        if vqseg_io::extension(target) == "shp" && layers[0].columns.iter().any(is_long) {
            job.context.notice(Notice::new("a Shapefile cuts the names of columns to ten letters").at(target));
        }
    }
    for target in targets.paths(Kind::GeoJson) {
        outputs.write(target, |path| {
            features::write_geojson(path, layers, georeference)?;
            if targets.lonlat { features::to_longitude_and_latitude(path) } else { Ok(()) }
        })?;
        let crs = georeference.crs();
        if !targets.lonlat && crs.definition().is_some() && !crs.is_geographic() {
            let text =
                format!("its coordinates are in {crs}, which a GIS follows, but web maps need longitude and latitude");
            job.context.notice(Notice::new(text).at(target).with(Remedy::turn_on("lonlat", "for those")));
        }
    }
    Ok(targets
        .paths(Kind::Csv)
        .try_for_each(|target| outputs.write(target, |path| features::write_csv(path, layers)))?)
}

/// Each region's class. A region finer than those that were classified has its parent's class, and a coarser one has none.
fn class_column(level: &Labels, classified: &Labels, classes: &[u32]) -> Column {
    let values = if level.regions() >= classified.regions() {
        level.parents(classified)[1..].iter().map(|&parent| classes[parent as usize].into()).collect()
    } else {
        vec![f64::NAN; level.regions()]
    };
    Column { name: "class".into(), is_integer: true, values }
}
