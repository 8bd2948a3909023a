use vqseg_io::geo::Georeference;
use vqseg_io::raster::Source;
use vqseg_io::shapes::{self, Burned, Paint};

fn numbers(geojson: &str) -> Result<Vec<f64>, vqseg_io::Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("layer.geojson");
    std::fs::write(&path, geojson).unwrap();
    let window = [0..1, 0..1, 0..4];
    let burned = Burned::new(&shapes::read(&path, &Georeference::default())?, &window, Paint::Numbers);
    let patch = burned.read(&window)?;
    Ok(patch.to_floats::<f64>().iter().map(|number| number.max(0.0)).collect())
}

#[test]
fn each_feature_keeps_its_number_whatever_its_geometry() {
    let geometries = [
        "null",
        r#"{"type": "MultiPolygon", "coordinates": [[[[0, 0, 9], [2, 0, 9], [2, 1, 9], [0, 1, 9], [0, 0, 9]]]]}"#,
        r#"{"type": "Polygon", "coordinates": []}"#,
        r#"{"type": "GeometryCollection", "geometries": [{"type": "Point", "coordinates": [3.5, 0.5]}]}"#,
    ];
    let features = geometries.map(|geometry| format!(r#"{{"type": "Feature", "geometry": {geometry}}}"#)).join(",");
    let collection = format!("\u{feff}{{\"type\": \"FeatureCollection\", \"features\": [{features}]}}");
    assert_eq!(numbers(&collection).unwrap(), [2.0, 2.0, 0.0, 4.0]);
    assert_eq!(numbers(geometries[1]).unwrap(), [1.0, 1.0, 0.0, 0.0]);
    assert!(numbers(r#"{"type": "Circle", "coordinates": [1, 1]}"#).unwrap_err().to_string().contains("not GeoJSON"));
}
