//! Products, factorisations and solves that touch only a band or a triangle. Each has one item.

use super::spec::{
    Access::{self, Read, Update, Write},
    Checked, Spec, Visitor, info_for, input, matrix_output, packed_output, require,
};
use crate::{Diag, Dtype, Layout, Operand, Region, Rest, Scheme, Trans, c64};

/// A structured matrix.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    /// Column-major, in the shape of [`Scheme::storage`]. The unused corners of a band are finite.
    pub entries: Operand,
    /// What they stand for.
    pub scheme: Scheme,
}

impl Band {
    fn visit(&mut self, access: Access, visit: &mut Visitor<'_>) {
        let region = match self.scheme.layout {
            Layout::Full => Region::triangle(self.scheme.uplo(), Diag::Stored),
            Layout::Band | Layout::Packed => Region::All,
        };
        visit(access.only("a", region), &mut self.entries);
    }

    fn check(&self, dtype: Dtype) -> Checked {
        let (scheme, [rows, cols]) = (&self.scheme, self.scheme.storage());
        input(&self.entries, dtype, [1, rows, cols])?;
        require(self.entries.ld().is_some(), "the entries are not column-major")?;
        let general = scheme.layout == Layout::Band && scheme.rest == Rest::Zeros;
        let triangle = scheme.is_one_sided() && scheme.rows == scheme.cols;
        require(general || triangle, "the scheme is neither a general band nor a square triangle")
    }

    /// A square, packed band that a factorisation may overwrite.
    fn check_output(&self) -> Checked {
        let Self { entries, scheme } = self;
        matrix_output(entries)?;
        self.check(entries.dtype)?;
        let plain = *scheme == Scheme::band(scheme.cols, scheme.lower, scheme.upper);
        require(plain && entries.is_packed(), "the factors are not a square, packed band")
    }

    fn stored(&self) -> f64 {
        let Scheme { rows, cols, lower, upper, .. } = self.scheme;
        rows.min(lower + upper + 1) as f64 * cols as f64
    }
}

/// `y = alpha·a·x + beta·y`, with `a` as it is, transposed or as its adjoint.
#[derive(Clone, Copy, Debug)]
pub struct BandProduct {
    /// Not zero.
    pub alpha: c64,
    /// Without a unit diagonal.
    pub a: Band,
    /// What is done to `a` first.
    pub trans: Trans,
    /// Column-major.
    pub x: Operand,
    /// If zero, `y` is not read.
    pub beta: c64,
    /// Column-major.
    pub y: Operand,
}

impl BandProduct {
    /// How a stored entry (`i`, `j`) acts on row `i` of `y`, and how on row `j`: not at all, or
    /// conjugated or not. On the diagonal it acts once.
    pub fn actions(&self) -> [Option<bool>; 2] {
        let (transposed, adjoint) = (self.trans == Trans::Transpose, self.trans == Trans::Adjoint);
        match self.a.scheme.rest {
            Rest::Hermitian => [Some(transposed), Some(!transposed)],
            Rest::Symmetric => [Some(adjoint); 2],
            _ if self.trans == Trans::No => [Some(false), None],
            _ => [None, Some(adjoint)],
        }
    }
}

impl Spec for BandProduct {
    fn name(&self) -> &'static str {
        "gbmv"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        self.a.visit(Read, visit);
        visit(Read.all("x"), &mut self.x);
        visit(if self.beta == c64::ZERO { Write } else { Update }.all("y"), &mut self.y);
    }
    fn flops(&self) -> f64 {
        2.0 * self.a.stored() * self.y.cols as f64
    }
    fn check(&self) -> Checked {
        let Self { a, x, y, .. } = self;
        let scheme = if self.trans == Trans::No { a.scheme } else { a.scheme.transposed() };
        require(self.alpha != c64::ZERO, "alpha is zero")?;
        require(scheme.rest != Rest::UnitDiagonal, "the diagonal is not stored")?;
        matrix_output(y)?;
        a.check(y.dtype)?;
        input(y, y.dtype, [1, scheme.rows, y.cols])?;
        input(x, y.dtype, [1, scheme.cols, y.cols])?;
        require(x.ld().is_some(), "an input is not column-major")
    }
}

/// The stored entries of `a = alpha·x·x' + beta·a`, or with `y`, of `alpha·x·y' + alpha'·y·x' + beta·a`,
/// for a few columns in `x`. The prime is the adjoint if `a` is Hermitian, whose diagonal then comes
/// out real, and otherwise the transpose. Only host engines have this call.
#[derive(Clone, Copy, Debug)]
pub struct BandUpdate {
    /// Not zero.
    pub alpha: c64,
    /// n×k, column-major.
    pub x: Operand,
    /// Likewise.
    pub y: Option<Operand>,
    /// If zero, `a` is not read.
    pub beta: c64,
    /// A mirrored triangle, full or packed.
    pub a: Band,
}

