//! Amounts and percentages, as spreadsheets show them.

/// The signs of currencies and of per cent. Longer signs come before their parts.
const SIGNS: [&[u8]; 19] = [
    b"US$",
    b"R$",
    b"$",
    "€".as_bytes(),
    "£".as_bytes(),
    "¥".as_bytes(),
    "₹".as_bytes(),
    "₩".as_bytes(),
    "₽".as_bytes(),
    "zł".as_bytes(),
    "Kč".as_bytes(),
    b"USD",
    b"EUR",
    b"GBP",
    b"CHF",
    b"JPY",
    b"kr.",
    b"kr",
    b"%",
];
/// The spaces that may stand beside a sign.
const SPACES: [&[u8]; 3] = [b" ", "\u{a0}".as_bytes(), "\u{202f}".as_bytes()];

/// A cell such as `-$1,200.50`, `(12 €)` or `7%`.
#[derive(Debug, Clone, Copy)]
pub struct Amount<'a> {
    pub(super) digits: &'a [u8],
    /// The currency or per cent sign. It is empty for a bare number in brackets.
    pub sign: &'static [u8],
    is_negative: bool,
}

impl<'a> Amount<'a> {
    /// The parts of a cell, if it has a sign or brackets around one number.
    pub fn of(cell: &'a [u8]) -> Option<Self> {
        let (was_negative, cell) = unsigned(cell);
        let beside = |sign: &&'static [u8]| Some((*sign, cell.strip_prefix(*sign).or(cell.strip_suffix(*sign))?));
        let (sign, rest) = SIGNS.iter().find_map(beside).or(was_negative.then_some((&[], cell)))?;
        let rest = SPACES
            .iter()
            .fold(rest, |rest, space| rest.strip_prefix(*space).or(rest.strip_suffix(*space)).unwrap_or(rest));
        let (is_negative, digits) = unsigned(rest.trim_ascii());
        if is_negative && digits.is_empty() && !sign.is_empty() {
            // An accountant's zero.
            return Some(Self { digits: b"0", sign, is_negative: false });
        }
        let is_single = !(was_negative && is_negative) && digits.last().is_some_and(u8::is_ascii_digit);
        is_single.then_some(Self { digits, sign, is_negative: was_negative || is_negative })
    }

    /// Whether the currency is the euro.
    pub fn is_in_euros(&self) -> bool {
        ["€".as_bytes(), b"EUR"].contains(&self.sign)
    }

    /// The amount's value, given the number that its digits spell.
    pub(super) fn value(&self, number: f64) -> f64 {
        let size = if self.sign == b"%" { number / 100.0 } else { number };
        if self.is_negative { -size } else { size }
    }
}

/// Whether a cell has a minus or an accountant's brackets, and the rest of it.
fn unsigned(cell: &[u8]) -> (bool, &[u8]) {
    match cell {
        [b'(', rest @ .., b')'] | [b'-', rest @ ..] => (true, rest),
        _ => (false, cell),
    }
}
