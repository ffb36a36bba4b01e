//! Makes what one rank finds the outcome for all.

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, ErrorKind};
use std::path::Path;

use orthant_core::{Error, Result, fail};

use super::Group;

/// The kinds that keep their name between ranks. Any other becomes the first.
const KINDS: [ErrorKind; 12] = [
    ErrorKind::Other,
    ErrorKind::NotFound,
    ErrorKind::PermissionDenied,
    ErrorKind::IsADirectory,
    ErrorKind::NotADirectory,
    ErrorKind::ReadOnlyFilesystem,
    ErrorKind::StorageFull,
    ErrorKind::QuotaExceeded,
    ErrorKind::FileTooLarge,
    ErrorKind::StaleNetworkFileHandle,
    ErrorKind::InvalidFilename,
    ErrorKind::TimedOut,
];

fn hash(text: &str) -> i64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    hasher.finish() as i64
}

impl Group {
    /// Each rank's own value, or for all the error of the first rank that has one.
    pub(crate) fn agree<R>(self, op: &'static str, outcome: Result<R>) -> Result<R> {
        match self.least(outcome.is_err().then_some(self.rank)) {
            Some(first) => Err(self.error_of(first, op, outcome.err())),
            None => outcome,
        }
    }

    /// The sender too rebuilds its error, so that all are equal.
    fn error_of(self, from: usize, op: &'static str, error: Option<Error>) -> Error {
        let nowhere = Path::new("");
        let (variant, number, path, text) = match &error {
            Some(Error::Io { path, kind, detail, .. }) => {
                let kind = KINDS.iter().position(|known| known == kind);
                ("io", kind.unwrap_or(0), &**path, detail.to_string())
            }
            Some(Error::Format { path, detail, .. }) => ("format", 0, &**path, detail.to_string()),
            Some(Error::OutOfMemory { requested, .. }) => {
                ("memory", *requested, nowhere, "".into())
            }
            Some(Error::TooLarge { detail, .. }) => ("large", 0, nowhere, detail.to_string()),
            Some(Error::InvalidArgument { detail, .. }) => {
                ("invalid", 0, nowhere, detail.to_string())
            }
            Some(Error::Unavailable { detail, .. }) => {
                ("unavailable", 0, nowhere, detail.to_string())
            }
            other => ("", 0, nowhere, other.as_ref().map(Error::to_string).unwrap_or_default()),
        };
        let [variant, number, path, mut text] =
            [variant, &number.to_string(), &path.to_string_lossy(), &text]
                .map(|field| self.share_text(from, field));
        let (number, path) = (number.parse().unwrap_or(0), Path::new(&path));
        // Where rank 0 has got through, the cause lies with one rank, and its number helps.
        if from != 0 {
            text = format!("on rank {from}: {text}");
        }
        match &*variant {
            "io" => fail::io(path, &io::Error::new(KINDS[number], text)),
            "format" => fail::format(path, None, text),
            "memory" => fail::out_of_memory(format!("rank {from}"), number, None),
            "large" => fail::too_large(op, text),
            "invalid" => fail::invalid_argument(op, text),
            "unavailable" => fail::unavailable(op, text),
            _ => fail::vendor("the cluster", op, text),
        }
    }

    /// Checks that all ranks are about to do the same. `deed` follows the words "rank 0".
    pub(crate) fn require_same(self, op: &'static str, deed: &str) -> Result<()> {
        let mut hashes = [hash(deed), !hash(deed), hash(op), !hash(op)];
        self.max(&mut hashes);
        if hashes[0] == !hashes[1] {
            return Ok(());
        }
        let first = self.share_text(0, deed);
        let other = self.least((deed != first).then_some(self.rank)).unwrap_or(0);
        let second = self.share_text(other, deed);
        Err(fail::rank_mismatch(
            if hashes[2] == !hashes[3] { op } else { "cluster" },
            format!("the ranks disagree: rank 0 {first}, but rank {other} {second}"),
        ))
    }
}
