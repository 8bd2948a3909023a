//! The input: a view of the caller's pixels in their own type, with the rasters that lie over them.

pub(crate) mod edge_map;
pub(crate) mod fingerprints;
pub(crate) mod grid;
pub(crate) mod lines;
pub(crate) mod samples;
pub(crate) mod shape;
pub(crate) mod step;
pub(crate) mod values;

use std::borrow::Cow;
use std::ops::Range;

use ndarray::{ArrayView, ArrayView2, ArrayView3, ArrayView4, AsArray, Axis, Dimension};

use crate::machine::memory::zeros;
use crate::machine::tasks::{fill_runs, map_runs};
use crate::picture::values::{Values, typed};
use crate::{EdgeMap, Element, Error, MAX_BANDS, MAX_MAGNITUDE, MAX_PIXELS, Shape, Window};

/// The pixels in one task. Smaller tasks cost more to hand out, and larger ones share the work less evenly.
const TASK: usize = 1 << 14;

/// A picture or a volume with any number of bands. An array in standard order is borrowed, and any other is copied.
/// Pixels that hold NaN or infinity are nodata.
///
/// A mask, or a raster of labels, is an array of the picture's shape or a list in raster order.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Picture<'a> {
    pub(crate) shape: Shape,
    pub(crate) bands: usize,
    pub(crate) values: Values<'a>,
    pub(crate) valid: Option<Cow<'a, [bool]>>,
    pub(crate) initial: Option<Cow<'a, [u32]>>,
    pub(crate) boundaries: Option<Cow<'a, [u32]>>,
    pub(crate) lines: Option<Cow<'a, [u8]>>,
    pub(crate) seeds: Option<Cow<'a, [u32]>>,
    pub(crate) edges: Option<EdgeMap<'a>>,
    /// In the working space of `mumford-shah`, a side counts as its length times its two values in this map.
    pub(crate) softness: Option<EdgeMap<'a>>,
}

/// The least and the greatest valid value of each band.
pub(crate) struct Ranges(pub Vec<(f64, f64)>);

impl<'a> Picture<'a> {
    /// A picture from an array of (rows, columns, bands).
    pub fn new<T: Element>(array: ArrayView3<'a, T>) -> Result<Self, Error> {
        Self::volume(array.insert_axis(Axis(0)))
    }

    /// A picture of one band from an array of (rows, columns).
    pub fn grey<T: Element>(array: ArrayView2<'a, T>) -> Result<Self, Error> {
        Self::new(array.insert_axis(Axis(2)))
    }

    /// A volume from an array of (depth, rows, columns, bands).
    pub fn volume<T: Element>(array: ArrayView4<'a, T>) -> Result<Self, Error> {
        let (depth, rows, columns, bands) = array.dim();
        let shape = Shape { depth, rows, columns };
        match shape.pixels() {
            0 => return Err(Error::NoPixels),
            pixels if pixels > MAX_PIXELS => return Err(Error::TooManyPixels(pixels)),
            _ if bands == 0 || bands > MAX_BANDS => return Err(Error::Bands(bands)),
            _ => {}
        }
        let values = T::wrap(flat(array));
        let valid = match &values {
            Values::F32(values) => finite_pixels(values, bands),
            Values::F64(values) => finite_pixels(values, bands),
            _ => None,
        };
        Ok(Self { bands, values, valid: valid.map(Cow::Owned), ..Self::blank(shape) })
    }

    /// Marks as nodata the pixels for which `valid` is false.
    pub fn masked<D: Dimension>(mut self, valid: impl AsArray<'a, bool, D>) -> Result<Self, Error> {
        let valid = on_grid("the mask", valid.into(), self.shape)?;
        self.valid = Some(match self.valid {
            Some(finite) => finite.iter().zip(&*valid).map(|(a, b)| a & b).collect(),
            None => valid,
        });
        Ok(self)
    }

    /// Sets the initial partition to the connected pieces of equal label. Pixels with the label 0 start alone.
    pub fn with_initial<D: Dimension>(self, labels: impl AsArray<'a, u32, D>) -> Result<Self, Error> {
        Ok(Self { initial: Some(on_grid("the initial partition", labels.into(), self.shape)?), ..self })
    }

