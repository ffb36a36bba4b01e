//! The principal square root and logarithm, from the Schur form.

use std::f64::consts::LN_2;

use orthant_core::call::{Reduce, SchurRoot, Sylvester, Unary};
use orthant_core::{Error, Result, Scalar, fail};

use super::exponential::exponential;
use super::{frobenius, noise};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor};
use crate::kind::Two;
use crate::linalg::eigen::run;
use crate::linalg::eigen::scaled::{Scaled, shift};
use crate::linalg::eigen::schur::Form;
use crate::linalg::intake::require_square;
use crate::linalg::{Faults, strict};
use crate::{Array, Device, Matrix, Ref};

/// The nodes and weights of Gauss and Legendre's seven points on [−1, 1], without the mirror images.
const QUADRATURE: [(f64, f64); 4] = [
    (0.0, 0.417_959_183_673_469_4),
    (0.405_845_151_377_397_2, 0.381_830_050_505_118_9),
    (0.741_531_185_599_394_5, 0.279_705_391_489_276_64),
    (0.949_107_912_342_758_5, 0.129_484_966_168_869_7),
];

/// The norm of `X` up to which they give `log(I + X)` to double precision.
const QUADRATURE_REACH: f64 = 0.26;

/// So many bits of a matrix's scale go through the square roots. Taking them out as a multiple of the
/// identity would cancel the digits of a small logarithm.
const KEPT_SCALE: f64 = 4.0;

/// The residual of a square root that rounding explains, in units of `n·ε` times its squared norm.
const ROOT_RESIDUAL: f64 = 30.0;

/// The Schur form of a balanced matrix, divided by `2^exponent`.
struct Principal {
    scaled: Scaled,
    form: Form,
    exponent: f64,
    /// How far rounding may have moved the eigenvalues.
    noise: f64,
}

impl Principal {
    /// `kept` tells how much of the matrix's exponent is to stay in the form.
    fn new(faults: &mut Faults, a: Raw<'_>, kept: fn(f64) -> f64) -> Result<Self> {
        let scaled = Scaled::balanced(faults, "a", a)?;
        let (exponent, mut form) =
            (scaled.exponent.lazy().read_f64()?, Form::new(faults, &scaled)?);
        let kept = kept(exponent);
        [&mut form.t, &mut form.values]
            .into_iter()
            .try_for_each(|x| shift(x.write(), kept.into()))?;
        Ok(Self { noise: noise(&scaled)? * kept.exp2(), exponent: exponent - kept, scaled, form })
    }

    /// Keeps rounding from choosing a branch: eigenvalues that it may have pushed below zero become
    /// zero, and those that it may have pushed off the negative axis go back onto it.
    fn settle(&mut self, op: &'static str) -> Result<()> {
        let (values, diagonal) = (self.form.values.write(), self.form.t.write().diagonal());
        let real = || values.lazy().re();
        let on_axis = real().lt(0.0) & values.lazy().unary(Unary::Im).abs().le(self.noise);
        let negative = real().lt(-self.noise).select(real(), 0.0);
        if diagonal.dtype.is_real() {
            let lowest =
                on_axis.clone().select(negative.clone(), 0.0).per_item(Reduce::Min).read_f64()?;
            if lowest < 0.0 {
                return Err(fail::no_real_result(op, lowest * self.exponent.exp2()));
            }
        }
        on_axis.select(negative.cast(values.dtype), values).store(values)?;
        values.lazy().cast(diagonal.dtype).store(diagonal)
    }

    /// Rounding can split a defective eigenvalue across the negative axis. The result is then huge,
    /// and only a test in the user's basis shows that it is wrong.
    fn may_cross_the_cut(&self) -> Result<bool> {
        self.form.values.lazy().re().lt(0.0).any()
    }

    /// Takes a function of the form back to the user's basis, and multiplies it by `2^exponent`.
    fn finish(&self, faults: &mut Faults, f: &Tensor, exponent: f64) -> Result<Tensor> {
        let z = self.form.z.read();
        let x = self.scaled.unbalanced(z.lazy() * f * z.adjoint(), exponent).eval()?;
        faults.require_finite(x.lazy())?;
        Ok(x)
    }
}

fn square_root(faults: &mut Faults, a: Raw<'_>) -> Result<Tensor> {
    require_square(faults.op, a)?;
    if a.is_empty() {
        return Tensor::copy_of(a);
    }
    let (op, eps) = (faults.op, a.dtype.epsilon());
    let mut principal = Principal::new(faults, a, |exponent| exponent.rem_euclid(2.0))?;
    principal.settle(op)?;
    let t = &principal.form.t;
    let mut root = Tensor::temp_copy_of(t.read())?;
    run(op, a.cx, SchurRoot { t: *root.write() })?;
    faults.require_finite(root.lazy())?;

    let explained = ROOT_RESIDUAL * a.rows as f64 * eps * frobenius(root.lazy())?.powi(2);
    let limit = explained.min(eps.sqrt() * frobenius(t.lazy())?);
    if frobenius(root.lazy() * &root - t)? <= limit {
        let x = principal.finish(faults, &root, 0.5 * principal.exponent)?;
        if !principal.may_cross_the_cut()? || rebuilds(x.lazy() * &x, a)? {
            return Ok(x);
        }
    }
    let reason = "no square root was found: the matrix has a defective eigenvalue at zero or on the \
                  negative axis, or is too near to one that has";
    Err(fail::no_solution(op, reason))
}

