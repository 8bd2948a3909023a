//! Files of every released format version must open, whole, for ever. Never regenerate these fixtures.

use crate::scratch::{Scratch, root};

fn with_fixtures(folder: &str) -> Scratch {
    let scratch = Scratch::new();
    let entries = root().join("tests/fixtures").join(folder).read_dir().unwrap().map(Result::unwrap);
    for entry in entries.filter(|entry| entry.path().is_file()) {
        std::fs::copy(entry.path(), scratch.path(entry.file_name().to_str().unwrap())).unwrap();
    }
    scratch
}

#[test]
fn vq_version_1() {
    let scratch = with_fixtures("");
    scratch.json("decompress v1.vq -o out.ppm");
    assert!(image::open(scratch.path("out.ppm")).unwrap() == image::open(scratch.path("v1-decoded.png")).unwrap());

    let mut bytes = scratch.read("v1.vq");
    bytes[4] = 2;
    scratch.write("newer.vq", &bytes);
    scratch.refuses("decompress newer.vq -o no.png", "upgrade vqseg");
}

#[test]
fn tree_version_1() {
    let scratch = with_fixtures("");
    scratch.json("segment v1-decoded.png --tree v1.npz --criterion mumford-shah --min-size 3 -n 12 -o out.npy");
    assert_eq!(scratch.load::<u32, ndarray::Ix2>("out.npy"), scratch.load::<u32, ndarray::Ix2>("v1-labels.npy"));

    let mut newer = ndarray_npy::NpzWriter::new(std::fs::File::create(scratch.path("newer.npz")).unwrap());
    newer.add_array("version", &ndarray::arr0(3_u64)).unwrap();
    newer.finish().unwrap();
    scratch.refuses("segment cat.png --tree newer.npz -n 2", "upgrade vqseg");
}

#[test]
fn trees_of_each_preset_and_of_tiles_from_0_2_0() {
    let scratch = with_fixtures("0.2.0");
    let jobs = [
        ("fields", "scene.npy --preset cover"),
        ("photo", "photo.png --preset photo --lab"),
        ("superpixels", "photo.png --preset superpixels"),
        ("radar", "decibels.npy --preset radar"),
        ("membranes", "membranes.npy --volume --preset membranes"),
        ("tiled", "scene.npy --bands 1,3-4 --criterion baatz --shape 0.3 --tolerance 1 --min-size 4"),
        ("diagonal", "scene.npy --connectivity 8 --band-weights standardize"),
    ];
    for (name, as_it_was_made) in jobs {
        let expected = scratch.load::<u8, ndarray::IxDyn>(&format!("{name}-labels.npy")).mapv(u32::from);
        let input = as_it_was_made.split(' ').next().unwrap();
        // The first cut also stores the tree in the current version, from which the last one is made.
        let refine = if name == "radar" { "--refine" } else { "" };
        let cuts = [
            format!("{input} --tree {name}.npz {refine} --save-tree again.npz"),
            format!("{as_it_was_made} --tree {name}.npz"),
            format!("{input} --tree again.npz"),
        ];
        for cut in cuts {
            scratch.json(&format!("segment {cut} -n 4 -o out.npy"));
            assert_eq!(scratch.load::<u32, ndarray::IxDyn>("out.npy"), expected, "{cut}");
        }
    }
    scratch.refuses("segment scene.npy --tree tiled.npz -n 4 --shape 0.4", "'shape'");
}

#[test]
fn centres_with_deviations_from_0_2_0() {
    let scratch = with_fixtures("0.2.0");
    scratch.json("assign customers.csv --codebook centres.csv -o out.npy");
    let expected = scratch.load::<u8, ndarray::Ix1>("centres-labels.npy").mapv(u32::from);
    assert_eq!(scratch.load::<u32, ndarray::Ix1>("out.npy"), expected);
}
