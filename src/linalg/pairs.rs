//! Steps that write two arrays at once.

use orthant_core::call::Rotate;
use orthant_core::{Result, Scalar, c64, fail};

use crate::fusion::describe;
use crate::gate::{Dest, operation};
use crate::kind::{Kind, Matrices};
use crate::{Device, Ref};

/// Multiplies each pair of entries by the 2×2 matrix `h`, given row by row, or else swaps them.
pub(super) fn transform(
    op: &'static str,
    h: Option<[c64; 4]>,
    x: Dest<'_>,
    y: Dest<'_>,
) -> Result<()> {
    x.cx.admit(op, y.cx)?;
    if x.dims() != y.dims() {
        let (x, y) = (describe(x.dims()), describe(y.dims()));
        return Err(fail::shape(op, format!("the shapes {x} and {y} differ")));
    }
    if x.is_empty() { Ok(()) } else { x.cx.run(Rotate { h, x: *x, y: *y }) }
}

fn swap_cols(op: &'static str, a: Dest<'_>, i: usize, j: usize) -> Result<()> {
    if i.max(j) >= a.cols {
        return Err(fail::out_of_range(op, i.max(j), a.cols));
    }
    if i == j { Ok(()) } else { transform(op, None, a.col(i), a.col(j)) }
}

impl<T: Scalar, D: Device, K: Kind> Ref<T, D, K> {
    /// Exchanges the entries with those of `other`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (mut a, mut x) = (matrix![[1.0, 2.0], [3.0, 4.0]], vector![5.0, 6.0]);
    /// a.row_mut(0).swap_with(&mut x)?;
    /// assert_eq!((a, x), (matrix![[5.0, 6.0], [3.0, 4.0]], vector![1.0, 2.0]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`DeviceMismatch`](crate::Error::DeviceMismatch) if the two
    /// do not fit. Nothing is written then.
    #[track_caller]
    #[doc(alias = "swap")]
    pub fn swap_with(&mut self, other: &mut Self) -> Result<()> {
        operation("swap_with", |op| transform(op, None, self.dest(), other.dest()))
    }
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// Exchanges two rows.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut a = matrix![[1.0, 2.0], [3.0, 4.0]];
    /// a.swap_rows(0, 1)?;
    /// assert_eq!(a, matrix![[3.0, 4.0], [1.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`OutOfRange`](crate::Error::OutOfRange). Nothing is written then.
    #[track_caller]
    pub fn swap_rows(&mut self, i: usize, j: usize) -> Result<()> {
        operation("swap_rows", |op| swap_cols(op, self.dest().t(), i, j))
    }

    /// Exchanges two columns.
    ///
    /// # Errors
    /// [`OutOfRange`](crate::Error::OutOfRange). Nothing is written then.
    #[track_caller]
    pub fn swap_cols(&mut self, i: usize, j: usize) -> Result<()> {
        operation("swap_cols", |op| swap_cols(op, self.dest(), i, j))
    }
}
