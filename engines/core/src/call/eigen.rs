//! Eigenproblems of general matrices, parts of a Hermitian spectrum, and equations in Schur form.
//! The input is finite.
//!
//! A matrix is in *Schur form* if it is upper triangular, with zeros stored below the diagonal.
//! A real one may also have 2×2 blocks on its diagonal, each with equal diagonal entries and two
//! other entries of opposite signs, which stand for a conjugate pair of eigenvalues.

use super::Eigh;
use super::spec::{
    Access::{Destroy, Read, Update, Write},
    Checked, Spec, Visitor, info_for, input, matrix_output, packed_output, require, square,
};
use crate::Operand;

/// The solutions of `a·x = λ·x`, or of `a·x = λ·b·x`, in any order. The Frobenius norm of each
/// matrix is zero or lies between 1 and 3·n.
///
/// The vectors have any length but zero. For a real type a conjugate pair stands side by side, the
/// positive imaginary part of `values` first, and its two columns hold the real and the imaginary
/// part of the first one's vector.
#[derive(Clone, Copy, Debug)]
pub struct Eig {
    /// n×n, packed. It is destroyed.
    pub a: Operand,
    /// `b`, which is as `a`; and the denominators of the eigenvalues, n×1, packed and of its type.
    pub pencil: Option<(Operand, Operand)>,
    /// n×1, complex, packed: the eigenvalues, or their numerators.
    pub values: Operand,
    /// n×n, packed: the `y` of `yᴴ·a = λ·yᴴ·b`.
    pub left: Option<Operand>,
    /// n×n, packed: the `x`.
    pub right: Option<Operand>,
    /// Positive if the iteration did not converge.
    pub info: Operand,
}

impl Spec for Eig {
    fn name(&self) -> &'static str {
        if self.pencil.is_some() { "ggev" } else { "geev" }
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Destroy.all("a"), &mut self.a);
        if let Some((b, beta)) = &mut self.pencil {
            visit(Destroy.all("b"), b);
            visit(Write.all("beta"), beta);
        }
        visit(Write.all("values"), &mut self.values);
        self.left.iter_mut().for_each(|left| visit(Write.all("left"), left));
        self.right.iter_mut().for_each(|right| visit(Write.all("right"), right));
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        let alone = if self.left.or(self.right).is_some() { 27.0 } else { 10.0 };
        cubes(&self.a) * alone * if self.pencil.is_some() { 3.0 } else { 1.0 }
    }
    fn check(&self) -> Checked {
        let (a, b) = (&self.a, self.pencil.map(|(b, _)| b));
        spectrum_for(&self.values, &self.info, a)?;
        for matrix in [Some(*a), b, self.left, self.right].iter().flatten() {
            packed_output(matrix, a.dtype, a.dims())?;
        }
        self.pencil.map_or(Ok(()), |(_, beta)| packed_output(&beta, a.dtype, self.values.dims()))
    }
}

/// `a = z·t·zᴴ`, with `t` in Schur form and `z` unitary. `a` is scaled as for [`Eig`].
#[derive(Clone, Copy, Debug)]
pub struct Schur {
    /// n×n, column-major. Becomes `t`.
    pub a: Operand,
    /// n×n, packed.
    pub z: Operand,
    /// n×1, complex, packed: the eigenvalues in the order of the diagonal; of a pair, first the one
    /// with the positive imaginary part.
    pub values: Operand,
    /// Positive if the iteration did not converge.
    pub info: Operand,
}

impl Spec for Schur {
    fn name(&self) -> &'static str {
        "gees"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.all("a"), &mut self.a);
        visit(Write.all("z"), &mut self.z);
        visit(Write.all("values"), &mut self.values);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        25.0 * cubes(&self.a)
    }
    fn check(&self) -> Checked {
        spectrum_for(&self.values, &self.info, &self.a)?;
        packed_output(&self.z, self.a.dtype, self.a.dims())
    }
}

/// Solves `a·x + x·b = c`. Where two eigenvalues add up to exactly zero, the entry of `x` that they
/// leave open is set to zero, whether or not that solves the equation.
#[derive(Clone, Copy, Debug)]
pub struct Sylvester {
    /// m×m, column-major, in Schur form.
    pub a: Operand,
    /// n×n, column-major, in Schur form.
    pub b: Operand,
    /// m×n, column-major. Becomes `x`.
    pub c: Operand,
}

impl Spec for Sylvester {
    fn name(&self) -> &'static str {
        "trsyl"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("a"), &mut self.a);
        visit(Read.all("b"), &mut self.b);
        visit(Update.all("c"), &mut self.c);
    }
    fn flops(&self) -> f64 {
        self.c.len() as f64 * (self.c.rows + self.c.cols) as f64
    }
    fn check(&self) -> Checked {
        let Self { a, b, c } = self;
        matrix_output(c)?;
        input(a, c.dtype, [c.items, c.rows, c.rows])?;
        input(b, c.dtype, [c.items, c.cols, c.cols])?;
        require(a.ld().is_some() && b.ld().is_some(), "an input is not column-major")
    }
}

/// The principal square root of a matrix in Schur form. Entries that two zero eigenvalues leave open
/// are set to zero, as by [`Sylvester`].
#[derive(Clone, Copy, Debug)]
pub struct SchurRoot {
    /// n×n, column-major; if real, with no negative eigenvalue. Becomes the root, in Schur form.
    pub t: Operand,
}

impl Spec for SchurRoot {
    fn name(&self) -> &'static str {
        "trsqrt"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Update.all("t"), &mut self.t);
    }
    fn flops(&self) -> f64 {
        cubes(&self.t) / 3.0
    }
    fn check(&self) -> Checked {
        matrix_output(&self.t)?;
        square(&self.t)
    }
}

/// Some of the eigenvalues of a Hermitian matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// Those from the first place in ascending order up to, but not including, the second.
    Places(usize, usize),
    /// Those above the first number and not above the second. Both are finite.
    Values(f64, f64),
}

/// An [`Eigh`] of which only a part is needed. The engine may compute that part or the whole.
#[derive(Clone, Copy, Debug)]
pub struct EighPart {
    /// The problem. A part goes to the start of `values` and to the first columns of `a`.
    pub whole: Eigh,
    /// What is needed.
    pub part: Part,
    /// 1×1 packed `Index` that holds n. An engine that computes the part writes its size here.
    pub count: Operand,
}

impl Spec for EighPart {
    fn name(&self) -> &'static str {
        "heevr"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        self.whole.operands(visit);
        visit(Update.all("count"), &mut self.count);
    }
    fn flops(&self) -> f64 {
        self.whole.flops()
    }
    fn check(&self) -> Checked {
        self.whole.check()?;
        let fits = match self.part {
            Part::Places(start, end) => start < end && end <= self.whole.a.rows,
            Part::Values(low, high) => low.is_finite() && high.is_finite() && low <= high,
        };
        require(fits, "the part is empty or out of range")?;
        info_for(&self.count, &self.whole.a)
    }
}

fn cubes(a: &Operand) -> f64 {
    a.len() as f64 * a.rows as f64
}

fn spectrum_for(values: &Operand, info: &Operand, a: &Operand) -> Checked {
    matrix_output(a)?;
    square(a)?;
    packed_output(values, a.dtype.complex(), [a.items, a.rows, 1])?;
    info_for(info, a)
}
