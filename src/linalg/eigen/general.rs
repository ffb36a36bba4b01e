//! The eigenvalues and eigenvectors of any square matrix, and of a pair of them.

use orthant_core::call::{self, Binary, Reduce, Unary};
use orthant_core::{Dtype, Result, Scalar, fail};

use super::iteration::Iteration;
use super::scaled::Scaled;
use super::{order, require_beside};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor};
use crate::kind::{Matrices, Two};
use crate::linalg::intake::require_square;
use crate::linalg::scaling::{exponents, unit_shifts};
use crate::linalg::{Faults, phase, strict};
use crate::{Array, Cpu, Device, Ref};

/// What rounding can do to the diagonal of a Schur form, in units of ε times the Frobenius norm.
const ROUNDING: f64 = 16.0;

/// The values, then those of the left and the right vectors that were wanted.
type Parts = (Tensor, [Option<Tensor>; 2]);

fn decompose(
    faults: &mut Faults,
    a: Raw<'_>,
    b: Option<Raw<'_>>,
    wanted: [bool; 2],
) -> Result<Parts> {
    let (op, cx, [items, n, _]) = (faults.op, a.cx, a.dims());
    require_square(op, a)?;
    b.iter().try_for_each(|&b| require_beside(op, a, ("b", b), a.dims()))?;
    let (dtype, square, column) = (a.dtype, a.dims(), [items, n, 1]);
    let sides = |dtype, make: fn(_, _, _) -> Result<Tensor>| -> Result<[Option<Tensor>; 2]> {
        let [left, right] = wanted.map(|side| side.then(|| make(cx, dtype, square)).transpose());
        Ok([left?, right?])
    };
    let mut values = Tensor::unfilled(cx, dtype.complex(), column)?;
    if a.is_empty() {
        return Ok((values, sides(dtype.complex(), Tensor::unfilled)?));
    }
    let a = if b.is_some() { Scaled::new(faults, "a", a) } else { Scaled::balanced(faults, a) }?;
    let b = b.map(|b| Scaled::new(faults, "b", b.on(cx))).transpose()?;
    let (a_error, b_error) = (rounding(&a)?, b.as_ref().map(rounding).transpose()?);
    let mut packed = sides(dtype, Tensor::temp)?;
    let [alpha, beta] = on_engine(faults, &a, b.as_ref(), &mut packed)?;

    let (found, margins) = match &b_error {
        Some(b_error) => ratios(faults, [&alpha, &beta], [&a_error, b_error])?,
        None => {
            let margins = a_error.read().broadcast(column);
            (Tensor::temp_copy_of(alpha.read())?, Tensor::temp_copy_of(margins)?)
        }
    };
    let order = order::by_parts(found.read(), margins.read())?;
    let exponent = b.iter().fold(a.exponent.lazy(), |exponent, b| exponent - &b.exponent);
    let sorted = || found.lazy().take_rows(&order);
    sorted().ldexp(exponent.broadcast()).store(values.write())?;
    faults.require_finite(sorted().is_finite().select(&values, 0.0))?;

    let mut vectors = sides(dtype.complex(), Tensor::unfilled)?;
    for ((packed, v), sign) in packed.iter().zip(&mut vectors).zip([-1.0, 1.0]) {
        let (Some(packed), Some(v)) = (packed, v) else { continue };
        unpack(packed.read(), alpha.read(), order.read(), v.write())?;
        normalize(v.write(), a.shifts.as_ref().map(|shifts| shifts.lazy().times(sign)))?;
        // A vector of zeros has become NaN.
        let broken = (!v.lazy().is_finite()).cast(Dtype::Index).largest();
        faults.flag(broken, |op, _| fail::no_convergence(op))?;
    }
    vectors.iter_mut().flatten().chain([&mut values]).try_for_each(|x| faults.poison(x.write()))?;
    Ok((values, vectors))
}

/// Writes the left and right vectors, and gives the numerators and, with `b`, the denominators.
fn on_engine(
    faults: &mut Faults,
    a: &Scaled,
    b: Option<&Scaled>,
    sides: &mut [Option<Tensor>; 2],
) -> Result<[Tensor; 2]> {
    let (a, b) = (a.a.read(), b.map(|b| b.a.read()));
    let mut alpha = Tensor::temp(a.cx, a.dtype.complex(), [a.items, a.rows, 1])?;
    let mut beta = Tensor::temp(a.cx, a.dtype, alpha.dims())?;
    let mut status = Tensor::temp(a.cx, Dtype::Index, [a.items, 1, 1])?;
    let matrices = || [a].into_iter().chain(b);
    let mut copies =
        matrices().map(|x| Tensor::temp(a.cx, x.dtype, x.dims())).collect::<Result<Vec<_>>>()?;
    let inputs: Vec<_> = matrices().zip(copies.iter_mut().map(Tensor::write)).collect();
    let sides = sides.each_mut().map(|side| side.as_mut().map(Tensor::write));
    let vectors: Vec<_> = sides.into_iter().flatten().collect();
    let (values, info, [left, right]) =
        (alpha.write(), status.write(), sides.map(|v| v.map(|v| *v)));
    let pencil = inputs.get(1).map(|(_, b)| (**b, *beta.write()));
    let call = call::Eig { a: *inputs[0].1, pencil, values: *values, left, right, info: *info };
    Iteration { inputs: &inputs, values, vectors: &vectors, info }.run(faults, call.into())?;
    Ok([alpha, beta])
}

