//! The typed matrix: how it is made, seen, moved, multiplied and measured.

use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::path::Path;

use bytemuck::cast_slice_mut;
use orthant::{Cpu, Create, Matrix, MatrixRef, MatrixView, MatrixViewMut};
use orthant_core::{Result, Scalar, fail};

use crate::Grid;
use crate::block::{Block, Line};
use crate::linalg::products;

/// A matrix whose square blocks are dealt out in turn over the rows and columns of a [`Grid`].
///
/// It lies in host memory. A vector is a matrix of one column. The methods that return a `Result`
/// are [collective](crate#errors).
///
/// ```no_run
/// # use orthant_cluster::{DistMatrix, Grid};
/// let grid = Grid::new()?;
/// let a = DistMatrix::from_fn(&grid, 1000, 300, |i, j| (i + j) as f64)?;
/// let gram = a.to_adjoint()?.matmul(&a)?;
/// assert_eq!(gram.shape(), (300, 300));
/// assert!(gram.norm()? > 0.0);
/// # Ok::<(), orthant::Error>(())
/// ```
pub struct DistMatrix<T> {
    pub(crate) block: Block,
    scalar: PhantomData<T>,
}

impl<T: Scalar> DistMatrix<T> {
    pub(crate) fn wrap(block: Block) -> Self {
        assert!(block.dtype == T::DTYPE);
        Self { block, scalar: PhantomData }
    }

    fn made(op: &'static str, grid: &Grid, rows: usize, cols: usize) -> Result<Self> {
        grid.begin(op, format_args!("{rows}×{cols} {}", T::DTYPE))?;
        Block::zeros(op, grid, T::DTYPE, (rows, cols)).map(Self::wrap)
    }

    /// A matrix of zeros.
    ///
    /// # Errors
    /// Those of [every collective call](crate#errors).
    pub fn zeros(grid: &Grid, rows: usize, cols: usize) -> Result<Self> {
        Self::made("zeros", grid, rows, cols)
    }

    /// The matrix of `f(row, col)`. Each rank calls `f` for its own entries only.
    ///
    /// # Errors
    /// Those of [every collective call](crate#errors).
    pub fn from_fn(
        grid: &Grid,
        rows: usize,
        cols: usize,
        mut f: impl FnMut(usize, usize) -> T,
    ) -> Result<Self> {
        let mut matrix = Self::made("from_fn", grid, rows, cols)?;
        let (rows, cols) = (matrix.block.rows_with_entries(), matrix.block.cols);
        for (j, column) in matrix.block.entries_mut().chunks_mut(rows.len().max(1)).enumerate() {
            let col = cols.global(j);
            column.iter_mut().zip(&rows).for_each(|(entry, &row)| *entry = f(row, col));
        }
        Ok(matrix)
    }

    /// Deals out the matrix that the rank `root` gives. What other ranks give is not read.
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// # use orthant_cluster::{DistMatrix, Grid};
    /// let grid = Grid::new()?;
    /// let whole = (grid.rank() == 0).then(|| matrix![[1.0, 2.0], [3.0, 4.0]]);
    /// let a = DistMatrix::scatter(&grid, 0, whole.as_deref())?;
    /// assert_eq!(a.gather(0)?, whole);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// It takes host memory only. A matrix on a GPU needs a `to_cpu`, which is counted and traced:
    ///
    /// ```compile_fail,E0308
    /// # use orthant::prelude::*;
    /// # use orthant_cluster::{DistMatrix, Grid};
    /// fn deal(grid: &Grid, a: &MatrixRef<f64, Gpu>) -> Result<DistMatrix<f64>> {
    ///     DistMatrix::scatter(grid, 0, Some(a))
    /// }
    /// ```
    ///
    /// # Errors
    /// [`OutOfRange`](orthant::Error::OutOfRange) if there is no such rank, and
    /// [`InvalidArgument`](orthant::Error::InvalidArgument) if it gives `None`.
    pub fn scatter(grid: &Grid, root: usize, whole: Option<&MatrixRef<T>>) -> Result<Self> {
        let op = "scatter";
        grid.begin(op, format_args!("{} from rank {root}", T::DTYPE))?;
        grid.require_rank(op, root)?;
        let whole = whole.filter(|_| grid.rank() == root);
        let mut shape = whole.map_or([0; 3], |a| [1, a.nrows(), a.ncols()].map(|n| n as u64));
        grid.all.merge(&mut shape);
        let [1, rows, cols] = shape.map(|n| n as usize) else {
            return Err(fail::invalid_argument(
                op,
                format!("the root, rank {root}, gave no matrix"),
            ));
        };
        let mut block = Block::zeros(op, grid, T::DTYPE, (rows, cols))?;
        block.scatter(root, &mut |rows, cols, tile| {
            let mut tile = tile_view(tile, rows.len(), cols.len())?;
            whole.map_or(Ok(()), |a| tile.copy_from(&a.slice(rows, cols)))
        })?;
        Ok(Self::wrap(block))
    }

