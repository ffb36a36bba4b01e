//! An array with a storage scheme, and its entries as trees in any other scheme.

use std::ops::Range;

use orthant_core::call::{Band, Unary};
use orthant_core::{Diag, Dtype, Layout, Region, Rest, Result, Scheme, Uplo};

use crate::fusion::Tree;
use crate::gate::blas::Triangle;
use crate::gate::{Context, Dest, Raw, Tensor, maps};
use crate::linalg::intake::require_square;

/// From this order on, the columns of a triangle are long enough to pay for a call each on the host.
const LEAST_BY_COLUMNS: usize = 64;

/// A structured matrix. Only the full layout has several items, or strides of any kind. The others
/// hold zeros in their unused corners, and a real diagonal if they are Hermitian.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub(super) data: Raw<'a>,
    pub(super) scheme: Scheme,
}

/// A structured matrix that may be written.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub(super) data: Dest<'a>,
    pub(super) scheme: Scheme,
}

/// A structured matrix in its own memory.
pub(super) struct Owned {
    pub(super) data: Tensor,
    pub(super) scheme: Scheme,
}

impl<'a> Stored<'a> {
    pub(super) fn triangle(data: Raw<'a>, uplo: Uplo, rest: Rest) -> Self {
        Self { data, scheme: Scheme::triangle(data.rows, data.cols, uplo, rest) }
    }

    /// All of a dense matrix.
    pub(super) fn general(data: Raw<'a>) -> Self {
        let lower = Scheme::triangle(data.rows, data.cols, Uplo::Lower, Rest::Zeros);
        Self { data, scheme: Scheme { upper: data.cols, ..lower } }
    }

    pub(super) fn dims(self) -> [usize; 3] {
        [self.data.items, self.scheme.rows, self.scheme.cols]
    }

    /// Refuses a triangle that has no mirror image.
    pub(super) fn valid(self, op: &'static str) -> Result<Self> {
        if self.scheme.is_mirrored() && self.scheme.layout == Layout::Full {
            require_square(op, self.data)?;
        }
        Ok(self)
    }

    pub(super) fn is_diagonal(self) -> bool {
        let Scheme { rows, cols, lower, upper, .. } = self.scheme;
        (lower, upper, rows) == (0, 0, cols)
    }

    pub(super) fn band(self) -> Band {
        Band { entries: *self.data, scheme: self.scheme }
    }