    /// Adds boundaries: no region will hold two different labels of this raster.
    pub fn with_boundaries<D: Dimension>(self, labels: impl AsArray<'a, u32, D>) -> Result<Self, Error> {
        Ok(Self { boundaries: Some(on_grid("the boundary raster", labels.into(), self.shape)?), ..self })
    }

    /// Adds lines: no region will lie on both sides of any stretch of one. Each pixel has some of the
    /// [`line_bits`](crate::line_bits).
    pub fn with_lines<D: Dimension>(self, marks: impl AsArray<'a, u8, D>) -> Result<Self, Error> {
        if self.shape.depth > 1 {
            return Err(Error::Combination("lines", "a volume"));
        }
        Ok(Self { lines: Some(on_grid("the raster of lines", marks.into(), self.shape)?), ..self })
    }

    /// Adds seeds: no region will hold two different labels of this raster, in which 0 is no seed. If there is only one
    /// label, each connected patch of it is a seed of its own.
    pub fn with_seeds<D: Dimension>(self, labels: impl AsArray<'a, u32, D>) -> Result<Self, Error> {
        Ok(Self { seeds: Some(on_grid("the raster of seeds", labels.into(), self.shape)?), ..self })
    }

    /// Adds a map of (depth, rows, columns, bands) that is high on borders. NaN is no edge.
    ///
    /// With one band, a side between two pixels has the mean of their values. With one for each axis, in the array's
    /// order, a pixel holds the values of its sides towards the pixels before it.
    pub fn with_edges<T: Element>(self, map: ArrayView4<'a, T>) -> Result<Self, Error> {
        let (depth, rows, columns, bands) = map.dim();
        if self.shape != (Shape { depth, rows, columns }) {
            let expected = self.shape.sizes().into();
            return Err(Error::Shape { what: "the edge map", found: map.shape()[..3].into(), expected });
        }
        Ok(Self { edges: Some(EdgeMap { values: T::wrap(flat(map)), bands, top: None }), ..self })
    }

    /// A picture of nothing but nodata. It holds no values, and serves only for its size.
    pub(crate) fn blank(shape: Shape) -> Self {
        Self {
            shape,
            bands: 0,
            values: Values::U8(Cow::Borrowed(&[])),
            valid: Some(Cow::Borrowed(&[])),
            initial: None,
            boundaries: None,
            lines: None,
            seeds: None,
            edges: None,
            softness: None,
        }
    }

