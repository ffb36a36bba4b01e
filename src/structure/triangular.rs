//! A triangular matrix that is one half of a view.

use orthant_core::{Rest, Result, Scalar, Side, Uplo};

use super::api::Storage;
use super::held::Held;
use super::product::{multiply_in_place, product_dims};
use super::stored::Stored;
use super::{Structure, solvers};
use crate::expr::Product;
use crate::gate::{Dest, Raw, Tensor, maps, operation};
use crate::kind::{Kind, Matrices, Times, Two};
use crate::linalg::intake::{Intake, require_square};
use crate::linalg::solver::{self, Factored, Prepared, Request};
use crate::linalg::{Faults, strict};
use crate::{Array, Cpu, Device, Ref, Solve};

/// One triangle of a view, with zeros for the rest, which is never read. [`Structure`] has its
/// products, and [`Solve`] its solves, inverse and determinant.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[2.0, f64::NAN], [1.0, 4.0]];
/// assert_eq!(a.lower().solve(&vector![2.0, 9.0])?, vector![1.0, 2.0]);
/// assert_eq!(a.lower().rsolve(&matrix![[4.0, 8.0]])?, matrix![[1.0, 2.0]]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a view changes nothing by itself"]
pub struct Triangular<'a, T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    stored: Held<'a, T, D, K>,
    /// The triangle of `stored`, before the two changes below.
    uplo: Uplo,
    rest: Rest,
    transposed: bool,
    conjugated: bool,
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The entries on and below the diagonal, as a triangular matrix.
    pub fn lower(&self) -> Triangular<'_, T, D, K> {
        Triangular::new(Held::Borrowed(self.view()), Uplo::Lower, Rest::Zeros)
    }

    /// The entries on and above the diagonal, as a triangular matrix.
    pub fn upper(&self) -> Triangular<'_, T, D, K> {
        Triangular::new(Held::Borrowed(self.view()), Uplo::Upper, Rest::Zeros)
    }
}

impl<'a, T: Scalar, D: Device, K: Matrices> Triangular<'a, T, D, K> {
    fn new(stored: Held<'a, T, D, K>, uplo: Uplo, rest: Rest) -> Self {
        Self { stored, uplo, rest, transposed: false, conjugated: false }
    }

    /// A copy on `device`, which owns its entries.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let device = AnyDevice::best();
    /// let l = matrix![[2.0, f64::NAN], [1.0, 4.0]].lower().to(&device)?;
    /// let b = vector![2.0, 9.0].to(&device)?;
    /// assert_eq!(l.solve(&b)?.to_cpu()?, vector![1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn to<E: Device>(&self, device: &E) -> Result<Triangular<'static, T, E, K>> {
        let a = self.storage_of();
        Ok(Triangular::new(Held::copy_of("to", a, device)?, a.scheme.uplo(), self.rest))
    }

    /// As [`to`](Self::to), on the default [`Cpu`].
    ///
    /// # Errors
    /// As for [`to`](Self::to).
    #[track_caller]
    pub fn to_cpu(&self) -> Result<Triangular<'static, T, Cpu, K>> {
        self.to(&Cpu::default())
    }

    /// With ones for the diagonal, which is then not read either.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[f64::NAN, f64::NAN], [2.0, f64::NAN]];
    /// assert_eq!(a.lower().unit().t().to_dense()?, matrix![[1.0, 2.0], [0.0, 1.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn unit(&self) -> Self {
        Self { rest: Rest::UnitDiagonal, ..self.clone() }
    }

    /// The transpose.
    pub fn t(&self) -> Self {
        Self { transposed: !self.transposed, ..self.clone() }
    }

    /// The conjugate transpose.
    pub fn adjoint(&self) -> Self {
        Self { conjugated: !self.conjugated, ..self.t() }
    }

    /// Overwrites `b` with `A·b`, for a square `A`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let mut b = vector![1.0, 1.0];
    /// matrix![[1.0, 2.0], [f64::NAN, 3.0]].upper().matmul_in_place(&mut b)?;
    /// assert_eq!(b, vector![3.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`Structure`].
    #[track_caller]
    #[doc(alias("trmm", "trmv"))]
    pub fn matmul_in_place<J: Kind>(&self, b: &mut Ref<T, D, J>) -> Result<()>
    where
        K: Times<J, Output = J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        operation("matmul_in_place", |op| multiply(op, Side::Left, a, b.dest(), batches))
    }

    /// Overwrites `b` with `b·A`, for a square `A`.
    ///
    /// # Errors
    /// Those of [`Structure`].
    #[track_caller]
    pub fn rmatmul_in_place<J: Matrices>(&self, b: &mut Ref<T, D, J>) -> Result<()>
    where
        K: Times<J, Output = J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        operation("rmatmul_in_place", |op| multiply(op, Side::Right, a, b.dest(), batches))
    }

    /// The `x` of `x·A = b`.
    ///
    /// # Errors
    /// As for [`Solve::solve`].
    #[track_caller]
    pub fn rsolve<J: Matrices>(&self, b: &Ref<T, D, J>) -> Result<Array<T, D, Product<K, J>>>
    where
        K: Times<J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        strict::<Product<K, J>, _>("rsolve", |faults| {
            let [items, ..] = product_dims(faults.op, Side::Right, a, b.raw(), batches)?;
            let mut x = Tensor::copy_of(b.raw().shared(items))?;
            rsolve(faults, a, x.write(), batches).map(|()| Array::wrap(x))
        })
    }

    /// Overwrites `b` with the `x` of `x·A = b`. Of the errors, only an overflow changes `b`.
    ///
    /// # Errors
    /// As for [`Solve::solve`].
    #[track_caller]
    pub fn rsolve_in_place<J: Matrices>(&self, b: &mut Ref<T, D, J>) -> Result<()>
    where
        K: Times<J, Output = J>,
    {
        let (a, batches) = (self.storage_of(), [K::RANK == 3, J::RANK == 3]);
        strict::<J, _>("rsolve", |faults| rsolve(faults, a, b.dest(), batches))
    }
}

