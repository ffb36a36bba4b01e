//! Backward errors: how much, relative to its size, the input would have to change for the result to
//! be exact. Norms are Euclidean, or Frobenius for a matrix.

use orthant::prelude::*;

use crate::values::reals;

type Mat<T> = MatrixRef<T, AnyDevice>;

/// Random vectors that stand in for the identity where a whole product would cost as much as the
/// command. With this many, a norm is nearly always estimated within a factor of two.
const PROBES: usize = 16;

pub fn norm<T: Scalar>(a: &Mat<T>) -> Result<f64> {
    Ok(a.norm()?.to_f64())
}

fn column_norms<T: Scalar>(a: &Mat<T>) -> Result<Vec<f64>> {
    Ok(reals(&a.per_col().norm().eval()?.to_cpu()?))
}

/// An error of zero is zero, whatever it is measured against.
pub fn ratio(error: f64, size: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / size }
}

/// The largest, or NaN if there is one.
fn worst(errors: impl IntoIterator<Item = f64>) -> f64 {
    errors
        .into_iter()
        .fold(0.0, |worst, error| if error > worst || error.is_nan() { error } else { worst })
}

/// `b − A·x`, and the norms of its parts.
struct Misfit<T> {
    r: Matrix<T, AnyDevice>,
    a: f64,
    /// `‖r‖`, `‖x‖` and `‖b‖` for each column.
    columns: Vec<[f64; 3]>,
}

impl<T: Scalar> Misfit<T> {
    fn new(a: &Mat<T>, x: &Mat<T>, b: &Mat<T>) -> Result<Self> {
        let r = (b - a * x).eval()?;
        let [rs, xs, bs] = [column_norms(&r)?, column_norms(x)?, column_norms(b)?];
        let columns = (0..rs.len()).map(|j| [rs[j], xs[j], bs[j]]).collect();
        Ok(Self { r, a: norm(a)?, columns })
    }

    fn errors(&self) -> impl Iterator<Item = f64> {
        self.columns.iter().map(|&[r, x, b]| ratio(r, self.a * x + b))
    }
}

pub const SOLVE: &str = "‖b − A·x‖ / (‖A‖·‖x‖ + ‖b‖)";

/// Rigal and Gaches' backward error, for the worst column.
pub fn solve<T: Scalar>(a: &Mat<T>, x: &Mat<T>, b: &Mat<T>) -> Result<f64> {
    Ok(worst(Misfit::new(a, x, b)?.errors()))
}

pub const LSTSQ: &str = "the relative change to A and b that makes x the exact fit";

/// The backward error of a least-squares solution, for the worst column.
///
/// Two bounds are cheap: that of [`solve`], and Stewart's `‖Aᴴr‖ / (‖A‖·‖r‖)`. Both are loose for a
/// small residual that is not zero, and then Karlson and Waldén's estimate decides.
pub fn lstsq<T: Scalar>(a: &Mat<T>, x: &Mat<T>, b: &Mat<T>) -> Result<f64> {
    let misfit = Misfit::new(a, x, b)?;
    if a.is_empty() || misfit.a == 0.0 {
        return Ok(0.0);
    }
    // With A of norm one, neither product below can leave the range.
    let unit = (a / T::from_f64(misfit.a)).eval()?;
    let gradient = (unit.adjoint() * &misfit.r).eval()?;
    let stewart =
        column_norms(&gradient)?.into_iter().zip(&misfit.columns).map(|(g, [r, ..])| ratio(g, *r));
    let bounds: Vec<_> =
        misfit.errors().zip(stewart).map(|(first, second)| first.min(second)).collect();

    let (rows, cols) = a.shape();
    let small = rows.max(cols) as f64 * T::Real::EPSILON.to_f64();
    let loose = misfit.errors().zip(&bounds).filter(|&(_, &bound)| bound > small);
    // The least shift of any loose column overestimates for the others, and serves them all.
    let shift = loose.map(|(error, _)| error * error).reduce(f64::min);
    let Some(shift) = shift.filter(|_| rows >= cols) else {
        return Ok(worst(bounds));
    };
    let eye = a.device().identity::<T>(cols)?;
    let factor = match (unit.adjoint() * &unit + &eye * T::from_f64(shift)).eval()?.cholesky() {
        Err(Error::NotPositiveDefinite { .. }) => return Ok(worst(bounds)),
        factor => factor?,
    };
    let lengths = column_norms(&factor.l()?.lower().solve(&gradient)?)?;
    let estimates =
        lengths.iter().zip(&misfit.columns).map(|(&len, [_, x, b])| ratio(len, misfit.a * x + b));
    Ok(worst(bounds.iter().zip(estimates).map(|(bound, estimate)| bound.min(estimate))))
}

