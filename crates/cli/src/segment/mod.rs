//! `vqseg segment`.

mod export;
mod summary;
mod values;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::ValueEnum;
use serde_json::json;
use vqseg_jobs::io::{Notice, Remedy, view};
use vqseg_jobs::seg_core::{BandWeights, EdgeSource};
use vqseg_jobs::segment::{self, Exclusion, Options, PRESETS};
use vqseg_jobs::{Context, Cut, Recipe, Result};

use self::summary::{spelled, summary};
use self::values::{Count, band_weights, count, exclusion, index, measure};
use crate::console::{Summary, printable};
use crate::guard::Guard;
use crate::values::{Numbers, finite, numbers, positive, spacing};

const EXAMPLES: &str = "Examples:
  vqseg segment photo.jpg --preset photo -n 12 -o look.png
  vqseg segment B02.jp2 B03.jp2 B04.jp2 B08.jp2 --preset fields -n auto --clip farm.geojson --smooth 1 -o fields.gpkg
  vqseg segment scene.tif -n 1000 --save-tree tree.npz -o explore.html
  vqseg segment scene.tif -n 250 --tree tree.npz -o labels.tif
  vqseg segment photos --preset superpixels -n 200 -o 'out/{name}.tif'
  vqseg segment membranes.tif --volume --preset membranes --max-cost 128 -o cells.tif";

fn after_help() -> String {
    let lines = PRESETS.map(|preset| {
        format!("  {:<12} {}:\n  {:<12} {}", preset.name, preset.purpose, "", spelled(&preset.choices()))
    });
    format!("Presets:\n{}\n\n{EXAMPLES}", lines.join("\n"))
}

/// Divide a picture into regions by always merging the cheapest adjacent pair
#[derive(clap::Args)]
#[command(after_help = after_help(), group = clap::ArgGroup::new("cut"))]
#[command(group = clap::ArgGroup::new("end").required(true).multiple(true).args(["regions", "mean_size", "max_cost", "scale", "seeds"]))]
pub struct Args {
    /// TIFF, PNG, JPEG, PNM, .npy, or anything that GDAL opens. Several files are the bands or the parts of one scene
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The recommended settings for a job. Any other option wins over them
    #[arg(long, value_parser = PRESETS.map(|preset| preset.name), ignore_case = true)]
    preset: Option<String>,
    /// How many regions, or 'auto' to choose by a score. Several counts give nested levels
    #[arg(short = 'n', long, group = "cut", value_name = "N", value_delimiter = ',', value_parser = count)]
    regions: Vec<Count>,
    /// As many regions as have this mean size
    #[arg(long, group = "cut", value_name = "PIXELS", value_delimiter = ',', value_parser = finite)]
    mean_size: Vec<f64>,
    /// Stop before the first merge that costs more
    #[arg(long, group = "cut", value_name = "C", value_delimiter = ',', value_parser = finite, allow_hyphen_values = true)]
    max_cost: Vec<f64>,
    /// eCognition's scale: the same as a --max-cost of its square
    #[arg(long, group = "cut", value_name = "S", value_delimiter = ',', value_parser = finite)]
    scale: Vec<f64>,

    /// Labels (.tif, .npy), polygons (.gpkg, .geojson, .shp, .fgb, .parquet), attributes (.csv), a picture (.png,
    /// .jpg) or a page (.html).
    /// With {name} in it, each input is a job of its own
    #[arg(short, long = "output", value_name = "FILE", help_heading = "Output")]
    outputs: Vec<PathBuf>,
    /// Give polygons outlines without stairs, at most this far from the pixels' own
    #[arg(long, value_name = "PIXELS", value_parser = finite, help_heading = "Output")]
    smooth: Option<f64>,
    /// Add NAME_mean, NAME_std, NAME_min and NAME_max from another raster. Repeat it for more
    #[arg(long, value_name = "NAME=FILE", value_parser = measure, help_heading = "Output")]
    measure: Vec<(String, PathBuf)>,
    /// The same for (A - B) / (A + B) of two of the used bands
    #[arg(long, value_name = "NAME=A,B", value_parser = index, help_heading = "Output")]
    index: Vec<(String, [usize; 2])>,
    /// Write .geojson in longitude and latitude, for web maps. This needs GDAL's ogr2ogr
    #[arg(long, help_heading = "Output")]
    lonlat: bool,
    /// How pictures show the regions
    #[arg(long, value_enum, default_value_t, ignore_case = true, help_heading = "Output")]
    style: Style,
    /// Which of the used bands pictures show as red, green and blue [default: 1,2,3]
    #[arg(long, value_name = "R,G,B", value_delimiter = ',', value_parser = positive, help_heading = "Output")]
    rgb: Vec<usize>,
    /// Write each pixel's region mean in all bands (.tif, .npy)
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    means: Option<PathBuf>,
    /// Cluster the regions' means into K classes, weighted by area
    #[arg(long, value_name = "K", value_parser = positive, help_heading = "Output")]
    classes: Option<usize>,
    /// Write each pixel's class (.tif, .npy), or draw it (.png)
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    class_map: Option<PathBuf>,
    /// The seed for --classes
    #[arg(long, default_value_t = 0, help_heading = "Output")]
    seed: u64,
    /// Save the tree (.npz), to cut it again with --tree
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    save_tree: Option<PathBuf>,