impl BandUpdate {
    /// How many products each entry gains.
    pub fn terms(&self) -> usize {
        self.x.cols.saturating_mul(1 + usize::from(self.y.is_some()))
    }
}

impl Spec for BandUpdate {
    fn name(&self) -> &'static str {
        "spr"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.all("x"), &mut self.x);
        self.y.iter_mut().for_each(|y| visit(Read.all("y"), y));
        self.a.visit(if self.beta == c64::ZERO { Write } else { Update }, visit);
    }
    fn flops(&self) -> f64 {
        self.a.stored() * self.terms() as f64
    }
    fn check(&self) -> Checked {
        let (Self { x, y, a, .. }, n) = (self, self.a.scheme.cols);
        matrix_output(&a.entries)?;
        a.check(a.entries.dtype)?;
        let triangle = a.scheme.is_mirrored() && a.scheme.layout != Layout::Band;
        require(triangle, "the matrix is not a mirrored triangle")?;
        require(self.alpha != c64::ZERO, "alpha is zero")?;
        [x].into_iter().chain(y).try_for_each(|factor| {
            input(factor, a.entries.dtype, [1, n, x.cols])?;
            require(factor.ld().is_some(), "an input is not column-major")
        })
    }
}

/// LU of a finite band, with the pivoting of [`Getrf`](super::Getrf), in LAPACK's form: a swap does
/// not move the multipliers of earlier columns.
#[derive(Clone, Copy, Debug)]
pub struct BandLu {
    /// Square and packed. Its top `lower` diagonals are zero, and make room for `U`.
    pub a: Band,
    /// n×1 packed `Index`: step `j` swapped row `j` with this one.
    pub pivots: Operand,
    /// One more than the index of the first pivot that is exactly zero.
    pub info: Operand,
}

impl Spec for BandLu {
    fn name(&self) -> &'static str {
        "gbtrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        self.a.visit(Update, visit);
        visit(Write.all("pivots"), &mut self.pivots);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        let Scheme { cols, lower, upper, .. } = self.a.scheme;
        2.0 * cols as f64 * lower as f64 * upper as f64
    }
    fn check(&self) -> Checked {
        self.a.check_output()?;
        require(self.a.scheme.upper >= self.a.scheme.lower, "there is no room for the fill")?;
        packed_output(&self.pivots, Dtype::Index, [1, self.a.scheme.cols, 1])?;
        info_for(&self.info, &self.a.entries)
    }
}

/// `a = L·Lᴴ` for a finite band, with a real, positive diagonal in `L`.
#[derive(Clone, Copy, Debug)]
pub struct BandCholesky {
    /// The lower half as a square, packed band with a real diagonal. Becomes `L`.
    pub a: Band,
    /// One more than the index of the first pivot that is not positive, or is NaN.
    pub info: Operand,
}

impl Spec for BandCholesky {
    fn name(&self) -> &'static str {
        "pbtrf"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        self.a.visit(Update, visit);
        visit(Write.all("info"), &mut self.info);
    }
    fn flops(&self) -> f64 {
        self.a.stored() * self.a.scheme.lower as f64
    }
    fn check(&self) -> Checked {
        self.a.check_output()?;
        require(self.a.scheme.upper == 0, "the band is not a lower half")?;
        info_for(&self.info, &self.a.entries)
    }
}

/// `b = a⁻¹·b` or `b = a⁻ᴴ·b` by substitution. A zero on the diagonal gives infinities or NaN.
#[derive(Clone, Copy, Debug)]
pub struct BandSolve {
    /// Square and triangular.
    pub a: Band,
    /// The swaps of a [`BandLu`], if `a` holds its multipliers.
    pub pivots: Option<Operand>,
    /// Whether to solve with the adjoint.
    pub adjoint: bool,
    /// Column-major.
    pub b: Operand,
}

impl Spec for BandSolve {
    fn name(&self) -> &'static str {
        "tbsv"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        self.a.visit(Read, visit);
        self.pivots.iter_mut().for_each(|pivots| visit(Read.all("pivots"), pivots));
        visit(Update.all("b"), &mut self.b);
    }
    fn flops(&self) -> f64 {
        2.0 * self.a.stored() * self.b.cols as f64
    }
    fn check(&self) -> Checked {
        let (scheme, b) = (&self.a.scheme, &self.b);
        matrix_output(b)?;
        self.a.check(b.dtype)?;
        input(b, b.dtype, [1, scheme.rows, b.cols])?;
        let triangular = scheme.is_one_sided() && !scheme.is_mirrored();
        require(triangular && scheme.rows == scheme.cols, "the matrix is not a square triangle")?;
        self.pivots.iter().try_for_each(|pivots| {
            input(pivots, Dtype::Index, [1, scheme.rows, 1])?;
            require(pivots.is_packed() && scheme.upper == 0, "the pivots do not fit the matrix")
        })
    }
}
