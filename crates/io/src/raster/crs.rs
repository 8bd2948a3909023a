//! Coordinate reference systems.

use std::fmt;

/// A coordinate reference system.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Crs {
    /// The file names none.
    #[default]
    None,
    /// By its EPSG code.
    Epsg(u16),
    /// By its definition in well-known text.
    Wkt(String),
    /// The file has one, but it cannot be put into text.
    Unknown,
}

impl Crs {
    /// False only where two systems are known to differ.
    pub(super) fn may_equal(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Epsg(a), Self::Epsg(b)) => a == b,
            // Names vary from one program to the next, so only the projection is compared.
            (Self::Wkt(a), Self::Wkt(b)) => {
                a.split_once("PROJECTION").map(|parts| parts.1) == b.split_once("PROJECTION").map(|parts| parts.1)
            }
            _ => true,
        }
    }
}

impl fmt::Display for Crs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => write!(out, "no CRS"),
            Self::Epsg(code) => write!(out, "EPSG:{code}"),
            Self::Wkt(_) | Self::Unknown => write!(out, "a CRS without an EPSG code"),
        }
    }
}
