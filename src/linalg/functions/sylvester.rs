//! Sylvester's and Lyapunov's equations, by the method of Bartels and Stewart.

use orthant_core::call::{Reduce, Sylvester};
use orthant_core::{Result, Scalar, fail};

use super::{frobenius, noise};
use crate::fusion::Tree;
use crate::gate::{Raw, Tensor};
use crate::kind::Two;
use crate::linalg::eigen::scaled::{Scaled, shift};
use crate::linalg::eigen::schur::Form;
use crate::linalg::eigen::{require_beside, run};
use crate::linalg::intake::{Intake, require_square};
use crate::linalg::scaling::{exponents, unit_shifts};
use crate::linalg::{Faults, strict};
use crate::{Array, Device, Matrix, Ref};

/// The Schur form of a balanced coefficient, divided by `2^exponent`.
struct Coefficient {
    form: Form,
    balanced: Tensor,
    /// The coefficient is `D·balanced·D⁻¹`, with `D = diag(2^shifts)`.
    shifts: Tensor,
    exponent: f64,
    /// How far rounding may have moved the eigenvalues.
    noise: f64,
}

impl Coefficient {
    fn new(faults: &mut Faults, scaled: &Scaled) -> Result<Self> {
        // The other coefficient sets the scale beside a matrix of zeros.
        let is_zero = !scaled.a.lazy().ne(0.0).any()?;
        let least = -2.0 * f64::from(scaled.a.dtype.max_exponent());
        let exponent = if is_zero { least } else { scaled.exponent.lazy().read_f64()? };
        let shifts = match &scaled.shifts {
            Some(shifts) => Tensor::temp_copy_of(shifts.read())?,
            None => Tensor::zeros(scaled.a.cx(), scaled.a.dtype.real(), [1, scaled.a.rows, 1])?,
        };
        let (form, balanced) = (Form::new(faults, scaled)?, Tensor::temp_copy_of(scaled.a.read())?);
        Ok(Self { form, balanced, shifts, exponent, noise: noise(scaled)? })
    }

    /// The adjoint of a Schur form is one again if its places are reversed.
    fn adjoint(&self) -> Result<Self> {
        let Form { t, z, values } = &self.form;
        let form = Form {
            t: Tensor::temp_copy_of(t.read().rows_reversed().adjoint().rows_reversed())?,
            z: Tensor::temp_copy_of(z.read().t().rows_reversed().t())?,
            values: Tensor::temp_copy_of(values.read().rows_reversed().conjugate())?,
        };
        let balanced = Tensor::temp_copy_of(self.balanced.read().adjoint())?;
        Ok(Self { form, balanced, shifts: (-self.shifts.lazy()).temp()?, ..*self })
    }

    fn rescale(&mut self, exponent: f64) -> Result<()> {
        let by = self.exponent - exponent;
        (self.exponent, self.noise) = (exponent, self.noise * by.exp2());
        let arrays = [&mut self.form.t, &mut self.form.values, &mut self.balanced];
        arrays.into_iter().try_for_each(|x| shift(x.write(), by.into()))
    }
}

/// The `x` of `a·x + x·b = c`.
fn solve(faults: &mut Faults, [mut a, mut b]: [Coefficient; 2], c: Raw<'_>) -> Result<Tensor> {
    let (op, exponent) = (faults.op, a.exponent.max(b.exponent));
    a.rescale(exponent)?;
    b.rescale(exponent)?;
    let balance = a.shifts.lazy().broadcast_cols() - b.shifts.lazy().broadcast_rows();
    let lift = unit_shifts((exponents(c.lazy()) - balance.clone()).per_col(Reduce::Max))?;
    let c = c.lazy().ldexp(lift.lazy().broadcast() - balance.clone()).temp()?;
    let (noise, left, right) = (a.noise + b.noise, &a.form, &b.form);
    let sums = left.values.lazy().broadcast_cols() + right.values.lazy().broadcast_rows();
    if sums.abs().le(noise).any()? {
        let reason = "no unique solution: an eigenvalue of the left coefficient and one of the right \
                      add up to zero";
        return Err(fail::no_solution(op, reason));
    }
    let inverse = |c: Tree<'_>| {
        let mut y = (left.z.read().adjoint().lazy() * c * &right.z).temp()?;
        run(op, left.t.cx(), Sylvester { a: *left.t, b: *right.t, c: *y.write() })?;
        (left.z.lazy() * &y * right.z.read().adjoint()).temp()
    };
    let mut x = inverse(c.lazy())?;
    // Defective eigenvalues move too far for the test above.
    if frobenius(x.lazy())? * noise > frobenius(c.lazy())? {
        let reason = "the equation is singular to working precision, so no digit of a solution could \
                      be trusted";
        return Err(fail::no_solution(op, reason));
    }
    // Undoing the balance enlarges the errors of small entries, which one refinement removes.
    if balance.clone().ne(0.0).any()? {
        let residual = c.lazy() - a.balanced.lazy() * &x - x.lazy() * &b.balanced;
        x = (x.lazy() + inverse(residual)?).temp()?;
    }
    let x = x.lazy().ldexp(balance - lift.lazy().broadcast() - exponent).eval()?;
    faults.require_finite(x.lazy())?;
    Ok(x)
}

