//! The typed factorisations and solvers.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant::{Cpu, Create, Indices, Vector, VectorRef};
use orthant_core::{Result, Scalar};

use crate::DistMatrix;
use crate::linalg::{cholesky, lstsq, lu, qr, solve};
use crate::spectra::reals;

impl<T: Scalar> DistMatrix<T> {
    /// The `x` of `A·x = b`. It scales rows and columns, factors, estimates the condition and refines.
    /// [`lu`](Self::lu) is the raw path.
    ///
    /// ```no_run
    /// # use orthant_cluster::{DistMatrix, Grid};
    /// let grid = Grid::new()?;
    /// let a = DistMatrix::from_fn(&grid, 500, 500, |i, j| if i == j { 4.0_f64 } else { 0.0 })?;
    /// let x = a.solve(&DistMatrix::from_fn(&grid, 500, 1, |_, _| 2.0)?)?;
    /// assert_eq!(x.norm_max()?, 0.5);
    /// # Ok::<(), orthant::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](orthant::Error::Shape), [`NonFinite`](orthant::Error::NonFinite),
    /// [`Singular`](orthant::Error::Singular), [`IllConditioned`](orthant::Error::IllConditioned) if
    /// the reciprocal condition number of the scaled matrix is below ε,
    /// [`Overflow`](orthant::Error::Overflow), and [`NoSolution`](orthant::Error::NoSolution) if
    /// elimination is so unstable that refinement does not repair it.
    #[doc(alias("pdgesv", "pdgesvx"))]
    pub fn solve(&self, b: &Self) -> Result<Self> {
        solve::solve(&self.block, &b.block).map(|solution| Self::wrap(solution.x))
    }

    /// The least-squares solution of `A·x = b` for a matrix of full rank; for a wide matrix, the
    /// solution of least norm.
    ///
    /// # Errors
    /// [`Shape`](orthant::Error::Shape), [`NonFinite`](orthant::Error::NonFinite),
    /// [`Overflow`](orthant::Error::Overflow), and [`NoSolution`](orthant::Error::NoSolution) if the
    /// reciprocal condition number of the scaled matrix is below `2·√max(m, n)·ε`.
    #[doc(alias = "pdgels")]
    pub fn lstsq(&self, b: &Self) -> Result<Lstsq<T>> {
        let (x, norms) = lstsq::lstsq(&self.block, &b.block)?;
        let rank = self.nrows().min(self.ncols());
        let residual_norm = T::Real::from_f64(lstsq::total(&norms));
        let residual_norms = if self.nrows() == 0 {
            x.grid.all.agree("lstsq", Cpu::default().zero_vector(b.ncols()))?
        } else {
            reals(norms)
        };
        Ok(Lstsq { solution: Self::wrap(x), rank, residual_norms, residual_norm })
    }

    /// `P·A = L·U`, for any shape. It succeeds on a singular matrix.
    ///
    /// # Errors
    /// [`NonFinite`](orthant::Error::NonFinite), [`Overflow`](orthant::Error::Overflow), and
    /// [`Singular`](orthant::Error::Singular) if ScaLAPACK fails on a pivot that has become subnormal.
    #[doc(alias = "pdgetrf")]
    pub fn lu(&self) -> Result<Lu<T>> {
        self.block.begin("lu")?;
        Ok(Lu(lu::Factors::new("lu", self.block.copy("lu")?)?, PhantomData))
    }

    /// As [`lu`](Self::lu), in the matrix's own memory, which is lost on failure.
    ///
    /// # Errors
    /// As for [`lu`](Self::lu).
    pub fn into_lu(self) -> Result<Lu<T>> {
        self.block.begin("into_lu")?;
        Ok(Lu(lu::Factors::new("lu", self.block)?, PhantomData))
    }

    /// `A = L·Lᴴ`, for a Hermitian, positive definite matrix.
    ///
    /// # Errors
    /// [`Shape`](orthant::Error::Shape), [`NonFinite`](orthant::Error::NonFinite),
    /// [`NotHermitian`](orthant::Error::NotHermitian) beyond `√ε` of the largest entry, and
    /// [`NotPositiveDefinite`](orthant::Error::NotPositiveDefinite).
    #[doc(alias = "pdpotrf")]
    pub fn cholesky(&self) -> Result<Cholesky<T>> {
        cholesky::factor(&self.block).map(|l| Cholesky(Self::wrap(l)))
    }

