//! Text tables as people and spreadsheets save them.
//!
//! [`Text`] opens the file and shows its head, which [`Rows`] splits. From those rows the caller decides the table's
//! [`Form`], and [`Table`] then reads all the rows by it.

mod amounts;
mod form;
mod labelled;
mod numbers;
mod read;
mod rows;
mod text;
mod totals;

pub use self::amounts::Amount;
pub use self::form::{Form, RowShape, is_missing};
pub use self::labelled::write_labelled;
pub use self::numbers::DecimalMark;
pub use self::read::Table;
pub use self::rows::{BLANKS, Row, Rows};
pub use self::text::Text;
