//! `vqseg segment`.

use std::path::PathBuf;

use clap::ValueEnum;
use serde_json::json;
use vqseg_jobs::io::text::{counted, short};
use vqseg_jobs::io::{Notice, Remedy, view};
use vqseg_jobs::seg_core::BandWeights;
use vqseg_jobs::segment::{self, LevelSummary, Options};
use vqseg_jobs::{Context, Cut, Recipe, Result};

use crate::console::{Summary, printable};
use crate::guard::Guard;
use crate::values::{Numbers, finite, numbers, positive, spacing};

/// The summary shows the deviations of so many bands.
const BANDS_SHOWN: usize = 8;
/// The options that have no part in making the tree, by the names of their fields.
const NOT_OF_THE_TREE: [&str; 13] = [
    "regions",
    "max_cost",
    "scale",
    "outputs",
    "lonlat",
    "style",
    "rgb",
    "means",
    "classes",
    "class_map",
    "seed",
    "refine",
    "save_tree",
];

const EXAMPLES: &str = "Examples:
  vqseg segment photo.jpg -n 200 --criterion mumford-shah --lab -o look.png
  vqseg segment B02.tif B03.tif B04.tif B08.tif -n 5000,500 --min-size 20 -o fields.gpkg -o labels.tif
  vqseg segment scene.tif -n 1000 --save-tree tree.npz -o explore.html
  vqseg segment scene.tif -n 250 --tree tree.npz -o labels.tif
  vqseg segment photos -n 200 -o 'out/{name}.tif'
  vqseg segment stack.tif --volume -n 300 -o labels.tif";

/// Divide a picture into regions by always merging the cheapest adjacent pair
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("cut").required(true))]
pub struct Args {
    /// TIFF, GeoTIFF, PNG, JPEG, PNM or .npy. Several files are the bands of one scene
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// How many regions. Several counts give nested levels
    #[arg(short = 'n', long, group = "cut", value_name = "N", value_delimiter = ',', value_parser = positive)]
    regions: Vec<usize>,
    /// Stop before the first merge that costs more
    #[arg(long, group = "cut", value_name = "C", value_delimiter = ',', value_parser = finite, allow_hyphen_values = true)]
    max_cost: Vec<f64>,
    /// eCognition's scale: the same as a --max-cost of its square
    #[arg(long, group = "cut", value_name = "S", value_delimiter = ',', value_parser = finite)]
    scale: Vec<f64>,

    /// Labels (.tif, .npy), polygons (.gpkg, .geojson), attributes (.csv), a picture (.png, .jpg) or a page (.html).
    /// With {name} in it, each input is a job of its own
    #[arg(short, long = "output", value_name = "FILE", help_heading = "Output")]
    outputs: Vec<PathBuf>,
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
    /// Leave out the pixels where this raster is 0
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
    #[arg(long, value_parser = ["variance", "mumford-shah", "baatz", "speckle"], ignore_case = true, help_heading = "Merging")]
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
    /// A pixel's neighbours: 4 or 8, and in a volume 6 or 26 [default: 4 or 6]
    #[arg(long, value_name = "N", help_heading = "Merging")]
    connectivity: Option<usize>,
    /// Leave no smaller region, except islands
    #[arg(long, value_name = "PIXELS", help_heading = "Merging")]
    min_size: Option<usize>,
    /// Start from groups of neighbours that differ by at most T in each band
    #[arg(long, value_name = "T", conflicts_with = "initial", help_heading = "Merging")]
    tolerance: Option<f64>,
    /// Start from this label raster
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    initial: Option<PathBuf>,
    /// Never cross the borders of this label raster
    #[arg(long, value_name = "FILE", help_heading = "Merging")]
    boundaries: Option<PathBuf>,
    /// Afterwards, move border pixels to lower the error and smooth the outlines
    #[arg(long, help_heading = "Merging")]
    refine: bool,
    /// Merge in tiles: many times as fast, in little memory, and close to the exact result
    #[arg(long, help_heading = "Merging")]
    tiled: bool,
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

fn band_weights(text: &str) -> Result<BandWeights, String> {
    if ["standardize", "standardise"].contains(&text.to_lowercase().as_str()) {
        return Ok(BandWeights::Standardize);
    }
    let weights = text.split(',').map(finite).collect::<Result<_, _>>();
    weights.map(BandWeights::Given).map_err(|_| "must be numbers such as 1,1,2, or 'standardize'".into())
}

impl Args {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let is_baatz = self.criterion.as_ref().is_some_and(|name| name.eq_ignore_ascii_case("baatz"));
        if !self.scale.is_empty() && !is_baatz && self.tree.is_none() {
            let text = "a scale means what it does in eCognition only under its criterion";
            context.notice(Notice::new(text).with(Remedy::Other("pass --criterion baatz")));
        }
        let options = self.into_options();
        guard.watch(options.files_read());
        if !options.is_for_each() {
            return Ok(summary(segment::run(&options, context)?, options.tiled));
        }
        let mut lines = Vec::new();
        let mut files = Vec::new();
        for (input, made) in segment::run_each(&options, context)? {
            let Summary { text, mut json } = summary(made, options.tiled);
            lines.push(format!("{}: {text}", printable(&input.to_string_lossy())));
            json["input"] = input.to_string_lossy().into();
            files.push(json);
        }
        Ok(Summary { text: lines.join("\n"), json: json!({ "files": files }) })
    }

