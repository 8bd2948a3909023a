//! Reading a large picture window by window, so that each block of its files is decoded once.

use std::sync::Arc;

use rayon::prelude::*;
use seg_core::tiles::{Demand, Outcome, Round, Workers};
use seg_core::{Window, within};
use vqseg_io::raster::{Patch, Source};
use vqseg_io::{Remedy, memory};

use super::{Inputs, Piece, Rasters};
use crate::{Error, Result};

/// A batch's windows for each thread. With fewer, threads would wait at its end; more take more memory.
const WINDOWS_A_THREAD: usize = 4;
/// The rows of tiles that are in memory while one of them is merged.
const ROWS_HELD: usize = 4;

/// The strips of whole rows that are held of one source.
pub struct Strips<'a> {
    source: &'a dyn Source,
    held: Vec<(Window, Arc<Patch<'a>>)>,
}

impl<'a> Strips<'a> {
    pub fn new(source: &'a dyn Source) -> Self {
        Self { source, held: Vec::new() }
    }

    /// The strips that these windows need. They must come in raster order, and not before the last ones.
    pub fn advanced_to(&self, windows: &[Window]) -> Result<Self> {
        let Some(block) = self.source.block_rows() else { return Ok(Self::new(self.source)) };
        let [_, rows, columns] = self.source.size();
        let is_needed = |strip: &Window| windows.iter().any(|window| meet(strip, window));
        let mut held: Vec<_> = self.held.iter().filter(|(strip, _)| is_needed(strip)).cloned().collect();
        for window in windows {
            let read_so_far =
                held.iter().filter(|(strip, _)| strip[0] == window[0]).map(|(strip, _)| strip[1].end).max();
            let start = (window[1].start / block * block).max(read_so_far.unwrap_or(0));
            if start < window[1].end {
                let strip = [window[0].clone(), start..window[1].end.next_multiple_of(block).min(rows), 0..columns];
                held.push((strip.clone(), self.source.read(&strip)?.into()));
            }
        }
        Ok(Self { source: self.source, held })
    }

    /// One of the windows that these strips were read for.
    pub fn read(&self, window: &Window) -> Result<Patch<'_>> {
        let mut parts = Vec::new();
        for (strip, patch) in self.held.iter().filter(|(strip, _)| meet(strip, window)) {
            let rows = strip[1].start.max(window[1].start)..strip[1].end.min(window[1].end);
            parts.push(patch.window(&within(&[window[0].clone(), rows, window[2].clone()], strip)));
        }
        match parts.len() {
            0 => Ok(self.source.read(window)?),
            1 => Ok(parts.remove(0)),
            _ => Ok(Patch::stacked(&parts)),
        }
    }
}

fn meet(strip: &Window, window: &Window) -> bool {
    strip[0] == window[0] && strip[1].start < window[1].end && window[1].start < strip[1].end
}

/// Works through the batches in order, and reads for each while the one before it is worked on.
pub fn for_each_batch<'a>(
    sources: &Rasters<&'a dyn Source>,
    batches: &[&[Window]],
    mut work: impl FnMut(&[Window], &Rasters<Strips<'a>>) -> Result<()> + Send,
) -> Result<()> {
    let batch = |index: usize| batches.get(index).copied().unwrap_or_default();
    let mut strips = sources.try_map(|&source| Strips::new(source).advanced_to(batch(0)))?;
    for index in 0..batches.len() {
        let read_ahead = || strips.try_map(|strips| strips.advanced_to(batch(index + 1)));
        let (ahead, worked) = rayon::join(read_ahead, || work(batch(index), &strips));
        worked?;
        strips = ahead?;
    }
    Ok(())
}

/// Works on the windows of some inputs with this machine's threads.
pub struct Threads<'a, 'b>(pub &'a Inputs<'b>);

impl Workers for Threads<'_, '_> {
    type Error = Error;

