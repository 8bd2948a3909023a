//! How a table spells its numbers.

use super::Amount;

/// The longest cell whose marks are swapped without allocating. No usual number is longer.
const LONGEST_NUMBER: usize = 64;

/// The mark before a number's decimals. The other one may mark its thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// As in 1,234.5.
    Point,
    /// As in 1.234,5.
    Comma,
}

impl DecimalMark {
    /// The value of a number, an amount or a percentage.
    pub fn number(self, cell: &[u8]) -> Option<f64> {
        self.bare_number(cell).or_else(|| {
            let amount = Amount::of(cell)?;
            Some(amount.value(self.bare_number(amount.digits)?))
        })
    }

    fn bare_number(self, cell: &[u8]) -> Option<f64> {
        self.plain_number(cell).or_else(|| self.typeset_number(cell))
    }

    /// A number as programs write it, but for its decimal mark.
    fn plain_number(self, cell: &[u8]) -> Option<f64> {
        if self == Self::Point {
            return fast_float2::parse(cell).ok();
        }
        let mut buffer = [0; LONGEST_NUMBER];
        let swapped = buffer.get_mut(..cell.len())?;
        for (out, &byte) in swapped.iter_mut().zip(cell) {
            *out = match byte {
                b',' => b'.',
                b'.' => b',',
                other => other,
            };
        }
        fast_float2::parse(swapped).ok()
    }

    /// A number with marks between thousands, a typographic minus, or Fortran's exponent.
    fn typeset_number(self, cell: &[u8]) -> Option<f64> {
        let [decimal, thousands] = if self == Self::Comma { [',', '.'] } else { ['.', ','] };
        let cell = std::str::from_utf8(cell).ok()?.trim();
        let cell = cell.replace('\u{2212}', "-").replace("D+", "e+").replace("D-", "e-");
        let (whole, fraction) = cell.split_at(cell.find(decimal).unwrap_or(cell.len()));
        let groups: Vec<&str> = whole.split([thousands, ' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}']).collect();
        let first = groups[0].trim_start_matches(['-', '+']);
        let starts_well = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if groups.len() > 1 && !(starts_well && groups[1..].iter().all(|group| group.len() == 3)) {
            return None;
        }
        (groups.concat() + &fraction.replacen(decimal, ".", 1)).parse().ok()
    }
}