    /// A view of the picture, which copies nothing.
    pub(crate) fn borrowed(&self) -> Picture<'_> {
        Picture {
            shape: self.shape,
            bands: self.bands,
            values: self.values.borrowed(),
            valid: self.valid.as_deref().map(Cow::Borrowed),
            initial: self.initial.as_deref().map(Cow::Borrowed),
            boundaries: self.boundaries.as_deref().map(Cow::Borrowed),
            lines: self.lines.as_deref().map(Cow::Borrowed),
            seeds: self.seeds.as_deref().map(Cow::Borrowed),
            edges: self.edges.as_ref().map(EdgeMap::borrowed),
            softness: self.softness.as_ref().map(EdgeMap::borrowed),
        }
    }

    /// A copy that borrows nothing.
    pub fn into_owned<'b>(self) -> Picture<'b> {
        self.crop(&self.shape.whole())
    }

    /// Like [`crop`](Self::crop). The densest samples cover the whole picture, so a blank one takes no memory.
    pub(crate) fn sample<'b>(&self, window: &Window) -> Picture<'b> {
        let sample = self.crop(window);
        if sample.is_blank() { Picture::blank(sample.shape) } else { sample }
    }

    /// A copy of a window, which must lie within the picture.
    pub(crate) fn crop<'b>(&self, window: &Window) -> Picture<'b> {
        let Self { shape, bands, .. } = *self;
        let labels = |labels: &Cow<[u32]>| shape.crop(labels, 1, window).into();
        Picture {
            shape: Shape::of(window),
            bands,
            values: self.values.crop(shape, bands, window),
            valid: self.valid.as_ref().map(|valid| shape.crop(valid, 1, window).into()),
            initial: self.initial.as_ref().map(labels),
            boundaries: self.boundaries.as_ref().map(labels),
            lines: self.lines.as_ref().map(|lines| shape.crop(lines, 1, window).into()),
            seeds: self.seeds.as_ref().map(labels),
            edges: self.edges.as_ref().map(|map| map.crop(shape, window)),
            softness: self.softness.as_ref().map(|map| map.crop(shape, window)),
        }
    }

    /// The picture's size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The number of bands.
    pub fn bands(&self) -> usize {
        self.bands
    }

    #[inline(always)]
    pub(crate) fn is_valid(&self, pixel: usize) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid[pixel])
    }

    #[inline(always)]
    pub(crate) fn is_beside_line(&self, pixel: usize) -> bool {
        self.lines.as_ref().is_some_and(|lines| lines[pixel] != 0)
    }

    /// Whether a pixel bears on which regions must stay apart. Only the exact loop may merge it, and nothing moves it.
    #[inline(always)]
    pub(crate) fn is_pinned(&self, pixel: usize) -> bool {
        self.is_beside_line(pixel) || self.seeds.as_ref().is_some_and(|seeds| seeds[pixel] != 0)
    }

    /// The pairs of valid pixels that face each other across a line.
    pub(crate) fn pairs_across_lines(&self) -> impl Iterator<Item = [usize; 2]> {
        let pairs = lines::facing(self.lines.as_deref().unwrap_or(&[]), self.shape.columns);
        pairs.filter(|&[a, b]| self.is_valid(a) && self.is_valid(b))
    }

    pub(crate) fn valid_pixels(&self) -> usize {
        self.valid.as_ref().map_or(self.shape.pixels(), |valid| valid.iter().filter(|&&valid| valid).count())
    }

    /// Whether the picture has no valid pixel.
    pub(crate) fn is_blank(&self) -> bool {
        self.valid.as_ref().is_some_and(|valid| !valid.contains(&true))
    }

    /// One band, with 0 for missing pixels.
    pub(crate) fn band(&self, band: usize) -> Vec<f32> {
        let known = |pixel: usize, value: f64| if self.is_valid(pixel) { value as f32 } else { 0.0 };
        let mut all = zeros(self.shape.pixels());
        fill_runs(&mut all, TASK, &|first, run| {
            typed!(&self.values, |values| for (pixel, out) in (first..).zip(run) {
                *out = known(pixel, values[pixel * self.bands + band].wide());
            })
        });
        all
    }

    /// Label 1 for each valid pixel.
    pub(crate) fn whole_labels(&self) -> Vec<u32> {
        (0..self.shape.pixels()).map(|pixel| self.is_valid(pixel).into()).collect()
    }

    pub(crate) fn ranges(&self) -> Result<Ranges, Error> {
        let bands = self.bands;
        let nothing = || vec![(f64::INFINITY, f64::NEG_INFINITY); bands];
        // Unlike `f64::min` and `f64::max`, plain comparisons need no test for NaN.
        let widen = |range: &mut (f64, f64), (least, greatest): (f64, f64)| {
            range.0 = if least < range.0 { least } else { range.0 };
            range.1 = if greatest > range.1 { greatest } else { range.1 };
        };
        let of_task = |pixels: Range<usize>| {
            let mut ranges = nothing();
            let pixels = pixels.filter(|&pixel| self.is_valid(pixel));
            typed!(&self.values, |values| for pixel in pixels {
                let values = values[pixel * bands..][..bands].iter().map(|value| value.wide());
                ranges.iter_mut().zip(values).for_each(|(range, value)| widen(range, (value, value)));
            });
            ranges
        };
        let mut ranges = nothing();
        for more in map_runs(0..self.shape.pixels(), TASK, &of_task) {
            ranges.iter_mut().zip(more).for_each(|(range, more)| widen(range, more));
        }
        if ranges[0].0 <= ranges[0].1 { Ok(Ranges(ranges)) } else { Err(Error::NoPixels) }
    }
}

