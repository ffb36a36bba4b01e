//! `A·x = λ·B·x` for Hermitian matrices, by Cholesky's factor of whichever is safely definite.

use orthant_core::call::{Potrf, Reduce, TriangularOp, Unary};
use orthant_core::{Dtype, Result, Scalar, Side, Uplo, fail};

use super::{order, require_beside};
use crate::gate::blas::Triangle;
use crate::gate::{Dest, Raw, Tensor, maps, transfer};
use crate::kind::Two;
use crate::linalg::intake::{Intake, Reading, require_square};
use crate::linalg::{Faults, eigh, phase, strict};
use crate::{Array, Device, Eigh, Ref, Vector};

/// The second solve of a reduction goes by bands of rows, each up to the diagonal only. This many
/// rows keep the solves efficient and save over half of the work at order 2048.
const BAND: usize = 256;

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

/// The lower triangle of a matrix, divided by `2^exponent`.
struct Lower {
    a: Tensor,
    /// It is even, so that square roots scale exactly.
    exponent: f64,
}

/// An attempt at Cholesky's factorisation.
struct Factor {
    l: Tensor,
    /// The smallest pivot as a share of its diagonal entry, and zero after a breakdown.
    firmness: f64,
    /// Where that pivot is.
    index: usize,
}

impl Lower {
    fn new(faults: &mut Faults, name: &'static str, (from, reading): Input<'_>) -> Result<Self> {
        let mut copy = Tensor::temp(from.cx, from.dtype, from.dims())?;
        let a = copy.write();
        let intake = Intake::new(faults, name, from, reading, Some(a))?;
        let mut exponent = 0.0;
        if !intake.moderate(a.dtype)? {
            exponent = 2.0 * (0.5 * intake.exponent(a.dtype).read_f64()?).floor();
            a.lazy().ldexp(-exponent).store(a)?;
        }
        Ok(Self { a: copy, exponent })
    }

    fn factor(self) -> Result<Factor> {
        let (diagonal, mut l) = (self.a.read().diagonal().lazy().re().temp()?, self.a);
        let mut info = Tensor::temp(diagonal.cx(), Dtype::Index, [1, 1, 1])?;
        diagonal.cx().run(Potrf { a: *l.write(), info: *info.write() })?;
        if let Some(index) = transfer::read_one::<usize>(info.read())?.checked_sub(1) {
            return Ok(Factor { l, firmness: 0.0, index });
        }
        let pivots = l.read().diagonal().lazy().unary(Unary::Abs2);
        let shares = pivots.over_each(&diagonal).temp()?;
        let index = shares.lazy().per_item(Reduce::ArgMin).read()?;
        Ok(Factor { l, firmness: shares.read().row(index).lazy().read_f64()?, index })
    }
}

impl Factor {
    /// The eigenvalues of `L⁻¹·M·L⁻ᴴ` for the lower triangle `m`, which is destroyed; and its vectors,
    /// multiplied by `L⁻ᴴ`.
    fn solve(&self, faults: &mut Faults, m: Dest<'_>, vectors: bool) -> Result<(Tensor, Tensor)> {
        let l = self.l.read();
        maps::mirror(m, Uplo::Lower)?;
        Triangle::lower(l).solve(m)?;
        for start in (0..m.rows).step_by(BAND) {
            let end = m.rows.min(start + BAND);
            let corner = Triangle::lower(l.block(0..end, 0..end)).adjoint();
            corner.apply(TriangularOp::Solve, Side::Right, m.block(start..end, 0..end))?;
        }
        faults.require_finite(m.lazy())?;
        let reading = Reading::Triangle(Uplo::Lower);
        let (values, mut x) = eigh::with_any_phase(faults, m.read(), reading, vectors)?;
        if vectors {
            Triangle::lower(l).adjoint().solve(x.write())?;
            phase::fix_columns(x.write())?;
        }
        Ok((values, x))
    }
}