    fn into_options(self) -> Options {
        let costs = self.max_cost.into_iter().chain(self.scale.iter().map(|scale| scale * scale));
        let has_page = self.outputs.iter().any(|path| vqseg_jobs::io::extension(path) == "html");
        Options {
            command: if has_page { command(self.save_tree.as_ref()) } else { String::new() },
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
                volume: self.volume.then_some(true),
                connectivity: self.connectivity,
                tolerance: self.tolerance,
                min_size: self.min_size,
                spacing: self.spacing,
                bands: self.bands.map(|bands| bands.0),
                ..Recipe::default()
            },
            tiled: self.tiled,
            tile_size: self.tile_size,
            cuts: self.regions.into_iter().map(Cut::Count).chain(costs.map(Cut::MaxCost)).collect(),
            refine: self.refine,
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

fn summary(segment::Summary { pixels, bands, shape, levels }: segment::Summary, tiled: bool) -> Summary {
    let method = if tiled { "tiled" } else { "exact" };
    let heading = format!("{} in {}, {method}", counted(pixels, "pixel"), counted(bands, "band"));
    let text = [heading].into_iter().chain(levels.iter().map(describe)).collect::<Vec<_>>().join("\n");
    let entry =
        |level: &LevelSummary| json!({ "regions": level.regions, "sse": level.squared_error, "std": level.deviations });
    let levels: Vec<_> = levels.iter().map(entry).collect();
    Summary {
        text,
        json: json!({ "pixels": pixels, "bands": bands, "shape": shape, "tiled": tiled, "levels": levels }),
    }
}

fn describe(level: &LevelSummary) -> String {
    let mut shown: Vec<String> = level.deviations.iter().take(BANDS_SHOWN).map(|&deviation| short(deviation)).collect();
    shown.extend((level.deviations.len() > BANDS_SHOWN).then(|| "...".into()));
    format!(
        "{}: squared error {}, deviation {}",
        counted(level.regions, "region"),
        short(level.squared_error),
        shown.join(" ")
    )
}

/// This command as it was typed, without its cuts and outputs, and with the tree that it saves.
fn command(saved: Option<&PathBuf>) -> String {
    let all = <crate::Cli as clap::CommandFactory>::command().get_matches();
    let Some(typed) = all.subcommand_matches("segment") else { return String::new() };
    let mut words: Vec<String> = vec!["vqseg".into(), "segment".into()];
    for argument in <Args as clap::Args>::augment_args(clap::Command::new("segment")).get_arguments() {
        let name = argument.get_id().as_str();
        let is_replaced = saved.is_some() && ["tree", "tiled", "tile_size"].contains(&name);
        if NOT_OF_THE_TREE.contains(&name)
            || is_replaced
            || typed.value_source(name) != Some(clap::parser::ValueSource::CommandLine)
        {
            continue;
        }
        for value in typed.get_raw(name).into_iter().flatten().map(|value| value.to_string_lossy()) {
            words.extend(argument.get_long().map(|long| format!("--{long}")));
            if argument.get_action().takes_values() {
                words.push(if name == "nodata" { value.into() } else { not_an_option(&value) });
            }
        }
    }
    words.extend(saved.into_iter().flat_map(|path| ["--tree".into(), not_an_option(&path.to_string_lossy())]));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

fn not_an_option(path: &str) -> String {
    if path.starts_with('-') { format!("./{path}") } else { path.into() }
}
