//! Joining arrays.

use orthant_core::{Element, Result, fail};

use crate::fusion::describe;
use crate::gate::{Dest, Raw, Tensor, maps, operation};
use crate::kind::{Kind, Single};
use crate::{Array, Batch, Device, Ref};

const ITEMS: usize = 0;
const ROWS: usize = 1;
const COLS: usize = 2;

/// Puts matrices or batches side by side. Vectors become the columns of a matrix.
///
/// ```
/// # use orthant::prelude::*;
/// let (x, ones) = (vector![2.0, 3.0], vector![1.0, 1.0]);
/// assert_eq!(hstack(&[&ones, &x])?, matrix![[1.0, 2.0], [1.0, 3.0]]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// [`Error::Shape`](crate::Error::Shape) if there are no parts or their other dimensions differ.
#[track_caller]
#[doc(alias("hcat", "column_stack"))]
pub fn hstack<T: Element, D: Device, K: Kind>(
    parts: &[&Ref<T, D, K>],
) -> Result<Array<T, D, K::Wide>> {
    operation("hstack", |op| join(op, &untyped(parts), COLS)).map(Array::wrap)
}

/// Puts matrices or batches on top of each other. Vectors become one long vector.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!(vstack(&[&a, &a.slice(..1, ..)])?.col(0), vector![1.0, 3.0, 1.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As for [`hstack`].
#[track_caller]
#[doc(alias("vcat", "concatenate"))]
pub fn vstack<T: Element, D: Device, K: Kind>(parts: &[&Ref<T, D, K>]) -> Result<Array<T, D, K>> {
    operation("vstack", |op| join(op, &untyped(parts), ROWS)).map(Array::wrap)
}

/// Makes a batch of matrices, or of vectors as single columns.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, 2.0], [0.0, 3.0]];
/// assert_eq!(stack(&[&a, &Matrix::identity(2)])?.det()?, vector![3.0, 1.0]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As for [`hstack`].
#[track_caller]
pub fn stack<T: Element, D: Device, K: Single>(parts: &[&Ref<T, D, K>]) -> Result<Batch<T, D>> {
    operation("stack", |op| join(op, &untyped(parts), ITEMS)).map(Array::wrap)
}

fn untyped<'a, T, D, K>(parts: &[&'a Ref<T, D, K>]) -> Vec<Raw<'a>> {
    parts.iter().map(|part| part.raw()).collect()
}

fn join(op: &'static str, parts: &[Raw<'_>], axis: usize) -> Result<Tensor> {
    let first = parts.first().ok_or_else(|| fail::shape(op, "there are no parts"))?;
    let mut dims = first.dims();
    dims[axis] = 0;
    for (i, part) in parts.iter().enumerate() {
        first.cx.admit(op, part.cx)?;
        if (0..3).any(|other| other != axis && part.dims()[other] != dims[other]) {
            let (shape, first) = (describe(part.dims()), describe(first.dims()));
            return Err(fail::shape(op, format!("part {i} is {shape}, but part 0 is {first}")));
        }
        dims[axis] = dims[axis].saturating_add(part.dims()[axis]);
    }
    let mut whole = Tensor::unfilled(first.cx, first.dtype, dims)?;
    let mut start = 0;
    for part in parts {
        let range = start..start + part.dims()[axis];
        start = range.end;
        let cut = [Dest::item_range, Dest::row_range, Dest::col_range][axis];
        maps::copy(*part, cut(whole.write(), range))?;
    }
    Ok(whole)
}
