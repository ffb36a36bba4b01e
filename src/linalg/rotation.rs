//! Plane rotations, plain and modified.

use orthant_core::{Real, Result, Scalar, Typed, c64, fail};

use super::pairs::transform;
use crate::gate::operation;
use crate::kind::Kind;
use crate::{Device, Ref};

/// The plane rotation `[c, s; −conj(s), c]`, with a real cosine `c`.
///
/// ```
/// # use orthant::prelude::*;
/// use orthant::Rotation;
///
/// let mut a = matrix![[3.0_f64, 5.0], [4.0, 0.0]];
/// let (rotation, r) = Rotation::zeroing(a[(0, 0)], a[(1, 0)]);
/// let (mut top, mut bottom) = a.split_rows_mut(1);
/// rotation.apply(&mut top, &mut bottom)?;
/// assert!(r == 5.0 && (&a - matrix![[5.0, 3.0], [0.0, -4.0]]).norm()? < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias = "givens")]
pub struct Rotation<T: Scalar> {
    cos: T::Real,
    sin: T,
}

impl<T: Scalar> Rotation<T> {
    /// The rotation with this cosine and sine. It keeps lengths if `cos² + |sin|² = 1`.
    pub fn new(cos: T::Real, sin: T) -> Self {
        Self { cos, sin }
    }

    /// The rotation that takes `(a, b)` to `(r, 0)`, and `r`.
    ///
    /// As in LAPACK's `lartg`, the cosine is not negative and `r` has the sign or phase of `a`. Only
    /// `r` can leave the range, and only if its value does. NaN propagates.
    #[doc(alias("rotg", "lartg"))]
    pub fn zeroing(a: T, b: T) -> (Self, T) {
        let (cos, sin, r) = givens(a.widen(), b.widen());
        let [sin, r] = [sin, r].map(|x| T::from_parts(x.re, x.im));
        (Self { cos: T::Real::from_f64(cos), sin }, r)
    }

    /// The cosine.
    pub fn cos(&self) -> T::Real {
        self.cos
    }

    /// The sine.
    pub fn sin(&self) -> T {
        self.sin
    }

    /// The rotation that undoes this one.
    #[must_use]
    pub fn adjoint(&self) -> Self {
        Self { cos: self.cos, sin: -self.sin }
    }

    /// Replaces `x` with `c·x + s·y` and `y` with `c·y − conj(s)·x`, in one pass.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) or [`DeviceMismatch`](crate::Error::DeviceMismatch) if the two
    /// do not fit. Nothing is written then.
    #[track_caller]
    #[doc(alias = "rot")]
    pub fn apply<D: Device, K: Kind>(
        &self,
        x: &mut Ref<T, D, K>,
        y: &mut Ref<T, D, K>,
    ) -> Result<()> {
        let (c, s) = (self.cos.widen(), self.sin.widen());
        operation("rotate", |op| transform(op, Some([c, s, -s.conj(), c]), x.dest(), y.dest()))
    }
}

fn givens(a: c64, b: c64) -> (f64, c64, c64) {
    if b == c64::ZERO {
        return (1.0, b, a);
    }
    let size = |x: c64| x.re.abs().max(x.im.abs());
    let phase = if a == c64::ZERO { c64::ONE } else { a / size(a) / (a / size(a)).norm() };
    let scale = size(a).max(size(b));
    let (a, b) = ((a / scale).norm(), b / scale);
    let length = a.hypot(b.norm());
    (a / length, phase * b.conj() / length, phase * length * scale)
}

/// A rotation without square roots, for rows that carry their scale apart from them.
///
/// With the weights `d`, the rows `x` and `y` stand for `sqrt(d[0])·x` and `sqrt(d[1])·y`. The
/// transformation changes the weights too, and keeps `d[0]·x² + d[1]·y²`.
///
/// ```
/// # use orthant::prelude::*;
/// use orthant::ModifiedRotation;
///
/// let (rotation, weights, r) = ModifiedRotation::zeroing([1.0, 1.0], 2.0, 1.0)?;
/// let (mut x, mut y) = (vector![2.0], vector![1.0]);
/// rotation.apply(&mut x, &mut y)?;
/// assert_eq!((x[0], y[0], weights[0] * r * r), (r, 0.0, 5.0));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModifiedRotation<R> {
    matrix: [[R; 2]; 2],
}

