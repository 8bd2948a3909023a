//! Mistakes in the command itself, which exit with status 2.

use std::path::Path;

use anyhow::Result;

#[derive(Debug)]
pub struct Usage(pub String);

impl std::fmt::Display for Usage {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub fn usage(message: impl ToString) -> anyhow::Error {
    Usage(message.to_string()).into()
}

/// The path's ending, which must be one of `allowed`.
pub fn ending_among(path: &Path, allowed: &[&str]) -> Result<String> {
    let ending = vqseg_io::extension(path);
    if allowed.contains(&ending.as_str()) {
        return Ok(ending);
    }
    Err(usage(format!("{}: the name must end in .{}", path.display(), allowed.join(", ."))))
}

pub fn positive(text: &str) -> Result<usize, String> {
    text.trim().parse().ok().filter(|&number| number > 0).ok_or_else(|| "must be a whole number of at least 1".into())
}

/// Band numbers, from a list such as `1,3-5`.
#[derive(Clone)]
pub struct Bands(pub Vec<usize>);

pub fn bands(text: &str) -> Result<Bands, String> {
    let range = |text: &str| {
        let (from, to) = text.split_once('-').unwrap_or((text, text));
        Some(positive(from).ok()?..=positive(to).ok()?).filter(|range| !range.is_empty() && *range.end() < 1 << 20)
    };
    let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
    Ok(Bands(ranges.ok_or("must be band numbers from 1, such as 1,3-5")?.into_iter().flatten().collect()))
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| "must be a number".into())
}

/// `4x4` or `4`, as rows and columns.
pub fn block(text: &str) -> Result<[usize; 2], String> {
    let (rows, columns) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let side = |text: &str| positive(text).ok().filter(|&side| side <= vqseg_io::compressed::MAX_BLOCK_SIDE);
    side(rows)
        .zip(side(columns))
        .map(Into::into)
        .ok_or_else(|| "must be ROWSxCOLUMNS, each from 1 to 64, such as 4x4".into())
}
