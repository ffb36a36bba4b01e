//! The constructors of the compact types. Each copies its own entries and reads no others.

use orthant_core::{Layout, Rest, Result, Scalar, Scheme, Uplo, fail};

use super::api::Storage;
use super::stored::{Owned, Stored};
use super::{
    Banded, Compact, Diagonal, Hermitian, HermitianBanded, HermitianPacked, Triangular,
    TriangularBanded, TriangularPacked, Tridiagonal,
};
use crate::gate::{Raw, checked_bytes, maps, operation};
use crate::linalg::intake::require_square;
use crate::{Device, MatrixRef, VectorRef};

impl<T: Scalar, D: Device> Diagonal<T, D> {
    /// The matrix with this diagonal.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = Diagonal::new(&vector![2.0, 4.0])?;
    /// assert_eq!(a.solve(&vector![1.0, 1.0])?, vector![0.5, 0.25]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory).
    #[track_caller]
    pub fn new(diagonal: &VectorRef<T, D>) -> Result<Self> {
        let scheme = Scheme::band(diagonal.len(), 0, 0);
        operation("diagonal", |_| adopt(diagonal.raw().t(), scheme)).map(Compact::wrap)
    }

    /// The diagonal of a square matrix.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `a` is square.
    #[track_caller]
    pub fn from_dense(a: &MatrixRef<T, D>) -> Result<Self> {
        operation("from_dense", |op| square_band(op, a.raw(), 0)).map(Compact::wrap)
    }
}

impl<T: Scalar, D: Device> Tridiagonal<T, D> {
    /// The matrix with these three diagonals, the outer two shorter by one.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if the lengths do not fit.
    #[track_caller]
    pub fn from_diagonals(
        lower: &VectorRef<T, D>,
        diagonal: &VectorRef<T, D>,
        upper: &VectorRef<T, D>,
    ) -> Result<Self> {
        operation("from_diagonals", |op| tridiagonal(op, lower.raw(), diagonal.raw(), upper.raw()))
            .map(Compact::wrap)
    }

    /// The three middle diagonals of a square matrix.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `a` is square.
    #[track_caller]
    pub fn from_dense(a: &MatrixRef<T, D>) -> Result<Self> {
        operation("from_dense", |op| square_band(op, a.raw(), 1)).map(Compact::wrap)
    }
}

impl<T: Scalar, D: Device> Banded<T, D> {
    /// The diagonal of `a`, with `lower` more diagonals below it and `upper` above.
    ///
    /// # Errors
    /// [`OutOfMemory`](crate::Error::OutOfMemory) or [`TooLarge`](crate::Error::TooLarge).
    #[track_caller]
    pub fn from_dense(a: &MatrixRef<T, D>, lower: usize, upper: usize) -> Result<Self> {
        operation("from_dense", |_| band(a.raw(), lower, upper)).map(Compact::wrap)
    }

    /// The matrix of `rows` rows whose diagonals are the rows of `bands`, the last `lower` of them
    /// below the main one. [`storage`](Self::storage) has the layout, which is SciPy's too.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let bands = matrix![[f64::NAN, 4.0, 5.0], [1.0, 2.0, 3.0]];
    /// let a = Banded::from_bands(&bands, 3, 0)?;
    /// assert_eq!(a.to_dense()?, matrix![[1.0, 4.0, 0.0], [0.0, 2.0, 5.0], [0.0, 0.0, 3.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `bands` has more than `lower` rows.
    #[track_caller]
    pub fn from_bands(bands: &MatrixRef<T, D>, rows: usize, lower: usize) -> Result<Self> {
        operation("from_bands", |op| from_bands(op, bands.raw(), rows, lower, Rest::Zeros))
            .map(Compact::wrap)
    }
}

impl<T: Scalar, D: Device> HermitianBanded<T, D> {
    /// The diagonal of `a`, with `width` more diagonals on each side.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `a` is square.
    #[track_caller]
    pub fn from_dense(a: &Hermitian<'_, T, D>, width: usize) -> Result<Self> {
        operation("from_dense", |op| narrowed(op, a.storage_of(), Some(width))).map(Compact::wrap)
    }

