//! The options of a segmentation. Each is declared here once, for the command, for Python and for Rust.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use seg_core::{BandWeights, CriterionKind, Cut};
use serde::{Deserialize, Serialize};
use vqseg_io::features::companions;
use vqseg_io::shapes::file_and_layer;
use vqseg_io::view::Style;

use super::Condition;
use super::values::{EdgeSource, Exclusion, band_weights, exclusion, index, measure, style};
use crate::names::has_name;
use crate::scene::Reading;
use crate::values::{Switch, finite, positive, spacing};

/// What to segment, how, and what to write. What is left open comes from the preset, the inputs or the defaults.
///
/// Later releases add fields, so end a literal with `..Default::default()`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// TIFF, PNG, JPEG, PNM, .npy, or anything that GDAL opens. Several files are the bands or the parts of one scene.
    #[arg(required = true, value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The recommended settings for a job. Any other option wins over them.
    #[arg(long)]
    pub preset: Option<String>,
    /// The levels, by count or by cost. Outputs that hold one level show the first.
    #[arg(skip)]
    pub cuts: Vec<Cut>,
    /// Whether the one level is the preset's own, or else that with the best [score](seg_core::scores).
    #[arg(skip)]
    pub auto: bool,
    /// As many regions as have this mean size.
    #[arg(long = "mean-size", value_name = "PIXELS", value_delimiter = ',', value_parser = finite)]
    pub mean_sizes: Vec<f64>,

    /// Labels (.tif, .npy), polygons (.gpkg, .geojson, .shp, .fgb, .parquet), attributes (.csv), a picture (.png,
    /// .jpg) or a page (.html). With {name} in it, each input is a job of its own.
    #[arg(short, long = "output", value_name = "FILE", help_heading = "Output")]
    pub outputs: Vec<PathBuf>,
    /// Give polygons outlines without stairs, at most this far from the pixels' own.
    #[arg(long, value_name = "PIXELS", value_parser = finite, help_heading = "Output")]
    pub smooth: Option<f64>,
    /// Add NAME_mean, NAME_std, NAME_min and NAME_max from another raster. Repeat it for more.
    #[arg(long = "measure", value_name = "NAME=FILE", value_parser = measure, help_heading = "Output")]
    pub measures: Vec<(String, PathBuf)>,
    /// Add NAME_mean, NAME_std, NAME_min and NAME_max of (A - B) / (A + B), for two of the used bands.
    #[arg(long = "index", value_name = "NAME=A,B", value_parser = index, help_heading = "Output")]
    pub indices: Vec<(String, [usize; 2])>,
    /// Keep only the regions whose attribute passes, such as 'hectares>=0.5' or 'on_edge=0'. Repeat it for more.
    #[arg(long = "where", value_name = "NAME>=X", help_heading = "Output")]
    #[serde(rename = "where")]
    pub conditions: Vec<Condition>,
    /// Write .geojson in longitude and latitude, for web maps. This needs GDAL's ogr2ogr.
    #[arg(long, help_heading = "Output")]
    pub lonlat: bool,
    /// How pictures show the regions: outlines, means or colors.
    #[arg(long, default_value = "outlines", value_parser = style, help_heading = "Output")]
    pub style: Style,
    /// Which of the used bands pictures show as red, green and blue. The default is 1,2,3.
    #[arg(long, value_name = "R,G,B", value_delimiter = ',', value_parser = positive, help_heading = "Output")]
    pub rgb: Vec<usize>,
    /// Write each pixel's region mean in all bands (.tif, .npy).
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub means: Option<PathBuf>,
    /// Cluster the regions' means into K classes, weighted by area.
    #[arg(long, value_name = "K", value_parser = positive, help_heading = "Output")]
    pub classes: Option<usize>,
    /// Write each pixel's class (.tif, .npy), or draw it (.png).
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub class_map: Option<PathBuf>,
    /// The seed for the classes.
    #[arg(long, default_value_t = 0, help_heading = "Output")]
    pub seed: u64,
    /// Save the tree (.npz), to cut it again with --tree.
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub save_tree: Option<PathBuf>,
    /// The words of the command that a page shows for exporting a level, up to its count.
    #[arg(skip)]
    pub command: Vec<String>,

    /// Read only the box of these polygons, and leave out the pixels outside them.
    #[arg(long, value_name = "FILE", help_heading = "Layers")]
    pub clip: Option<PathBuf>,
    /// Leave out these shapes, or where this raster has these values or else any but 0. Repeat it for more.
    #[arg(long, value_name = "FILE[=V,V...]", value_parser = exclusion, help_heading = "Layers")]
    pub exclude: Vec<Exclusion>,
    /// Leave out the pixels where this raster is 0, or outside these shapes.
    #[arg(long, value_name = "FILE", help_heading = "Layers")]
    pub mask: Option<PathBuf>,
    /// Labels or points, of which no region holds two. With no count, merging goes on as far as they allow.
    #[arg(long, value_name = "FILE", help_heading = "Layers")]
    pub seeds: Option<PathBuf>,
    /// Start from these labels or polygons.
    #[arg(long, value_name = "FILE", help_heading = "Layers")]
    pub initial: Option<PathBuf>,
    /// Never cross these lines, or the borders of these labels or polygons.
    #[arg(long, value_name = "FILE", help_heading = "Layers")]
    pub boundaries: Option<PathBuf>,

    /// What a merge costs. The default is variance.
    #[arg(long, value_parser = CriterionKind::NAMES, ignore_case = true, help_heading = "Merging")]
    pub criterion: Option<String>,
    /// For baatz: the weight of shape against colour. The default is 0.1.
    #[arg(long, value_name = "S", help_heading = "Merging")]
    pub shape: Option<f64>,
    /// For baatz: the weight of compactness against smoothness. The default is 0.5.
    #[arg(long, value_name = "C", help_heading = "Merging")]
    pub compactness: Option<f64>,
    /// A weight for each used band, such as 1,1,2, or 'standardize'. By default all are 1.
    #[arg(long, value_name = "LIST", value_parser = band_weights, help_heading = "Merging")]
    pub band_weights: Option<BandWeights>,
    /// Merge a colour photo in CIELAB.
    #[arg(long, switch(), help_heading = "Merging")]
    pub lab: Option<bool>,
    /// Merge logarithms of the values, as suits radar.
    #[arg(long, switch(), help_heading = "Merging")]
    pub log: Option<bool>,
    /// Under --log, the values are decibels already. By default they are if their unit is dB, or most are negative.
    #[arg(long, switch(), help_heading = "Merging")]
    pub decibels: Option<bool>,
    /// For edges, weakest-edge and mumford-shah: a map that is high on borders, 'auto' to compute one, or 'none'.
    #[arg(long, value_name = "FILE|auto", value_parser = PathBufValueParser::new().map(EdgeSource::from))]
    #[arg(help_heading = "Merging")]
    pub edges: Option<EdgeSource>,
    /// The edge map is high within objects. By default it is if it has a band for each axis, and is mostly high.
    #[arg(long, switch(), help_heading = "Merging")]
    pub affinities: Option<bool>,
    /// Blur the picture first. Under edges and weakest-edge it blurs the map whose basins are found.
    #[arg(long, value_name = "PIXELS", value_parser = finite, help_heading = "Merging")]
    pub blur: Option<f64>,
    /// The weight of texture against colour. The default is 0.
    #[arg(long, value_name = "W", value_parser = finite, help_heading = "Merging")]
    pub texture: Option<f64>,
    /// For compact regions: a step of one pixel counts as this share of the picture's deviation. The default is 0.
    #[arg(long, value_name = "W", value_parser = finite, help_heading = "Merging")]
    pub position: Option<f64>,
    /// A pixel's neighbours: 4 or 8, and in a volume 6 or 26. The default is 4 or 6.
    #[arg(long, value_name = "N", help_heading = "Merging")]
    pub connectivity: Option<usize>,
    /// A voxel's size, for border areas and attributes. The default is the stack's own.
    #[arg(long, value_name = "Z,Y,X", value_parser = spacing, help_heading = "Merging")]
    pub spacing: Option<[f64; 3]>,
    /// Leave no smaller region, except islands.
    #[arg(long, value_name = "PIXELS", help_heading = "Merging")]
    pub min_size: Option<usize>,
    /// Start from groups of neighbours that differ by at most T in each band.
    #[arg(long, value_name = "T", conflicts_with = "initial", help_heading = "Merging")]
    pub tolerance: Option<f64>,
    /// Afterwards, move border pixels to lower the error and smooth the outlines.
    #[arg(long, switch(), help_heading = "Merging")]
    pub refine: Option<bool>,
    /// Merge in tiles: many times as fast, in little memory, and close to the exact result. Under edges and
    /// weakest-edge the result is exact, and tiles are the default.
    #[arg(long, switch(), help_heading = "Merging")]
    pub tiled: Option<bool>,
    /// Merge in tiles of this side. The default is 512, and in a volume 64, or 128 where tiles are exact.
    #[arg(long, value_name = "PIXELS", help_heading = "Merging")]
    pub tile_size: Option<usize>,
    /// Cut a saved tree of the same picture instead of merging.
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    pub tree: Option<PathBuf>,

    /// How the inputs are read.
    #[command(flatten)]
    #[serde(flatten)]
    pub reading: Reading,
}

