//! The Hermitian eigenproblem.

use std::f64::consts::SQRT_2;

use orthant_core::call::{Distribution, Reduce, Task};
use orthant_core::{Dtype, Result, Scalar, call};

use super::faults::{Each, each};
use super::intake::{Intake, Reading};
use super::spectrum::{has_failed, normalize, require_converged, restore, sort};
use super::{Faults, fused, phase, strict};
use crate::check;
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, trace};
use crate::kind::{Matrices, Three, Two};
use crate::{Array, Cpu, Device, Ref};

/// Gives the engine's status. On a GPU it is also set if the result fails a test, since cuSOLVER can
/// report success on a strongly graded matrix whose vectors it has left far from orthogonal.
fn on_engine(a: Dest<'_>, values: Dest<'_>, vectors: bool) -> Result<Tensor> {
    let mut status = Tensor::temp(a.cx, Dtype::Index, [a.items, 1, 1])?;
    let info = status.write();
    let size = (!a.cx.is_host()).then(|| frobenius(a.read()).temp()).transpose()?;
    a.cx.run(call::Eigh { a: *a, values: *values, vectors, info: *info })?;
    let Some(size) = size else { return Ok(status) };

    let tolerance = 16.0 * (4.0 + a.rows as f64) * a.dtype.epsilon();
    let drift = (values.lazy().per_item(Reduce::Norm) - &size).abs();
    let mut sound = drift.le(size.lazy().times(tolerance));
    if vectors {
        sound = sound & departure_from_unitary(a.read())?.le(tolerance);
    }
    sound.select(info, 1.0).store(info)?;
    Ok(status)
}

/// The norm of a Hermitian matrix, from a lower triangle with zeros above it.
fn frobenius(a: Raw<'_>) -> Tree<'_> {
    let diagonal = Tree::rows(a.rows).eq(Tree::cols(a.cols));
    diagonal.select(a, a.lazy().scale(SQRT_2)).per_item(Reduce::Norm)
}

/// The largest entry of `(VᴴV − I)·x` for a random `x`.
fn departure_from_unitary<'a>(v: Raw<'_>) -> Result<Tree<'a>> {
    let x = Tensor::random(v.cx, v.dtype, [1, v.rows, 1], Distribution::Uniform, 0)?;
    let image = (v.lazy() * &x).temp()?;
    Ok((v.adjoint().lazy() * image - x).abs().largest().temp()?.into())
}

/// The second method. Dropping the entries that cannot matter and shifting the rest makes a graded
/// matrix flat.
fn shifted(a: Dest<'_>, values: Dest<'_>, vectors: bool) -> Result<Tensor> {
    trace::choose("second attempt with a shift");
    let shift = frobenius(a.read()).times(1.5).temp()?;
    let negligible = shift.lazy().times(a.dtype.epsilon() / (4.0 * a.rows as f64)).broadcast();
    a.lazy().abs().le(negligible).select(0.0, a).store(a)?;
    (a.diagonal().lazy() + shift.lazy().broadcast().cast(a.dtype)).store(a.diagonal())?;
    let info = on_engine(a, values, vectors)?;
    (values.lazy() - shift.lazy().broadcast()).store(values)?;
    Ok(info)
}

/// True for a value below the one before it, as cuSOLVER leaves some in a cluster.
fn is_misplaced(values: Raw<'_>) -> Tree<'_> {
    values.lazy().lt(values.lazy().take_rows((Tree::rows(values.rows) - 1.0).max(0.0)))
}

/// The values, and the vectors if they are wanted.
pub(crate) fn decompose(
    faults: &mut Faults,
    from: Raw<'_>,
    reading: Reading,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let (mut values, mut matrix) = outputs(from, vectors)?;
    let ((a, mode), v) = (reading.of(from), matrix.write());
    let task = Task::Eigh { mode, values: *values.write(), vectors: vectors.then_some(*v) };
    if a.rows != a.cols || fused::attempt(faults, a, task)?.is_none() {
        compose(faults, from, reading, vectors, v, values.write())?;
        if vectors && !v.is_empty() {
            phase::fix_columns(v)?;
            faults.poison(v)?;
        }
    }
    Ok((values, matrix))
}

/// As [`decompose`], with the vectors as the engine leaves them.
pub(super) fn with_any_phase(
    faults: &mut Faults,
    from: Raw<'_>,
    reading: Reading,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let (mut values, mut matrix) = outputs(from, vectors)?;
    compose(faults, from, reading, vectors, matrix.write(), values.write())?;
    Ok((values, matrix))
}

/// Memory for the values, and for the vectors or else a copy to work on.
fn outputs(from: Raw<'_>, vectors: bool) -> Result<(Tensor, Tensor)> {
    let (cx, [items, n, _]) = (from.cx, from.dims());
    let matrix =
        if vectors { Tensor::unfilled } else { Tensor::temp }(cx, from.dtype, from.dims())?;
    Ok((Tensor::unfilled(cx, from.dtype.real(), [items, n, 1])?, matrix))
}

/// Copies `from` to `a`, and decomposes it there.
fn compose(
    faults: &mut Faults,
    from: Raw<'_>,
    reading: Reading,
    vectors: bool,
    a: Dest<'_>,
    values: Dest<'_>,
) -> Result<()> {
    let intake = Intake::new(faults, "a", from, reading, Some(a))?;
    if !a.is_empty() {
        let exponents = normalize(&intake, a)?;
        let is_rejected = |info: &Tensor| has_failed(info, values.read()).any();
        let mut info = check::tentative(|| on_engine(a, values, vectors), is_rejected)?;
        if (has_failed(&info, values.read()) | is_misplaced(values.read())).any()? {
            if has_failed(&info, values.read()).any()? {
                normalize(&Intake::new(faults, "a", from, reading, Some(a))?, a)?;
                info = shifted(a, values, vectors)?;
            }
            require_converged(faults, &info, values.read())?;
            sort(values, false, vectors.then_some(a))?;
        }
        restore(faults, values, exponents.as_ref())?;
        faults.poison(values)?;
    }
    Ok(())
}

/// `A = V·diag(λ)·Vᴴ` for a Hermitian `A`.
///
/// ```
/// # use orthant::prelude::*;
/// let eigh = matrix![[2.0_f64, 1.0], [1.0, 2.0]].eigh()?;
/// assert!((eigh.values() - vector![1.0, 3.0]).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Eigh<T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    values: Array<T::Real, D, K::Column>,
    vectors: Array<T, D, K>,
}

impl<T: Scalar, K: Matrices> Clone for Eigh<T, Cpu, K> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), vectors: self.vectors.clone() }
    }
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
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let eigh = matrix![[3.0_f64, 0.0], [0.0, 1.0]].eigh()?;
    /// assert!((eigh.vectors() - matrix![[0.0, 1.0], [1.0, 0.0]]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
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
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[2.0_f64, 1.0], [1.0, 2.0]];
    /// assert!((a.eigvalsh()? - vector![1.0, 3.0]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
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
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless the items are square. The other errors of
    /// [`eigh`](Self::eigh) are in the statuses.
    #[track_caller]
    pub fn eigh_each(&self) -> Result<Each<Eigh<T, D, Three>, D>> {
        Eigh::of_each(self, Reading::Hermitian)
    }
}
