//! The eigenvalues and eigenvectors of any square matrix, and of a pair of them.

use orthant_core::{Error, Result, Scalar};

use super::pairs::Pairs;
use super::scaled::Scaled;
use super::{graded, require_beside};
use crate::gate::{Raw, Tensor, maps};
use crate::kind::{Matrices, Two};
use crate::linalg::intake::require_square;
use crate::linalg::{Faults, strict};
use crate::{Array, Cpu, Device, Ref};

/// The values, then those of the left and the right vectors that were wanted.
fn decompose(
    faults: &mut Faults,
    a: Raw<'_>,
    b: Option<Raw<'_>>,
    wanted: [bool; 2],
) -> Result<(Tensor, [Option<Tensor>; 2])> {
    require_square(faults.op, a)?;
    b.iter().try_for_each(|&b| require_beside(faults.op, a, ("b", b), a.dims()))?;
    let mut pairs = match b {
        _ if a.is_empty() => Pairs::unfilled(a, wanted)?,
        Some(b) => of_pencils(faults, [a, b.on(a.cx)], wanted)?,
        None => {
            let a = Scaled::balanced(faults, "a", a)?;
            let shifts = [-1.0, 1.0].map(|sign| a.shifts.as_ref().map(|d| d.lazy().times(sign)));
            Pairs::new(faults, &a, None, shifts, wanted)?
        }
    };
    pairs.columns().try_for_each(|x| faults.poison(x))?;
    Ok((pairs.values, pairs.vectors))
}

/// A batch goes to the engine whole, unless one of its pencils is graded.
fn of_pencils(faults: &mut Faults, pencil: [Raw<'_>; 2], wanted: [bool; 2]) -> Result<Pairs> {
    let plain = |faults: &mut Faults, [a, b]: [Raw<'_>; 2]| {
        let (a, b) = (Scaled::new(faults, "a", a)?, Scaled::new(faults, "b", b)?);
        Pairs::new(faults, &a, Some(&b), [None, None], wanted)
    };
    let graded = graded::items(pencil)?;
    if graded.is_empty() {
        return plain(faults, pencil);
    }
    let mut all = Pairs::unfilled(pencil[0], wanted)?;
    for item in 0..pencil[0].items {
        let (alone, place) = (&mut Faults::single(faults.op), item..item + 1);
        let pencil = pencil.map(|x| x.item_range(place.clone()));
        let result = match graded.binary_search(&item) {
            Ok(_) => graded::decompose(alone, pencil, wanted),
            Err(_) => plain(alone, pencil),
        };
        match result {
            Ok(mut one) => one
                .columns()
                .zip(all.columns())
                .try_for_each(|(from, to)| maps::copy(from.read(), to.item_range(place.clone())))?,
            Err(
                error @ (Error::NonFinite { .. }
                | Error::Overflow { .. }
                | Error::NoSolution { .. }
                | Error::NoConvergence { .. }),
            ) => faults.record(item, error)?,
            Err(error) => return Err(error),
        }
    }
    Ok(all)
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

impl<T: Scalar, K: Matrices> Clone for Eig<T, Cpu, K> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), left: self.left.clone(), right: self.right.clone() }
    }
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
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let eig = matrix![[1.0_f64, 3.0], [0.0, 5.0]].eig()?;
    /// let second = vector![c64::new(0.6, 0.0), c64::new(0.8, 0.0)];
    /// assert!((eig.vectors().col(1) - &second).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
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
    /// Rows and columns are balanced first, so scaling a dense matrix by `D·A·D⁻¹` costs no accuracy.
    /// For a Hermitian matrix, [`eigh`](Self::eigh) is faster and its vectors are orthogonal.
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
    /// ```
    /// # use orthant::prelude::*;
    /// let eig = matrix![[1.0_f64, 1.0], [0.0, 2.0]].eig_with_left()?;
    /// let y = eig.left_vectors().unwrap().col(1);
    /// assert!((y - vector![c64::ZERO, c64::ONE]).norm()? < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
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
    /// Rows and columns of uneven size are balanced first. If the values then differ widely in size,
    /// each group of them gets its own balancing and its own iteration.
    ///
    /// `B` may be singular. A value whose denominator is below `16·ε` times the Frobenius norm of the
    /// balanced `B` is given as +∞, and comes last.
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
    #[doc(alias("ggev", "ggev3", "ggbal", "qz"))]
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
