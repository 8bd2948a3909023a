//! Small SVG charts.

mod chart;
#[cfg(feature = "plot")]
mod draw;

pub use self::chart::{Chart, Marks};
#[cfg(feature = "plot")]
pub use self::draw::svg;

/// Fails, since this build cannot draw.
#[cfg(not(feature = "plot"))]
pub fn svg(_: &[Chart]) -> Result<String, crate::Cause> {
    Err(crate::Cause::NotBuilt("plot"))
}
