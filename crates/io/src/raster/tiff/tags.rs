//! The numbers of the tags that are read and written, and georeferencing as tags.

use tiff_core::{Tag, TagValue};

use crate::geo::{GeoKeys, GeoTags};

pub(super) const SUBFILE_TYPE: u16 = 254;
pub(super) const IMAGE_DESCRIPTION: u16 = 270;
pub(super) const ORIENTATION: u16 = 274;
/// The tags of the resolution down and across.
pub(super) const RESOLUTION: [u16; 2] = [283, 282];
pub(super) const RESOLUTION_UNIT: u16 = 296;
pub(super) const IMAGE_DEPTH: u16 = 32997;
pub(super) const ICC_PROFILE: u16 = 34675;
pub(super) const GDAL_METADATA: u16 = 42112;
pub(super) const GDAL_NODATA: u16 = 42113;
const PIXEL_SCALE: u16 = 33550;
const TIE_POINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const KEY_DIRECTORY: u16 = 34735;
const SENSOR_MODEL: u16 = 50844;

pub(super) fn read_geo_tags(tags: &[Tag]) -> GeoTags {
    let value = |code: u16| tags.iter().find(|tag| tag.code == code).map(|tag| &tag.value);
    let numbers = |code: u16| value(code).and_then(TagValue::as_f64_vec).unwrap_or_default();
    GeoTags {
        scale: numbers(PIXEL_SCALE),
        tie_points: numbers(TIE_POINTS),
        matrix: numbers(TRANSFORMATION),
        sensor_model: numbers(SENSOR_MODEL),
        keys: GeoKeys {
            directory: value(KEY_DIRECTORY).and_then(TagValue::as_u16_slice).unwrap_or_default().into(),
            numbers: numbers(GeoKeys::NUMBERS_TAG),
            text: value(GeoKeys::TEXT_TAG).and_then(TagValue::as_str).unwrap_or_default().into(),
        },
    }
}

pub(super) fn write_geo_tags(GeoTags { scale, tie_points, matrix, sensor_model, keys }: &GeoTags) -> Vec<Tag> {
    let lists = [
        (PIXEL_SCALE, scale),
        (TIE_POINTS, tie_points),
        (TRANSFORMATION, matrix),
        (SENSOR_MODEL, sensor_model),
        (GeoKeys::NUMBERS_TAG, &keys.numbers),
    ];
    let lists = lists.into_iter().filter(|(_, numbers)| !numbers.is_empty());
    let mut tags: Vec<Tag> = lists.map(|(code, numbers)| Tag::new(code, TagValue::Double(numbers.clone()))).collect();
    tags.extend((!keys.directory.is_empty()).then(|| Tag::new(KEY_DIRECTORY, TagValue::Short(keys.directory.clone()))));
    tags.extend((!keys.text.is_empty()).then(|| Tag::new(GeoKeys::TEXT_TAG, TagValue::Ascii(keys.text.clone()))));
    tags
}

/// A tag's number, or 0 if the directory lacks the tag.
pub(super) fn number(ifd: &tiff_reader::Ifd, code: u16) -> u32 {
    ifd.tag(code).and_then(|tag| tag.value.as_u32()).unwrap_or(0)
}

/// A tag's text, which is empty if the directory lacks the tag.
pub(super) fn text(ifd: &tiff_reader::Ifd, code: u16) -> &str {
    ifd.tag(code).and_then(|tag| tag.value.as_str()).unwrap_or_default()
}

/// What a page's samples mean.
pub(super) mod photometric {
    pub const WHITE_IS_ZERO: u16 = 0;
    pub const PALETTE: u16 = 3;
    pub const CMYK: u16 = 5;
    pub const YCBCR: u16 = 6;
    pub const CIELAB: std::ops::RangeInclusive<u16> = 8..=10;
}
