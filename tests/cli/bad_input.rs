use crate::scratch::Scratch;

#[test]
fn empty_cut_off_and_mislabelled_files_get_one_line() {
    let scratch = Scratch::new();
    scratch.json("segment cat.png -n 9 -o whole.jpg -o whole.npy --save-tree whole.npz");
    scratch.json("compress cat.png -k 9 -o whole.vq");
    scratch.json("decompress whole.vq -o whole.ppm");
    scratch.write("whole.fvecs", [2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0].repeat(9));
    let readers = [
        ("cat.png", "segment {} -n 5 -o out.tif"),
        ("landsat.tif", "segment {} -n 5 -o out.tif"),
        ("whole.jpg", "palette {} -o out.png"),
        ("whole.ppm", "compress {} -o out.vq"),
        ("whole.npy", "train {} -k 2 -o out.npy"),
        ("whole.fvecs", "train {} -k 2 -o out.npy"),
        ("whole.vq", "decompress {} -o out.png"),
        ("whole.npz", "segment cat.png --tree {} -n 5 -o out.tif"),
    ];
    for (source, line) in readers {
        let (bytes, name) = (scratch.read(source), format!("bad.{}", source.split_once('.').unwrap().1));
        for broken in [&[][..], &bytes[..7], &bytes[..bytes.len() / 2], b"<html>Not found</html>"] {
            scratch.write(&name, broken);
            scratch.refuses(&line.replace("{}", &name), &name);
        }
    }
    scratch.write("band.jp2", b"\0\0\0\x0CjP  \r\n\x87\n");
    scratch.refuses("segment band.jp2 -n 5", "gdalinfo");
}

/// A TIFF of one strip, which is sparse if it has no bytes.
fn tiff(side: u32, strip_rows: u32, strip_bytes: u32) -> Vec<u8> {
    let strips = side.div_ceil(strip_rows);
    let tags = [
        (256_u16, 1, side),
        (257, 1, side),
        (258, 1, 8),
        (262, 1, 1),
        (273, strips, 98),
        (278, 1, strip_rows),
        (279, strips, if strips > 1 { 98 } else { strip_bytes }),
    ];
    let mut bytes = b"II*\0\x08\0\0\0\x07\0".to_vec();
    for (tag, count, value) in tags {
        let kind: u16 = if [258, 262].contains(&tag) { 3 } else { 4 };
        bytes
            .extend([&tag.to_le_bytes()[..], &kind.to_le_bytes(), &count.to_le_bytes(), &value.to_le_bytes()].concat());
    }
    bytes.resize(100 + 4 * strips as usize, 0);
    bytes
}

fn npy_header(shape: &[u64]) -> Vec<u8> {
    let shape: String = shape.iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{:<117}\n", format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({shape}), }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes()].concat()
}

#[test]
fn absurd_headers_are_refused_before_any_allocation() {
    let scratch = Scratch::new();
    scratch.write("huge.npy", npy_header(&[1_000_000, 1_000_000]));
    scratch.write("huge.pgm", "P5\n1000000 1000000\n255\n");
    scratch.write("huge.tif", tiff(1_000_000, 1_000_000, 2));
    scratch.write("huge.fvecs", [255; 12]);
    for name in ["huge.npy", "huge.pgm", "huge.tif"] {
        scratch.refuses(&format!("segment {name} -n 5"), name);
    }
    scratch.refuses("train huge.fvecs -k 5", "huge.fvecs");
    scratch.write("mosaic.tif", tiff(500_000, 100, 0));
    scratch.refuses("segment mosaic.tif -n 5", "pass --tiled");
}

/// Runs a command under a shell's `ulimit`.
#[cfg(unix)]
fn limited(scratch: &Scratch, limit: &str, line: &str) -> std::process::Output {
    let script = format!("trap '' XFSZ; ulimit {limit}; exec \"$0\" {line}");
    std::process::Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_vqseg")])
        .current_dir(scratch.path(""))
        .output()
        .unwrap()
}

