//! Sources that lie anywhere on one grid, as one source. The gaps between them are missing.
//!
//! That serves for files side by side, for a window of a scene, and for a layer that covers other ground than its scene.

use std::path::{Path, PathBuf};

use ndarray::{Array3, Slice};
use seg_core::{Shape, Window, within};

use super::file::RasterFile;
use super::names::name_after_files;
use super::{Area, Layout, Patch, Scene, SceneOptions, Source};
use crate::error::at;
use crate::gdal::{self, Resampling};
use crate::{Array, Cause, Error, Notice, NumberType, memory, typed};

/// A source on a grid of its own choosing.
pub struct Mosaic<'a> {
    /// Each with the row and column of its first pixel. Where they overlap, the last that has a value wins.
    pieces: Vec<([isize; 2], Box<dyn Source + 'a>)>,
    layout: Layout,
    notices: Vec<Notice>,
}

impl<'a> Mosaic<'a> {
    /// A window of any source that lies on this grid.
    pub fn window_of(source: Box<dyn Source + 'a>, layout: &Layout, window: &Window) -> Self {
        let corner = [1, 2].map(|axis| -(window[axis].start as isize));
        Self { pieces: vec![(corner, source)], layout: layout.window(window), notices: Vec::new() }
    }

    /// Files over the same ground are bands, and files side by side are parts. `area` may spare decoding the rest.
    pub fn open(paths: &[impl AsRef<Path> + Sync], options: &SceneOptions, area: Option<Area>) -> Result<Self, Error> {
        let mut groups = by_ground(RasterFile::open_all(paths, options.volume, area)?);
        groups.iter_mut().for_each(|files| name_after_files(files));
        match_bands(&mut groups);
        let names: Vec<PathBuf> = groups.iter().map(|files| files[0].path.clone()).collect();
        let scenes = groups.into_iter().map(|files| Scene::of_files(files, options)).collect::<Result<Vec<_>, _>>()?;
        let Some(first) = scenes.first() else { return Err(Cause::Unsuitable("no input".into()).at(Path::new(""))) };
        let is_real = |scene: &Scene| scene.number_type() >= NumberType::F32;
        let mut corners = vec![[0; 2]];
        for (scene, name) in scenes.iter().zip(&names).skip(1) {
            let differs = |what: &str| {
                Cause::Unsuitable(format!("lies beside {}, but {what}, so they make no mosaic", names[0].display()))
                    .at(name)
            };
            corners.push(match first.layout().place_of(scene.layout()) {
                _ if scene.bands() != first.bands() => {
                    return Err(differs("the two grounds have different numbers of bands"));
                }
                _ if let Some(unlike) = first.layout().unlike_bands(scene.layout()) => return Err(differs(&unlike)),
                // Reflectance from 0 to 1 beside the same from 0 to 10,000 would make a seam that no region crosses.
                _ if is_real(scene) != is_real(first) => {
                    return Err(differs("only one of them holds whole numbers of 8 or 16 bits"));
                }
                Some((corner, [1, 1])) => corner,
                _ => return Err(differs("has another CRS or pixel size, or is shifted by part of a pixel")),
            });
        }
        let least = [0, 1].map(|axis| corners.iter().map(|corner| corner[axis]).min().unwrap_or(0));
        corners.iter_mut().for_each(|corner| *corner = [corner[0] - least[0], corner[1] - least[1]]);
        let ends = |axis: usize| {
            corners.iter().zip(&scenes).map(move |(at, scene)| at[axis] as usize + scene.size()[1 + axis])
        };
        let size = [first.size()[0], ends(0).max().unwrap_or(0), ends(1).max().unwrap_or(0)];
        let layout = Layout { size, georeference: first.layout().georeference.moved(least), ..first.layout().clone() };
        let mut notices: Vec<Notice> = scenes.iter().flat_map(|scene| scene.notices().to_vec()).collect();
        if scenes.len() > 1 {
            let text = format!("the files lie side by side, and are one mosaic of {} x {} pixels", size[2], size[1]);
            notices.push(Notice::new(text));
        }
        if let Some(other) = scenes.iter().map(|scene| &scene.layout().names).find(|names| **names != layout.names) {
            let text =
                format!("the parts name their bands {:?} and {other:?}, which are joined in that order", layout.names);
            notices.push(Notice::new(text));
        }
        let pieces = corners.into_iter().zip(scenes).map(|(corner, scene)| (corner, Box::new(scene) as _)).collect();
        Ok(Self { pieces, layout, notices })
    }

