//! The finite check, the shadow and dumps, on sound engines and on one that spoils single entries.

mod dumps;
mod finite;
mod saboteur;
mod shadow;

use orthant::prelude::*;
use orthant::{Checks, Incident};

fn native(checks: Checks) -> Result<AnyDevice> {
    Ok(Cpu::builder().native().checks(checks).build()?.into())
}

#[track_caller]
fn made<R>(result: Result<R>) -> Incident {
    match result.err() {
        Some(Error::MadeNonFinite { incident, .. }) => *incident,
        other => panic!("the finite check has not stopped it: {other:?}"),
    }
}

#[track_caller]
fn disputed<R>(result: Result<R>) -> Incident {
    match result.err() {
        Some(Error::Disagreement { incident, .. }) => *incident,
        other => panic!("the shadow has not stopped it: {other:?}"),
    }
}
