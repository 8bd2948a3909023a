//! Putting together a window from sources that each cover part of it.

use ndarray::{Array3, Slice};
use seg_core::{Shape, Window, within};

use super::Patch;
use crate::{Array, NumberType, typed};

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
