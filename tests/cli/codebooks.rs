use ndarray::{Array1, Array2, ShapeBuilder, array, s};

use crate::scratch::Scratch;

fn vectors() -> Array2<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    Array2::from_shape_simple_fn((300, 5), || rng.u8(..))
}

#[test]
fn what_users_see() {
    let scratch = Scratch::new();
    scratch.write("people.csv", "name,height,weight\nA,150,50\nB,152,52\nC,190,90\nD,190,90\n");
    scratch.save("bad.npy", &array![[1.0, 2.0], [3.0, f64::NAN]]);
    let transcript = scratch.transcript(&[
        "train people.csv -k 2 --method gla -o codebook.csv --plot plot.svg",
        "train people.csv -k 8 --columns Weight",
        "assign people.csv --columns 2-3 --codebook codebook.csv -o labels.csv",
        "assign cat.png --codebook codebook.csv -o classes.tif",
        "train people.csv bad.npy -k 2 --quiet",
        "train camera.png --block 4x4 -k 64 --method realloc",
    ]);
    let files = String::from_utf8([scratch.read("codebook.csv"), scratch.read("labels.csv")].concat()).unwrap();
    insta::assert_snapshot!(format!("{transcript}\n{files}"));
}

#[test]
fn every_way_to_store_vectors_gives_the_same_codebook() {
    let (scratch, data) = (Scratch::new(), vectors());
    let mut fortran = Array2::<f32>::zeros(data.dim().f());
    fortran.assign(&data.mapv(f32::from));
    scratch.save("plain.npy", &data);
    scratch.save("fortran.npy", &fortran);
    scratch.save("first.npy", &data.slice(s![..100, ..]).mapv(i16::from));
    scratch.save("rest.npy", &data.slice(s![100.., ..]).mapv(u16::from));
    let with_lengths = |value: fn(u8) -> Vec<u8>| -> Vec<u8> {
        data.outer_iter()
            .flat_map(|row| [5, 0, 0, 0].into_iter().chain(row.to_vec().into_iter().flat_map(value)))
            .collect()
    };
    scratch.write("a.fvecs", with_lengths(|value| f32::from(value).to_le_bytes().into()));
    scratch.write("a.BVECS", with_lengths(|value| vec![value]));
    let npy = |kind: &str, value: fn(u8) -> [u8; 2]| -> Vec<u8> {
        let header =
            format!("{:<117}\n", format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': (300, 5), }}"));
        b"\x93NUMPY\x01\x00\x76\x00"
            .iter()
            .copied()
            .chain(header.bytes())
            .chain(data.iter().copied().flat_map(value))
            .collect()
    };
    scratch.write("big-endian.npy", npy(">u2", |value| [0, value]));
    let half = |value: u8| {
        if value == 0 { 0 } else { ((f32::from(value).to_bits() >> 13) - (112 << 10)) as u16 }.to_le_bytes()
    };
    scratch.write("half.npy", npy("<f2", half));

    scratch.json("train plain.npy -k 7 -o expected.npy --labels trained.npy");
    for input in ["fortran.npy", "first.npy rest.npy", "a.fvecs", "a.BVECS", "big-endian.npy", "half.npy"] {
        scratch.json(&format!("train {input} -k 7 -o codebook.npy"));
        scratch.json(&format!("assign {input} --codebook codebook.npy -o assigned.npy"));
        assert_eq!(
            scratch.load::<f32, ndarray::Ix2>("codebook.npy"),
            scratch.load::<f32, ndarray::Ix2>("expected.npy"),
            "{input}"
        );
        assert!(scratch.read("assigned.npy") == scratch.read("trained.npy"), "{input}");
    }
    scratch.save("wide.npy", &data.mapv(i32::from));
    scratch.json("train wide.npy -k 7 -o codebook.npy");
    assert_eq!(scratch.load::<f64, ndarray::Ix2>("codebook.npy").dim(), (7, 5));
}

#[test]
fn weights_and_a_start_come_from_files() {
    let scratch = Scratch::new();
    scratch.write("points.txt", "0\n4\n100\n110\n");
    scratch.write("start.csv", "90\n1\n");
    scratch.save("weights.npy", &array![3_u8, 1, 1, 0]);
    scratch.json("train points.txt --init start.csv --weights weights.npy --method gla -o out.npy --labels labels.npy");
    assert_eq!(scratch.load::<f64, _>("out.npy"), array![[100.0], [1.0]]);
    assert_eq!(scratch.load::<u32, _>("labels.npy"), Array1::from(vec![1, 1, 0, 0]));
    scratch.refuses("train points.txt -k 2 --weights start.csv", "start.csv: there are 2 weights for 4 vectors");
}
