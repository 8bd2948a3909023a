//! Bringing a raster onto a scene's grid.

use std::ops::Range;
use std::path::Path;

use seg_core::{Shape, Window};

use super::open::open_one;
use super::{Layout, Mosaic, Part, Raster, RasterWriter, Scaling, Scene};
use crate::error::at;
use crate::gdal::{self, Resampling, Scratch};
use crate::{Cause, Error};

/// Opens a raster that is to lie over a window of a scene. GDAL decodes only what lies under the window, and nothing of
/// a raster that it must warp.
pub fn open_layer<'a>(path: &Path, scene: &Layout, window: &Window) -> Result<Raster<'a>, Error> {
    let area = |own: &Layout| {
        // GDAL may word a system otherwise than its TIFF will, so only the numbers are compared here.
        let own = Layout { georeference: own.georeference.without_crs(), ..own.clone() };
        let Some((corner, repeat)) = scene.place_of(&own) else { return Ok([0..0, 0..0]) };
        let under = |axis: usize| -> Range<usize> {
            let from_corner = |at: usize| (at as isize - corner[axis]).max(0) as usize;
            let span = &window[1 + axis];
            from_corner(span.start) / repeat[axis]..from_corner(span.end).div_ceil(repeat[axis])
        };
        Ok([under(0), under(1)])
    };
    let mut raster = open_one(path, scene.is_volume(), Some(&area))?;
    raster.turn_upright()?;
    Ok(raster)
}

/// A raster's stored values on the grid of a window of a scene. One on another grid is warped by GDAL.
pub fn lay_over<'a>(
    raster: Raster<'a>,
    scene: &Layout,
    window: &Window,
    resampling: Resampling,
) -> Result<Mosaic<'a>, Error> {
    let grid = scene.window(window);
    let path = raster.path.clone();
    let own = &raster.description.layout;
    let can_warp = own.georeference.is_placed() && scene.georeference.is_placed() && !scene.is_volume();
    match scene.place_of(own) {
        Some((corner, repeat)) => {
            let corner = [0, 1].map(|axis| corner[axis] - window[1 + axis].start as isize);
            let layer = Mosaic::placed(Scene::of_layer(Part::new(raster), repeat)?, corner, grid);
            if layer.is_uncovered() { Err(Cause::Outside.at(&path)) } else { Ok(layer) }
        }
        None if can_warp => {
            let warped = Part::new(warped(&raster, &grid, resampling)?);
            let layer = Mosaic::placed(Scene::of_layer(warped, [1, 1])?, [0, 0], grid);
            if layer.is_blank()? { Err(Cause::Outside.at(&path)) } else { Ok(layer) }
        }
        None => Err(scene.misfit(own, Path::new("the scene")).at(&path)),
    }
}

fn warped<'a>(raster: &Raster, grid: &Layout, resampling: Resampling) -> Result<Raster<'a>, Error> {
    let copy = raster.is_held().then(|| written_for_gdal(raster)).transpose()?;
    let source = copy.as_ref().map_or(&raster.path, |copy| &copy.path);
    let warped = at(&raster.path, || gdal::warp(source, grid, resampling))?;
    Raster::of_conversion(&raster.path, warped, [0; 2], [grid.size[1], grid.size[2]])
}

/// An array as a temporary TIFF, with NaN for its missing pixels.
fn written_for_gdal(raster: &Raster) -> Result<Scratch, Error> {
    /// The rows that are written at a time: one row of the TIFF's tiles.
    const ROWS_AT_ONCE: usize = 256;
    let description = &raster.description;
    let scalings: Vec<Scaling> = description.bands.iter().map(|band| band.scaling).collect();
    at(&raster.path, || {
        let copy = Scratch::named("array.tif")?;
        let mut writer = RasterWriter::<f64>::create(&copy.path, "tif", &description.layout, &scalings)?;
        let [planes, rows, columns] = Shape::from(description.layout.size).whole();
        for first in rows.clone().step_by(ROWS_AT_ONCE) {
            let strip = [planes.clone(), first..rows.end.min(first + ROWS_AT_ONCE), columns.clone()];
            let mut patch = raster.read(&strip).map_err(|error| error.cause)?;
            let declared = description.bands.iter().enumerate();
            patch.mark_values(declared.filter_map(|(index, band)| Some((index, band.nodata?))));
            writer.write(patch.to_floats::<f64>().as_slice().expect("a new array is in standard order"))?;
        }
        writer.finish()?;
        Ok(copy)
    })
}
