//! The two cores on the project's samples: `cargo bench -p vqseg-benches`.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::path::Path;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ndarray::ArrayView3;
use seg_core::criterion::Variance;
use seg_core::stepwise::Stepwise;
use seg_core::{Cut, Picture, merge_tree};
use vq_core::{Codebook, Effort, Method, Vectors, assign, train};
use vqseg_io::bitmap::Bitmap;
use vqseg_io::vectors::blocks_of_bitmap;

fn sample(name: &str) -> Bitmap {
    vqseg_io::raster::read_bitmap(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../datasets/samples").join(name), drop)
        .unwrap()
}

fn regions(criterion: &mut Criterion) {
    let cat = sample("cat.png");
    let picture = Picture::new(ArrayView3::from_shape((cat.rows, cat.columns, 3), &cat.values).unwrap()).unwrap();
    let mut group = criterion.benchmark_group("tree");
    group.throughput(Throughput::Elements((cat.rows * cat.columns) as u64)).sample_size(10);
    for name in ["variance", "mumford-shah", "baatz", "speckle"] {
        let settings = seg_core::Settings { criterion: name.parse().unwrap(), ..Default::default() };
        group.bench_function(name, |bencher| bencher.iter(|| merge_tree(&picture, &settings)));
    }
    let tree = merge_tree(&picture, &Default::default()).unwrap();
    // The paper's plain method, to show what the fast loop gains for the same tree.
    let variance = Variance { weights: vec![1.0; 3] };
    let initial = tree.initial();
    let stepwise = || Stepwise::new(&picture, &initial, &Default::default(), &variance).unwrap();
    let unordered = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
    assert!(stepwise().map(|merge| merge.regions).eq(tree.merges().iter().map(|merge| unordered(merge.regions))));
    group.bench_function("variance, stepwise", |bencher| bencher.iter(|| stepwise().count()));
    group.bench_function("cut", |bencher| bencher.iter(|| tree.cut(Cut::Count(1000))));
}

fn codebooks(criterion: &mut Criterion) {
    let blocks = blocks_of_bitmap(&sample("camera.png"), [4, 4]);
    let vectors = Vectors::new(blocks.view());
    let mut group = criterion.benchmark_group("codebook");
    group.throughput(Throughput::Elements(vectors.len() as u64)).sample_size(10);
    let runs = [
        ("gla", Method::Gla, Effort::Normal),
        ("realloc", Method::Realloc, Effort::Normal),
        ("fast", Method::Auto, Effort::Fast),
        ("normal", Method::Auto, Effort::Normal),
    ];
    for (name, method, effort) in runs {
        let settings = vq_core::Settings { method, effort, ..vq_core::Settings::new(256) };
        group.bench_function(name, |bencher| bencher.iter(|| train(&vectors, &settings)));
    }
    let codebook = train(&vectors, &vq_core::Settings::new(256)).unwrap().codebook;
    group.bench_function("assign", |bencher| bencher.iter(|| assign(&vectors, codebook.view())));
    let one = Vectors::new(blocks.slice(ndarray::s![..1, ..]));
    let prepared = Codebook::new(codebook.view()).unwrap();
    group.throughput(Throughput::Elements(1));
    group.bench_function("assign one", |bencher| bencher.iter(|| assign(&one, codebook.view())));
    group.bench_function("assign one, prepared", |bencher| bencher.iter(|| prepared.assign(&one)));
}

criterion_group!(benches, regions, codebooks);
criterion_main!(benches);
