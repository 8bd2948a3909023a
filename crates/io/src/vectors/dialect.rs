//! How a text table separates its cells and spells its numbers.

use super::amounts::Amount;
use super::separator::separator_of;
use crate::error::doubt;
use crate::{Cause, Remedy};

/// Runs of blanks, as a separator.
pub(super) const BLANKS: u8 = b' ';
/// So many lines with numbers decide what a table holds.
pub(super) const SAMPLE_ROWS: usize = 200;
/// Under the wrong separator no line has a number, so the search ends after this many without one.
const LONGEST_TITLE: usize = 1000;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub separator: u8,
    pub decimal_comma: bool,
}

impl Dialect {
    /// The separator, and the decimal mark that the numbers between those show.
    pub fn of(sample: &[u8], decimal_comma: Option<bool>) -> Result<Self, Cause> {
        let separator = separator_of(sample, decimal_comma == Some(true));

        // Numbers such as 1,5 and 1.5 show the decimal mark. One such as 1,234 does not.
        let rows = sample_rows(sample, separator);
        let cells = rows.concat();
        let [by_point, by_comma] =
            [[true, false], [false, true]].map(|only| cells.iter().filter(|cell| readings(cell) == only).count());
        // Whoever writes $1,234 means thousands.
        let by_point = by_point + usize::from(by_comma == 0 && cells.iter().any(|cell| cell.starts_with(b"$")));
        // Semicolons and euros are most at home where a point marks thousands.
        let has_semicolons = separator == b';' && rows.iter().any(|row| row.len() > 1);
        let doubts_point = |cell: &[u8]| has_semicolons || Amount::of(cell).is_some_and(|amount| amount.is_in_euros());
        let has_doubtful_mark = |cell: &[u8]| cell.contains(&b',') || (cell.contains(&b'.') && doubts_point(cell));
        match cells.iter().find(|cell| has_doubtful_mark(cell) && readings(cell) == [true; 2]) {
            Some(cell) if decimal_comma.is_none() && by_point + by_comma == 0 => {
                doubt!(
                    Remedy::Decimal,
                    "the {} in '{}' could mark decimals or thousands",
                    if cell.contains(&b',') { "comma" } else { "point" },
                    String::from_utf8_lossy(cell)
                )
            }
            _ => Ok(Self { separator, decimal_comma: decimal_comma.unwrap_or(by_comma > by_point) }),
        }
    }

