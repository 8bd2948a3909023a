//! What a user can say of how pictures are read.

use serde::{Deserialize, Serialize};

use crate::values::{Switch, numbers};

/// How the rasters of a scene are read, by any job. What is left open is decided from the rasters.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Pictures")]
pub struct Reading {
    /// Use these bands in this order, such as 1,3-5, counting from 1 through all the inputs.
    // With its full path, clap takes the list as one value.
    #[arg(long, value_name = "LIST", value_parser = numbers)]
    pub bands: Option<std::vec::Vec<usize>>,
    /// The value of missing pixels, in place of the one that the files declare.
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    pub nodata: Option<f64>,
    /// Whether a band that is tagged as alpha is a mask. By default it is, unless a map holds measurements in it.
    #[arg(long, switch())]
    pub alpha: Option<bool>,
    /// Use the colours of a palette instead of its indices. By default a PNG gives colours, and a TIFF indices.
    #[arg(long, alias = "colours", switch())]
    pub colors: Option<bool>,
    /// Read a TIFF's pages, or an array's first axis, as depth.
    #[arg(long, switch())]
    pub volume: Option<bool>,
}

impl Reading {
    /// Whether pages, or an array's first axis, are planes.
    pub fn is_volume(&self) -> bool {
        self.volume == Some(true)
    }

    /// These options, with those of `earlier` where these are left open.
    pub(crate) fn or(&self, earlier: &Self) -> Self {
        Self {
            bands: self.bands.clone().or_else(|| earlier.bands.clone()),
            nodata: self.nodata.or(earlier.nodata),
            alpha: self.alpha.or(earlier.alpha),
            colors: self.colors.or(earlier.colors),
            volume: self.volume.or(earlier.volume),
        }
    }
}