/// Writes an array of zero bytes, which takes no room on the disk.
#[cfg(target_os = "linux")]
fn sparse_npy(scratch: &Scratch, name: &str, shape: &[u64]) {
    scratch.write(name, npy_header(shape));
    let file = std::fs::File::options().write(true).open(scratch.path(name)).unwrap();
    file.set_len(128 + shape.iter().product::<u64>()).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn input_past_a_limit_is_refused_in_little_memory() {
    let scratch = Scratch::new();
    sparse_npy(&scratch, "bands.npy", &[2, 2, 16_385]);
    sparse_npy(&scratch, "wide.npy", &[9, 65_537]);
    sparse_npy(&scratch, "long.npy", &[100_000_000, 1]);
    sparse_npy(&scratch, "large.npy", &[10_000, 10_000]);
    scratch.write("wide.csv", format!("{}1\n", "1,".repeat(65_536)).repeat(3));
    scratch.write("line.csv", "1".repeat(9 << 20));
    scratch.write("mosaic.tif", tiff(40_000, 100, 0));
    scratch.write("side.tif", tiff(1 << 31, 1 << 30, 0));
    let cases = [
        ("segment bands.npy -n 2", "16384"),
        ("train wide.npy -k 2", "65536"),
        ("train wide.csv -k 2", "65536"),
        ("train line.csv -k 2", "8388608"),
        ("train long.npy -k 2", "memory"),
        ("segment large.npy -n 2", "--tiled"),
        ("segment mosaic.tif -n 2", "--tiled"),
        ("segment side.tif -n 2 --tiled", "side.tif"),
        ("train mosaic.tif -k 2", "memory"),
        ("palette mosaic.tif -o out.png", "memory"),
        ("compress mosaic.tif -o out.vq", "memory"),
    ];
    for (line, cause) in cases {
        let output = limited(&scratch, "-v 1000000", &format!("{line} --threads 2"));
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(cause), "{line}: {message}");
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_old_output_and_nothing_else() {
    let scratch = Scratch::new();
    for name in ["out.tif", "out.npy", "out.gpkg", "out.geojson", "out.png"] {
        scratch.write(name, "old");
        let before = scratch.files();
        let output = limited(&scratch, "-f 8", &format!("segment cat.png -n 3000 -f -o {name}"));
        assert_eq!((output.status.code(), scratch.read(name), scratch.files()), (Some(1), b"old".into(), before));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn under_any_cap_on_memory_a_job_ends_well_or_with_a_message() {
    let scratch = Scratch::new();
    let mut rng = fastrand::Rng::with_seed(1);
    scratch.save("noise.npy", &ndarray::Array2::from_shape_simple_fn((500, 500), || rng.u8(..)));
    scratch.save("volume.npy", &ndarray::Array3::from_shape_simple_fn((64, 64, 64), || rng.u8(..6)));
    let lines =
        ["noise.npy -n 150000 -o out.gpkg", "volume.npy --volume --connectivity 26 -n 9", "noise.npy --tiled -n 99999"];
    let mut codes = Vec::new();
    for (line, megabytes) in lines.iter().flat_map(|line| [90, 120, 170, 900].map(|cap| (line, cap))) {
        scratch.write("out.npy", "old");
        let output =
            limited(&scratch, &format!("-v {megabytes}000"), &format!("segment {line} -o out.npy -f --threads 2"));
        let message = String::from_utf8_lossy(&output.stderr);
        let ended_well =
            output.status.code() == Some(1) && message.contains("memory") && scratch.read("out.npy") == b"old";
        assert!(output.status.success() || ended_well, "{line} in {megabytes} MB: {:?} {message}", output.status);
        assert!(scratch.files().iter().all(|name| !name.starts_with('.')));
        codes.push(output.status.success());
    }
    assert!(codes.contains(&true) && codes.contains(&false), "{codes:?}");
}

#[test]
fn too_many_bands_for_a_geopackage_are_refused_at_the_start() {
    let scratch = Scratch::new();
    // Merging would refuse these values, so the message shows which check came first.
    scratch.save("bands.npy", &ndarray::Array3::from_elem((200, 2, 498), 1e200));
    scratch.refuses("segment bands.npy -n 1 -o out.gpkg", "at most 495 bands");
    scratch.save("bands.npy", &ndarray::Array3::from_elem((200, 2, 495), 1.0));
    scratch.json("segment bands.npy -n 1 --classes 1 -o out.gpkg");
}

#[cfg(unix)]
#[test]
fn more_outputs_than_a_process_may_have_open_files() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("out")).unwrap();
    for index in 0..100 {
        scratch.write(&format!("{index}.pgm"), "P2 2 1 255 0 9\n");
    }
    for line in ["palette *.pgm -o out", "segment *.pgm -n 1 -o out/{name}.tif --threads 2"] {
        assert!(limited(&scratch, "-n 40", line).status.success(), "{line}");
    }
    assert_eq!(scratch.path("out").read_dir().unwrap().count(), 200);
}
