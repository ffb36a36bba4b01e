//! The one error type.

use std::io;
use std::panic::Location;
use std::path::PathBuf;

use crate::{Incident, c64};

/// The result of anything in Orthant that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed.
///
/// `op` names the operation. Indices start at zero; only the lines of a file start at one. After
/// any error but [`DeviceLost`](Self::DeviceLost) the device keeps working.
///
/// Where an error names an `argument`, `a` is the array whose method was called. `op` and `argument`
/// are `&'static str`. All other text is a `Box<str>`, which compares as `&*engine == "mkl"`.
///
/// A method's documentation lists the errors that its arguments can cause. Any operation may also
/// give [`OutOfMemory`](Self::OutOfMemory), [`TooLarge`](Self::TooLarge),
/// [`DeviceMismatch`](Self::DeviceMismatch) if it has several operands, or a failure of its engine.
/// On a batch, the error of an item comes inside [`BatchItem`](Self::BatchItem).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The shapes of the operands do not fit each other or the operation.
    #[error("{op}: {detail}")]
    #[non_exhaustive]
    Shape { op: &'static str, detail: Box<str> },

    /// An argument has a value that the operation cannot take.
    #[error("{op}: {detail}")]
    #[non_exhaustive]
    InvalidArgument { op: &'static str, detail: Box<str> },

    /// `index` is not below `len`.
    #[error("{op}: index {index} is out of range for a length of {len}")]
    #[non_exhaustive]
    OutOfRange { op: &'static str, index: usize, len: usize },

    /// The operands live in different memory, or on different streams.
    #[error("{op}: one operand is on {left} and another on {right}; move one with `to`")]
    #[non_exhaustive]
    DeviceMismatch { op: &'static str, left: Box<str>, right: Box<str> },

    /// The ranks of a distributed job differ in their call or its arguments, or one of them has ended.
    #[error("{op}: {detail}")]
    #[non_exhaustive]
    RankMismatch { op: &'static str, detail: Box<str> },

    /// `argument` holds NaN or an infinity. The position is the first, going down the columns.
    #[error("{op}: `{argument}` holds {} at ({row}, {col})", number(.value))]
    #[non_exhaustive]
    NonFinite { op: &'static str, argument: &'static str, row: usize, col: usize, value: c64 },

    /// The input is finite, but the result lies outside the range of its type.
    #[error("{op}: the result overflows its type; scale the input or use a wider type")]
    #[non_exhaustive]
    Overflow { op: &'static str },

    /// The finite check has seen a call make NaN or an infinity from finite inputs.
    #[error("{incident}")]
    #[non_exhaustive]
    MadeNonFinite { incident: Box<Incident> },

    /// A call's result differs from a second engine's by more than rounding explains.
    #[error("{incident}")]
    #[non_exhaustive]
    Disagreement { incident: Box<Incident> },

    /// The pivot at `index` is zero.
    #[error(
        "{op}: singular matrix: the pivot at index {index} is zero; `lstsq` and `pinv` handle any rank"
    )]
    #[non_exhaustive]
    Singular { op: &'static str, index: usize },

    /// No digit of the result could be trusted. `rcond` is the estimate after equilibration.
    #[error(
        "{op}: ill-conditioned matrix: the reciprocal condition number is {rcond:.1e}, so no digit \
         of the result could be trusted; `lstsq` and `pinv` handle any rank"
    )]
    #[non_exhaustive]
    IllConditioned { op: &'static str, rcond: f64 },

    /// The leading block of `argument` that ends at `index` is not positive definite.
    #[error("{op}: not positive definite: the pivot at index {index} {}", indefinite(.argument))]
    #[non_exhaustive]
    NotPositiveDefinite { op: &'static str, argument: &'static str, index: usize },

    /// In `argument`, the entry at (`row`, `col`) differs most from the conjugate of its mirror image.
    #[error(
        "{op}: `{argument}` is not Hermitian: the entry at ({row}, {col}) is not the conjugate of \
         the one at ({col}, {row}); `hermitian(uplo)` reads one triangle only"
    )]
    #[non_exhaustive]
    NotHermitian { op: &'static str, argument: &'static str, row: usize, col: usize },

    /// An iteration did not converge.
    #[error("{op}: the iteration did not converge")]
    #[non_exhaustive]
    NoConvergence { op: &'static str },

    /// The problem has no solution, none that is unique, or none that rounding leaves a digit of.
    #[error("{op}: {detail}")]
    #[non_exhaustive]
    NoSolution { op: &'static str, detail: Box<str> },

    /// The principal value of a function of a real matrix is not real.
    #[error(
        "{op}: no real result: the matrix has the negative eigenvalue {eigenvalue:.3e}; `cast` it \
         to a complex type"
    )]
    #[non_exhaustive]
    NoRealResult { op: &'static str, eigenvalue: f64 },

    /// `item` is the first matrix of a batch that failed, and `error` says why.
    #[error("item {item} of the batch: {error}")]
    #[non_exhaustive]
    BatchItem { item: usize, error: Box<Error> },

    /// The factorisation's last `refactor` failed, so it holds no factors.
    #[error("{op}: the last `refactor` failed, so there are no factors; call it again")]
    #[non_exhaustive]
    NotFactored { op: &'static str },

    /// A size is beyond what the address space or the vendor's integers can hold.
    #[error("{op}: too large: {detail}")]
    #[non_exhaustive]
    TooLarge { op: &'static str, detail: Box<str> },

    /// `device` could not give `requested` bytes. `free` is what it had, if it tells.
    #[error("{device}: out of memory: asked for {requested} bytes{}", with(" with ", .free, " free"))]
    #[non_exhaustive]
    OutOfMemory { device: Box<str>, requested: usize, free: Option<usize> },

    /// The engine has no routine for the operation.
    #[error(
        "{op}: {engine} has no routine for this; move the data with `to_cpu`, or build the device \
         with `host_fallback(true)`"
    )]
    #[non_exhaustive]
    Unsupported { op: &'static str, engine: Box<str> },

    /// An array was to cross the bus inside `forbid_transfers`. `location` is the caller's.
    #[error(
        "{op}: {} of {bytes} bytes at {}:{}, inside `forbid_transfers`",
        if *.upload { "an upload" } else { "a download" },
        .location.file(),
        .location.line()
    )]
    #[non_exhaustive]
    TransferForbidden {
        op: &'static str,
        upload: bool,
        bytes: usize,
        location: &'static Location<'static>,
    },

    /// The engine cannot be started. `detail` says what is missing and how to install it.
    ///
    /// `engine` may also name another part that is absent, such as `shadow`, `dump`, `energy`, `mpi`
    /// or `scalapack`.
    #[error("{engine}: {detail}")]
    #[non_exhaustive]
    Unavailable { engine: Box<str>, detail: Box<str> },

    /// A vendor routine rejected the argument at `position`, counted from one as in its manual.
    #[error(
        "{routine} on {engine} rejected argument {position} (`{argument}`); this is a bug in \
         orthant, please report it"
    )]
    #[non_exhaustive]
    VendorArgument { engine: Box<str>, routine: Box<str>, position: usize, argument: &'static str },

    /// A vendor routine failed in some other way.
    #[error("{routine} on {engine} failed: {detail}")]
    #[non_exhaustive]
    Vendor { engine: Box<str>, routine: Box<str>, detail: Box<str> },

    /// The GPU's context has ended for the whole process, perhaps through an earlier call.
    #[error("{device}: the device is lost until the process restarts: {detail}")]
    #[non_exhaustive]
    DeviceLost { device: Box<str>, detail: Box<str> },

    /// A file could not be read or written.
    #[error("{}: {detail}", .path.display())]
    #[non_exhaustive]
    Io { path: PathBuf, kind: io::ErrorKind, detail: Box<str> },

    /// A file does not hold what its format asks for.
    #[error("{}{}: {detail}", .path.display(), with(", line ", .line, ""))]
    #[non_exhaustive]
    Format { path: PathBuf, line: Option<usize>, detail: Box<str> },
}

// Every `Result` holds one, also on the path of a 4×4 product. With `String` it would be larger.
const _: () = assert!(size_of::<Error>() <= 72);

fn number(value: &c64) -> String {
    if value.im == 0.0 { value.re.to_string() } else { value.to_string() }
}

/// Only the generalised eigenproblem needs a definite matrix besides `a`, and `ldl` is no cure there.
fn indefinite(argument: &str) -> String {
    match argument {
        "a" => "is not positive; `ldl` handles indefinite matrices".into(),
        _ => format!("of `{argument}` is not positive; `eig_generalized` handles any pair"),
    }
}

fn with(before: &str, number: &Option<usize>, after: &str) -> String {
    number.map(|n| format!("{before}{n}{after}")).unwrap_or_default()
}