    /// Use these bands, such as 1,3-5, counting from 1 through all the inputs
    #[arg(long, value_name = "LIST", value_parser = numbers, help_heading = "Input")]
    bands: Option<Numbers>,
    /// The value of missing pixels, in place of the one that the files declare
    #[arg(long, value_name = "V", allow_hyphen_values = true, help_heading = "Input")]
    nodata: Option<f64>,
    /// Read only the box of these polygons, and leave out the pixels outside them
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    clip: Option<PathBuf>,
    /// Leave out these shapes, or where this raster has these values [default: any but 0]. Repeat it for more
    #[arg(long, value_name = "FILE[=V,V...]", value_parser = exclusion, help_heading = "Input")]
    exclude: Vec<Exclusion>,
    /// Leave out the pixels where this raster is 0, or outside these shapes
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    mask: Option<PathBuf>,
    /// Use the colours of a TIFF's palette instead of its indices
    #[arg(long, alias = "colours", help_heading = "Input")]
    colors: bool,
    /// Read a TIFF's pages, or an array's first axis, as depth
    #[arg(long, help_heading = "Input")]
    volume: bool,
    /// A voxel's size, for border areas and attributes [default: the stack's own]
    #[arg(long, value_name = "Z,Y,X", value_parser = spacing, help_heading = "Input")]
    spacing: Option<[f64; 3]>,
    /// Cut a saved tree of the same picture instead of merging
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    tree: Option<PathBuf>,

