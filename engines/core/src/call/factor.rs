//! LU, Cholesky and QR. The input is finite and its scale is far from the ends of its range.

use super::spec::{
    Access::{Read, Update, Write},
    Checked, Spec, Visitor, info_for, input, matrix_output, packed_output, require, sides, square,
};
use crate::{Dtype, Operand, Region};

/// `P·a = L·U` by partial pivoting, on the largest `|re| + |im|` and the lowest row among ties.
///
/// A zero pivot leaves its column of `L` zero, and the factorisation goes on.
#[derive(Clone, Copy, Debug)]
pub struct Getrf {
    /// m×n, column-major. Becomes `L` below the diagonal and `U` from it on.
    pub a: Operand,
    /// m×1 packed `Index`: row `i` of `P·a` is row `perm[i]` of `a`.
    pub perm: Operand,
    /// 1×1 packed `Index`: how many times two different rows were swapped.
    pub swaps: Operand,
    /// One more than the index of the first pivot that is exactly zero.
    pub info: Operand,
}

impl Spec for Getrf {
    fn name(&self) -> &'static str {
        "getrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.all("a"), &mut self.a);
        visit(Write.all("perm"), &mut self.perm);
        visit(Write.all("swaps"), &mut self.swaps);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        let [items, long, short] = sides(&self.a);
        items * short * short * (long - short / 3.0)
    }
    fn check(&self) -> Checked {
        matrix_output(&self.a)?;
        packed_output(&self.perm, Dtype::Index, [self.a.items, self.a.rows, 1])?;
        info_for(&self.swaps, &self.a)?;
        info_for(&self.info, &self.a)
    }
}

/// `a = L·Lᴴ`, with a real, positive diagonal in `L`.
#[derive(Clone, Copy, Debug)]
pub struct Potrf {
    /// n×n, column-major, with a real diagonal. The lower triangle becomes `L`. The entries above
    /// it are zero, and stay so.
    pub a: Operand,
    /// One more than the index of the first pivot that is not positive, or is NaN.
    pub info: Operand,
}

impl Spec for Potrf {
    fn name(&self) -> &'static str {
        "potrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.only("a", Region::Lower), &mut self.a);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        self.a.len() as f64 * self.a.rows as f64 / 3.0
    }
    fn check(&self) -> Checked {
        matrix_output(&self.a)?;
        square(&self.a)?;
        info_for(&self.info, &self.a)
    }
}

/// `a = Q·R` by Householder reflections, in LAPACK's form, for any rank.
///
/// `Q = H₀·H₁·…` with `Hⱼ = I − tau[j]·v·vᴴ`, where `v` is zero above row `j` and one in it. The
/// diagonal of `R` is real and has either sign.
#[derive(Clone, Copy, Debug)]
pub struct Geqrf {
    /// m×n, column-major. Becomes the `v` below the diagonal and `R` from it on.
    pub a: Operand,
    /// min(m, n)×1, packed.
    pub tau: Operand,
}

impl Spec for Geqrf {
    fn name(&self) -> &'static str {
        "geqrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.all("a"), &mut self.a);
        visit(Write.all("tau"), &mut self.tau);
    }
    fn flops(&self) -> f64 {
        let [items, long, short] = sides(&self.a);
        2.0 * items * short * short * (long - short / 3.0)
    }
    fn check(&self) -> Checked {
        let a = &self.a;
        matrix_output(a)?;
        packed_output(&self.tau, a.dtype, [a.items, a.rows.min(a.cols), 1])
    }
}

/// `b = Q·b` or `b = Qᴴ·b`, for the m×m `Q` of a [`Geqrf`].
#[derive(Clone, Copy, Debug)]
pub struct ApplyQ {
    /// m×k with k ≤ m, column-major. Other threads may be reading it, so it is never written,
    /// not even for a moment.
    pub reflectors: Operand,
    /// k×1, column-major.
    pub tau: Operand,
    /// Whether to apply `Qᴴ`.
    pub adjoint: bool,
    /// m×n, column-major.
    pub b: Operand,
}

impl Spec for ApplyQ {
    fn name(&self) -> &'static str {
        "ormqr"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.only("reflectors", Region::StrictLower), &mut self.reflectors);
        visit(Read.all("tau"), &mut self.tau);
        visit(Update.all("b"), &mut self.b);
    }
    fn flops(&self) -> f64 {
        let [items, m, k] = sides(&self.reflectors);
        items * self.b.cols as f64 * k * (4.0 * m - 2.0 * k)
    }
    fn check(&self) -> Checked {
        let Self { reflectors: v, b, .. } = self;
        matrix_output(b)?;
        input(v, b.dtype, [b.items, b.rows, v.cols])?;
        require(v.ld().is_some(), "the reflectors are not column-major")?;
        tau_for(&self.tau, v, v.cols)
    }
}

/// The first n columns of the `Q` of a [`Geqrf`].
#[derive(Clone, Copy, Debug)]
pub struct FormQ {
    /// m×n with k ≤ n ≤ m, column-major, finite. Its first k columns hold the reflectors.
    pub a: Operand,
    /// k×1, column-major.
    pub tau: Operand,
}

impl Spec for FormQ {
    fn name(&self) -> &'static str {
        "orgqr"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.all("a"), &mut self.a);
        visit(Read.all("tau"), &mut self.tau);
    }
    fn flops(&self) -> f64 {
        let ([items, m, n], k) = (sides(&self.a), self.tau.rows as f64);
        items * k * (4.0 * m * n - 2.0 * (m + n) * k + 4.0 / 3.0 * k * k)
    }
    fn check(&self) -> Checked {
        matrix_output(&self.a)?;
        tau_for(&self.tau, &self.a, self.tau.rows)
    }
}

pub(super) fn tau_for(tau: &Operand, v: &Operand, count: usize) -> Checked {
    require(count <= v.cols && v.cols <= v.rows, "there are too many reflectors")?;
    input(tau, v.dtype, [v.items, count, 1])?;
    require(tau.ld().is_some(), "tau is not contiguous")
}
