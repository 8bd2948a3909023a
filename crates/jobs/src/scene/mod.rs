//! The one opener of pictures, for every job.
//!
//! Each name is opened as an array, a file or through GDAL, which gives a description. From the descriptions and a
//! [`Reading`], this module decides which bands of which rasters make the picture, and says what it decided.

mod arrays;
mod bands;
mod grounds;
mod names;
mod reading;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use seg_core::Window;
use vqseg_io::gdal::Resampling;
use vqseg_io::raster::{self, Area, Layout, Member, Mosaic, Opened, PlaneAxis, Raster, Scene, Source};
use vqseg_io::{Notice, Remedy};

pub use self::arrays::Array;
pub(crate) use self::arrays::held;
pub use self::bands::check_band_axis;
use self::bands::{Decided, scene_of};
use self::grounds::by_ground;
pub use self::reading::Reading;
use crate::{Context, Result};

/// Opens pictures and their layers by name.
#[derive(Clone, Copy)]
pub struct Opener<'a, 'b> {
    /// The arrays that names may stand for.
    pub arrays: &'b [Array<'a>],
    /// Hears of each decision.
    pub context: &'b Context<'b>,
}

impl<'a> Opener<'a, '_> {
    /// The picture that these rasters make, and the reading with what was decided filled in. Rasters over the same
    /// ground are bands, and rasters side by side are a mosaic. `area` may spare decoding the rest.
    pub fn picture(self, paths: &[PathBuf], reading: &Reading, area: Option<Area>) -> Result<(Mosaic<'a>, Reading)> {
        // The results are in order, so that the first file's error is the one reported.
        let opened: Vec<_> = paths.par_iter().map(|path| self.rasters(path, reading.is_volume(), area)).collect();
        let mut rasters: Vec<Raster> = opened.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        rasters.iter_mut().for_each(|raster| self.pass_on_notices(raster));
        let whole_pictures = rasters.iter().filter(|raster| is_whole_picture(raster)).count();

        let mut decided = Decided::default();
        let grounds = by_ground(rasters, self.context).into_iter();
        let scenes = grounds.map(|ground| scene_of(ground, reading, &mut decided, self.context));
        let picture = self.joined(scenes.collect::<Result<_>>()?)?;
        if whole_pictures > 1 && reading.bands.is_none() {
            let text = format!("the {} files are taken as one scene of {} bands", paths.len(), picture.bands());
            self.context.notice(Notice::new(text).with(Remedy::OneByOne));
        }
        self.note_planes(picture.layout(), &paths[0]);
        let alike = |all: &[bool]| all.first().copied().filter(|first| all.iter().all(|other| other == first));
        let decided = Reading { alpha: alike(&decided.alpha), colors: alike(&decided.colors), ..Reading::default() };
        Ok((picture, reading.or(&decided)))
    }

    /// A raster's stored values on the grid of a window of a scene.
    pub fn layer(self, path: &Path, scene: &Layout, window: &Window, resampling: Resampling) -> Result<Mosaic<'a>> {
        let mut layer = match held(self.arrays, path, scene.is_volume()) {
            Some(array) => array,
            None => raster::open_layer(path, scene, window)?,
        };
        self.pass_on_notices(&mut layer);
        Ok(raster::lay_over(layer, scene, window, resampling)?)
    }

    /// The raster that a name stands for, or those of a container that are a scene's bands.
    fn rasters(self, path: &Path, volume: bool, area: Option<Area>) -> Result<Vec<Raster<'a>>> {
        if let Some(array) = held(self.arrays, path, volume) {
            return Ok(vec![array]);
        }
        let members = match raster::open(path, volume, area)? {
            Opened::Raster(only) => return Ok(vec![only]),
            Opened::Container(members) => largest_of_one_type(members),
        };
        let names: Vec<String> = members.iter().map(|member| member.name.display().to_string()).collect();
        let text = format!("the bands are those of {}; name others in that form", names.join(", "));
        self.context.notice(Notice::new(text).at(path));
        Ok(members.par_iter().map(|member| member.open(area)).collect::<Result<_, _>>()?)
    }

    fn pass_on_notices(self, raster: &mut Raster) {
        raster.description.notices.drain(..).for_each(|notice| self.context.notice(notice.at(&raster.path)));
    }

    fn joined(self, scenes: Vec<Scene<'a>>) -> Result<Mosaic<'a>> {
        let names = |scene: &Scene| scene.described_bands().iter().map(|band| band.name.clone()).collect();
        let names: Vec<Vec<String>> = scenes.iter().map(names).collect();
        let mosaic = Mosaic::of(scenes)?;
        if names.len() > 1 {
            let [_, rows, columns] = mosaic.size();
            let text = format!("the files lie side by side, and are one mosaic of {columns} x {rows} pixels");
            self.context.notice(Notice::new(text));
        }
        if let Some(other) = names.iter().find(|other| **other != names[0]) {
            let text =
                format!("the parts name their bands {:?} and {other:?}, which are joined in that order", names[0]);
            self.context.notice(Notice::new(text));
        }
        Ok(mosaic)
    }

    fn note_planes(self, layout: &Layout, name: &Path) {
        if layout.is_volume() && layout.size[0] == 1 && held(self.arrays, name, true).is_none() {
            let text = "the volume has one plane; several files, and a page's colours, are bands and not depth";
            self.context.notice(Notice::new(text));
        }
        if layout.planes == Some(PlaneAxis::Time) {
            self.context
                .notice(Notice::new("its planes are moments in time, so regions are merged across time").at(name));
        }
    }
}

/// The rasters of a container that are most likely a scene's bands. Among equally large ones, the first gives the type.
fn largest_of_one_type(mut members: Vec<Member>) -> Vec<Member> {
    let kind = |member: &Member| (member.size(), member.number_type().to_owned());
    let largest = members.iter().rev().max_by_key(|member| member.size()[0] * member.size()[1]).map(kind);
    members.retain(|member| Some(kind(member)) == largest);
    members
}

/// Whether a raster looks like a picture of its own, and not like one band of a scene.
fn is_whole_picture(raster: &Raster) -> bool {
    let description = &raster.description;
    (description.bands.len() >= 3 || raster.is_photo()) && !description.layout.georeference.is_placed()
}
