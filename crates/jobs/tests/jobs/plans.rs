//! Each inference is announced, can be overridden, and is stored.

use seg_core::{BandWeights, CriterionKind};
use vqseg_io::raster::Band;
use vqseg_jobs::Context;
use vqseg_jobs::scene::Array;
use vqseg_jobs::segment::{Options, SavedTree};

use crate::support::{halves, patch, tree_of, two_regions};

#[test]
fn decibels_are_told_by_their_unit_or_their_sign_unless_they_are_given() {
    let mut in_decibels = Band::default();
    in_decibels.unit = Some("dB".into());
    let cases = [
        (-20.0, None, None, true, "negative, so they are taken as decibels"),
        (3.0, None, None, false, "positive, so they are taken as intensities"),
        (3.0, Some(true), None, true, ""),
        (3.0, None, Some(in_decibels.clone()), true, ""),
        (3.0, Some(false), Some(in_decibels), false, ""),
    ];
    for (least, decibels, band, expected, announcement) in cases {
        let values = patch(halves(1, least));
        let array = Array { bands: Vec::from_iter(band), ..Array::new("picture", &values) };
        let (saved, notices) = tree_of(array, &Options { log: Some(true), decibels, ..two_regions() }, None).unwrap();
        assert_eq!(saved.origin.settings.decibels, expected);
        assert!(notices.contains(announcement) && notices.is_empty() == announcement.is_empty(), "{notices}");
    }
    let options = Options { log: Some(true), decibels: Some(false), ..two_regions() };
    let refusal = tree_of(Array::new("picture", &patch(halves(1, -20.0))), &options, None).unwrap_err();
    assert!(refusal.to_string().contains("most values are negative"));
}

#[test]
fn affinities_and_colours_are_told_by_their_values_unless_they_are_given() {
    let shares = |bands: usize| patch(halves(bands, 20.0) / 27.0);
    let by_edges = Options { criterion: Some("edges".into()), ..two_regions() };
    let photo = Options { preset: Some("photo".into()), ..two_regions() };
    let settings = |values, options| tree_of(Array::new("picture", &values), &options, None).unwrap().0.origin.settings;
    assert!(settings(shares(2), by_edges.clone()).affinities);
    assert!(!settings(shares(2), Options { affinities: Some(false), ..by_edges.clone() }).affinities);
    assert!(!settings(shares(1), by_edges).affinities);
    assert!(settings(shares(3), photo.clone()).lab);
    assert!(!settings(patch(halves(3, 20.0)), photo.clone()).lab);
    assert_eq!(settings(shares(3), Options { lab: Some(false), ..photo }).band_weights, BandWeights::Equal);
}

#[test]
fn a_saved_tree_keeps_its_plan_and_names_an_option_that_differs() {
    let values = patch(halves(2, 3.0));
    let made = Options { criterion: Some("baatz".into()), shape: Some(0.3), refine: Some(true), ..two_regions() };
    let (saved, _) = tree_of(Array::new("picture", &values), &made, None).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let (path, context) = (folder.path().join("tree.npz"), Context::default());
    context.deliver(|| saved.write(&path, &context)).unwrap();
    assert_eq!(SavedTree::read(&path).unwrap(), saved);
    assert_eq!(saved.origin.settings.criterion, CriterionKind::Baatz { shape: 0.3, compactness: 0.5 });

    let again = |json: &str| {
        let options = Options { inputs: vec!["picture".into()], ..serde_json::from_str(json).unwrap() };
        tree_of(Array::new("picture", &values), &options, Some(&saved)).map(|(tree, _)| tree)
    };
    for same in ["{}", r#"{"criterion": "Baatz", "min_size": 1, "blur": 0, "connectivity": 4, "edges": "none"}"#] {
        assert_eq!(again(same).unwrap(), saved);
    }
    let others = [
        ("criterion", r#""variance""#),
        ("shape", "0.1"),
        ("compactness", "0.1"),
        ("band_weights", r#""standardize""#),
        ("lab", "true"),
        ("log", "true"),
        ("decibels", "true"),
        ("edges", r#""auto""#),
        ("affinities", "true"),
        ("blur", "1"),
        ("texture", "1"),
        ("position", "1"),
        ("connectivity", "8"),
        ("spacing", "[2, 1, 1]"),
        ("min_size", "2"),
        ("tolerance", "1"),
        ("volume", "true"),
    ];
    for (name, value) in others {
        let refusal = again(&format!(r#"{{"{name}": {value}}}"#)).unwrap_err().to_string();
        assert!(refusal.contains(&format!("another setting of '{name}'")), "{name}: {refusal}");
    }
}

#[test]
fn options_come_back_from_json_and_unknown_ones_are_refused() {
    let options: Options = serde_json::from_str(r#"{"edges": "map.tif", "bands": [2, 1], "min_size": 4}"#).unwrap();
    assert_eq!(options.files_read(), [std::path::PathBuf::from("map.tif")]);
    assert_eq!(serde_json::from_str::<Options>(&serde_json::to_string(&options).unwrap()).unwrap(), options);
    assert!(serde_json::from_str::<Options>(r#"{"min_sise": 4}"#).is_err());
}
