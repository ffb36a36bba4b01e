//! Factorisations that choose their pivots from the whole matrix, and the update of a Cholesky
//! factor. The input is finite.

use super::spec::{
    Access::{Destroy, Update, Write},
    Checked, Spec, Visitor, info_for, input, matrix_output, packed_output, require, sides, square,
};
use crate::{Dtype, Operand, Region};

/// `P·a·Pᵀ = L·D·Lᴴ` by Bunch and Kaufman's pivoting, for any rank.
///
/// `L` is unit lower triangular. `D` has blocks of order 1 or 2, and each of order 2 has a negative
/// determinant. A zero pivot leaves its column of `L` zero.
#[derive(Clone, Copy, Debug)]
pub struct Hetrf {
    /// n×n, column-major, with a real diagonal. Becomes `L` below the diagonal, and the real
    /// diagonal of `D` on it. The entries above it are zero, and stay so.
    pub a: Operand,
    /// n×1, packed: `D[i + 1, i]`, which is zero unless a block of order 2 starts at `i`.
    pub below: Operand,
    /// n×1 packed `Index`: row `i` of `P·a` is row `perm[i]` of `a`.
    pub perm: Operand,
}

impl Spec for Hetrf {
    fn name(&self) -> &'static str {
        "hetrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.only("a", Region::Lower), &mut self.a);
        visit(Write.all("below"), &mut self.below);
        visit(Write.all("perm"), &mut self.perm);
    }
    fn flops(&self) -> f64 {
        self.a.len() as f64 * self.a.rows as f64 / 3.0
    }
    fn check(&self) -> Checked {
        let a = &self.a;
        matrix_output(a)?;
        square(a)?;
        packed_output(&self.below, a.dtype, [a.items, a.rows, 1])?;
        order_for(&self.perm, a)
    }
}

/// `P·a·Pᵀ = L·Lᴴ`, where each pivot is the first largest entry of the remaining diagonal.
///
/// It stops at the first pivot that is not positive, or is at most `cutoff` times the first.
#[derive(Clone, Copy, Debug)]
pub struct Pstrf {
    /// n×n, column-major, with a real diagonal, and scaled as for [`Eigh`](super::Eigh). Becomes
    /// `L`, which is zero from column `rank` on. The entries above the diagonal are zero, and stay so.
    pub a: Operand,
    /// Finite and not negative.
    pub cutoff: f64,
    /// n×1 packed `Index`: row `i` of `P·a` is row `perm[i]` of `a`.
    pub perm: Operand,
    /// 1×1 packed `Index`: how many pivots were taken.
    pub rank: Operand,
}

impl Spec for Pstrf {
    fn name(&self) -> &'static str {
        "pstrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.only("a", Region::Lower), &mut self.a);
        visit(Write.all("perm"), &mut self.perm);
        visit(Write.all("rank"), &mut self.rank);
    }
    fn flops(&self) -> f64 {
        self.a.len() as f64 * self.a.rows as f64 / 3.0
    }
    fn check(&self) -> Checked {
        require((0.0..f64::INFINITY).contains(&self.cutoff), "the cutoff is out of range")?;
        matrix_output(&self.a)?;
        square(&self.a)?;
        order_for(&self.perm, &self.a)?;
        info_for(&self.rank, &self.a)
    }
}

/// `a·P = Q·R` in the form of [`Geqrf`](super::Geqrf), where each step takes the first longest of
/// the remaining columns.
#[derive(Clone, Copy, Debug)]
pub struct Geqp3 {
    /// m×n, column-major, and scaled as for [`Svd`](super::Svd).
    pub a: Operand,
    /// min(m, n)×1, packed.
    pub tau: Operand,
    /// n×1 packed `Index`: column `j` of `a·P` is column `perm[j]` of `a`.
    pub perm: Operand,
}

impl Spec for Geqp3 {
    fn name(&self) -> &'static str {
        "geqp3"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.all("a"), &mut self.a);
        visit(Write.all("tau"), &mut self.tau);
        visit(Write.all("perm"), &mut self.perm);
    }
    fn flops(&self) -> f64 {
        let [items, long, short] = sides(&self.a);
        2.0 * items * short * short * (long - short / 3.0)
    }
    fn check(&self) -> Checked {
        let a = &self.a;
        matrix_output(a)?;
        packed_output(&self.tau, a.dtype, [a.items, a.rows.min(a.cols), 1])?;
        order_for(&self.perm, a)
    }
}

/// Turns `l` into the Cholesky factor of `l·lᴴ + x·xᴴ` by plane rotations, or of `l·lᴴ − x·xᴴ` by
/// hyperbolic ones.
#[derive(Clone, Copy, Debug)]
pub struct CholeskyUpdate {
    /// n×n, column-major and lower triangular, with a real, positive diagonal.
    pub l: Operand,
    /// n×k, column-major. It is destroyed.
    pub x: Operand,
    /// Whether to subtract.
    pub downdate: bool,
    /// One more than the index of the first pivot that is not positive. Then `l` is of no use.
    pub info: Operand,
}

impl Spec for CholeskyUpdate {
    fn name(&self) -> &'static str {
        if self.downdate { "chdd" } else { "chud" }
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.only("l", Region::Lower), &mut self.l);
        visit(Destroy.all("x"), &mut self.x);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        3.0 * self.l.len() as f64 * self.x.cols as f64
    }
    fn check(&self) -> Checked {
        let Self { l, x, .. } = self;
        matrix_output(l)?;
        square(l)?;
        matrix_output(x)?;
        input(x, l.dtype, [l.items, l.rows, x.cols])?;
        info_for(&self.info, l)
    }
}

/// `perm` is one packed index for each column of `a`.
fn order_for(perm: &Operand, a: &Operand) -> Checked {
    packed_output(perm, Dtype::Index, [a.items, a.cols, 1])
}
