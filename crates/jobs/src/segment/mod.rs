//! Dividing a picture into regions.
//!
//! A job opens its inputs, makes one plan from them and its [`Options`], and runs that plan. [`run`] does it all on
//! files. For arrays, or for results in memory, make a [`Job`] and call the steps:
//!
//! ```
//! use vqseg_jobs::io::ndarray::array;
//! use vqseg_jobs::io::raster::Patch;
//! use vqseg_jobs::scene::Array;
//! use vqseg_jobs::segment::{self, AtHand, Job, Options};
//! use vqseg_jobs::{Context, Cut};
//!
//! let patch = Patch::new(array![[[[1_u8], [2], [9]]]].into_dyn())?;
//! let at_hand = AtHand { arrays: vec![Array::new("row", &patch)], ..AtHand::default() };
//! let options = Options { inputs: vec!["row".into()], cuts: vec![Cut::Count(2)], ..Options::default() };
//! let context = Context::default();
//! let job = Job::new(&options, at_hand, &context)?;
//! let mut levels = segment::cut(&job, &segment::merge(&job)?)?.levels;
//! assert_eq!(levels.remove(0).into_vec([1, 1, 3]), [1, 1, 2]);
//! # Ok::<(), vqseg_jobs::Error>(())
//! ```

mod condition;
mod each;
mod errand;
mod job;
mod notices;
mod open;
mod options;
mod outputs;
mod plan;
mod run;
mod saved;
mod steps;
mod values;

pub use self::condition::Condition;
pub use self::each::run_each;
pub use self::errand::Errand;
pub use self::job::{AtHand, Cluster, Job};
pub use self::notices::unmet_cuts;
pub use self::options::Options;
pub use self::outputs::{Cuts, LevelSummary, Summary, classes, layers, write};
pub use self::plan::{Choice, PRESETS, Preset};
pub use self::run::{Hierarchy, Labels, check_saved, to_saved};
pub use self::saved::{Origin, SavedTree};
pub use self::steps::{cut, merge, run, settings};
pub use self::values::{EdgeSource, Exclusion};
