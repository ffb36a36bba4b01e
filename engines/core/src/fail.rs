//! Constructors for [`Error`], whose variants only this crate can build.

use std::io;
use std::panic::Location;
use std::path::Path;

use crate::{Error, Incident, c64};

fn text(words: impl Into<String>) -> Box<str> {
    words.into().into_boxed_str()
}

/// An [`Error::Shape`].
#[cold]
pub fn shape(op: &'static str, detail: impl Into<String>) -> Error {
    Error::Shape { op, detail: text(detail) }
}

/// An [`Error::RankMismatch`].
#[cold]
pub fn rank_mismatch(op: &'static str, detail: impl Into<String>) -> Error {
    Error::RankMismatch { op, detail: text(detail) }
}

/// An [`Error::InvalidArgument`].
#[cold]
pub fn invalid_argument(op: &'static str, detail: impl Into<String>) -> Error {
    Error::InvalidArgument { op, detail: text(detail) }
}

/// An [`Error::OutOfRange`].
#[cold]
pub fn out_of_range(op: &'static str, index: usize, len: usize) -> Error {
    Error::OutOfRange { op, index, len }
}

/// An [`Error::DeviceMismatch`].
#[cold]
pub fn device_mismatch(op: &'static str, left: &str, right: &str) -> Error {
    Error::DeviceMismatch { op, left: left.into(), right: right.into() }
}

/// An [`Error::NonFinite`].
#[cold]
pub fn non_finite(
    op: &'static str,
    argument: &'static str,
    row: usize,
    col: usize,
    value: c64,
) -> Error {
    Error::NonFinite { op, argument, row, col, value }
}

/// An [`Error::Overflow`].
#[cold]
pub fn overflow(op: &'static str) -> Error {
    Error::Overflow { op }
}

/// An [`Error::MadeNonFinite`].
#[cold]
pub fn made_non_finite(incident: Incident) -> Error {
    Error::MadeNonFinite { incident: incident.into() }
}

/// An [`Error::Disagreement`].
#[cold]
pub fn disagreement(incident: Incident) -> Error {
    Error::Disagreement { incident: incident.into() }
}

/// An [`Error::Singular`].
#[cold]
pub fn singular(op: &'static str, index: usize) -> Error {
    Error::Singular { op, index }
}

/// An [`Error::IllConditioned`].
#[cold]
pub fn ill_conditioned(op: &'static str, rcond: f64) -> Error {
    Error::IllConditioned { op, rcond }
}

/// An [`Error::NotPositiveDefinite`] of the argument `a`.
#[cold]
pub fn not_positive_definite(op: &'static str, index: usize) -> Error {
    Error::NotPositiveDefinite { op, argument: "a", index }
}

/// An [`Error::NotPositiveDefinite`] of the `b` in `A·x = λ·B·x`.
#[cold]
pub fn b_not_positive_definite(op: &'static str, index: usize) -> Error {
    Error::NotPositiveDefinite { op, argument: "b", index }
}

/// An [`Error::NotHermitian`].
#[cold]
pub fn not_hermitian(op: &'static str, argument: &'static str, row: usize, col: usize) -> Error {
    Error::NotHermitian { op, argument, row, col }
}

/// An [`Error::NoConvergence`].
#[cold]
pub fn no_convergence(op: &'static str) -> Error {
    Error::NoConvergence { op }
}

/// An [`Error::NoSolution`].
#[cold]
pub fn no_solution(op: &'static str, detail: impl Into<String>) -> Error {
    Error::NoSolution { op, detail: text(detail) }
}

/// An [`Error::NoRealResult`].
#[cold]
pub fn no_real_result(op: &'static str, eigenvalue: f64) -> Error {
    Error::NoRealResult { op, eigenvalue }
}

/// An [`Error::BatchItem`].
#[cold]
pub fn batch_item(item: usize, error: Error) -> Error {
    Error::BatchItem { item, error: error.into() }
}

/// An [`Error::NotFactored`].
#[cold]
pub fn not_factored(op: &'static str) -> Error {
    Error::NotFactored { op }
}

/// An [`Error::TooLarge`].
#[cold]
pub fn too_large(op: &'static str, detail: impl Into<String>) -> Error {
    Error::TooLarge { op, detail: text(detail) }
}

/// An [`Error::OutOfMemory`].
#[cold]
pub fn out_of_memory(device: impl Into<String>, requested: usize, free: Option<usize>) -> Error {
    Error::OutOfMemory { device: text(device), requested, free }
}

/// An [`Error::Unsupported`].
#[cold]
pub fn unsupported(op: &'static str, engine: impl Into<String>) -> Error {
    Error::Unsupported { op, engine: text(engine) }
}

/// An [`Error::TransferForbidden`].
#[cold]
pub fn transfer_forbidden(
    op: &'static str,
    upload: bool,
    bytes: usize,
    location: &'static Location<'static>,
) -> Error {
    Error::TransferForbidden { op, upload, bytes, location }
}

/// An [`Error::Unavailable`].
#[cold]
pub fn unavailable(engine: &str, detail: impl Into<String>) -> Error {
    Error::Unavailable { engine: engine.into(), detail: text(detail) }
}

/// An [`Error::VendorArgument`].
#[cold]
pub fn vendor_argument(
    engine: &str,
    routine: &str,
    position: usize,
    argument: &'static str,
) -> Error {
    Error::VendorArgument { engine: engine.into(), routine: routine.into(), position, argument }
}

/// An [`Error::Vendor`].
#[cold]
pub fn vendor(engine: &str, routine: &str, detail: impl Into<String>) -> Error {
    Error::Vendor { engine: engine.into(), routine: routine.into(), detail: text(detail) }
}

/// An [`Error::DeviceLost`].
#[cold]
pub fn device_lost(device: impl Into<String>, detail: impl Into<String>) -> Error {
    Error::DeviceLost { device: text(device), detail: text(detail) }
}

/// An [`Error::Format`].
#[cold]
pub fn format(path: &Path, line: Option<usize>, detail: impl Into<String>) -> Error {
    Error::Format { path: path.into(), line, detail: text(detail) }
}

/// An [`Error::Io`].
#[cold]
pub fn io(path: &Path, error: &io::Error) -> Error {
    Error::Io { path: path.into(), kind: error.kind(), detail: error.to_string().into() }
}
