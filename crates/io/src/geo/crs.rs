//! Coordinate reference systems.

use std::fmt;

use super::wkt::{Meaning, Node, registered, registered_in_any_version};

/// A coordinate reference system.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Crs {
    /// The file names no system.
    #[default]
    None,
    /// A system that is known by its EPSG code.
    Epsg(u16),
    /// A system that is known by its definition in well-known text.
    Wkt(String),
    /// The file has a system that cannot be put into text. The string says why.
    Unknown(String),
}

impl Crs {
    /// Reads a system from well-known text, or from a name such as `EPSG:32633`.
    pub fn from_text(text: &str) -> Self {
        let text = text.trim();
        if let Some(code) = text.to_uppercase().strip_prefix("EPSG:").and_then(|code| code.parse().ok()) {
            return Self::Epsg(code);
        }
        let Some(mut node) = Node::parse(text) else {
            return Self::Unknown("its definition is not well-known text".into());
        };
        // An edited definition often keeps the code that it started from, and readers would follow the code, so it is
        // removed.
        let registry = node.code().and_then(|code| Some((code, Meaning::of(&registered(code)?)?)));
        match registry.zip(Meaning::of(&node)) {
            Some(((code, registered), own)) if own.agrees(&registered) => Self::Epsg(code),
            Some(_) => {
                node.children.retain(|child| !child.is("AUTHORITY"));
                Self::Wkt(node.to_string())
            }
            None => Self::Wkt(text.into()),
        }
    }

    /// The system's definition in well-known text, if there is one.
    pub fn definition(&self) -> Option<String> {
        self.node().map(|node| node.to_string())
    }

    /// Whether the system's coordinates are longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        self.node().is_some_and(|node| {
            let is_projected = node.find("PROJCS").or(node.find("PROJCRS")).is_some();
            let has_geographic = node.find("GEOGCS").or(node.find("GEOGCRS")).is_some();
            has_geographic && !is_projected
        })
    }

    pub(super) fn node(&self) -> Option<Node> {
        match self {
            Self::Epsg(code) => registered_in_any_version(*code),
            Self::Wkt(text) => Node::parse(text),
            Self::None | Self::Unknown(_) => None,
        }
    }

    /// Whether coordinates in one system can be taken for the other's. Data that names no system may be in any.
    pub(crate) fn may_be(&self, other: &Self) -> bool {
        [self, other].contains(&&Self::None) || self.is_same_as(other)
    }

    /// Whether two systems are known to be the same.
    fn is_same_as(&self, other: &Self) -> bool {
        let meaning = |crs: &Self| Meaning::of(&crs.node()?);
        match (self, other) {
            (Self::Unknown(_), _) | (_, Self::Unknown(_)) => false,
            (Self::Epsg(a), Self::Epsg(b)) => a == b,
            _ => self == other || meaning(self).zip(meaning(other)).is_some_and(|(a, b)| a.agrees(&b)),
        }
    }
}

impl fmt::Display for Crs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => write!(out, "no CRS"),
            Self::Epsg(code) => write!(out, "EPSG:{code}"),
            Self::Wkt(_) | Self::Unknown(_) => write!(out, "a CRS without an EPSG code"),
        }
    }
}
