//! `orthant replay`: a saved call, on any engine.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use crate::args::Common;
use crate::failure::{Failure, Outcome};

const HELP: &str = "\
The exit status is 0 if the call passes on this device, and 1 if it fails again.

Example:
  ORTHANT_CHECK=finite ORTHANT_DUMP=dumps ./my-program
  orthant replay dumps/map-1 --device native";

/// Run a call again that ORTHANT_DUMP has saved
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Replay {
    /// The dump's folder
    dump: PathBuf,
}

impl Replay {
    pub fn run(&self, common: &Common) -> Outcome<()> {
        common.refuse_flags_for_files("replay")?;
        let replay = orthant::replay(&self.dump, &common.open_device()?)?;
        let failure = replay.failure.as_ref().map(ToString::to_string);
        let text = if common.json {
            let fields = json!({
                "call": replay.call,
                "saved_engine": replay.saved_engine,
                "saved_error": replay.saved_error,
                "engine": replay.engine.name,
                "version": replay.engine.version,
                "shadow": replay.shadow,
                "failure": failure,
                "difference": replay.difference,
            });
            fields.to_string()
        } else {
            replay.to_string()
        };
        writeln!(io::stdout(), "{text}")?;
        failure.map_or(Ok(()), |message| Err(Failure::Refused(message)))
    }
}