    /// The stored part of a full array.
    pub(super) fn as_triangle(self) -> Triangle<'a> {
        let diag = if self.scheme.rest == Rest::UnitDiagonal { Diag::Unit } else { Diag::Stored };
        Triangle { a: self.data, uplo: self.scheme.uplo(), diag }
    }

    /// The transpose of a full array.
    pub(super) fn t(self) -> Self {
        Self { data: self.data.t(), scheme: self.scheme.transposed() }
    }

    /// A packed triangle, copied to a full array.
    pub(super) fn unpacked(self) -> Result<Owned> {
        Owned::of(Scheme { layout: Layout::Full, ..self.scheme }, self)
    }

    /// The diagonal as it is stored, as a column.
    pub(super) fn diagonal(self) -> Tree<'a> {
        let len = self.scheme.rows.min(self.scheme.cols);
        match self.scheme.layout {
            Layout::Full => self.data.diagonal().lazy(),
            Layout::Band => self.data.row(self.scheme.upper).row_range(0..len).lazy(),
            Layout::Packed => self.gather(Tree::rows(len), Tree::rows(len)),
        }
    }

    /// The whole matrix.
    pub(super) fn dense(self) -> Tree<'a> {
        let Scheme { rows, cols, layout, rest, .. } = self.scheme;
        match (layout, rest) {
            (Layout::Full, Rest::Zeros | Rest::UnitDiagonal) => self.as_triangle().lazy(),
            (Layout::Full, Rest::Hermitian) => Tree::hermitian(self.data, self.scheme.uplo()),
            (Layout::Full, Rest::Symmetric) => {
                let stored = Tree::inside(self.as_triangle().region(), rows, cols);
                stored.select(self.data, self.data.t())
            }
            _ => self.entry(Tree::rows(rows), Tree::cols(cols)),
        }
    }

    /// The entries at (`i`, `j`), which are stored or else not used.
    fn gather(self, i: Tree<'a>, j: Tree<'a>) -> Tree<'a> {
        let data = self.data.lazy();
        match self.scheme.layout {
            Layout::Full => data.gather(i, j),
            Layout::Band => data.gather(i - j.clone() + self.scheme.upper, j),
            Layout::Packed if self.scheme.upper == 0 => {
                data.gather(i + j.clone().times(self.scheme.rows) - triangular_number(j), 0.0)
            }
            Layout::Packed => data.gather(i + triangular_number(j), 0.0),
        }
    }

    /// The entries at any (`i`, `j`) of a band or a triangle.
    pub(super) fn entry(self, i: Tree<'a>, j: Tree<'a>) -> Tree<'a> {
        let (row, col) = (|| i.clone(), || j.clone());
        let (far, near) = (row().max(col()), row().min(col()));
        let (inside, mirrored) = match self.scheme.uplo() {
            Uplo::Lower => (row().ge(col()), self.gather(far, near)),
            Uplo::Upper => (row().le(col()), self.gather(near, far)),
        };
        match self.scheme.rest {
            // A gather gives zero outside the array, and so outside a band.
            Rest::Zeros if self.scheme.layout == Layout::Band => self.gather(i, j),
            Rest::Zeros => inside.select(self.gather(i, j), 0.0),
            Rest::UnitDiagonal => {
                row().eq(col()).select(1.0, inside.select(self.gather(row(), col()), 0.0))
            }
            Rest::Hermitian if self.data.dtype.is_complex() => {
                real_where(row().eq(col()), inside.select(mirrored.clone(), mirrored.conj()))
            }
            Rest::Hermitian | Rest::Symmetric => mirrored,
        }
    }

    /// The entries, as the array of `scheme` holds them. What it does not store is left undefined.
    pub(super) fn laid_out(self, scheme: Scheme) -> Tree<'a> {
        let ([lower, upper], own) = (bandwidths(scheme), self.scheme);
        let covers = own.rest == scheme.rest && own.lower >= lower && own.upper >= upper;
        if own == scheme {
            with_real_diagonal(scheme, self.data.lazy())
        } else if scheme.layout == Layout::Full && !covers {
            self.dense()
        } else {
            let (i, j) = positions(scheme);
            match (covers, own.layout) {
                (true, Layout::Full) => with_real_diagonal(scheme, self.gather(i, j)),
                (true, _) => self.gather(i, j),
                (false, _) => self.entry(i, j),
            }
        }
    }
}

impl<'a> Target<'a> {
    pub(super) fn read(self) -> Stored<'a> {
        Stored { data: self.data.read(), scheme: self.scheme }
    }

    /// Writes the matrix's own entries, from `values` in the shape of its array.
    pub(super) fn store(self, values: Tree<'_>) -> Result<()> {
        let values = with_real_diagonal(self.scheme, values.cast(self.data.dtype));
        match self.scheme.layout {
            Layout::Full => values.store_region(self.data, self.region()),
            Layout::Packed => values.store(self.data),
            Layout::Band => {
                let (i, _) = positions(self.scheme);
                (i.clone().ge(0.0) & i.lt(self.scheme.rows)).select(values, 0.0).store(self.data)
            }
        }
    }

    /// Writes the matrix's own entries, from those of `from`.
    pub(super) fn copy_from(self, from: Stored<'_>) -> Result<()> {
        let layouts = [from.scheme.layout, self.scheme.layout];
        let repacks = layouts.contains(&Layout::Packed)
            && layouts.contains(&Layout::Full)
            && Scheme { layout: self.scheme.layout, ..from.scheme } == self.scheme;
        if !(repacks && self.goes_by_columns()) {
            return self.store(from.laid_out(self.scheme));
        }
        (0..self.scheme.cols).try_for_each(|j| {
            let rows = self.scheme.rows_in(j);
            maps::copy(column(from.data, from.scheme, j, rows.clone()), self.column(j, rows))
        })?;
        self.make_diagonal_real()
    }

    /// Whether a call for each column of a triangle costs less than finding each entry's place.
    fn goes_by_columns(self) -> bool {
        self.data.cx.is_host() && self.scheme.cols >= LEAST_BY_COLUMNS
    }

    /// Some stored rows of column `j`.
    fn column(self, j: usize, rows: Range<usize>) -> Dest<'a> {
        column(self.data, self.scheme, j, rows)
    }

    /// Clears the imaginary part of the diagonal of a Hermitian triangle.
    pub(super) fn make_diagonal_real(self) -> Result<()> {
        let clear = |x: Dest<'_>| x.lazy().re().cast(x.dtype).store(x);
        match self.scheme.layout {
            _ if self.scheme.rest != Rest::Hermitian || self.data.dtype.is_real() => Ok(()),
            Layout::Full => clear(self.data.diagonal()),
            _ => (0..self.scheme.cols).try_for_each(|j| clear(self.column(j, j..j + 1))),
        }
    }

    /// The stored part of a full array.
    pub(super) fn region(self) -> Region {
        self.read().as_triangle().region()
    }
}

