//! `A·x = λ·B·x` for Hermitian matrices, by Cholesky's factor of whichever is safely definite.

use orthant_core::{Result, Scalar, fail};

use super::standard::Factor;
use super::{require_beside, shifted};
use crate::gate::{Raw, Tensor};
use crate::kind::Two;
use crate::linalg::intake::{Intake, Reading, require_square};
use crate::linalg::{Faults, eigh, phase, strict};
use crate::{Array, Device, Eigh, Ref, Vector};

/// A matrix, and how to read it.
pub(crate) type Input<'a> = (Raw<'a>, Reading);

#[track_caller]
pub(crate) fn pairs<T: Scalar, D: Device>(a: Input<'_>, b: Input<'_>) -> Result<Eigh<T, D>> {
    strict::<Two, _>("eigh_generalized", |faults| decompose(faults, a, b, true)).map(Eigh::wrap)
}

#[track_caller]
pub(crate) fn values<T: Scalar, D: Device>(a: Input<'_>, b: Input<'_>) -> Result<Vector<T, D>> {
    strict::<Two, _>("eigvalsh_generalized", |faults| decompose(faults, a, b, false))
        .map(|(values, _)| Array::wrap(values))
}

/// A checked copy of the lower triangle.
fn lower(faults: &mut Faults, name: &'static str, input: Input<'_>) -> Result<(Tensor, Intake)> {
    let (from, reading) = input;
    let mut copy = Tensor::temp(from.cx, from.dtype, from.dims())?;
    let intake = Intake::new(faults, name, from, reading, Some(copy.write()))?;
    Ok((copy, intake))
}

/// Divides an extreme matrix by a power of four, so that square roots scale exactly, and gives the
/// binary exponent.
fn moderated((mut copy, intake): (Tensor, Intake)) -> Result<(Tensor, f64)> {
    let (a, mut exponent) = (copy.write(), 0.0);
    if !intake.moderate(a.dtype)? {
        exponent = 2.0 * (0.5 * intake.exponent(a.dtype).read_f64()?).floor();
        a.lazy().ldexp(-exponent).store(a)?;
    }
    Ok((copy, exponent))
}

fn decompose(
    faults: &mut Faults,
    a: Input<'_>,
    b: Input<'_>,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let op = faults.op;
    require_square(op, a.0)?;
    require_beside(op, a.0, ("b", b.0), a.0.dims())?;
    if a.0.is_empty() {
        return eigh::decompose(faults, a.0, a.1, vectors);
    }
    let b = (b.0.on(a.0.cx), b.1);
    let (left, (right, b_exponent)) = (lower(faults, "a", a)?, moderated(lower(faults, "b", b)?)?);
    let of_b = Factor::new(right)?;
    let graded = shifted::is_graded(a.0, b.0)?;
    // Rounding can let a singular matrix through, with a pivot far above ε.
    if graded || of_b.firmness <= b.0.dtype.epsilon().sqrt() {
        let right = lower(faults, "b", b)?.0;
        let pair = [left.0.read(), right.read()];
        if let Some(found) = shifted::decompose(faults, pair, &of_b, graded)? {
            return Ok(found);
        }
    }
    if !of_b.is_definite() {
        return Err(fail::b_not_positive_definite(op, of_b.index));
    }
    let (mut left, a_exponent) = moderated(left)?;
    let (mut values, mut x) = of_b.solve(faults, left.write(), vectors)?;
    if vectors {
        phase::fix_columns(x.write())?;
    }
    let shifts = [a_exponent - b_exponent, if vectors { -0.5 * b_exponent } else { 0.0 }];
    for (result, shift) in [values.write(), x.write()].into_iter().zip(shifts) {
        if shift != 0.0 {
            result.lazy().ldexp(shift).store(result)?;
            faults.require_finite(result.lazy())?;
        }
    }
    Ok((values, x))
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The solutions of `A·x = λ·B·x` for two Hermitian matrices, in ascending order.
    ///
    /// Either `B` is positive definite; or it is semidefinite and `A` is positive definite, as a mass
    /// matrix and a stiffness matrix are. Then the finite values are followed by +∞ for each
    /// direction in which `B` vanishes to within the rounding of its entries.
    ///
    /// A small mass is not taken for none. Unless `A` is indefinite, a `B` whose diagonal is very
    /// uneven costs one decomposition for each group of values of like size, and all keep their accuracy.
    ///
    /// The vector of a finite value has `xᴴ·B·x = 1`, that of an infinite one unit length. Their phase
    /// is that of [`Eigh::vectors`].
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (stiffness, mass) = (matrix![[2.0_f64, -1.0], [-1.0, 1.0]], matrix![[4.0, 0.0], [0.0, 0.0]]);
    /// let modes = stiffness.eigh_generalized(&mass)?;
    /// assert!((modes.values()[0] - 0.25).abs() < 1e-15 && modes.values()[1] == f64::INFINITY);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh), and [`NotPositiveDefinite`](crate::Error::NotPositiveDefinite)
    /// with a pivot of `B` if neither case holds. [`eig_generalized`](Self::eig_generalized) takes
    /// any pair.
    #[track_caller]
    #[doc(alias("sygv", "sygvd", "hegv", "hegvd"))]
    pub fn eigh_generalized(&self, b: &Self) -> Result<Eigh<T, D>> {
        pairs((self.raw(), Reading::Hermitian), (b.raw(), Reading::Hermitian))
    }

    /// The values of [`eigh_generalized`](Self::eigh_generalized) alone.
    ///
    /// # Errors
    /// As for [`eigh_generalized`](Self::eigh_generalized).
    #[track_caller]
    pub fn eigvalsh_generalized(&self, b: &Self) -> Result<Vector<T::Real, D>> {
        values((self.raw(), Reading::Hermitian), (b.raw(), Reading::Hermitian))
    }
}
