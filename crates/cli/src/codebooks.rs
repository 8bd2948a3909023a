//! `vqseg train` and `vqseg assign`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use vqseg_jobs::io::text::{counted, short};
use vqseg_jobs::io::vectors::TableOptions;
use vqseg_jobs::vq_core::{Effort, Method};
use vqseg_jobs::{Combine, Context, Result, Training, VectorOptions, assign, train};

use crate::console::{Summary, printable};
use crate::guard::Guard;
use crate::values::{Numbers, block, numbers, positive, seconds};

const TRAIN_EXAMPLES: &str = "Examples:
  vqseg train vectors.npy -k 1024 -o codebook.npy --labels labels.npy
  vqseg train customers.csv -k 2-12 --standardize --table clustered.csv --plot clusters.svg
  vqseg train picture.png --block 4x4 -k 256 --method realloc --plot rounds.svg
  vqseg train embeddings.fvecs -k 256 --subspaces 16 -o pq.npy";

const ASSIGN_EXAMPLES: &str = "Examples:
  vqseg assign vectors.npy --codebook codebook.npy -o labels.npy
  vqseg assign shard*.npy --codebook codebook.npy -o 'labels/{name}.npy'
  vqseg assign scene.tif --codebook classes.csv -o classes.tif";

/// Train a codebook: k-means that escapes local minima
#[derive(clap::Args)]
#[command(after_help = TRAIN_EXAMPLES)]
pub struct TrainArgs {
    /// How many codevectors, or a range such as 2-12 from which the silhouette picks
    #[arg(short = 'k', long, value_name = "M", value_parser = sizes, required_unless_present = "init")]
    size: Option<(usize, Option<usize>)>,
    /// Let each column count by its own deviation, as columns in different units need
    #[arg(long, alias = "standardise")]
    standardize: bool,
    /// Write the codebook (.npy, .csv)
    #[arg(short, long, value_name = "CODEBOOK")]
    output: Option<PathBuf>,
    /// Write each vector's label (.npy, .csv), or a picture's class raster (.tif)
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Write the input table with a column of clusters (.csv, .tsv)
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// Draw a table's clusters, and the error against time or against the size (.svg)
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Start from this codebook
    #[arg(long, value_name = "FILE")]
    init: Option<PathBuf>,
    /// A weight for each vector
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Train a product quantiser: a codebook for each of S equal runs of dimensions
    #[arg(long, value_name = "S", value_parser = positive)]
    subspaces: Option<usize>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    training: TrainingArgs,
}

/// Label each vector with its nearest codevector
#[derive(clap::Args)]
#[command(after_help = ASSIGN_EXAMPLES)]
pub struct AssignArgs {
    /// A codebook or a product quantiser
    #[arg(long, value_name = "FILE")]
    codebook: PathBuf,
    /// Write labels from 0 (.npy, .csv), or a picture's class raster from 1 (.tif). With {name} in it, one file for each input
    #[arg(short, long, value_name = "LABELS", required_unless_present = "table")]
    output: Option<PathBuf>,
    /// Write the input table with a column of clusters (.csv, .tsv)
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(clap::Args)]
struct InputArgs {
    /// .npy, .fvecs, .bvecs, text tables or pictures. Several files are one set
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Of a table: use these columns, by name or by number from 1, such as x,y or 2-9
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Input")]
    columns: Option<Vec<String>>,
    /// Of a table: its decimal mark, where the numbers do not show it
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"], help_heading = "Input")]
    decimal: Option<String>,
    /// Of a table: whether a first row that holds numbers, such as years, is its header
    #[arg(long, value_name = "ANSWER", value_parser = ["yes", "no"], help_heading = "Input")]
    header: Option<String>,
    /// Of a table: leave out these lines, such as 2,40-42, counting from 1
    #[arg(long, value_name = "LINES", value_parser = numbers, help_heading = "Input")]
    skip: Vec<Numbers>,
    /// Of a table: leave out the rows that have empty cells. They keep their place in the outputs, with no cluster
    #[arg(long, help_heading = "Input")]
    drop_missing: bool,
    /// Of a table: a row that is the sum of others is a vector too
    #[arg(long, help_heading = "Input")]
    no_totals: bool,
    /// Of a picture: take blocks of this size instead of pixels
    #[arg(long, value_name = "ROWSxCOLUMNS", value_parser = block, help_heading = "Input")]
    block: Option<[usize; 2]>,
    /// Of a picture: use these bands, such as 1,3-5, counting from 1
    #[arg(long, value_name = "LIST", value_parser = numbers, help_heading = "Input")]
    bands: Option<Numbers>,
    /// Of several pictures: whether they are the bands of one scene, or each holds more vectors
    #[arg(long, value_name = "AS", value_parser = ["bands", "vectors"], help_heading = "Input")]
    combine: Option<String>,
    /// Of a picture: the value of missing pixels
    #[arg(long, value_name = "V", allow_hyphen_values = true, help_heading = "Input")]
    nodata: Option<f64>,
    /// Of a picture: leave out the pixels where this raster is 0
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    mask: Option<PathBuf>,
    /// Of a TIFF with a palette: use its colours instead of its indices
    #[arg(long, alias = "colours", help_heading = "Input")]
    colors: bool,
    /// Compare by angle, with codevectors of unit length
    #[arg(long, help_heading = "Input")]
    cosine: bool,
}