fn rounding(x: &Scaled) -> Result<Tensor> {
    x.norm()?.lazy().times(ROUNDING * x.a.dtype.epsilon()).temp()
}

/// The eigenvalues of a pencil, and how far rounding may have moved each.
fn ratios(
    faults: &mut Faults,
    [alpha, beta]: [&Tensor; 2],
    errors: [&Tensor; 2],
) -> Result<(Tensor, Tensor)> {
    let [a_error, b_error] = errors.map(|error| error.lazy().broadcast());
    let infinite = beta.lazy().abs().le(b_error.clone()).temp()?;
    let undefined = infinite.lazy() & alpha.lazy().abs().le(a_error.clone());
    faults.flag(undefined.cast(Dtype::Index).largest(), |op, _| {
        fail::no_solution(op, "A − λ·B is singular for every λ, so it has no eigenvalues")
    })?;
    let quotients = alpha.lazy().over_each(beta.lazy().cast(alpha.dtype));
    let mut values = infinite.lazy().select(f64::INFINITY, quotients).temp()?;
    if beta.dtype.is_real() {
        // The two of a pair may have different denominators, and so differ by rounding.
        let partners = values.lazy().take_rows(Tree::rows(alpha.rows) - 1.0).conj();
        values = alpha.lazy().unary(Unary::Im).lt(0.0).select(partners, &values).temp()?;
    }
    let margins = (values.lazy().abs().times(b_error) + a_error).over_each(beta.lazy().abs());
    let margins = values.lazy().is_finite().select(margins, 0.0).temp()?;
    Ok((values, margins))
}

/// Writes an engine's vectors as complex ones, in the given order.
fn unpack(packed: Raw<'_>, values: Raw<'_>, order: Raw<'_>, to: Dest<'_>) -> Result<()> {
    if packed.dtype.is_complex() {
        return packed.lazy().take_cols(order).store(to);
    }
    let signs = values.lazy().take_rows(order).unary(Unary::Im).unary(Unary::Sign).temp()?;
    let first = (order.lazy() - signs.lazy().lt(0.0).cast(Dtype::Index)).temp()?;
    let imaginary =
        packed.lazy().take_cols(first.lazy() + 1.0).times(signs.lazy().broadcast_rows());
    // Adding zero clears the sign of a zero.
    packed.lazy().take_cols(&first).binary(Binary::Complex, imaginary + 0.0).store(to)
}

/// Multiplies each row by its power of two, and gives each column unit length and its phase.
fn normalize(v: Dest<'_>, rows: Option<Tree<'_>>) -> Result<()> {
    if let Some(rows) = rows.map(Tree::broadcast_cols) {
        let cols = unit_shifts(exponents(v.lazy()) + rows.clone())?;
        v.lazy().ldexp(rows + cols.lazy().broadcast_rows()).store(v)?;
    }
    let lengths = v.lazy().per_col(Reduce::Norm).temp()?;
    v.lazy().unscale(lengths.lazy().broadcast_rows()).store(v)?;
    phase::fix_columns(v).map(drop)
}

/// The solutions of `A·x = λ·x`, or of `A·x = λ·B·x`. They are complex, also for a real `T`.
///
/// ```
/// # use orthant::prelude::*;
/// let eig = matrix![[0.0_f64, -2.0], [2.0, 0.0]].eig()?;
/// assert!((eig.values() - vector![c64::new(0.0, -2.0), c64::new(0.0, 2.0)]).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Eig<T: Scalar, D: Device = Cpu, K: Matrices = Two> {
    values: Array<T::Complex, D, K::Column>,
    left: Option<Array<T::Complex, D, K>>,
    right: Array<T::Complex, D, K>,
}

impl<T: Scalar, D: Device, K: Matrices> Eig<T, D, K> {
    #[track_caller]
    fn of(op: &'static str, a: Raw<'_>, b: Option<Raw<'_>>, left: bool) -> Result<Self> {
        let (values, [left, right]) =
            strict::<K, _>(op, |faults| decompose(faults, a, b, [left, true]))?;
        let right = Array::wrap(right.expect("the right vectors were wanted"));
        Ok(Self { values: Array::wrap(values), left: left.map(Array::wrap), right })
    }

    /// The eigenvalues, by real part and then by imaginary part. Real parts within rounding of each
    /// other count as tied. For a real `T` the values that are not real are exact conjugate pairs.
    pub fn values(&self) -> &Ref<T::Complex, D, K::Column> {
        &self.values
    }

