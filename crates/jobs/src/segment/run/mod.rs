//! Step three of a job: merging, cutting and measuring, as the plan says.

mod choice;
mod classes;
mod fields;
mod hierarchy;
mod measures;
mod merging;
mod raster_file;
mod survey;

pub(super) use self::choice::best;
pub(super) use self::classes::classify;
pub use self::hierarchy::{Hierarchy, Labels};
pub(super) use self::measures::{check_names, measured_bands, named_columns};
pub use self::merging::{check_saved, to_saved};
pub(super) use self::merging::{cut, merge};
pub(super) use self::raster_file::RasterFile;
pub(super) use self::survey::{Survey, Surveyed, Wishes, admit_regions, step_to_fit, survey, take_borders};
