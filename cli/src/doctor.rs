//! `orthant doctor`: the library's report, as text or as JSON.

use std::io::{self, Write};
use std::path::PathBuf;

use orthant::doctor::{Finding, Report, Status, examine};
use serde_json::{Value, json};

use crate::args::{Common, refuse};
use crate::failure::{Failure, Outcome};

/// Report each engine, why one is absent, and the cure
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant doctor --json")]
pub struct Doctor {}

impl Doctor {
    pub fn run(&self, common: &Common) -> Outcome<()> {
        common.refuse_flags_for_files("doctor")?;
        refuse("doctor", "--device", common.device.is_some())?;
        let report = examine();
        let text = if common.json { to_json(&report).to_string() } else { report.to_string() };
        writeln!(io::stdout(), "{text}")?;
        match report.engines.iter().find(|engine| engine.status == Status::Failing) {
            Some(engine) => Err(Failure::Refused(format!("{} fails its self-test", engine.name))),
            None => Ok(()),
        }
    }
}

fn paths(paths: &[PathBuf]) -> Value {
    paths.iter().map(|path| path.to_string_lossy()).collect()
}

fn findings(findings: &[Finding]) -> Value {
    let each = |Finding { id, problem, cure, looked_in, .. }: &Finding| json!({ "id": id, "problem": problem, "cure": cure, "looked_in": paths(looked_in) });
    findings.iter().map(each).collect()
}

fn to_json(report: &Report) -> Value {
    let engines = report.engines.iter().map(|engine| {
        json!({
            "name": engine.name,
            "status": engine.status.to_string(),
            "version": engine.version,
            "libraries": paths(&engine.libraries),
            "findings": findings(&engine.findings),
        })
    });
    let variables = (report.variables.iter())
        .map(|set| json!({ "name": set.name, "value": set.value, "effect": set.effect }));
    let mpi = report.mpi.as_ref().map(|mpi| {
        json!({
            "version": mpi.version,
            "library": mpi.library.as_ref().map(|path| path.to_string_lossy()),
            "cuda_aware": mpi.cuda_aware,
            "scalapack": mpi.scalapack.as_ref().map(|path| path.to_string_lossy()),
            "findings": findings(&mpi.findings),
        })
    });
    json!({
        "version": report.version,
        "platform": report.platform,
        "cpu": report.cpu,
        "instructions": report.instructions,
        "threads": report.threads,
        "wsl": report.wsl,
        "engines": Value::from_iter(engines),
        "mpi": mpi,
        "warnings": findings(&report.warnings),
        "variables": Value::from_iter(variables),
    })
}
