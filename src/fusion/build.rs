//! The vocabulary in which the algorithms write their trees.

use std::ops::{Add, BitAnd, BitOr, Mul, Neg, Not, Sub};

use orthant_core::call::{Binary, Over, Reduce, Unary};
use orthant_core::{Diag, Dtype, Region, Uplo};

use super::{Axis, Tree};
use crate::gate::blas::Triangle;
use crate::gate::{Raw, Tensor};

impl<'a, M: Copy> Raw<'a, M> {
    pub(crate) fn lazy(self) -> Tree<'a> {
        self.into()
    }
}

impl Tensor {
    pub(crate) fn lazy(&self) -> Tree<'_> {
        self.into()
    }
}

impl<'a> Triangle<'a> {
    /// The matrix, with its zeros and any unit diagonal.
    pub(crate) fn lazy(self) -> Tree<'a> {
        let rest = match self.diag {
            Diag::Stored => 0.0.into(),
            Diag::Unit => Tree::identity(self.a.dtype, self.a.rows, self.a.cols),
        };
        Tree::inside(self.region(), self.a.rows, self.a.cols).select(self.a, rest)
    }
}

impl<'a> Tree<'a> {
    pub(crate) fn rows(len: usize) -> Self {
        Self::position(Axis::Row, len)
    }

    pub(crate) fn cols(len: usize) -> Self {
        Self::position(Axis::Col, len)
    }

    pub(crate) fn identity(dtype: Dtype, rows: usize, cols: usize) -> Self {
        Self::rows(rows).eq(Self::cols(cols)).cast(dtype)
    }

    /// True for the entries of `region`.
    pub(crate) fn inside(region: Region, rows: usize, cols: usize) -> Self {
        let (row, col) = (Self::rows(rows), Self::cols(cols));
        match region {
            Region::All => (row + col).ge(0.0),
            Region::Lower => row.ge(col),
            Region::Upper => col.ge(row),
            Region::StrictLower => row.gt(col),
            Region::StrictUpper => col.gt(row),
        }
    }

    /// The Hermitian matrix of which `a` holds one triangle.
    pub(crate) fn hermitian(a: Raw<'a>, uplo: Uplo) -> Self {
        let stored = Self::inside(Region::triangle(uplo, Diag::Unit), a.rows, a.cols);
        let diagonal = Self::rows(a.rows).eq(Self::cols(a.cols));
        stored.select(a, diagonal.select(a.lazy().re().cast(a.dtype), a.adjoint()))
    }

    pub(crate) fn conj(self) -> Self {
        self.unary(Unary::Conj)
    }

    pub(crate) fn re(self) -> Self {
        self.unary(Unary::Re)
    }

    pub(crate) fn abs(self) -> Self {
        self.unary(Unary::Abs)
    }

    #[allow(clippy::wrong_self_convention)]
    pub(crate) fn is_finite(self) -> Self {
        self.unary(Unary::IsFinite)
    }

    /// `x / |x|`, and one for zero.
    pub(crate) fn phase(self) -> Self {
        self.clone().eq(0.0).select(1.0, self.unary(Unary::Sign))
    }

    /// The entry-by-entry product.
    pub(crate) fn times(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Mul, other)
    }

    /// The entry-by-entry quotient.
    pub(crate) fn over_each(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Div, other)
    }

    /// Times a real.
    pub(crate) fn scale(self, by: impl Into<Self>) -> Self {
        self.binary(Binary::Scale, by)
    }

    /// Divided by a real.
    pub(crate) fn unscale(self, by: impl Into<Self>) -> Self {
        self.binary(Binary::Unscale, by)
    }

    /// Times `2^exponent`, exactly unless the result is out of range.
    pub(crate) fn ldexp(self, exponent: impl Into<Self>) -> Self {
        self.binary(Binary::Ldexp, exponent)
    }

    pub(crate) fn min(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Min, other)
    }

    pub(crate) fn max(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Max, other)
    }

    pub(crate) fn eq(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Eq, other)
    }

    pub(crate) fn ne(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Ne, other)
    }

    pub(crate) fn lt(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Lt, other)
    }

    pub(crate) fn le(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Le, other)
    }

    pub(crate) fn gt(self, other: impl Into<Self>) -> Self {
        other.into().lt(self)
    }

    pub(crate) fn ge(self, other: impl Into<Self>) -> Self {
        other.into().le(self)
    }

    /// A column, repeated as every row.
    pub(crate) fn broadcast_rows(self) -> Self {
        self.broadcast_cols().t()
    }

    /// The single number of each item, repeated over that item.
    pub(crate) fn broadcast(self) -> Self {
        self.broadcast_rows().broadcast_cols()
    }

    pub(crate) fn per_item(self, reduce: Reduce) -> Self {
        self.reduce(reduce, Over::Item)
    }

    pub(crate) fn per_row(self, reduce: Reduce) -> Self {
        self.reduce(reduce, Over::EachRow)
    }

    pub(crate) fn per_col(self, reduce: Reduce) -> Self {
        self.reduce(reduce, Over::EachCol)
    }

    /// The largest column sum of each item.
    pub(crate) fn norm_1(self) -> Self {
        if self.dims()[2] == 1 {
            return self.abs().per_item(Reduce::Sum);
        }
        self.abs().per_col(Reduce::Sum).largest()
    }

    /// The largest of each item's entries, which are not negative, and zero if there are none.
    pub(crate) fn largest(self) -> Self {
        let empty = self.dims()[1..].contains(&0);
        self.per_item(if empty { Reduce::Sum } else { Reduce::Max })
    }

    /// Row `i` is row `indices[i]` of `self`.
    pub(crate) fn take_rows(self, indices: impl Into<Self>) -> Self {
        let cols = self.dims()[2];
        self.gather(indices.into().broadcast_cols(), Self::cols(cols))
    }

    /// Column `j` is column `indices[j]` of `self`.
    pub(crate) fn take_cols(self, indices: impl Into<Self>) -> Self {
        let rows = self.dims()[1];
        self.gather(Self::rows(rows), indices.into().broadcast_rows())
    }
}

impl<'a, R: Into<Tree<'a>>> Add<R> for Tree<'a> {
    type Output = Self;
    fn add(self, other: R) -> Self {
        self.binary(Binary::Add, other)
    }
}

impl<'a, R: Into<Tree<'a>>> Sub<R> for Tree<'a> {
    type Output = Self;
    fn sub(self, other: R) -> Self {
        self.binary(Binary::Sub, other)
    }
}

/// The matrix product.
impl<'a, R: Into<Tree<'a>>> Mul<R> for Tree<'a> {
    type Output = Self;
    fn mul(self, other: R) -> Self {
        self.matmul(other.into())
    }
}

impl BitAnd for Tree<'_> {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        self.binary(Binary::And, other)
    }
}

impl BitOr for Tree<'_> {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.binary(Binary::Or, other)
    }
}

impl Neg for Tree<'_> {
    type Output = Self;
    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

impl Not for Tree<'_> {
    type Output = Self;
    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}
