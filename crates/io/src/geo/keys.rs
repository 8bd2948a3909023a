//! GeoTIFF's keys, as they are stored. Their numbers are those of the OGC GeoTIFF standard.

use std::ops::Range;

use super::Crs;

/// The key that says whether the system is projected or geographic.
pub(super) const MODEL_TYPE: u16 = 1024;
/// The key that says whether coordinates are those of pixels' corners or of their centres.
pub(super) const RASTER_TYPE: u16 = 1025;
/// The key whose text describes the whole system.
pub(super) const CITATION: u16 = 1026;
/// The key for the geographic system's EPSG code.
pub(super) const GEOGRAPHIC_CRS: u16 = 2048;
/// The key for the projected system's EPSG code.
pub(super) const PROJECTED_CRS: u16 = 3072;
/// The key whose text describes the projected system.
pub(super) const PROJECTED_CITATION: u16 = 3073;

/// The model type of a projected system.
pub(super) const PROJECTED: u16 = 1;
/// The model type of a geographic system.
pub(super) const GEOGRAPHIC: u16 = 2;
/// The value of any key that is defined by other keys.
pub(super) const USER_DEFINED: u16 = 32767;

/// A citation that starts with this prefix holds well-known text.
pub(super) const DEFINITION_PREFIX: &str = "ESRI PE String = ";

/// The contents of the three tags that hold the keys.
#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct GeoKeys {
    /// A header, and for each key: its number, the tag that holds its value or 0, a count, and the value or its offset.
    pub directory: Vec<u16>,
    pub numbers: Vec<f64>,
    pub text: String,
}

impl GeoKeys {
    /// The TIFF tag that holds the keys' real numbers.
    pub const NUMBERS_TAG: u16 = 34736;
    /// The TIFF tag that holds the keys' text.
    pub const TEXT_TAG: u16 = 34737;

    /// The keys for a system. A definition in text goes into a citation, where GDAL reads it.
    pub(super) fn of(crs: &Crs) -> Self {
        let with = |keys: [[u16; 4]; 2], text: String| Self {
            directory: [[1, 1, 0, 2], keys[0], keys[1]].concat(),
            numbers: Vec::new(),
            text,
        };
        match crs {
            Crs::Epsg(code) if crs.is_geographic() => {
                with([[MODEL_TYPE, 0, 1, GEOGRAPHIC], [GEOGRAPHIC_CRS, 0, 1, *code]], String::new())
            }
            Crs::Epsg(code) => with([[MODEL_TYPE, 0, 1, PROJECTED], [PROJECTED_CRS, 0, 1, *code]], String::new()),
            Crs::Wkt(definition) => {
                // The tag holds ASCII, and a bar would end the citation.
                let text = format!(
                    "{DEFINITION_PREFIX}{}|",
                    definition.replace(|letter: char| !letter.is_ascii() || letter == '|', "_")
                );
                with(
                    [[MODEL_TYPE, 0, 1, USER_DEFINED], [PROJECTED_CITATION, Self::TEXT_TAG, text.len() as u16, 0]],
                    text,
                )
            }
            Crs::None | Crs::Unknown(_) => Self::default(),
        }
    }

    /// The directory's entries after its header. A file without keys has none.
    fn entries(&self) -> &[[u16; 4]] {
        self.directory.get(4..).unwrap_or_default().as_chunks().0
    }

    /// The numbers of the keys that are present.
    pub(super) fn present(&self) -> impl Iterator<Item = u16> {
        self.entries().iter().map(|entry| entry[0])
    }

    /// Where a key's values lie in `tag`, if they are stored there. For the tag 0, the range starts at the value
    /// itself.
    fn span(&self, key: u16, tag: u16) -> Option<Range<usize>> {
        let [.., count, offset] = self.entries().iter().find(|entry| entry[..2] == [key, tag])?.map(usize::from);
        Some(offset..offset + count)
    }

    /// A key's value, unless it is undefined or user-defined.
    pub(super) fn code(&self, key: u16) -> Option<u16> {
        self.span(key, 0).map(|span| span.start as u16).filter(|code| ![0, USER_DEFINED].contains(code))
    }

    pub(super) fn list(&self, key: u16) -> Option<&[f64]> {
        self.numbers.get(self.span(key, Self::NUMBERS_TAG)?)
    }

    pub(super) fn number(&self, key: u16) -> Option<f64> {
        self.list(key)?.first().copied()
    }

    pub(super) fn citation(&self, key: u16) -> &str {
        let span = self.span(key, Self::TEXT_TAG).unwrap_or_default();
        self.text.get(span.start..span.end.min(self.text.len())).unwrap_or_default()
    }
}
