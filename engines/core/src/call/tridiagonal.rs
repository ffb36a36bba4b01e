//! Elimination that reads a tridiagonal matrix where it lies. Each step waits for the last one's
//! division, so copying meanwhile costs nothing. Only host engines have these calls.

use super::Band;
use super::spec::{
    Access::{Read, Write},
    Checked, Spec, Visitor, info_for, input, matrix_output, packed_output, require,
};
use crate::{Dtype, Operand, Scheme};

/// The order of `a`.
fn tridiagonal(a: &Band) -> Result<usize, &'static str> {
    let (entries, n) = (&a.entries, a.scheme.cols);
    input(entries, entries.dtype, [1, 3, n])?;
    let plain = a.scheme == Scheme::band(n, 1, 1) && entries.dtype.is_scalar();
    require(plain && entries.is_packed(), "the matrix is not tridiagonal and packed").map(|()| n)
}

/// What [`BandLu`](super::BandLu) makes of a copy with room for `U`.
#[derive(Clone, Copy, Debug)]
pub struct TridiagonalLu {
    /// Square, packed and finite.
    pub a: Band,
    /// 4×n, packed: a band with one diagonal below the main one and two above.
    pub factors: Operand,
    /// n×1 packed `Index`: step `j` swapped row `j` with this one.
    pub pivots: Operand,
    /// One more than the index of the first pivot that is exactly zero.
    pub info: Operand,
}

impl Spec for TridiagonalLu {
    fn name(&self) -> &'static str {
        "gttrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("a"), &mut self.a.entries);
        visit(Write.all("factors"), &mut self.factors);
        visit(Write.all("pivots"), &mut self.pivots);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        4.0 * self.a.scheme.cols as f64
    }
    fn check(&self) -> Checked {
        let n = tridiagonal(&self.a)?;
        packed_output(&self.factors, self.a.entries.dtype, [1, 4, n])?;
        packed_output(&self.pivots, Dtype::Index, [1, n, 1])?;
        info_for(&self.info, &self.factors)
    }
}

/// `x = a⁻¹·b` with the pivots of [`TridiagonalLu`], for any entries. A pivot of zero, or an entry
/// that is not finite, makes an unknown in each column zero or not finite.
#[derive(Clone, Copy, Debug)]
pub struct TridiagonalSolve {
    /// Square and packed.
    pub a: Band,
    /// Column-major.
    pub b: Operand,
    /// 2×n, packed: the two diagonals beside that of `U`, with each row divided by its pivot.
    pub u: Operand,
    /// Column-major.
    pub x: Operand,
}

impl Spec for TridiagonalSolve {
    fn name(&self) -> &'static str {
        "gtsv"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("a"), &mut self.a.entries);
        visit(Read.all("b"), &mut self.b);
        visit(Write.all("u"), &mut self.u);
        visit(Write.all("x"), &mut self.x);
    }
    fn flops(&self) -> f64 {
        14.0 * self.x.len() as f64
    }
    fn check(&self) -> Checked {
        let (n, dtype) = (tridiagonal(&self.a)?, self.a.entries.dtype);
        matrix_output(&self.x)?;
        [&self.b, &self.x].iter().try_for_each(|x| input(x, dtype, [1, n, self.x.cols]))?;
        require(self.b.ld().is_some(), "an input is not column-major")?;
        packed_output(&self.u, dtype, [1, 2, n])
    }
}
