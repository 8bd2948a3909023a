//! How a text table separates its cells and spells its numbers.

use crate::Cause;

/// Runs of blanks, as a separator.
const BLANKS: u8 = b' ';

type Visitor<'a, E> = dyn FnMut(usize, &[&[u8]]) -> Result<(), E> + 'a;

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    separator: u8,
    pub decimal_comma: bool,
}

impl Dialect {
    /// The separator under which the most of the text is numbers, and the decimal mark that those numbers show.
    pub fn of(sample: &[u8], decimal_comma: Option<bool>) -> Result<Self, Cause> {
        let numeric_share = |separator: u8| {
            let (mut numbers, mut cells, mut split_rows, mut rows) = (0, 0, 0, 0);
            let _ = Self { separator, decimal_comma: false }.for_each_row(sample, |_, row| {
                let is_number = |cell: &&&[u8]| {
                    [false, true].iter().any(|&decimal_comma| Self { separator, decimal_comma }.number(cell).is_some())
                };
                let found = row.iter().filter(is_number).count();
                (numbers, cells) = (numbers + found, cells + row.iter().filter(|cell| !cell.is_empty()).count());
                (rows, split_rows) =
                    (rows + usize::from(found > 0), split_rows + usize::from(found > 0 && row.len() > 1));
                if rows < 200 { Ok(()) } else { Err(()) }
            });
            let splits = 2 * split_rows >= rows && rows > 0;
            if splits { numbers as f64 / cells as f64 } else { -1.0 }
        };
        let candidates = [BLANKS, b',', b'|', b';', b'\t']
            .into_iter()
            .filter(|&separator| separator != b',' || decimal_comma != Some(true));
        let best = candidates.map(|separator| (numeric_share(separator), separator)).max_by(|a, b| a.0.total_cmp(&b.0));
        // With one column, any separator that does not occur will do.
        let separator = best.filter(|best| best.0 > 0.0).map_or(b';', |best| best.1);
        let decimal_comma = decimal_comma.map_or_else(|| shows_decimal_comma(sample, separator), Ok)?;
        Ok(Self { separator, decimal_comma })
    }

    pub fn splits_at_commas(self) -> bool {
        self.separator == b','
    }

