//! From GeoTIFF's keys to a reference system. Every key that could move a point is either followed or refused.

use super::Crs;
use super::keys::*;
use super::wkt::{Meaning, Node, is_near, registered, registered_in_any_version};

/// The key whose text names the geographic system and its datum.
const GEOGRAPHIC_CITATION: u16 = 2049;
/// The key for the datum's EPSG code.
const DATUM: u16 = 2050;
/// The key for the prime meridian's EPSG code.
const PRIME_MERIDIAN: u16 = 2051;
/// The key for the EPSG code of the unit of the ellipsoid's axes.
const ELLIPSOID_UNITS: u16 = 2052;
/// The key for the angular unit's EPSG code.
const ANGULAR_UNITS: u16 = 2054;
/// The key for the size, in radians, of an angular unit without a code.
const ANGULAR_UNIT_SIZE: u16 = 2055;
/// The key for the ellipsoid's EPSG code.
const ELLIPSOID: u16 = 2056;
/// The key for the ellipsoid's semi-major axis.
const SEMI_MAJOR: u16 = 2057;
/// The key for the ellipsoid's semi-minor axis.
const SEMI_MINOR: u16 = 2058;
/// The key for the ellipsoid's inverse flattening.
const INVERSE_FLATTENING: u16 = 2059;
/// The key for the longitude of a prime meridian without a code.
const MERIDIAN_LONGITUDE: u16 = 2061;
/// The key for the parameters of the datum's shift to WGS 84.
const TO_WGS84: u16 = 2062;
/// The key for the EPSG code of a projection with all its parameters.
const PROJECTION: u16 = 3074;
/// The key for the projection's method, in GeoTIFF's own numbering.
const METHOD: u16 = 3075;
/// The key for the linear unit's EPSG code.
const LINEAR_UNITS: u16 = 3076;
/// The key for the size, in metres, of a linear unit without a code.
const LINEAR_UNIT_SIZE: u16 = 3077;
/// The keys of all the parameters of a projection. Writers differ in which key they use for each parameter.
const PARAMETERS: std::ops::RangeInclusive<u16> = 3078..=3096;
/// The keys that may hold the first standard parallel.
const PARALLEL_1: &[u16] = &[3078];
/// The keys that may hold the second standard parallel.
const PARALLEL_2: &[u16] = &[3079];
/// The keys that may hold the longitude of the origin or centre.
const LONGITUDE: &[u16] = &[3080, 3084, 3088, 3095];
/// The keys that may hold the latitude of the origin or centre.
const LATITUDE: &[u16] = &[3081, 3085, 3089];
/// The keys that may hold the false easting.
const EASTING: &[u16] = &[3082, 3086, 3090];
/// The keys that may hold the false northing.
const NORTHING: &[u16] = &[3083, 3087, 3091];
/// The keys that may hold the scale factor.
const SCALE: &[u16] = &[3092, 3093];

/// The EPSG code of the metre.
const METRE: u16 = 9001;
/// The EPSG code of the Greenwich meridian.
const GREENWICH: u16 = 8901;
/// A degree in radians.
const DEGREE: f64 = std::f64::consts::PI / 180.0;

/// A result whose error says why the system cannot be kept.
type Outcome<T> = Result<T, String>;

impl GeoKeys {
    pub(super) fn crs(&self) -> Crs {
        self.follow().unwrap_or_else(Crs::Unknown)
    }