    /// The matrix whose diagonals on one side are the rows of `bands`, laid out as by
    /// [`storage`](Self::storage). With `Lower` the diagonal is the first row, with `Upper` the last.
    /// The imaginary part of the diagonal is not read.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = HermitianBanded::from_bands(&matrix![[2.0, 3.0, 4.0], [-1.0, -1.0, 0.0]], Uplo::Lower)?;
    /// assert_eq!(a.to_dense()?, matrix![[2.0, -1.0, 0.0], [-1.0, 3.0, -1.0], [0.0, -1.0, 4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `bands` has no rows.
    #[track_caller]
    pub fn from_bands(bands: &MatrixRef<T, D>, uplo: Uplo) -> Result<Self> {
        operation("from_bands", |op| one_side(op, bands.raw(), uplo, Rest::Hermitian))
            .map(Compact::wrap)
    }
}

impl<T: Scalar, D: Device> TriangularBanded<T, D> {
    /// The diagonal of a square `a`, with `width` more diagonals.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `a` is square.
    #[track_caller]
    pub fn from_dense(a: &Triangular<'_, T, D>, width: usize) -> Result<Self> {
        operation("from_dense", |op| narrowed(op, a.storage_of(), Some(width))).map(Compact::wrap)
    }

    /// The matrix whose diagonals are the rows of `bands`, laid out as by
    /// [`storage`](Self::storage).
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = TriangularBanded::from_bands(&matrix![[1.0, 1.0], [-1.0, 0.0]], Uplo::Lower)?;
    /// assert_eq!(a.solve(&vector![1.0, 2.0])?, vector![1.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) if `bands` has no rows.
    #[track_caller]
    pub fn from_bands(bands: &MatrixRef<T, D>, uplo: Uplo) -> Result<Self> {
        operation("from_bands", |op| one_side(op, bands.raw(), uplo, Rest::Zeros))
            .map(Compact::wrap)
    }
}

impl<T: Scalar, D: Device> HermitianPacked<T, D> {
    /// The stored triangle of `a`.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = matrix![[4.0, f64::NAN], [2.0, 5.0]];
    /// let packed = HermitianPacked::from_dense(&a.hermitian(Uplo::Lower))?;
    /// assert_eq!((packed.storage().len(), packed.cholesky()?.det()?), (3, 16.0));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `a` is square.
    #[track_caller]
    pub fn from_dense(a: &Hermitian<'_, T, D>) -> Result<Self> {
        operation("from_dense", |op| narrowed(op, a.storage_of(), None)).map(Compact::wrap)
    }

    /// The matrix of one triangle, given column after column. The imaginary part of the diagonal is
    /// not read.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `n·(n + 1)/2` entries for some `n`.
    #[track_caller]
    pub fn from_packed(entries: &VectorRef<T, D>, uplo: Uplo) -> Result<Self> {
        operation("from_packed", |op| packed(op, entries.raw(), uplo, Rest::Hermitian))
            .map(Compact::wrap)
    }
}

impl<T: Scalar, D: Device> TriangularPacked<T, D> {
    /// A square triangle.
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless `a` is square.
    #[track_caller]
    #[doc(alias = "trttp")]
    pub fn from_dense(a: &Triangular<'_, T, D>) -> Result<Self> {
        operation("from_dense", |op| narrowed(op, a.storage_of(), None)).map(Compact::wrap)
    }

    /// The triangle that is given column after column.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let a = TriangularPacked::from_packed(&vector![1.0, 2.0, 3.0], Uplo::Upper)?;
    /// assert_eq!(a.to_dense()?, matrix![[1.0, 2.0], [0.0, 3.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Shape`](crate::Error::Shape) unless there are `n·(n + 1)/2` entries for some `n`.
    #[track_caller]
    pub fn from_packed(entries: &VectorRef<T, D>, uplo: Uplo) -> Result<Self> {
        operation("from_packed", |op| packed(op, entries.raw(), uplo, Rest::Zeros))
            .map(Compact::wrap)
    }
}

