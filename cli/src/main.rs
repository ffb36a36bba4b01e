//! The `orthant` command.

mod args;
mod bench;
mod commands;
mod doctor;
mod failure;
mod job;
mod json;
mod measure;
mod plot;
mod profile;
mod replay;
mod report;
mod spinner;
mod values;

use std::io::{self, Write};
use std::process::ExitCode;

use args::{Args, Command};
use clap::{CommandFactory, Parser};
use failure::Outcome;

fn main() -> ExitCode {
    dispatch(Args::parse()).map_or_else(failure::Failure::exit, |()| ExitCode::SUCCESS)
}

fn dispatch(Args { command, common }: Args) -> Outcome<()> {
    match command {
        Command::Solve(task) => job::run(&task, &common),
        Command::Lstsq(task) => job::run(&task, &common),
        Command::Eigh(task) => job::run(&task, &common),
        Command::Eig(task) => job::run(&task, &common),
        Command::Svd(task) => job::run(&task, &common),
        Command::Inv(task) => job::run(&task, &common),
        Command::Det(task) => job::run(&task, &common),
        Command::Pinv(task) => job::run(&task, &common),
        Command::Expm(task) => job::run(&task, &common),
        Command::Matmul(task) => job::run(&task, &common),
        Command::Convert(convert) => convert.run(&common),
        Command::Info(info) => info.run(&common),
        Command::Doctor(doctor) => doctor.run(&common),
        Command::Bench(bench) => bench.run(&common),
        Command::Replay(replay) => replay.run(&common),
        Command::Completions { shell } => {
            common.refuse_flags_for_files("completions")?;
            args::refuse("completions", "--device", common.device.is_some())?;
            args::refuse("completions", "--json", common.json)?;
            // The generator panics if its writer fails, as a closed pipe does.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "orthant", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