    /// The system that the keys define, or that a citation among them spells out.
    fn follow(&self) -> Outcome<Crs> {
        let model = self.code(MODEL_TYPE);
        let cited = [PROJECTED_CITATION, CITATION]
            .into_iter()
            .find_map(|key| self.citation(key).strip_prefix(DEFINITION_PREFIX));
        let cited = cited.map(|text| Crs::from_text(text.trim_end_matches(['|', '\0'])));
        let defined = match (model, self.code(PROJECTED_CRS), self.code(GEOGRAPHIC_CRS)) {
            (Some(GEOGRAPHIC), None, Some(code)) => {
                return self.check_geographic(registered(code).as_ref()).map(|()| Crs::Epsg(code));
            }
            (Some(PROJECTED) | None, Some(code), _) => return self.by_code(code),
            (Some(GEOGRAPHIC), None, None) => self.geographic(),
            (Some(PROJECTED), None, _) => self.projected(),
            _ if cited.is_none() && self.present().all(|key| key <= CITATION) => return Ok(Crs::None),
            _ => Err("its keys do not make up a projected or geographic system".into()),
        };
        let meaning = |text: &str| Meaning::of(&Node::parse(text)?);
        match (defined, cited) {
            (Ok(keys), Some(cited)) => match meaning(&keys).zip(cited.definition().as_deref().and_then(meaning)) {
                Some((by_keys, by_text)) if by_keys.agrees(&by_text) => Ok(cited),
                _ => Err("its keys and its ESRI text disagree".into()),
            },
            (Err(_), Some(cited)) => Ok(cited),
            (defined, None) => defined.map(Crs::Wkt),
        }
    }

    /// The system of a projected EPSG code. Other keys may repeat what the code says, or change its unit.
    fn by_code(&self, code: u16) -> Outcome<Crs> {
        let overridden = |what: &str| format!("its keys override the {what} of EPSG:{code}");
        let known = registered(code);
        self.check_geographic(known.as_ref().and_then(|known| known.child("GEOGCS")))?;
        let registered_unit = registered_in_any_version(code).and_then(|node| {
            node.child("UNIT")
                .or(node.child("LENGTHUNIT"))
                .or_else(|| node.child("AXIS")?.child("LENGTHUNIT"))?
                .number(1)
        });
        let unit = self.linear_unit()?.filter(|unit| registered_unit.is_none_or(|size| !is_near(size, unit.1)));
        if self.present().any(|key| PARAMETERS.contains(&key) || key == METHOD) || self.code(PROJECTION).is_some() {
            let base =
                known.as_ref().and_then(|known| known.child("GEOGCS")).ok_or_else(|| overridden("projection"))?;
            let size = self.linear_unit()?.map(|unit| unit.1).or(registered_unit).unwrap_or(1.0);
            let spelled_out = Node::parse(&self.projected_from(&base.to_string(), ("unknown", size))?);
            let meanings = spelled_out.as_ref().and_then(Meaning::of).zip(known.as_ref().and_then(Meaning::of));
            return if meanings.is_some_and(|(a, b)| a.agrees(&b)) {
                Ok(Crs::Epsg(code))
            } else {
                Err(overridden("projection"))
            };
        }
        let Some((name, size)) = unit else { return Ok(Crs::Epsg(code)) };
        let (mut node, old_size) =
            known.zip(registered_unit).filter(|(node, _)| node.is("PROJCS")).ok_or_else(|| overridden("unit"))?;
        node.children
            .retain(|child| !child.is("AUTHORITY") && !child.is("UNIT") && !child.is("AXIS") && !child.is("EXTENSION"));
        for parameter in
            node.children.iter_mut().filter(|child| child.is("PARAMETER") && child.name().starts_with("false_"))
        {
            parameter.set_number(1, parameter.number(1).unwrap_or(0.0) * old_size / size);
        }
        node.children.extend(Node::parse(&format!("UNIT[\"{name}\",{size}]")));
        // The registry's text for some methods, such as the web's Mercator, is right only beside its code.
        let is_plain = ["Transverse_Mercator", "Lambert_Conformal_Conic_2SP", "Albers_Conic_Equal_Area"]
            .contains(&node.child("PROJECTION").map_or("", Node::name));
        if is_plain { Ok(Crs::Wkt(node.to_string())) } else { Err(overridden("unit")) }
    }