    /// The right eigenvectors, as columns of unit length. In each, the first entry whose magnitude is
    /// within 0.1% of the largest is real and positive.
    ///
    /// A defective matrix has too few, so some columns are then parallel, or nearly.
    pub fn vectors(&self) -> &Ref<T::Complex, D, K> {
        &self.right
    }

    /// The `y` of `yᴴ·A = λ·yᴴ`, or of `yᴴ·A = λ·yᴴ·B`, if they were asked for. They are scaled as
    /// the right [`vectors`](Self::vectors) are.
    pub fn left_vectors(&self) -> Option<&Ref<T::Complex, D, K>> {
        self.left.as_deref()
    }

    /// [`values`](Self::values), [`vectors`](Self::vectors) and [`left_vectors`](Self::left_vectors).
    #[allow(clippy::type_complexity)]
    pub fn into_parts(
        self,
    ) -> (Array<T::Complex, D, K::Column>, Array<T::Complex, D, K>, Option<Array<T::Complex, D, K>>)
    {
        (self.values, self.right, self.left)
    }
}

impl<T: Scalar, D: Device, K: Matrices> Ref<T, D, K> {
    /// The eigenvalues and right eigenvectors of a square matrix.
    ///
    /// Rows and columns are balanced first, so scaling them by `D·A·D⁻¹` costs no accuracy. For a
    /// Hermitian matrix, [`eigh`](Self::eigh) is faster and its vectors are orthogonal.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape), [`NonFinite`](crate::Error::NonFinite),
    /// [`Overflow`](crate::Error::Overflow) and [`NoConvergence`](crate::Error::NoConvergence).
    /// Before CUDA 12.6.2, a GPU gives [`Unsupported`](crate::Error::Unsupported) without
    /// `host_fallback`.
    #[track_caller]
    #[doc(alias("geev", "gebal"))]
    pub fn eig(&self) -> Result<Eig<T, D, K>> {
        Eig::of("eig", self.raw(), None, false)
    }

    /// As [`eig`](Self::eig), with the [left vectors](Eig::left_vectors) too.
    ///
    /// # Errors
    /// As for [`eig`](Self::eig). A GPU needs `host_fallback`.
    #[track_caller]
    pub fn eig_with_left(&self) -> Result<Eig<T, D, K>> {
        Eig::of("eig_with_left", self.raw(), None, true)
    }

    /// The eigenvalues alone, in the order of [`Eig::values`].
    ///
    /// # Errors
    /// As for [`eig`](Self::eig).
    #[track_caller]
    pub fn eigvals(&self) -> Result<Array<T::Complex, D, K::Column>> {
        strict::<K, _>("eigvals", |faults| decompose(faults, self.raw(), None, [false; 2]))
            .map(|parts| Array::wrap(parts.0))
    }

    /// The solutions of `A·x = λ·B·x` for two square matrices, by the QZ iteration.
    ///
    /// `B` may be singular. A value whose denominator is below `16·ε` times the Frobenius norm of `B`
    /// is given as +∞, and comes last. The matrices are not balanced.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let (a, b) = (matrix![[1.0_f64, 2.0], [3.0, 4.0]], matrix![[1.0, 0.0], [0.0, 0.0]]);
    /// let eig = a.eig_generalized(&b)?;
    /// assert!((eig.values()[0] + 0.5).norm() < 1e-14 && eig.values()[1].re == f64::INFINITY);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`eig`](Self::eig), and [`NoSolution`](crate::Error::NoSolution) if a numerator and its
    /// denominator both vanish, which shows that `A − λ·B` is singular for every `λ`. A GPU needs
    /// `host_fallback`.
    #[track_caller]
    #[doc(alias("ggev", "ggev3", "qz"))]
    pub fn eig_generalized(&self, b: &Self) -> Result<Eig<T, D, K>> {
        Eig::of("eig_generalized", self.raw(), Some(b.raw()), false)
    }

    /// As [`eig_generalized`](Self::eig_generalized), with the [left vectors](Eig::left_vectors) too.
    ///
    /// # Errors
    /// As for [`eig_generalized`](Self::eig_generalized).
    #[track_caller]
    pub fn eig_generalized_with_left(&self, b: &Self) -> Result<Eig<T, D, K>> {
        Eig::of("eig_generalized_with_left", self.raw(), Some(b.raw()), true)
    }

    /// The values of [`eig_generalized`](Self::eig_generalized) alone.
    ///
    /// # Errors
    /// As for [`eig_generalized`](Self::eig_generalized).
    #[track_caller]
    pub fn eigvals_generalized(&self, b: &Self) -> Result<Array<T::Complex, D, K::Column>> {
        let values = |faults: &mut Faults| decompose(faults, self.raw(), Some(b.raw()), [false; 2]);
        strict::<K, _>("eigvals_generalized", values).map(|parts| Array::wrap(parts.0))
    }
}
