use std::path::{Path, PathBuf};

use vqseg_io::Cause;
use vqseg_io::gdal::Resampling;
use vqseg_io::geo::{Crs, Georeference};
use vqseg_io::raster::{Layout, Mosaic, Part, RasterWriter, Scaling, Scene, Source, is_raster, lay_over, open_one};

fn grid(left: f64, side: f64, [rows, columns]: [usize; 2]) -> Layout {
    let georeference = Georeference::new([left, side, 0.0, 100.0, 0.0, -side], Crs::Epsg(32633));
    Layout { georeference, ..Layout::new([1, rows, columns]) }
}

fn write(path: PathBuf, layout: &Layout, scalings: &[Scaling], values: &[f32]) -> PathBuf {
    let mut writer = RasterWriter::create(&path, "tif", layout, scalings).unwrap();
    writer.write(values).unwrap();
    writer.finish().unwrap();
    path
}

fn part(path: &Path) -> Part<'static> {
    Part::new(open_one(path, false, None).unwrap())
}

/// All the values, with -1 for missing ones.
fn values(source: &dyn Source) -> Vec<f32> {
    let floats = source.read(&source.size().map(|size| 0..size)).unwrap().to_floats::<f32>();
    floats.iter().map(|&value| if value.is_nan() { -1.0 } else { value }).collect()
}

#[test]
fn a_description_has_each_bands_name_date_scale_unit_and_nodata() {
    let folder = tempfile::tempdir().unwrap();
    let scalings = [Scaling::default(), Scaling { scale: 0.5, offset: -3.0 }];
    let path = write(folder.path().join("a.tif"), &grid(0.0, 10.0, [1, 1]), &scalings, &[1.0, 2.0]);
    let metadata = r#"<PAMDataset>
        <Metadata domain="IMAGERY"><MDI key="ACQUISITIONDATETIME">2021-06-15 10:30:00</MDI></Metadata>
        <PAMRasterBand band="2"><Description>VH</Description><UnitType>dB</UnitType><NoDataValue>7</NoDataValue></PAMRasterBand>
    </PAMDataset>"#;
    std::fs::write(path.with_added_extension("aux.xml"), metadata).unwrap();
    let bands = open_one(&path, false, None).unwrap().description.bands;
    let band = &bands[1];
    assert_eq!(
        (&*band.name, band.unit.as_deref(), band.nodata, band.scaling),
        ("VH", Some("dB"), Some(7.0), scalings[1])
    );
    assert_eq!((bands[0].date.as_deref(), bands[0].unit.as_deref()), (Some("2021-06-15T10:30:00"), None));
}

#[test]
fn a_scene_has_the_bands_that_are_asked_for_on_the_finest_grid() {
    let folder = tempfile::tempdir().unwrap();
    let one = [Scaling::default()];
    let coarse = write(folder.path().join("coarse.tif"), &grid(0.0, 20.0, [1, 1]), &one, &[9.0]);
    let fine = write(folder.path().join("fine.tif"), &grid(0.0, 10.0, [2, 2]), &one, &[1.0, 2.0, 3.0, 4.0]);
    let mut holed = part(&fine);
    holed.nodata = Some(3.0);
    let scene = Scene::new(vec![part(&coarse), holed], &[2, 1]).unwrap();
    assert_eq!(values(&scene), [1.0, 9.0, 2.0, 9.0, -1.0, -1.0, 4.0, 9.0]);
    assert!(Scene::new(vec![part(&fine)], &[2]).is_err());
}

#[test]
fn mosaics_and_layers_are_missing_where_nothing_covers_them() {
    let folder = tempfile::tempdir().unwrap();
    let one = [Scaling::default()];
    let west = write(folder.path().join("west.tif"), &grid(0.0, 10.0, [1, 2]), &one, &[1.0, 2.0]);
    let east = write(folder.path().join("east.tif"), &grid(30.0, 10.0, [1, 1]), &one, &[3.0]);
    let mosaic = Mosaic::of([&east, &west].map(|path| Scene::new(vec![part(path)], &[1]).unwrap()).into()).unwrap();
    assert_eq!(values(&mosaic), [1.0, 2.0, -1.0, 3.0]);
    let layer = |columns| lay_over(part(&west).raster, mosaic.layout(), &[0..1, 0..1, columns], Resampling::Labels);
    assert_eq!(values(&layer(1..3).unwrap()), [2.0, -1.0]);
    assert!(matches!(layer(2..4).err().unwrap().cause, Cause::Outside));
}

#[test]
fn rasters_are_told_from_text_tables() {
    let folder = tempfile::tempdir().unwrap();
    let files: [(&[u8], bool); 5] = [
        (b"CDF\x01\0\0", true),
        (b"<VRTDataset rasterXSize", true),
        (b"NCOLS 4\nNROWS 4\n", true),
        (b"\xFF\xFE1\0,\x002\0", false),
        (b"ncols,nrows\n1,2\n", false),
    ];
    for (start, expected) in files {
        std::fs::write(folder.path().join("input"), start).unwrap();
        assert_eq!(is_raster(&folder.path().join("input")), expected, "{start:?}");
    }
}
