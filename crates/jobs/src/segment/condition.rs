//! A condition on an attribute, such as `hectares>=0.5`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::values::finite;

/// What a region must pass to be kept. It is made by [`parse`](str::parse).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    /// The attribute, in any letter case.
    pub(super) name: String,
    /// The comparison, as its place in [`COMPARISONS`].
    comparison: usize,
    limit: f64,
}

type Comparison = (&'static str, fn(&f64, &f64) -> bool);

/// A sign comes before any that it begins with.
const COMPARISONS: [Comparison; 6] =
    [("<=", f64::le), (">=", f64::ge), ("==", f64::eq), ("<", f64::lt), (">", f64::gt), ("=", f64::eq)];

impl Condition {
    /// Whether a value passes. A missing one never does.
    pub(super) fn holds(&self, value: f64) -> bool {
        COMPARISONS[self.comparison].1(&value, &self.limit)
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = || {
            let (name, rest) = text.split_at(text.find(['<', '>', '='])?);
            let comparison = COMPARISONS.iter().position(|(sign, _)| rest.starts_with(sign))?;
            let limit = finite(rest[COMPARISONS[comparison].0.len()..].trim()).ok()?;
            let name = name.trim();
            let is_name = !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            is_name.then(|| Self { name: name.into(), comparison, limit })
        };
        parsed().ok_or_else(|| "must be an attribute, one of < <= = >= >, and a number, such as 'hectares>=0.5'".into())
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}{}", self.name, COMPARISONS[self.comparison].0, self.limit)
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.to_string()
    }
}