    /// Checks that the keys only repeat what a registered geographic system says.
    fn check_geographic(&self, known: Option<&Node>) -> Outcome<()> {
        let part = |keyword: &str| known?.find(keyword);
        let code_fits = |key: u16, keyword: &str| {
            self.code(key).is_none_or(|code| {
                known.is_none() && key == GEOGRAPHIC_CRS && self.code(PROJECTED_CRS).is_none()
                    || part(keyword).and_then(Node::code) == Some(code)
            })
        };
        // Writers round the ellipsoid's and the meridian's numbers, and GDAL then takes the registry's.
        let is_about = |given: Option<f64>, known: Option<f64>, margin: f64| {
            given.is_none_or(|given| known.is_some_and(|known| (given - known).abs() <= margin))
        };
        let axes = part("SPHEROID").and_then(|ellipsoid| ellipsoid.number(1).zip(ellipsoid.number(2)));
        let minor = axes.map(|(major, flattening)| if flattening == 0.0 { major } else { major - major / flattening });
        let unit = known.map_or(Some(DEGREE), |known| known.child("UNIT")?.number(1));
        let meridian = known.map_or(Some(0.0), |_| part("PRIMEM")?.number(1));
        let checks = [
            ("geographic system", code_fits(GEOGRAPHIC_CRS, "GEOGCS")),
            ("datum", code_fits(DATUM, "DATUM")),
            (
                "ellipsoid",
                code_fits(ELLIPSOID, "SPHEROID") && self.code(ELLIPSOID_UNITS).is_none_or(|unit| unit == METRE),
            ),
            (
                "ellipsoid",
                is_about(self.number(SEMI_MAJOR), axes.map(|axes| axes.0), 1e-3)
                    && is_about(self.number(SEMI_MINOR), minor, 1e-3),
            ),
            ("ellipsoid", is_about(self.number(INVERSE_FLATTENING), axes.map(|axes| axes.1), 1e-5)),
            (
                "prime meridian",
                code_fits(PRIME_MERIDIAN, "PRIMEM") && is_about(self.number(MERIDIAN_LONGITUDE), meridian, 1e-7),
            ),
            // A projected code's own parameters do not depend on the angular unit.
            ("angular unit", self.code(PROJECTED_CRS).is_some() || is_about(self.angular_unit()?, unit, 1e-12)),
        ];
        for (what, holds) in checks {
            if !holds {
                return Err(format!("its keys override the {what} of its EPSG code"));
            }
        }
        Ok(())
    }

    /// The size of the angular unit in radians, if the keys give one.
    fn angular_unit(&self) -> Outcome<Option<f64>> {
        match self.code(ANGULAR_UNITS) {
            Some(9102 | 9122) => Ok(Some(DEGREE)),
            Some(9105) => Ok(Some(0.9 * DEGREE)),
            Some(code) => Err(format!("its angular unit {code} is not known")),
            None => Ok(self.number(ANGULAR_UNIT_SIZE)),
        }
    }

    /// The linear unit's name and its size in metres, if the keys give one.
    fn linear_unit(&self) -> Outcome<Option<(&'static str, f64)>> {
        match self.code(LINEAR_UNITS) {
            Some(METRE) => Ok(Some(("metre", 1.0))),
            Some(9002) => Ok(Some(("foot", 0.3048))),
            Some(9003) => Ok(Some(("US survey foot", 1200.0 / 3937.0))),
            Some(9036) => Ok(Some(("kilometre", 1000.0))),
            Some(code)
                if self.code(PROJECTED_CRS).and_then(registered).and_then(|known| known.child("UNIT")?.code())
                    == Some(code) =>
            {
                Ok(None)
            }
            Some(code) => Err(format!("its linear unit {code} is not known")),
            None => Ok(self.number(LINEAR_UNIT_SIZE).map(|size| ("unknown", size))),
        }
    }

