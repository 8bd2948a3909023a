//! Each reader on arbitrary bytes. The fuzz target uses this too.

use std::path::Path;

use vqseg_io::compressed::Compressed;
use vqseg_io::palette::read_palette;
use vqseg_io::raster::{Scene, SceneOptions, Source};
use vqseg_io::shapes::Shapes;
use vqseg_io::vectors::{TableOptions, VectorFile, write_labelled};
use vqseg_io::{memory, tree_file};

/// Larger pictures are sound but slow, so they are not decoded.
const SMALL: u64 = 1 << 20;

/// Whether the bytes are accepted as a file with this ending.
pub fn read(folder: &Path, ending: &str, bytes: &[u8]) -> bool {
    let path = folder.join("input").with_extension(ending);
    std::fs::write(&path, bytes).unwrap();
    let as_scene = |volume: bool| {
        let scene = Scene::open(std::slice::from_ref(&path), &SceneOptions { volume, ..SceneOptions::default() });
        scene.is_ok_and(|scene| {
            let size = scene.size();
            memory::product(&size).saturating_mul(scene.bands() as u64) < SMALL
                && scene.read(&size.map(|size| 0..size)).is_ok()
        })
    };
    let as_vectors = || VectorFile::open(&path, &Default::default()).is_ok_and(|mut file| file.read_all().is_ok());
    let with_clusters = || {
        let options = TableOptions { drop_missing: true, ..TableOptions::default() };
        write_labelled(&folder.join("output"), "csv", &path, &options, &[0; 3]).is_ok() && as_vectors()
    };
    match ending {
        "vq" => {
            // With its checksum mended, damage reaches the code behind it.
            let body = &bytes[..bytes.len().saturating_sub(4)];
            let is_small = body.get(8..16).is_some_and(|size| size[1..4] == [0; 3] && size[5..] == [0; 3]);
            let mended = [body, &crc32fast::hash(body).to_le_bytes()].concat();
            is_small && Compressed::decode(&mended).is_ok_and(|picture| !picture.to_bitmap().values.is_empty())
        }
        "npz" => tree_file::read(&path).is_ok_and(|saved| saved.tree.merges().len() < saved.tree.initial().regions()),
        "tif" => as_scene(false) | as_scene(true),
        "npy" => as_scene(false) | as_vectors(),
        "hex" => read_palette(&path).is_ok(),
        "geojson" => Shapes::read(&path, &Default::default()).is_ok_and(|shapes| shapes.window([9, 9])[0].end <= 9),
        "csv" => with_clusters() || as_vectors(),
        _ => as_vectors(),
    }
}