    /// Calls `visit` with the byte offset and the trimmed cells of each row that is neither empty nor a comment.
    pub fn for_each_row<E>(
        self,
        text: &[u8],
        mut visit: impl FnMut(usize, &[&[u8]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let visit_cells = |offset: usize, cells: &mut Vec<&[u8]>, visit: &mut Visitor<E>| {
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            let is_comment = |first: &[u8]| first == b"#" || first.starts_with(b"# ") || first.starts_with(b"##");
            if cells.first().is_none_or(|first| {
                is_comment(first) && cells.iter().all(|cell| self.number(cell).is_none() || self.separator == BLANKS)
            }) {
                return Ok(());
            }
            visit(offset, cells)
        };
        if self.separator == BLANKS || !text.contains(&b'"') {
            let mut cells = Vec::new();
            for line in text.split(|byte| matches!(byte, b'\n' | b'\r')) {
                cells.clear();
                if self.separator == BLANKS {
                    cells.extend(line.split(u8::is_ascii_whitespace).filter(|cell| !cell.is_empty()));
                } else {
                    cells.extend(line.split(|&byte| byte == self.separator).map(<[u8]>::trim_ascii));
                }
                visit_cells(line.as_ptr() as usize - text.as_ptr() as usize, &mut cells, &mut visit)?;
            }
            return Ok(());
        }
        let mut reader =
            csv::ReaderBuilder::new().delimiter(self.separator).has_headers(false).flexible(true).from_reader(text);
        let mut record = csv::ByteRecord::new();
        while let Ok(true) = reader.read_byte_record(&mut record) {
            let start = record.position().map_or(0, |position| position.byte() as usize);
            let offset = start + text[start..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            if record.len() == 1 && record[0].is_empty() {
                // A lone "" is how one column spells a missing value.
                visit(offset, &[b""])?;
            } else {
                visit_cells(offset, &mut record.iter().map(<[u8]>::trim_ascii).collect(), &mut visit)?;
            }
        }
        Ok(())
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

    #[inline]
    pub fn number(self, cell: &[u8]) -> Option<f64> {
        let plain = if self.decimal_comma { plain_with_decimal_comma(cell) } else { fast_float2::parse(cell).ok() };
        plain.or_else(|| self.spelled_number(std::str::from_utf8(cell).ok()?))
    }

    /// A number with a decimal comma, marks between thousands, a typographic minus, or quotes around it.
    fn spelled_number(self, cell: &str) -> Option<f64> {
        let (decimal, other) = if self.decimal_comma { (',', '.') } else { ('.', ',') };
        let cell = cell.trim().trim_matches('"').trim();
        let (sign, digits) = cell.strip_prefix(['-', '\u{2212}']).map_or((1.0, cell), |digits| (-1.0, digits));
        let (whole, fraction) = digits.split_once(decimal).unwrap_or((digits, ""));
        let mut groups = whole.split([other, ' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}']);
        let first = groups.next()?;
        let is_grouped = first.len() < whole.len();
        if is_grouped
            && !((1..=3).contains(&first.len())
                && !first.starts_with('0')
                && groups.clone().all(|group| group.len() == 3))
        {
            return None;
        }
        let mut plain = String::with_capacity(digits.len());
        plain.extend(
            [first].into_iter().chain(groups).chain((whole.len() < digits.len()).then_some(".")).chain([fraction]),
        );
        fast_float2::parse::<f64, _>(plain).ok().map(|value| sign * value)
    }
}

/// Reads a short number without allocating. Points become commas, so that marks between thousands do not parse.
#[inline]
fn plain_with_decimal_comma(cell: &[u8]) -> Option<f64> {
    let mut buffer = [0; 32];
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

/// Numbers such as 1,5 and 1.5 show the decimal mark. One such as 1,234 does not.
fn shows_decimal_comma(sample: &[u8], separator: u8) -> Result<bool, Cause> {
    let [point, comma] = [false, true].map(|decimal_comma| Dialect { separator, decimal_comma });
    if separator == b',' && !sample.contains(&b'"') {
        return Ok(false);
    }
    let (mut for_point, mut for_comma, mut doubtful) = (0, 0, None);
    point.for_each_row(sample, |_, row| {
        for cell in row.iter().filter(|cell| cell.contains(&b',') || cell.contains(&b'.')) {
            match (point.number(cell), comma.number(cell)) {
                (Some(_), None) => for_point += 1,
                (None, Some(_)) => for_comma += 1,
                (Some(_), Some(_)) if cell.contains(&b',') => {
                    doubtful = Some(String::from_utf8_lossy(cell).into_owned())
                }
                _ => {}
            }
        }
        Ok::<(), Cause>(())
    })?;
    match doubtful {
        Some(cell) if for_point + for_comma == 0 => Err(Cause::Ambiguous(format!(
            "the comma in '{cell}' could mark decimals or thousands; pass --decimal comma or --decimal point"
        ))),
        _ => Ok(for_comma > for_point),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_reads_what_the_general_one_does() {
        let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
        for separator in [b',', BLANKS, b'\t'].into_iter().cycle().take(20_000) {
            let dialect = Dialect { separator, decimal_comma: false };
            let mut text = format!("1.5{0}-2e3\n70{0}.4\r\n5{0}6", char::from(separator)).into_bytes();
            let (at, byte) = (rng.usize(..text.len()), rng.choice(*b"09.,; \t\r\n\"#-e").unwrap());
            text.insert(at, byte);
            let (mut fast, mut general) = (Vec::new(), Vec::new());
            if dialect.read_plain(&text, 2, &mut fast) {
                let read = dialect.for_each_row(&text, |_, cells| {
                    general.extend(cells.iter().map(|cell| dialect.number(cell).unwrap()));
                    if cells.len() == 2 { Ok(()) } else { Err(()) }
                });
                assert_eq!((read, fast), (Ok(()), general));
                accepted += 1;
            }
        }
        assert!(accepted > 1000);
    }
}
