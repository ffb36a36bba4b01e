//! Why a run ends early, and its exit status.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use orthant::Error;

pub type Outcome<T> = Result<T, Failure>;

/// The options that the library's messages name, each of which is a flag here.
const OPTIONS: [&str; 11] = [
    "array",
    "cutoff",
    "decimal",
    "delimiter",
    "header",
    "ignore_column",
    "max_bytes",
    "max_expansion",
    "max_line",
    "skip_footer",
    "skip_rows",
];

pub enum Failure {
    /// The input is refused, or the engine is missing.
    Refused(String),
    /// The call itself is wrong.
    Usage(String),
    /// Nobody reads the output any more.
    ClosedPipe,
}

impl Failure {
    pub fn exit(self) -> ExitCode {
        let (message, status) = match self {
            Self::Refused(message) => (message, 1),
            Self::Usage(message) => (message, 2),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        };
        // If this fails too, the status is all that is left.
        let _ = writeln!(io::stderr(), "error: {message}");
        ExitCode::from(status)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let flagged = OPTIONS.iter().fold(error.to_string(), |message, option| {
            message.replace(&format!("`{option}`"), &format!("--{}", option.replace('_', "-")))
        });
        match error {
            Error::Io { kind: ErrorKind::BrokenPipe, .. } => Self::ClosedPipe,
            Error::InvalidArgument { op: "column" | "write", detail, .. } => {
                Self::Refused(detail.into())
            }
            Error::InvalidArgument { .. } => Self::Usage(flagged),
            Error::NotHermitian { .. } => {
                Self::Refused(flagged.replace("`hermitian(uplo)`", "--triangle"))
            }
            _ => Self::Refused(flagged),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Refused(format!("standard output: {error}")),
        }
    }
}