    /// The thin `A = Q·R`, for any shape.
    ///
    /// # Errors
    /// [`NonFinite`](orthant::Error::NonFinite).
    #[doc(alias = "pdgeqrf")]
    pub fn qr(&self) -> Result<Qr<T>> {
        self.block.begin("qr")?;
        self.block.require_finite("qr", "a")?;
        Ok(Qr(qr::Factors::new("qr", self.block.copy("qr")?)?, PhantomData))
    }

    /// As [`qr`](Self::qr), in the matrix's own memory, which is lost on failure.
    ///
    /// # Errors
    /// As for [`qr`](Self::qr).
    pub fn into_qr(self) -> Result<Qr<T>> {
        self.block.begin("into_qr")?;
        self.block.require_finite("qr", "a")?;
        Ok(Qr(qr::Factors::new("qr", self.block)?, PhantomData))
    }
}

/// The factors of [`DistMatrix::lu`].
///
/// ```no_run
/// # use orthant_cluster::{DistMatrix, Grid};
/// # let grid = Grid::new()?;
/// let a = DistMatrix::from_fn(&grid, 500, 500, |i, j| if i + j == 499 { 4.0_f64 } else { 0.0 })?;
/// let lu = a.into_lu()?;
/// assert_eq!(lu.p()?[0], 499);
/// assert_eq!(lu.solve(&DistMatrix::from_fn(&grid, 500, 3, |_, _| 2.0)?)?.norm_max()?, 0.5);
/// # Ok::<(), orthant::Error>(())
/// ```
pub struct Lu<T>(lu::Factors, PhantomData<T>);

impl<T: Scalar> Lu<T> {
    /// The `x` of `A·x = b`, with no estimate of the condition and no refinement.
    ///
    /// # Errors
    /// [`Shape`](orthant::Error::Shape), [`NonFinite`](orthant::Error::NonFinite),
    /// [`Singular`](orthant::Error::Singular) for a pivot that is exactly zero, and
    /// [`Overflow`](orthant::Error::Overflow).
    pub fn solve(&self, b: &DistMatrix<T>) -> Result<DistMatrix<T>> {
        self.0.solve(&b.block).map(DistMatrix::wrap)
    }

    /// `L`: m×min(m, n), lower triangular, with ones on its diagonal.
    ///
    /// # Errors
    /// [`Overflow`](orthant::Error::Overflow).
    pub fn l(&self) -> Result<DistMatrix<T>> {
        self.0.l().map(DistMatrix::wrap)
    }

    /// `U`: min(m, n)×n, upper triangular.
    ///
    /// # Errors
    /// [`Overflow`](orthant::Error::Overflow).
    pub fn u(&self) -> Result<DistMatrix<T>> {
        self.0.u().map(DistMatrix::wrap)
    }

    /// `P` on every rank, as indices: row `i` of `P·A` is row `p[i]` of `A`.
    ///
    /// # Errors
    /// Those of [every collective call](crate#errors).
    pub fn p(&self) -> Result<Indices> {
        self.0.p().map(Indices::from_vec)
    }
}

impl<T> Debug for Lu<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Lu({} on {})", self.0.packed, self.0.packed.grid)
    }
}

/// The factor of [`DistMatrix::cholesky`].
///
/// ```no_run
/// # use orthant_cluster::{DistMatrix, Grid};
/// # let grid = Grid::new()?;
/// let a = DistMatrix::from_fn(&grid, 500, 500, |i, j| if i == j { 4.0_f64 } else { 0.0 })?;
/// assert_eq!(a.cholesky()?.l()?.norm_max()?, 2.0);
/// # Ok::<(), orthant::Error>(())
/// ```
#[derive(Debug)]
pub struct Cholesky<T>(DistMatrix<T>);

impl<T: Scalar> Cholesky<T> {
    /// The `x` of `A·x = b`.
    ///
    /// # Errors
    /// [`Shape`](orthant::Error::Shape), [`NonFinite`](orthant::Error::NonFinite) and
    /// [`Overflow`](orthant::Error::Overflow).
    pub fn solve(&self, b: &DistMatrix<T>) -> Result<DistMatrix<T>> {
        cholesky::solve(&self.0.block, &b.block).map(DistMatrix::wrap)
    }

