//! Whether a file's shape and type fit the array that is asked for.

use orthant_core::Dtype;

use super::fault::{Fault, Parsed};

pub(super) fn describe(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×")
}

/// The items, rows and columns of `shape` as stored, and as an array with `rank` indices.
pub(super) fn dims(shape: &[usize], rank: usize) -> Parsed<([usize; 3], [usize; 3])> {
    let misfit = || {
        let kind = ["vector", "matrix", "batch"][rank - 1];
        Fault::new(format!("the array is {}, which is not a {kind}", describe(shape)))
    };
    let stored = match *shape {
        [] => [1, 1, 1],
        [len] => [1, len, 1],
        [rows, cols] => [1, rows, cols],
        [items, rows, cols] if rank == 3 => [items, rows, cols],
        _ => return Err(misfit()),
    };
    match stored {
        _ if rank > 1 => Ok((stored, stored)),
        [_, len, 1] | [_, 1, len] => Ok((stored, [1, len, 1])),
        _ => Err(misfit()),
    }
}

/// Refuses to read complex entries as real ones.
pub(super) fn require_field(stored: Dtype, dtype: Dtype) -> Parsed<()> {
    if stored.is_complex() && !dtype.is_complex() {
        return Err(Fault::new(format!(
            "the entries are complex, and {dtype} would lose their imaginary parts; read them as {}",
            dtype.complex()
        )));
    }
    Ok(())
}
