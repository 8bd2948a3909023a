//! The values of options, as users type them.

use std::time::Duration;

/// No list of bands or lines is longer than this.
const LONGEST_RANGE: usize = 1 << 20;

pub fn positive(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&number| number > 0).ok_or_else(|| "must be a whole number of at least 1".into())
}

/// From a list such as `1,3-5`.
#[derive(Clone)]
pub struct Numbers(pub Vec<usize>);

pub fn numbers(text: &str) -> Result<Numbers, String> {
    let range = |text: &str| {
        let (from, to) = text.split_once('-').unwrap_or((text, text));
        Some(positive(from).ok()?..positive(to).ok()?.checked_add(1)?)
            .filter(|range| (1..LONGEST_RANGE).contains(&range.len()))
    };
    let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
    Ok(Numbers(ranges.ok_or("must be numbers from 1, such as 1,3-5")?.into_iter().flatten().collect()))
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| "must be a number".into())
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(finite(text)?).map_err(|_| "must be a number of seconds, at least 0".into())
}

/// `4x4` or `4`, as rows and columns.
pub fn block(text: &str) -> Result<[usize; 2], String> {
    let (rows, columns) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let sides = positive(rows).ok().zip(positive(columns).ok());
    sides.map(Into::into).ok_or_else(|| "must be ROWSxCOLUMNS, such as 4x4".into())
}

pub fn spacing(text: &str) -> Result<[f64; 3], String> {
    let sizes: Vec<f64> = text.split(',').map(finite).collect::<Result<_, _>>()?;
    sizes.try_into().map_err(|_| "is for volumes, and needs three numbers: Z,Y,X".into())
}
