//! Eigenvalues and singular values. The input is finite, and its largest entry is zero or lies
//! within a factor of 2^(max_exponent / 8) of one. Signs and phases of vectors are the engine's.

use super::spec::{
    Access::{Destroy, Update, Write},
    Checked, Spec, Visitor, info_for, matrix_output, packed_output, require, sides, square,
};
use crate::{Operand, Region};

/// The eigenvalues, and perhaps the orthonormal eigenvectors, of a Hermitian matrix.
#[derive(Clone, Copy, Debug)]
pub struct Eigh {
    /// n×n, column-major: the lower triangle with a real diagonal, and zeros above it. Becomes the
    /// vectors, or is destroyed.
    pub a: Operand,
    /// n×1, real, packed, ascending.
    pub values: Operand,
    /// Whether `a` receives the vectors.
    pub vectors: bool,
    /// Positive if no method converged.
    pub info: Operand,
}

impl Spec for Eigh {
    fn name(&self) -> &'static str {
        "heevd"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        let role = if self.vectors { Update.all("a") } else { Destroy.only("a", Region::Lower) };
        visit(role, &mut self.a);
        visit(Write.all("values"), &mut self.values);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        self.a.len() as f64 * self.a.rows as f64 * if self.vectors { 14.0 / 3.0 } else { 4.0 / 3.0 }
    }
    fn check(&self) -> Checked {
        let a = &self.a;
        matrix_output(a)?;
        square(a)?;
        packed_output(&self.values, a.dtype.real(), [a.items, a.rows, 1])?;
        info_for(&self.info, a)
    }
}

/// `a = u·diag(s)·vh`, where `u` and `vh` are orthonormal whatever the rank.
#[derive(Clone, Copy, Debug)]
pub struct Svd {
    /// m×n with m ≥ n, column-major. It is destroyed.
    pub a: Operand,
    /// n×1, real, packed, descending and not negative.
    pub s: Operand,
    /// `u`, m×n or m×m, and `vh`, n×n, both packed; `None` for the values alone.
    pub vectors: Option<(Operand, Operand)>,
    /// Positive if no method converged.
    pub info: Operand,
}

impl Spec for Svd {
    fn name(&self) -> &'static str {
        "gesvd"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Destroy.all("a"), &mut self.a);
        visit(Write.all("s"), &mut self.s);
        if let Some((u, vh)) = &mut self.vectors {
            visit(Write.all("u"), u);
            visit(Write.all("vh"), vh);
        }
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        let [items, m, n] = sides(&self.a);
        let per_entry =
            if self.vectors.is_some() { 6.0 * m + 8.0 * n } else { 4.0 * (m - n / 3.0) };
        items * n * n * per_entry
    }
    fn check(&self) -> Checked {
        let a = &self.a;
        matrix_output(a)?;
        require(a.rows >= a.cols, "the matrix is wide")?;
        packed_output(&self.s, a.dtype.real(), [a.items, a.cols, 1])?;
        if let Some((u, vh)) = &self.vectors {
            let cols = if u.cols == a.rows { a.rows } else { a.cols };
            packed_output(u, a.dtype, [a.items, a.rows, cols])?;
            packed_output(vh, a.dtype, [a.items, a.cols, a.cols])?;
        }
        info_for(&self.info, a)
    }
}
