//! Sets the Python peers up in an environment of their own, and runs the drivers in `benches/peers`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::{execute, root};

pub fn run(suites: &[String], slow: bool, from: Option<&Path>) -> Result<()> {
    let environment = root().join("target/bench-env");
    let python = environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        execute(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    }
    execute(Command::new(&python).args([
        "-m",
        "pip",
        "install",
        "--quiet",
        "-r",
        "benches/peers/requirements.txt",
        ".",
    ]))?;
    execute(Command::new(env!("CARGO")).args([
        "build",
        "--release",
        "--package",
        "vqseg",
        "--package",
        "vqseg-benches",
    ]))?;
    let mut driver = Command::new(&python);
    driver.arg("benches/peers/run.py").args(slow.then_some("--slow")).args(suites);
    if let Some(folder) = from {
        driver.arg("--from").arg(std::path::absolute(folder)?);
    }
    execute(&mut driver)
}
