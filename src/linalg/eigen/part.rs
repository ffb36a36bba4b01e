//! Some of the eigenvalues of a Hermitian matrix, with their vectors.

use std::ops::{Bound, Range, RangeBounds};

use orthant_core::call::{self, EighPart, Part, Reduce};
use orthant_core::{Dtype, Real, Result, Scalar, fail};

use crate::gate::{Raw, Tensor, maps, trace, transfer};
use crate::kind::Two;
use crate::linalg::intake::{Intake, Reading, require_square};
use crate::linalg::spectrum::{normalize, require_converged, restore};
use crate::linalg::{Faults, eigh, phase, strict};
use crate::{Array, Device, Eigh, Ref, Vector};

/// The places that a user's range names among `n` eigenvalues.
pub(crate) fn places(range: impl RangeBounds<usize>, n: usize) -> Part {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => n,
    };
    Part::Places(start, end)
}

#[track_caller]
pub(crate) fn pairs<T: Scalar, D: Device>(
    a: Raw<'_>,
    reading: Reading,
    part: Part,
) -> Result<Eigh<T, D>> {
    let op = if matches!(part, Part::Places(..)) { "eigh_range" } else { "eigh_between" };
    strict::<Two, _>(op, |faults| decompose(faults, a, reading, part, true)).map(Eigh::wrap)
}

#[track_caller]
pub(crate) fn values<T: Scalar, D: Device>(
    a: Raw<'_>,
    reading: Reading,
    part: Part,
) -> Result<Vector<T, D>> {
    let op = if matches!(part, Part::Places(..)) { "eigvalsh_range" } else { "eigvalsh_between" };
    strict::<Two, _>(op, |faults| decompose(faults, a, reading, part, false))
        .map(|(values, _)| Array::wrap(values))
}

/// Whether the part can hold any value.
fn validate(op: &'static str, part: Part, n: usize) -> Result<bool> {
    let detail = match part {
        Part::Places(_, end) if end > n => return Err(fail::out_of_range(op, end - 1, n)),
        Part::Places(start, end) if start <= end => return Ok(start < end),
        Part::Values(low, high) if low <= high => return Ok(low < high && n > 0),
        Part::Places(start, end) => format!("the range starts at {start}, after its end at {end}"),
        Part::Values(low, high) => {
            format!("`low` is {low} and `high` is {high}, which bound no interval")
        }
    };
    Err(fail::invalid_argument(op, detail))
}

fn decompose(
    faults: &mut Faults,
    from: Raw<'_>,
    reading: Reading,
    part: Part,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let (cx, n) = (from.cx, from.rows);
    require_square(faults.op, from)?;
    if !validate(faults.op, part, n)? {
        Intake::new(faults, "a", from, reading, None)?;
        let values = Tensor::unfilled(cx, from.dtype.real(), [1, 0, 1])?;
        return Ok((values, Tensor::unfilled(cx, from.dtype, [1, n, 0])?));
    }
    if cx.is_host() {
        return on_host(faults, from, reading, part, vectors);
    }
    trace::choose("whole spectrum");
    let (values, v) = eigh::decompose(faults, from, reading, vectors)?;
    let kept = locate(values.read(), part)?;
    pick(values.read(), v.read(), kept, vectors)
}

/// A host engine may compute the part alone.
fn on_host(
    faults: &mut Faults,
    from: Raw<'_>,
    reading: Reading,
    mut part: Part,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let (cx, n) = (from.cx, from.rows);
    let mut matrix = Tensor::temp(cx, from.dtype, from.dims())?;
    let mut spectrum = Tensor::temp(cx, from.dtype.real(), [1, n, 1])?;
    let (a, all) = (matrix.write(), spectrum.write());
    let exponent = normalize(&Intake::new(faults, "a", from, reading, Some(a))?, a)?;
    if let Part::Values(low, high) = &mut part {
        let exponent = exponent.as_ref().map_or(Ok(0.0), |e| e.lazy().read_f64())?;
        let half = (-0.5 * exponent).floor();
        // No eigenvalue of a normalised matrix comes near this.
        let reach = 4.0 * n as f64 * 2_f64.powi(a.dtype.max_exponent() / 8);
        for bound in [low, high] {
            *bound = (*bound * half.exp2() * (-exponent - half).exp2()).clamp(-reach, reach);
        }
    }
    let mut info = Tensor::temp(cx, Dtype::Index, [1, 1, 1])?;
    let mut count = Tensor::temp(cx, Dtype::Index, [1, 1, 1])?;
    maps::fill(count.write(), (n as f64).into())?;
    let whole = call::Eigh { a: *a, values: *all, vectors, info: *info.write() };
    cx.run(EighPart { whole, part, count: *count.write() })?;
    let found = all.read().row_range(0..transfer::read_one(count.read())?);
    require_converged(faults, &info, found)?;
    let kept = if found.rows < n { 0..found.rows } else { locate(found, part)? };
    let (mut values, mut v) = pick(found, a.read(), kept, vectors)?;
    restore(faults, values.write(), exponent.as_ref())?;
    phase::fix_columns(v.write())?;
    Ok((values, v))
}