/// By inverse scaling and squaring: `log T = 2ˢ·log T^(1/2ˢ)`, where the root is near the identity.
fn logarithm(faults: &mut Faults, a: Raw<'_>) -> Result<Tensor> {
    require_square(faults.op, a)?;
    if a.is_empty() {
        return Tensor::copy_of(a);
    }
    let (op, eye) = (faults.op, Tensor::identity(a.cx, a.dtype, a.dims())?);
    let mut principal = Principal::new(faults, a, |e| e.clamp(-KEPT_SCALE, KEPT_SCALE))?;
    // This covers every value that settling would make zero, which no root brings near to one.
    let values = || principal.form.values.lazy();
    if values().re().abs().max(values().unary(Unary::Im).abs()).le(principal.noise).any()? {
        let reason = "the matrix is singular to working precision, so it has no logarithm";
        return Err(fail::no_solution(op, reason));
    }
    principal.settle(op)?;
    let logs = principal.form.values.lazy().unary(Unary::Ln).temp()?;
    let (t, mut roots) = (principal.form.t.write(), 0.0);
    // Each root brings the diagonal nearer to one, and then halves the rest.
    loop {
        faults.require_finite(t.lazy())?;
        if (t.lazy() - &eye).norm_1().read_f64()? <= QUADRATURE_REACH {
            break;
        }
        run(op, a.cx, SchurRoot { t: *t })?;
        roots += 1.0;
    }
    // Subtracting the identity would cancel digits that the eigenvalues still hold.
    logs.lazy().ldexp(-roots).unary(Unary::Expm1).cast(a.dtype).store(t.diagonal())?;
    let mut sum = Tensor::zeros(a.cx, a.dtype, a.dims())?;
    let log = sum.write();
    integrate(op, t.read(), eye.read(), log)?;
    shift(log, roots.into())?;
    (logs.lazy() + principal.exponent * LN_2).cast(a.dtype).store(log.diagonal())?;
    let x = principal.finish(faults, &sum, 0.0)?;
    if principal.may_cross_the_cut()? && !is_logarithm(op, x.read(), a)? {
        let reason = "no logarithm was found: the matrix has a defective eigenvalue on the negative \
                      axis, or is too near to one that has";
        return Err(fail::no_solution(op, reason));
    }
    Ok(x)
}

fn is_logarithm(op: &'static str, x: Raw<'_>, a: Raw<'_>) -> Result<bool> {
    match exponential(&mut Faults::single(op), x) {
        Err(Error::Overflow { .. } | Error::NoSolution { .. }) => Ok(false),
        back => rebuilds(back?.lazy(), a),
    }
}

/// Whether `back` has at least half the digits of `a`.
fn rebuilds(back: Tree<'_>, a: Raw<'_>) -> Result<bool> {
    let subnormal = 2_f64.powi(2 - a.dtype.max_exponent());
    let limit = 4.0 * a.dtype.epsilon().sqrt() * a.lazy().abs().largest().read_f64()? + subnormal;
    Ok((back - a).abs().largest().read_f64()? <= limit)
}

/// Adds `log(I + X)`, the integral of `(I + s·X)⁻¹·X` from 0 to 1, for a small `X` in Schur form.
fn integrate(op: &'static str, x: Raw<'_>, eye: Raw<'_>, sum: Dest<'_>) -> Result<()> {
    let mirrored = QUADRATURE[1..].iter().map(|&(node, weight)| (-node, weight));
    for (node, weight) in mirrored.chain(QUADRATURE) {
        let (a, mut term) = (x.lazy().scale(0.5 + 0.5 * node).temp()?, Tensor::temp_copy_of(x)?);
        run(op, x.cx, Sylvester { a: *a, b: *eye, c: *term.write() })?;
        (sum.lazy() + term.lazy().scale(0.5 * weight)).store(sum)?;
    }
    Ok(())
}

/// These balance the matrix and work on its Schur form, so a GPU needs `host_fallback`. An eigenvalue
/// within `8·ε` times the Frobenius norm of the negative axis counts as lying on it, and is taken from
/// above. The eigenvalues of a triangular matrix count as exact.
impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The principal square root: the `X` with `X·X = A` whose eigenvalues have no negative real part.
    ///
    /// A semidefinite matrix has one, even if rounding has made some eigenvalues slightly negative.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(matrix![[4.0_f64, 10.0], [0.0, 9.0]].sqrtm()?, matrix![[2.0, 2.0], [0.0, 3.0]]);
    /// assert!(matches!(matrix![[-4.0_f64]].sqrtm(), Err(Error::NoRealResult { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`schur`](Self::schur); [`NoRealResult`](crate::Error::NoRealResult) if a real matrix
    /// has a negative eigenvalue, and [`NoSolution`](crate::Error::NoSolution) if the square of the
    /// result is not the matrix, as for a defective eigenvalue at zero.
    #[track_caller]
    pub fn sqrtm(&self) -> Result<Matrix<T, D>> {
        strict::<Two, _>("sqrtm", |faults| square_root(faults, self.raw())).map(Array::wrap)
    }

    /// The principal logarithm: the `X` with `expm(X) = A` whose eigenvalues have imaginary parts in
    /// (−π, π].
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let x = matrix![[0.5_f64, -1.0], [2.0, 0.0]];
    /// assert!((x.expm()?.logm()? - &x).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`schur`](Self::schur); [`NoRealResult`](crate::Error::NoRealResult) if a real matrix
    /// has a negative eigenvalue, and [`NoSolution`](crate::Error::NoSolution) if the matrix is
    /// singular to working precision or too near to a defective eigenvalue on the negative axis.
    #[track_caller]
    pub fn logm(&self) -> Result<Matrix<T, D>> {
        strict::<Two, _>("logm", |faults| logarithm(faults, self.raw())).map(Array::wrap)
    }
}