impl Owned {
    pub(super) fn zeros(cx: &Context, dtype: Dtype, items: usize, scheme: Scheme) -> Result<Self> {
        let [rows, cols] = scheme.storage();
        Ok(Self { data: Tensor::zeros(cx, dtype, [items, rows, cols])?, scheme })
    }

    /// The entries of `from` that `scheme` stores.
    pub(super) fn of(scheme: Scheme, from: Stored<'_>) -> Result<Self> {
        let mut owned = Self::zeros(from.data.cx, from.data.dtype, from.data.items, scheme)?;
        owned.write().copy_from(from)?;
        Ok(owned)
    }

    pub(super) fn copy_of(from: Stored<'_>) -> Result<Self> {
        Ok(Self { data: Tensor::copy_of(from.data)?, scheme: from.scheme })
    }

    pub(super) fn read(&self) -> Stored<'_> {
        Stored { data: self.data.read(), scheme: self.scheme }
    }

    pub(super) fn write(&mut self) -> Target<'_> {
        Target { data: self.data.write(), scheme: self.scheme }
    }
}

/// The stored diagonals below and above the main one that lie inside the matrix.
pub(super) fn bandwidths(scheme: Scheme) -> [usize; 2] {
    let Scheme { rows, cols, lower, upper, .. } = scheme;
    [lower.min(rows.saturating_sub(1)), upper.min(cols.saturating_sub(1))]
}

/// The diagonals below and above the main one that are not zero by structure.
pub(super) fn reach(scheme: Scheme) -> [usize; 2] {
    let [lower, upper] = bandwidths(scheme);
    if scheme.is_mirrored() { [lower.max(upper); 2] } else { [lower, upper] }
}

/// The row and column of the matrix at each entry of the array.
pub(super) fn positions<'a>(scheme: Scheme) -> (Tree<'a>, Tree<'a>) {
    let [rows, cols] = scheme.storage();
    let (row, col) = (Tree::rows(rows), Tree::cols(cols));
    // The root of a perfect square is exact, and no other rounds up to a whole number.
    let in_upper = |place: Tree<'a>| {
        let root = (place.clone().cast(Dtype::F64).times(2.0) + 0.25).unary(Unary::Sqrt);
        let j = (root - 0.5).cast(Dtype::Index);
        (place - triangular_number(j.clone()), j)
    };
    match scheme.layout {
        Layout::Full => (row, col),
        Layout::Band => (row + col.clone() - scheme.upper, col),
        Layout::Packed if scheme.upper == 0 => {
            // Read backwards, a lower triangle is an upper one.
            let (i, j) = in_upper(-row + rows.saturating_sub(1));
            let last = scheme.cols.saturating_sub(1);
            (-i + last, -j + last)
        }
        Layout::Packed => in_upper(row),
    }
}

fn column<M: Copy>(data: Raw<'_, M>, scheme: Scheme, j: usize, rows: Range<usize>) -> Raw<'_, M> {
    let (top, col) = scheme.place(rows.start, j).unwrap_or_default();
    data.block(top..top + rows.len(), col..col + 1)
}

fn triangular_number(j: Tree<'_>) -> Tree<'_> {
    j.clone().times(j + 1.0).over_each(2.0)
}

fn real_where<'a>(mask: Tree<'a>, values: Tree<'a>) -> Tree<'a> {
    mask.select(values.clone().re().cast(values.dtype()), values)
}

/// The array `values`, without the imaginary part of the diagonal if `scheme` is Hermitian.
fn with_real_diagonal(scheme: Scheme, values: Tree<'_>) -> Tree<'_> {
    if scheme.rest != Rest::Hermitian || values.dtype().is_real() {
        return values;
    }
    let (i, j) = positions(scheme);
    real_where(i.eq(j), values)
}