/// A copy of an array that has the layout of `scheme`, but perhaps anything in its unused parts.
fn adopt(data: Raw<'_>, scheme: Scheme) -> Result<Owned> {
    let mut owned = Owned::zeros(data.cx, data.dtype, 1, scheme)?;
    owned.write().store(data.lazy())?;
    Ok(owned)
}

fn band(a: Raw<'_>, lower: usize, upper: usize) -> Result<Owned> {
    Owned::of(Scheme { rows: a.rows, ..Scheme::band(a.cols, lower, upper) }, Stored::general(a))
}

fn square_band(op: &'static str, a: Raw<'_>, width: usize) -> Result<Owned> {
    require_square(op, a).and_then(|()| band(a, width, width))
}

/// A triangle as a band of `width` diagonals beside the main one, or else packed.
fn narrowed(op: &'static str, a: Stored<'_>, width: Option<usize>) -> Result<Owned> {
    require_square(op, a.data)?;
    let rest = if a.scheme.is_mirrored() { a.scheme.rest } else { Rest::Zeros };
    let scheme = match (width, a.scheme.uplo()) {
        (Some(width), Uplo::Lower) => Scheme::band(a.data.cols, width, 0),
        (Some(width), Uplo::Upper) => Scheme::band(a.data.cols, 0, width),
        (None, _) => Scheme { layout: Layout::Packed, ..a.scheme },
    };
    Owned::of(Scheme { rest, ..scheme }, a)
}

fn from_bands(
    op: &'static str,
    bands: Raw<'_>,
    rows: usize,
    lower: usize,
    rest: Rest,
) -> Result<Owned> {
    if bands.rows <= lower {
        let detail = format!(
            "`bands` has {} rows, too few for the main diagonal and {lower} below it",
            bands.rows
        );
        return Err(fail::shape(op, detail));
    }
    checked_bytes(bands.dtype, [1, rows, 1])?;
    adopt(bands, Scheme { rows, rest, ..Scheme::band(bands.cols, lower, bands.rows - lower - 1) })
}

fn one_side(op: &'static str, bands: Raw<'_>, uplo: Uplo, rest: Rest) -> Result<Owned> {
    let lower = if uplo == Uplo::Lower { bands.rows.saturating_sub(1) } else { 0 };
    from_bands(op, bands, bands.cols, lower, rest)
}

fn packed(op: &'static str, entries: Raw<'_>, uplo: Uplo, rest: Rest) -> Result<Owned> {
    let order = entries.rows.saturating_mul(2).isqrt();
    let scheme = Scheme { layout: Layout::Packed, ..Scheme::triangle(order, order, uplo, rest) };
    if scheme.storage()[0] != entries.rows {
        let detail = format!("{} entries are no triangle, which has n·(n + 1)/2", entries.rows);
        return Err(fail::shape(op, detail));
    }
    adopt(entries, scheme)
}

fn tridiagonal(op: &'static str, lower: Raw<'_>, main: Raw<'_>, upper: Raw<'_>) -> Result<Owned> {
    let (n, side) = (main.rows, main.rows.saturating_sub(1));
    for (name, outer) in [("lower", lower), ("upper", upper)] {
        main.cx.admit(op, outer.cx)?;
        if outer.rows != side {
            let detail =
                format!("`{name}` has {} entries, but a diagonal of {n} needs {side}", outer.rows);
            return Err(fail::shape(op, detail));
        }
    }
    let mut owned = Owned::zeros(main.cx, main.dtype, 1, Scheme::band(n, 1, 1))?;
    let bands = owned.data.write();
    maps::copy(upper, bands.row(0).row_range(n - side..n))?;
    maps::copy(main, bands.row(1))?;
    maps::copy(lower, bands.row(2).row_range(0..side))?;
    Ok(owned)
}
