//! The exponential, by Al-Mohy and Higham's scaling and squaring of a Padé approximant.

use orthant_core::call::{Reduce, Unary};
use orthant_core::{Dtype, Region, Result, Scalar, fail};

use crate::fusion::Tree;
use crate::gate::{Raw, Tensor, maps, trace};
use crate::kind::Matrices;
use crate::linalg::eigen::scaled::{Scaled, shift};
use crate::linalg::intake::require_square;
use crate::linalg::{Faults, lu, solver, strict};
use crate::{Array, Device, Ref};

/// An approximant, and the size of matrix up to which its backward error is below rounding.
#[derive(Clone, Copy)]
struct Pade {
    degree: usize,
    reach: f64,
}

const SINGLE: Pade = Pade { degree: 7, reach: 3.92 };
const SHORT: Pade = Pade { degree: 7, reach: 0.95 };
const LONG: Pade = Pade { degree: 13, reach: 4.25 };

impl Pade {
    /// The coefficient of `A^power` in the numerator.
    fn coefficient(self, power: usize) -> f64 {
        let m = self.degree;
        (0..power).map(|j| (m - j) as f64 / ((2 * m - j) * (j + 1)) as f64).product()
    }

    /// The binary logarithm of the first coefficient of the error's series.
    fn log_error(self) -> f64 {
        let m = self.degree as f64;
        (self.coefficient(self.degree).powi(2) / (2.0 * m + 1.0)).log2()
    }

    /// The terms of the numerator whose powers have this parity, less one factor `A` if it is odd.
    fn terms(self, parity: usize, even: &[Tensor; 3]) -> Result<Tensor> {
        let term = |i: usize, base: usize| even[i].lazy().scale(self.coefficient(base + 2 * i + 2));
        let sum = |base| term(2, base) + term(1, base) + term(0, base);
        let eye = Tree::identity(even[0].dtype, even[0].rows, even[0].cols);
        let low = sum(parity) + eye.scale(self.coefficient(parity));
        if self.degree == 7 { low.temp() } else { (even[2].lazy() * sum(parity + 6) + low).temp() }
    }
}

pub(super) fn exponential(faults: &mut Faults, from: Raw<'_>) -> Result<Tensor> {
    require_square(faults.op, from)?;
    if from.is_empty() {
        return Tensor::copy_of(from);
    }
    let (n, mut scaled) = (from.rows, Scaled::balanced(faults, "a", from)?);
    let [upper, lower] = scaled.triangles()?;
    let triangular = (upper.lazy() | lower.lazy()).temp()?;
    let second = (scaled.a.lazy() * &scaled.a).temp()?;
    let fourth = (second.lazy() * &second).temp()?;
    let sixth = (fourth.lazy() * &second).temp()?;
    let mut even = [second, fourth, sixth];

    let (pade, mut squarings) = plan(&scaled, &even)?;
    // Each squaring doubles the error, unless the diagonal can be put right on the way.
    let hopeless = squarings.lazy().ge(-from.dtype.epsilon().log2()) & !triangular.lazy();
    faults.flag(hopeless.cast(Dtype::Index), |op, _| {
        let detail = "`a` is so large that rounding its entries leaves no digit of the result";
        fail::no_solution(op, detail)
    })?;
    faults.replace(squarings.write(), 0.0.into())?;
    let exponent = (scaled.exponent.lazy() - &squarings).temp()?;
    for (x, power) in [&mut scaled.a].into_iter().chain(&mut even).zip([1.0, 2.0, 4.0, 6.0]) {
        shift(x.write(), exponent.lazy().times(power))?;
    }
    let mut x = approximant(faults, pade, &scaled.a, &even)?;
    drop(even);

    let has_triangles = triangular.lazy().any()?;
    if has_triangles {
        // Pivoting leaves rounding errors in the empty triangle.
        let below = Tree::inside(Region::StrictLower, n, n) & upper.lazy().broadcast();
        let above = Tree::inside(Region::StrictUpper, n, n) & lower.lazy().broadcast();
        x = (below | above).select(0.0, &x).temp()?;
    }
    let most = squarings.lazy().total(Reduce::Max).read_f64()? as usize;
    for done in 0..=most {
        if done > 0 {
            let square = x.lazy() * &x;
            let active = || squarings.lazy().ge(done).broadcast();
            x = if from.items == 1 { square } else { active().select(square, &x) }.temp()?;
        }
        if has_triangles {
            let to_come = (squarings.lazy() - done).max(0.0).broadcast();
            let exact = from.diagonal().lazy().ldexp(-to_come).unary(Unary::Exp);
            let diagonal = x.write().diagonal();
            triangular.lazy().broadcast().select(exact, diagonal).store(diagonal)?;
        }
    }
    let mut result = scaled.unbalanced(x.lazy(), 0.0).eval()?;
    faults.require_finite(result.lazy())?;
    faults.poison(result.write())?;
    Ok(result)
}

