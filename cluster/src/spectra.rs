//! The typed eigenvalue and singular value decompositions.

use orthant::{Vector, VectorRef};
use orthant_core::{Real, Result, Scalar};

use crate::DistMatrix;
use crate::linalg::spectral;

pub(crate) fn reals<R: Real>(values: Vec<f64>) -> Vector<R> {
    values.into_iter().map(R::from_f64).collect()
}

impl<T: Scalar> DistMatrix<T> {
    /// The eigenvalues and eigenvectors of a Hermitian matrix.
    ///
    /// # Errors
    /// [`Shape`](orthant::Error::Shape), [`NonFinite`](orthant::Error::NonFinite),
    /// [`NotHermitian`](orthant::Error::NotHermitian) beyond `√ε` of the largest entry,
    /// [`Overflow`](orthant::Error::Overflow) and [`NoConvergence`](orthant::Error::NoConvergence).
    #[doc(alias("pdsyevd", "pzheevd"))]
    pub fn eigh(&self) -> Result<Eigh<T>> {
        let (values, vectors) = spectral::eigh(&self.block, true)?;
        Ok(Eigh { values: reals(values), vectors: Self::wrap(vectors) })
    }

    /// The eigenvalues of a Hermitian matrix, ascending, on every rank.
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh).
    pub fn eigvalsh(&self) -> Result<Vector<T::Real>> {
        spectral::eigh(&self.block, false).map(|(values, _)| reals(values))
    }

    /// The thin singular value decomposition: with k = min(m, n), `U` is m×k and `Vᴴ` is k×n.
    ///
    /// # Errors
    /// [`NonFinite`](orthant::Error::NonFinite), [`Overflow`](orthant::Error::Overflow) and
    /// [`NoConvergence`](orthant::Error::NoConvergence).
    #[doc(alias = "pdgesvd")]
    pub fn svd(&self) -> Result<Svd<T>> {
        let (u, s, vh) = spectral::svd(&self.block, true)?;
        Ok(Svd { u: Self::wrap(u), s: reals(s), vh: Self::wrap(vh) })
    }

    /// The singular values, descending, on every rank.
    ///
    /// # Errors
    /// As for [`svd`](Self::svd).
    pub fn svdvals(&self) -> Result<Vector<T::Real>> {
        spectral::svd(&self.block, false).map(|(_, s, _)| reals(s))
    }
}

/// The result of [`DistMatrix::eigh`].
///
/// ```no_run
/// # use orthant_cluster::{DistMatrix, Grid};
/// # let grid = Grid::new()?;
/// let eigh = DistMatrix::from_fn(&grid, 300, 300, |_, _| 1.0_f64)?.eigh()?;
/// assert!((eigh.values()[299] - 300.0).abs() < 1e-10);
/// # Ok::<(), orthant::Error>(())
/// ```
#[derive(Debug)]
pub struct Eigh<T: Scalar> {
    values: Vector<T::Real>,
    vectors: DistMatrix<T>,
}

impl<T: Scalar> Eigh<T> {
    /// The eigenvalues, ascending, on every rank.
    pub fn values(&self) -> &VectorRef<T::Real> {
        &self.values
    }

    /// The eigenvectors, as orthonormal columns. In each, the first entry whose magnitude is within
    /// 0.1% of the largest is real and positive.
    pub fn vectors(&self) -> &DistMatrix<T> {
        &self.vectors
    }

    /// [`values`](Self::values) and [`vectors`](Self::vectors).
    pub fn into_parts(self) -> (Vector<T::Real>, DistMatrix<T>) {
        (self.values, self.vectors)
    }
}

/// The result of [`DistMatrix::svd`].
///
/// ```no_run
/// # use orthant_cluster::{DistMatrix, Grid};
/// # let grid = Grid::new()?;
/// let svd = DistMatrix::from_fn(&grid, 400, 100, |_, _| 1.0_f64)?.svd()?;
/// assert!((svd.s()[0] - 200.0).abs() < 1e-10);
/// # Ok::<(), orthant::Error>(())
/// ```
#[derive(Debug)]
pub struct Svd<T: Scalar> {
    u: DistMatrix<T>,
    s: Vector<T::Real>,
    vh: DistMatrix<T>,
}

impl<T: Scalar> Svd<T> {
    /// The left singular vectors, as orthonormal columns with the phases of [`Eigh::vectors`].
    pub fn u(&self) -> &DistMatrix<T> {
        &self.u
    }

    /// The singular values, descending, on every rank.
    pub fn s(&self) -> &VectorRef<T::Real> {
        &self.s
    }

    /// The adjoints of the right singular vectors, as orthonormal rows.
    pub fn vh(&self) -> &DistMatrix<T> {
        &self.vh
    }

    /// [`u`](Self::u), [`s`](Self::s) and [`vh`](Self::vh).
    pub fn into_parts(self) -> (DistMatrix<T>, Vector<T::Real>, DistMatrix<T>) {
        (self.u, self.s, self.vh)
    }
}