fn decompose(
    faults: &mut Faults,
    a: Input<'_>,
    b: Input<'_>,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let (op, n, eps) = (faults.op, a.0.rows, a.0.dtype.epsilon());
    require_square(op, a.0)?;
    require_beside(op, a.0, ("b", b.0), a.0.dims())?;
    if n == 0 {
        return eigh::decompose(faults, a.0, a.1, vectors);
    }
    let b = (b.0.on(a.0.cx), b.1);
    let (mut left, right) = (Lower::new(faults, "a", a)?, Lower::new(faults, "b", b)?);
    let (b_exponent, of_b) = (right.exponent, right.factor()?);
    // Rounding can let a singular matrix through, with a pivot far above ε.
    let of_a =
        (of_b.firmness <= eps.sqrt()).then(|| Lower::new(faults, "a", a)?.factor()).transpose()?;
    let is_definite = |factor: &Factor| factor.firmness > (8.0 + (n as f64).sqrt()) * eps;
    let (mut values, mut x) = match of_a.filter(|a| is_definite(a) && a.firmness > of_b.firmness) {
        Some(of_a) => {
            let mut b = Lower::new(faults, "b", b)?;
            reciprocals(faults, &of_a, &mut b, of_b.index)?
        }
        None if is_definite(&of_b) => of_b.solve(faults, left.a.write(), vectors)?,
        None => return Err(fail::not_positive_definite(op, of_b.index)),
    };
    let finite = values.lazy().is_finite().temp()?;
    if vectors && b_exponent != 0.0 {
        let x = x.write();
        finite.lazy().broadcast_rows().select(x.lazy().ldexp(-0.5 * b_exponent), x).store(x)?;
        faults.require_finite(x.lazy())?;
    }
    let scaled = values.write();
    scaled.lazy().ldexp(left.exponent - b_exponent).store(scaled)?;
    faults.require_finite(finite.lazy().select(scaled, 0.0))?;
    Ok((values, x))
}

/// Solves `B·x = μ·A·x`, where `λ = 1/μ`, for a `B` whose own factorisation is weak at `index`.
fn reciprocals(
    faults: &mut Faults,
    of_a: &Factor,
    b: &mut Lower,
    index: usize,
) -> Result<(Tensor, Tensor)> {
    let (diagonal, n) = (b.a.read().diagonal().lazy().abs().temp()?, b.a.rows as f64);
    let (mu, x) = of_a.solve(faults, b.a.write(), true)?;
    // `μ = xᴴ·B·x` carries the rounding of the terms of that sum, and that of the largest `μ`.
    let terms = x.lazy().unary(Unary::Abs2).times(diagonal.lazy().broadcast_cols());
    let scale = terms.per_col(Reduce::Sum).max(mu.lazy().abs().largest().broadcast());
    let noise = scale.times((8.0 + n.sqrt()) * x.dtype.epsilon()).temp()?;
    if mu.lazy().lt(-noise.lazy()).any()? {
        return Err(fail::not_positive_definite(faults.op, index));
    }
    let finite = || mu.lazy().gt(&noise);
    let values = finite().select(mu.lazy().unary(Unary::Recip), f64::INFINITY).temp()?;
    let lengths = finite().select(mu.lazy().unary(Unary::Sqrt), x.lazy().per_col(Reduce::Norm));
    let (order, lengths) = (order::ascending(values.lazy())?, lengths.temp()?);
    let x = x.lazy().take_cols(&order).unscale(lengths.lazy().take_rows(&order).broadcast_rows());
    Ok((values.lazy().take_rows(&order).eval()?, x.eval()?))
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The solutions of `A·x = λ·B·x` for two Hermitian matrices, in ascending order.
    ///
    /// Either `B` is positive definite; or it is semidefinite and `A` is positive definite, as a mass
    /// matrix and a stiffness matrix are. Then the finite values are followed by +∞ for each
    /// direction in which `B` vanishes to within rounding.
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
