//! Reading a file that a peer has written. `scripts/peers/files.py` has the twin.

use orthant::prelude::*;

use crate::{Case, Outcome};

pub fn find(work: &str) -> Option<fn(&Case) -> Outcome> {
    (work == "read").then_some(read)
}

fn read(case: &Case) -> Outcome {
    let path = case.sizes["path"].as_str().unwrap_or_default();
    // The last row tells a matrix from its transpose.
    let check = |a: Matrix<f64>| Ok(a.mean()? + a.row(a.nrows() - 1).mean()?);
    case.time(|| orthant::io::read(path), check)
}
