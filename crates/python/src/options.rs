//! A segmentation's options, from JSON.

use pyo3::exceptions::PyTypeError;
use vqseg_jobs::segment::Options;

use crate::error::{Error, Result, invalid};

/// An error names the option that is at fault.
pub fn parse(json: &str) -> Result<Options> {
    let given: serde_json::Map<String, serde_json::Value> = serde_json::from_str(json)?;
    let known = serde_json::to_value(Options::default())?;
    for (name, value) in &given {
        if known.get(name).is_none() {
            return Err(Error(PyTypeError::new_err(format!("unexpected argument '{name}'"))));
        }
        let alone = serde_json::json!({ name: value });
        serde_json::from_value::<Options>(alone).map_err(|error| invalid(format!("{name} does not fit: {error}")))?;
    }
    Ok(serde_json::from_value(given.into())?)
}
