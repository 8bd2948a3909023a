//! From GeoTIFF keys to a coordinate reference system that polygons can name, and back.

use tiff_core::{Tag, TagValue};

use super::Crs;

// The tags that hold the keys and their values.
pub(super) const DIRECTORY: u16 = 34735;
const NUMBERS: u16 = 34736;
pub(super) const TEXT: u16 = 34737;

// Key numbers, from the OGC GeoTIFF standard.
const MODEL_TYPE: u16 = 1024;
const CITATION: u16 = 1026;
const GEOGRAPHIC_CRS: u16 = 2048;
const DATUM: u16 = 2050;
const ANGULAR_UNITS: u16 = 2054;
const ELLIPSOID: u16 = 2056;
const SEMI_MAJOR: u16 = 2057;
const SEMI_MINOR: u16 = 2058;
const INVERSE_FLATTENING: u16 = 2059;
const PRIME_MERIDIAN: u16 = 2061;
const TO_WGS84: u16 = 2062;
const PROJECTED_CRS: u16 = 3072;
const PROJECTED_CITATION: u16 = 3073;
const PROJECTION: u16 = 3074;
const METHOD: u16 = 3075;
const LINEAR_UNITS: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
const PARALLEL_1: &[u16] = &[3078];
const PARALLEL_2: &[u16] = &[3079];
// Writers differ in which key they use for each of these.
const LONGITUDE: &[u16] = &[3095, 3080, 3084, 3088];
const LATITUDE: &[u16] = &[3081, 3085, 3089];
const EASTING: &[u16] = &[3082, 3086, 3090];
const NORTHING: &[u16] = &[3083, 3087, 3091];
const SCALE: &[u16] = &[3092, 3093];
const USER_DEFINED: u16 = 32767;

/// A name in well-known text, and the keys that may hold its value.
type Parameter = (&'static str, &'static [u16]);

pub(super) struct GeoKeys<'a> {
    /// (key, the tag that holds its value or 0, count, the value or its offset).
    entries: &'a [[u16; 4]],
    numbers: Vec<f64>,
    text: &'a str,
}

impl<'a> GeoKeys<'a> {
    pub fn from_tags(tags: &'a [Tag]) -> Self {
        let value = |code: u16| tags.iter().find(|tag| tag.code == code).map(|tag| &tag.value);
        let directory = value(DIRECTORY).and_then(|value| value.as_u16_slice()?.get(4..)).unwrap_or_default();
        let numbers = value(NUMBERS).and_then(|value| value.as_f64_vec()).unwrap_or_default();
        Self {
            entries: directory.as_chunks().0,
            numbers,
            text: value(TEXT).and_then(|value| value.as_str()).unwrap_or_default(),
        }
    }

    fn span(&self, key: u16, tag: u16) -> Option<std::ops::Range<usize>> {
        let [.., count, offset] = self.entries.iter().find(|entry| entry[..2] == [key, tag])?.map(usize::from);
        Some(offset..offset + count)
    }

    pub fn code(&self, key: u16) -> Option<u16> {
        self.span(key, 0).map(|span| span.start as u16).filter(|code| (1..USER_DEFINED).contains(code))
    }

    fn number(&self, keys: &[u16]) -> Option<f64> {
        keys.iter().find_map(|&key| self.numbers.get(self.span(key, NUMBERS)?.start).copied())
    }

    fn esri_definition(&self) -> Option<String> {
        let citation = |key: u16| {
            self.text.get(self.span(key, TEXT)?.start..)?.split('|').next()?.strip_prefix("ESRI PE String = ")
        };
        [PROJECTED_CITATION, CITATION].into_iter().find_map(citation).map(Into::into)
    }