    /// What a merge costs [default: variance]
    #[arg(long, value_parser = ["variance", "mumford-shah", "baatz", "speckle", "edges"], ignore_case = true, help_heading = "Merging")]
    criterion: Option<String>,
    /// For baatz: the weight of shape against colour [default: 0.1]
    #[arg(long, value_name = "S", help_heading = "Merging")]
    shape: Option<f64>,
    /// For baatz: the weight of compactness against smoothness [default: 0.5]
    #[arg(long, value_name = "C", help_heading = "Merging")]
    compactness: Option<f64>,
    /// A weight for each used band, such as 1,1,2, or 'standardize' [default: all 1]
    #[arg(long, value_name = "LIST", value_parser = band_weights, help_heading = "Merging")]
    band_weights: Option<BandWeights>,
    /// Merge a colour photo in CIELAB
    #[arg(long, help_heading = "Merging")]
    lab: bool,
    /// Merge logarithms of the values, as suits radar. Decibels are known by being negative
    #[arg(long, help_heading = "Merging")]
    log: bool,
    /// For edges and mumford-shah: a map that is high on borders, 'auto' to compute one, or 'none'
    #[arg(long, value_name = "FILE|auto", help_heading = "Merging")]
    edges: Option<PathBuf>,
    /// The edge map is high within objects [default: if it has a band for each axis, and is mostly high]
    #[arg(long, value_name = "yes|no", num_args = 0..=1, require_equals = true, default_missing_value = "yes", value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true, help_heading = "Merging")]
    affinities: Option<bool>,
    /// Blur the picture first, or under edges the map whose basins are found [default: 0, and under edges 1]
    #[arg(long, value_name = "PIXELS", value_parser = finite, help_heading = "Merging")]
    blur: Option<f64>,
    /// The weight of texture against colour [default: 0]
    #[arg(long, value_name = "W", value_parser = finite, help_heading = "Merging")]
    texture: Option<f64>,
    /// For compact regions: a step of one pixel counts as this share of the picture's deviation [default: 0]
    #[arg(long, value_name = "W", value_parser = finite, help_heading = "Merging")]
    position: Option<f64>,
    /// Labels or points, of which no region holds two. With no count, merging goes on as far as they allow
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    seeds: Option<PathBuf>,
    /// A pixel's neighbours: 4 or 8, and in a volume 6 or 26 [default: 4 or 6]
    #[arg(long, value_name = "N", help_heading = "Merging")]
    connectivity: Option<usize>,
    /// Leave no smaller region, except islands
    #[arg(long, value_name = "PIXELS", help_heading = "Merging")]
    min_size: Option<usize>,
    /// Start from groups of neighbours that differ by at most T in each band
    #[arg(long, value_name = "T", conflicts_with = "initial", help_heading = "Merging")]
    tolerance: Option<f64>,
    /// Start from these labels or polygons
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    initial: Option<PathBuf>,
    /// Never cross these lines, or the borders of these labels or polygons
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    boundaries: Option<PathBuf>,
    /// Afterwards, move border pixels to lower the error and smooth the outlines
    #[arg(long, help_heading = "Merging")]
    refine: bool,
    /// Do not refine, whatever the preset says
    #[arg(long, conflicts_with = "refine", help_heading = "Merging")]
    no_refine: bool,
    /// Merge in tiles: many times as fast, in little memory, and close to the exact result
    #[arg(long, help_heading = "Merging")]
    tiled: bool,
    /// Do not merge in tiles, whatever the preset says
    #[arg(long, conflicts_with = "tiled", help_heading = "Merging")]
    exact: bool,
    /// The side of a tile [default: 512, and in a volume 64]
    #[arg(long, value_name = "PIXELS", help_heading = "Merging")]
    tile_size: Option<usize>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Style {
    #[default]
    Outlines,
    Means,
    #[value(alias = "colours")]
    Colors,
}

impl Args {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let is_baatz = self.criterion.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("baatz"));
        if !self.scale.is_empty() && !is_baatz && self.tree.is_none() {
            let text = "a scale means what it does in eCognition only under its criterion";
            context.notice(Notice::new(text).with(Remedy::Other("pass --criterion baatz")));
        }
        let options = self.into_options();
        guard.watch(&options.files_read());
        if !options.is_for_each() {
            let mut made = summary(segment::run(&options, context)?, &options);
            let is_plain = options.preset.is_none() && options.recipe.criterion.is_none() && options.tree.is_none();
            if is_plain && std::io::stdout().is_terminal() {
                let names = PRESETS.map(|preset| preset.name).join("|");
                made.text += &format!("\nThese are the paper's settings. For cleaner regions, add --preset {names}.");
            }
            return Ok(made);
        }
        let mut lines = Vec::new();
        let mut files = Vec::new();
        for (input, made) in segment::run_each(&options, context)? {
            let Summary { text, mut json } = summary(made, &options);
            lines.push(format!("{}: {text}", printable(&input.to_string_lossy())));
            json["input"] = input.to_string_lossy().into();
            files.push(json);
        }
        Ok(Summary { text: lines.join("\n"), json: json!({ "files": files }) })
    }

    fn into_options(self) -> Options {
        let costs = self.max_cost.into_iter().chain(self.scale.iter().map(|scale| scale * scale));
        let has_page = self.outputs.iter().any(|path| vqseg_jobs::io::extension(path) == "html");
        let counts = self.regions.iter().filter_map(|count| count.0).map(Cut::Count);
        let computed = [("auto", EdgeSource::Auto), ("none", EdgeSource::None)].into_iter();
        let edges = self
            .edges
            .as_ref()
            .and_then(|path| computed.clone().find(|(word, _)| path.as_os_str().eq_ignore_ascii_case(word)));
        Options {
            preset: self.preset,
            clip: self.clip,
            exclude: self.exclude,
            edges: self.edges.filter(|_| edges.is_none()),
            seeds: self.seeds,
            command: if has_page { export::command(self.save_tree.as_ref()) } else { Vec::new() },
            inputs: self.inputs,
            nodata: self.nodata,
            colors: self.colors,
            mask: self.mask,
            initial: self.initial,
            boundaries: self.boundaries,
            tree: self.tree,
            recipe: Recipe {
                criterion: self.criterion.as_deref().map(str::to_lowercase),
                shape: self.shape,
                compactness: self.compactness,
                band_weights: self.band_weights,
                lab: self.lab.then_some(true),
                log: self.log.then_some(true),
                texture: self.texture,
                position: self.position,
                edges: edges.map(|(_, source)| source),
                affinities: self.affinities,
                blur: self.blur,
                volume: self.volume.then_some(true),
                connectivity: self.connectivity,
                tolerance: self.tolerance,
                min_size: self.min_size,
                spacing: self.spacing,
                bands: self.bands.map(|bands| bands.0),
                ..Recipe::default()
            },
            tiled: (self.tiled || self.exact).then_some(self.tiled),
            tile_size: self.tile_size,
            cuts: counts.chain(costs.map(Cut::MaxCost)).collect(),
            mean_sizes: self.mean_size,
            auto: self.regions.iter().any(|count| count.0.is_none()),
            refine: (self.refine || self.no_refine).then_some(self.refine),
            measures: self.measure,
            indices: self.index,
            smooth: self.smooth,
            classes: self.classes,
            seed: self.seed,
            outputs: self.outputs,
            means: self.means,
            class_map: self.class_map,
            save_tree: self.save_tree,
            lonlat: self.lonlat,
            style: match self.style {
                Style::Outlines => view::Style::Outlines,
                Style::Means => view::Style::Means,
                Style::Colors => view::Style::Colors,
            },
            rgb: self.rgb,
        }
    }
}