    /// A raster as a layer over a window of a scene. It gives its stored values, in any format.
    pub fn layer(path: &Path, scene: &Layout, window: &Window, resampling: Resampling) -> Result<Self, Error> {
        let grid = scene.window(window);
        // GDAL need decode only what lies under the window, and nothing of a raster that it must warp.
        let area = |own: &Layout| {
            // GDAL may word a system otherwise than its TIFF will, so only the numbers are compared here.
            let own = &Layout { georeference: own.georeference.without_crs(), ..own.clone() };
            let under = |axis: usize, corner: [isize; 2], repeat: [usize; 2]| {
                let from_corner = |at: usize| (at as isize - corner[axis]).max(0) as usize;
                from_corner(window[1 + axis].start) / repeat[axis]
                    ..from_corner(window[1 + axis].end).div_ceil(repeat[axis])
            };
            Ok(scene
                .place_of(own)
                .map_or([0..0, 0..0], |(corner, repeat)| [0, 1].map(|axis| under(axis, corner, repeat))))
        };
        let mut file = RasterFile::open(path, scene.volume, Some(&area))?;
        file.turn_upright()?;
        let own = file.description.layout.clone();
        let place = scene.place_of(&own);
        let (corner, repeat) = match place {
            Some((corner, repeat)) => ([0, 1].map(|axis| corner[axis] - window[1 + axis].start as isize), repeat),
            None if own.georeference.is_placed() && scene.georeference.is_placed() && !scene.volume => {
                let warped = at(path, || gdal::warp(path, &grid, resampling))?;
                file = RasterFile::of_conversion(path, warped, [0; 2], [grid.size[1], grid.size[2]])?;
                ([0; 2], [1; 2])
            }
            None => return Err(super::part::misfit(&file, scene, Path::new("the scene"))),
        };
        let layer = Scene::of_layer(file, repeat)?;
        let Layout { scalings, names, .. } = layer.layout().clone();
        let mosaic = Self {
            notices: layer.notices().into(),
            pieces: vec![(corner, Box::new(layer))],
            layout: Layout { scalings, names, ..grid },
        };
        if mosaic.covered(0, &Shape::from(mosaic.size()).whole()).is_none() || (place.is_none() && mosaic.is_blank()?) {
            return Err(Cause::Unsuitable("lies wholly outside the scene; is its CRS right?".into()).at(path));
        }
        Ok(mosaic)
    }