/// The names in some options, by what the job does with each file.
pub(super) struct Files<'a> {
    pub scene: &'a mut Vec<PathBuf>,
    pub layers: Vec<&'a mut PathBuf>,
    pub written: Vec<&'a mut PathBuf>,
}

impl Options {
    /// The files that the job reads.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let mut options = self.clone();
        let Files { scene, layers, .. } = options.files();
        scene.drain(..).chain(layers.into_iter().map(|path| file_and_layer(path).0)).collect()
    }

    /// The files that the job writes.
    pub fn files_written(&self) -> Vec<PathBuf> {
        let named: Vec<PathBuf> = self.clone().files().written.into_iter().map(std::mem::take).collect();
        named.into_iter().chain(self.outputs.iter().flat_map(|path| companions(path))).collect()
    }

    /// Whether the outputs are named after each input, so that the options are for [`run_each`](super::run_each).
    pub fn is_for_each(&self) -> bool {
        self.files_written().iter().any(|path| has_name(path))
    }

    /// Every name of a file. Each field is listed, so that no new input can go unprotected from being replaced.
    pub(super) fn files(&mut self) -> Files<'_> {
        #[rustfmt::skip]
        let Self {
            inputs, outputs, means, class_map, save_tree,
            clip, exclude, mask, seeds, initial, boundaries, edges, measures, tree,
            preset: _, cuts: _, auto: _, mean_sizes: _, smooth: _, indices: _, conditions: _, lonlat: _, style: _,
            rgb: _, classes: _, seed: _, command: _,
            criterion: _, shape: _, compactness: _, band_weights: _, lab: _, log: _, decibels: _,
            affinities: _, blur: _, texture: _, position: _, connectivity: _, spacing: _, min_size: _, tolerance: _,
            refine: _, tiled: _, tile_size: _, reading: _,
        } = self;
        let mut layers: Vec<_> = [clip, mask, initial, boundaries, seeds, tree].into_iter().flatten().collect();
        layers.extend(exclude.iter_mut().map(|exclusion| &mut exclusion.path));
        layers.extend(measures.iter_mut().map(|(_, path)| path));
        if let Some(EdgeSource::Layer(path)) = edges {
            layers.push(path);
        }
        let written = outputs.iter_mut().chain([means, class_map, save_tree].into_iter().flatten()).collect();
        Files { scene: inputs, layers, written }
    }
}
