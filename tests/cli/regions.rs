use ndarray::{Array2, Array3, Axis, array};

use crate::scratch::Scratch;

#[test]
fn what_users_see() {
    let scratch = Scratch::new();
    scratch.save("paper.npy", &array![[1_u8, 1, 1, 6], [2, 10, 3, 6], [2, 2, 3, 10], [13, 13, 13, 10]]);
    let transcript = scratch.transcript(&[
        "segment landsat.tif -n 500,50",
        "segment paper.npy -n 9,1 --json",
        "segment paper.npy --max-cost 11 -o table.csv",
        "segment paper.npy -n 2 -o table.csv",
        "segment paper.npy -n 2 -o paper.npy --overwrite",
        "segment paper.npy -n 2 -o regions.shp",
        "segment paper.npy -n 2 --criterion mumford-shah --connectivity 8",
        "segment paper.npy -n 2 --bands 2",
        "segment paper.npy -n 2 --tiled --refine",
        "segment paper.npy",
    ]);
    let table = String::from_utf8(scratch.read("table.csv")).unwrap();
    insta::with_settings!({filters => vec![(r#""seconds":\{.*?\}"#, r#""seconds":…"#)]}, {
        insta::assert_snapshot!(format!("{transcript}\n{table}"));
    });
}

#[test]
fn help() {
    insta::assert_snapshot!(Scratch::new().transcript(&["--help", "segment --help", "train --help"]));
}

#[test]
fn the_thread_count_changes_no_byte() {
    let (scratch, names) = (Scratch::new(), ["out.tif", "out.gpkg", "out.geojson"]);
    for mode in ["--refine --classes 4", "--tiled --tile-size 64"] {
        let run = |threads: usize| {
            scratch
                .json(&format!("segment landsat.tif -n 300,30 {mode} --threads {threads} -o {}", names.join(" -o ")));
            names.map(|name| scratch.read(name))
        };
        assert!(run(1) == run(7));
    }
}

#[test]
fn a_saved_tree_gives_the_same_labels_and_refuses_conflicts() {
    let scratch = Scratch::new();
    scratch.json("segment landsat.tif --bands 4,3 --min-size 9 -n 70 --refine -o merged.npy --save-tree tree.npz");
    scratch.json("segment landsat.tif --tree tree.npz --criterion variance -n 70 --refine -o cut.npy");
    assert!(scratch.read("merged.npy") == scratch.read("cut.npy"));
    scratch.refuses("segment landsat.tif --tree tree.npz -n 70 --min-size 5 -o no.npy", "min_size");
    scratch.refuses("segment landsat.tif --tree tree.npz -n 70 --nodata 60 -o no.npy", "another picture");
}

#[test]
fn masks_boundaries_and_initial_partitions() {
    let scratch = Scratch::new();
    scratch.save("in.npy", &array![[1.0, 2.0, 4.0, 8.0, 16.0, 32.0]]);
    scratch.save("marks.npy", &array![[3_i64, 3, 0, 0, 3, 3]]);
    let labels = |options: &str| {
        scratch.json(&format!("segment in.npy {options} -o out.npy"));
        scratch.load::<u32, ndarray::Ix2>("out.npy").into_raw_vec_and_offset().0
    };
    assert_eq!(labels("-n 1 --mask marks.npy"), [1, 1, 0, 0, 2, 2]);
    assert_eq!(labels("-n 1 --boundaries marks.npy"), [1, 1, 2, 2, 3, 3]);
    assert_eq!(labels("-n 2 --initial marks.npy"), [1, 1, 1, 1, 2, 2]);
    assert_eq!(labels("-n 9 --tolerance 2"), [1, 1, 1, 2, 3, 4]);
    assert_eq!(labels("-n 1 --nodata 8"), [1, 1, 1, 0, 2, 2]);
}

#[test]
fn tiles_come_close_to_the_exact_result_and_leave_no_seams() {
    let scratch = Scratch::new();
    for criterion in ["variance", "mumford-shah", "baatz", "speckle"] {
        let run = |mode: &str| {
            let summary = scratch.json(&format!(
                "segment landsat.tif -n 2000,600,200 --min-size 4 --criterion {criterion} {mode} -o out.npy"
            ));
            let labels: Array3<u32> = scratch.load("out.npy");
            let finest = labels.index_axis(Axis(2), 0);
            assert_eq!(
                finest.fold(0, |highest, &label| if label > highest + 1 { u32::MAX - 1 } else { highest.max(label) }),
                2000
            );
            let on_seams: usize =
                (64..349).step_by(64).map(|x| (0..352).filter(|&y| finest[[y, x]] != finest[[y, x - 1]]).count()).sum();
            (
                summary["levels"].as_array().unwrap().iter().map(|level| level["sse"].as_f64().unwrap()).sum::<f64>(),
                on_seams as f64,
            )
        };
        let (exact, tiled) = (run(""), run("--tiled --tile-size 64"));
        assert!(tiled.0 < 1.03 * exact.0 && tiled.1 < 1.15 * exact.1, "{criterion}: {tiled:?} against {exact:?}");
        // The regions are connected, so they are an initial partition of the same count.
        scratch.save(
            "finest.npy",
            &scratch.load::<u32, ndarray::Ix3>("out.npy").index_axis_move(Axis(2), 0).as_standard_layout().into_owned(),
        );
        assert_eq!(scratch.json("segment landsat.tif -n 9999 --initial finest.npy")["levels"][0]["regions"], 2000);
    }
}

#[test]
fn one_tile_gives_the_exact_result() {
    let (scratch, mut rng) = (Scratch::new(), fastrand::Rng::with_seed(1));
    scratch.save(
        "in.npy",
        &Array2::from_shape_simple_fn((90, 100), || if rng.u8(..20) == 0 { f64::NAN } else { rng.f64() }),
    );
    for criterion in ["variance", "mumford-shah", "baatz", "speckle"] {
        scratch.json(&format!("segment in.npy -n 40 --criterion {criterion} -o exact.npy -o exact.csv"));
        scratch.json(&format!("segment in.npy -n 40 --criterion {criterion} -o tiled.npy -o tiled.csv --tiled"));
        assert!(
            scratch.read("exact.npy") == scratch.read("tiled.npy")
                && scratch.read("exact.csv") == scratch.read("tiled.csv")
        );
    }
}
