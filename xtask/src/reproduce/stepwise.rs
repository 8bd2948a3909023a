//! Beaulieu and Goldberg (1983): the 4x4 example and the Landsat experiment.

use std::collections::BTreeMap;

use anyhow::Result;
use ndarray::{Ix4, array};
use seg_core::criterion::Variance;
use seg_core::stepwise::Stepwise;
use seg_core::{Cut, Initial, Picture, Settings, Statistics, Tree, merge_tree};
use vqseg_io::bitmap::Bitmap;
use vqseg_io::raster::{Part, Patch, Scene, Source, open_one};
use vqseg_io::view::{Style, View};

use super::Report;

/// The paper's numbers for the initial regions, in raster order.
const NAMES: [u32; 7] = [1, 6, 2, 4, 5, 7, 3];
/// Its merges, with the costs of its Table 1 as exact fractions.
const MERGES: [([u32; 2], f64); 6] = [
    ([2, 5], 6.0 / 5.0),
    ([1, 8], 147.0 / 40.0),
    ([3, 7], 54.0 / 5.0),
    ([6, 9], 1089.0 / 40.0),
    ([4, 11], 5329.0 / 110.0),
    ([10, 12], 13456.0 / 55.0),
];

pub(super) fn small_example(report: &mut Report) -> Result<()> {
    let grey = array![[1_u8, 1, 1, 6], [2, 10, 3, 6], [2, 2, 3, 10], [13, 13, 13, 10]];
    let picture = Picture::grey(grey.view())?;
    let tree = merge_tree(&picture, &Settings::default())?;
    report.line("\n## 1983, the 4x4 example\n\nMerges and costs must be exact.\n\n| new region | made of | cost |\n|---|---|---|");
    let mut drawings: Vec<Vec<String>> = (1..=7).map(|name| vec![format!("P{name}")]).collect();
    for (merge, (pair, cost)) in tree.merges().into_iter().zip(MERGES) {
        let [a, b] = merge.regions.map(name_of);
        let name = format!("P{}", drawings.len() + 1);
        if [a.min(b), a.max(b)] != pair {
            report.failures.push(format!("{name} is made of P{a} and P{b}, and in the paper of {pair:?}"));
        }
        let cell = report.compare(&format!("the cost of {name}"), merge.cost, cost, 0.0);
        report.line(format!("| {name} | P{a} + P{b} | {cell} |"));
        let branch = |child: u32, marks: [&'static str; 2]| {
            drawings[child as usize - 1]
                .iter()
                .enumerate()
                .map(move |(row, line)| format!("{}{line}", marks[row.min(1)]))
        };
        drawings.push([name].into_iter().chain(branch(a, ["├─ ", "│  "])).chain(branch(b, ["└─ ", "   "])).collect());
    }
    let total = report.compare("the total error", tree.costs().iter().sum(), 336.0, 1e-12);
    report.line(format!("| total | | {total} |\n\n```text\n{}\n```", drawings[drawings.len() - 1].join("\n")));
    table_of_costs(report, &picture, &tree)
}

fn name_of(region: u32) -> u32 {
    NAMES.get(region as usize).copied().unwrap_or(region + 1)
}

/// The paper's Table 1, from the method in its plainest form.
fn table_of_costs(report: &mut Report, picture: &Picture, tree: &Tree) -> Result<()> {
    let criterion = Variance { weights: vec![1.0] };
    let mut method = Stepwise::new(picture, &tree.initial(), &Settings::default(), &criterion)?;
    let named = |pair: [u32; 2]| {
        let [i, j] = pair.map(name_of);
        [i.max(j), i.min(j)]
    };
    let mut rows = BTreeMap::<[u32; 2], [String; MERGES.len()]>::new();
    for (iteration, (expected, _)) in MERGES.into_iter().enumerate() {
        let costs = method.costs();
        let merged = method.next().map(|merge| named(merge.regions));
        if merged != Some([expected[1], expected[0]]) {
            report
                .failures
                .push(format!("iteration {} merges {merged:?}, and in the paper {expected:?}", iteration + 1));
        }
        for (pair, cost) in costs {
            let mark = if Some(named(pair)) == merged { "**" } else { "" };
            rows.entry(named(pair)).or_default()[iteration] = format!("{mark}{cost:.1}{mark}");
        }
    }
    report.line("\nEach iteration has these costs C_ij, and merges the pair in bold. The paper's 277.0 for 11, 10 is a misprint.\n");
    report.line("| i, j | 1 | 2 | 3 | 4 | 5 | 6 |\n|---|---|---|---|---|---|---|");
    rows.into_iter().for_each(|([i, j], costs)| report.line(format!("| {i}, {j} | {} |", costs.join(" | "))));
    Ok(())
}

pub(super) fn landsat(report: &mut Report) -> Result<()> {
    let raster = open_one(&crate::root().join("datasets/samples/landsat.tif"), false, None)?;
    let scene = Scene::new(vec![Part::new(raster)], &[3, 4])?;
    let crop = scene.read(&[0..1, 40..104, 60..124])?.values.to_f64().into_dimensionality::<Ix4>()?;
    let picture = Picture::volume(crop.view())?;
    let tree = merge_tree(&picture, &Settings { initial: Initial::Tolerance(3.0), ..Settings::default() })?;
    report.line("\n## 1983, the Landsat experiment\n\nA red and a near-infrared band of 64x64 pixels, from groups of pixels that differ by at most 3. The");
    report.line("paper's scene is not available, so this is another one, and its figures are not expected to match.\n");
    report.line("| regions | deviation, red | deviation, near infrared | outlines | means |\n|---|---|---|---|---|");

    // Enlarged, so that outlines do not hide the pixels.
    const ZOOM: usize = 5;
    let enlarged = ndarray::Array4::from_shape_fn((1, 64 * ZOOM, 64 * ZOOM, 2), |(_, y, x, band)| {
        crop[[0, y / ZOOM, x / ZOOM, band]]
    });
    let enlarged = Patch::new(enlarged.into_dyn())?;
    let view = View::new(&enlarged, [1, 0, 0]);
    let rows = [
        (usize::MAX, "1453", ["", ""]),
        (100, "100", ["3.51", "7.30"]),
        (50, "50", ["4.45", "8.93"]),
        (25, "25", ["5.44", "11.61"]),
    ];
    for (count, paper_count, paper) in rows {
        let level = tree.cut(Cut::Count(count));
        let statistics = Statistics::of(&picture, &level)?;
        let labels: Vec<u32> = (0..64 * ZOOM * 64 * ZOOM)
            .map(|at| level.labels()[at / (64 * ZOOM * ZOOM) * 64 + at / ZOOM % 64])
            .collect();
        let mut cells = vec![format!("{} / {paper_count}", level.regions())];
        for (error, paper) in statistics.squared_errors().into_iter().zip(paper) {
            cells.push(format!(
                "{:.2} / {}",
                (error / 4096.0).sqrt(),
                if paper.is_empty() { "not given" } else { paper }
            ));
        }
        for (style, name) in [(Style::Outlines, "outlines"), (Style::Means, "means")] {
            let drawn: Bitmap = view.draw(style, &labels, |label, band| statistics.band(label, band).mean);
            cells.push(report.figure(&format!("landsat-{}-{name}.png", level.regions()), drawn.encode("png")?)?);
        }
        report.line(format!("| {} |", cells.join(" | ")));
    }
    Ok(())
}
