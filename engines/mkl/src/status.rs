//! Turns MKL's complaints into errors. Left alone, it prints them to stdout.

use std::cell::Cell;
use std::slice;

use orthant_core::{Error, Result, fail};

use crate::ffi::{Char, Int};

/// Which routine refused which argument, counted from one.
#[derive(Clone, Copy)]
struct Complaint {
    routine: [u8; 32],
    position: usize,
}

thread_local! {
    static COMPLAINT: Cell<Option<Complaint>> = const { Cell::new(None) };
}

impl Complaint {
    fn routine(&self) -> String {
        let name = self.routine.iter().take_while(|&&byte| byte.is_ascii_graphic());
        name.map(|&byte| char::from(byte.to_ascii_lowercase())).collect()
    }

    /// The error for a refusal by a routine that `outer` called.
    #[cold]
    fn inside(&self, engine: &str, outer: &str) -> Error {
        let detail = format!("{} rejected argument {}", self.routine(), self.position);
        fail::vendor(engine, outer, detail)
    }
}

/// Keeps the first complaint on this thread.
///
/// # Safety
/// `name` has `len` bytes, and `position` can be read.
pub(crate) unsafe extern "C" fn xerbla(name: *const Char, position: *const Int, len: Int) {
    let mut routine = [0; 32];
    let len = usize::try_from(len).unwrap_or(0).min(routine.len());
    // SAFETY: the caller vouches for both.
    let (name, position) = unsafe { (slice::from_raw_parts(name.cast(), len), *position) };
    routine[..len].copy_from_slice(name);
    let complaint = Complaint { routine, position: position.unsigned_abs() as usize };
    COMPLAINT.set(COMPLAINT.get().or(Some(complaint)));
}

/// Forgets what other users of MKL on this thread have caused.
pub(crate) fn clear() {
    COMPLAINT.set(None);
}

/// The outcome of a CBLAS call, which returns no status.
pub(crate) fn of_blas(engine: &str, routine: &str, arguments: &[&'static str]) -> Result<()> {
    let Some(complaint) = COMPLAINT.take() else { return Ok(()) };
    let position = match routine.strip_suffix(&complaint.routine()) {
        Some("") => complaint.position,
        // Fortran's routine has no layout argument.
        Some(_) => complaint.position + usize::from(arguments.first() == Some(&"layout")),
        None => 0,
    };
    Err(match arguments.get(position.wrapping_sub(1)) {
        Some(argument) => fail::vendor_argument(engine, routine, position, argument),
        None => complaint.inside(engine, routine),
    })
}

/// The outcome of a LAPACKE call, with the routine and its arguments as LAPACK has them.
pub(crate) fn of_lapack(
    engine: &str,
    symbol: &str,
    arguments: &[&'static str],
    info: Int,
) -> Result<usize> {
    let routine = || symbol.trim_start_matches("LAPACKE_").trim_end_matches("_work");
    match (usize::try_from(info), COMPLAINT.take()) {
        (Ok(0), Some(complaint)) => Err(complaint.inside(engine, routine())),
        (Ok(info), _) => Ok(info),
        (Err(_), _) => {
            // LAPACKE also counts its layout argument.
            let position = info.unsigned_abs() as usize - 1;
            Err(match arguments.get(position.wrapping_sub(1)) {
                Some(argument) => fail::vendor_argument(engine, routine(), position, argument),
                None => fail::vendor(engine, routine(), format!("`info` is {info}")),
            })
        }
    }
}
