//! Codebooks in files. One that was trained on standardised columns has each column's deviation beside it.

use std::path::Path;

use ndarray::{Array2, ArrayD, ArrayView1, Axis, Ix2, concatenate, s};
use vqseg_io::extension;
use vqseg_io::output::Outputs;
use vqseg_io::vectors::write_codebook;

use super::open::open_rows;
use super::table::{TableOptions, names_in_use};
use crate::{Context, Error, Result};

/// The ending of the name of a column that holds another's deviation.
const DEVIATION: &str = " (deviation)";

/// A codebook or a product quantiser.
pub(super) struct Stored {
    /// The codevectors, divided by the `units` if there are any.
    pub values: ArrayD<f64>,
    pub names: Option<Vec<String>>,
    /// What each column is divided by.
    pub units: Option<Vec<f64>>,
}

impl Stored {
    /// Reads any small file of numbers.
    pub fn read(path: &Path, context: &Context) -> Result<Self> {
        let mut file = open_rows(path, &TableOptions { is_plain: true, ..TableOptions::default() }, context)?;
        let names = file.form().and_then(names_in_use);
        let values = file.read_all()?.to_f64();
        let Some(all) = names.as_ref().filter(|names| names.iter().any(|name| name.ends_with(DEVIATION))) else {
            return Ok(Self { values, names, units: None });
        };
        let (names, deviations) = all.split_at(all.len() / 2);
        let table = values.into_dimensionality::<Ix2>()?;
        let units = table.slice(s![0, names.len()..]).to_vec();
        let are_paired =
            deviations.iter().map(|name| name.strip_suffix(DEVIATION)).eq(names.iter().map(|name| Some(&**name)));
        if !are_paired || units.iter().any(|&unit| unit <= 0.0) {
            let message = format!("needs its columns first, and then each one's positive{DEVIATION} in the same order");
            return Err(Error::unsuitable(message).at(path));
        }
        let values = (&table.slice(s![.., ..names.len()]) / &ArrayView1::from(&units)).into_dyn();
        Ok(Self { values, names: Some(names.to_vec()), units: Some(units) })
    }

    /// The values in the input's own units.
    pub fn unscaled(&self) -> ArrayD<f64> {
        self.units.as_ref().map_or_else(|| self.values.clone(), |units| &self.values * &ArrayView1::from(units))
    }

    /// Writes the codebook. With `single`, an `.npy` file holds float32.
    pub fn write(&self, target: &Path, outputs: &Outputs, single: bool) -> Result<()> {
        let mut values = self.unscaled();
        let mut names = self.names.clone().unwrap_or_default();
        if let Some(units) = &self.units {
            // The deviations are known by their names, so every column needs one.
            if !names.iter().any(|name| name.contains(char::is_alphabetic)) {
                names = (1..=units.len()).map(|column| format!("column {column}")).collect();
            }
            names.extend(names.clone().into_iter().map(|name| name + DEVIATION));
            let deviations = Array2::from_shape_fn((values.shape()[0], units.len()), |(_, column)| units[column]);
            values = concatenate(Axis(1), &[values.view(), deviations.view().into_dyn()])?;
        }
        Ok(outputs.write(target, |path| write_codebook(path, &extension(target), values.view(), &names, single))?)
    }

    pub fn size(&self) -> usize {
        self.values.shape()[self.values.ndim() - 2]
    }
}