    /// Its grid, with the scalings and names of its bands.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What the user should know of how the files are read.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// Whether every pixel is missing.
    fn is_blank(&self) -> Result<bool, Error> {
        const ROWS_AT_ONCE: usize = 256;
        let [planes, rows, columns] = self.size();
        for first in (0..rows).step_by(ROWS_AT_ONCE) {
            let mut strip = self.read(&[0..planes, first..rows.min(first + ROWS_AT_ONCE), 0..columns])?;
            strip.mark_infinite();
            if strip.valid.is_none_or(|valid| valid.iter().any(|&valid| valid)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn covered(&self, piece: usize, window: &Window) -> Option<[Window; 2]> {
        let (corner, source) = &self.pieces[piece];
        covered(*corner, source.size(), window)
    }
}

/// What a source of this size with its first pixel at `corner` covers of a window: on the window's grid, and on its own.
pub(super) fn covered(corner: [isize; 2], size: [usize; 3], window: &Window) -> Option<[Window; 2]> {
    let mut both = [window.clone(), window.clone()];
    for (axis, first) in [(1, corner[0]), (2, corner[1])] {
        let start = first.max(window[axis].start as isize);
        let end = (first + size[axis] as isize).min(window[axis].end as isize);
        if start >= end {
            return None;
        }
        both[0][axis] = start as usize..end as usize;
        both[1][axis] = (start - first) as usize..(end - first) as usize;
    }
    Some(both)
}

/// A window that holds these patches at their places, and is missing elsewhere.
pub(super) fn assembled<'b>(
    window: &Window,
    number_type: NumberType,
    bands: usize,
    parts: &[(Window, Patch)],
) -> Patch<'b> {
    let size = Shape::of(window).sizes();
    let mut values = Array::zeros(number_type, &[&size[..], &[bands]].concat());
    let mut valid = Array3::from_elem(size, false);
    for (place, patch) in parts {
        let place = within(place, window);
        let corner = place.each_ref().map(|range| range.start);
        let mut known = valid.slice_each_axis_mut(|axis| Slice::from(place[axis.axis.index()].clone()));
        if !known.iter().any(|&known| known) {
            values.paste(&corner, &patch.values);
            match &patch.valid {
                Some(own) => known.assign(own),
                None => known.fill(true),
            }
            continue;
        }
        // Where parts overlap, one's missing pixels must not hide the other's values.
        typed!(&mut values, |target| {
            let source = patch.values.as_type();
            for ((plane, row, column), known) in known.indexed_iter_mut() {
                if patch.valid.as_ref().is_none_or(|own| own[[plane, row, column]]) {
                    *known = true;
                    for band in 0..bands {
                        target[[corner[0] + plane, corner[1] + row, corner[2] + column, band]] =
                            source[[plane, row, column, band]];
                    }
                }
            }
        });
    }
    Patch { values, valid: valid.iter().any(|&valid| !valid).then(|| valid.into()) }
}

/// Groups the files that cover mostly the same ground. A scene then refuses any that do not cover just the same.
fn by_ground(files: Vec<RasterFile>) -> Vec<Vec<RasterFile>> {
    let mut groups: Vec<Vec<RasterFile>> = Vec::new();
    for file in files {
        let is_on_ground =
            |group: &&mut Vec<RasterFile>| !group[0].description.layout.lies_beside(&file.description.layout);
        match groups.iter_mut().find(is_on_ground) {
            Some(group) => group.push(file),
            None => groups.push(vec![file]),
        }
    }
    groups
}

/// Where each ground's files have the same names for their bands, puts them in the order of the first ground's.
fn match_bands(groups: &mut [Vec<RasterFile>]) {
    let Some((first, others)) = groups.split_first_mut() else { return };
    let place = |file: &RasterFile| {
        first.iter().position(|wanted| wanted.description.layout.names == file.description.layout.names)
    };
    for files in others.iter_mut().filter(|files| files.iter().all(|file| place(file).is_some())) {
        files.sort_by_cached_key(place);
    }
}

impl Source for Mosaic<'_> {
    fn size(&self) -> [usize; 3] {
        self.layout.size
    }

    fn bands(&self) -> usize {
        self.pieces[0].1.bands()
    }

    fn number_type(&self) -> NumberType {
        self.pieces.iter().fold(NumberType::U8, |common, (_, source)| common.common(source.number_type()))
    }

    fn block_rows(&self) -> Option<usize> {
        self.pieces.iter().filter_map(|(_, source)| source.block_rows()).max()
    }

    fn read(&self, window: &Window) -> Result<Patch<'_>, Error> {
        let mut parts = Vec::new();
        for (piece, (_, source)) in self.pieces.iter().enumerate() {
            let Some([place, own]) = self.covered(piece, window) else { continue };
            let mut patch = source.read(&own)?;
            if self.pieces.len() > 1 && self.number_type() >= NumberType::F32 {
                patch.mark_infinite();
            }
            parts.push((place, patch));
        }
        if let [(place, patch)] = &parts[..]
            && (place, patch.number_type()) == (window, self.number_type())
        {
            return Ok(parts.remove(0).1);
        }
        let bytes = memory::product(&[Shape::of(window).pixels(), self.bands() * self.number_type().size() + 1]);
        memory::ensure(bytes, None).map_err(|cause| cause.at(Path::new("the mosaic")))?;
        Ok(assembled(window, self.number_type(), self.bands(), &parts))
    }
}
