//! Seeded damage to small files: a reader may refuse one, but never panics, and a checksum never lets one through.

use crate::readers;
use fastrand::Rng;
use ndarray::Array3;
use seg_core::{Picture, merge_tree};
use vqseg_io::compressed::Compressed;
use vqseg_io::raster::{Layout, RasterWriter, Scaling};
use vqseg_io::tree_file;
use vqseg_jobs::segment::Origin;

fn damage(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        let at = rng.usize(..bytes.len());
        match rng.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes.insert(at, rng.u8(..)),
            2..5 => bytes[at] = [0, 1, 255, b'"', b'\n', b','][rng.usize(..6)],
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
    }
    bytes
}

fn picture(rng: &mut Rng) -> Compressed {
    let (rows, columns, channels, size) =
        (rng.usize(1..30), rng.usize(1..30), [1, 3][rng.usize(..2)], rng.usize(1..20));
    let block = [rng.usize(1..5), rng.usize(1..5)];
    let codebook = (0..size * block[0] * block[1] * channels).map(|_| rng.u8(..)).collect();
    let indices = (0..rows.div_ceil(block[0]) * columns.div_ceil(block[1])).map(|_| rng.u32(..size as u32)).collect();
    Compressed { columns, rows, channels, block, codebook, indices, profile: rng.bool().then(|| vec![1, 2, 3]) }
}

#[test]
fn a_vq_file_comes_back_whole_or_not_at_all() {
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let picture = picture(&mut rng);
        let bytes = picture.encode().unwrap();
        assert_eq!(Compressed::decode(&bytes).unwrap(), picture);
        let damaged = damage(&bytes, &mut rng);
        assert!(damaged == bytes || Compressed::decode(&damaged).is_err());
    }
}

#[test]
fn no_reader_panics() {
    let folder = tempfile::tempdir().unwrap();
    let made = |name: &str, write: &dyn Fn(&std::path::Path)| {
        write(&folder.path().join(name));
        std::fs::read(folder.path().join(name)).unwrap()
    };
    let raster = |ending: &str, volume: bool| {
        made("raster", &|path| {
            let layout = Layout::new([1 + usize::from(volume), 3, 4]);
            let mut writer = RasterWriter::create(path, ending, &layout, &[Scaling::default(); 2]).unwrap();
            writer.write(Array3::<f32>::ones((3, 4, 2 * layout.size[0])).as_slice().unwrap()).unwrap();
            writer.finish().unwrap();
        })
    };
    let grey = ndarray::array![[1_u8, 2], [4, 8]];
    let tree = merge_tree(&Picture::grey(grey.view()).unwrap(), &Default::default()).unwrap();
    let samples = [
        ("vq", picture(&mut Rng::with_seed(1)).encode().unwrap()),
        ("npz", made("tree", &|path| tree_file::write(path, &tree, 7, &Origin::default()).unwrap())),
        ("fvecs", [2, 0, 0, 0, 0, 0, 128, 63, 0, 0, 0, 64].repeat(3)),
        ("csv", b"Title\nname;x;y\n\"a\";1,5;2\nb;3;4\nc;5;6e2\n".into()),
        ("csv", "OrderNo,sum,share\n7,\"$1,200.50\",5%\n3,($4),-1%\n9,$-2,0.5%\n".into()),
        ("hex", b"GIMP Palette\n#\n1 2 3 x\n#A0b1C2\n00000000\n".into()),
        (
            "geojson",
            br#"{"type":"Feature","geometry":{"type":"Polygon","coordinates":[[[1,1],[5,1e0],[4,6],[1,1]]]}}"#.into(),
        ),
        ("tif", raster("tif", false)),
        ("tif", raster("tif", true)),
        ("npy", raster("npy", false)),
    ];
    for (ending, bytes) in samples {
        assert!(readers::read(folder.path(), ending, &bytes), "{ending}");
        let refused = (0..600)
            .filter(|&seed| !readers::read(folder.path(), ending, &damage(&bytes, &mut Rng::with_seed(seed))))
            .count();
        assert!(refused > 20, "{ending}");
    }
}