fn pick(
    values: Raw<'_>,
    v: Raw<'_>,
    kept: Range<usize>,
    vectors: bool,
) -> Result<(Tensor, Tensor)> {
    let v = v.col_range(if vectors { kept.clone() } else { 0..0 });
    Ok((Tensor::copy_of(values.row_range(kept))?, Tensor::copy_of(v)?))
}

/// Where a part lies among all the values.
fn locate(values: Raw<'_>, part: Part) -> Result<Range<usize>> {
    let up_to = |bound: f64| {
        values.lazy().cast(Dtype::F64).le(bound).cast(Dtype::Index).per_item(Reduce::Sum).read()
    };
    Ok(match part {
        Part::Places(start, end) => start..end,
        Part::Values(low, high) => up_to(low)?..up_to(high)?,
    })
}

/// MKL computes a small part in less time than the whole. The other engines compute the whole and
/// keep the part.
impl<T: Scalar, D: Device> Ref<T, D, Two> {
    /// The eigenvalues of a Hermitian matrix at these places of the ascending order, and their
    /// vectors.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[3.0_f64, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 2.0]];
    /// assert_eq!(*a.eigh_range(..2)?.values(), vector![1.0, 2.0]);
    /// assert_eq!(a.eigvalsh_between(1.5, f64::INFINITY)?, vector![2.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh); [`OutOfRange`](crate::Error::OutOfRange) if the range ends after
    /// the last value, and [`InvalidArgument`](crate::Error::InvalidArgument) if it runs backwards.
    #[track_caller]
    #[doc(alias("syevr", "heevr", "syevx", "heevx", "subset_by_index"))]
    pub fn eigh_range(&self, range: impl RangeBounds<usize>) -> Result<Eigh<T, D>> {
        pairs(self.raw(), Reading::Hermitian, places(range, self.nrows()))
    }

    /// The values of [`eigh_range`](Self::eigh_range) alone.
    ///
    /// # Errors
    /// As for [`eigh_range`](Self::eigh_range).
    #[track_caller]
    pub fn eigvalsh_range(&self, range: impl RangeBounds<usize>) -> Result<Vector<T::Real, D>> {
        values(self.raw(), Reading::Hermitian, places(range, self.nrows()))
    }

    /// The eigenvalues of a Hermitian matrix with `low < λ ≤ high`, and their vectors. The bounds may
    /// be infinite.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let part = matrix![[2.0_f32, 1.0], [1.0, 2.0]].eigh_between(2.0, f32::INFINITY)?;
    /// assert!((part.values()[0] - 3.0).abs() < 1e-5);
    /// assert_eq!(part.vectors().shape(), (2, 1));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`eigh`](Self::eigh), and [`InvalidArgument`](crate::Error::InvalidArgument) if a bound
    /// is NaN or `low` is above `high`.
    #[track_caller]
    #[doc(alias = "subset_by_value")]
    pub fn eigh_between(&self, low: T::Real, high: T::Real) -> Result<Eigh<T, D>> {
        pairs(self.raw(), Reading::Hermitian, Part::Values(low.to_f64(), high.to_f64()))
    }

    /// The values of [`eigh_between`](Self::eigh_between) alone.
    ///
    /// # Errors
    /// As for [`eigh_between`](Self::eigh_between).
    #[track_caller]
    pub fn eigvalsh_between(&self, low: T::Real, high: T::Real) -> Result<Vector<T::Real, D>> {
        values(self.raw(), Reading::Hermitian, Part::Values(low.to_f64(), high.to_f64()))
    }
}