    /// The whole matrix on the rank `root`, and `None` on the others.
    ///
    /// # Errors
    /// [`OutOfRange`](orthant::Error::OutOfRange) if there is no such rank.
    pub fn gather(&self, root: usize) -> Result<Option<Matrix<T>>> {
        let (op, grid) = ("gather", self.grid());
        grid.begin(op, format_args!("{} to rank {root}", self.block))?;
        grid.require_rank(op, root)?;
        let whole = (grid.rank() == root).then(|| Cpu::default().zeros(self.nrows(), self.ncols()));
        let mut whole = grid.all.agree(op, whole.transpose())?;
        self.block.gather(root, &mut |rows, cols, tile| {
            let tile = tile_view::<T>(tile, rows.len(), cols.len())?;
            whole.as_mut().map_or(Ok(()), |a| a.slice_mut(rows, cols).copy_from(&tile))
        })?;
        Ok(whole)
    }

    /// Reads a `.npy` file of any order, byte order and numeric type. Each rank reads only its own
    /// entries, from a shared file or from its own copy.
    ///
    /// ```no_run
    /// # use orthant_cluster::{DistMatrix, Grid};
    /// let a = DistMatrix::<f64>::read(&Grid::new()?, "a.npy")?;
    /// a.matmul(&a)?.write("square.npy")?;
    /// # Ok::<(), orthant::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Io`](orthant::Error::Io), and [`Format`](orthant::Error::Format) if the file is damaged, has
    /// three dimensions or more, is complex while `T` is real, or holds a number beyond `T`'s range.
    pub fn read(grid: &Grid, path: impl AsRef<Path>) -> Result<Self> {
        Block::read(grid, grid.open(path.as_ref(), Some(T::DTYPE))?, T::DTYPE).map(Self::wrap)
    }

