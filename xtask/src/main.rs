//! `cargo xtask`: datasets, the papers' experiments, and benchmarks.

mod bench;
mod datasets;
mod portable;
mod reproduce;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, Subcommand};

use crate::datasets::Store;

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    task: Task,
    /// Take data from this folder instead of downloading it
    #[arg(long, global = true, value_name = "DIR")]
    from: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Task {
    /// Fetch and check the files in datasets/manifest.toml
    Datasets,
    /// Run the experiments of both papers, and write target/reproduce/report.md
    Reproduce,
    /// Run the peers and vqseg side by side, and update docs/benchmarks.md
    Bench {
        /// Include the runs that take minutes
        #[arg(long)]
        slow: bool,
        /// The suites to run [default: all]
        suites: Vec<String>,
    },
    /// Test the QGIS plug-in with qgis_process, and pack it as target/vqseg_qgis.zip
    Qgis,
    /// Check the command for Windows and macOS, and test the cores on emulated Arm
    Portable,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."))
}

/// Runs a command in the workspace's folder.
fn execute(command: &mut Command) -> Result<()> {
    let status = command.current_dir(root()).status().with_context(|| format!("could not start {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    let manifest = std::fs::read_to_string(root().join("datasets/manifest.toml"))?;
    let store = Store::new(&manifest, root().join("datasets/downloads"), cli.from.clone())?;
    match cli.task {
        Task::Datasets => {
            let missing = store.fetch_all();
            ensure!(missing == 0, "{missing} files are missing");
            println!("All files are in datasets/downloads.");
            Ok(())
        }
        Task::Reproduce => reproduce::run(&store, &root().join("target/reproduce")),
        Task::Portable => portable::run(),
        Task::Qgis => {
            execute(Command::new(env!("CARGO")).args(["build", "--package", "vqseg"]))?;
            // The system's Python is the one that has QGIS's modules.
            let python = || Command::new("/usr/bin/python3");
            execute(python().args(["-B", "-m", "zipfile", "-c", "target/vqseg_qgis.zip", "qgis/vqseg_qgis"]))?;
            execute(python().args(["-B", "tests/qgis/check.py", "target/vqseg_qgis.zip", "target/debug"]))
        }
        Task::Bench { slow, suites } => {
            store.fetch_all();
            bench::run(&suites, slow, cli.from.as_deref())
        }
    }
}
