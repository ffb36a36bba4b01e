//! Cholesky's factorisation of a positive semidefinite matrix.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use orthant_core::call::{Band, BandProduct, Distribution, Pstrf, Reduce, Unary};
use orthant_core::{Dtype, Region, Rest, Result, Scalar, Scheme, Trans, Uplo, c64, fail};

use crate::dense::Marks;
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor, blas, maps, operation, transfer};
use crate::kind::{One, Two};
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::pivoting::unpermute;
use crate::linalg::solver::{Determinant, Factored, Prepared, Solver, State};
use crate::linalg::{Faults, Solve, rank, strict};
use crate::{Array, Cpu, Device, Indices, Matrix, MatrixView, Ref, View};

/// From this order on, the host tests what is left on random vectors sooner than it forms it.
const LEAST_PROBED: usize = 256;
/// An entry above the tolerance gives a product below `1/MARGIN` of it with a chance of 1 in 80, and
/// so escapes all the vectors with one below 10⁻¹⁵.
const PROBES: usize = 8;
const MARGIN: f64 = 64.0;

/// `P·A·Pᵀ = L·Lᴴ` for one matrix, untyped. `L` is square, and zero from column `rank` on.
struct Factors {
    plain: super::Factors,
    perm: Tensor,
    rank: usize,
    cutoff: f64,
}

impl Factors {
    fn new(faults: &mut Faults, a: Raw<'_>, reading: Reading, given: Option<f64>) -> Result<Self> {
        let cutoff = rank::cutoff(faults.op, a, given)?;
        let l = Tensor::unfilled(a.cx, a.dtype, a.dims())?;
        let plain = super::Factors { state: State::new(a), reading, l };
        let perm = Tensor::temp(a.cx, Dtype::Index, [1, a.rows, 1])?;
        let mut factors = Self { plain, perm, rank: 0, cutoff };
        factors.factor(faults, a)?;
        Ok(factors)
    }

    fn factor(&mut self, faults: &mut Faults, from: Raw<'_>) -> Result<()> {
        let intake =
            Intake::new(faults, "a", from, self.plain.reading, Some(self.plain.l.write()))?;
        if !from.is_empty() {
            let (extreme, a) = (!intake.moderate(from.dtype)?, self.plain.l.write());
            // The shift is even, so that its square root is exact.
            let half = intake.exponent(a.dtype).times(0.5).unary(Unary::Floor).broadcast();
            let shift = if extreme { half.clone().times(-2.0) } else { 0.0.into() };
            if extreme {
                a.lazy().ldexp(shift.clone()).store_region(a, Region::Lower)?;
            }
            let mut rank = Tensor::temp(a.cx, Dtype::Index, [1; 3])?;
            let (cutoff, perm) = (self.cutoff, *self.perm.write());
            a.cx.run(Pstrf { a: *a, cutoff, perm, rank: *rank.write() })?;
            self.rank = transfer::read_one(rank.read())?;
            if self.rank < from.rows {
                let probed = from.cx.is_host() && !extreme && from.rows - self.rank >= LEAST_PROBED;
                if !(probed && self.is_plainly_semidefinite(from)?) {
                    self.require_semidefinite(faults.op, from, shift)?;
                }
                self.plain.state.zero_pivots.push((0, self.rank + 1));
            }
            if extreme {
                let l = self.plain.l.write();
                l.lazy().ldexp(half).store_region(l, Region::Lower)?;
            }
        }
        self.plain.state.finish(intake, faults);
        Ok(())
    }

