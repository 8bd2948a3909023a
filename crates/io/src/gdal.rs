//! GDAL's programs, for the formats and reference systems that are not handled here.
//!
//! They are found on the PATH, and run with arguments and never through a shell.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::error::refuse;
use crate::geo::{Crs, Georeference};
use crate::output::Hidden;
use crate::raster::Layout;
use crate::{Cause, Remedy};

const INSTALL: &str = "install GDAL: the package gdal-bin, `conda install gdal`, or QGIS";
/// GDAL's options for the kind of TIFF that this crate reads quickest.
const PLAIN_TIFF: [&str; 6] = ["-of", "GTiff", "-co", "BIGTIFF=IF_SAFER", "-co", "INTERLEAVE=PIXEL"];
/// How an address begins, and what GDAL takes for that.
const SCHEMES: [(&str, &str); 4] =
    [("http://", "/vsicurl/http://"), ("https://", "/vsicurl/https://"), ("s3://", "/vsis3/"), ("gs://", "/vsigs/")];

/// A temporary file, which is deleted when this value is dropped.
pub(crate) struct Scratch {
    pub path: PathBuf,
    _folder: Hidden,
}

impl Scratch {
    pub fn named(name: &str) -> Result<Self, Cause> {
        let folder = Hidden::among_temporary_files()?;
        Ok(Self { path: folder.path().join(name), _folder: folder })
    }
}

/// Whether only GDAL can tell what a name stands for: an address, or one such as `NETCDF:"scene.nc":red`.
pub fn is_special_name(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let is_driver =
        |name: &str| name.len() > 1 && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    !path.exists() && (text.starts_with("/vsi") || text.split_once(':').is_some_and(|(start, _)| is_driver(start)))
}

/// A name that GDAL understands, and cannot take for an option.
fn name_for(path: &Path) -> Result<OsString, Cause> {
    if !is_special_name(path) {
        return Ok(std::path::absolute(path)?.into());
    }
    let text = path.to_string_lossy();
    let translated =
        SCHEMES.iter().find_map(|(scheme, prefix)| Some(format!("{prefix}{}", text.strip_prefix(scheme)?)));
    Ok(translated.map_or_else(|| path.into(), Into::into))
}

/// A run of one program.
struct Run(Command);

impl Run {
    fn of(program: &str) -> Self {
        let mut command = Command::new(program);
        // A user's own settings win. A region's outline may be longer than GDAL expects of GeoJSON.
        let settings =
            [("GDAL_NUM_THREADS", rayon::current_num_threads().to_string()), ("OGR_GEOJSON_MAX_OBJ_SIZE", "0".into())];
        command.envs(settings.into_iter().filter(|(name, _)| std::env::var_os(name).is_none())).stdin(Stdio::null());
        Self(command)
    }

    fn with<T: Into<OsString>>(mut self, words: impl IntoIterator<Item = T>) -> Self {
        self.0.args(words.into_iter().map(Into::into));
        self
    }

    /// Runs the program, and returns what it prints. `need` says what it is run for.
    fn output(mut self, need: &str) -> Result<Vec<u8>, Cause> {
        let program = self.0.get_program().to_string_lossy().into_owned();
        let output = match self.0.output() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let message = format!("{need} needs GDAL's {program}, which is not on the PATH");
                return Err(Cause::Doubtful(message, Remedy::Other(INSTALL)));
            }
            other => other?,
        };
        let said = String::from_utf8_lossy(&output.stderr);
        // Some errors leave the exit status at 0, and the output short of pixels or features.
        let error = said.lines().position(|line| line.starts_with("ERROR"));
        if output.status.success() && error.is_none() {
            return Ok(output.stdout);
        }
        // A message can go on for several lines.
        let words = said.lines().skip(error.unwrap_or(0)).flat_map(str::split_whitespace).take(60);
        Err(Cause::Gdal { need: need.into(), program, said: words.collect::<Vec<_>>().join(" ") })
    }
}

const READING: &str = "reading this format";

/// What GDAL says of a raster.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Info {
    /// Columns and rows.
    pub size: [usize; 2],
    geo_transform: Option<[f64; 6]>,
    coordinate_system: Option<System>,
    bands: Vec<Band>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct System {
    wkt: String,
}

#[derive(Deserialize)]
struct Band {
    r#type: String,
}

impl Info {
    pub fn of(path: &Path) -> Result<Self, Cause> {
        let run = Run::of("gdalinfo").with(["-json", "-nofl", "-noct", "-norat", "-wkt_format", "WKT2"]);
        let text = run.with([name_for(path)?]).output(READING)?;
        // GDAL writes these bare, which JSON does not allow.
        let text = String::from_utf8_lossy(&text).replace("NaN", "0").replace("Infinity", "0");
        serde_json::from_str(&text)
            .map_err(|error| Cause::Unsuitable(format!("gdalinfo's answer is not understood ({error})")))
    }

    pub fn layout(&self) -> Layout {
        let crs = self.coordinate_system.as_ref().map_or(Crs::None, |system| Crs::from_text(&system.wkt));
        let georeference = self.geo_transform.map(|transform| Georeference::new(transform, crs)).unwrap_or_default();
        Layout { georeference, ..Layout::new([1, self.size[1], self.size[0]]) }
    }

    /// The names of the rasters within, if the file is only a container of those.
    pub fn parts(&self) -> Vec<PathBuf> {
        let name = |number: usize| self.metadata["SUBDATASETS"][format!("SUBDATASET_{number}_NAME")].as_str();
        (1..).map_while(name).filter(|_| self.bands.is_empty()).map(Into::into).collect()
    }

