//! What a caller can choose about training.

use std::str::FromStr;
use std::time::Duration;

use ndarray::ArrayView2;

use crate::{Error, Observer};

/// How a codebook is trained.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Method {
    /// Splitting, single-vector moves and many reallocations a round, as far as the [`Effort`] allows.
    #[default]
    Auto,
    /// The generalised Lloyd algorithm from random training vectors, until nothing improves.
    Gla,
    /// GLA, then one merge and one split a round while that helps: the 1996 paper.
    Realloc,
}

/// How much work [`Method::Auto`] spends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Effort {
    /// The quickest codebook that is fit for a search index. Its cells are of more even size.
    Draft,
    /// A good codebook at once, from a sample where the data is large.
    Fast,
    /// Reallocates until the gains are small.
    #[default]
    Normal,
    /// Goes on from `Normal` with random rounds, for a fixed amount of work or until the time limit.
    Best,
}

/// What to train. Start from [`Settings::new`] and change what you need.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// M, the number of codevectors.
    pub size: usize,
    /// How the codebook is trained. Default: [`Method::Auto`].
    pub method: Method,
    /// How much work [`Method::Auto`] spends. The other methods ignore it. Default: [`Effort::Normal`].
    pub effort: Effort,
    /// The seed of all random choices. One seed always gives one codebook. Default: 0.
    pub seed: u64,
    /// How long the search may take. The start and the exact last pass always run. Default: no limit.
    pub time_limit: Option<Duration>,
    /// A codebook of `size` rows to start from.
    pub start: Option<ArrayView2<'a, f64>>,
    /// The most steps in one run of GLA. With a limit below 10, [`Method::Auto`] does not search, and only takes steps
    /// of GLA from its start. Default: no limit.
    pub max_steps: usize,
    /// GLA stops when a step lowers the error by no more than `tolerance` × the error. Default: 0.
    pub tolerance: f64,
    /// Whether labels are wanted. Without them, [`Effort::Draft`] skips its pass over all the vectors. Default: true.
    pub labels: bool,
    /// A function that hears of progress, and can interrupt training.
    pub observer: Option<Observer<'a>>,
}

impl std::fmt::Debug for Settings<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Settings")
            .field("size", &self.size)
            .field("method", &self.method)
            .field("effort", &self.effort)
            .field("seed", &self.seed)
            .field("time_limit", &self.time_limit)
            .field("start", &self.start)
            .field("max_steps", &self.max_steps)
            .field("tolerance", &self.tolerance)
            .field("labels", &self.labels)
            .finish_non_exhaustive()
    }
}

impl Settings<'_> {
    /// The defaults for a codebook of `size` codevectors.
    pub fn new(size: usize) -> Self {
        Self {
            size,
            method: Method::default(),
            effort: Effort::default(),
            seed: 0,
            time_limit: None,
            start: None,
            max_steps: usize::MAX,
            tolerance: 0.0,
            labels: true,
            observer: None,
        }
    }

    /// Copies the settings, with an observer that need not live as long as the original does.
    pub fn observed<'b>(&'b self, observer: Observer<'b>) -> Settings<'b> {
        Settings { start: self.start.as_ref().map(|start| start.view()), observer: Some(observer), ..*self }
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "gla" => Ok(Self::Gla),
            "realloc" => Ok(Self::Realloc),
            _ => Err(Error::UnknownName { what: "method", name: name.into(), choices: "auto, gla, realloc" }),
        }
    }
}

impl FromStr for Effort {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name.to_lowercase().as_str() {
            "draft" => Ok(Self::Draft),
            "fast" => Ok(Self::Fast),
            "normal" => Ok(Self::Normal),
            "best" => Ok(Self::Best),
            _ => Err(Error::UnknownName { what: "effort", name: name.into(), choices: "draft, fast, normal, best" }),
        }
    }
}
