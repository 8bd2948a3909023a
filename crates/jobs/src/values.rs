//! The values of options, as users type them.

use std::ops::RangeInclusive;
use std::time::Duration;

use clap::builder::BoolishValueParser;

/// The longest range of bands or lines. It keeps a slip of the finger from filling the memory.
const LONGEST_RANGE: usize = 1 << 20;

/// A whole number of at least 1.
pub fn positive(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&number| number > 0).ok_or_else(|| "must be a whole number of at least 1".into())
}

/// One number from 1, or a range such as `3-5`.
pub(crate) fn range(text: &str) -> Result<RangeInclusive<usize>, String> {
    let (from, to) = text.split_once('-').unwrap_or((text, text));
    match (positive(from), positive(to)) {
        (Ok(from), Ok(to)) if from <= to && to - from < LONGEST_RANGE => Ok(from..=to),
        _ => Err("must be numbers from 1, such as 1,3-5".into()),
    }
}

/// All the numbers of a list such as `1,3-5`.
pub(crate) fn numbers(text: &str) -> Result<Vec<usize>, String> {
    Ok(text.split(',').map(range).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
}

/// A number that is neither infinite nor NaN.
pub fn finite(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| "must be a number".into())
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(finite(text)?).map_err(|_| "must be a number of seconds, at least 0".into())
}

/// The rows and columns in `4x4` or `4`.
pub(crate) fn block(text: &str) -> Result<[usize; 2], String> {
    let (rows, columns) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let sides = positive(rows).ok().zip(positive(columns).ok());
    sides.map(Into::into).ok_or_else(|| "must be ROWSxCOLUMNS, such as 4x4".into())
}

pub(crate) fn spacing(text: &str) -> Result<[f64; 3], String> {
    let sizes: Vec<f64> = text.split(',').map(finite).collect::<Result<_, _>>()?;
    sizes.try_into().map_err(|_| "is for volumes, and needs three numbers: Z,Y,X".into())
}

/// Declares an option that is on, off or left open, as in `#[arg(long, switch())]`.
pub(crate) trait Switch {
    /// `--name` turns the option on, and `--name=no` turns it off.
    fn switch(self) -> Self;
}

impl Switch for clap::Arg {
    fn switch(self) -> Self {
        let optional = self.num_args(0..=1).require_equals(true).default_missing_value("yes");
        optional.value_name("yes|no").value_parser(BoolishValueParser::new()).hide_possible_values(true)
    }
}
