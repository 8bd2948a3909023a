//! One opener serves every job.

use vqseg_io::raster::Source;
use vqseg_jobs::scene::{Opener, Reading};
use vqseg_jobs::{Combine, Context, VectorOptions, segment, train};

use crate::support::{geotiff, halves, two_regions};

#[test]
fn train_reads_the_mosaic_that_segment_does() {
    let folder = tempfile::tempdir().unwrap();
    let parts = [("west_red", 0), ("west_nir", 0), ("east_nir", 30), ("east_red", 30)];
    let write = |(name, column): (&str, usize)| {
        let values = halves(1, if name.ends_with("red") { 0.0 } else { 100.0 });
        geotiff(&folder.path().join(format!("{name}.tif")), &values, column)
    };
    let inputs = parts.map(write).to_vec();

    let context = Context::default();
    let regions = segment::run(&segment::Options { inputs: inputs.clone(), ..two_regions() }, &context).unwrap();
    assert!(context.notices().iter().any(|notice| notice.text.contains("first ground's bands, red, nir")));
    let names: Vec<&str> = regions.described_bands.iter().map(|band| band.name.as_str()).collect();
    assert_eq!((names, regions.shape, regions.pixels), (vec!["red", "nir"], vec![20, 54], 960));

    let vectors = VectorOptions { inputs, combine: Some(Combine::Bands), ..VectorOptions::default() };
    let trained = train::run(&train::Options { vectors, size: Some(2), ..Default::default() }, &context).unwrap();
    // Noise from 0 to 1 has a variance of a twelfth, and bands in the wrong order would add thousands.
    assert!((trained.vectors, trained.dimensions) == (960, 2) && trained.mse < 0.1);
}

#[test]
fn train_reads_a_volume_and_labels_it() {
    let folder = tempfile::tempdir().unwrap();
    let nuclei = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../datasets/samples/nuclei.tif");
    let reading = Reading { volume: Some(true), ..Reading::default() };
    let vectors = VectorOptions { inputs: vec![nuclei.clone()], reading: reading.clone(), ..VectorOptions::default() };
    let [codebook, trained, assigned] =
        ["book.npy", "trained.tif", "assigned.tif"].map(|name| folder.path().join(name));
    let (output, labels) = (Some(codebook.clone()), Some(trained.clone()));
    let context = Context::default();
    train::run(
        &train::Options { vectors: vectors.clone(), size: Some(2), output, labels, ..Default::default() },
        &context,
    )
    .unwrap();
    let assigning = vqseg_jobs::assign::Options { vectors, codebook, output: assigned.clone(), table: None };
    vqseg_jobs::assign::run(&assigning, &context).unwrap();

    let [values, trained, assigned] = [nuclei, trained, assigned].map(|path| {
        let (volume, _) = Opener { arrays: &[], context: &context }.picture(&[path], &reading, None).unwrap();
        volume.read(&volume.size().map(|size| 0..size)).unwrap().values.to_f64()
    });
    assert_eq!((&trained, trained.shape()), (&assigned, values.shape()));
    let of_class =
        |class: f64| values.iter().zip(&trained).filter(move |(_, own)| **own == class).map(|(value, _)| *value);
    let [first, second] =
        [1.0, 2.0].map(|class| (of_class(class).fold(f64::MAX, f64::min), of_class(class).fold(0.0, f64::max)));
    assert!(first.1 < second.0 || second.1 < first.0);
}

#[test]
fn a_band_tagged_as_alpha_is_data_on_a_map_unless_it_is_said_to_be_a_mask() {
    let folder = tempfile::tempdir().unwrap();
    let path = geotiff(&folder.path().join("scene.tif"), &halves(4, 1.0), 0);
    let tag = r#"<PAMDataset><PAMRasterBand band="4"><ColorInterp>Alpha</ColorInterp></PAMRasterBand></PAMDataset>"#;
    std::fs::write(path.with_added_extension("aux.xml"), tag).unwrap();
    for (alpha, bands, notices) in [(None, 4, 1), (Some(false), 4, 0), (Some(true), 3, 0)] {
        let context = Context::default();
        let opener = Opener { arrays: &[], context: &context };
        let reading = Reading { alpha, ..Reading::default() };
        let (picture, decided) = opener.picture(std::slice::from_ref(&path), &reading, None).unwrap();
        assert_eq!((picture.bands(), decided.alpha, context.notices().len()), (bands, Some(bands == 3), notices));
    }
}
