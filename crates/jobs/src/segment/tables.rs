//! Attributes, classes and polygons.

use seg_core::{Borders, Column, Placement, Statistics};
use vqseg_io::features::{self, Layer, MAX_COLUMNS};
use vqseg_io::raster::Calibration;
use vqseg_io::{Notice, Remedy, gdal};

use super::notices::lost_georeferencing;
use super::options::Kind;
use super::survey::Surveyed;
use super::{Job, Labels};
use crate::{Error, Result};

/// A flat level's table has at most this many columns of its own, and this many for each band.
const OWN_COLUMNS: usize = 10;
const COLUMNS_A_BAND: usize = 4;

impl Job<'_> {
    pub(super) fn admit_tables(&self) -> Result<()> {
        let most = (MAX_COLUMNS - OWN_COLUMNS - usize::from(self.inputs.sources.seeds.is_some())) / COLUMNS_A_BAND;
        let bands = self.inputs.bands() + self.measured_bands();
        for target in self.options.paths(Kind::GeoPackage).chain(self.options.paths(Kind::Converted)) {
            if bands > most {
                let message = format!("holds the attributes of at most {most} bands; .geojson and .csv hold more");
                return Err(Error::unsuitable(message).at(target));
            }
            features::driver_for(target).map(gdal::check_writer).transpose().map_err(|cause| cause.at(target))?;
        }
        if self.options.lonlat {
            if self.layout().georeference.crs().definition().is_none() {
                return Err(Error::option("lonlat", "needs an input whose CRS is known"));
            }
            gdal::check_writer("GeoJSON")?;
        }
        Ok(())
    }

    /// Each region's mean where the merging was.
    pub(super) fn weighted_means(&self, level: &Statistics) -> Result<ndarray::Array2<f64>> {
        let white = self.inputs.sources.picture.number_type().white();
        Ok(seg_core::weighted_means(level, &self.options.recipe.settings()?, white)?)
    }

    /// If classes are asked for: for each label, and 0 for 0, its class from 1.
    pub(super) fn classify(&self, level: &Statistics) -> Result<Option<Vec<u32>>> {
        let Some(size) = self.options.classes else { return Ok(None) };
        let means = self.weighted_means(level)?;
        let areas: Vec<f64> = (1..=level.regions() as u32).map(|label| level.pixels(label) as f64).collect();
        let settings = vq_core::Settings { seed: self.options.seed, ..vq_core::Settings::new(size) };
        let trained = vq_core::train(&vq_core::Vectors::new(means.view()).weighted(&areas), &settings)?;
        let made = trained.codebook.nrows();
        if made < size {
            self.context.notice(Notice::new(format!("made {made} classes, not {size}: no more regions differ")));
        }
        Ok(Some([0].into_iter().chain(trained.labels.iter().map(|label| label + 1)).collect()))
    }

    /// `borders` is empty for a volume.
    pub(super) fn to_layers(
        &self,
        levels: &[Labels],
        surveyed: &[Surveyed],
        borders: Vec<Borders>,
        classes: Option<&[u32]>,
    ) -> Vec<Layer> {
        let transform = self.measuring_transform();
        let mut borders = borders.into_iter();
        let layer = |(level, Surveyed { statistics, measurements, faces, .. }): (&Labels, &Surveyed)| {
            let borders = borders.next();
            let placement = match (&borders, faces) {
                (Some(borders), _) => Placement::Plane { borders, transform },
                (None, faces) => Placement::Volume {
                    spacing: self.options.recipe.spacing.unwrap_or([1.0; 3]),
                    faces: faces.as_ref()?,
                },
            };
            let coarser = levels.iter().filter(|other| other.regions() < level.regions());
            let parents = coarser.max_by_key(|other| other.regions()).map(|next| level.parents(next));
            let mut columns = seg_core::attributes(statistics, placement, parents.as_deref());
            columns.extend(classes.map(|classes| class_column(level, &levels[0], classes)));
            columns.extend(self.named_columns(
                statistics,
                measurements.as_ref()?,
                MAX_COLUMNS.saturating_sub(columns.len()),
            ));
            // Regions whose pixels may only touch can be in several parts.
            Some(Layer { columns, borders, is_multipart: self.options.recipe.connectivity == Some(8) })
        };
        levels.iter().zip(surveyed).filter_map(layer).collect()
    }

    /// That of the map, or else of a microscope's scale.
    fn measuring_transform(&self) -> [f64; 6] {
        let layout = self.layout();
        match &layout.calibration {
            Some(Calibration { size: [_, height, width], unit })
                if !layout.volume && !layout.georeference.is_placed() =>
            {
                let text = format!(
                    "a pixel is {width} x {height} {unit}, so areas, perimeters and centroids are in that unit"
                );
                self.context.notice(Notice::new(text));
                [0.0, *width, 0.0, 0.0, 0.0, *height]
            }
            _ => layout.georeference.transform(),
        }
    }

    pub(super) fn write_tables(
        &self,
        levels: &[Labels],
        surveyed: &[Surveyed],
        borders: Vec<Borders>,
        classes: Option<&[u32]>,
    ) -> Result<()> {
        let options = &self.options;
        if !options.wants_attributes() {
            return Ok(());
        }
        let outputs = &self.context.outputs;
        let georeference = &self.layout().georeference;
        lost_georeferencing(georeference, options.wants_polygons())
            .into_iter()
            .for_each(|notice| self.context.notice(notice));
        let layers = self.to_layers(levels, surveyed, borders, classes);
        for target in options.paths(Kind::GeoPackage) {
            outputs.write(target, |path| features::write_geopackage(path, &layers, georeference))?;
        }
        for target in options.paths(Kind::Converted) {
            features::write_converted(outputs, target, &layers, georeference)?;
            let is_long = |column: &Column| column.name.len() > features::SHAPEFILE_NAME;
            if vqseg_io::extension(target) == "shp" && layers[0].columns.iter().any(is_long) {
                self.context.notice(Notice::new("a Shapefile cuts the names of columns to ten letters").at(target));
            }
        }
        for target in options.paths(Kind::GeoJson) {
            outputs.write(target, |path| {
                features::write_geojson(path, &layers, georeference)?;
                if options.lonlat { features::to_longitude_and_latitude(path) } else { Ok(()) }
            })?;
            let crs = georeference.crs();
            if !options.lonlat && crs.definition().is_some() && !crs.is_geographic() {
                let text = format!(
                    "its coordinates are in {crs}, which a GIS follows, but web maps need longitude and latitude"
                );
                self.context.notice(Notice::new(text).at(target).with(Remedy::LonLat));
            }
        }
        Ok(options
            .paths(Kind::Csv)
            .try_for_each(|target| outputs.write(target, |path| features::write_csv(path, &layers)))?)
    }
}

/// A region finer than those that were classified has its parent's class, and a coarser one has none.
fn class_column(level: &Labels, classified: &Labels, classes: &[u32]) -> Column {
    let values = if level.regions() >= classified.regions() {
        level.parents(classified)[1..].iter().map(|&parent| classes[parent as usize].into()).collect()
    } else {
        vec![f64::NAN; level.regions()]
    };
    Column { name: "class".into(), is_integer: true, values }
}