fn sylvester(faults: &mut Faults, a: Raw<'_>, b: Raw<'_>, c: Raw<'_>) -> Result<Tensor> {
    require_square(faults.op, a)?;
    require_beside(faults.op, a, ("b", b), [1, b.rows, b.rows])?;
    require_beside(faults.op, a, ("c", c), [1, a.rows, b.rows])?;
    let (b, c) = (b.on(a.cx), c.on(a.cx));
    if c.is_empty() {
        Intake::check(faults, "a", a)?;
        Intake::check(faults, "b", b)?;
        return Tensor::copy_of(c);
    }
    let (a, b) = (Scaled::balanced(faults, "a", a)?, Scaled::balanced(faults, "b", b)?);
    Intake::check(faults, "c", c)?;
    let coefficients = [Coefficient::new(faults, &a)?, Coefficient::new(faults, &b)?];
    solve(faults, coefficients, c)
}

fn lyapunov(faults: &mut Faults, a: Raw<'_>, q: Raw<'_>) -> Result<Tensor> {
    require_square(faults.op, a)?;
    require_beside(faults.op, a, ("q", q), a.dims())?;
    if a.is_empty() {
        return Tensor::copy_of(a);
    }
    let (a, q) = (Scaled::balanced(faults, "a", a)?, q.on(a.cx));
    Intake::check(faults, "q", q)?;
    let left = Coefficient::new(faults, &a)?;
    let right = left.adjoint()?;
    let x = solve(faults, [left, right], q)?;
    if q.lazy().ne(q.adjoint()).any()? {
        return Ok(x);
    }
    (x.lazy().scale(0.5) + x.read().adjoint().lazy().scale(0.5)).eval()
}

/// These balance the coefficients and work on their Schur forms, so a GPU needs `host_fallback`.
impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The `X` of `A·X + X·B = C`, for square `A` and `B`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, b) = (matrix![[1.0_f64, 2.0], [0.0, 3.0]], matrix![[1.0]]);
    /// assert_eq!(a.solve_sylvester(&b, &matrix![[6.0_f64], [8.0]])?, matrix![[1.0], [2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`schur`](Self::schur), and [`NoSolution`](crate::Error::NoSolution) if `A` and `−B`
    /// share an eigenvalue to working precision.
    #[track_caller]
    #[doc(alias("trsyl", "sylvester"))]
    pub fn solve_sylvester(&self, b: &Self, c: &Self) -> Result<Matrix<T, D>> {
        strict::<Two, _>("solve_sylvester", |faults| {
            sylvester(faults, self.raw(), b.raw(), c.raw())
        })
        .map(Array::wrap)
    }

    /// The `X` of `A·X + X·Aᴴ = Q`. It is exactly Hermitian if `Q` is.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let x = matrix![[-1.0_f64, 0.0], [0.0, -2.0]].solve_lyapunov(&matrix![[-2.0, 3.0], [3.0, -8.0]])?;
    /// assert_eq!(x, matrix![[1.0_f64, -1.0], [-1.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`solve_sylvester`](Self::solve_sylvester) with `B = Aᴴ`.
    #[track_caller]
    #[doc(alias("solve_continuous_lyapunov", "lyap"))]
    pub fn solve_lyapunov(&self, q: &Self) -> Result<Matrix<T, D>> {
        strict::<Two, _>("solve_lyapunov", |faults| lyapunov(faults, self.raw(), q.raw()))
            .map(Array::wrap)
    }
}
