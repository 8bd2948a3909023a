//! What a user can say of a text table.

use std::ops::RangeInclusive;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use vqseg_io::table::{BLANKS, DecimalMark};

use crate::values::range;

/// Each separator with its name.
pub(super) const SEPARATORS: [(&str, u8); 5] =
    [("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("bar", b'|'), ("blank", BLANKS)];

/// How to read a text table. What is left open is decided from its first rows.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Tables")]
pub struct TableOptions {
    /// Use these columns, by name or by number from 1, such as x,y or 2-9.
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub columns: Option<Vec<String>>,
    /// The mark between cells.
    #[arg(long, value_name = "MARK", ignore_case = true, value_parser = separators())]
    pub separator: Option<u8>,
    /// The decimal mark of all columns.
    #[arg(long, value_name = "MARK", value_parser = decimal_marks())]
    pub decimal: Option<DecimalMark>,
    /// Whether a first row that holds numbers, such as years, is the header.
    #[arg(long, value_name = "ANSWER", value_parser = PossibleValuesParser::new(["yes", "no"]).map(|answer| answer == "yes"))]
    pub header: Option<bool>,
    /// Leave out these lines, such as 2,40-42, counting from 1.
    #[arg(long, value_name = "LINES", value_delimiter = ',', value_parser = range)]
    pub skip: Vec<RangeInclusive<usize>>,
    /// Leave out the rows that have empty cells. They keep their place in the outputs, with no cluster.
    #[arg(long)]
    pub drop_missing: bool,
    /// A row that is the sum of others is a vector too.
    #[arg(long)]
    pub no_totals: bool,
    /// The names of a codebook's columns. If the header has them, those columns are read, in that order.
    #[arg(skip)]
    pub matching: Option<Vec<String>>,
    /// For codebooks and weights: every number counts, and none is doubted.
    #[arg(skip)]
    pub is_plain: bool,
}

fn separators() -> impl TypedValueParser<Value = u8> {
    PossibleValuesParser::new(SEPARATORS.map(|(name, _)| name)).map(|given| {
        let named = SEPARATORS.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
        named.expect("the parser takes only these names").1
    })
}

fn decimal_marks() -> impl TypedValueParser<Value = DecimalMark> {
    PossibleValuesParser::new(["point", "comma"])
        .map(|name| if name == "comma" { DecimalMark::Comma } else { DecimalMark::Point })
}
