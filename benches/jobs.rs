//! Runs one job through the Rust libraries, and prints its seconds. The suite `interfaces` calls it.

use std::error::Error;
use std::time::Instant;

use vqseg_jobs::{Context, VectorOptions, assign, compress, palette, segment, train};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let began = Instant::now();
    run(&words, &Context::new(true, &()))?;
    println!("{}", began.elapsed().as_secs_f64());
    Ok(())
}

fn run(words: &[&str], context: &Context) -> Result<(), Box<dyn Error>> {
    let vectors = |input: &str| VectorOptions { inputs: vec![input.into()], ..Default::default() };
    let training = |input: &str, size: usize| train::Options {
        vectors: vectors(input),
        size: Some(size),
        output: Some("out.csv".into()),
        ..Default::default()
    };
    match *words {
        ["segment", json] => _ = segment::run(&serde_json::from_str(json)?, context)?,
        ["train", input] => _ = train::run(&training(input, 256), context)?,
        ["product", input] => {
            let options = train::Options { subspaces: Some(8), output: Some("out.npy".into()), ..training(input, 256) };
            train::run(&options, context)?;
        }
        ["table", input] => {
            let options = train::Options { standardize: true, table: Some("table.csv".into()), ..training(input, 4) };
            train::run(&options, context)?;
        }
        ["assign", input] => {
            let codebook = "codebook.npy".into();
            assign::run(
                &assign::Options { vectors: vectors(input), codebook, output: "out.npy".into(), table: None },
                context,
            )?;
        }
        ["palette", input] => {
            let outputs = vec!["out.png".into()];
            let options = palette::Options { images: vec![input.into()], outputs, dither: true, ..Default::default() };
            palette::run(&options, context)?;
        }
        ["compress", input] => {
            let output = "out.vq".into();
            let options = compress::Options {
                image: input.into(),
                output,
                size: 256,
                block: [4, 4],
                training: Default::default(),
            };
            compress::run(&options, context)?;
        }
        _ => return Err("name a job and its input".into()),
    }
    Ok(())
}