    /// A view of `a` whose lower triangle was factored.
    fn lower<'a>(&self, a: Raw<'a>) -> Raw<'a> {
        if self.plain.reading == Reading::Triangle(Uplo::Upper) { a.adjoint() } else { a }
    }

    /// The largest entry that may be left of `a·2^shift`.
    fn tolerance<'a>(&self, a: Raw<'a>, shift: Tree<'a>) -> Tree<'a> {
        let epsilon = a.dtype.epsilon();
        let share = 2.0 * self.cutoff.max(a.rows as f64 * epsilon) + epsilon.sqrt();
        a.diagonal().lazy().re().ldexp(shift).per_item(Reduce::Max).times(share).broadcast()
    }

    /// Whether what is left of `a` is far below the tolerance on random vectors, which costs O(n²).
    fn is_plainly_semidefinite(&self, a: Raw<'_>) -> Result<bool> {
        let (n, rank, dims) = (a.rows, self.rank, [1, a.rows, PROBES]);
        let mut probes =
            Tensor::random(a.cx, a.dtype, dims, Distribution::Normal, Tensor::PROBE_SEED)?;
        let below = self.plain.l.read().block(rank..n, 0..rank);
        let half = (below.adjoint().lazy() * probes.read().row_range(rank..n)).temp()?;
        let explained = (below.lazy() * half).temp()?;
        maps::fill(probes.write().row_range(0..rank), 0.0.into())?;
        unpermute(&self.perm, probes.write())?;
        let mut images = Tensor::temp(a.cx, a.dtype, dims)?;
        let lower = self.lower(a);
        let copy = blas::copy_unless_column_major(lower)?;
        let entries = copy.as_deref().copied().unwrap_or(*lower);
        let whole = Band { entries, scheme: Scheme::triangle(n, n, Uplo::Lower, Rest::Hermitian) };
        let (alpha, beta, x, y) = (c64::ONE, c64::ZERO, *probes, *images.write());
        a.cx.run(BandProduct { alpha, a: whole, trans: Trans::No, x, beta, y })?;
        let left = images.lazy().take_rows(self.perm.read().row_range(rank..n)) - explained;
        Ok(!(!left.abs().times(MARGIN).le(self.tolerance(a, 0.0.into()))).any()?)
    }

    /// A negligible diagonal makes all that is left negligible only if the matrix is semidefinite, so
    /// this forms what is left of `a·2^shift`.
    fn require_semidefinite(&self, op: &'static str, a: Raw<'_>, shift: Tree<'_>) -> Result<()> {
        let (n, rank, lower) = (a.rows, self.rank, self.lower(a));
        let left = self.perm.read().row_range(rank..n).lazy();
        let (row, col) = (left.clone().broadcast_cols(), left.broadcast_rows());
        let stored =
            lower.lazy().gather(row.clone().max(col.clone()), row.clone().min(col.clone()));
        let mirrored = row
            .clone()
            .eq(col.clone())
            .select(stored.clone().re().cast(a.dtype), stored.clone().conj());
        let mut rest = row.gt(col).select(stored, mirrored).ldexp(shift.clone()).temp()?;
        let below = self.plain.l.read().block(rank..n, 0..rank);
        blas::herk(-1.0, below, 1.0, rest.write(), Uplo::Lower)?;

        let small = rest.lazy().abs().le(self.tolerance(a, shift));
        if (Tree::inside(Region::Lower, n - rank, n - rank) & !small).any()? {
            return Err(fail::not_positive_definite(op, rank));
        }
        Ok(())
    }

    fn l(&self, op: &'static str) -> Result<Raw<'_>> {
        self.plain.state.factored(op).map(|_| self.plain.l.read().col_range(0..self.rank))
    }
}

impl Solver for Factors {
    fn state(&self) -> &State {
        &self.plain.state
    }

    fn solve_scaled(&self, adjoint: bool, b: Raw<'_>, x: Dest<'_>) -> Result<()> {
        b.lazy().take_rows(&self.perm).store(x)?;
        self.plain.solve_scaled(adjoint, x.read(), x)?;
        unpermute(&self.perm, x)
    }

    fn multiply_scaled(&self, adjoint: bool, x: Dest<'_>) -> Result<()> {
        x.lazy().take_rows(&self.perm).store(x)?;
        self.plain.multiply_scaled(adjoint, x)?;
        unpermute(&self.perm, x)
    }

    fn determinant_scaled(&self) -> Result<Determinant> {
        self.plain.determinant_scaled()
    }

    fn invert_scaled(&self, x: Dest<'_>) -> Result<()> {
        self.plain.invert_scaled(x)?;
        unpermute(&self.perm, x)?;
        unpermute(&self.perm, x.t())
    }
}

/// `P·A·Pᵀ = L·Lᴴ`, where `L` has as many columns as `A` has rank.
///
/// Below full rank, the solves of [`Solve`] give [`Error::Singular`](crate::Error::Singular) and the
/// determinant is zero.
///
/// ```
/// # use orthant::prelude::*;
/// let (p, l) = matrix![[1.0, 2.0], [2.0, 4.0]].cholesky_pivoted()?.into_parts()?;
/// assert_eq!((p, l), (vector![1, 0], matrix![[2.0], [1.0]]));
/// # Ok::<(), Error>(())
/// ```
pub struct PivotedCholesky<T, D = Cpu> {
    factors: Factors,
    marks: Marks<T, D, Two>,
}

impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The Cholesky factorisation of a positive semidefinite matrix, which is Hermitian to the
    /// tolerance of [`cholesky`](Self::cholesky).
    ///
    /// Each pivot is the largest diagonal entry that is left, and the first among equals. It stops
    /// when that is at most the first pivot times the cutoff of [`rank`](Self::rank).
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`NotHermitian`](crate::Error::NotHermitian), and
    /// [`NotPositiveDefinite`](crate::Error::NotPositiveDefinite), with the step at which it stopped,
    /// if what is left has an entry above `2·cutoff + sqrt(ε)` times the first pivot.
    #[track_caller]
    #[doc(alias = "pstrf")]
    pub fn cholesky_pivoted(&self) -> Result<PivotedCholesky<T, D>> {
        PivotedCholesky::of(self.raw(), Reading::Hermitian, None)
    }

    /// As [`cholesky_pivoted`](Self::cholesky_pivoted), with a cutoff of your own. A large one gives
    /// an approximation of low rank.
    ///
    /// # Errors
    /// Those of [`cholesky_pivoted`](Self::cholesky_pivoted), and
    /// [`InvalidArgument`](crate::Error::InvalidArgument) for a cutoff that is negative or not
    /// finite.
    #[track_caller]
    pub fn cholesky_pivoted_with_cutoff(&self, cutoff: f64) -> Result<PivotedCholesky<T, D>> {
        PivotedCholesky::of(self.raw(), Reading::Hermitian, Some(cutoff))
    }
}

impl<T: Scalar, D: Device> PivotedCholesky<T, D> {
    #[track_caller]
    pub(crate) fn of(a: Raw<'_>, reading: Reading, cutoff: Option<f64>) -> Result<Self> {
        strict::<Two, _>("cholesky_pivoted", |faults| Factors::new(faults, a, reading, cutoff))
            .map(|factors| Self { factors, marks: PhantomData })
    }

    /// Factors another matrix of the same shape, in the same memory, with the same cutoff. If the
    /// first was read by one triangle, so is this one.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape), which keeps the old factor, and those of
    /// [`Ref::cholesky_pivoted`], which lose it.
    #[track_caller]
    pub fn refactor(&mut self, a: &Ref<T, D, Two>) -> Result<()> {
        self.factors.plain.state.restart("cholesky_pivoted", a.raw())?;
        strict::<Two, _>("cholesky_pivoted", |faults| self.factors.factor(faults, a.raw()))
    }

    /// How many pivots were taken.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn rank(&self) -> Result<usize> {
        self.factors.l("rank").map(|l| l.cols)
    }

    /// `L`: n×rank and lower triangular, with a real, positive diagonal that descends.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn l(&self) -> Result<MatrixView<'_, T, D>> {
        self.factors.l("l").map(View::wrap)
    }

    /// `P`, as indices: entry (`i`, `j`) of `P·A·Pᵀ` is entry (`p[i]`, `p[j]`) of `A`.
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    pub fn p(&self) -> Result<&Ref<usize, D, One>> {
        self.factors.l("p").map(|_| Ref::wrap(self.factors.perm.raw()))
    }

    /// [`p`](Self::p) and [`l`](Self::l).
    ///
    /// # Errors
    /// [`NotFactored`](crate::Error::NotFactored) after a failed [`refactor`](Self::refactor).
    #[track_caller]
    pub fn into_parts(self) -> Result<(Indices<D>, Matrix<T, D>)> {
        let l = operation("into_parts", |op| Tensor::copy_of(self.factors.l(op)?))?;
        Ok((Array::wrap(self.factors.perm), Array::wrap(l)))
    }
}

impl<T, D> Factored<T, D, Two> for PivotedCholesky<T, D> {
    fn prepare(&self, _: &mut Faults) -> Result<Prepared<'_>> {
        Ok(Prepared::Stored(&self.factors))
    }

    fn sample(&self) -> Raw<'_> {
        self.factors.plain.l.read()
    }
}

impl<T: Scalar, D: Device> Solve<T, D, Two> for PivotedCholesky<T, D> {}

impl<T, D> Debug for PivotedCholesky<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.plain.state.debug("PivotedCholesky", f)
    }
}