    fn run(&self, round: &Round) -> Result<Vec<Outcome>> {
        let windows = round.windows();
        let a_row = windows.chunk_by(|a, b| a[..2] == b[..2]).next().map_or(1, <[Window]>::len);
        let sources = self.0.for_merging();
        let reads_strips = sources.try_map(|source| source.block_rows().map_or(Ok(()), Err)).is_err();
        let a_batch = if reads_strips { WINDOWS_A_THREAD * rayon::current_num_threads() } else { windows.len() };
        let batches: Vec<&[Window]> = windows.chunks(a_batch.max(1).next_multiple_of(a_row)).collect();
        let mut results = Vec::with_capacity(windows.len());
        for_each_batch(&sources, &batches, |batch, strips| {
            let first = results.len();
            let of_window = |(index, window): (usize, &Window)| {
                let piece = Piece::new(strips.try_map(|strips| strips.read(window))?)?;
                Ok(round.work(first + index, &piece.picture()?)?)
            };
            let more = batch.par_iter().with_max_len(1).enumerate().map(of_window).collect::<Result<Vec<_>>>()?;
            results.extend(more);
            Ok(())
        })?;
        Ok(results)
    }

    fn admit(&self, demand: &Demand) -> Result<()> {
        let tile = demand.window;
        let rows = (ROWS_HELD * tile.rows).min(self.0.shape().rows);
        let strips = memory::product(&[tile.depth, rows, self.0.shape().columns, self.0.pixel_bytes()]);
        let needed = demand.memory_needed(rayon::current_num_threads()).saturating_add(strips);
        Ok(memory::ensure(needed, Some(Remedy::Other("ask for fewer regions, or divide the picture")))?)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use ndarray::{Array3, Array4};
    use seg_core::tiles::{TiledTree, Tiling};
    use seg_core::{Cut, Settings, Shape};
    use vqseg_io::NumberType;

    use super::*;
    use crate::Context;
    use crate::scene::{Array, Opener, Reading};
    use crate::segment::Options;
    use crate::segment::open::open;

    /// A source that is stored in blocks of rows, as a file is, and counts the pixels that are read.
    struct InBlocks<'a>(Patch<'static>, Option<usize>, &'a AtomicUsize);

    impl Source for InBlocks<'_> {
        fn size(&self) -> [usize; 3] {
            self.0.size()
        }

        fn bands(&self) -> usize {
            self.0.bands()
        }

        fn number_type(&self) -> NumberType {
            self.0.number_type()
        }

        fn block_rows(&self) -> Option<usize> {
            self.1
        }

        fn read(&self, window: &Window) -> Result<Patch<'_>, vqseg_io::Error> {
            self.2.fetch_add(Shape::of(window).pixels(), Ordering::Relaxed);
            self.0.read(window)
        }
    }

    #[test]
    fn strips_give_what_windows_do_and_each_row_is_read_once_a_pass() {
        for size @ [planes, rows, columns] in [[1, 300, 290], [40, 70, 35]] {
            let values =
                Array4::from_shape_fn((planes, rows, columns, 2), |(z, y, x, band)| (z * y + x * y / 7 + band) as u16);
            let valid = Array3::from_shape_fn(size, |(_, y, x)| y < 40 || x % 31 > 0);
            let patch = Patch { values: values.into_dyn().into(), valid: Some(valid.into()) };
            let labels = |block_rows: Option<usize>| {
                let read = AtomicUsize::new(0);
                let source = InBlocks(patch.clone(), block_rows, &read);
                let options = Options { inputs: vec!["picture".into()], ..Options::default() };
                let opener = Opener { arrays: &[Array::new("picture", &source)], context: &Context::default() };
                let inputs = open(&options, &Reading::default(), opener).unwrap();
                let inputs = Threads(&inputs);
                let cuts = [Cut::Count(40)];
                let tiling = Tiling::new(size.into(), Some(32)).unwrap();
                let tree = TiledTree::merge(&inputs, tiling, &Settings::default(), &cuts, true).unwrap();
                read.store(0, Ordering::Relaxed);
                let levels = tree.cut_levels(&inputs, &Settings::default(), &cuts).unwrap();
                // Refining makes two passes.
                assert!(block_rows.is_none() || planes > 1 || read.load(Ordering::Relaxed) == 2 * rows * columns);
                levels[0].labels(&Shape::from(size).whole())
            };
            let expected = labels(None);
            assert!([1, 16, 50, 1000].into_iter().all(|block_rows| labels(Some(block_rows)) == expected));
        }
    }
}