    pub fn crs(&self) -> Crs {
        let is_geographic = self.code(MODEL_TYPE) == Some(2);
        if let Some(code) = self.code(if is_geographic { GEOGRAPHIC_CRS } else { PROJECTED_CRS }) {
            return Crs::Epsg(code);
        }
        let definition =
            self.esri_definition().or_else(|| if is_geographic { self.geographic() } else { self.projected() });
        let names_one =
            self.entries.iter().any(|entry| matches!(entry[0], GEOGRAPHIC_CRS | PROJECTED_CRS | PROJECTED_CITATION));
        definition.map_or(if names_one { Crs::Unknown } else { Crs::None }, Crs::Wkt)
    }

    fn geographic(&self) -> Option<String> {
        if self.code(ANGULAR_UNITS).is_some_and(|unit| unit != 9102) {
            return None;
        }
        // The usual datums have the code of their geographic system plus 2000.
        let code = self
            .code(GEOGRAPHIC_CRS)
            .or(self.code(DATUM).filter(|datum| (6120..7000).contains(datum)).map(|datum| datum - 2000));
        let known = code.and_then(|code| epsg_utils::epsg_to_wkt2(code.into()).ok());
        let fields = |key: &str| Some(known?.split_once(key)?.1.splitn(3, '"').skip(1).collect::<Vec<_>>());
        let name = |key: &str| fields(key)?.first().copied();
        let known_axes = || {
            let mut numbers =
                fields("ELLIPSOID[")?.get(1)?.split([',', ']']).skip(1).map(|number| number.trim().parse().ok());
            Some((numbers.next()??, numbers.next()??))
        };
        let given_axes = || {
            let major = self.number(&[SEMI_MAJOR])?;
            let from_minor =
                || self.number(&[SEMI_MINOR]).map(|minor| if minor == major { 0.0 } else { major / (major - minor) });
            Some((major, self.number(&[INVERSE_FLATTENING]).or_else(from_minor)?))
        };
        let usual_axes = || match self.code(ELLIPSOID)? {
            7030 => Some((6_378_137.0, 298.257_223_563)),
            7019 => Some((6_378_137.0, 298.257_222_101)),
            _ => None,
        };
        let (major, flattening) = given_axes().or_else(known_axes).or_else(usual_axes)?;
        let datum = name("DATUM[").or(name("ENSEMBLE[")).map_or("unknown", |datum| datum.trim_end_matches(" ensemble"));
        let shift = self
            .span(TO_WGS84, NUMBERS)
            .and_then(|span| self.numbers.get(span))
            .map(|shift| format!(",TOWGS84{shift:?}"));
        let authority = code.map(|code| format!(",AUTHORITY[\"EPSG\",\"{code}\"]"));
        Some(format!(
            "GEOGCS[\"{}\",DATUM[\"{datum}\",SPHEROID[\"{}\",{major},{flattening}]{}],PRIMEM[\"Greenwich\",{}],\
             UNIT[\"degree\",0.0174532925199433]{}]",
            name("GEOGCRS[").unwrap_or("unknown"),
            name("ELLIPSOID[").unwrap_or("unknown"),
            shift.unwrap_or_default(),
            self.number(&[PRIME_MERIDIAN]).unwrap_or(0.0),
            authority.unwrap_or_default(),
        ))
    }

    fn projected(&self) -> Option<String> {
        let (unit, metres) = match self.code(LINEAR_UNITS) {
            Some(9002) => ("foot", 0.3048),
            Some(9003) => ("US survey foot", 1200.0 / 3937.0),
            Some(9001) => ("metre", 1.0),
            Some(_) => return None,
            None => self.number(&[LINEAR_UNIT_SIZE]).map_or(("metre", 1.0), |size| ("unknown", size)),
        };
        let (method, parameters) = match self.code(PROJECTION) {
            Some(code @ (16001..=16060 | 16101..=16160)) => {
                let meridian = f64::from(code % 100) * 6.0 - 183.0;
                let northing = if code > 16100 { 1e7 } else { 0.0 };
                let origin = [("latitude_of_origin", 0.0), ("central_meridian", meridian), ("scale_factor", 0.9996)];
                (
                    "Transverse_Mercator",
                    [&origin[..], &[("false_easting", 5e5 / metres), ("false_northing", northing / metres)]].concat(),
                )
            }
            _ => self.method()?,
        };
        let parameters: String =
            parameters.iter().map(|(name, value)| format!(",PARAMETER[\"{name}\",{value}]")).collect();
        Some(format!(
            "PROJCS[\"unknown\",{},PROJECTION[\"{method}\"]{parameters},UNIT[\"{unit}\",{metres}]]",
            self.geographic()?
        ))
    }

