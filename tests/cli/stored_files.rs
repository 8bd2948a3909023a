//! Files of every released format version must open, whole, for ever. Never regenerate these fixtures.

use crate::scratch::{Scratch, root};

fn with_fixtures() -> Scratch {
    let scratch = Scratch::new();
    for entry in root().join("tests/fixtures").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), scratch.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    scratch
}

#[test]
fn vq_version_1() {
    let scratch = with_fixtures();
    scratch.json("decompress v1.vq -o out.ppm");
    assert!(image::open(scratch.path("out.ppm")).unwrap() == image::open(scratch.path("v1-decoded.png")).unwrap());

    let mut bytes = scratch.read("v1.vq");
    bytes[4] = 2;
    scratch.write("newer.vq", &bytes);
    scratch.refuses("decompress newer.vq -o no.png", "upgrade vqseg");
}

#[test]
fn tree_version_1() {
    let scratch = with_fixtures();
    scratch.json("segment v1-decoded.png --tree v1.npz --criterion mumford-shah --min-size 3 -n 12 -o out.npy");
    assert_eq!(scratch.load::<u32, ndarray::Ix2>("out.npy"), scratch.load::<u32, ndarray::Ix2>("v1-labels.npy"));

    let mut newer = ndarray_npy::NpzWriter::new(std::fs::File::create(scratch.path("newer.npz")).unwrap());
    newer.add_array("version", &ndarray::arr0(2_u64)).unwrap();
    newer.finish().unwrap();
    scratch.refuses("segment cat.png --tree newer.npz -n 2", "upgrade vqseg");
}