/// The approximant for the batch, and how often each item's result must be squared.
fn plan(scaled: &Scaled, even: &[Tensor; 3]) -> Result<(Pade, Tensor)> {
    let (a, dtype) = (scaled.a.read(), scaled.a.dtype);
    let norm = a.lazy().norm_1().temp()?;
    let largest = norm.lazy().ldexp(&scaled.exponent).total(Reduce::Max).read_f64()?;
    let pade = match dtype.real() {
        Dtype::F32 => SINGLE,
        _ if largest <= SHORT.reach => SHORT,
        _ => LONG,
    };
    trace::choose(if pade.degree == 7 { "Pade 7" } else { "Pade 13" });
    if largest <= pade.reach {
        return Ok((pade, Tensor::zeros(a.cx, dtype.real(), norm.dims())?));
    }
    // The roots of the norms of powers can be far below the norm, and then save squarings. What
    // underflow may have taken from the sixth power is the least that they can show.
    let root =
        |x: &Tensor, power: f64| x.lazy().norm_1().unary(Unary::Log2).times(1.0 / power).temp();
    let size = root(&even[1], 4.0)?;
    let size =
        size.lazy().max(root(&even[2], 6.0)?).max(f64::from(12 - dtype.max_exponent()) / 6.0);

    // But powers that are small by cancellation have large rounding errors, as those of |A| show.
    let sizes = a
        .lazy()
        .abs()
        .cast(Dtype::F64)
        .unscale(norm.lazy().cast(Dtype::F64).max(1.0).broadcast())
        .temp()?;
    let mut sums = Tensor::temp(a.cx, Dtype::F64, [a.items, a.rows, 1])?;
    maps::fill(sums.write(), 1.0.into())?;
    for _ in 0..=2 * pade.degree {
        sums = (sizes.read().t().lazy() * &sums).temp()?;
    }
    let error = sums.lazy().largest().unary(Unary::Log2).cast(dtype.real());
    let excess = error + (pade.log_error() - (0.5 * dtype.epsilon()).log2());
    let for_rounding = excess.times(0.5 / pade.degree as f64) + norm.lazy().unary(Unary::Log2);
    let needed = (size - pade.reach.log2()).max(for_rounding) + &scaled.exponent;
    Ok((pade, needed.unary(Unary::Ceil).max(0.0).temp()?))
}

fn approximant(faults: &mut Faults, pade: Pade, a: &Tensor, even: &[Tensor; 3]) -> Result<Tensor> {
    let (v, u) = (pade.terms(0, even)?, (a.lazy() * pade.terms(1, even)?).temp()?);
    let (mut x, denominator) = ((v.lazy() + &u).temp()?, (v.lazy() - &u).temp()?);
    faults.require_finite(denominator.lazy())?;
    let (factors, out) = (lu::Factors::in_place(faults, denominator)?, x.write());
    solver::apply(&factors, false, out.read(), out)?;
    Ok(x)
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The matrix exponential. [`exp`](crate::expr::Functions::exp) works entry by entry.
    ///
    /// It balances the matrix, and scales and squares a Padé approximant. All of it runs on a GPU.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let turn = matrix![[0.0_f64, -1.0], [1.0, 0.0]].expm()?;
    /// assert!((turn[(1, 0)] - 1_f64.sin()).abs() < 1e-15);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite) and
    /// [`Overflow`](crate::Error::Overflow). [`NoSolution`](crate::Error::NoSolution) if the
    /// matrix is not triangular and its norm is beyond about `1/ε`, where no digit could be trusted.
    #[track_caller]
    pub fn expm(&self) -> Result<Array<T, D, K>> {
        strict::<K, _>("expm", |faults| exponential(faults, self.raw())).map(Array::wrap)
    }
}