impl std::fmt::Debug for Picture<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Picture").field("shape", &self.shape).field("bands", &self.bands).finish_non_exhaustive()
    }
}

impl Ranges {
    pub fn least(&self) -> f64 {
        self.0.iter().map(|range| range.0).fold(f64::INFINITY, f64::min)
    }

    pub fn greatest(&self) -> f64 {
        self.0.iter().map(|range| range.1).fold(f64::NEG_INFINITY, f64::max)
    }

    /// The value that lies furthest from zero.
    pub fn extreme(&self) -> f64 {
        if -self.least() > self.greatest() { self.least() } else { self.greatest() }
    }

    /// In each band, the point of its range that is nearest to zero. Measuring from it removes an offset, and makes no
    /// value larger, so a stray fill value costs the others no precision.
    pub fn origin(&self) -> Vec<f64> {
        self.0.iter().map(|&(least, greatest)| 0.0_f64.clamp(least, greatest)).collect()
    }
}

/// Checks that the squares of values up to `extreme` neither overflow nor vanish.
pub(crate) fn check_magnitude(extreme: f64) -> Result<(), Error> {
    match extreme.abs() {
        size if size > MAX_MAGNITUDE => Err(Error::Magnitude(extreme)),
        size if size > 0.0 && size < MAX_MAGNITUDE.recip() => Err(Error::TooSmall(size)),
        _ => Ok(()),
    }
}

/// A raster's values in raster order, if it has the given shape or is a list of as many values.
pub(crate) fn on_grid<'a, T: Copy, D: Dimension>(
    what: &'static str,
    raster: ArrayView<'a, T, D>,
    shape: Shape,
) -> Result<Cow<'a, [T]>, Error> {
    let fits = match *raster.shape() {
        [pixels] => pixels == shape.pixels(),
        [rows, columns] => Shape::plane(rows, columns) == shape,
        [depth, rows, columns] => Shape { depth, rows, columns } == shape,
        _ => false,
    };
    let expected = shape.sizes()[shape.axes()].into();
    if fits { Ok(flat(raster)) } else { Err(Error::Shape { what, found: raster.shape().into(), expected }) }
}

/// An array's values in raster order, which are borrowed if they lie in that order already.
fn flat<'a, T: Copy, D: Dimension>(array: ArrayView<'a, T, D>) -> Cow<'a, [T]> {
    /// Appends the values, in the longest runs that lie side by side in memory.
    fn append<T: Copy>(array: ndarray::ArrayViewD<T>, values: &mut Vec<T>) {
        match array.as_slice() {
            Some(run) => values.extend_from_slice(run),
            None if array.ndim() > 2 => array.outer_iter().for_each(|part| append(part, values)),
            None => array.rows().into_iter().for_each(|row| values.extend(row)),
        }
    }
    array.to_slice().map(Cow::Borrowed).unwrap_or_else(|| {
        let mut values = Vec::with_capacity(array.len());
        append(array.into_dyn(), &mut values);
        values.into()
    })
}

/// For each pixel, whether all its bands are finite. `None` if every pixel's are.
fn finite_pixels<T: Element>(values: &[T], bands: usize) -> Option<Vec<bool>> {
    // Unlike `all`, the fold has no early exit, so it can be vectorised.
    let finite = |values: &[T]| values.iter().fold(true, |all, value| all & value.wide().is_finite());
    let of_pixels = |pixels: Range<usize>| &values[pixels.start * bands..pixels.end * bands];
    let pixels = values.len() / bands;
    if !map_runs(0..pixels, TASK, &|run| finite(of_pixels(run))).contains(&false) {
        return None;
    }
    let mut marks = vec![false; pixels];
    fill_runs(&mut marks, TASK, &|first, run| {
        run.iter_mut().zip(values[first * bands..].chunks_exact(bands)).for_each(|(mark, pixel)| *mark = finite(pixel))
    });
    Some(marks)
}
