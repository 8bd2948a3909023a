//! Fuzzes the reader that `ENDING` names: vq, npz, fvecs, csv, hex, geojson, tif or npy.
#![no_main]

#[path = "../crates/jobs/tests/jobs/readers.rs"]
mod readers;

use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    readers::read(FOLDER.path(), &std::env::var("ENDING").expect("set ENDING"), bytes);
});