    /// `L`: lower triangular, with a real, positive diagonal.
    ///
    /// # Errors
    /// None at present. It returns a `Result` as [`orthant::Cholesky::l`] does.
    pub fn l(&self) -> Result<&DistMatrix<T>> {
        Ok(&self.0)
    }

    /// [`l`](Self::l), with no copy.
    ///
    /// # Errors
    /// As for [`l`](Self::l).
    pub fn into_parts(self) -> Result<DistMatrix<T>> {
        Ok(self.0)
    }
}

/// The factors of [`DistMatrix::qr`].
///
/// ```no_run
/// # use orthant_cluster::{DistMatrix, Grid};
/// # let grid = Grid::new()?;
/// let qr = DistMatrix::from_fn(&grid, 1000, 3, |i, j| (i as f64).powi(j as i32))?.qr()?;
/// assert_eq!((qr.q()?.shape(), qr.r()?.shape()), ((1000, 3), (3, 3)));
/// # Ok::<(), orthant::Error>(())
/// ```
pub struct Qr<T>(qr::Factors, PhantomData<T>);

impl<T: Scalar> Qr<T> {
    /// The `x` of `A·x = b` for a square matrix.
    ///
    /// # Errors
    /// As for [`Lu::solve`].
    pub fn solve(&self, b: &DistMatrix<T>) -> Result<DistMatrix<T>> {
        self.0.solve(&b.block).map(DistMatrix::wrap)
    }

    /// `Q`: m×min(m, n), with orthonormal columns.
    ///
    /// # Errors
    /// Those of [every collective call](crate#errors).
    pub fn q(&self) -> Result<DistMatrix<T>> {
        self.0.q().map(DistMatrix::wrap)
    }

    /// `R`: min(m, n)×n, upper triangular, with a real diagonal that is not negative.
    ///
    /// # Errors
    /// [`Overflow`](orthant::Error::Overflow).
    pub fn r(&self) -> Result<DistMatrix<T>> {
        self.0.r().map(DistMatrix::wrap)
    }

    /// [`q`](Self::q) and [`r`](Self::r).
    ///
    /// # Errors
    /// As for [`r`](Self::r).
    pub fn into_parts(self) -> Result<(DistMatrix<T>, DistMatrix<T>)> {
        Ok((self.q()?, self.r()?))
    }
}

impl<T> Debug for Qr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Qr({} on {})", self.0.packed, self.0.packed.grid)
    }
}

/// The result of [`DistMatrix::lstsq`].
///
/// ```no_run
/// # use orthant_cluster::{DistMatrix, Grid};
/// # let grid = Grid::new()?;
/// let a = DistMatrix::from_fn(&grid, 1000, 2, |i, j| if j == 0 { 1.0 } else { i as f64 })?;
/// let fit = a.lstsq(&DistMatrix::from_fn(&grid, 1000, 1, |i, _| 1.0 + 2.0 * i as f64)?)?;
/// assert!(fit.residual_norms()[0] < 1e-9);
/// # Ok::<(), orthant::Error>(())
/// ```
#[derive(Debug)]
pub struct Lstsq<T: Scalar> {
    solution: DistMatrix<T>,
    rank: usize,
    residual_norms: Vector<T::Real>,
    residual_norm: T::Real,
}

impl<T: Scalar> Lstsq<T> {
    /// `x`, with a column for each of `b`.
    pub fn solution(&self) -> &DistMatrix<T> {
        &self.solution
    }

    /// [`solution`](Self::solution), by value.
    pub fn into_solution(self) -> DistMatrix<T> {
        self.solution
    }

    /// The rank of the matrix, which is always min(m, n).
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// `‖b − A·x‖` for each column, on every rank.
    pub fn residual_norms(&self) -> &VectorRef<T::Real> {
        &self.residual_norms
    }

    /// `‖b − A·x‖` over all columns together, on every rank.
    pub fn residual_norm(&self) -> T::Real {
        self.residual_norm
    }
}
