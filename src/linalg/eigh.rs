//! The Hermitian eigenproblem.

use orthant_core::{Dtype, Result, Scalar, call, fail};

use super::faults::{Each, each};
use super::intake::{Intake, Reading};
use super::{Faults, phase, strict};
use crate::gate::{Dest, Raw, Tensor};
use crate::kind::{Matrices, Three, Two};
use crate::{Array, Cpu, Device, Ref};

/// Scales each item of a copy so that its largest entry is near one, if any item needs that, and
/// gives the exponents by which to scale the values back.
pub(super) fn normalize(intake: &Intake, a: Dest<'_>) -> Result<Option<Tensor>> {
    let exponents = intake.exponent(a.dtype);
    if intake.moderate(a.dtype)? {
        return Ok(None);
    }
    a.lazy().ldexp(-exponents.clone().broadcast()).store(a)?;
    exponents.temp().map(Some)
}

/// Undoes [`normalize`] on the values.
pub(super) fn restore(
    faults: &mut Faults,
    values: Dest<'_>,
    exponents: Option<&Tensor>,
) -> Result<()> {
    if let Some(exponents) = exponents {
        values.lazy().ldexp(exponents.lazy().broadcast()).store(values)?;
        faults.require_finite(values.lazy())?;
    }
    Ok(())
}

/// Records the items for which the engine has no result, whatever its status says.
pub(super) fn require_converged(faults: &mut Faults, info: &Tensor, values: Raw<'_>) -> Result<()> {
    let failed = info.lazy().broadcast().ne(0.0) | !values.lazy().is_finite();
    faults.flag(failed.cast(Dtype::Index).largest(), |op, _| fail::no_convergence(op))
}

/// The values, and the vectors if they are wanted.
pub(crate) fn decompose(
    faults: &mut Faults,
    from: Raw<'_>,
    reading: Reading,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let (cx, [items, n, _]) = (from.cx, from.dims());
    let mut matrix =
        if vectors { Tensor::unfilled } else { Tensor::temp }(cx, from.dtype, from.dims())?;
    let mut eigenvalues = Tensor::unfilled(cx, from.dtype.real(), [items, n, 1])?;
    let (a, values) = (matrix.write(), eigenvalues.write());
    let intake = Intake::new(faults, "a", from, reading, Some(a))?;
    if !a.is_empty() {
        let exponents = normalize(&intake, a)?;
        let mut info = Tensor::temp(cx, Dtype::Index, [items, 1, 1])?;
        cx.run(call::Eigh { a: *a, values: *values, vectors, info: *info.write() })?;
        require_converged(faults, &info, values.read())?;
        restore(faults, values, exponents.as_ref())?;
        faults.poison(values)?;
        if vectors {
            phase::fix_columns(a)?;
            faults.poison(a)?;
        }
    }
    Ok((eigenvalues, matrix))
}

/// `A = V·diag(λ)·Vᴴ` for a Hermitian `A`.
///
/// ```
/// # use orthant::prelude::*;
/// let eigh = matrix![[2.0, 1.0], [1.0, 2.0]].eigh()?;
/// assert!((eigh.values() - vector![1.0, 3.0]).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Eigh<T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    values: Array<T::Real, D, K::Column>,
    vectors: Array<T, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Eigh<T, D, K> {
    pub(crate) fn wrap((values, vectors): (Tensor, Tensor)) -> Self {
        Self { values: Array::wrap(values), vectors: Array::wrap(vectors) }
    }

    #[track_caller]
    pub(crate) fn of(a: Raw<'_>, reading: Reading) -> Result<Self> {
        strict::<K, _>("eigh", |faults| decompose(faults, a, reading, true)).map(Self::wrap)
    }

    #[track_caller]
    pub(crate) fn of_each(a: &Ref<T, D, K>, reading: Reading) -> Result<Each<Self, D>> {
        each("eigh", a, |faults| decompose(faults, a.raw(), reading, true).map(Self::wrap))
    }

    #[track_caller]
    pub(crate) fn values_of(a: Raw<'_>, reading: Reading) -> Result<Array<T::Real, D, K::Column>> {
        strict::<K, _>("eigvalsh", |faults| {
            Ok(Array::wrap(decompose(faults, a, reading, false)?.0))
        })
    }

    /// The eigenvalues, ascending.
    pub fn values(&self) -> &Ref<T::Real, D, K::Column> {
        &self.values
    }

    /// The orthonormal eigenvectors, as columns. In each, the first entry whose magnitude is within
    /// 0.1% of the largest is real and positive.
    pub fn vectors(&self) -> &Ref<T, D, K> {
        &self.vectors
    }

    /// [`values`](Self::values) and [`vectors`](Self::vectors).
    #[allow(clippy::type_complexity)]
    pub fn into_parts(self) -> (Array<T::Real, D, K::Column>, Array<T, D, K>) {
        (self.values, self.vectors)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The eigenvalues and eigenvectors of a matrix that is Hermitian, to the tolerance of
    /// [`cholesky`](Self::cholesky).
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`NotHermitian`](crate::Error::NotHermitian), [`Overflow`](crate::Error::Overflow) and
    /// [`NoConvergence`](crate::Error::NoConvergence).
    #[track_caller]
    #[doc(alias("syev", "syevd", "heev", "heevd"))]
    pub fn eigh(&self) -> Result<Eigh<T, D, K>> {
        Eigh::of(self.raw(), Reading::Hermitian)
    }

    /// The eigenvalues alone, ascending.
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh).
    #[track_caller]
    pub fn eigvalsh(&self) -> Result<Array<T::Real, D, K::Column>> {
        Eigh::<T, D, K>::values_of(self.raw(), Reading::Hermitian)
    }
}

impl<T: Scalar, D: Device> Ref<T, D, Three> {
    /// As [`eigh`](Self::eigh), with the status of each item.
    #[track_caller]
    pub fn eigh_each(&self) -> Result<Each<Eigh<T, D, Three>, D>> {
        Eigh::of_each(self, Reading::Hermitian)
    }
}