    fn method(&self) -> Option<(&'static str, Vec<(&'static str, f64)>)> {
        let origin = [("latitude_of_origin", LATITUDE), ("central_meridian", LONGITUDE)];
        let centre = [("latitude_of_center", LATITUDE), ("longitude_of_center", LONGITUDE)];
        let parallels = [("standard_parallel_1", PARALLEL_1), ("standard_parallel_2", PARALLEL_2)];
        let scale = [("scale_factor", SCALE)];
        let (method, parameters): (_, [&[Parameter]; 2]) = match self.code(METHOD)? {
            1 => ("Transverse_Mercator", [&origin, &scale]),
            7 if self.number(PARALLEL_1).is_some() => ("Mercator_2SP", [&origin[1..], &parallels[..1]]),
            7 => ("Mercator_1SP", [&origin[1..], &scale]),
            8 => ("Lambert_Conformal_Conic_2SP", [&origin, &parallels]),
            9 => ("Lambert_Conformal_Conic_1SP", [&origin, &scale]),
            10 => ("Lambert_Azimuthal_Equal_Area", [&centre, &[]]),
            11 => ("Albers_Conic_Equal_Area", [&centre, &parallels]),
            12 => ("Azimuthal_Equidistant", [&centre, &[]]),
            13 => ("Equidistant_Conic", [&centre, &parallels]),
            14 => ("Stereographic", [&origin, &scale]),
            15 => ("Polar_Stereographic", [&origin, &scale]),
            16 => ("Oblique_Stereographic", [&origin, &scale]),
            17 => ("Equirectangular", [&origin, &parallels[..1]]),
            18 => ("Cassini_Soldner", [&origin, &[]]),
            21 => ("Orthographic", [&origin, &[]]),
            22 => ("Polyconic", [&origin, &[]]),
            23 => ("Robinson", [&centre[1..], &[]]),
            24 => ("Sinusoidal", [&centre[1..], &[]]),
            _ => return None,
        };
        let all = parameters.into_iter().flatten().chain(&[("false_easting", EASTING), ("false_northing", NORTHING)]);
        Some((
            method,
            all.map(|&(name, keys)| (name, self.number(keys).unwrap_or(f64::from(u8::from(keys == SCALE))))).collect(),
        ))
    }
}

impl Crs {
    /// GeoTIFF's keys for it. A definition in text goes into a citation, where GDAL reads it.
    pub(super) fn to_tags(&self) -> Vec<Tag> {
        let directory =
            |keys: [[u16; 4]; 2]| Tag::new(DIRECTORY, TagValue::Short([[1, 1, 0, 2], keys[0], keys[1]].concat()));
        match self {
            Self::Epsg(code) if epsg_utils::epsg_to_wkt2((*code).into()).is_ok_and(|text| text.starts_with("GEOG")) => {
                vec![directory([[MODEL_TYPE, 0, 1, 2], [GEOGRAPHIC_CRS, 0, 1, *code]])]
            }
            Self::Epsg(code) => vec![directory([[MODEL_TYPE, 0, 1, 1], [PROJECTED_CRS, 0, 1, *code]])],
            Self::Wkt(text) => {
                let citation = format!("ESRI PE String = {text}|");
                let keys = [[MODEL_TYPE, 0, 1, USER_DEFINED], [PROJECTED_CITATION, TEXT, citation.len() as u16, 0]];
                vec![directory(keys), Tag::new(TEXT, TagValue::Ascii(citation))]
            }
            Self::None | Self::Unknown => Vec::new(),
        }
    }
}