    /// Splits the first row of `text` into `cells`, without their quotes, and returns the rest. A quote runs on into
    /// the next line, unless its row has `width` cells and it could be a ditto mark or a word vector's token.
    pub fn split<'a>(self, text: &'a [u8], width: usize, cells: &mut Vec<&'a [u8]>) -> &'a [u8] {
        let is_separator = |byte: &u8| *byte == self.separator || (self.separator == BLANKS && *byte == b'\t');
        let line_end = |text: &[u8]| memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len());
        cells.clear();
        let mut rest = text;
        loop {
            rest = &rest
                [rest.iter().take_while(|&&byte| byte == b' ' || (byte == b'\t' && self.separator != b'\t')).count()..];
            let mut end =
                rest.iter().position(|byte| is_separator(byte) || b"\r\n".contains(byte)).unwrap_or(rest.len());
            let mut cell = rest[..end].trim_ascii_end();
            if rest.starts_with(b"\"") {
                let line = &rest[..line_end(rest)];
                let may_be_stray = self.separator == BLANKS || line.get(1).is_none_or(is_separator);
                let may_run_on = !may_be_stray || cells.len() + line.split(is_separator).count() < width;
                if let Some(close) = closing_quote(if may_run_on { rest } else { line }) {
                    let after = close
                        + 1
                        + rest[close + 1..]
                            .iter()
                            .take_while(|&&byte| byte == b' ' && self.separator != BLANKS)
                            .count();
                    if rest.get(after).is_none_or(|byte| is_separator(byte) || b"\r\n".contains(byte)) {
                        (cell, end) = (rest[1..close].trim_ascii(), after);
                    }
                }
            }
            cells.push(cell);
            match &rest[end..] {
                [b'\r', b'\n', after @ ..] | [b'\r' | b'\n', after @ ..] | after @ [] => {
                    // A lone "" is how one column spells a missing value. Other empty cells at the end are not there.
                    while !text.starts_with(b"\"\"") && cells.pop_if(|cell| cell.is_empty()).is_some() {}
                    return after;
                }
                [_, after @ ..] => rest = after,
            }
        }
    }

    /// The fast path, for text that is nothing but rows of `width` finite numbers. Returns false at anything else.
    pub fn read_plain(self, mut text: &[u8], width: usize, values: &mut Vec<f64>) -> bool {
        while !text.is_empty() && !self.decimal_comma {
            for left in (0..width).rev() {
                let Ok((value, length)) = fast_float2::parse_partial::<f64, _>(text) else { return false };
                text = match &text[length..] {
                    _ if !value.is_finite() => return false,
                    [separator, rest @ ..] if left > 0 && *separator == self.separator => rest,
                    [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | rest @ [] if left == 0 => rest,
                    _ => return false,
                };
                values.push(value);
            }
        }
        text.is_empty()
    }

    /// A number, an amount or a percentage.
    pub fn number(self, cell: &[u8]) -> Option<f64> {
        self.bare_number(cell).or_else(|| {
            let amount = Amount::of(cell)?;
            Some(amount.value(self.bare_number(amount.digits)?))
        })
    }

    /// A number, perhaps with a decimal comma, marks between thousands, a typographic minus, or Fortran's exponent.
    fn bare_number(self, cell: &[u8]) -> Option<f64> {
        let [decimal, other] = if self.decimal_comma { [',', '.'] } else { ['.', ','] };
        let mut buffer = [0; 64];
        let swapped = buffer.iter_mut().zip(cell).map(|(out, &byte)| {
            *out = if byte == b',' {
                b'.'
            } else if byte == b'.' {
                b','
            } else {
                byte
            }
        });
        let plain = if self.decimal_comma && cell.len() == swapped.count() { &buffer[..cell.len()] } else { cell };
        fast_float2::parse(plain).ok().or_else(|| {
            let cell =
                std::str::from_utf8(cell).ok()?.trim().replace('\u{2212}', "-").replace("D+", "e+").replace("D-", "e-");
            let (whole, fraction) = cell.split_at(cell.find(decimal).unwrap_or(cell.len()));
            let groups: Vec<&str> = whole.split([other, ' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}']).collect();
            let first = groups[0].trim_start_matches(['-', '+']);
            let is_grouped = (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && groups[1..].iter().all(|group| group.len() == 3);
            (groups.concat() + &fraction.replacen(decimal, ".", 1))
                .parse()
                .ok()
                .filter(|_| groups.len() == 1 || is_grouped)
        })
    }
}

/// Within quotes, two of them stand for one.
fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut quotes = memchr::memchr_iter(b'"', text).skip(1).step_by(2);
    quotes.find(|&at| text.get(at + 1) != Some(&b'"'))
}

/// Whether a cell is a number with a decimal point, and with a decimal comma.
fn readings(cell: &[u8]) -> [bool; 2] {
    [false, true].map(|decimal_comma| Dialect { separator: BLANKS, decimal_comma }.number(cell).is_some())
}

/// Whether a cell is a number with either decimal mark.
pub(super) fn is_number(cell: &[u8]) -> bool {
    readings(cell) != [false; 2]
}

/// The first lines that hold a number, but for comments.
pub(super) fn sample_rows(mut text: &[u8], separator: u8) -> Vec<Vec<&[u8]>> {
    let mut rows = Vec::new();
    let mut others = 0;
    while !text.is_empty() && rows.len() < SAMPLE_ROWS && others < LONGEST_TITLE {
        let mut cells = Vec::new();
        let is_comment = text.starts_with(b"# ");
        text = Dialect { separator, decimal_comma: false }.split(text, 2, &mut cells);
        match cells {
            _ if is_comment || cells.is_empty() => {}
            _ if cells.iter().any(|cell| is_number(cell)) => rows.push(cells),
            _ => others += 1,
        }
    }
    rows
}
