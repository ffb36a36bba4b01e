//! Products and triangular solves on any views: empty ones, shared items and odd strides.
//!
//! The shapes fit, and outputs overlap no input.

use orthant_core::call::{Gemm, Herk, Triangular, TriangularOp};
use orthant_core::{Diag, Region, Result, Side, Trans, Uplo, c64};

use super::{Dest, Raw, Tensor, maps};

/// `x` if BLAS can read it as it lies, otherwise a packed copy, which is kept in `slot`.
#[inline]
fn readable<'a>(x: Raw<'a>, slot: &'a mut Option<Tensor>) -> Result<Raw<'a>> {
    if x.blas().is_some() { Ok(x) } else { Ok(slot.insert(Tensor::temp_copy_of(x)?).read()) }
}

/// Runs `update` on `c` if that is column-major, otherwise on a packed copy of its `region`.
pub(crate) fn column_major(
    c: Dest<'_>,
    region: Region,
    is_read: bool,
    update: impl FnOnce(Dest<'_>) -> Result<()>,
) -> Result<()> {
    if c.ld().is_some() {
        return update(c);
    }
    let mut packed = Tensor::temp(c.cx, c.dtype, c.dims())?;
    if is_read {
        maps::copy_region(c.read(), packed.write(), region)?;
    }
    update(packed.write())?;
    maps::copy_region(packed.read(), c, region)
}

/// A copy of an input that BLAS cannot read by columns where it lies.
pub(crate) fn copy_unless_column_major(x: Raw<'_>) -> Result<Option<Tensor>> {
    x.ld().is_none().then(|| Tensor::temp_copy_of(x)).transpose()
}

fn is_row_major(c: Dest<'_>) -> bool {
    c.ld().is_none() && c.t().ld().is_some()
}

/// `c = alpha·a·b + beta·c`.
#[inline]
pub(crate) fn gemm(alpha: c64, a: Raw<'_>, b: Raw<'_>, beta: c64, c: Dest<'_>) -> Result<()> {
    let ready = a.blas().is_some() && b.blas().is_some() && c.ld().is_some();
    if ready && alpha != c64::ZERO && a.cols != 0 && !c.is_empty() {
        let (a, b) = (*a.shared(c.items), *b.shared(c.items));
        return c.cx.run(Gemm { alpha, a, b, beta, c: *c });
    }
    rearranged_gemm(alpha, a, b, beta, c)
}

#[cold]
fn rearranged_gemm(alpha: c64, a: Raw<'_>, b: Raw<'_>, beta: c64, c: Dest<'_>) -> Result<()> {
    if alpha == c64::ZERO || a.cols == 0 || c.is_empty() {
        return maps::scale(c, beta, Region::All);
    }
    let (a, b, c) = if is_row_major(c) { (b.t(), a.t(), c.t()) } else { (a, b, c) };
    let (mut left, mut right) = (None, None);
    let (a, b) = (readable(a, &mut left)?, readable(b, &mut right)?);
    column_major(c, Region::All, beta != c64::ZERO, |c| gemm(alpha, a, b, beta, c))
}

/// One triangle of `c = alpha·a·aᴴ + beta·c`.
pub(crate) fn herk(alpha: f64, a: Raw<'_>, beta: f64, c: Dest<'_>, uplo: Uplo) -> Result<()> {
    if is_row_major(c) {
        return herk(alpha, a.conjugate(), beta, c.t(), uplo.flipped());
    }
    let region = Region::triangle(uplo, Diag::Stored);
    if alpha == 0.0 || a.is_empty() || c.is_empty() {
        maps::scale(c, beta.into(), region)?;
        return maps::drop_imaginary(c.diagonal());
    }
    let fits = |a: Raw<'_>| match a.blas() {
        Some((Trans::Transpose, _)) => a.dtype.is_real(),
        layout => layout.is_some(),
    };
    // Conjugating the result costs less than copying a long operand.
    let conjugated = !fits(a) && fits(a.conjugate());
    let packed = if fits(a) || conjugated { None } else { Some(Tensor::temp_copy_of(a)?) };
    let a = packed.as_ref().map_or(if conjugated { a.conjugate() } else { a }, Tensor::read);
    column_major(c, region, beta != 0.0, |c| {
        if conjugated && beta != 0.0 {
            maps::conjugate(c, region)?;
        }
        c.cx.run(Herk { alpha, a: *a.shared(c.items), beta, c: *c, uplo })?;
        if conjugated { maps::conjugate(c, region) } else { Ok(()) }
    })
}

/// One triangle of a square matrix.
#[derive(Clone, Copy)]
pub(crate) struct Triangle<'a> {
    pub(crate) a: Raw<'a>,
    pub(crate) uplo: Uplo,
    pub(crate) diag: Diag,
}

impl<'a> Triangle<'a> {
    pub(crate) fn lower(a: Raw<'a>) -> Self {
        Self { a, uplo: Uplo::Lower, diag: Diag::Stored }
    }

    pub(crate) fn upper(a: Raw<'a>) -> Self {
        Self { a, uplo: Uplo::Upper, diag: Diag::Stored }
    }

    pub(crate) fn unit(self) -> Self {
        Self { diag: Diag::Unit, ..self }
    }

    pub(crate) fn t(self) -> Self {
        Self { a: self.a.t(), uplo: self.uplo.flipped(), ..self }
    }

    pub(crate) fn adjoint(self) -> Self {
        Self { a: self.a.conjugate(), ..self }.t()
    }

    pub(crate) fn adjoint_if(self, adjoint: bool) -> Self {
        if adjoint { self.adjoint() } else { self }
    }

    pub(crate) fn region(self) -> Region {
        Region::triangle(self.uplo, self.diag)
    }

    /// `b = self⁻¹·b`.
    pub(crate) fn solve(self, b: Dest<'_>) -> Result<()> {
        self.apply(TriangularOp::Solve, Side::Left, b)
    }

    /// `b = self·b`.
    pub(crate) fn multiply(self, b: Dest<'_>) -> Result<()> {
        self.apply(TriangularOp::Multiply, Side::Left, b)
    }

    pub(crate) fn apply(self, op: TriangularOp, side: Side, b: Dest<'_>) -> Result<()> {
        if b.is_empty() {
            return Ok(());
        }
        if is_row_major(b) {
            let side = if side == Side::Left { Side::Right } else { Side::Left };
            return self.t().apply(op, side, b.t());
        }
        let mut packed = None;
        let a = *readable(self.a, &mut packed)?.shared(b.items);
        let Self { uplo, diag, .. } = self;
        column_major(b, Region::All, true, |b| {
            b.cx.run(Triangular { op, side, a, uplo, diag, b: *b })
        })
    }
}