impl<R: Real> ModifiedRotation<R> {
    /// The transformation with this matrix, given row by row.
    pub fn new(matrix: [[R; 2]; 2]) -> Self {
        Self { matrix }
    }

    /// The transformation that takes `(a, b)` to `(r, 0)`, the new weights, and `r`.
    ///
    /// A negative second weight removes its row. New weights that are not zero lie between 2⁻²⁴ and
    /// 2²⁴ in magnitude, unless there is nothing to zero.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::Error::InvalidArgument) if a number is not finite, if the first
    /// weight is negative, or if a negative second one leaves no positive weighted norm;
    /// [`Overflow`](crate::Error::Overflow).
    #[doc(alias = "rotmg")]
    pub fn zeroing(weights: [R; 2], a: R, b: R) -> Result<(Self, [R; 2], R)> {
        const OP: &str = "modified rotation";
        let (matrix, weights) = gentleman(OP, weights.map(R::to_f64), a.to_f64(), b.to_f64())?;
        let r = R::from_f64(matrix[0][0] * a.to_f64() + matrix[0][1] * b.to_f64());
        let (matrix, weights) = (matrix.map(|row| row.map(R::from_f64)), weights.map(R::from_f64));
        if !matrix.as_flattened().iter().chain(&weights).chain([&r]).all(|x| x.is_finite()) {
            return Err(fail::overflow(OP));
        }
        Ok((Self { matrix }, weights, r))
    }

    /// The matrix, row by row.
    pub fn matrix(&self) -> [[R; 2]; 2] {
        self.matrix
    }

    /// Multiplies each pair of entries of `x` and `y` by the matrix, in one pass.
    ///
    /// # Errors
    /// As for [`Rotation::apply`].
    #[track_caller]
    #[doc(alias = "rotm")]
    pub fn apply<T: Scalar<Real = R>, D: Device, K: Kind>(
        &self,
        x: &mut Ref<T, D, K>,
        y: &mut Ref<T, D, K>,
    ) -> Result<()> {
        let [[a, b], [c, d]] = self.matrix;
        let h = [a, b, c, d].map(Typed::widen);
        operation("rotate", |op| transform(op, Some(h), x.dest(), y.dest()))
    }
}

/// The step by which a row is scaled when its weight drifts from one, as in BLAS.
const RESCALE: f64 = 4096.0;

/// The matrix and the new weights.
fn gentleman(
    op: &'static str,
    [p, q]: [f64; 2],
    a: f64,
    b: f64,
) -> Result<([[f64; 2]; 2], [f64; 2])> {
    let refuse = |why: &str| {
        let given = format!("the weights are ({p}, {q}) and the entries ({a}, {b})");
        Err(fail::invalid_argument(op, format!("{given}, but {why}")))
    };
    if ![p, q, a, b].iter().all(|x| x.is_finite()) || p < 0.0 {
        return refuse("all must be finite, and the first weight must not be negative");
    }
    if q == 0.0 || b == 0.0 {
        return Ok(([[1.0, 0.0], [0.0, 1.0]], [p, q]));
    }
    // The heavier row leads, so that the weights shrink by no more than half.
    let first_leads = p.sqrt() * a.abs() > q.abs().sqrt() * b.abs();
    let (mut matrix, lead, other) = if first_leads {
        ([[1.0, q * (b / a) / p], [-b / a, 1.0]], p, q)
    } else {
        ([[p * (a / b) / q, 1.0], [-1.0, a / b]], q, p)
    };
    let determinant = matrix[0][0] * matrix[1][1] - matrix[0][1] * matrix[1][0];
    if lead < 0.0 || determinant <= 0.0 {
        return refuse("the weighted norm must be positive");
    }
    let mut weights = [lead / determinant, other / determinant];
    for (weight, row) in weights.iter_mut().zip(&mut matrix) {
        while weight.is_finite()
            && *weight != 0.0
            && weight.abs().log2().abs() >= 2.0 * RESCALE.log2()
        {
            let step = if weight.abs() > 1.0 { RESCALE } else { 1.0 / RESCALE };
            *weight /= step * step;
            *row = row.map(|entry| entry * step);
        }
    }
    Ok((matrix, weights))
}
