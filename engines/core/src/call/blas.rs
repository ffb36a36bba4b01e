//! Products and triangular solves. NaN and infinities propagate.

use super::spec::{
    Access::{Read, Update, Write},
    Checked, Spec, Visitor, blas_input, input, matrix_output, require, square,
};
use crate::{Diag, Operand, Region, Side, Trans, Uplo, c64};

/// `c = alpha·a·b + beta·c`. With one row or column in `c`, this is `gemv`.
#[derive(Clone, Copy, Debug)]
pub struct Gemm {
    /// Not zero.
    pub alpha: c64,
    /// m×k, BLAS-ready.
    pub a: Operand,
    /// k×n, BLAS-ready.
    pub b: Operand,
    /// If zero, `c` is not read.
    pub beta: c64,
    /// m×n, column-major.
    pub c: Operand,
}

impl Spec for Gemm {
    fn name(&self) -> &'static str {
        "gemm"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("a"), &mut self.a);
        visit(Read.all("b"), &mut self.b);
        visit(if self.beta == c64::ZERO { Write } else { Update }.all("c"), &mut self.c);
    }
    fn flops(&self) -> f64 {
        2.0 * self.c.len() as f64 * self.a.cols as f64
    }
    #[inline]
    fn check(&self) -> Checked {
        let Self { a, b, c, .. } = self;
        require(self.alpha != c64::ZERO, "alpha is zero")?;
        matrix_output(c)?;
        blas_input(a, c.dtype, [c.items, c.rows, a.cols])?;
        blas_input(b, c.dtype, [c.items, a.cols, c.cols])
    }
}

/// One triangle of `c = alpha·a·aᴴ + beta·c`. The diagonal comes out exactly real.
#[derive(Clone, Copy, Debug)]
pub struct Herk {
    /// Not zero.
    pub alpha: f64,
    /// n×k, BLAS-ready; if complex, not as [`Trans::Transpose`].
    pub a: Operand,
    /// If zero, `c` is not read.
    pub beta: f64,
    /// n×n, column-major.
    pub c: Operand,
    /// The triangle of `c`; the other is not touched.
    pub uplo: Uplo,
}

impl Spec for Herk {
    fn name(&self) -> &'static str {
        "herk"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        let region = Region::triangle(self.uplo, Diag::Stored);
        visit(Read.all("a"), &mut self.a);
        visit(if self.beta == 0.0 { Write } else { Update }.only("c", region), &mut self.c);
    }
    fn flops(&self) -> f64 {
        self.c.len() as f64 * self.a.cols as f64
    }
    fn check(&self) -> Checked {
        let Self { a, c, .. } = self;
        require(self.alpha != 0.0, "alpha is zero")?;
        matrix_output(c)?;
        square(c)?;
        blas_input(a, c.dtype, [c.items, c.rows, a.cols])?;
        let transposed = matches!(a.blas(), Some((Trans::Transpose, _)));
        require(!(transposed && a.dtype.is_complex()), "a complex input is transposed")
    }
}

/// What a [`Triangular`] call does with its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TriangularOp {
    /// `trsm`: multiplies by the inverse. A zero on the diagonal gives infinities or NaN.
    Solve,
    /// `trmm`: multiplies.
    Multiply,
}

/// Multiplies `b` in place by a triangular matrix or its inverse.
#[derive(Clone, Copy, Debug)]
pub struct Triangular {
    /// The matrix or its inverse.
    pub op: TriangularOp,
    /// The side of `b` on which `a` stands.
    pub side: Side,
    /// Square and BLAS-ready. What lies outside its triangle has no effect.
    pub a: Operand,
    /// The triangle of the operand `a`; see [`stored_uplo`](Self::stored_uplo).
    pub uplo: Uplo,
    /// Whether the diagonal is read.
    pub diag: Diag,
    /// Column-major.
    pub b: Operand,
}

impl Triangular {
    /// The triangle of the column-major matrix that lies behind `a`, which is what BLAS asks for.
    pub fn stored_uplo(&self) -> Uplo {
        if self.a.ld().is_some() { self.uplo } else { self.uplo.flipped() }
    }
}

impl Spec for Triangular {
    fn name(&self) -> &'static str {
        match self.op {
            TriangularOp::Solve => "trsm",
            TriangularOp::Multiply => "trmm",
        }
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.only("a", Region::triangle(self.uplo, self.diag)), &mut self.a);
        visit(Update.all("b"), &mut self.b);
    }
    fn flops(&self) -> f64 {
        self.b.len() as f64 * self.a.rows as f64
    }
    fn check(&self) -> Checked {
        let b = &self.b;
        let n = if self.side == Side::Left { b.rows } else { b.cols };
        matrix_output(b)?;
        blas_input(&self.a, b.dtype, [b.items, n, n])
    }
}

/// `out = b − r − a·x`, as if computed in twice the precision and then rounded.
#[derive(Clone, Copy, Debug)]
pub struct Residual {
    /// m×k.
    pub a: Operand,
    /// k×n.
    pub x: Operand,
    /// m×n; zero if absent.
    pub b: Option<Operand>,
    /// m×n; zero if absent.
    pub r: Option<Operand>,
    /// m×n, column-major.
    pub out: Operand,
}

impl Spec for Residual {
    fn name(&self) -> &'static str {
        "residual"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("a"), &mut self.a);
        visit(Read.all("x"), &mut self.x);
        self.b.iter_mut().for_each(|b| visit(Read.all("b"), b));
        self.r.iter_mut().for_each(|r| visit(Read.all("r"), r));
        visit(Write.all("out"), &mut self.out);
    }
    fn flops(&self) -> f64 {
        2.0 * self.out.len() as f64 * self.a.cols as f64
    }
    fn check(&self) -> Checked {
        let Self { a, x, out, .. } = self;
        matrix_output(out)?;
        input(a, out.dtype, [out.items, out.rows, a.cols])?;
        input(x, out.dtype, [out.items, a.cols, out.cols])?;
        self.b.iter().chain(&self.r).try_for_each(|term| input(term, out.dtype, out.dims()))
    }
}
