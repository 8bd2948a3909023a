//! Checking other systems and processors from x86 Linux.
//!
//! It needs Rust's standard library for the three targets, from rustup or from conda-forge's `rust-std-*`, and Debian's
//! qemu-user and gcc-aarch64-linux-gnu.

use std::process::Command;

use anyhow::Result;

use crate::{execute, root};

const CHECKED: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
const EMULATED: &str = "aarch64-unknown-linux-gnu";

pub fn run() -> Result<()> {
    let cargo = || Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    for target in CHECKED {
        // Checking links nothing, so the few C files of the dependencies need no compiler for that system.
        let without_c = [("TARGET_CC", "true".into()), ("TARGET_AR", root().join("xtask/empty-archive"))];
        execute(cargo().args(["check", "--package", "vqseg", "--tests", "--target", target]).envs(without_c))?;
    }
    execute(
        cargo()
            .args(["test", "--package", "vq-core", "--package", "seg-core", "--tests", "--target", EMULATED])
            .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc")
            .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu"),
    )
}
