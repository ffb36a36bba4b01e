//! Why a search failed.

use std::error::Error;
use std::fmt::{self, Display};
use std::path::PathBuf;

/// A library that is absent or unfit, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Missing {
    /// The library, such as `libcublas`.
    pub library: String,
    /// What is wrong, such as `libcublas not found`.
    pub problem: String,
    /// The folders that were searched, in order.
    pub looked_in: Vec<PathBuf>,
    /// What to do, such as ``install it with `pip install mkl` ``.
    pub cure: String,
    /// Whether something is installed but unfit, as opposed to nothing being there.
    pub broken: bool,
}

impl Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem)?;
        for (i, folder) in self.looked_in.iter().enumerate() {
            write!(f, "{}{}", if i == 0 { "; looked in " } else { ", " }, folder.display())?;
        }
        write!(f, "; {}; `orthant doctor` shows more", self.cure)
    }
}

impl Error for Missing {}

/// What is wrong with one installation.
#[derive(Clone, Debug)]
pub(crate) struct Flaw {
    pub library: String,
    pub problem: String,
}

impl Flaw {
    pub fn new(library: &str, problem: String) -> Self {
        Self { library: library.into(), problem }
    }
}

/// The outcome of a search, with the installations that it passed over.
pub(crate) struct Search<T> {
    pub found: Option<T>,
    pub flaws: Vec<Flaw>,
    pub looked_in: Vec<PathBuf>,
}

impl<T> Search<T> {
    /// Takes the first candidate that is whole. `None` is a place that holds nothing of the kind.
    pub fn first(
        looked_in: Vec<PathBuf>,
        candidates: impl Iterator<Item = Option<Result<T, Flaw>>>,
    ) -> Self {
        let mut flaws = Vec::new();
        let found = candidates.flatten().find_map(|each| each.map_err(|f| flaws.push(f)).ok());
        Self { found, flaws, looked_in }
    }

    /// What was found; else the first flaw, or failing that, the absence of `library`.
    pub fn or_missing(self, library: &str, cure: impl FnOnce() -> String) -> Result<T, Missing> {
        self.found.ok_or_else(|| {
            let broken = !self.flaws.is_empty();
            let absent = || Flaw::new(library, format!("{library} not found"));
            let Flaw { library, problem } = self.flaws.into_iter().next().unwrap_or_else(absent);
            Missing { library, problem, looked_in: self.looked_in, cure: cure(), broken }
        })
    }
}
