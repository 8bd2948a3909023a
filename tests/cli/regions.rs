use ndarray::{Array3, Axis, array};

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
        "segment paper.npy -n 2 --exact --tile-size 64",
        "segment paper.npy",
    ]);
    let table = String::from_utf8(scratch.read("table.csv")).unwrap();
    insta::with_settings!({filters => vec![(r#""seconds":\{.*?\}"#, r#""seconds":…"#)]}, {
        insta::assert_snapshot!(format!("{transcript}\n{table}"));
    });
}

#[test]
fn help() {
    insta::assert_snapshot!(Scratch::new().transcript(&["--help"]));
}

#[test]
fn the_thread_count_changes_no_byte() {
    let (scratch, names) = (Scratch::new(), ["out.tif", "out.gpkg", "out.geojson"]);
    for mode in ["--refine --classes 4", "--tiled --tile-size 64", "--tiled --tile-size 64 --refine --criterion baatz"]
    {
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
fn tiles_meet_a_count_that_the_exact_tree_meets() {
    let summary = Scratch::new().json("segment landsat.tif --tiled -n 2500 --min-size 20");
    assert_eq!((&summary["levels"][0]["regions"], &summary["notices"]), (&2500.into(), &serde_json::json!([])));
}

#[test]
fn tiles_take_every_output_and_their_saved_tree_gives_the_same() {
    let scratch = Scratch::new();
    let names = ["a.tif", "a.gpkg", "a.geojson", "a.csv", "a.png", "a.html"];
    let outputs = format!("-n 300,40 -o {} --means m.tif --classes 4 --class-map c.tif", names.join(" -o "));
    let written =
        || [&names[..5], &["m.tif", "c.tif"]].concat().into_iter().map(|name| scratch.read(name)).collect::<Vec<_>>();
    scratch.json(&format!("segment landsat.tif --tiled --tile-size 100 --connectivity 8 --save-tree t.npz {outputs}"));
    let tiled = written();
    scratch.json(&format!("segment landsat.tif --tree t.npz {outputs}"));
    assert!(tiled == written());
    let volume = scratch.json("segment nuclei.tif --volume --tiled --tile-size 32 --refine -n 50 -o v.tif -o v.csv");
    assert_eq!(volume["levels"][0]["regions"], 50);
}

#[test]
fn a_fill_that_is_not_declared_blurs_nothing_and_gets_a_notice() {
    let scratch = Scratch::new();
    scratch.save("in.npy", &array![[-3.4e38_f32, -3.4e38, -3.4e38, -3.4e38, -3.4e38, 0.0, 100.0, 101.0, 102.0]]);
    for mode in ["", "--tiled"] {
        let notices = scratch.json(&format!("segment in.npy -n 3 {mode} -o out.npy"))["notices"].to_string();
        assert_eq!(scratch.load::<u32, _>("out.npy"), array![[1, 1, 1, 1, 1, 2, 3, 3, 3]]);
        let advised = notices.split_once("--nodata ").unwrap().1.split(' ').next().unwrap();
        assert_eq!(scratch.json(&format!("segment in.npy -n 1 {mode} --nodata {advised}"))["pixels"], 4);
    }
}

#[test]
fn pixels_without_an_initial_label_start_alone() {
    let scratch = Scratch::new();
    scratch.save("in.npy", &array![[10_u8, 10, 10, 90, 90, 90]]);
    scratch.save("seeds.npy", &array![[1.0, f64::NAN, f64::NAN, f64::NAN, f64::NAN, 2.0]]);
    for mode in ["", "--tiled"] {
        scratch.json(&format!("segment in.npy --initial seeds.npy -n 2 {mode} -o out.npy"));
        assert_eq!(scratch.load::<u32, _>("out.npy"), array![[1, 1, 1, 2, 2, 2]]);
    }
}

#[test]
fn several_photos_as_one_scene_get_a_notice() {
    let notices = Scratch::new().json("segment cat.png cat.png cat.png -n 2")["notices"].to_string();
    assert!(notices.contains("one scene of 9 bands") && notices.contains("one by one"), "{notices}");
}

#[test]
fn a_folder_runs_as_its_pictures_do_one_by_one() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("in")).unwrap();
    for name in ["cat.png", "camera.png", "landsat.tif"] {
        scratch.write(&format!("in/{name}"), scratch.read(name));
    }
    scratch.write("in/notes.txt", "not a picture");
    let summary = scratch.json("segment in -n 30 -o out/{name}.tif --save-tree out/{name}.npz");
    assert_eq!(summary["files"].as_array().unwrap().len(), 3);
    assert!(summary["notices"].to_string().contains("files that end in .txt are left out"));
    scratch.json("segment in/cat.png -n 30 -o alone.tif");
    assert!(scratch.read("alone.tif") == scratch.read("out/cat.tif"));
    scratch.json("segment in -n 30 --tree out/{name}.npz -o out/{name}-again.tif");
    assert!(scratch.read("out/camera.tif") == scratch.read("out/camera-again.tif"));

    scratch.write("in/zebra.png", "cut off");
    scratch.refuses("segment in -n 30 -o {name}.npy", "zebra.png");
    scratch.refuses("segment cat.png in/cat.png -n 30 -o {name}.npy", "twice");
    assert_eq!(scratch.run("segment cat.png -n 30 -o new/{name}.txt").status.code(), Some(2));
    assert!(!scratch.path("new").exists());
    assert_eq!(scratch.run("segment in -n 30 -o {name}.npy -o all.csv").status.code(), Some(2));
}

#[test]
fn classes_are_found_where_the_merging_was() {
    let scratch = Scratch::new();
    let classes = |options: &str| {
        scratch.json(&format!("segment in.npy -n 99 --classes 2 --class-map classes.npy {options}"));
        let classes = scratch.load::<u32, ndarray::Ix2>("classes.npy");
        classes.iter().map(|&class| class == classes[[0, 0]]).collect::<Vec<_>>()
    };
    scratch.save("in.npy", &array![[0.0, 0.001, 0.002, 1.0, 2.0, 9.0]]);
    assert_eq!(classes(""), [true, true, true, true, true, false]);
    assert_eq!(classes("--criterion speckle"), [true, true, true, false, false, false]);
    // Dark and light reds and greens, of which only the hue has weight.
    scratch.save("in.npy", &array![[[60_u8, 30, 30], [250, 200, 200], [30, 60, 30], [200, 250, 200]]]);
    assert_eq!(classes(""), [true, false, true, false]);
    assert_eq!(classes("--lab --band-weights 0,1,1"), [true, true, false, false]);
}

#[test]
fn a_scale_without_its_criterion_gets_a_notice() {
    let notices =
        |options: &str| Scratch::new().json(&format!("segment cat.png --scale 30 {options}"))["notices"].to_string();
    assert!(notices("").contains("--criterion baatz") && notices("--criterion Baatz") == "[]");
}

#[test]
fn a_cost_on_another_scale_gets_a_notice_and_bad_seeds_are_named() {
    let scratch = Scratch::new();
    scratch.save("in.npy", &array![[0.0, 0.0, 1.0, 1.0]]);
    let notices = |cost: f64| scratch.json(&format!("segment in.npy --max-cost {cost}"))["notices"].to_string();
    assert!(notices(128.0).contains("the dearest merge costs 1.0000e0"));
    assert_eq!(notices(0.5), "[]");
    scratch.save("strokes.npy", &ndarray::Array3::<u8>::ones((1, 4, 3)));
    scratch.refuses("segment in.npy --seeds strokes.npy", "strokes.npy: seeds need one band");
}

#[test]
fn the_folder_of_outputs_that_are_named_after_inputs_is_made() {
    let scratch = Scratch::new();
    scratch.save("in.npy", &array![[0.0], [1.0]]);
    scratch.json("assign in.npy --codebook in.npy -o labels/{name}.npy");
    scratch.json("palette camera.png -k 2 -o small/{name}.png");
    assert!(scratch.path("labels/in.npy").exists() && scratch.path("small/camera.png").exists());
}