/// `‖M·Z‖` estimates `‖M‖`. For a few columns Z is the identity, and the norm exact.
pub fn probes<T: Scalar>(device: &AnyDevice, len: usize) -> Result<Matrix<T, AnyDevice>> {
    if len <= PROBES {
        return device.identity(len);
    }
    let mut z = device.zeros::<T>(len, PROBES)?;
    z.fill_normal(1)?;
    (&z * T::from_f64((len as f64).sqrt() / norm(&z)?)).eval()
}

pub const INVERSE: &str = "‖A·X − I‖ / (‖A‖·‖X‖)";

pub fn inverse<T: Scalar>(a: &Mat<T>, x: &Mat<T>) -> Result<f64> {
    let z = probes(a.device(), a.nrows())?;
    let error = norm(&(&z - a * &x.matmul(&z)?).eval()?)?;
    Ok(ratio(error, norm(a)? * norm(x)?))
}

pub const PSEUDO_INVERSE: &str = "‖A·X·A − A‖ / (‖A‖²·‖X‖)";

pub fn pseudo_inverse<T: Scalar>(a: &Mat<T>, x: &Mat<T>) -> Result<f64> {
    let image = a.matmul(&probes(a.device(), a.ncols())?)?;
    let error = norm(&(&image - a * &x.matmul(&image)?).eval()?)?;
    let size = norm(a)?;
    Ok(ratio(ratio(error, size), (size * norm(x)?).max(1.0)))
}

pub const PRODUCT: &str = "‖C − A·B‖ / (‖A‖·‖B‖)";

pub fn product<T: Scalar>(a: &Mat<T>, b: &Mat<T>, c: &Mat<T>) -> Result<f64> {
    let z = probes(a.device(), c.ncols())?;
    let error = norm(&(&c.matmul(&z)? - a * &b.matmul(&z)?).eval()?)?;
    Ok(ratio(ratio(error, norm(a)?), norm(b)?))
}

pub const FACTORS: &str = "‖A − U·diag(s)·Vᴴ‖ / ‖A‖";

/// The error of `A = U·diag(s)·Vᴴ`.
pub fn factors<T: Scalar>(
    a: &Mat<T>,
    u: &Mat<T>,
    s: &VectorRef<T::Real>,
    vh: &Mat<T>,
) -> Result<f64> {
    let s: Vector<T> = reals(s).into_iter().map(T::from_f64).collect();
    let scaled = u.mul_elem(s.to(a.device())?.broadcast_rows()).eval()?;
    Ok(ratio(norm(&(a - &scaled * vh).eval()?)?, norm(a)?))
}

/// The worst error of `A·x = λ·B·x` among the columns of `v`. Without `b`, B is the identity and
/// counts as exact.
pub fn eigenpairs<T: Scalar>(
    a: &Mat<T>,
    b: Option<&Mat<T>>,
    values: &[c64],
    v: &Mat<T>,
) -> Result<f64> {
    // As α·B·x = β·A·x, which an infinite value satisfies with β = 0.
    let ratios: Vec<_> = values
        .iter()
        .map(|&x| if x.is_finite() { [x, c64::ONE] } else { [c64::ONE, c64::ZERO] })
        .collect();
    let [alpha, beta] = [0, 1].map(|part| {
        let entries = ratios.iter().map(|ratio| T::from_parts(ratio[part].re, ratio[part].im));
        entries.collect::<Vector<T>>().to(a.device())
    });
    let (alpha, beta) = (alpha?, beta?);
    let (av, bv) = (a.matmul(v)?, b.map(|b| b.matmul(v)).transpose()?);
    let right = bv.as_deref().unwrap_or(v).mul_elem(alpha.broadcast_rows());
    let errors = column_norms(&(av.mul_elem(beta.broadcast_rows()) - right).eval()?)?;
    let (a, b, lengths) = (norm(a)?, b.map_or(Ok(0.0), norm)?, column_norms(v)?);
    let sizes = ratios.iter().map(|[alpha, beta]| beta.re * a + alpha.norm() * b);
    Ok(worst(sizes.enumerate().map(|(j, size)| ratio(ratio(errors[j], lengths[j]), size))))
}

/// How far `x` is from commuting with `a`, as any function of `a` does.
pub fn commutator<T: Scalar>(a: &Mat<T>, x: &Mat<T>) -> Result<f64> {
    let (size, z) = (norm(x)?, probes(a.device(), a.ncols())?);
    if size == 0.0 {
        return Ok(0.0);
    }
    let x = (x / T::from_f64(size)).eval()?;
    Ok(ratio(norm(&(a * &x.matmul(&z)? - &x * &a.matmul(&z)?).eval()?)?, norm(a)?))
}
