//! Runs a segmentation whose options are given as JSON, as a service or a pipeline would:
//!
//! `cargo run --example segment_from_json '{"inputs": ["a.tif"], "cuts": [{"count": 50}], "outputs": ["a.gpkg"]}'`

use vqseg_jobs::{Context, segment};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let options = serde_json::from_str(&std::env::args().nth(1).ok_or("give the options as JSON")?)?;
    let context = Context::default();
    println!("{:#?}", segment::run(&options, &context)?);
    context.notices().iter().for_each(|notice| eprintln!("{}", notice.text));
    Ok(())
}
