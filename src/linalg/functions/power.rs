//! Whole powers, by repeated squaring.

use orthant_core::{Result, Scalar};

use crate::gate::{Raw, Tensor};
use crate::kind::{Matrices, Three, Two};
use crate::linalg::intake::{Intake, require_square};
use crate::linalg::{Faults, drivers, strict};
use crate::{Array, Batch, Device, Matrix, Ref};

fn power(faults: &mut Faults, a: Raw<'_>, exponent: u64) -> Result<Tensor> {
    require_square(faults.op, a)?;
    Intake::check(faults, "a", a)?;
    let Some(top) = exponent.checked_ilog2() else {
        return Tensor::identity(a.cx, a.dtype, a.dims());
    };
    let mut x = Tensor::temp_copy_of(a)?;
    for bit in (0..top).rev() {
        x = (x.lazy() * &x).temp()?;
        if exponent >> bit & 1 == 1 {
            x = (x.lazy() * a).temp()?;
        }
    }
    faults.require_finite(x.lazy())?;
    Tensor::copy_of(x.read())
}

#[track_caller]
fn of<T: Scalar, D: Device, K: Matrices>(
    a: &Ref<T, D, K>,
    exponent: i64,
) -> Result<Array<T, D, K>> {
    strict::<K, _>("matrix_power", |faults| {
        let inverse = (exponent < 0).then(|| drivers::inverse::<K>(faults, a.raw())).transpose()?;
        power(faults, inverse.as_ref().map_or(a.raw(), Tensor::read), exponent.unsigned_abs())
    })
    .map(Array::wrap)
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The product of `exponent` copies of a square matrix, or for a negative one of its inverse.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(matrix![[1.0_f64, 1.0], [1.0, 0.0]].matrix_power(10)?[(0, 1)], 55.0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite) and
    /// [`Overflow`](crate::Error::Overflow); for a negative exponent, those of [`inv`](Self::inv).
    #[track_caller]
    #[doc(alias("powm", "mpower"))]
    pub fn matrix_power(&self, exponent: i64) -> Result<Matrix<T, D>> {
        of(self, exponent)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// The same power of each item, as for a single matrix.
    ///
    /// # Errors
    /// [`Error::BatchItem`](crate::Error::BatchItem) with the first item that fails.
    #[track_caller]
    pub fn matrix_power(&self, exponent: i64) -> Result<Batch<T, D>> {
        of(self, exponent)
    }
}