/// How a codebook is trained, wherever one is.
#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingArgs {
    /// Ours, or the 1996 paper's GLA with or without reallocation
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = PossibleValuesParser::new(["auto", "gla", "realloc"]).try_map(|name| name.parse::<Method>()))]
    method: Method,
    /// How much work 'auto' spends
    #[arg(long, default_value = "normal", ignore_case = true, value_parser = PossibleValuesParser::new(["draft", "fast", "normal", "best"]).try_map(|name| name.parse::<Effort>()))]
    effort: Effort,
    /// End the search after this many seconds
    #[arg(long, value_name = "S", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl From<TrainingArgs> for Training {
    fn from(TrainingArgs { method, effort, time_limit, seed }: TrainingArgs) -> Self {
        Self { method, effort, time_limit, seed }
    }
}

impl From<InputArgs> for VectorOptions {
    fn from(args: InputArgs) -> Self {
        Self {
            inputs: args.inputs,
            table: TableOptions {
                columns: args.columns,
                decimal_comma: args.decimal.map(|mark| mark == "comma"),
                header: args.header.map(|answer| answer == "yes"),
                skip: args.skip.into_iter().flat_map(|lines| lines.0).collect(),
                no_totals: args.no_totals,
                drop_missing: args.drop_missing,
                ..TableOptions::default()
            },
            block: args.block,
            bands: args.bands.map(|bands| bands.0),
            combine: args.combine.map(|what| if what == "bands" { Combine::Bands } else { Combine::Vectors }),
            nodata: args.nodata,
            mask: args.mask,
            colors: args.colors,
            cosine: args.cosine,
        }
    }
}

impl TrainArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let Self { size, standardize, output, labels, table, plot, init, weights, subspaces, input, training } = self;
        let options = train::Options {
            size: size.map(|sizes| sizes.0),
            largest_size: size.and_then(|sizes| sizes.1),
            standardize,
            table,
            output,
            labels,
            plot,
            init,
            weights,
            subspaces,
            vectors: input.into(),
            training: training.into(),
        };
        guard.watch(options.files_read());
        let made = train::run(&options, context)?;
        let set = format!("{} of {}", counted(made.vectors, "vector"), counted(made.dimensions, "dimension"));
        let each = subspaces.map(|count| format!(" in each of {}", counted(count, "subspace"))).unwrap_or_default();
        Ok(summary(&made, format!("{set}\n{}{}{each}", trials(&made), counted(made.size, "codevector"))))
    }
}

impl AssignArgs {
    pub fn run(self, context: &Context, guard: &Guard) -> Result<Summary> {
        let Self { codebook, output, table, input } = self;
        let options = assign::Options { vectors: input.into(), codebook, output: output.unwrap_or_default(), table };
        guard.watch(options.vectors.files_read().chain([&options.codebook]));
        let made = assign::run(&options, context)?;
        Ok(summary(
            &made,
            format!("{} assigned to {}", counted(made.vectors, "vector"), counted(made.size, "codevector")),
        ))
    }
}

/// A size, or the two ends of a range.
fn sizes(text: &str) -> std::result::Result<(usize, Option<usize>), String> {
    match text.split_once('-').filter(|(least, _)| !least.is_empty()) {
        Some((least, largest)) => Ok((positive(least)?, Some(positive(largest)?))),
        None => Ok((positive(text)?, None)),
    }
}

fn trials(made: &train::Summary) -> String {
    let line = |trial: &train::Trial| {
        let mark = if trial.size == made.size { "  kept" } else { "" };
        format!("{:>4}  {:>10}  {:>10.3}{mark}\n", trial.size, short(trial.mse), trial.silhouette)
    };
    let header = if made.trials.is_empty() { "" } else { "size         MSE  silhouette\n" };
    header.to_owned() + &made.trials.iter().map(line).collect::<String>()
}

fn summary(made: &train::Summary, text: String) -> Summary {
    /// So many columns are named in the text.
    const MOST_NAMED: usize = 20;
    let list = |what: &str, names: &[String]| match names.len() {
        0 => String::new(),
        1..=MOST_NAMED => format!("{what}: {}\n", printable(&names.join(", "))),
        count => format!("{what}: {} and {} more\n", printable(&names[..MOST_NAMED].join(", ")), count - MOST_NAMED),
    };
    let mut lines = list("columns used", &made.columns) + &list("columns left out", &made.left_out);
    if made.incomplete > 0 {
        lines += &format!("{} with empty cells left out\n", counted(made.incomplete, "row"));
    }
    let train::Summary { vectors, dimensions, size, subspaces, mse, .. } = made;
    let trial = |trial: &train::Trial| json!({ "size": trial.size, "mse": trial.mse, "silhouette": trial.silhouette });
    Summary {
        text: format!("{lines}{text}: MSE {}{}", short(*mse), if made.is_estimated { " (estimated)" } else { "" }),
        json: json!({
            "vectors": vectors, "dimensions": dimensions, "size": size, "subspaces": subspaces, "mse": mse,
            "estimated": made.is_estimated, "columns": made.columns, "left_out": made.left_out,
            "incomplete_rows": made.incomplete, "sizes": made.trials.iter().map(trial).collect::<Vec<_>>(),
        }),
    }
}