    /// A type that holds every band.
    pub fn number_type(&self) -> &str {
        match &self.bands[..] {
            [first, others @ ..] if others.iter().all(|band| band.r#type == first.r#type) => &first.r#type,
            _ => "Float64",
        }
    }
}

/// Some rows and columns of any raster, as a TIFF.
pub(crate) fn translate(path: &Path, info: &Info, [rows, columns]: &[Range<usize>; 2]) -> Result<Scratch, Cause> {
    let scratch = Scratch::named("converted.tif")?;
    let window = [columns.start, rows.start, columns.len(), rows.len()].map(|number| number.to_string());
    // With a type named, GDAL stores whole bytes where the source has fewer bits.
    let run =
        Run::of("gdal_translate").with(PLAIN_TIFF).with(["-q", "-ot", info.number_type(), "-srcwin"]).with(window);
    let run = run.with(["--config", "GDAL_TIFF_INTERNAL_MASK", "YES"]);
    run.with([name_for(path)?, scratch.path.clone().into()]).output(READING)?;
    Ok(scratch)
}

/// What a raster's values are, which decides how they are brought onto another grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resampling {
    /// Classes or labels: each pixel takes the nearest value.
    Labels,
    /// Measurements: they are interpolated.
    Measurements,
}

/// Any raster that is on the map, as a TIFF on this grid.
pub(crate) fn warp(path: &Path, grid: &Layout, resampling: Resampling) -> Result<Scratch, Cause> {
    let [left, width, skew, top, other_skew, height] = grid.georeference.transform();
    if skew != 0.0 || other_skew != 0.0 || width < 0.0 || height > 0.0 {
        refuse!("lies on another grid, and cannot be brought onto a scene in which north is not up");
    }
    let [_, rows, columns] = grid.size;
    let extent =
        [left, top + height * rows as f64, left + width * columns as f64, top].map(|number| number.to_string());
    let how: &[&str] = match resampling {
        Resampling::Labels => &["-r", "near", "-dstalpha"],
        Resampling::Measurements => {
            &["-r", "bilinear", "-ot", "Float32", "-dstnodata", "nan", "-wo", "SKIP_NOSOURCE=YES"]
        }
    };
    let scratch = Scratch::named("warped.tif")?;
    let run =
        Run::of("gdalwarp").with(PLAIN_TIFF).with(["-q", "-multi"]).with(how).with(target(grid.georeference.crs())?);
    let run = run.with(["-te"]).with(extent).with(["-ts".into(), columns.to_string(), rows.to_string()]);
    run.with([name_for(path)?, scratch.path.clone().into()]).output("bringing it onto the scene's grid")?;
    Ok(scratch)
}

fn target(crs: &Crs) -> Result<Vec<String>, Cause> {
    Ok(match crs {
        Crs::None => Vec::new(),
        Crs::Epsg(_) => vec!["-t_srs".into(), crs.to_string()],
        Crs::Wkt(text) => vec!["-t_srs".into(), text.clone()],
        Crs::Unknown(reason) => refuse!("cannot be brought into the scene's CRS, because {reason}"),
    })
}

/// The geometries of a vector file's only layer, or of the one named, as GeoJSON in this system.
pub(crate) fn geometries(path: &Path, layer: Option<&str>, crs: &Crs) -> Result<Vec<u8>, Cause> {
    let name = name_for(path)?;
    let listed = Run::of("ogrinfo").with(["-ro", "-q"]).with([&name]).output(READING)?;
    let listed = String::from_utf8_lossy(&listed);
    // A line reads `1: roads (Line String)`. Tables without geometries, such as QGIS's styles, are of the type None.
    let described =
        listed.lines().filter_map(|line| Some(line.split_once(": ")?.1)).filter(|line| !line.ends_with("(None)"));
    let layers: Vec<&str> = described.map(|line| line.rsplit_once(" (").map_or(line, |(name, _)| name)).collect();
    let layer = match (layer, &layers[..]) {
        (Some(layer), _) if layers.contains(&layer) && !layer.starts_with('-') => layer,
        (None, [only]) if !only.starts_with('-') => only,
        (_, []) => refuse!("holds no geometries"),
        _ => {
            refuse!("has the layers {}; name one as in '{}|layername={}'", layers.join(", "), path.display(), layers[0])
        }
    };
    let run = Run::of("ogr2ogr").with(["-f", "GeoJSON", "-dim", "XY", "-nlt", "CONVERT_TO_LINEAR", "-select", ""]);
    run.with(target(crs)?).with(["/vsistdout/".into(), name, layer.into()]).output("bringing it into the scene's CRS")
}

/// Checks that GDAL is there, and writes a vector format.
pub fn check_writer(driver: &str) -> Result<(), Cause> {
    let formats = Run::of("ogr2ogr").with(["--formats"]).output("writing it")?;
    let is_writer =
        |line: &str| line.trim().strip_prefix(driver).is_some_and(|rest| rest.starts_with(" -") && rest.contains("w"));
    if !String::from_utf8_lossy(&formats).lines().any(is_writer) {
        refuse!(
            "the GDAL on the PATH cannot write {driver}; that of conda-forge can, with libgdal-arrow-parquet for Parquet"
        );
    }
    Ok(())
}

/// Copies features into a new file, with `ogr2ogr` and these options.
pub(crate) fn convert(source: &Path, target: &Path, options: &[&str]) -> Result<(), Cause> {
    let paths = [std::path::absolute(target)?, std::path::absolute(source)?];
    Run::of("ogr2ogr").with(options).with(paths).output("writing it").map(drop)
}