    /// The geographic system as well-known text, in degrees.
    fn geographic(&self) -> Outcome<String> {
        if self.angular_unit()?.is_some_and(|unit| !is_near(unit, DEGREE)) {
            return Err("its angles are not in degrees".into());
        }
        // The usual datums have the code of their geographic system plus 2000, which `check_geographic` confirms.
        let Some(code) = self.code(GEOGRAPHIC_CRS).or(self.code(DATUM).map(|datum| datum.wrapping_sub(2000))) else {
            return self.own_geographic();
        };
        let is_in_degrees = |known: &Node| {
            known.is("GEOGCS")
                && known.child("UNIT").and_then(|unit| unit.number(1)).is_some_and(|unit| is_near(unit, DEGREE))
        };
        let known =
            registered(code).filter(is_in_degrees).ok_or("its datum is not known, or its angles are not in degrees")?;
        self.check_geographic(Some(&known))?;
        Ok(known.to_string())
    }

    /// The well-known text of a geographic system with a datum of the file's own.
    fn own_geographic(&self) -> Outcome<String> {
        let from_minor = |major: f64| {
            self.number(SEMI_MINOR).map(|minor| if minor == major { 0.0 } else { major / (major - minor) })
        };
        let given = self
            .number(SEMI_MAJOR)
            .and_then(|major| Some((major, self.number(INVERSE_FLATTENING).or(from_minor(major))?)));
        // Each of the classic ellipsoids is that of the geographic system whose code is 3000 less.
        let by_code = self.code(ELLIPSOID).and_then(|code| {
            let ellipsoid = registered(code.wrapping_sub(3000))?
                .find("SPHEROID")
                .filter(|found| found.code() == Some(code))?
                .clone();
            ellipsoid.number(1).zip(ellipsoid.number(2))
        });
        let is_in_metres = self.code(ELLIPSOID_UNITS).is_none_or(|unit| unit == METRE);
        let (major, flattening) = given.or(by_code).filter(|_| is_in_metres).ok_or("its ellipsoid is not known")?;
        let meridian = match (self.number(MERIDIAN_LONGITUDE), self.code(PRIME_MERIDIAN)) {
            (Some(longitude), _) => longitude,
            (None, None | Some(GREENWICH)) => 0.0,
            (None, Some(code)) => return Err(format!("its prime meridian {code} is not known")),
        };
        // Readers know a datum by its name, which GDAL keeps in the citation. They trust a meridian's name over its place.
        let cited =
            |part: &str| self.citation(GEOGRAPHIC_CITATION).split('|').find_map(|field| field.strip_prefix(part));
        let datum = cited("Datum = ").unwrap_or("unknown").replace('"', "");
        let meridian_name = if meridian == 0.0 { "Greenwich" } else { "unknown" };
        let shift = self.list(TO_WGS84).map(|shift| format!(",TOWGS84{shift:?}")).unwrap_or_default();
        Ok(format!(
            "GEOGCS[\"unknown\",DATUM[\"{datum}\",SPHEROID[\"unknown\",{major},{flattening}]{shift}],\
             PRIMEM[\"{meridian_name}\",{meridian}],UNIT[\"degree\",{DEGREE}]]"
        ))
    }

    fn projected(&self) -> Outcome<String> {
        self.projected_from(&self.geographic()?, self.linear_unit()?.ok_or("it has no linear unit")?)
    }

    /// The well-known text of the keys' projection on a `geographic` system, in a `unit` that is `metres` long.
    fn projected_from(&self, geographic: &str, (unit, metres): (&str, f64)) -> Outcome<String> {
        let has_parameters = self.present().any(|key| PARAMETERS.contains(&key));
        let (method, parameters) = match self.code(PROJECTION) {
            // The zones of UTM, north and south.
            Some(code @ (16001..=16060 | 16101..=16160)) if !has_parameters => {
                let meridian = f64::from(code % 100) * 6.0 - 183.0;
                let northing = if code > 16100 { 1e7 } else { 0.0 };
                let origin = [("latitude_of_origin", 0.0), ("central_meridian", meridian), ("scale_factor", 0.9996)];
                let shift = [("false_easting", 5e5 / metres), ("false_northing", northing / metres)];
                ("Transverse_Mercator", [&origin[..], &shift].concat())
            }
            Some(code) if self.code(PROJECTED_CRS).is_none() => {
                return Err(format!("its projection is given by the code {code}"));
            }
            _ => self.method()?,
        };
        let parameters: String =
            parameters.iter().map(|(name, value)| format!(",PARAMETER[\"{name}\",{value}]")).collect();
        Ok(format!("PROJCS[\"unknown\",{geographic},PROJECTION[\"{method}\"]{parameters},UNIT[\"{unit}\",{metres}]]"))
    }

