//! What a check has found.

use std::fmt::{self, Display};
use std::panic::Location;
use std::path::PathBuf;

use crate::c64;

/// The call at which the finite check or the shadow has stopped a program.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Incident {
    /// The public operation, such as `eval` or `solve`.
    pub op: &'static str,
    /// Where the program has called it. A replay has none.
    pub location: Option<&'static Location<'static>>,
    /// The engine that ran the call.
    pub engine: String,
    /// The call within the operation, such as `gemm`, `getrf` or, for element-wise work, `map`.
    pub call: &'static str,
    /// The step of a fused expression that made the value, such as `sqrt`.
    pub step: Option<String>,
    /// The entry's item in its batch.
    pub item: usize,
    /// The entry's row, in the result of the step or call, or in the residual that is too large.
    pub row: usize,
    /// The entry's column.
    pub col: usize,
    /// The entry.
    pub value: c64,
    /// What is wrong, in words.
    pub detail: String,
    /// The folder in which the call is saved.
    pub dump: Option<PathBuf>,
}

impl Display for Incident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.op)?;
        if let Some(location) = self.location {
            write!(f, " at {location}")?;
        }
        write!(f, ": {} on {}: {}", self.call, self.engine, self.detail)?;
        self.dump.iter().try_for_each(|folder| write!(f, "; saved in {}", folder.display()))
    }
}
