//! Each reader on arbitrary bytes. The fuzz target uses this too.

use std::path::Path;

use vqseg_io::compressed::Compressed;
use vqseg_io::palette::read_palette;
use vqseg_io::raster::Source;
use vqseg_io::{memory, shapes};
use vqseg_jobs::scene::{Opener, Reading};
use vqseg_jobs::segment::SavedTree;
use vqseg_jobs::{Context, TableOptions, VectorOptions, train};

/// Larger pictures are sound but slow, so they are not decoded.
const SMALL: u64 = 1 << 20;

/// Whether the bytes are accepted as a file with this ending.
pub fn read(folder: &Path, ending: &str, bytes: &[u8]) -> bool {
    let path = folder.join("input").with_extension(ending);
    std::fs::write(&path, bytes).unwrap();
    let as_scene = |volume: bool| {
        let reading = Reading { volume: Some(volume), ..Reading::default() };
        let opener = Opener { arrays: &[], context: &Context::default() };
        opener.picture(std::slice::from_ref(&path), &reading, None).is_ok_and(|(scene, _)| {
            let size = scene.size();
            memory::product(&size).saturating_mul(scene.bands() as u64) < SMALL
                && scene.read(&size.map(|size| 0..size)).is_ok()
        })
    };
    let trains = |with_clusters: bool| {
        let table = TableOptions { drop_missing: with_clusters, ..TableOptions::default() };
        let options = train::Options {
            vectors: VectorOptions { inputs: vec![path.clone()], table, ..VectorOptions::default() },
            size: Some(1),
            table: with_clusters.then(|| folder.join("output.csv")),
            ..train::Options::default()
        };
        train::run(&options, &Context::new(true, &())).is_ok()
    };
    match ending {
        "vq" => {
            // With its checksum mended, damage reaches the code behind it.
            let body = &bytes[..bytes.len().saturating_sub(4)];
            let is_small = body.get(8..16).is_some_and(|size| size[1..4] == [0; 3] && size[5..] == [0; 3]);
            let mended = [body, &crc32fast::hash(body).to_le_bytes()].concat();
            is_small && Compressed::decode(&mended).is_ok_and(|picture| !picture.to_bitmap().values.is_empty())
        }
        "npz" => SavedTree::read(&path).is_ok_and(|saved| saved.tree.merges().len() < saved.tree.initial().regions()),
        "tif" => as_scene(false) | as_scene(true),
        "npy" => as_scene(false) | trains(false),
        "hex" => read_palette(&path).is_ok(),
        "geojson" => shapes::read(&path, &Default::default()).is_ok_and(|shapes| shapes.window([9, 9])[0].end <= 9),
        "csv" => trains(true) || trains(false),
        _ => trains(false),
    }
}
