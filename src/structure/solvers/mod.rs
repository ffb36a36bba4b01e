//! The solver that each scheme picks.

pub(super) mod cholesky;
pub(super) mod direct;
pub(super) mod lu;
mod substitution;

use orthant_core::call::{Scan, ScanMode};
use orthant_core::{Dtype, Error, Layout, Rest, Result, Scheme, Uplo, c64, fail};

use super::product::leaf_order;
use super::stored::{Owned, Stored};
use crate::gate::{Dest, Tensor, maps};
use crate::linalg::intake::{Intake, Reading};
use crate::linalg::solver::{Prepared, State};
use crate::linalg::{self, Faults};
use substitution::Substitution;

/// Checks `a`, and factors it unless it is triangular.
pub(super) fn prepare<'a>(
    faults: &mut Faults,
    a: Stored<'a>,
    is_batch: bool,
) -> Result<Prepared<'a>> {
    // A fault in a matrix that the items share is no fault of one of them.
    let faults = if is_batch { faults } else { &mut Faults::single(faults.op) };
    Ok(Prepared::Made(match a.scheme {
        scheme if a.is_diagonal() || (scheme.is_one_sided() && !scheme.is_mirrored()) => {
            Box::new(Substitution::new(faults, a)?)
        }
        Scheme { layout: Layout::Band, .. } => Box::new(lu::Factors::borrowing(faults, a)?),
        Scheme { layout: Layout::Packed, .. } => return indefinite(faults, a.unpacked()?.read()),
        Scheme { layout: Layout::Full, .. } => return indefinite(faults, a),
    }))
}

/// The factors of a Hermitian or symmetric matrix in a full array: `L·D·Lᴴ`, or LU for a complex
/// symmetric one.
fn indefinite(faults: &mut Faults, a: Stored<'_>) -> Result<Prepared<'static>> {
    if a.scheme.rest == Rest::Hermitian || a.data.dtype.is_real() {
        let reading = Reading::Triangle(a.scheme.uplo());
        return Ok(Prepared::Made(Box::new(linalg::ldl::Factors::new(faults, a.data, reading)?)));
    }
    // The check comes first so that an error names an entry of the stored triangle.
    admit(faults, a)?;
    Ok(Prepared::Made(Box::new(linalg::lu::Factors::in_place(faults, a.dense().temp()?)?)))
}

/// A matrix that a solver needs besides its factors.
pub(super) enum Kept<'a> {
    Borrowed(Stored<'a>),
    Owned(Owned),
}

impl Kept<'_> {
    fn read(&self) -> Stored<'_> {
        match self {
            Self::Borrowed(stored) => *stored,
            Self::Owned(owned) => owned.read(),
        }
    }
}

/// Whether the calls for tridiagonal matrices take `a`.
fn is_host_tridiagonal(a: Stored<'_>) -> bool {
    a.data.cx.is_host() && a.scheme.cols > 0 && a.scheme == Scheme::band(a.scheme.cols, 1, 1)
}

/// Checks that `a` is square and that its own entries are finite.
fn admit(faults: &mut Faults, a: Stored<'_>) -> Result<(State, Intake)> {
    admit_into(faults, a, None)
}

/// As [`admit`], and gives a copy of a band that was made in the same pass.
fn admit_copy(faults: &mut Faults, a: Stored<'_>) -> Result<(Owned, (State, Intake))> {
    let mut data = Tensor::temp(a.data.cx, a.data.dtype, a.data.dims())?;
    let admitted = admit_into(faults, a, Some(data.write()))?;
    Ok((Owned { data, scheme: a.scheme }, admitted))
}

fn admit_into(
    faults: &mut Faults,
    a: Stored<'_>,
    copy: Option<Dest<'_>>,
) -> Result<(State, Intake)> {
    let (mut state, Stored { data, scheme }) = (State::new(a.data), a);
    state.dims = a.dims();
    state.require_square(faults.op)?;
    let intake = match scheme.layout {
        Layout::Full if scheme.rest == Rest::Hermitian => {
            Intake::new(faults, "a", data, Reading::Triangle(scheme.uplo()), None)
        }
        // Only a pass over the triangle itself, which is far slower, can say where a fault lies.
        Layout::Full => Intake::check(&mut Faults::single(faults.op), "a", digest(a)?.read())
            .or_else(|error| match error {
                Error::NonFinite { .. } => {
                    Intake::of_tree(faults, "a", a.as_triangle().lazy(), data.cx)
                }
                other => Err(other),
            }),
        _ => {
            let flat = data.reshaped([1, data.len(), 1]).unwrap_or(data);
            let copy = copy.map(|copy| copy.reshaped(flat.dims()).unwrap_or(copy));
            Intake::new(faults, "a", flat, Reading::General, copy)
                .map_err(|error| relocated(error, flat.rows, scheme))
        }
    };
    Ok((state, intake?))
}

/// A low array with the same largest and smallest entry as a triangle: the blocks on its diagonal,
/// and under each the two extremes of the rectangle beside it, which a scan reads as it lies.
fn digest(a: Stored<'_>) -> Result<Tensor> {
    let (Stored { data, scheme }, triangle) = (a, a.as_triangle());
    let (n, width) = (scheme.cols, leaf_order(data.cx).min(scheme.cols).max(1));
    let mut digest = Tensor::temp(data.cx, data.dtype, [data.items, width + 2, n])?;
    let mut report = Tensor::temp(data.cx, Dtype::F64, [data.items, Scan::REPORT_LEN, 1])?;
    maps::fill(digest.write(), c64::ZERO)?;
    for cols in (0..n).step_by(width).map(|j| j..n.min(j + width)) {
        let block = digest.write().block(0..cols.len(), cols.clone());
        maps::copy_region(data.block(cols.clone(), cols.clone()), block, triangle.region())?;
        if scheme.rest == Rest::UnitDiagonal {
            maps::fill(block.diagonal(), c64::ONE)?;
        }
        let rows = if triangle.uplo == Uplo::Lower { cols.end..n } else { 0..cols.start };
        let from = *data.block(rows, cols.clone());
        if !from.is_empty() {
            data.cx.run(Scan {
                from,
                to: None,
                mode: ScanMode::General,
                report: *report.write(),
            })?;
            // The smallest of nothing but zeros is reported as infinite.
            let largest = report.read().row_range(0..1).lazy().broadcast();
            let extremes = report.read().row_range(0..2).lazy().min(largest);
            extremes
                .cast(data.dtype)
                .store(digest.write().block(width..width + 2, cols.start..cols.start + 1))?;
        }
    }
    Ok(digest)
}

/// The error about an entry of a band's or a packed triangle's array, seen with `height` rows, with
/// that entry's position in the matrix.
fn relocated(error: Error, height: usize, scheme: Scheme) -> Error {
    let Error::NonFinite { op, argument, row, col, value, .. } = error else { return error };
    let (place, [rows, _]) = (col * height + row, scheme.storage());
    let (row, col) = if scheme.layout == Layout::Band {
        ((place % rows + place / rows).saturating_sub(scheme.upper), place / rows)
    } else {
        let entries = (0..scheme.cols).flat_map(|j| scheme.rows_in(j).map(move |i| (i, j)));
        entries.into_iter().nth(place).unwrap_or((row, col))
    };
    fail::non_finite(op, argument, row, col, value)
}
