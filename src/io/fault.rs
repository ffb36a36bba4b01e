//! What a parser has to say, before the file's name and line are put to it.

use std::io;
use std::path::Path;

use orthant_core::{Error, fail};

use super::lines;

pub(super) type Parsed<T> = Result<T, Fault>;

pub(super) enum Fault {
    /// `at` counts bytes of the text.
    Bad {
        at: Option<usize>,
        detail: String,
    },
    /// For a fault in a text that was not kept.
    Line {
        line: usize,
        detail: String,
    },
    Io(io::Error),
    Other(Error),
}

impl Fault {
    #[cold]
    pub(super) fn new(detail: impl Into<String>) -> Self {
        Self::Bad { at: None, detail: detail.into() }
    }

    #[cold]
    pub(super) fn at(at: usize, detail: impl Into<String>) -> Self {
        Self::Bad { at: Some(at), detail: detail.into() }
    }

    /// The same fault, at a place in the text.
    #[cold]
    pub(super) fn placed(self, at: usize) -> Self {
        match self {
            Self::Bad { detail, .. } => Self::at(at, detail),
            other => other,
        }
    }

    /// The error for the file at `path`, whose text this is.
    pub(super) fn locate(self, path: &Path, text: &[u8]) -> Error {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof, Unsupported};
        let path = if path == Path::new("-") { Path::new("standard input") } else { path };
        match self {
            Self::Bad { at, detail } => {
                fail::format(path, at.map(|at| lines::number(text, at)), detail)
            }
            Self::Line { line, detail } => fail::format(path, Some(line), detail),
            Self::Io(error) if error.raw_os_error().is_none() && error.kind() == Unsupported => {
                fail::format(path, None, format!("the archive cannot be read: {error}"))
            }
            // These come from a decompressor or a short read, and not from the system.
            Self::Io(error)
                if error.raw_os_error().is_none()
                    && matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) =>
            {
                fail::format(path, None, format!("the file is cut short or damaged: {error}"))
            }
            Self::Io(error) => fail::io(path, &error),
            Self::Other(error @ (Error::OutOfMemory { .. } | Error::TooLarge { .. })) => {
                fail::format(path, None, format!("the array does not fit in memory: {error}"))
            }
            Self::Other(error) => error,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// A file's text in a message: short, and with no control character to reach a terminal.
pub(super) fn quoted(text: &[u8]) -> String {
    const LONGEST: usize = 40;
    let text = lines::decode(text);
    let shown: String = text.chars().take(LONGEST).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "…" } else { "" })
}

/// The first few of `names`, for a message.
pub(super) fn listed(names: &[String]) -> String {
    const MOST: usize = 20;
    let shown: Vec<_> = names.iter().take(MOST).map(|name| quoted(name.as_bytes())).collect();
    shown.join(", ") + if names.len() > MOST { ", …" } else { "" }
}