fn multiply(
    op: &'static str,
    side: Side,
    a: Stored<'_>,
    b: Dest<'_>,
    batches: [bool; 2],
) -> Result<()> {
    require_square(op, a.data)?;
    product_dims(op, side, a, b.read(), batches)?;
    let (a, b) = if side == Side::Left { (a, b) } else { (a.t(), b.t()) };
    multiply_in_place(a, false, b)
}

fn rsolve(faults: &mut Faults, a: Stored<'_>, b: Dest<'_>, batches: [bool; 2]) -> Result<()> {
    product_dims(faults.op, Side::Right, a, b.read(), batches)?;
    // `x·A = b` is `Aᴴ·xᴴ = bᴴ`, and so `conj(A)ᴴ·xᵀ = bᵀ`. Positions in errors stay as they are.
    let a = Stored { data: a.data.conjugate(), ..a };
    let request = Request { adjoint: true, b: b.read().t(), allocate: Tensor::temp };
    if let Some(x) = solvers::direct::solve(faults, a, request)? {
        return maps::copy(x.read(), b.t());
    }
    let solver = solvers::prepare(faults, a, batches[0])?;
    solver.state().require_regular(faults, b.items)?;
    Intake::check(faults, "b", b.read())?;
    if !faults.is_empty() {
        return Ok(());
    }
    solver::apply(&*solver, true, b.read().t(), b.t())?;
    faults.require_finite(b.lazy())
}

impl<T: Scalar, D: Device, K: Matrices> Storage<T, D, K> for Triangular<'_, T, D, K> {
    fn storage_of(&self) -> Stored<'_> {
        let data = if self.conjugated { self.stored.raw().conjugate() } else { self.stored.raw() };
        let a = Stored::triangle(data, self.uplo, self.rest);
        if self.transposed { a.t() } else { a }
    }
}

impl<T: Scalar, D: Device, K: Matrices> Factored<T, D, K> for Triangular<'_, T, D, K> {
    fn prepare(&self, faults: &mut Faults) -> Result<Prepared<'_>> {
        solvers::prepare(faults, self.storage_of(), K::RANK == 3)
    }

    fn sample(&self) -> Raw<'_> {
        self.stored.raw()
    }

    fn solve_directly(&self, faults: &mut Faults, request: Request<'_>) -> Result<Option<Tensor>> {
        solvers::direct::solve(faults, self.storage_of(), request)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Structure<T, D, K> for Triangular<'_, T, D, K> {}
impl<T: Scalar, D: Device, K: Matrices> Solve<T, D, K> for Triangular<'_, T, D, K> {}
