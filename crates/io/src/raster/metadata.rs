//! GDAL's XML: the tag inside a TIFF, and the `.aux.xml` beside any raster.

use roxmltree::{Document, Node};

use super::description::Description;
use crate::geo::Crs;

/// As GDAL reads them: with a decimal point or a decimal comma.
pub(super) fn number(text: &str) -> Option<f64> {
    text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0').replace(',', ".").parse().ok()
}

fn text<'a>(node: Node<'a, '_>) -> &'a str {
    node.text().unwrap_or_default().trim()
}

fn children<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| child.tag_name().name().eq_ignore_ascii_case(name))
}

impl Description {
    /// Takes in a TIFF's own metadata.
    #[cfg(feature = "tiff")]
    pub fn apply_tag(&mut self, xml: &str) {
        let Ok(document) = Document::parse(xml.trim_end_matches('\0')) else {
            return self.note("its GDAL metadata is not XML, so any scale, offset or NODATA_VALUES in it is not used");
        };
        for item in children(document.root_element(), "Item") {
            // GDAL escapes the text twice here.
            let inner = format!("<text>{}</text>", text(item));
            let inner = Document::parse(&inner);
            let value = inner.as_ref().map_or(text(item), |inner| text(inner.root_element()));
            match item.attribute("sample").and_then(|band| band.parse().ok()) {
                Some(band) => self.apply_to_band(band, item.attribute("role").unwrap_or_default(), value),
                None => self.apply_item(item.attribute("name"), value),
            }
        }
    }

    /// Takes in an `.aux.xml`, which overrides the file's own tags.
    pub fn apply_auxiliary(&mut self, xml: &str) -> Result<(), roxmltree::Error> {
        let document = Document::parse(xml)?;
        let root = document.root_element();
        if let Some(node) = children(root, "GeoTransform").next() {
            let numbers: Option<Vec<f64>> = text(node).split(',').map(number).collect();
            let transform = numbers.and_then(|numbers| numbers.try_into().ok());
            if !transform.is_some_and(|transform| self.layout.georeference.set_transform(transform)) {
                self.note("the transform in its .aux.xml is not six usable numbers, and is not used");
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
            self.layout.georeference.set_crs(if is_latitude_first { swapped } else { crs });
        }
        if named("GCPList").or(named("SourceGCPs")).is_some() {
            self.note("the control points in its .aux.xml are not used; warp it with gdalwarp first");
        }
        for item in children(root, "Metadata").flat_map(|metadata| children(metadata, "MDI")) {
            self.apply_item(item.attribute("key"), text(item));
        }
        for node in children(root, "PAMRasterBand") {
            let Some(band) = node.attribute("band").and_then(|band| band.parse::<usize>().ok()?.checked_sub(1)) else {
                continue;
            };
            node.children().for_each(|child| self.apply_to_band(band, child.tag_name().name(), text(child)));
        }
        Ok(())
    }

    fn apply_item(&mut self, name: Option<&str>, value: &str) {
        if name == Some("NODATA_VALUES") {
            let values: Option<Vec<f64>> = value.split_whitespace().map(number).collect();
            // A PNG's transparent colour has become a band of alpha by now.
            let counts = [self.bands, self.alpha.unwrap_or(self.bands)];
            self.nodata_together = values.filter(|values| !values.is_empty() && counts.contains(&values.len()));
            if self.nodata_together.is_none() {
                self.note("its NODATA_VALUES is not one number for each band, and is not used");
            }
        }
    }

    fn apply_to_band(&mut self, band: usize, what: &str, value: &str) {
        if band >= self.bands {
            return;
        }
        match (what.to_lowercase().as_str(), number(value)) {
            ("nodatavalue", Some(nodata)) => self.nodata[band] = Some(nodata),
            ("scale", Some(scale)) => self.layout.scalings[band].scale = scale,
            ("offset", Some(offset)) => self.layout.scalings[band].offset = offset,
            ("description", _) => self.layout.names[band] = value.into(),
            ("colorinterp", _) if value.eq_ignore_ascii_case("alpha") => self.alpha = Some(band),
            ("colorinterp", _) if self.alpha == Some(band) => self.alpha = None,
            _ => {}
        }
    }
}
