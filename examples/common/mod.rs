//! The command line that the examples share: `[--device NAME] [FILE]`.

use std::path::PathBuf;
use std::process::ExitCode;

use orthant::prelude::*;

/// Runs `example` on the chosen device, and on the file if it `reads_files` and one is given.
pub fn run(
    reads_files: bool,
    example: impl FnOnce(&AnyDevice, Option<PathBuf>) -> Result<()>,
) -> ExitCode {
    let Some((device, file)) = arguments().filter(|(_, file)| reads_files || file.is_none()) else {
        let file = if reads_files { " [FILE]" } else { "" };
        eprintln!("arguments: [--device cpu|native|mkl|cuda|cuda:N|best]{file}");
        return ExitCode::from(2);
    };
    let outcome = device.parse().and_then(|device: AnyDevice| {
        println!("on {}", device.info());
        example(&device, file)
    });
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| 0.into())
}

fn arguments() -> Option<(String, Option<PathBuf>)> {
    let (mut device, mut file) = ("cpu".to_string(), None);
    let mut arguments = std::env::args_os().skip(1);
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        if text == "--device" {
            device = arguments.next()?.into_string().ok()?;
        } else if let Some(name) = text.strip_prefix("--device=") {
            device = name.into();
        } else if text.starts_with('-') || file.replace(argument.into()).is_some() {
            return None;
        }
    }
    Some((device, file))
}
