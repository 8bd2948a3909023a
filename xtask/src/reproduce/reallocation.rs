//! Kaukoranta, Fränti and Nevalainen (1996): Table 1 and Fig. 1.

use anyhow::Result;
use ndarray::ArrayView1;
use rayon::prelude::*;
use vq_core::{Method, Settings, Trained, Vectors, train};
use vqseg_io::plot::{Chart, Marks, svg};
use vqseg_io::raster::read_bitmap;
use vqseg_io::vectors::blocks_of_bitmap;

use super::Report;
use crate::datasets::Store;

const RUNS: u64 = 100;
const TABLE_1: [(&str, [f64; 3]); 4] = [
    ("Bridge", [261.39, 179.87, 178.63]),
    ("Camera", [236.55, 123.17, 90.86]),
    ("Couple", [70.00, 40.20, 30.98]),
    ("Lena", [103.58, 59.56, 58.78]),
];
const FIGURE_1: [(&str, f64); 2] = [("GLA", 51_574.0), ("GLA with reallocation", 21_870.0)];

pub(super) fn run(report: &mut Report, store: &Store) -> Result<()> {
    report.line(format!(
        "\n## 1996, Table 1\n\nThe mean MSE of {RUNS} runs: 256 codevectors of 4x4 blocks. The tolerance is 4%.\n"
    ));
    report.line("| training set | random | GLA | with reallocation |\n|---|---|---|---|");
    let mut camera = None;
    for (name, paper) in TABLE_1 {
        let path = match store.fetch(&format!("paper/{}.pgm", name.to_lowercase())) {
            Ok(path) => path,
            Err(error) => {
                report.line(format!("| {name} | not run | not run | not run |"));
                report.failures.push(format!("{error:#}"));
                continue;
            }
        };
        let blocks = blocks_of_bitmap(&read_bitmap(&path, drop)?, [4, 4]);
        let run = |method, seed| train(&Vectors::new(blocks.view()), &Settings { method, seed, ..Settings::new(256) });
        let both = |seed| Ok([run(Method::Gla, seed)?, run(Method::Realloc, seed)?]);
        let runs: Vec<[Trained; 2]> = (0..RUNS).into_par_iter().map(both).collect::<Result<_>>()?;
        let ours =
            [mean(&runs, |run| run[0].history[0].mse), mean(&runs, |run| run[0].mse), mean(&runs, |run| run[1].mse)];
        let cells = [0, 1, 2].map(|column| {
            report.compare(&format!("{name}'s column {}", column + 1), ours[column], paper[column], 0.04)
        });
        report.line(format!("| {name} | {} |", cells.join(" | ")));
        camera = camera.or((name == "Camera").then_some(runs));
    }
    camera.map_or(Ok(()), |runs| figure_1(report, &runs))
}

fn mean(runs: &[[Trained; 2]], value: impl Fn(&[Trained; 2]) -> f64) -> f64 {
    runs.iter().map(value).sum::<f64>() / runs.len() as f64
}

fn figure_1(report: &mut Report, runs: &[[Trained; 2]]) -> Result<()> {
    report.line("\n## 1996, Fig. 1\n\nThe standard deviation of the cells' distortions on Camera. Ours is the mean of all runs and the");
    report.line("paper's is of one, so the tolerance is 15%. The histograms are of our first run.\n\n| method | deviation |\n|---|---|");
    let reach = runs[0][0].distortions.iter().copied().fold(0.0, f64::max);
    let mut charts = Vec::new();
    for (method, (name, paper)) in FIGURE_1.into_iter().enumerate() {
        let cell =
            report.compare(name, mean(runs, |run| ArrayView1::from(&run[method].distortions).std(0.0)), paper, 0.15);
        report.line(format!("| {name} | {cell} |"));
        let marks = Marks::Histogram(runs[0][method].distortions.clone(), reach);
        charts.push(Chart { title: name.into(), axes: ["distortion", "cells"].map(Into::into), marks });
    }
    let figure = report.figure("distortions.svg", svg(&charts)?)?;
    report.line(format!("\n{figure}"));
    Ok(())
}