    /// The projection's name and parameters, in the words of well-known text.
    fn method(&self) -> Outcome<(&'static str, Vec<(&'static str, f64)>)> {
        let origin = [("latitude_of_origin", LATITUDE), ("central_meridian", LONGITUDE)];
        let centre = [("latitude_of_center", LATITUDE), ("longitude_of_center", LONGITUDE)];
        let parallels = [("standard_parallel_1", PARALLEL_1), ("standard_parallel_2", PARALLEL_2)];
        let scale = [("scale_factor", SCALE)];
        let shift = [("false_easting", EASTING), ("false_northing", NORTHING)];
        let (method, parameters): (_, [&[_]; 2]) = match self.code(METHOD) {
            Some(1) => ("Transverse_Mercator", [&origin, &scale]),
            Some(7) if self.number(PARALLEL_1[0]).is_some() => ("Mercator_2SP", [&origin[1..], &parallels[..1]]),
            Some(7) => ("Mercator_1SP", [&origin[1..], &scale]),
            Some(8) => ("Lambert_Conformal_Conic_2SP", [&origin, &parallels]),
            Some(9) => ("Lambert_Conformal_Conic_1SP", [&origin, &scale]),
            Some(10) => ("Lambert_Azimuthal_Equal_Area", [&centre, &[]]),
            Some(11) => ("Albers_Conic_Equal_Area", [&centre, &parallels]),
            Some(12) => ("Azimuthal_Equidistant", [&centre, &[]]),
            Some(13) => ("Equidistant_Conic", [&centre, &parallels]),
            Some(14) => ("Stereographic", [&origin, &scale]),
            Some(15) => ("Polar_Stereographic", [&origin, &scale]),
            Some(16) => ("Oblique_Stereographic", [&origin, &scale]),
            Some(17) => ("Equirectangular", [&origin, &parallels[..1]]),
            Some(18) => ("Cassini_Soldner", [&origin, &[]]),
            Some(21) => ("Orthographic", [&origin, &[]]),
            Some(22) => ("Polyconic", [&origin, &[]]),
            Some(23) => ("Robinson", [&centre[1..], &[]]),
            Some(24) => ("Sinusoidal", [&centre[1..], &[]]),
            _ => return Err("its projection is not one of those that are known".into()),
        };
        let parameters = [parameters[0], parameters[1], &shift].concat();
        let default = |key: u16| if SCALE.contains(&key) { 1.0_f64 } else { 0.0 };
        let is_used = |key: u16| parameters.iter().any(|(_, keys)| keys.contains(&key));
        if let Some(key) = PARAMETERS
            .into_iter()
            .find(|&key| !is_used(key) && self.number(key).is_some_and(|value| value != default(key)))
        {
            return Err(format!("its key {key} has no known meaning in its projection"));
        }
        let value = |&(name, keys): &(&'static str, &[u16])| {
            let given: Vec<f64> = keys.iter().filter_map(|&key| self.number(key)).collect();
            let value = given.first().copied().unwrap_or(default(keys[0]));
            let is_sound = value.is_finite() && given.iter().all(|&other| other == value);
            if is_sound { Ok((name, value)) } else { Err(format!("its keys disagree on the {name}")) }
        };
        Ok((method, parameters.iter().map(value).collect::<Outcome<_>>()?))
    }
}
