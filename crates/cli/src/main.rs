//! The `vqseg` command. It only wires files to the two cores.

mod codebook;
mod compress;
mod console;
mod palette;
mod segment;
mod usage;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use vqseg_io::output::Outputs;

use crate::console::{Console, Summary};
use crate::usage::Usage;

/// Partitions data by least squared error: regions from pictures, and codebooks from vectors.
#[derive(Parser)]
#[command(version, max_term_width = 110, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: all cores]
    #[arg(long, global = true, help_heading = "General", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print no summary, progress or notices
    #[arg(short, long, global = true, help_heading = "General")]
    quiet: bool,
    /// Print the summary as one JSON object
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Replace existing outputs
    #[arg(short = 'f', long, global = true, help_heading = "General")]
    overwrite: bool,
}

const EXAMPLES: &str = "Examples:
  vqseg segment scene.tif -n 500 -o fields.gpkg -o look.png
  vqseg train vectors.npy -k 256 -o codebook.npy
  vqseg palette photo.png -k 64 -o small.png";

#[derive(Subcommand)]
enum Command {
    Segment(Box<segment::Args>),
    Train(codebook::train::Args),
    Assign(codebook::assign::Args),
    Compress(compress::CompressArgs),
    Decompress(compress::DecompressArgs),
    Palette(palette::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// What every command works with.
struct Context {
    console: Console,
    outputs: Arc<Outputs>,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let context = Context { console: Console::new(cli.quiet, cli.json), outputs: Outputs::new(cli.overwrite).into() };
    let Err(error) = run(cli, &context) else { return ExitCode::SUCCESS };
    context.outputs.abandon(|| context.console.error(&error));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

fn run(cli: Cli, context: &Context) -> Result<()> {
    let outputs = Arc::clone(&context.outputs);
    ctrlc::set_handler(move || outputs.abandon(|| std::process::exit(130)))?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build()?;
    let summary = pool.install(|| match cli.command {
        Command::Segment(args) => segment::run(&args, context),
        Command::Train(args) => codebook::train::run(&args, context),
        Command::Assign(args) => codebook::assign::run(&args, context),
        Command::Compress(args) => compress::compress(&args, context),
        Command::Decompress(args) => compress::decompress(&args, context),
        Command::Palette(args) => palette::run(&args, context),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "vqseg", &mut script);
            let text = String::from_utf8(script)?;
            Ok(Summary { json: serde_json::json!({ "script": text }), text })
        }
    })?;
    context.outputs.commit()?;
    context.console.finish(summary)
}
