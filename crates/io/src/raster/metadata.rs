//! GDAL's XML: the tag inside a TIFF, and the `.aux.xml` beside any raster.

use roxmltree::{Document, Node};

use super::description::Description;
use crate::geo::Crs;

/// Reads a number as GDAL does: with a decimal point or a decimal comma.
pub(super) fn number(text: &str) -> Option<f64> {
    text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0').replace(',', ".").parse().ok()
}

fn text<'a>(node: Node<'a, '_>) -> &'a str {
    node.text().unwrap_or_default().trim()
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.tag_name().name().eq_ignore_ascii_case(name))
}

/// Takes in a TIFF's own metadata.
#[cfg(feature = "tiff")]
pub(super) fn apply_tag(description: &mut Description, xml: &str) {
    let Ok(document) = Document::parse(xml.trim_end_matches('\0')) else {
        return description
            .note("its GDAL metadata is not XML, so any scale, offset or NODATA_VALUES in it is not used");
    };
    for item in children(document.root_element(), "Item") {
        // GDAL escapes the text twice here.
        let inner = format!("<text>{}</text>", text(item));
        let inner = Document::parse(&inner);
        let value = inner.as_ref().map_or(text(item), |inner| text(inner.root_element()));
        match item.attribute("sample").and_then(|band| band.parse().ok()) {
            Some(band) => apply_to_band(description, band, item.attribute("role").unwrap_or_default(), value),
            None => apply_item(description, item.attribute("name"), value),
        }
    }
}

/// Takes in an `.aux.xml`, which overrides the file's own tags.
pub(super) fn apply_auxiliary(description: &mut Description, xml: &str) -> Result<(), roxmltree::Error> {
    let document = Document::parse(xml)?;
    let root = document.root_element();
    if let Some(node) = children(root, "GeoTransform").next() {
        let numbers: Option<Vec<f64>> = text(node).split(',').map(number).collect();
        let transform = numbers.and_then(|numbers| numbers.try_into().ok());
        if !transform.is_some_and(|transform| description.layout.georeference.set_transform(transform)) {
            description.note("the transform in its .aux.xml is not six usable numbers, and is not used");
        }
    }
    let named = |name: &str| root.descendants().find(|node| node.has_tag_name(name));
    let of_esri = named("GeodataXform")
        .and_then(|form| children(form, "SpatialReference").flat_map(|system| children(system, "WKT")).next());
    if let Some(node) = children(root, "SRS").chain(of_esri).find(|&node| !text(node).is_empty()) {
        let crs = Crs::from_text(text(node));
        let is_latitude_first = matches!(crs, Crs::Epsg(_))
            && crs.is_geographic()
            && node.attribute("dataAxisToSRSAxisMapping") == Some("1,2");
        let swapped = Crs::Unknown("its .aux.xml puts latitude before longitude".into());
        description.layout.georeference.set_crs(if is_latitude_first { swapped } else { crs });
    }
    if named("GCPList").or(named("SourceGCPs")).is_some() {
        description.note("the control points in its .aux.xml are not used; warp it with gdalwarp first");
    }
    for item in children(root, "Metadata").flat_map(|metadata| children(metadata, "MDI")) {
        apply_item(description, item.attribute("key"), text(item));
    }
    for node in children(root, "PAMRasterBand") {
        let Some(band) = node.attribute("band").and_then(|band| band.parse::<usize>().ok()?.checked_sub(1)) else {
            continue;
        };
        node.children().for_each(|child| apply_to_band(description, band, child.tag_name().name(), text(child)));
    }
    Ok(())
}

fn apply_item(description: &mut Description, name: Option<&str>, value: &str) {
    if name == Some("ACQUISITIONDATETIME") {
        description.bands.iter_mut().for_each(|band| band.date = Some(value.replacen(' ', "T", 1)));
    }
    if name == Some("NODATA_VALUES") {
        let values: Option<Vec<f64>> = value.split_whitespace().map(number).collect();
        // A PNG's transparent colour has become a band of alpha by now.
        let counts = [description.bands.len(), description.alpha.unwrap_or(description.bands.len())];
        description.nodata_together = values.filter(|values| !values.is_empty() && counts.contains(&values.len()));
        if description.nodata_together.is_none() {
            description.note("its NODATA_VALUES is not one number for each band, and is not used");
        }
    }
}

fn apply_to_band(description: &mut Description, band: usize, what: &str, value: &str) {
    let Some(own) = description.bands.get_mut(band) else { return };
    match (what.to_lowercase().as_str(), number(value)) {
        ("nodatavalue", Some(nodata)) => own.nodata = Some(nodata),
        ("scale", Some(scale)) => own.scaling.scale = scale,
        ("offset", Some(offset)) => own.scaling.offset = offset,
        ("description", _) => own.name = value.into(),
        ("unittype", _) => own.unit = Some(value.into()),
        ("colorinterp", _) if value.eq_ignore_ascii_case("alpha") => description.alpha = Some(band),
        ("colorinterp", _) if description.alpha == Some(band) => description.alpha = None,
        _ => {}
    }
}