    /// Writes a `.npy` file in a folder that all ranks share, each rank its own entries. The file
    /// appears whole or not at all, and a failure leaves an older one as it was.
    ///
    /// # Errors
    /// [`Io`](orthant::Error::Io), and [`InvalidArgument`](orthant::Error::InvalidArgument) for
    /// another extension.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.block.write(path.as_ref(), false)
    }

    /// The grid that the matrix lies on.
    pub fn grid(&self) -> &Grid {
        &self.block.grid
    }

    /// The numbers of rows and columns of the whole matrix.
    pub fn shape(&self) -> (usize, usize) {
        self.block.shape()
    }

    /// The number of rows of the whole matrix.
    pub fn nrows(&self) -> usize {
        self.block.rows.len
    }

    /// The number of columns of the whole matrix.
    pub fn ncols(&self) -> usize {
        self.block.cols.len
    }

    /// This rank's entries, which may be none.
    pub fn local(&self) -> MatrixView<'_, T> {
        let (rows, cols) = self.block.local_shape();
        MatrixView::from_col_major(self.block.entries(), rows, cols).expect("the shape is its own")
    }

    /// This rank's entries, for writing.
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// # use orthant_cluster::{DistMatrix, Grid};
    /// let mut a = DistMatrix::<f64>::zeros(&Grid::new()?, 500, 500)?;
    /// a.local_mut().update(|x| x + 2.0)?;
    /// assert_eq!(a.norm_1()?, 1000.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn local_mut(&mut self) -> MatrixViewMut<'_, T> {
        let (rows, cols) = self.block.local_shape();
        MatrixViewMut::from_col_major(self.block.entries_mut(), rows, cols)
            .expect("the shape is its own")
    }

    /// For each row of [`local`](Self::local), its index in the whole matrix.
    ///
    /// ```no_run
    /// # use orthant_cluster::{DistMatrix, Grid};
    /// let a = DistMatrix::from_fn(&Grid::new()?, 500, 500, |i, _| i as f64)?;
    /// for (here, row) in a.local_rows().into_iter().enumerate() {
    ///     assert!((0..a.local().ncols()).all(|col| a.local()[(here, col)] == row as f64));
    /// }
    /// # Ok::<(), orthant::Error>(())
    /// ```
    pub fn local_rows(&self) -> Vec<usize> {
        self.block.rows.indices()
    }

    /// For each column of [`local`](Self::local), its index in the whole matrix.
    pub fn local_cols(&self) -> Vec<usize> {
        self.block.cols.indices()
    }

    /// A copy.
    ///
    /// # Errors
    /// Those of [every collective call](crate#errors).
    pub fn try_clone(&self) -> Result<Self> {
        self.block.begin("try_clone")?;
        self.block.copy("try_clone").map(Self::wrap)
    }

    /// The conjugate transpose, as a copy.
    ///
    /// # Errors
    /// Those of [every collective call](crate#errors).
    pub fn to_adjoint(&self) -> Result<Self> {
        self.block.begin("to_adjoint")?;
        self.block.adjoint("to_adjoint").map(Self::wrap)
    }

    /// The matrix product. NaN propagates.
    ///
    /// # Errors
    /// [`Shape`](orthant::Error::Shape) unless `b` has a row for each column.
    #[doc(alias = "pdgemm")]
    pub fn matmul(&self, b: &Self) -> Result<Self> {
        products::matmul(&self.block, &b.block).map(Self::wrap)
    }
}

/// All ranks get the norm. That of an empty matrix is zero, and NaN propagates. The errors are those
/// of [every collective call](crate#errors).
impl<T: Scalar> DistMatrix<T> {
    fn measure(&self, op: &'static str, norm: fn(&Block) -> f64) -> Result<T::Real> {
        self.block.begin(op).map(|()| T::Real::from_f64(norm(&self.block)))
    }

    /// The Frobenius norm, which overflows or underflows only if its value does.
    pub fn norm(&self) -> Result<T::Real> {
        self.measure("norm", Block::norm)
    }

    /// The largest sum of magnitudes in a column.
    pub fn norm_1(&self) -> Result<T::Real> {
        self.measure("norm_1", |a| a.largest_sum(Line::Col))
    }

    /// The largest sum of magnitudes in a row.
    pub fn norm_inf(&self) -> Result<T::Real> {
        self.measure("norm_inf", |a| a.largest_sum(Line::Row))
    }

    /// The largest magnitude.
    pub fn norm_max(&self) -> Result<T::Real> {
        self.measure("norm_max", Block::norm_max)
    }
}

fn tile_view<T: Scalar>(
    tile: &mut [orthant::c64],
    rows: usize,
    cols: usize,
) -> Result<MatrixViewMut<'_, T>> {
    MatrixViewMut::from_col_major(&mut cast_slice_mut(tile)[..rows * cols], rows, cols)
}

impl<T> Debug for DistMatrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DistMatrix({} on {})", self.block, self.block.grid)
    }
}
